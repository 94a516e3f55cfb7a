"""Pages that are pictures of text."""

from collections.abc import Iterator, Sequence
from ctypes import c_double
from math import ceil
from typing import TYPE_CHECKING

import pypdfium2
import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.geometry import Box, Matrix, Point
from apostil.pipelines.formats.pdf.lines import Line
from apostil.pipelines.formats.pdf.pdfium import direct
from apostil.pipelines.formats.pdf.pdfium.document import Page

if TYPE_CHECKING:
    from PIL.Image import Image

_MIN_PICTURE = 0.02  # of the page; a smaller one is a logo
_FULL_PAGE = 0.6
_STAMP_MARGIN, _MAX_STAMPS = 0.08, 4
_OUTLINED_TEXT = 2_000  # path segments: about a hundred letters


def is_scan(page: Page, lines: Sequence[Line], box: Box) -> bool:
    """Returns whether the page shows a picture, and no text but stamps on its edge (a Bates number)."""
    if len(lines) > _MAX_STAMPS:
        return False
    if lines:
        margin = _STAMP_MARGIN * (box.top - box.bottom)
        inside = (line.top > box.bottom + margin and line.bottom < box.top - margin for line in lines)
        return not any(inside) and is_mostly_picture(page, lines)
    paths = (item for item, _ in _objects(page, c.FPDF_PAGEOBJ_PATH))
    return _pictured(page) >= _MIN_PICTURE or sum(map(direct.count_of_segments, paths)) >= _OUTLINED_TEXT


def is_mostly_picture(page: Page, lines: Sequence[Line]) -> bool:
    """Returns whether a picture fills the page, and its few lines are no OCR layer."""
    few = len(lines) <= _MAX_STAMPS and not any(line.hidden for line in lines)
    return few and _pictured(page) >= _FULL_PAGE


def has_ocr_layer(page: Page, inkless: float) -> bool:
    """Returns whether the lines without ink, which are this fraction of all, transcribe a picture."""
    return _pictured(page) >= (_MIN_PICTURE if inkless > 0.5 else _FULL_PAGE)


def _pictured(page: Page) -> float:
    """Returns the area of the page's pictures, as a fraction of its own."""
    area = sum(
        scale * Box(*direct.fill(direct.object_bounds, "f", 4, [item])).area
        for item, scale in _objects(page, c.FPDF_PAGEOBJ_IMAGE)
    )
    return area / (page.box.area or 1)


def _objects(page: Page, wanted: int) -> Iterator[tuple[int, float]]:
    """Yields each object of this kind, and the factor by which forms around it scale its area."""
    pending = [(direct.objects_of_page(direct.address(page.handle), range(page.objects)), 1.0)]
    for objects, scale in pending:
        for item, kind in zip(objects, map(direct.object_type, objects), strict=True):
            if kind == wanted:
                yield item, scale
            elif kind == c.FPDF_PAGEOBJ_FORM:
                a, b, c_, d, _, _ = direct.fill_structs(direct.object_matrix, 6, [item])
                pending.append((direct.objects_of_form(item), scale * abs(a * d - b * c_)))


def picture(page: Page, pixels: int, *, annotations: bool = False) -> "Image":
    """Returns the page as a viewer shows it, by default without comments, in about this many pixels."""
    width, height = c.FPDF_GetPageWidthF(page.handle), c.FPDF_GetPageHeightF(page.handle)
    scale = (pixels / max(width * height, 1)) ** 0.5
    across, down = (ceil(side * scale) if 1 <= side * scale <= pixels else 1 for side in (width, height))
    size = across, down
    bitmap = pypdfium2.PdfBitmap.new_native(*size, c.FPDFBitmap_BGR)
    c.FPDFBitmap_FillRect(bitmap, 0, 0, *size, 0xFFFFFFFF)
    flags = c.FPDF_RENDER_LIMITEDIMAGECACHE | c.FPDF_ANNOT * annotations
    c.FPDF_RenderPageBitmap(bitmap, page.handle, 0, 0, *size, 0, flags)
    image: Image = bitmap.to_pil()
    return image


def placement(page: Page, size: tuple[int, int]) -> Matrix:
    """Returns the matrix from the page's `picture`, in pixels right and up from its top left, to the page."""
    x, y = c_double(), c_double()

    def point(right: int, down: int) -> Point:
        c.FPDF_DeviceToPage(page.handle, 0, 0, *size, 0, right, down, x, y)
        return x.value, y.value

    width, height = size
    (x0, y0), (x1, y1), (x2, y2) = point(0, 0), point(width, 0), point(0, height)
    return (x1 - x0) / width, (y1 - y0) / width, (x0 - x2) / height, (y0 - y2) / height, x0, y0
