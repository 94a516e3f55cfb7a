"""Reads a PDF: each page from its text layer or by OCR, and then all of them as one document."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from itertools import groupby
from math import isfinite
from typing import Literal, NamedTuple

import pypdfium2.raw as c
from msgspec.structs import replace

from apostil.pipelines import forks, limits, ocr
from apostil.pipelines.document import Document, Progress
from apostil.pipelines.errors import NeedsOcr, Unreadable, damaged
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import Line
from apostil.pipelines.formats.pdf.pdfium import structure
from apostil.pipelines.formats.pdf.pdfium.document import Page, Pdf, wide_string
from apostil.pipelines.formats.pdf.reading import marks, scans
from apostil.pipelines.formats.pdf.reading.annotations import AnnotationReader
from apostil.pipelines.formats.pdf.reading.assembly import assemble
from apostil.pipelines.formats.pdf.reading.check_boxes import add_check_boxes
from apostil.pipelines.formats.pdf.reading.headings import MAX_HEADING
from apostil.pipelines.formats.pdf.reading.page import PageContent, read_page
from apostil.pipelines.formats.pdf.reading.right_to_left import in_typed_order
from apostil.pipelines.formats.pdf.reading.styles import Styles
from apostil.pipelines.formats.pdf.reading.table_lines import table_lines
from apostil.pipelines.formats.pdf.reading.text_layer import TextLayer, close_seams
from apostil.pipelines.formats.pdf.reading.transcript import Transcript
from apostil.pipelines.formats.pdf.reading.unseen import white_on_white
from apostil.pipelines.formats.pdf.source import PdfSource
from apostil.pipelines.formats.protocol import File

_MIN_HEIGHT = 1.3  # points, of a line that can be read
_MAX_NAMED = 10  # pages or files in one warning


class _TypedPage(NamedTuple):
    """A page whose text is in the file."""

    content: PageContent
    pictured: bool  # a picture fills it, whose text is not read
    garbled: bool  # its fonts do not say which letters they draw
    check_boxes: list[Box]


def read(file: File) -> Document[PdfSource]:
    """Returns the text, form fields and comments of a PDF."""
    pdf = Pdf(file.data)
    limits.check_pages(pdf.page_count)
    reader = _Reader(pdf, file.progress)
    reader.read_text_layers(file.spare_cores)
    reader.read_scans()
    return reader.document()


class _Reader:
    """Collects the pages of one file, and the warnings about them."""

    def __init__(self, pdf: Pdf, progress: Progress) -> None:
        self.pdf, self.progress, self.source = pdf, progress, PdfSource(pdf)
        self.pages: dict[int, PageContent] = {}
        self.warnings: list[str] = []
        self.characters = 0
        self.annotations, self.tagged = AnnotationReader(pdf), structure.is_tagged(pdf)

    def read_text_layers(self, spare_cores: int) -> None:
        broken, garbled, pictured = [], [], []
        with closing(forks.shared(self._typed_page, self.pdf.page_count, spare_cores)) as pages:
            for number, page in enumerate(pages):
                if page == "broken":
                    broken.append(number)
                elif page == "scanned":
                    self.source.scanned.append(number)
                else:
                    pictured += [number] * page.pictured
                    garbled += [number] * page.garbled
                    if page.check_boxes:
                        self.source.check_boxes[number] = page.check_boxes
                    self._add(number, page.content)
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
            if not self.characters:
                raise
            self.warnings.append(f"Scanned and not read: {_named(scanned)}. {ocr.REMEDY}")
            for number in scanned:  # their comments and fields need no OCR
                page = self.pdf.readable_page(number)
                self._add(number, read_page(TextLayer(page), [], self.annotations.read(number, page)))
            return
        legible: list[int] = []
        illegible: list[int] = []
        for number in scanned:
            page = self.pdf.readable_page(number)
            picture = scans.picture(page, ocr.MAX_PIXELS)
            self.source.transcripts[number] = layer = Transcript(picture, scans.placement(page, picture.size))
            self._add(number, read_page(layer, layer.lines, self.annotations.read(number, page)))
            (legible if layer.lines else illegible).append(number)
        if not self.characters:
            raise Unreadable(ocr.NOTHING_FOUND)
        if legible:
            self.warnings.append(f"Read by OCR, which can misread characters: {_named(legible)}.")
        if illegible:
            self.warnings.append(f"OCR found no text in the pictures on {_named(illegible)}.")

    def document(self) -> Document[PdfSource]:
        blank = PageContent(Box(0, 0, 1, 1), [])
        pages = [self.pages.get(number, blank) for number in range(self.pdf.page_count)]
        assembly = assemble(pages, structure.bookmarks(self.pdf, MAX_HEADING))
        self.source.blocks, self.source.comments = assembly.block_sources, assembly.comment_sources
        document = assembly.document("pdf", self.source)
        if scanned := self.source.transcripts:
            parts = (part._replace(scanned=n in scanned) for n, part in enumerate(document.parts))
            document = replace(document, parts=tuple(parts))
        if document.tables:
            self.source.table_lines = partial(table_lines, pages)
        warnings = self.warnings + _unread(self.pdf) + ["The document has no text."] * (not self.characters)
        return replace(document, warnings=tuple(warnings))

    def _typed_page(self, number: int) -> _TypedPage | Literal["broken", "scanned"]:
        if (page := self.pdf.page(number)) is None:
            return "broken"
        layer = TextLayer(page)
        lines = layer.lines(layer.survey.inkless + white_on_white(page, layer.survey))
        if scans.is_scan(page, lines, layer.box):
            return "scanned"
        pictured = scans.is_mostly_picture(page, lines)
        if layer.right_to_left:
            lines = in_typed_order(layer, lines)
        marks.mark_drawn(layer, lines)
        close_seams(lines)
        _settle_hidden(page, lines, layer.box)
        add_check_boxes(layer, lines)
        content = read_page(
            layer, lines, self.annotations.read(number, page), Styles(layer, tagged=self.tagged)
        )
        return _TypedPage(content, pictured, layer.garbled, layer.check_boxes)

    def _add(self, number: int, page: PageContent) -> None:
        self.characters += sum([len(paragraph.text) for paragraph in page.paragraphs])
        self.characters += sum([len(one.text) for thread in page.threads for one in thread.comments])
        limits.check_text(self.characters)
        self.pages[number] = page
        self.progress(len(self.pages) / self.pdf.page_count)


def _settle_hidden(page: Page, lines: list[Line], box: Box) -> None:
    """Hides text that is off the page or tiny, and shows unseen text that is the OCR layer of a picture."""
    left, bottom, right, top = box
    unusual = [
        line
        for line in lines
        if line.hidden
        or not (
            bottom < line.bottom < line.top - _MIN_HEIGHT < top and left < line.left <= line.right < right
        )
    ]
    inkless = sum([line.hidden for line in unusual])
    ocr_layer = inkless and scans.has_ocr_layer(page, inkless / len(lines))
    for line in unusual:
        on_page = line.top >= bottom and line.bottom <= top and line.right >= left and line.left <= right
        if not (on_page and isfinite(line.left + line.bottom + line.right + line.top)):
            line.hidden = True
        elif ocr_layer:
            line.hidden = False
        elif (
            line.top - line.bottom < _MIN_HEIGHT and line.right - line.left < _MIN_HEIGHT * len(line.text) / 2
        ):
            line.hidden = True


def _unread(pdf: Pdf) -> list[str]:
    """Returns a warning for each kind of content that is not read."""
    warnings = []
    if count := c.FPDFDoc_GetAttachmentCount(pdf.handle):
        files = (c.FPDFDoc_GetAttachment(pdf.handle, index) for index in range(min(count, _MAX_NAMED)))
        names = ", ".join(wide_string(c.FPDFAttachment_GetName, file)[:80] for file in files)
        warnings.append(f"The text of attached files is not part of the document's: {names}.")
    if c.FPDF_GetFormType(pdf.handle) == c.FORMTYPE_XFA_FULL:
        warnings.append("This is a dynamic XFA form, whose content was not read. Print it to a new PDF.")
    return warnings


def _named(pages: Sequence[int]) -> str:
    """Returns pages, which count from 0, in words such as "pages 2–4, 9"."""
    runs = [[page + 1 for _, page in run] for _, run in groupby(enumerate(pages), lambda n: n[1] - n[0])]
    named = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs[:_MAX_NAMED])
    others = sum(map(len, runs[_MAX_NAMED:]))
    return f"page{'s' * (len(pages) > 1)} {named}" + (f" and {others} more" if others else "")
