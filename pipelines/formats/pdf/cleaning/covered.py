"""Finds the text of a PDF that can be copied and not seen, such as that under a black box."""

from ctypes import c_double
from typing import cast

import pypdfium2.raw as c
from PIL.Image import Image

from apostil.pipelines.document import Document
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.pdf.geometry import Box, inverse, transformed
from apostil.pipelines.formats.pdf.lines import GlyphRanges
from apostil.pipelines.formats.pdf.pdfium.document import Page
from apostil.pipelines.formats.pdf.pdfium.survey import Survey
from apostil.pipelines.formats.pdf.reading import scans
from apostil.pipelines.formats.pdf.source import PdfSource

_PIXELS = 1_000_000
_MIN_CONTRAST = 12  # of 255, within a letter that shows
_MIN_LETTERS = 2  # in a row
_MIN_BOX = 3  # points


def list_covered(document: Document[PdfSource], sweep: Sweep) -> None:
    source, by_page = document.source, dict[int, list[GlyphRanges]]()
    for block, place in zip(document.blocks, source.blocks, strict=True):
        if not block.hidden and place.glyphs and place.page not in source.transcripts:
            by_page.setdefault(place.page, []).append(place.glyphs)
    for number, blocks in by_page.items():
        page = source.pdf.readable_page(number)
        if _may_cover(page) and _has_blank_letters(page, [one for glyphs in blocks for one in glyphs]):
            sweep.leave("text under a box", f"page {number + 1}")


def _may_cover(page: Page) -> bool:
    """Returns whether the page has anything but text and thin rules."""
    survey = Survey(page)
    solid = (min(right - left, top - bottom) > _MIN_BOX for left, bottom, right, top, *_ in survey.paths)
    return bool(c.FPDFPage_GetAnnotCount(page.handle) or survey.pictures or any(solid))


def _has_blank_letters(page: Page, ranges: list[range]) -> bool:
    """Returns whether some letters in a row leave the page as it is shown all one colour."""
    picture = _shown(page)
    to_picture, text, blank = inverse(scans.placement(page, picture.size)), page.text(), 0
    for glyph in (glyph for glyphs in ranges for glyph in glyphs if text[glyph : glyph + 1].isalnum()):
        edges = [c_double() for _ in range(4)]
        c.FPDFText_GetCharBox(page.characters, glyph, *edges)
        left, right, bottom, top = (edge.value for edge in edges)
        area = Box.around([transformed(left, bottom, to_picture), transformed(right, top, to_picture)])
        if not (
            0 <= area.left < area.right - 2 < picture.width
            and 0 <= -area.top < -area.bottom - 2 < picture.height
        ):
            continue
        letter = picture.crop((area.left, -area.top, area.right, -area.bottom))
        least, most = cast(tuple[int, int], letter.getextrema())
        blank = blank + 1 if most - least < _MIN_CONTRAST else 0
        if blank >= _MIN_LETTERS:
            return True
    return False


def _shown(page: Page) -> Image:
    return scans.picture(page, _PIXELS, annotations=True).convert("L")
