"""Draws one page, as large as a vision model reads it without shrinking it."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as c
from PIL import Image, ImageDraw, ImageOps

from apostil.pipelines import libreoffice
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats import image

MAX_PIXELS, MAX_SIDE = 1_150_000, 1_568  # about 1,500 tokens
_MAX_TEXT_SCALE = 1.8  # pixels to a point; more shows nothing new
_MARGIN = 12  # points of blank paper that are kept
_CORNER = 9  # pixels
_MAX_PNG_BYTES = 300_000  # a larger one is of a photograph or a scan, which JPEG suits


class Drawing(NamedTuple):
    data: bytes
    extension: str


def draw(file: Path, page: int, kind: str) -> Drawing:
    """Returns a page, from 1, of a document whose format is `kind`. An Office file is given as its layout."""
    data = file.read_bytes()
    if kind == "image":
        picture = image.page_picture(data, page - 1, MAX_PIXELS)
        picture.thumbnail((MAX_SIDE, MAX_SIDE))
        return _encoded(picture)
    try:
        with pypdfium2.PdfDocument(data[data.find(b"%PDF-") :]) as pdf:
            pdf.init_forms()
            own = pdf[page - 1]
            if kind == "pdf":
                return _encoded(own.render(scale=_scale(*own.get_size())).to_pil())
            return _encoded(_laid_out(own, libreoffice.FILTERS[kind].component))
    except pypdfium2.PdfiumError:
        raise damaged(f"page {page} cannot be drawn") from None


def _scale(width: float, height: float) -> float:
    """Returns the largest scale that keeps within the limits when each side is rounded up."""
    by_area: float = ((MAX_PIXELS - 2 * MAX_SIDE) / max(width * height, 1)) ** 0.5
    return min(by_area, (MAX_SIDE - 1) / max(width, height, 1))


def _laid_out(page: pypdfium2.PdfPage, component: libreoffice.Component) -> Image.Image:
    """Returns a slide, or another page of a layout without its blank margins.

    Comments on cells and slides get a red corner, since PDFium's icons would hide words.
    """
    width, height = page.get_size()
    left, bottom, right, top = blank = (0, 0, 0, 0) if component == "impress" else _blank_margins(page)
    scale = _scale(width - left - right, height - top - bottom)
    scale = scale if component == "impress" else min(scale, _MAX_TEXT_SCALE)
    picture: Image.Image = page.render(scale=scale, crop=blank, draw_annots=False).to_pil()
    pen, inwards = ImageDraw.Draw(picture), -_CORNER if component == "calc" else _CORNER
    for x, y in _comment_positions(page):
        x, y = (x - left) * scale, (height - y - top) * scale
        pen.polygon([(x, y), (x + inwards, y), (x, y + _CORNER)], fill="red")
    return picture


def _blank_margins(page: pypdfium2.PdfPage) -> tuple[float, ...]:
    """Returns how much paper can go on the left, at the bottom, on the right and at the top."""
    width, height = page.get_size()
    inked = ImageOps.invert(page.render(draw_annots=False).to_pil().convert("L")).getbbox()
    left, top, right, bottom = inked or (0, 0, width, height)
    return tuple(max(side - _MARGIN, 0) for side in (left, height - bottom, width - right, top))


def _comment_positions(page: pypdfium2.PdfPage) -> Iterator[tuple[float, float]]:
    box = c.FS_RECTF()
    for index in range(c.FPDFPage_GetAnnotCount(page)):
        annotation = c.FPDFPage_GetAnnot(page, index)
        if c.FPDFAnnot_GetSubtype(annotation) == c.FPDF_ANNOT_TEXT and c.FPDFAnnot_GetRect(annotation, box):
            yield box.left, max(box.top, box.bottom)
        c.FPDFPage_CloseAnnot(annotation)


def _encoded(picture: Image.Image) -> Drawing:
    png, jpeg = BytesIO(), BytesIO()
    picture.save(png, "PNG", compress_level=3)
    if png.tell() > _MAX_PNG_BYTES:
        picture.save(jpeg, "JPEG", quality=85)
    return Drawing(jpeg.getvalue(), "jpg") if 0 < jpeg.tell() < png.tell() else Drawing(png.getvalue(), "png")
