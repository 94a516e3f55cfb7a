"""Turns the links that people copy from file-sharing services into the addresses of the files."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import httpx

from apostil.workers.fetch.errors import FetchFailed

_GOOGLE_EDITOR = re.compile(r"/(?:a/[^/]+/)?(document|spreadsheets|presentation)(?:/u/\d+)?/d/(?!e/)([\w-]+)")
_GOOGLE_FILE = re.compile(r"/(?:a/[^/]+/)?file(?:/u/\d+)?/d/([\w-]+)")
_GOOGLE_FORMATS = {"document": "docx", "spreadsheets": "xlsx", "presentation": "pptx"}
_GITHUB_PAGE = re.compile(rb"^(/[^/]+/[^/]+)/blob/([^?]*).*")


class Service(NamedTuple):
    """A file-sharing service whose links we know."""

    name: str
    links: str  # a pattern for the host and path of its links
    folders: str  # a pattern for the path of a link to a folder
    file_url: Callable[[httpx.URL], httpx.URL]


def service_of(url: httpx.URL) -> Service | None:
    return next((service for service in _SERVICES if re.match(service.links, url.host + url.path)), None)


def file_url(url: httpx.URL) -> httpx.URL:
    """Returns the address of the file that a link shows, or the link itself if no other is known."""
    if (service := service_of(url)) is None:
        return url
    if re.match(service.folders, url.path):
        raise FetchFailed(f"The link is to a folder on {service.name}. Give the link of a file in it.")
    return service.file_url(url.copy_with(scheme="https", fragment=None))


def _google(url: httpx.URL) -> httpx.URL:
    kept = {name: url.params[name] for name in ("resourcekey", "confirm") if name in url.params}
    if editor := _GOOGLE_EDITOR.match(url.path):
        if url.path[editor.end() :].startswith("/export"):
            return url
        kind, identifier = editor.groups()
        path = f"/{kind}/d/{identifier}/export"
        return httpx.URL(f"https://docs.google.com{path}", params={"format": _GOOGLE_FORMATS[kind], **kept})
    if file := _GOOGLE_FILE.match(url.path):
        return httpx.URL("https://drive.google.com/uc", params={"export": "download", "id": file[1], **kept})
    if url.path.endswith(("/open", "/uc")) and "id" in url.params and "usercontent" not in url.host:
        given = dict(url.params.remove("export"))
        return httpx.URL("https://drive.google.com/uc", params={"export": "download", **given})
    return url


def _dropbox(url: httpx.URL) -> httpx.URL:
    return url.copy_remove_param("raw").copy_set_param("dl", "1")


def _github(url: httpx.URL) -> httpx.URL:
    # Unlike raw.githubusercontent.com, /raw/ also finds a file that is kept in Git LFS.
    return url.copy_with(raw_path=_GITHUB_PAGE.sub(rb"\1/raw/\2", url.raw_path))


def _sharepoint(url: httpx.URL) -> httpx.URL:
    """Returns the download address of a sharing link, whose path starts like /:w:/ for Word."""
    is_sharing_link = re.match(r"/:\w:/|.*/guestaccess\.aspx$", url.path)
    return url.copy_set_param("download", "1") if is_sharing_link else url


def _onedrive(url: httpx.URL) -> httpx.URL:
    if url.host == "1drv.ms":
        return url.copy_set_param("download", "1")
    if url.path in {"/", "/edit", "/edit.aspx", "/view.aspx", "/embed"} and (shared := _redeemed(url)):
        return file_url(shared)
    if url.path in {"/redir", "/embed"} and "authkey" in url.params and "migratedtospo" not in url.params:
        return url.copy_with(path="/download")
    return _sharepoint(url)


def _redeemed(url: httpx.URL) -> httpx.URL | None:
    """Returns the sharing link that the address of a OneDrive viewer carries in `redeem`."""
    with suppress(ValueError, httpx.InvalidURL):
        shared = httpx.URL(base64.urlsafe_b64decode(url.params.get("redeem", "") + "==").decode())
        if shared.host == "1drv.ms":
            return shared
    return None


GOOGLE = Service(
    "Google", r"(docs|drive|drive\.usercontent)\.google\.com/", r"/drive/(.*/)?folders/", _google
)
_SERVICES = (
    GOOGLE,
    Service("Dropbox", r"(www\.)?dropbox\.com/(s|sh|scl)/", r"/(sh|scl/fo)/[^/]+/[^/]+/?$", _dropbox),
    Service("GitHub", r"(www\.)?github\.com/[^/]+/[^/]+/(blob|raw|tree)/", r"/[^/]+/[^/]+/tree/", _github),
    Service("SharePoint", r"[\w-]+\.sharepoint\.(com|us|cn)/", r"/:f:/", _sharepoint),
    Service("OneDrive", r"(1drv\.ms|onedrive\.live\.com)/", r"/(f|:f:)/", _onedrive),
)
