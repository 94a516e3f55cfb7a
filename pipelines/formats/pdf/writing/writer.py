"""Puts notes on a PDF's pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from pypdf.generic import IndirectObject

from apostil.pipelines.document import Document, Span
from apostil.pipelines.document.word_diff import Edit
from apostil.pipelines.errors import PasswordProtected, Unreadable, damaged
from apostil.pipelines.finding import Outcome
from apostil.pipelines.formats.pdf.earlier import EarlierComments
from apostil.pipelines.formats.pdf.geometry import Box, by_line
from apostil.pipelines.formats.pdf.objects import Objects
from apostil.pipelines.formats.pdf.pdfium.document import Pdf
from apostil.pipelines.formats.pdf.reading.reader import Source
from apostil.pipelines.formats.pdf.writing import restrictions
from apostil.pipelines.formats.pdf.writing.glyphs import Glyphs
from apostil.pipelines.formats.pdf.writing.markup import NOTE_SIZE, Markup, Target, caret_points
from apostil.pipelines.formats.pdf.writing.standards import ACCESSIBLE, Claims
from apostil.pipelines.formats.pdf.writing.tags import Tags
from apostil.pipelines.formats.pdf.writing.update import Update
from apostil.pipelines.note import Copy, Note

_PERMISSIONS = "The PDF's permissions forbid comments. Ask its owner for a copy that allows them."
_SIGNATURE = "The PDF is certified or locked by a signature that forbids comments. Ask for an unsigned copy."
_DAMAGE = "The PDF is too damaged to take comments safely. Open it, save it again, and submit that."
_PRESENT = Outcome("present", "The page already has this comment.")
_MARKED = Outcome("suggested", "The words of a PDF never change, so the change is marked up on the page.")
_SUGGESTED = Outcome("suggested", "The words of a PDF never change, so the comment suggests the new ones.")
_BESIDE_COMMENT = Outcome("commented", "A comment cannot hold another, so this one is in the page's margin.")
_DELETION = "Delete these words."
_NOTE_STEP = NOTE_SIZE + 4
_MAX_SIDE = 14_400  # points, of a page


def annotate(document: Document[Source], notes: Sequence[Note], author: str) -> Copy:
    pdf = document.source.pdf

    def unchanged(reason: str) -> Copy:
        warning = f"No comments were written, and the copy is the same as the original. {reason}"
        outcomes = dict.fromkeys(range(len(notes)), Outcome("refused", reason))
        return Copy(pdf.data, [warning], set(outcomes), outcomes)

    if not notes:
        return Copy(pdf.data)
    if restrictions.forbidden_by_permissions(pdf):
        return unchanged(_PERMISSIONS)
    try:
        objects = Objects(pdf)
        signatures = restrictions.signature_levels(objects)
        if restrictions.forbidden_by_signature(signatures):
            return unchanged(_SIGNATURE)
        return _Writer(document, objects, author, signed=bool(signatures)).write(notes)
    except (Unreadable, PasswordProtected):  # PDFium's reading of the file still stands
        return unchanged(_DAMAGE)


class _Writer:
    def __init__(self, document: Document[Source], objects: Objects, author: str, *, signed: bool) -> None:
        self.document, self.objects, self.signed = document, objects, signed
        self.update, self.claims = Update(objects), Claims(objects)
        self.tags = self._tags() if self.claims.keeps(ACCESSIBLE) else None
        self.target = Target(self.update, self.claims.allowed, self.tags, author)
        self.first_page = document.source.first_page
        self.earlier = EarlierComments(document)

    def _tags(self) -> Tags | None:
        if self.signed:
            self.claims.lost[ACCESSIBLE] = "tagging the comments would change what was signed"
            return None
        try:
            return Tags(self.objects, self.update)
        except Unreadable:
            self.claims.lost[ACCESSIBLE] = "it has no sound structure tree in which to tag the comments"
            return None

    def write(self, notes: Sequence[Note]) -> Copy:
        """Page by page, so that each is opened once."""
        pdf = self.document.source.pdf
        by_page: dict[int, list[int]] = defaultdict(list)
        for index, note in enumerate(notes):
            for number in self._pages(note):
                by_page[number].append(index)
        new: set[int] = set()
        added: dict[IndirectObject, list[int]] = defaultdict(list)  # a file can show one page twice
        for number in sorted(by_page):
            page = self.objects.page(number)
            glyphs = Glyphs(self.document, number)
            markup = Markup(self.target, page, glyphs.page.box)
            places = self._free_places(number, glyphs.page.box)
            for index in by_page[number]:
                before = len(markup.numbers)
                if index in new or number == self._pages(notes[index])[0]:
                    self._write_comment(notes[index], number, glyphs, markup, places)
                for edit in notes[index].edits if self._is_marked_up(notes[index]) else ():
                    self._write_edit(edit, number, glyphs, markup)
                if len(markup.numbers) > before:
                    new.add(index)
            if markup.numbers:
                added[page] += markup.numbers
        outcomes = {
            n: o for n, note in enumerate(notes) if (o := self._outcome(note) if n in new else _PRESENT)
        }
        if not added:
            return Copy(pdf.data, outcomes=outcomes)
        for page, numbers in added.items():
            self.update.add_annotations(page, numbers, tagged=bool(self.tags))
        if self.tags:
            self.tags.finish()
        self.claims.check_limits(self.update)
        warnings = [restrictions.SIGNED] * self.signed + self.claims.withdraw_lost(self.update)
        return Copy(_checked(pdf, pdf.data + self.update.finish()), warnings, outcomes=outcomes)

    def _write_comment(
        self, note: Note, number: int, glyphs: Glyphs, markup: Markup, places: Iterator[tuple[float, float]]
    ) -> None:
        """Writes the part of the note's comment that is on this page, unless the file has it."""
        spans = self._on(number, note.spans)
        marked, on_comment = glyphs.under(spans), self._is_on_comment(note)
        text = note.text(
            quoting=self._is_indirect(note) or not marked,
            tracked=bool(note.comment) and self._is_marked_up(note),
            where="comment" * on_comment,
        )
        if number != (first := self._pages(note)[0]):
            text = f"Continued from page {first + 1}."
        if self.earlier.has(number, text, [] if on_comment else marked):
            return
        markup.content_id = glyphs.content_id(spans[0]) if self.tags and spans else None
        if on_comment or not marked:
            markup.note(*next(places), text)
        else:
            markup.highlight(by_line(marked), text)

    def _write_edit(self, edit: Edit, number: int, glyphs: Glyphs, markup: Markup) -> None:
        if not (spans := self._on(number, edit.spans)):
            return
        struck, caret = glyphs.under(spans), None
        markup.content_id = glyphs.content_id(spans[0]) if self.tags else None
        if new_text := edit.text if edit.spans[-1] in spans else "":
            after = glyphs.before(spans[-1])
            if self.earlier.has_at(number, new_text, Box.around(caret_points(after)).strip()):
                return
            caret = markup.caret(after, new_text, replacing=bool(struck))
        elif self.earlier.has(number, _DELETION, struck):
            return
        if struck:
            markup.strike_out(by_line(struck), new_text or _DELETION, caret)

    def _outcome(self, note: Note) -> Outcome | None:
        """Returns what became of a note that was written, unless it is simply a comment on its words."""
        if note.replacement is not None:
            return _MARKED if self._is_marked_up(note) else _SUGGESTED
        return _BESIDE_COMMENT if self._is_on_comment(note) else None

    def _is_marked_up(self, note: Note) -> bool:
        """Whether the note's replacement shows as strike-outs and carets."""
        if note.discreet or not note.edits or self._is_indirect(note):
            return False
        needs_carets = any(edit.text for edit in note.edits)
        return (self.target.allowed.carets or not needs_carets) and all(map(self._shows, note.edits))

    def _is_indirect(self, note: Note) -> bool:
        """Whether any of the words are in a comment or a field, and so have no glyphs."""
        return any(self.document.blocks[span.block].place.remark for span in note.spans)

    def _is_on_comment(self, note: Note) -> bool:
        return bool(note.spans) and all(
            self.document.blocks[span.block].story == "comment" for span in note.spans
        )

    def _shows(self, edit: Edit) -> bool:
        """White space alone has no glyph to strike out, and nothing to read at a caret."""
        return bool(edit.text.strip() or (not edit.text and self.document.words(edit.spans).strip()))

    def _free_places(self, number: int, box: Box) -> Iterator[tuple[float, float]]:
        """For notes' icons: down the left margin, past those that are there, then column by column."""
        sides = (box.top - box.bottom, box.right - box.left)
        rows, columns = (
            max(int(side if side < _MAX_SIDE else _MAX_SIDE) // _NOTE_STEP - 2, 1) for side in sides
        )
        for place in count(self.earlier.icons[number]):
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
        raise damaged("an update does not fit it")
    return data
