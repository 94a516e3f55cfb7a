"""Reads a PDF's pages as paragraphs."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

import pypdfium2.raw as c
from msgspec import Struct

from apostil.pipelines import forks, limits, ocr
from apostil.pipelines.document import Block, Document, Part, Progress
from apostil.pipelines.errors import NeedsOcr, Unreadable, damaged
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.pdfium.document import Page, Pdf, wide_string
from apostil.pipelines.formats.pdf.reading import marks, scans
from apostil.pipelines.formats.pdf.reading import paragraphs as layout
from apostil.pipelines.formats.pdf.reading.annotations import Remark, remarks, struck_out
from apostil.pipelines.formats.pdf.reading.paragraphs import Line
from apostil.pipelines.formats.pdf.reading.text_layer import Layer, close_seams
from apostil.pipelines.formats.pdf.reading.transcript import Transcript
from apostil.pipelines.limits import check_pages

_MOST_NAMED = 10


class Place(Struct, gc=False):
    """A block's page (from 0), and either its first glyph there or the annotation that it is."""

    page: int
    start: int = 0
    remark: Remark | None = None


@dataclass
class Source:
    pdf: Pdf
    first_page: int = 0  # that is not damaged
    scanned: list[int] = field(default_factory=list)  # pages, from 0
    transcripts: dict[int, Transcript] = field(default_factory=dict)  # what OCR read, by page


class _PageText(Struct):
    """What one page says. It may come from another process."""

    blocks: list[Block]
    sizes: list[tuple[Block, float]]  # of the type
    levels: list[tuple[Block, float]]  # how far up the page, from 0 to 1
    pictured: bool = False
    garbled: bool = False


def read(data: bytes, progress: Progress, spare_cores: int = 0) -> Document[Source]:
    pdf = Pdf(data)
    check_pages(pdf.page_count)
    reader = _Reader(pdf, progress)
    reader.read_text_layers(spare_cores)
    reader.read_scans()
    return reader.document()


class _Reader:
    def __init__(self, pdf: Pdf, progress: Progress) -> None:
        self.pdf, self.progress, self.source = pdf, progress, Source(pdf)
        self.outline = layout.Outline()
        self.pages: dict[int, list[Block]] = {}
        self.warnings: list[str] = []
        self.characters = 0

    def read_text_layers(self, spare_cores: int) -> None:
        broken, garbled, pictured = [], [], []
        with closing(forks.shared(self._text_layer, self.pdf.page_count, spare_cores)) as layers:
            for number, text in enumerate(layers):
                if text == "broken":
                    broken.append(number)
                elif text == "scanned":
                    self.source.scanned.append(number)
                else:
                    if text.pictured:
                        pictured.append(number)
                    if text.garbled:
                        garbled.append(number)
                    self._add(number, text)
        if len(broken) == self.pdf.page_count:
            raise damaged("none of its pages can be read")
        if broken:
            self.source.first_page = min(set(range(self.pdf.page_count)) - set(broken))
            self.warnings.append(f"The file is damaged, and {_named(broken)} could not be read.")
        if pictured:
            self.warnings.append(f"Any text in the full-page pictures on {_named(pictured)} was not read.")
        if garbled:
            self.warnings.append(
                f"The fonts on {_named(garbled)} do not say which letters they draw, so the text read there "
                "is not what it shows. Print the file as pictures, and submit that for OCR."
            )

    def read_scans(self) -> None:
        scanned = self.source.scanned
        if not scanned:
            return
        try:
            ocr.prepare(len(scanned))
        except NeedsOcr:
            if not any(self.pages.values()):
                raise
            self.warnings.append(f"Scanned and not read: {_named(scanned)}. {ocr.REMEDY}")
            for number in scanned:  # their comments and fields need no OCR
                page = self.pdf.readable_page(number)
                self._add(number, self._text(number, page, [], page.box))
            return
        for number in scanned:
            page = self.pdf.readable_page(number)
            transcript = self.source.transcripts[number] = Transcript(scans.picture(page, ocr.PIXELS))
            if boxes := struck_out(page):
                glyphs = [scans.on_page(page, transcript.size, glyph) for glyph in transcript.glyphs()]
                marks.mark_scan_struck_out(transcript.lines, glyphs, boxes)
            self._add(number, self._text(number, page, transcript.lines, transcript.box))
        if not any(self.pages.values()):
            raise Unreadable(ocr.NOTHING_FOUND)
        if legible := [number for number in scanned if self.source.transcripts[number].lines]:
            self.warnings.append(f"Read by OCR, which can misread characters: {_named(legible)}.")
        if illegible := [number for number in scanned if not self.source.transcripts[number].lines]:
            self.warnings.append(f"OCR found no text in the pictures on {_named(illegible)}.")

    def document(self) -> Document[Source]:
        count = self.pdf.page_count
        self.outline.mark(count)
        document = Document("pdf", [], self.source, pages=count, warnings=self.warnings + _unread(self.pdf))
        for number in range(count):
            document.parts.append(Part("page", str(number + 1), len(document.blocks)))
            document.blocks += self.pages.get(number, ())
        if not document.blocks:
            document.warnings.append("The document has no text.")
        return document

    def _text_layer(self, number: int) -> _PageText | Literal["broken", "scanned"]:
        if (page := self.pdf.page(number)) is None:
            return "broken"
        layer = Layer(page)
        lines = layer.lines()
        if scans.is_scan(page, lines, layer.box):
            return "scanned"
        pictured = scans.is_mostly_picture(page, lines)
        marks.mark_drawn(layer, lines)
        if boxes := struck_out(page):
            marks.mark_struck_out(layer, lines, boxes)
        close_seams(lines)
        _settle_hidden(page, lines, layer.box)
        text = self._text(number, page, lines, layer.box)
        text.pictured, text.garbled = pictured, layer.garbled
        return text

    def _text(self, number: int, page: Page, lines: list[Line], box: Box) -> _PageText:
        location, height = f"page {number + 1}", (box.top - box.bottom) or 1
        recognised = number in self.source.transcripts
        text = _PageText([], [], [])
        paragraphs = list(layout.paragraphs(lines))
        marked = any(line.marks for line in lines)
        for paragraph in paragraphs:
            first = paragraph[0]
            block = Block(
                layout.wording(paragraph), location, Place(number, first.start), hidden=first.hidden
            )
            if marked:
                block.marks = layout.marks(paragraph)
            if not recognised and not first.hidden:  # OCR's measure of type is too rough for headings
                text.sizes.append((block, page.size_and_angle(first.start)[0]))
            if len(paragraphs) > 1:
                text.levels.append((block, (first.bottom - box.bottom) / height))
            text.blocks.append(block)
        if found := list(remarks(self.pdf, page)):
            text.blocks = _with_remarks(text.blocks, found, number, None if recognised else page)
        return text

    def _add(self, number: int, text: _PageText) -> None:
        self.characters += sum([len(block.text) for block in text.blocks])
        limits.check_text(self.characters)
        for block, size in text.sizes:
            self.outline.add_type(block, size)
        for block, level in text.levels:
            self.outline.add_position(block, number, level)
        self.pages[number] = text.blocks
        self.progress(len(self.pages) / self.pdf.page_count)


