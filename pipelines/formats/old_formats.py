"""Takes .doc, .xls, .ppt and .rtf files by having LibreOffice convert them to today's formats."""

import hashlib
import io
import re
import struct
from pathlib import Path
from typing import NamedTuple

import olefile

from apostil.pipelines import libreoffice
from apostil.pipelines.errors import PasswordProtected, Unreadable, UnsupportedFormat, damaged
from apostil.pipelines.formats import sniff
from apostil.pipelines.libreoffice import Filter

_MODERN = {"writer": "docx", "calc": "xlsx", "impress": "pptx"}
_WORD_97, _WORD_ENCRYPTED = 0xA5EC, 0x0100  # [MS-DOC] 2.5.2: wIdent and fEncrypted
_FILE_PASS = 0x002F  # [MS-XLS] 2.4.117
_SLIDES_ENCRYPTED = b"\xdf\xc4\xd1\xf3"  # [MS-PPT] 2.3.2: headerToken
_MACRO_STORAGES = ("Macros", "_VBA_PROJECT_CUR")
_RTF_TOKEN = re.compile(rb"\\bin(\d{1,10}) ?|\\[\\{}]|[{}]")


class Converted(NamedTuple):
    data: bytes
    warning: str


class _OldFile(NamedTuple):
    reader: Filter
    encrypted: bool = False
    has_macros: bool = False


def convert(data: bytes, folder: Path | None) -> Converted:
    """Returns the file as .docx, .xlsx or .pptx. It is kept in `folder`, for a job that reads twice."""
    if not data.startswith(sniff.OLE):
        data = data[data.index(b"{") :]  # an editor may have put a byte order mark before RTF
    old = _compound_file(data) if data.startswith(sniff.OLE) else _rtf(data)
    was, modern = old.reader.extension, _MODERN[old.reader.component]
    kept = folder and folder / f"converted-{hashlib.sha256(data).hexdigest()}"
    if kept and kept.exists():
        converted = kept.read_bytes()
    else:
        converted = _converted(data, old, modern, folder)
        if kept:
            kept.write_bytes(converted)
    warning = f"LibreOffice converted the file from .{was} to .{modern}, which may have changed its layout."
    return Converted(converted, warning + " Its macros were left out." * old.has_macros)


def _converted(data: bytes, old: _OldFile, modern: str, folder: Path | None) -> bytes:
    # Excel encrypts a workbook that is merely protected with a password that all programs know.
    if old.encrypted and modern != "xlsx":
        raise PasswordProtected
    try:
        return libreoffice.convert(data, old.reader, libreoffice.FILTERS[modern], folder=folder)
    except (Unreadable, libreoffice.Unavailable) as error:
        if old.encrypted:
            raise PasswordProtected from None
        if isinstance(error, Unreadable):
            raise
        raise UnsupportedFormat(
            f"The file is in the old format .{old.reader.extension}, which needs LibreOffice. {error} "
            f"Or save the file as .{modern} and submit that."
        ) from None


def _compound_file(data: bytes) -> _OldFile:
    """Tells the format by the streams at the top: those further in are of embedded objects."""
    streams, has_macros = _streams(data)
    if "EncryptedPackage" in streams:
        raise PasswordProtected
    if len(word := streams.get("WordDocument", b"")) >= 12:
        ident, flags = struct.unpack_from("<H8xH", word)
        reader = Filter("MS Word 97" if ident == _WORD_97 else "MS WinWord 6.0", "doc", "writer")
        return _OldFile(reader, bool(flags & _WORD_ENCRYPTED), has_macros)
    if book := streams.get("Workbook") or streams.get("Book"):
        return _OldFile(Filter("MS Excel 97", "xls", "calc"), _has_file_pass(book), has_macros)
    if "PowerPoint Document" in streams:
        encrypted = streams.get("Current User", b"")[12:16] == _SLIDES_ENCRYPTED
        return _OldFile(Filter("MS PowerPoint 97", "ppt", "impress"), encrypted)
    raise UnsupportedFormat(sniff.OTHER_COMPOUND_FILE)


def _streams(data: bytes) -> tuple[dict[str, bytes], bool]:
    """Returns the start of each stream that tells a format, and whether the file has macros.

    Every stream must be whole: LibreOffice would convert what there is of one that is cut short.
    """
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            starts, whole = {}, True
            for path in file.listdir():
                content = file.openstream(path).read()
                whole &= len(content) == file.get_size(path)
                starts["/".join(path).lower()] = content[:1024]
            has_macros = any(map(file.exists, _MACRO_STORAGES))
    except (MemoryError, RecursionError):
        raise
    except Exception as error:  # olefile reports damage in many ways
        raise damaged("its streams cannot be read") from error
    if not whole:
        raise damaged("it is cut short")
    wanted = (*sniff.MAIN_STREAMS, "Current User", "EncryptedPackage")
    return {name: starts[name.lower()] for name in wanted if name.lower() in starts}, has_macros


def _has_file_pass(book: bytes) -> bool:
    """Says whether a workbook is encrypted. The record that says so is among its first."""
    at = 0
    while at + 4 <= len(book):
        kind, length = struct.unpack_from("<HH", book, at)
        if kind == _FILE_PASS:
            return True
        at += 4 + length
    return False


def _rtf(data: bytes) -> _OldFile:
    """Returns the reader for an RTF file whose outermost group is closed."""
    depth = at = 0
    while token := _RTF_TOKEN.search(data, at):
        at = token.end() + int(token[1] or 0)
        depth += {b"{": 1, b"}": -1}.get(token[0], 0)
        if depth == 0:
            return _OldFile(Filter("Rich Text Format", "rtf", "writer"))
    raise damaged("it is cut short")
