"""The names and media types of documents and their copies."""

import re
import unicodedata
from pathlib import PurePosixPath

_OFFICE, _ODF = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
_MEDIA_TYPES = {
    "docx": f"{_OFFICE}wordprocessingml.document",
    "xlsx": f"{_OFFICE}spreadsheetml.sheet",
    "pptx": f"{_OFFICE}presentationml.presentation",
    "pdf": "application/pdf",
    "odt": f"{_ODF}text",
    "ods": f"{_ODF}spreadsheet",
    "odp": f"{_ODF}presentation",
    "md": "text/markdown; charset=utf-8",
    "json": "application/json",
}
# Office opens a template or a file with macros only under its own extension.
_VARIANTS = {
    "docx": {"docm", "dotx", "dotm"},
    "xlsx": {"xlsm", "xltx", "xltm", "xlam"},
    "pptx": {"pptm", "potx", "potm", "ppsx", "ppsm"},
    "odt": {"ott"},
    "ods": {"ots"},
    "odp": {"otp"},
}
_EXTENSION = re.compile(r"\.[A-Za-z]{2,5}$")
_LONGEST_STEM = 200  # bytes; with ".annotated" and an extension it is a name that any file system takes


def base_name(path: str) -> str:
    """Without folders, and without characters that would break a header or disguise an extension."""
    name = PurePosixPath(path.replace("\\", "/")).name
    name = "".join(
        c for c in name if unicodedata.category(c) not in {"Cc", "Cs"} and not "\u202a" <= c <= "\u202e"
    )
    return name.strip() if name.strip(". ") else "document"


def stem(filename: str) -> str:
    return _EXTENSION.sub("", filename).encode()[:_LONGEST_STEM].decode(errors="ignore") or "document"


def annotated_name(filename: str, kind: str) -> str:
    """The extension follows the content: a PDF that was named .docx comes back as .pdf."""
    extension = filename.rpartition(".")[2].lower()
    return f"{stem(filename)}.annotated.{extension if extension in _VARIANTS.get(kind, ()) else kind}"


def media_type(filename: str) -> str:
    return _MEDIA_TYPES.get(filename.rpartition(".")[2], "application/octet-stream")