def _settle_hidden(page: Page, lines: list[Line], box: Box) -> None:
    """Text off the page is hidden. So is text without ink, unless it is the OCR layer of a picture."""
    inkless = sum([line.hidden for line in lines])
    ocr_layer = inkless and scans.has_ocr_layer(page, inkless / len(lines))
    left, bottom, right, top = box
    for line in lines:
        if line.top < bottom or line.bottom > top or line.right < left or line.left > right:
            line.hidden = True
        elif ocr_layer:
            line.hidden = False


def _with_remarks(blocks: list[Block], found: list[Remark], number: int, page: Page | None) -> list[Block]:
    """Each comment and field after the paragraph that it is on; last where the page has no text layer."""
    keyed = [((block.place.start, 0), block) for block in blocks]
    for remark in found:
        block = Block(remark.text, f"page {number + 1}", Place(number, remark=remark), hidden=remark.hidden)
        if remark.is_comment:
            block.story, block.author = "comment", remark.name
        else:
            block.story, block.label = "text box", remark.name and f"{remark.name.rstrip(':')}:"
        near = page.character_near((remark.lines or [remark.box])[0]) if page else None
        keyed.append(((float("inf") if near is None else near, 1), block))
    return [block for _, block in sorted(keyed, key=lambda item: item[0])]


def _unread(pdf: Pdf) -> list[str]:
    warnings = []
    if count := c.FPDFDoc_GetAttachmentCount(pdf.handle):
        files = (c.FPDFDoc_GetAttachment(pdf.handle, index) for index in range(min(count, _MOST_NAMED)))
        names = ", ".join(wide_string(c.FPDFAttachment_GetName, file)[:80] for file in files)
        warnings.append(f"The text of attached files is not part of the document's: {names}.")
    if c.FPDF_GetFormType(pdf.handle) == c.FORMTYPE_XFA_FULL:
        warnings.append("This is a dynamic XFA form, whose content was not read. Print it to a new PDF.")
    return warnings


def _named(pages: Sequence[int]) -> str:
    """Pages from 0, as in "pages 2–4, 9"."""
    runs = [[page + 1 for _, page in run] for _, run in groupby(enumerate(pages), lambda n: n[1] - n[0])]
    named = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs[:_MOST_NAMED])
    others = sum(map(len, runs[_MOST_NAMED:]))
    return f"page{'s' * (len(pages) > 1)} {named}" + (f" and {others} more" if others else "")
