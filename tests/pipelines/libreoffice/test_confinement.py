"""LibreOffice follows no link and runs no macro. Each test first shows that its file would make it."""

import ctypes
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from apostil.pipelines import libreoffice, read
from apostil.pipelines.libreoffice import process, profile, sandbox
from tests.pipelines.libreoffice import linked
from tests.pipelines.page_images.laid_out import laid_out
from tests.support.deployment import eventually
from tests.support.needs import program
from tests.support.stand_ins.web import Web

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it watches files with inotify")
IN_OPEN = 0x20
CARELESS = {
    "Office.Common/Security/Scripting/SecureURL": "file:///",
    "Office.Common/Security/Scripting/MacroSecurityLevel": "0",
    "Office.Writer/Content/Update/Link": "2",
    "Office.Calc/Content/Update/Link": "0",
}
PICTURE, SECTION, BOOK = {"picture.png"}, {"section.txt"}, {"prices.ods"}
# By a careless LibreOffice, from a folder and from a server. WEBSERVICE asks for the section.
WOULD_FETCH = {
    "odt": (set(linked.TARGETS), set(linked.TARGETS)),
    "ods": (PICTURE | BOOK, set(linked.TARGETS)),
    "odp": (PICTURE | BOOK, PICTURE | BOOK),
    "docx": (PICTURE, PICTURE),
    "xlsx": (BOOK, BOOK | SECTION),
    "pptx": (PICTURE, PICTURE),
    "rtf": (PICTURE, set()),
    "doc": (PICTURE, PICTURE),
    "xls": (BOOK, SECTION),
    "ppt": (set(), PICTURE),
}


@pytest.fixture(autouse=True)
def installed():
    program("soffice")


@contextmanager
def opened_carelessly(data, kind, folder):
    """Has a LibreOffice that allows everything open the file, as a user would."""
    (path := folder / f"careless.{kind}").write_bytes(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(profile, "_SETTINGS", CARELESS)
        arguments = profile.create(folder / "profile", process.find())
    command = [process.find(), *arguments, "--headless", "--norestore", path]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as office:
        try:
            yield
        finally:
            sockets = {one.laddr for one in office.net_connections("unix") if "OSL_PIPE" in one.laddr}
            office.kill()
            for left in sockets:
                Path(left).unlink()


@pytest.fixture(params=["file", "http"])
def outside(request, tmp_path_factory):
    """The address of the linked files, and a function that gives those fetched since its last call."""
    if request.param == "http":
        with Web({f"/{name}": (200, {}, data) for name, data in linked.TARGETS.items()}) as web:
            yield web.url, lambda: {web.requests.pop()[0][1:] for _ in list(web.requests)}
        return
    folder, libc = tmp_path_factory.mktemp("outside"), ctypes.CDLL(None)
    for name, data in linked.TARGETS.items():
        (folder / name).write_bytes(data)
    events = libc.inotify_init1(os.O_NONBLOCK)
    assert libc.inotify_add_watch(events, bytes(folder), IN_OPEN) > 0

    def opened():
        seen = b""
        with suppress(BlockingIOError):
            seen = os.read(events, 1024**2)
        return {name for name in linked.TARGETS if name.encode() in seen}

    yield folder.as_uri(), opened
    os.close(events)


@pytest.mark.parametrize("kind", linked.BUILDERS)
def test_no_link_is_followed(kind, outside, tmp_path):
    base, fetched = outside
    data, seen = linked.BUILDERS[kind](base), set()
    fetched()
    with opened_carelessly(data, kind, tmp_path):
        eventually(lambda: seen.update(fetched()) or seen >= WOULD_FETCH[kind][base.startswith("http")])
    fetched()
    pages = laid_out(data, tmp_path)
    assert fetched() == set()
    assert "Outside" not in "".join(pages.texts)


def test_no_macro_runs(tmp_path):
    data = linked.with_macro(f'ThisComponent.Text.String = "The macro ran"\nMkDir "{tmp_path}/ran"')
    with opened_carelessly(data, "odt", tmp_path):
        eventually((tmp_path / "ran").exists)
    assert laid_out(data, tmp_path).texts == ["Terms"]


def test_without_a_sandbox_it_does_not_run_unless_told_to(monkeypatch):
    monkeypatch.setattr(sandbox, "is_available", lambda: False)
    with pytest.raises(libreoffice.Unavailable, match="Landlock, or set APOSTIL_LIBREOFFICE_UNCONFINED=1"):
        libreoffice.check("writer")
    monkeypatch.setenv("APOSTIL_LIBREOFFICE_UNCONFINED", "1")
    assert read(rb"{\rtf1 Terms\par}").blocks[0].text == "Terms"
