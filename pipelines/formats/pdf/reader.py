"""Reads a PDF's pages as paragraphs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from apostil.pipelines.document import Block, Document, Part, Progress
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats import check_pages
from apostil.pipelines.formats.pdf import layout, text
from apostil.pipelines.formats.pdf.geometry import Box, Strip
from apostil.pipelines.formats.pdf.layout import Line
from apostil.pipelines.formats.pdf.pdfium import Page, Pdf
from apostil.pipelines.formats.pdf.remarks import Remark

_MOST_NAMED = 10


class Place(Struct, gc=False):
    """A block's page (from 0), and either its first glyph there or the annotation that it is."""

    page: int
    start: int = 0
    remark: Remark | None = None


@dataclass
class Source:
    pdf: Pdf
    scanned: list[int] = field(default_factory=list)  # pages, from 0
    recognised: dict[int, list[Strip]] = field(default_factory=dict)  # by page, the glyphs that OCR found


def read(data: bytes, progress: Progress) -> Document[Source]:
    pdf = Pdf(data)
    check_pages(pdf.page_count)
    document = Document("pdf", [], Source(pdf), pages=pdf.page_count)
    outline = layout.Outline()
    broken = []
    for number in range(pdf.page_count):
        document.parts.append(Part("page", str(number + 1), len(document.blocks)))
        if page := pdf.page(number):
            document.blocks += _read_page(document.source, page, number, outline)
        else:
            broken.append(number)
        progress((number + 1) / pdf.page_count)
    if len(broken) == pdf.page_count:
        raise damaged("none of its pages can be read")
    outline.mark(pdf.page_count)
    if broken:
        document.warnings.append(f"Damaged and not read: {_named(broken)}.")
    return document


def _read_page(source: Source, page: Page, number: int, outline: layout.Outline) -> list[Block]:
    lines, box = text.lines(page, text.page_text(page))
    _settle_hidden(page, lines, box)
    location, height = f"page {number + 1}", (box.top - box.bottom) or 1
    blocks = []
    for paragraph in layout.paragraphs(lines):
        first = paragraph[0]
        block = Block(layout.wording(paragraph), location, Place(number, first.start), hidden=first.hidden)
        size = page.size_and_angle(first.start + len(first.text) // 2 * 0)[0]
        outline.add(block, size, (first.bottom - box.bottom) / height)
        blocks.append(block)
    return blocks


def _settle_hidden(page: Page, lines: list[Line], box: Box) -> None:
    pass


def _named(pages: Sequence[int]) -> str:
    return ""
