"""Writes comments, suggested changes and answers on a PDF's pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from pypdf.generic import IndirectObject

from apostil.pipelines.document import Document, Span
from apostil.pipelines.document.changes import (
    AddComment,
    Change,
    Copy,
    Delete,
    Edit,
    Insert,
    Outcome,
    RemoveComments,
    Replace,
    Reply,
    Resolve,
)
from apostil.pipelines.document.neighbours import Rows, as_replacement
from apostil.pipelines.document.threads import Threads, named
from apostil.pipelines.errors import PasswordProtected, Unreadable, damaged
from apostil.pipelines.formats.pdf.geometry import Box, Point, by_line
from apostil.pipelines.formats.pdf.objects import Objects
from apostil.pipelines.formats.pdf.pdfium.document import Pdf
from apostil.pipelines.formats.pdf.source import DELETION, PdfSource
from apostil.pipelines.formats.pdf.writing import restrictions
from apostil.pipelines.formats.pdf.writing.glyphs import Glyphs
from apostil.pipelines.formats.pdf.writing.markup import NOTE_SIZE, Markup, Target
from apostil.pipelines.formats.pdf.writing.standards import ACCESSIBLE, Claims
from apostil.pipelines.formats.pdf.writing.tags import Tags
from apostil.pipelines.formats.pdf.writing.threads import PageThreads
from apostil.pipelines.formats.pdf.writing.update import Update
from apostil.pipelines.formats.protocol import (
    COMMENT_CHANGES,
    SIGNATURE_HOLDS,
    STILL_INSIDE,
    Capabilities,
    WriteOptions,
)

CAPABILITIES = Capabilities(tracked=COMMENT_CHANGES | {Replace, Insert, Delete}, direct=COMMENT_CHANGES)
_PERMISSIONS = "The PDF's permissions forbid comments. Ask its owner for a copy that allows them."
_SIGNATURE = "The PDF is certified or locked by a signature that forbids comments. Ask for an unsigned copy."
_DAMAGE = "The PDF is too damaged to take comments safely. Open it, save it again, and submit that."
_MARKED = Outcome("suggested", "The words of a PDF never change, so the change is marked up on the page.")
_SUGGESTED = Outcome("suggested", "The words of a PDF never change, so the comment suggests the new ones.")
_HIDDEN = Outcome("refused", "The words of a PDF never change, and a suggestion would show hidden text.")
_NOTE_STEP = NOTE_SIZE + 4
_MAX_SIDE = 14_400  # points, of a page


def write(document: Document[PdfSource], changes: Sequence[Change], options: WriteOptions) -> Copy:
    """Returns the file with the changes as annotations, or as it is if it can take none."""
    pdf = document.source.pdf

    def unchanged(reason: str) -> Copy:
        warning = f"No comments were written, and the copy is the same as the original. {reason}"
        return Copy(pdf.data, [Outcome("refused", reason)] * len(changes), [warning])

    if not changes:
        return Copy(pdf.data, [])
    if restrictions.forbidden_by_permissions(pdf):
        return unchanged(_PERMISSIONS)
    try:
        objects = Objects(pdf)
        signatures = restrictions.signature_levels(objects)
        if restrictions.forbidden_by_signature(signatures):
            return unchanged(_SIGNATURE)
        return _Writer(document, objects, options.author, signed=bool(signatures)).write(changes)
    except (Unreadable, PasswordProtected):  # PDFium's reading of the file still stands
        return unchanged(_DAMAGE)


class _Writer:
    """Builds the update for one copy."""

    def __init__(self, document: Document[PdfSource], objects: Objects, author: str, *, signed: bool) -> None:
        self.document, self.objects, self.signed = document, objects, signed
        self.update, self.claims = Update(objects), Claims(objects)
        self.tags = self._tags() if self.claims.keeps(ACCESSIBLE) else None
        self.target = Target(self.update, self.claims.allowed, self.tags, author)
        self.sources, self.first_page = document.source.blocks, document.source.first_page
        self.rows, self.threads = Rows(document), Threads(document)
        self.icons = Counter(comment.page for comment in document.source.comments.values() if comment.is_icon)

    def _tags(self) -> Tags | None:
        if self.signed:
            self.claims.lost[ACCESSIBLE] = "tagging the comments would change what was signed"
            return None
        try:
            return Tags(self.objects, self.update)
        except Unreadable:
            self.claims.lost[ACCESSIBLE] = "it has no sound structure tree in which to tag the comments"
            return None

    def write(self, changes: Sequence[Change]) -> Copy:
        """Writes page by page, so that each is opened once."""
        pdf, comments = self.document.source.pdf, self.document.source.comments
        planned = [self._planned(change) for change in changes]
        marked: dict[int, list[AddComment | Replace]] = defaultdict(list)  # by page, as are the answers
        answers: dict[int, list[tuple[Change, str]]] = defaultdict(list)
        for change, outcome in planned:
            if isinstance(change, Reply | Resolve | RemoveComments):
                for comment in named(change):
                    answers[comments[comment].page].append((change, comment))
            elif isinstance(change, AddComment | Replace) and outcome.kind != "refused":
                for number in self._pages(change):
                    marked[number].append(change)
        added: dict[IndirectObject, list[int]] = defaultdict(list)  # a file can show one page twice
        kept: dict[IndirectObject, list[bytes]] = {}
        for number in sorted({*marked, *answers}):
            page, glyphs = self.objects.page(number), Glyphs(self.document, number)
            markup = Markup(self.target, page, glyphs.page.box)
            self._mark_up(number, marked[number], markup, glyphs)
            if number in answers:
                kept[page] = self._answer(number, answers[number], markup)
            if markup.numbers or number in answers:
                added[page] += markup.numbers
        outcomes = [outcome for _, outcome in planned]
        if not added:
            return Copy(pdf.data, outcomes)
        for page, numbers in added.items():
            self.update.set_annotations(page, kept.get(page), numbers, tagged=bool(self.tags))
        if self.tags:
            self.tags.finish()
        self.claims.check_limits(self.update)
        warnings = [SIGNATURE_HOLDS] * self.signed + self.claims.withdraw_lost(self.update)
        warnings += [STILL_INSIDE] * any(isinstance(change, RemoveComments) for change in changes)
        return Copy(_checked(pdf, pdf.data + self.update.finish()), outcomes, warnings)

    def _mark_up(
        self, number: int, changes: Sequence[AddComment | Replace], markup: Markup, glyphs: Glyphs
    ) -> None:
        places = self._free_places(number, glyphs.page.box)
        for change in changes:
            if isinstance(change, AddComment) or change.comment.text:
                self._write_comment(change, number, glyphs, markup, places)
            for edit in change.edits if isinstance(change, Replace) else ():
                self._write_edit(edit, number, glyphs, markup)

    def _answer(self, number: int, answers: Sequence[tuple[Change, str]], markup: Markup) -> list[bytes]:
        """Makes changes to a page's comments, each with one id. Returns the annotations that stay."""
        threads = PageThreads(self.document.source, self.objects, self.update, number)
        markup.content_id = None
        for change, comment in answers:
            source = self.document.source.comments[comment]
            if isinstance(change, Reply):
                threads.reply(markup, source, change.text)
            elif isinstance(change, Resolve):
                threads.set_state(markup, source, resolved=change.resolved)
            else:
                threads.remove(source, is_first=not self.threads.by_id[comment].parent)
        return threads.finish(self.tags)

    def _planned(self, change: Change) -> tuple[Change, Outcome]:
        """Returns what is written for a change, and its outcome."""
        if isinstance(change, Insert | Delete):
            change = as_replacement(self.document, change, self.rows)
        if not isinstance(change, Replace):
            return change, Outcome("commented" if isinstance(change, AddComment | Reply) else "changed")
        if self._can_mark_up(change):
            return change, _MARKED
        suggestion = change.as_suggestion()
        return suggestion, _SUGGESTED if suggestion.comment.wording() else _HIDDEN

    def _write_comment(
        self,
        change: AddComment | Replace,
        number: int,
        glyphs: Glyphs,
        markup: Markup,
        places: Iterator[Point],
    ) -> None:
        """Writes the part of a comment that is on this page."""
        spans = self._on(number, change.spans)
        marked = glyphs.under(spans)
        text = change.comment.wording(quoting=self._is_in_field(change) or not marked)
        if number != (first := self._pages(change)[0]):
            text = f"Continued from page {first + 1}."
        markup.content_id = glyphs.content_id(spans[0]) if self.tags and spans else None
        if marked:
            markup.highlight(by_line(marked), text)
        else:
            markup.note(*next(places), text)

    def _write_edit(self, edit: Edit, number: int, glyphs: Glyphs, markup: Markup) -> None:
        """Writes the part of an edit that is on this page, as a strike-out and a caret."""
        if not (spans := self._on(number, edit.spans)):
            return
        struck, caret = glyphs.under(spans), None
        markup.content_id = glyphs.content_id(spans[0]) if self.tags else None
        if new_text := edit.text if edit.spans[-1] in spans else "":
            caret = markup.caret(glyphs.before(spans[-1]), new_text, replacing=bool(struck))
        if struck:
            markup.strike_out(by_line(struck), new_text or DELETION, caret)

    def _can_mark_up(self, change: Replace) -> bool:
        """Returns whether a replacement can show as strike-outs and carets."""
        if change.comment.discreet or not change.edits or self._is_in_field(change):
            return False
        needs_carets = any(edit.text for edit in change.edits)
        return (self.target.allowed.carets or not needs_carets) and all(map(self._shows, change.edits))

    def _is_in_field(self, change: AddComment | Replace) -> bool:
        """Returns whether any of the words are in a form field, and so have no glyphs."""
        return any(self.sources[span.block].field for span in change.spans)

    def _shows(self, edit: Edit) -> bool:
        """Returns whether an edit can be seen: white space has no glyph to strike, nor text for a caret."""
        return bool(edit.text.strip() or (not edit.text and self.document.words(edit.spans).strip()))

    def _free_places(self, number: int, box: Box) -> Iterator[Point]:
        """Yields places for notes' icons: down the left margin past those there, then column by column."""
        sides = (box.top - box.bottom, box.right - box.left)
        rows, columns = (
            max(int(side if side < _MAX_SIDE else _MAX_SIDE) // _NOTE_STEP - 2, 1) for side in sides
        )
        for place in count(self.icons[number]):
            column, row = divmod(place, rows)
            yield box.left + _NOTE_STEP * (1 + column % columns), box.top - _NOTE_STEP * (1 + row)

    def _pages(self, change: AddComment | Replace) -> list[int]:
        pages = sorted({self.sources[span.block].page for span in change.spans})
        return pages or [self.first_page]

    def _on(self, number: int, spans: Sequence[Span]) -> list[Span]:
        return [span for span in spans if self.sources[span.block].page == number]


def _checked(original: Pdf, data: bytes) -> bytes:
    """Returns the copy, or raises `Unreadable` if it does not open as the original did."""
    copy = Pdf(data)
    if copy.repaired or copy.page_count != original.page_count:
        raise damaged("an update does not fit it")
    return data
