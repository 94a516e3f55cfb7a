"""Files in the old Office formats, as LibreOffice saves them."""

import tempfile
from functools import cache
from pathlib import Path

from tests.pipelines.formats.odf import build as odf
from tests.support.needs import libreoffice

WORDS = "The Supplier shall use its best endeavours."
_TEXT = "odt", odf.odt(odf.p(WORDS))
OLD = {
    "doc": _TEXT,
    "rtf": _TEXT,
    "xls": ("ods", odf.ods(odf.row(odf.cell(WORDS)))),
    "ppt": ("odp", odf.odp(odf.slide(odf.frame(odf.p(WORDS))))),
}


def saved_as(extension, kind, data):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"file.{kind}")).write_bytes(data)
        return libreoffice(path, extension)


@cache
def old_file(extension):
    return saved_as(extension, *OLD[extension])


def slow_rtf():
    """A file on which LibreOffice works for many seconds."""
    return rb"{\rtf1 " + rb"\trowd\cellx2000\cellx4000 a\cell b\cell\row\pard c\par " * 60_000 + b"}"
