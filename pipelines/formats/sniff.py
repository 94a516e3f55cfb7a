"""What a file is, by its first bytes. Cheap enough for the server process."""

import re
from typing import Literal

from apostil.pipelines import limits
from apostil.pipelines.errors import PasswordProtected, Unreadable, UnsupportedFormat

TAKEN = "Submit a .docx, .pdf, .pptx, .xlsx, .odt, .ods or .odp file."
OLE = b"\xd0\xcf\x11\xe0"  # a compound file, which holds named streams
MAIN_STREAMS = ("WordDocument", "Workbook", "Book", "PowerPoint Document")
OTHER_COMPOUND_FILE = (
    "The file is in an old Office format, but is cut short, or is no .doc, .xls or .ppt file "
    f"(an email, perhaps). {TAKEN}"
)
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|II[*+]\x00|MM\x00[*+]|RIFF....WEBP", re.DOTALL)
_RTF = re.compile(rb"(\xef\xbb\xbf)?\s{0,100}\{\\rtf")
_MAIN_STREAMS = [
    spelt.encode("utf-16-le") for name in MAIN_STREAMS for spelt in (name, name.upper(), name.lower())
]
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_OTHERS = {b"<!doctype html": "a web page", b"<html": "a web page"}


def container(data: bytes, *, images: bool) -> Literal["zip", "pdf", "image", "old"]:
    """Returns what kind of file this is, or raises a `PipelineError` that says why it is not taken."""
    if not data:
        raise Unreadable("The file is empty. Check that it was saved and sent whole.")
    limits.check_size(len(data))
    if data.startswith(b"PK\x03\x04"):
        return "zip"
    if _IMAGE.match(data):
        if images:
            return "image"
        raise UnsupportedFormat(f"The file is a picture, which cannot hold comments. {TAKEN}")
    if data.startswith(OLE):
        if any(name in data for name in _MAIN_STREAMS):
            return "old"
        raise PasswordProtected if _ENCRYPTED in data else UnsupportedFormat(OTHER_COMPOUND_FILE)
    if _RTF.match(data):
        return "old"
    if b"%PDF-" in data[:4096]:
        return "pdf"
    opening = data[:200].lstrip().lower()
    kind = next((name for magic, name in _OTHERS.items() if opening.startswith(magic)), "of no known format")
    raise UnsupportedFormat(f"The file's content is {kind}. {TAKEN}")
