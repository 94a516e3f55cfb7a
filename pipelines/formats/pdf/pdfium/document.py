"""An open PDF and its pages.

This calls PDFium's C functions directly: pypdfium2's wrapper objects cost more than a page's text does.
"""

import ctypes
import struct
import weakref
from array import array
from codecs import utf_16_le_decode
from collections.abc import Callable
from ctypes import POINTER, c_ushort
from functools import cached_property
from itertools import repeat
from math import atan2, cos, hypot, isfinite, pi, sin
from typing import Any

import pypdfium2
import pypdfium2.raw as c

from apostil.pipelines.errors import PasswordProtected, damaged
from apostil.pipelines.formats.pdf.geometry import Box, Strip
from apostil.pipelines.formats.pdf.pdfium import direct

# A short document's pages stay open for the writer, unless they are heavy.
_MAX_OPEN_PAGES, _MAX_OPEN_OBJECTS = 16, 50_000
_SAMPLES = 7
_MAX_NAME = 256  # bytes
# PDFium writes its answers here. Like PDFium itself, it is for one thread at a time.
_SCRATCH = ctypes.create_string_buffer(32)
_SCRATCH_ADDRESS = ctypes.addressof(_SCRATCH)
_RECT, _POINT = struct.Struct("4f").unpack_from, struct.Struct("2d").unpack_from
ASCENT, DESCENT = 0.9, 0.22  # of a usual font, in ems


def wide_string(get: Callable[..., int], *arguments: object) -> str:
    """Calls one of PDFium's functions that fill a UTF-16 buffer, and returns the text."""
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, POINTER(c_ushort)), size)
    return buffer.raw[:-2].decode("utf-16-le", errors="ignore")


def font_name(font: int) -> str:
    """Returns the name of the font at this address in lower case, without the tag of a subset."""
    name = ctypes.create_string_buffer(_MAX_NAME)
    direct.font_name(font, name, _MAX_NAME)
    return name.value.decode("latin-1").rpartition("+")[2].lower()


