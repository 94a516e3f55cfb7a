"""Puts notes on a PDF's pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from pypdf.errors import PyPdfError
from pypdf.generic import IndirectObject

from apostil.pipelines.document import Document, Span
from apostil.pipelines.edits import Edit
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.folding import squeezed
from apostil.pipelines.formats.pdf import restrictions
from apostil.pipelines.formats.pdf.geometry import Box, Strip, by_line
from apostil.pipelines.formats.pdf.glyphs import Glyphs
from apostil.pipelines.formats.pdf.markup import NOTE_SIZE, Markup
from apostil.pipelines.formats.pdf.objects import Objects
from apostil.pipelines.formats.pdf.pdfium import Pdf
from apostil.pipelines.formats.pdf.reader import Source
from apostil.pipelines.formats.pdf.remarks import Remark
from apostil.pipelines.formats.pdf.update import Update
from apostil.pipelines.note import Copy, Note

_PERMISSIONS = "The PDF's permissions forbid comments. Ask its owner for a copy that allows them."
_SIGNATURE = "The PDF is certified or locked by a signature that forbids comments. Ask for an unsigned copy."
_DAMAGE = "The PDF is too damaged to take comments safely. Open it, save it again, and submit that."
_NOTE_STEP = NOTE_SIZE + 4


def annotate(document: Document[Source], notes: Sequence[Note], author: str) -> Copy:
    pdf = document.source.pdf

    def unchanged(reason: str) -> Copy:
        warning = f"No comments were written, and the copy is the same as the original. {reason}"
        return Copy(pdf.data, [warning], set(range(len(notes))))

    if not notes:
        return Copy(pdf.data)
    if restrictions.forbidden_by_permissions(pdf):
        return unchanged(_PERMISSIONS)
    try:
        objects = Objects(pdf)
        signatures = restrictions.signature_levels(objects)
        if restrictions.forbidden_by_signature(signatures):
            return unchanged(_SIGNATURE)
        data = _Writer(document, objects, author).write(notes)
    # pypdf reports a broken structure by any of these, and PDFium's reading of the file still stands.
    except (
        PyPdfError,
        PipelineError,
        NotImplementedError,
        ValueError,
        LookupError,
        AttributeError,
        TypeError,
    ):
        return unchanged(_DAMAGE)
    return Copy(data, [restrictions.SIGNED] if signatures and data is not pdf.data else [])


class _Writer:
    def __init__(self, document: Document[Source], objects: Objects, author: str) -> None:
        self.document, self.objects, self.author = document, objects, author
        self.update = Update(objects)
        self.first_page = document.source.first_page
        self.said: dict[tuple[int, str], list[Remark]] = defaultdict(
            list
        )  # earlier comments, by page and text
        for block in document.blocks:
            if block.story == "comment":
                self.said[block.place.page, squeezed(block.text)].append(block.place.remark)

    def write(self, notes: Sequence[Note]) -> bytes:
        """Page by page, so that each is opened once."""
        pdf = self.document.source.pdf
        by_page: dict[int, list[int]] = defaultdict(list)
        for index, note in enumerate(notes):
            for number in self._pages(note):
                by_page[number].append(index)
        repeated: set[int] = set()
        added: dict[IndirectObject, list[int]] = defaultdict(list)  # a file can show one page twice
        for number in sorted(by_page):
            page = self.objects.page(number)
            glyphs = Glyphs(self.document, number)
            markup = Markup(
                self.update, b"%d %d R" % (page.idnum, page.generation), glyphs.page.box, self.author
            )
            places = self._free_places(number, glyphs.page.box)
            for index in by_page[number]:
                if index not in repeated and not self._write(notes[index], number, glyphs, markup, places):
                    repeated.add(index)
            if markup.numbers:
                added[page] += markup.numbers
        for page, numbers in added.items():
            self.update.add_annotations(page, numbers)
        return _checked(pdf, pdf.data + self.update.finish()) if added else pdf.data

    def _write(
        self, note: Note, number: int, glyphs: Glyphs, markup: Markup, places: Iterator[tuple[float, float]]
    ) -> bool:
        """The part of the note that is on this page. False if the file has the note already."""
        blocks = self.document.blocks
        spans = self._on(number, note.spans)
        marked = glyphs.under(spans)
        indirect = any(blocks[span.block].place.remark for span in note.spans)
        on_comment = bool(spans) and all(blocks[span.block].story == "comment" for span in spans)
        tracked = bool(note.edits and marked) and not indirect and all(map(self._shows, note.edits))
        text = note.text(quoting=indirect or not marked, tracked=tracked, where="comment" * on_comment)
        if number != (first := self._pages(note)[0]):
            text = f"Continued from page {first + 1}."
        elif self._is_said(number, text, [] if on_comment else marked):
            return False
        if on_comment or not marked:
            markup.note(*next(places), text)
        else:
            markup.highlight(by_line(marked), text)
        for edit in note.edits if tracked else ():
            self._write_edit(edit, number, glyphs, markup)
        return True

    def _write_edit(self, edit: Edit, number: int, glyphs: Glyphs, markup: Markup) -> None:
        spans = self._on(number, edit.spans)
        struck = by_line(glyphs.under(spans))
        new_text, caret = edit.text if edit.spans[-1] in spans else "", None
        if new_text:
            caret = markup.caret(glyphs.before(spans[-1]), new_text, replacing=bool(struck))
        if struck:
            markup.strike_out(struck, new_text, caret)

    def _shows(self, edit: Edit) -> bool:
        """White space alone has no glyph to strike out, and nothing to read at a caret."""
        return bool(edit.text.strip() or (not edit.text and self.document.words(edit.spans).strip()))

    def _is_said(self, number: int, text: str, marked: list[Strip]) -> bool:
        earlier = self.said.get((number, squeezed(text)), ())
        if not marked:
            return any(not remark.lines for remark in earlier)
        return any(line.holds(g.x, g.y) for remark in earlier for line in remark.lines for g in marked)

    def _free_places(self, number: int, box: Box) -> Iterator[tuple[float, float]]:
        """For notes' icons: down the left margin, past those that are there, then column by column."""
        earlier = (remark for (page, _), remarks in self.said.items() if page == number for remark in remarks)
        rows = max(int(box.top - box.bottom) // _NOTE_STEP - 2, 1)
        columns = max(int(box.right - box.left) // _NOTE_STEP - 2, 1)
        for place in count(sum(not remark.lines for remark in earlier)):
            column, row = divmod(place, rows)
            yield box.left + _NOTE_STEP * (1 + column % columns), box.top - _NOTE_STEP * (1 + row)

    def _pages(self, note: Note) -> list[int]:
        pages = sorted({self.document.blocks[span.block].place.page for span in note.spans})
        return pages or [self.first_page]

    def _on(self, number: int, spans: Sequence[Span]) -> list[Span]:
        return [span for span in spans if self.document.blocks[span.block].place.page == number]


def _checked(original: Pdf, data: bytes) -> bytes:
    """A copy that does not open as the original did must never leave."""
    copy = Pdf(data)
    if copy.repaired or copy.page_count != original.page_count:
        raise PyPdfError("the update does not fit the file")
    return data
