"""Sharing links and cookies. Every name resolves to, and every connection goes to, our loopback servers."""

import base64
import ssl
from ipaddress import ip_network

import anyio
import pytest

from apostil.workers import fetch as fetching
from apostil.workers.fetch import FetchFailed, fetch
from apostil.workers.fetch.addresses import Guard, UrlRefused
from tests.support.stand_ins.web import Web, self_signed

HOSTS = [
    *("*.google.com", "*.usercontent.google.com", "*.dropbox.com", "github.com", "*.githubusercontent.com"),
    *("*.sharepoint.com", "*.microsoftonline.com", "1drv.ms", "*.live.com", "*.site.example", "site.example"),
]
FILE = (200, {"Content-Disposition": 'attachment; filename="Terms.docx"'}, b"the file")
DRIVE = "drive.usercontent.google.com/download?id=ID&export=download"
SCAN_WARNING = """<title>Google Drive - Virus scan warning</title>
<form id="download-form" action="https://drive.usercontent.google.com/download" method="get">
<input type="submit" value="Download anyway"/><input type="hidden" name="id" value="ID">
<input type="hidden" name="export" value="download"><input type="hidden" name="confirm" value="t">
<input type="hidden" name="uuid" value="U"></form>"""


def page(text="Sign in", status=200):
    return status, {"Content-Type": "text/html; charset=utf-8"}, text.encode()


def redirect(location, *cookies):
    return 302, {"Location": location, "Set-Cookie": list(cookies)}, b""


def with_cookie(cookie):
    return lambda headers: FILE if headers["Cookie"] == cookie else (403, {}, b"403 FORBIDDEN")


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    serving, trusting = self_signed(HOSTS, path), ssl.create_default_context(cafile=path)
    pages = {}
    with Web(pages) as plain, Web(pages, serving) as secure:
        yield pages, {80: plain.port, 443: secure.port}, trusting


@pytest.fixture
def download(servers, monkeypatch, tmp_path):
    """Fetches a link from a web that has the given pages alone."""
    pages, ports, trusting = servers
    connect, target = anyio.connect_tcp, tmp_path / "download"

    async def to_our_server(remote_host, remote_port, **more):
        assert remote_host == "127.0.0.1"
        return await connect(remote_host, ports[remote_port], **more)

    async def resolver(host):
        return ["127.0.0.2" if host.startswith("inner.") else "127.0.0.1"]

    async def download(link, given):
        pages.clear()
        pages.update(given)
        target.unlink(missing_ok=True)
        await fetch(link, target, Guard([ip_network("127.0.0.1/32")], resolver))
        return target.read_bytes()

    monkeypatch.setattr(anyio, "connect_tcp", to_our_server)
    monkeypatch.setattr(fetching, "_tls", lambda: trusting)
    return download


@pytest.mark.parametrize(
    ("source", "cookie", "target", "sent"),
    [
        ("https://site.example/a", "k=v; Secure; HttpOnly; SameSite=None", "https://site.example/b", "k=v"),
        ("http://site.example/a", "k=77u/PD94+bWw==; path=/", "https://site.example/b/c", "k=77u/PD94+bWw=="),
        ("http://site.example/a", 'k="é v"', "http://site.example/b", 'k="é v"'),
        ("http://me:word@site.example/a", "k=v", "http://site.example/b", "k=v"),
        ("http://a.site.example/a", "k=v; Domain=site.example", "http://b.site.example/b", "k=v"),
        ("http://site.example/a", "k=v; Domain=.Site.example", "http://site.example/b", "k=v"),
        ("http://intranet/a", "k=v", "http://intranet/b", "k=v"),
        ("http://intranet/a", "k=v; Domain=intranet", "http://intranet/b", "k=v"),
        ("http://127.0.0.1/a", "k=v; Domain=127.0.0.1", "http://127.0.0.1/b", "k=v"),
        ("http://site.example/a", "k=v", "http://other.example/b", None),  # at the same address
        ("http://site.example/a", "k=v", "http://a.site.example/b", None),
        ("http://site.example/a", "k=v; Domain=site.example", "http://badsite.example/b", None),
        ("http://site.example/a", "k=v; Domain=other.example", "http://other.example/b", None),
        ("http://site.example/a", "k=v; Domain=example", "http://other.example/b", None),
        ("http://a.co.uk/a", "k=v; Domain=co.uk", "http://b.co.uk/b", None),
        ("http://a.github.io/a", "k=v; Domain=github.io", "http://b.github.io/b", None),
        ("http://github.io/a", "k=v; Domain=github.io", "http://b.github.io/b", None),
        ("http://127.0.0.1/a", "k=v; Domain=0.0.1", "http://127.0.0.1/b", None),
        ("https://site.example/a", "k=v; Secure", "http://site.example/b", None),
        ("http://site.example/a", "k=v; Secure", "https://site.example/b", None),
        ("http://site.example/a", "k=v; Path=/b", "http://site.example/bc", None),
        ("http://site.example/a", "k=v; Max-Age=0", "http://site.example/b", None),
    ],
)
async def test_a_cookie_goes_where_a_browser_would_send_it(download, source, cookie, target, sent):
    pages = {"/a": redirect(target, cookie), target.partition("//")[2]: with_cookie(sent)}
    assert await download(source, pages) == b"the file"


