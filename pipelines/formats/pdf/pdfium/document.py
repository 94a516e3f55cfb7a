"""An open PDF and its pages.

This calls PDFium's C functions directly: pypdfium2's wrapper objects cost more than a page's text does.
"""

import ctypes
import weakref
from collections.abc import Callable
from ctypes import POINTER, c_double, c_ushort
from functools import cached_property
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
_ASCENT, _DESCENT = 0.9, 0.22  # of a usual font, in ems


def wide_string(get: Callable[..., int], *arguments: object) -> str:
    """Calls one of PDFium's functions that fill a UTF-16 buffer, and returns the text."""
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, POINTER(c_ushort)), size)
    return buffer.raw[:-2].decode("utf-16-le", errors="ignore")


class Page:
    """An open page with its characters. It is valid until its `Pdf` opens another."""

    def __init__(self, handle: Any) -> None:
        self.handle, self.characters = handle, c.FPDFText_LoadPage(handle)
        self.objects: int = c.FPDFPage_CountObjects(handle)
        self._rect, self._matrix = c.FS_RECTF(), c.FS_MATRIX()
        self.turns = self._usual_turns()  # quarter turns, clockwise, that make most of the text upright
        if self.turns != (shown := c.FPDFPage_GetRotation(handle)):
            # PDFium orders text as the page is shown, which scrambles lines that are shown sideways.
            c.FPDFText_ClosePage(self.characters)
            c.FPDFPage_SetRotation(handle, self.turns)
            self.characters = c.FPDFText_LoadPage(handle)
            c.FPDFPage_SetRotation(handle, shown)
        self.characters_address = direct.address(self.characters)

    def _usual_turns(self) -> int:
        count = c.FPDFText_CountChars(self.characters)
        samples = range(0, count, count // _SAMPLES + 1)
        drawn = (index for index in samples if not c.FPDFText_IsGenerated(self.characters, index))
        turns = [round(self.size_and_angle(index)[1] / (pi / 2)) % 4 for index in drawn]
        return max(turns, key=turns.count, default=0)

    def close(self) -> None:
        c.FPDFText_ClosePage(self.characters)
        c.FPDF_ClosePage(self.handle)

    @cached_property
    def box(self) -> Box:
        """The part of the page that shows."""
        rect = self._rect
        c.FPDF_GetPageBoundingBox(self.handle, rect)
        return Box(rect.left, rect.bottom, rect.right, rect.top)

    def text(self) -> str:
        """Returns one item for each of PDFium's characters, so a surrogate pair is two."""
        count = max(c.FPDFText_CountChars(self.characters), 0)
        buffer = (c_ushort * (count + 1))()
        written = c.FPDFText_GetText(self.characters, 0, count, buffer)
        text = bytes(buffer)[:-2].decode("utf-16-le", errors="surrogatepass")
        if written - 1 == len(text) == count:
            return text
        # The quick way drops some characters and joins others, which would shift every index after them.
        codes = (c.FPDFText_GetUnicode(self.characters, index) for index in range(count))
        return "".join("\ufffe" if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)

    def character_box(self, index: int) -> Box:
        rect = self._rect
        direct.character_box(self.characters_address, index, ctypes.addressof(rect))
        return Box(rect.left, rect.bottom, rect.right, rect.top)

    def size_and_angle(self, index: int) -> tuple[float, float]:
        """Returns the size and angle of a character's type, as it appears on the page."""
        matrix = self._matrix
        c.FPDFText_GetMatrix(self.characters, index, matrix)
        size = c.FPDFText_GetFontSize(self.characters, index)
        size, angle = abs(size) * hypot(matrix.c, matrix.d), atan2(matrix.b * size, matrix.a * size)
        return (size, angle) if isfinite(size + angle) else (0, 0)

    def content_id(self, index: int) -> int | None:
        """Returns the MCID of the marked content that a character is in."""
        number: int = c.FPDFPageObj_GetMarkedContentID(c.FPDFText_GetTextObject(self.characters, index))
        return number if number >= 0 else None

    def origin(self, index: int) -> tuple[float, float]:
        """Returns the point on its baseline where a character starts."""
        x, y = c_double(), c_double()
        c.FPDFText_GetCharOrigin(self.characters, index, x, y)
        return x.value, y.value

    def glyph(self, index: int) -> Strip:
        """Returns the strip that a character covers, at the height of its line."""
        x, y, length, height, _ = self.character_box(index).strip()
        size, angle = self.size_and_angle(index)
        dx, dy = cos(angle), sin(angle)
        if abs(dy) > abs(dx):
            length, height = height, length
        oblique = abs(dx * dy) > 0.01
        # Some fonts, above all those for mathematics, claim a height of several lines.
        if not oblique and not 1.4 * size < height < 8 * size:
            return Strip(x, y, length, height, angle)
        origin_x, origin_y = self.origin(index)
        along = (x - origin_x) * dx + (y - origin_y) * dy
        x, y = Strip(origin_x, origin_y, 0, 0, angle).point(along, size * (_ASCENT - _DESCENT) / 2)
        return Strip(x, y, 2 * abs(along) if oblique else length, size * (_ASCENT + _DESCENT), angle)


class Pdf:
    """An open file. It keeps a few of its pages open too."""

    def __init__(self, data: bytes) -> None:
        # Offsets in a PDF count from its header, whatever comes before that.
        self.data, self.header = data, max(data.find(b"%PDF-"), 0)
        self._document = _opened(data[self.header :])
        self.handle = self._document.raw
        self.page_count = len(self._document)
        self._pages: dict[int, Page] = {}
        weakref.finalize(self, _close, self._document, self._pages).atexit = False

    def page(self, number: int) -> Page | None:
        """Returns the page with this number, from 0; None if it is damaged."""
        pages = self._pages
        if number not in pages:
            while (
                len(pages) >= _MAX_OPEN_PAGES
                or sum(page.objects for page in pages.values()) > _MAX_OPEN_OBJECTS
            ):
                pages.popitem()[1].close()
            if not (handle := c.FPDF_LoadPage(self.handle, number)):
                return None
            pages[number] = Page(handle)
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
