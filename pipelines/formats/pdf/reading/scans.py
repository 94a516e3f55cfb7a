"""Pages that are pictures of text."""

from collections.abc import Iterator, Sequence
from ctypes import c_double, c_float
from math import atan2, ceil, cos, hypot, sin
from typing import TYPE_CHECKING, Any

import pypdfium2
import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.geometry import Box, Strip
from apostil.pipelines.formats.pdf.pdfium.document import Page
from apostil.pipelines.formats.pdf.reading.paragraphs import Line

if TYPE_CHECKING:
    from PIL.Image import Image

_SMALLEST_PICTURE = 0.02  # of the page; a smaller one is a logo
_FULL_PAGE = 0.6
_STAMP_MARGIN, _MOST_STAMPS = 0.08, 4
_OUTLINED_TEXT = 2_000  # path segments: about a hundred letters


def is_scan(page: Page, lines: Sequence[Line], box: Box) -> bool:
    """Whether the page shows a picture, and no text but what was stamped on its edge (a Bates number)."""
    if lines:
        margin = _STAMP_MARGIN * (box.top - box.bottom)
        inside = (line.top > box.bottom + margin and line.bottom < box.top - margin for line in lines)
        return not any(inside) and is_mostly_picture(page, lines)
    paths = (item for item, kind, _ in _objects(page) if kind == c.FPDF_PAGEOBJ_PATH)
    return _pictured(page) >= _SMALLEST_PICTURE or sum(map(c.FPDFPath_CountSegments, paths)) >= _OUTLINED_TEXT


def is_mostly_picture(page: Page, lines: Sequence[Line]) -> bool:
    """A picture fills the page, and its few lines are no OCR layer."""
    few = len(lines) <= _MOST_STAMPS and not any(line.hidden for line in lines)
    return few and _pictured(page) >= _FULL_PAGE


def has_ocr_layer(page: Page, inkless: float) -> bool:
    """`inkless` is the fraction of the page's lines that are drawn without ink."""
    return _pictured(page) >= (_SMALLEST_PICTURE if inkless > 0.5 else _FULL_PAGE)


def _pictured(page: Page) -> float:
    """The area of the page's pictures, as a fraction of its own."""
    edges = [c_float() for _ in range(4)]
    area = 0.0
    for item, kind, scale in _objects(page):
        if kind == c.FPDF_PAGEOBJ_IMAGE and c.FPDFPageObj_GetBounds(item, *edges):
            area += scale * Box(*(edge.value for edge in edges)).area
    return area / (page.box.area or 1)


def _objects(page: Page) -> Iterator[tuple[Any, int, float]]:
    """Each thing drawn, its kind, and the factor by which the forms around it scale its area."""
    pending = [(c.FPDFPage_GetObject(page.handle, index), 1.0) for index in range(page.objects)]
    matrix = c.FS_MATRIX()
    for item, scale in pending:
        if (kind := c.FPDFPageObj_GetType(item)) == c.FPDF_PAGEOBJ_FORM:
            c.FPDFPageObj_GetMatrix(item, matrix)
            inner = scale * abs(matrix.a * matrix.d - matrix.b * matrix.c)
            pending += [
                (c.FPDFFormObj_GetObject(item, n), inner) for n in range(c.FPDFFormObj_CountObjects(item))
            ]
        else:
            yield item, kind, scale


def picture(page: Page, pixels: int) -> "Image":
    """The page as a viewer shows it, without comments, in about this many pixels."""
    width, height = c.FPDF_GetPageWidthF(page.handle), c.FPDF_GetPageHeightF(page.handle)
    scale = (pixels / max(width * height, 1)) ** 0.5
    across, down = (ceil(side * scale) if 1 <= side * scale <= pixels else 1 for side in (width, height))
    size = across, down
    bitmap = pypdfium2.PdfBitmap.new_native(*size, c.FPDFBitmap_BGR)
    c.FPDFBitmap_FillRect(bitmap, 0, 0, *size, 0xFFFFFFFF)
    c.FPDF_RenderPageBitmap(bitmap, page.handle, 0, 0, *size, 0, c.FPDF_RENDER_LIMITEDIMAGECACHE)
    image: Image = bitmap.to_pil()
    return image


def on_page(page: Page, size: tuple[int, int], glyph: Strip) -> Strip:
    """A glyph of the page's `picture` (in pixels, counted upwards from its top) in the page's coordinates."""
    x, y = c_double(), c_double()

    def point(right: float, up: float) -> tuple[float, float]:
        c.FPDF_DeviceToPage(page.handle, 0, 0, *size, 0, round(right), round(-up), x, y)
        return x.value, y.value

    reach = 1000  # pixels; far enough that rounding them does not turn the direction
    (x0, y0) = point(glyph.x, glyph.y)
    (x1, y1) = point(glyph.x + reach * cos(glyph.angle), glyph.y + reach * sin(glyph.angle))
    scale = hypot(x1 - x0, y1 - y0) / reach
    return Strip(x0, y0, glyph.length * scale, glyph.height * scale, atan2(y1 - y0, x1 - x0))