async def test_cookies_last_for_all_hops_of_one_download_and_no_longer(download):
    pages = {
        "/start": redirect("http://other.example/away", "a=1", "b=2"),
        "/away": redirect("http://site.example/again", "c=3"),
        "/again": lambda headers: (
            with_cookie("a=1; b=4")(headers)
            if "b=4" in (headers["Cookie"] or "")
            else redirect("/again", "b=4")
        ),
        "/fresh": with_cookie(None),
    }
    assert await download("http://site.example/start", pages) == b"the file"
    assert await download("http://site.example/fresh", pages) == b"the file"


async def test_a_hop_that_would_get_a_cookie_still_passes_the_guard(download):
    pages = {"/a": redirect("http://inner.site.example/b", "k=v; Domain=site.example"), "/b": FILE}
    with pytest.raises(UrlRefused, match="inner"):
        await download("http://site.example/a", pages)


@pytest.mark.parametrize(
    ("link", "file"),
    [
        ("docs.google.com/document/d/ID-1/edit?usp=sharing", "/document/d/ID-1/export?format=docx"),
        ("docs.google.com/spreadsheets/u/1/d/ID/edit#gid=0", "/spreadsheets/d/ID/export?format=xlsx"),
        ("docs.google.com/presentation/d/ID", "/presentation/d/ID/export?format=pptx"),
        ("docs.google.com/presentation/d/ID/export/pdf", "/presentation/d/ID/export/pdf"),
        ("docs.google.com/document/d/ID/export?format=pdf&id=ID", "/document/d/ID/export?format=pdf&id=ID"),
        ("drive.google.com/file/d/ID/view?resourcekey=K", "/uc?export=download&id=ID&resourcekey=K"),
        ("drive.google.com/open?id=ID", "/uc?export=download&id=ID"),
        ("drive.google.com/uc?id=ID&export=view&confirm=t", "/uc?export=download&id=ID&confirm=t"),
        ("www.dropbox.com/scl/fi/ID/a%20b.docx?rlkey=K&dl=0", "/scl/fi/ID/a%20b.docx?rlkey=K&dl=1"),
        ("www.dropbox.com/scl/fo/ID/H/a.docx?rlkey=K&raw=1", "/scl/fo/ID/H/a.docx?rlkey=K&dl=1"),
        ("www.dropbox.com/s/ID/a.docx", "/s/ID/a.docx?dl=1"),
        ("github.com/o/blob/blob/v1/blob/a%23%20b.pdf?plain=1#L2", "/o/blob/raw/v1/blob/a%23%20b.pdf"),
        ("github.com/o/r/releases/download/v1/a.pdf", "/o/r/releases/download/v1/a.pdf"),
        ("firm.sharepoint.com/:x:/s/Team/ID?e=E", "/:x:/s/Team/ID?e=E&download=1"),
        ("firm.sharepoint.com/_layouts/15/download.aspx?a=b!c", "/_layouts/15/download.aspx?a=b!c"),
        ("onedrive.live.com/redir?resid=ID!1&authkey=!K", "/download?resid=ID!1&authkey=!K"),
        ("site.example/s/ID/a.docx?dl=0", "/s/ID/a.docx?dl=0"),
    ],
)
async def test_a_link_to_a_files_page_gives_the_file_also_behind_a_short_link(download, link, file):
    pages = {link.partition("/")[0] + file: FILE, "short.example/x": redirect(f"https://{link}")}
    for given in (f"https://{link}", "http://short.example/x"):
        assert await download(given, pages) == b"the file"