class Page:
    """An open page with its characters. It is valid until its `Pdf` opens another."""

    def __init__(self, handle: Any) -> None:
        self.handle, self.characters = handle, c.FPDFText_LoadPage(handle)
        self.characters_address = direct.address(self.characters)
        self.objects: int = c.FPDFPage_CountObjects(handle)
        self.turns = self._usual_turns()  # quarter turns, clockwise, that make most of the text upright
        if self.turns != (shown := c.FPDFPage_GetRotation(handle)):
            # PDFium orders text as the page is shown, which scrambles lines that are shown sideways.
            c.FPDFText_ClosePage(self.characters)
            c.FPDFPage_SetRotation(handle, self.turns)
            self.characters = c.FPDFText_LoadPage(handle)
            self.characters_address = direct.address(self.characters)
            c.FPDFPage_SetRotation(handle, shown)

    def _usual_turns(self) -> int:
        count, turns = c.FPDFText_CountChars(self.characters), []
        for index in range(0, count, count // _SAMPLES + 1):
            if not direct.is_generated(self.characters_address, index):
                turns.append(round(self.size_and_angle(index)[1] / (pi / 2)) % 4)
                if turns.count(turns[-1]) > _SAMPLES // 2:
                    break
        return max(turns, key=turns.count, default=0)

    def close(self) -> None:
        c.FPDFText_ClosePage(self.characters)
        c.FPDF_ClosePage(self.handle)

    @cached_property
    def box(self) -> Box:
        """The part of the page that shows."""
        rect = c.FS_RECTF()
        c.FPDF_GetPageBoundingBox(self.handle, rect)
        return Box(rect.left, rect.bottom, rect.right, rect.top)

    def text(self) -> str:
        """Returns one item for each of PDFium's characters, so a surrogate pair is two."""
        count = max(c.FPDFText_CountChars(self.characters), 0)
        buffer = array("H", bytes(2 * count + 2))
        written = direct.page_text(self.characters_address, 0, count, buffer.buffer_info()[0])
        text = utf_16_le_decode(buffer, "surrogatepass", True)[0][:-1]
        if written - 1 == len(text) == count:
            return text
        # The quick way drops some characters and joins others, which would shift every index after them.
        codes = map(direct.unicode, repeat(self.characters_address), range(count))
        return "".join(
            ["\ufffe" if code == 2 else chr(code if code < 0x10FFFF else 0xFFFD) for code in codes]
        )

    def character_box(self, index: int) -> Box:
        direct.character_box(self.characters_address, index, _SCRATCH_ADDRESS)
        left, top, right, bottom = _RECT(_SCRATCH)
        return Box(left, bottom, right, top)

    def size_and_angle(self, index: int) -> tuple[float, float]:
        """Returns the size and angle of a character's type, as it appears on the page."""
        direct.character_matrix(self.characters_address, index, _SCRATCH_ADDRESS)
        a, b, up_x, up_y = _RECT(_SCRATCH)
        size = direct.font_size(self.characters_address, index)
        size, angle = abs(size) * hypot(up_x, up_y), atan2(b * size, a * size)
        return (size, angle) if isfinite(size + angle) else (0, 0)

    def piece_of(self, index: int) -> int:
        """Returns the address of the text object that draws a character."""
        address: int = direct.object_of_character(self.characters_address, index)
        return address

    def content_id(self, index: int) -> int | None:
        """Returns the MCID of the marked content that a character is in."""
        number: int = direct.content_id(self.piece_of(index))
        return number if number >= 0 else None

    def origin(self, index: int) -> tuple[float, float]:
        """Returns the point on its baseline where a character starts."""
        direct.character_origin(self.characters_address, index, _SCRATCH_ADDRESS, _SCRATCH_ADDRESS + 8)
        return _POINT(_SCRATCH)

    def glyph(self, index: int) -> Strip:
        """Returns the strip that a character covers, at the height of its line."""
        x, y, length, height, _ = self.character_box(index).strip()
        size, angle = self.size_and_angle(index)
        dx, dy = cos(angle), sin(angle)
        if abs(dy) > abs(dx):
            length, height = height, length
        oblique = abs(dx * dy) > 0.01
        # Some fonts, above all those for mathematics, claim a height of several lines, and some none.
        if not oblique and not (1.4 * size < height < 8 * size or height < 0.8 * size):
            return Strip(x, y, length, height, angle)
        origin_x, origin_y = self.origin(index)
        along = (x - origin_x) * dx + (y - origin_y) * dy
        x, y = Strip(origin_x, origin_y, 0, 0, angle).point(along, size * (ASCENT - DESCENT) / 2)
        return Strip(x, y, 2 * abs(along) if oblique else length, size * (ASCENT + DESCENT), angle)


class Pdf:
    """An open file. It keeps a few of its pages open too."""

    def __init__(self, data: bytes) -> None:
        # Offsets in a PDF count from its header, whatever comes before that.
        self.data, self.header = data, max(data.find(b"%PDF-"), 0)
        self._document = _opened(data[self.header :])
        self.handle = self._document.raw
        self.page_count = len(self._document)
        self._pages: dict[int, Page] = {}
        self._open_objects = 0
        weakref.finalize(self, _close, self._document, self._pages).atexit = False

    def page(self, number: int) -> Page | None:
        """Returns the page with this number, from 0; None if it is damaged."""
        pages = self._pages
        if number not in pages:
            while len(pages) >= _MAX_OPEN_PAGES or self._open_objects > _MAX_OPEN_OBJECTS:
                self._open_objects -= (closed := pages.popitem()[1]).objects
                closed.close()
            if not (handle := c.FPDF_LoadPage(self.handle, number)):
                return None
            pages[number] = Page(handle)
            self._open_objects += pages[number].objects
        return pages[number]

    def readable_page(self, number: int) -> Page:
        if (page := self.page(number)) is None:
            raise damaged(f"page {number + 1} cannot be read")
        return page

    @cached_property
    def form(self) -> Any:
        """The handle through which form fields are read."""
        try:
            self._document.init_forms()
        except pypdfium2.PdfiumError:
            raise damaged("its form cannot be read") from None
        return self._document.formenv and self._document.formenv.raw

    @property
    def author(self) -> str:
        return wide_string(c.FPDF_GetMetaText, self.handle, b"Author")

    @property
    def repaired(self) -> bool:
        """Whether PDFium had to search the file for its objects."""
        return not c.FPDF_DocumentHasValidCrossReferenceTable(self.handle)


def _opened(data: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == c.FPDF_ERR_PASSWORD:
            raise PasswordProtected from None
        if error.err_code == c.FPDF_ERR_SECURITY:
            raise PasswordProtected(
                "The file is protected by a certificate or by rights management. Submit an unprotected copy."
            ) from None
        raise damaged("no pages were found in it") from None


def _close(document: Any, pages: dict[int, Page]) -> None:
    for page in pages.values():
        page.close()
    document.close()
