"""Reads the pages that Google Drive sends in place of a file."""

from collections.abc import AsyncIterator
from html.parser import HTMLParser

import httpx

from apostil.workers.fetch import links
from apostil.workers.fetch.errors import FetchFailed

_MAX_PAGE_BYTES = 64 * 1024


async def detour(url: httpx.URL, status: int, page: AsyncIterator[bytes]) -> httpx.URL | None:
    """Returns where to ask next for a file that Drive did not send, if there is such a place."""
    if status == 500 and "id" in url.params:
        # Drive has no file for a Docs, Sheets or Slides document, but /open redirects to its editor.
        return httpx.URL("https://drive.google.com/open", params=url.params.remove("export"))
    start = bytearray()
    async for chunk in page:
        start += chunk
        if len(start) >= _MAX_PAGE_BYTES:
            break
    text = start[:_MAX_PAGE_BYTES].decode(errors="replace")
    if "Google Drive - Quota exceeded" in text:
        raise FetchFailed(
            "Google Drive holds the file back, because too many people have downloaded it lately. "
            "Try again tomorrow, or upload the file."
        )
    form = _DownloadForm()
    form.feed(text)
    if form.action is None:
        return None
    target = url.join(form.action).copy_merge_params(form.fields)
    if target == url or links.service_of(target) is not links.GOOGLE:
        raise FetchFailed(
            "Google Drive did not get past its virus scan warning. Download the file and upload it."
        )
    return target


class _DownloadForm(HTMLParser):
    """The "Download anyway" button, shown for a file that Drive has not scanned for viruses."""

    def __init__(self) -> None:
        super().__init__()
        self.action: str | None = None
        self.fields: dict[str, str] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "form" and given.get("id") == "download-form":
            self.action = given.get("action", "")
        elif tag == "input" and self.action is not None and given.get("type") == "hidden" and "name" in given:
            self.fields[given["name"]] = given.get("value", "")