async def test_a_host_that_only_looks_like_a_service_is_asked_as_typed(download):
    for host in ("docs.google.com.example", "notdropbox.com", "firm.sharepoint.com.example"):
        for path in ("/document/d/ID/edit", "/s/ID/a.docx", "/:w:/g/ID"):
            assert await download(f"http://{host}{path}", {host + path: FILE}) == b"the file"


async def test_an_anyone_link_of_sharepoint_or_onedrive_gives_the_file(download):
    short = "https://1drv.ms/w/c/me/ID?e=E"
    redeem = base64.urlsafe_b64encode(short.encode()).decode().rstrip("=")
    pages = {
        "1drv.ms/w/c/me/ID?e=E&download=1": redirect("https://onedrive.live.com/:w:/g/personal/me/ID?e=E"),
        "/:w:/g/personal/me/ID?e=E": page("Word for the web"),
        "/:w:/g/personal/me/ID?e=E&download=1": redirect(
            "/personal/me/Documents/Terms.docx?ga=1",
            "FedAuth=77u/PD94=; path=/; SameSite=None; secure; HttpOnly",
        ),
        "/personal/me/Documents/Terms.docx?ga=1": with_cookie("FedAuth=77u/PD94="),
    }
    for link in (
        "https://firm-my.sharepoint.com/:w:/g/personal/me/ID?e=E",
        short,
        f"https://onedrive.live.com/edit?id=ID&migratedtospo=true&redeem={redeem}",
    ):
        assert await download(link, pages) == b"the file"


async def test_drives_virus_scan_warning_is_confirmed_once(download):
    confirmed = f"{DRIVE}&confirm=t&uuid=U"
    pages = {"/uc?export=download&id=ID": redirect(f"https://{DRIVE}"), DRIVE: page(SCAN_WARNING)}
    for link in ("https://drive.google.com/file/d/ID/view", f"https://{DRIVE}"):
        assert await download(link, pages | {confirmed: FILE}) == b"the file"
    elsewhere = page(SCAN_WARNING.replace("drive.usercontent.google.com", "site.example"))
    for trouble in ({confirmed: page(SCAN_WARNING)}, {DRIVE: elsewhere}):
        with pytest.raises(FetchFailed, match="virus scan"):
            await download(f"https://{DRIVE}", pages | trouble)


async def test_a_drive_link_to_a_google_document_gives_its_export(download):
    pages = {
        "/uc?export=download&id=ID": redirect(f"https://{DRIVE}"),
        DRIVE: page("Error 500", 500),
        "/open?id=ID": redirect("https://docs.google.com/document/d/ID/edit?usp=drive_open"),
        "/document/d/ID/export?format=docx": FILE,
    }
    assert await download("https://drive.google.com/open?id=ID", pages) == b"the file"


@pytest.mark.parametrize(
    ("link", "answer", "cause"),
    [
        ("docs.google.com/document/d/ID/export", page(), "Google .* private"),
        (DRIVE, page("<title>Google Drive - Quota exceeded</title>"), "too many people"),
        (DRIVE, page("Sorry", 429), "Try again later"),
        (DRIVE, page("Sorry", 503), "Try again later"),
        ("www.dropbox.com/s/ID/a?dl=1", page("This item was deleted"), "Dropbox .* private"),
        ("www.dropbox.com/s/ID/a?dl=1", redirect("/s/ID/a?dl=0"), "Dropbox .* private"),
        ("github.com/o/r/raw/main/a.pdf", page("Not Found", 404), "GitHub .* private"),
        (
            "a.sharepoint.com/a.docx",
            redirect("https://login.microsoftonline.com/in"),
            "SharePoint .* private",
        ),
        ("onedrive.live.com/?redeem=%C3%A9", page(), "OneDrive .* private"),
        ("drive.google.com/drive/u/0/folders/ID", page(), "folder"),
        ("www.dropbox.com/scl/fo/ID/H?rlkey=K", page(), "folder"),
        ("github.com/o/r/tree/main/docs", page(), "folder"),
        ("a.sharepoint.com/:f:/g/ID", page(), "folder"),
        ("1drv.ms/f/c/me/ID", page(), "folder"),
    ],
)
async def test_what_comes_in_place_of_the_file_is_named(download, link, answer, cause):
    with pytest.raises(FetchFailed, match=cause):
        await download(f"https://{link}", {link: answer, "/in": page(), "/s/ID/a?dl=0": page()})
