"""What a file is, by its first bytes. Cheap enough for the server process."""

import re
from typing import Literal

from apostil.pipelines import limits
from apostil.pipelines.errors import PasswordProtected, Unreadable, UnsupportedFormat

TAKEN = "Submit a .docx, .pdf, .pptx, .xlsx, .odt, .ods or .odp file."
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|II[*+]\x00|MM\x00[*+]|RIFF....WEBP", re.DOTALL)
_OLE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_OTHERS = {b"{\\rtf": "an RTF document", b"<!doctype html": "a web page", b"<html": "a web page"}


def container(data: bytes, *, images: bool) -> Literal["zip", "pdf", "image"]:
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
    if data.startswith(_OLE):
        if _ENCRYPTED in data:
            raise PasswordProtected
        raise UnsupportedFormat(
            "The file is in an old Office format (.doc, .xls or .ppt). "
            "Save it as .docx, .xlsx or .pptx and submit that."
        )
    if b"%PDF-" in data[:4096]:
        return "pdf"
    opening = data[:200].lstrip().lower()
    kind = next((name for magic, name in _OTHERS.items() if opening.startswith(magic)), "of no known format")
    raise UnsupportedFormat(f"The file's content is {kind}. {TAKEN}")
