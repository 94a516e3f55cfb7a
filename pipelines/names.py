"""The names and media types of documents and their copies."""

import re
import unicodedata
from pathlib import PurePosixPath

_OFFICE, _ODF = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
_WORD, _EXCEL, _POWERPOINT = (f"application/vnd.ms-{name}." for name in ("word", "excel", "powerpoint"))
# By format, then by extension. Office opens a template, a show or a file with macros only under its own.
_DOCUMENT_TYPES = {
    "docx": {
        "docx": f"{_OFFICE}wordprocessingml.document",
        "dotx": f"{_OFFICE}wordprocessingml.template",
        "docm": f"{_WORD}document.macroEnabled.12",
        "dotm": f"{_WORD}template.macroEnabled.12",
    },
    "xlsx": {
        "xlsx": f"{_OFFICE}spreadsheetml.sheet",
        "xltx": f"{_OFFICE}spreadsheetml.template",
        "xlsm": f"{_EXCEL}sheet.macroEnabled.12",
        "xltm": f"{_EXCEL}template.macroEnabled.12",
        "xlam": f"{_EXCEL}addin.macroEnabled.12",
    },
    "pptx": {
        "pptx": f"{_OFFICE}presentationml.presentation",
        "potx": f"{_OFFICE}presentationml.template",
        "ppsx": f"{_OFFICE}presentationml.slideshow",
        "pptm": f"{_POWERPOINT}presentation.macroEnabled.12",
        "potm": f"{_POWERPOINT}template.macroEnabled.12",
        "ppsm": f"{_POWERPOINT}slideshow.macroEnabled.12",
        "ppam": f"{_POWERPOINT}addin.macroEnabled.12",
    },
    "pdf": {"pdf": "application/pdf"},
    "odt": {"odt": f"{_ODF}text", "ott": f"{_ODF}text-template"},
    "ods": {"ods": f"{_ODF}spreadsheet", "ots": f"{_ODF}spreadsheet-template"},
    "odp": {"odp": f"{_ODF}presentation", "otp": f"{_ODF}presentation-template"},
}
_MEDIA_TYPES = {
    "md": "text/markdown; charset=utf-8",
    "json": "application/json",
    "png": "image/png",
    "jpg": "image/jpeg",
    "zip": "application/zip",
    **{extension: own for types in _DOCUMENT_TYPES.values() for extension, own in types.items()},
}
# What a folder is searched for. Otherwise a file's content alone says what it is.
DOCUMENT_EXTENSIONS = frozenset({"doc", "xls", "ppt", "rtf"}.union(*_DOCUMENT_TYPES.values()))
IMAGE_EXTENSIONS = frozenset({"png", "jpg", "jpeg", "tif", "tiff", "webp"})
# What a batch hands out.
COPIES, FINDINGS_TABLE, EXTRACTIONS_TABLE = (
    "batch.copies.zip",
    "batch.findings.xlsx",
    "batch.extractions.xlsx",
)
_EXTENSION = re.compile(r"\.[A-Za-z]{2,5}$")
_MAX_STEM = 200  # bytes; with ".annotated" and an extension it is a name that any file system takes


def base_name(path: str) -> str:
    """Without folders, and without characters that would break a header or disguise an extension."""
    name = PurePosixPath(path.replace("\\", "/")).name
    name = "".join(
        c for c in name if unicodedata.category(c) not in {"Cc", "Cs"} and not "\u202a" <= c <= "\u202e"
    )
    return name.strip() if name.strip(". ") else "document"


def stem(filename: str) -> str:
    return _EXTENSION.sub("", filename).encode()[:_MAX_STEM].decode(errors="ignore") or "document"


def copy_name(filename: str, kind: str, extension: str) -> str:
    """Returns the name for a copy of this kind, such as "annotated"."""
    return f"{stem(filename)}.{kind}.{extension}"


def annotated_name(filename: str, extension: str) -> str:
    return copy_name(filename, "annotated", extension)


def extension_for_type(kind: str, content_type: str) -> str:
    """Returns the extension for a file of this format that states this type, or else the format's own.

    The type is that of an Office file's main part, or an OpenDocument file's media type.
    """
    wanted = content_type.strip().lower().removesuffix(".main+xml")
    wanted = wanted.replace("macroenabledtemplate", "macroenabled")  # as only a .dotm spells it
    types = _DOCUMENT_TYPES[kind].items()
    return next((extension for extension, own in types if own.lower().removesuffix(".12") == wanted), kind)


def extension_in_name(kind: str, filename: str) -> str:
    """Returns the name's extension if a file of this format can have it, or else the format's own."""
    extension = filename.rpartition(".")[2].lower()
    return extension if extension in _DOCUMENT_TYPES[kind] else kind


def media_type(filename: str) -> str:
    return _MEDIA_TYPES.get(filename.rpartition(".")[2], "application/octet-stream")
