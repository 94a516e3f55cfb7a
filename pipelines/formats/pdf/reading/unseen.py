"""Finds text that nobody can see, since it is white on white."""

import ctypes

import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.geometry import Box, inverse, transformed
from apostil.pipelines.formats.pdf.pdfium.document import Page
from apostil.pipelines.formats.pdf.pdfium.survey import TURNS, Survey, paint
from apostil.pipelines.formats.pdf.reading import scans

_PIXELS = 500_000  # about one for each square point of a page
_MIN_CONTRAST = 8  # of 255
_MAX_COMPARISONS = 200_000  # of pale text with what may lie under it


def white_on_white(page: Page, survey: Survey) -> list[int]:
    """Returns the pieces of white or clear text that make no difference to how the page looks."""
    pale = {
        item: Box(*edges)
        for drawn in survey.pale_texts()
        for item, *edges in zip(drawn.objects, *drawn.edges(), strict=True)
        if edges[0] < edges[2] and edges[1] < edges[3]
    }
    if not pale:
        return []
    grounds = [Box(*edges) for drawn in survey.pictures for edges in zip(*drawn.edges(), strict=True)]
    thinnest = min(box.top - box.bottom for box in pale.values())
    grounds += [
        Box(*path[:4]) for path in survey.paths if path[3] - path[1] > thinnest and paint(path[4]).fill
    ]
    if len(pale) * len(grounds) < _MAX_COMPARISONS:  # text on a dark ground is common, and rendering is dear
        centres = {item: box.strip()[:2] for item, box in pale.items()}
        pale = {item: pale[item] for item, xy in centres.items() if not any(g.holds(*xy) for g in grounds)}
    return _without_effect(page, pale) if pale else []


def _without_effect(page: Page, pieces: dict[int, Box]) -> list[int]:
    """Renders the page with and without the pieces: PDFium also calls white what has a gradient's colours."""
    from PIL import ImageChops

    handles = [ctypes.cast(item, c.FPDF_PAGEOBJECT) for item in pieces]
    whole = scans.picture(page, _PIXELS)
    for handle in handles:
        c.FPDFPageObj_SetIsActive(handle, False)
    try:
        difference = ImageChops.difference(whole, scans.picture(page, _PIXELS))
    finally:
        for handle in handles:
            c.FPDFPageObj_SetIsActive(handle, True)
    changed = difference.convert("L").point(lambda value: 255 * (value > _MIN_CONTRAST))
    if not changed.getbbox():
        return list(pieces)
    to_page, to_picture = inverse(TURNS[page.turns]), inverse(scans.placement(page, whole.size))

    def shows(box: Box) -> bool:
        area = Box.around(transformed(*transformed(x, y, to_page), to_picture) for x, y in box.corners())
        left, top = max(0, area.left), max(0, -area.top)
        right, bottom = min(whole.width, area.right + 1), min(whole.height, 1 - area.bottom)
        return left < right and top < bottom and bool(changed.crop((left, top, right, bottom)).getbbox())

    return [item for item, box in pieces.items() if not shows(box)]
