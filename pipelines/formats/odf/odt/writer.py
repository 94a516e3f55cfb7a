"""Writes comments on ranges of a text document."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, count

from apostil.pipelines.document import Block, Document, Span
from apostil.pipelines.document.word_diff import Edit
from apostil.pipelines.finding import Outcome
from apostil.pipelines.formats.odf import grid
from apostil.pipelines.formats.odf.elements import Signature, new, wording
from apostil.pipelines.formats.odf.flow import HiddenText
from apostil.pipelines.formats.odf.formatting import Formatting, NewStyles
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import ANNOTATION, ANNOTATION_END, DRAW, OFFICE, STYLE, TEXT, H, P
from apostil.pipelines.formats.odf.odt import protection
from apostil.pipelines.formats.odf.odt.tracking import Change, Changes, Stretch
from apostil.pipelines.formats.odf.source import Source
from apostil.pipelines.formats.odf.splicing import Order, Paragraph, Point
from apostil.pipelines.formats.outcomes import outcome, uncommented
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.run_format import RunFormat
from apostil.pipelines.note import Copy, Note

Position = tuple[int, int]  # the number of a paragraph, and an offset in all its text
_NAME = OFFICE + "name"
_TEXTS = (*grid.CELLS, TEXT + "note-body", DRAW + "text-box", OFFICE + "body")  # no range leads out of these
_SCATTERED = "The words run across table cells, notes or frames."
_PROTECTED = (
    "Some text is protected. Comments were written there all the same, and no words of it were changed."
)
_CHANGES_LOCKED = (
    "The document's tracked changes are protected. "
    "To accept or reject them, first give the password, under Edit > Track Changes > Protect."
)


def annotate(document: Document[Source], notes: Sequence[Note], author: str) -> Copy:
    writer = _Writer(document, Signature(author))
    outcomes = dict(enumerate(map(writer.add, notes)))
    writer.finish()
    copy = document.source.copy(outcomes)
    if writer.unseen:
        copy.warnings.append(f"Comments on hidden text ({writer.unseen}) may show only when that text does.")
    if writer.guarded:
        copy.warnings.append(_PROTECTED)
    if any(kind == "tracked" for kind, _ in outcomes.values()) and protection.locks_changes(document.source):
        copy.warnings.append(_CHANGES_LOCKED)
    return copy


class _Writer:
    def __init__(self, document: Document[Source], signature: Signature) -> None:
        self.blocks, self.source, self.signature = document.blocks, document.source, signature
        self.changes = Changes(self.source, signature)
        self.inline = Inline(self.source.body, self.source.styles)
        self.paragraphs: dict[Element, Paragraph] = {}
        self.formatting, self.new_styles = Formatting(self.inline), NewStyles(self.source)
        self.unseen = 0  # comments on hidden text
        self.guarded = False  # whether any is on protected text
        self.earlier: dict[str, list[Element]] = defaultdict(list)
        for block in self.blocks:
            if block.story == "comment" and self._in_content(block.place):
                self.earlier[wording(block.text)].append(block.place)
        self.earlier_ranges: dict[str, tuple[list[Position], list[Position]]] = {}
        taken = {annotation.get(_NAME) for annotation in self.source.body.iter(ANNOTATION)}
        self.names = (name for n in count(1) if (name := f"__Annotation__apostil_{n}") not in taken)

    def add(self, note: Note) -> Outcome:
        spans = [span for span in note.spans if self._takes_comments(self._element(span))]
        if not spans:
            return self._add_beside(note)
        text = next(self._element(spans[0]).iterancestors(*_TEXTS))
        spans = [span for span in spans if next(self._element(span).iterancestors(*_TEXTS)) is text]
        whole = len(spans) == len(note.spans)
        obstacle = self._track(note) if whole else _SCATTERED
        tracked = bool(note.edits) and not obstacle
        if settled := uncommented(note, tracked=tracked, obstacle=obstacle):
            return settled
        first, last = self._stretch(spans[0]), self._stretch(spans[-1])
        comment, suggesting = (note.text(quoting=not whole, tracked=made) for made in (tracked, False))
        if not (said := any(self._is_said(wording(one), first, last) for one in {comment, suggesting})):
            name = {_NAME: next(self.names)}
            first.paragraph.mark(first.start, Order.START, [self.signature.annotation(comment, name)])
            last.paragraph.mark(last.end, Order.END, [new(ANNOTATION_END, name)])
            self.unseen += self.blocks[spans[0].block].hidden
            self.guarded |= bool(protection.guard(self.source, first.paragraph.element))
        displaced = "" if whole else f"{_SCATTERED} The comment is on their first part."
        return outcome(note, said=said, tracked=tracked, obstacle=obstacle, displaced=displaced)

    def finish(self) -> None:
        for paragraph in self.paragraphs.values():
            paragraph.apply(self.changes.deleted)
        self.changes.join_paragraphs()

    def _track(self, note: Note) -> str:
        """Tracks all of the note's edits, or returns why none is."""
        changes = [self._change(edit, note.spans[0]) for edit in note.edits]
        if obstacle := next(filter(None, map(self.changes.obstacle, changes)), ""):
            return obstacle
        for edit, change in zip(note.edits, changes, strict=True):
            self.changes.track(change, self._style(edit, change) if edit.text else None)
        return ""

    def _style(self, edit: Edit, change: Change) -> str | None:
        """Returns the style that gives new text the edit's marks, where its neighbour has others."""
        index, _, end = edit.spans[-1]
        block, offset = self.blocks[index], end if change.order == Order.PREPENDED else max(end - 1, 0)
        own = {mark.kind: mark for mark in block.marks if mark.start <= offset < mark.end}
        if own.keys() == edit.marks:
            return None
        size = None
        if (mark := own.get("raised") or own.get("lowered")) and not self._format(index, offset).script:
            size = self._format(index, mark.start - 1 if mark.start else mark.end).size
        return self.new_styles.changing(frozenset(own), edit.marks, size)

    def _format(self, block: int, offset: int) -> RunFormat:
        paragraph, start, _ = self._stretch(
            Span(block, offset, min(offset + 1, len(self.blocks[block].text)))
        )
        return self.formatting.of_run(paragraph.runs[start.run], paragraph.element)

    def _add_beside(self, note: Note) -> Outcome:
        """Adds a comment without a range: after what holds its words, or else at the document's start."""
        block = self.blocks[note.spans[0].block] if note.spans else None
        where = _where(block) if block else ""
        obstacle = where and f"The words are in the {where}, where changes are only suggested."
        if settled := uncommented(note, tracked=False, obstacle=obstacle):
            return settled
        anchor = self._anchor_of(_element_of(block)) if block else None
        paragraph, point = anchor or self._start
        text = note.text(where=where)
        if not (said := self._is_said(wording(text), *[Stretch(paragraph, point, point)] * 2)):
            paragraph.mark(point, Order.START, [self.signature.annotation(text, {})])
        instead = "beside that" if anchor else "at the start of the document"
        displaced = where and f"The words are in the {where}, which takes no comment, so it is {instead}."
        return outcome(note, said=said, obstacle=obstacle, displaced=displaced)

    def _anchor_of(self, inner: Element) -> tuple[Paragraph, Point] | None:
        for element in inner.iterancestors(P, H):
            if self._takes_comments(element):
                paragraph = self._paragraph(element)
                return paragraph, next(
                    filter(None, map(paragraph.objects.get, (inner, *inner.iterancestors())))
                )
        return None

    @cached_property
    def _start(self) -> tuple[Paragraph, Point]:
        shown = (block.place for block in self.blocks if block.story == "body" and not block.hidden)
        element = next(filter(self._takes_comments, shown), self.source.body.find(P))
        if element is None:
            element = new(P)
            self.source.body.append(element)
        paragraph = self._paragraph(element)
        return paragraph, paragraph.before(0)

    def _in_content(self, element: Element) -> bool:
        return element.getroottree().getroot() is self.source.root

    def _takes_comments(self, element: Element) -> bool:
        """LibreOffice drops a comment in a drawing or a covered cell, and Word one in a header or footer."""
        if element.tag not in {P, H} or not self._in_content(element):
            return False
        for ancestor in element.iterancestors(DRAW + "*", *grid.COVERED):
            if ancestor.tag == DRAW + "frame":
                # A frame whose automatic style has no parent is a drawing too.
                style = self.source.styles.all.get(("graphic", ancestor.get(DRAW + "style-name")))
                automatic = style is not None and next(style.iterancestors()).tag != OFFICE + "styles"
                if automatic and style is not None and not style.get(STYLE + "parent-style-name"):
                    return False
            elif ancestor.tag not in {DRAW + "text-box", DRAW + "a"}:
                return False
        return True

    def _element(self, span: Span) -> Element:
        return _element_of(self.blocks[span.block])

    def _paragraph(self, element: Element) -> Paragraph:
        if element not in self.paragraphs:
            self.paragraphs[element] = Paragraph(element, self.inline.runs(element))
        return self.paragraphs[element]

    def _stretch(self, span: Span) -> Stretch:
        paragraph = self._paragraph(self._element(span))
        hidden = isinstance(self.blocks[span.block].place, HiddenText)
        end = paragraph.after(span.end, hidden=hidden)
        return Stretch(
            paragraph, end if span.start == span.end else paragraph.before(span.start, hidden=hidden), end
        )

    def _change(self, edit: Edit, opening: Span) -> Change:
        if edit.spans[-1] == (opening.block, opening.start, opening.start):
            paragraph, start, _ = self._stretch(opening)
            return Change([Stretch(paragraph, start, start)], edit.text, Order.PREPENDED)
        # The space that may end a paragraph is not in its block, and goes with the paragraph's end.
        joined = [self._stretch(span) for span in edit.spans[:-1]]
        joined = [
            stretch._replace(end=stretch.paragraph.before(stretch.paragraph.starts[-1])) for stretch in joined
        ]
        return Change([*joined, self._stretch(edit.spans[-1])], edit.text, Order.APPENDED)

    def _is_said(self, text: str, first: Stretch, last: Stretch) -> bool:
        """Whether an earlier comment with this text overlaps the range, or has none and touches it."""
        if text not in self.earlier:
            return False
        if text not in self.earlier_ranges:
            ranges = sorted(map(self._range, self.earlier[text]))
            self.earlier_ranges[text] = [r[0] for r in ranges], [*accumulate((r[1] for r in ranges), max)]
        starts, furthest_ends = self.earlier_ranges[text]
        start, end = self._position(first.paragraph, first.start), self._position(last.paragraph, last.end)
        begun = bisect_left(starts, end)
        return begun > 0 and furthest_ends[begun - 1] > start

    def _range(self, annotation: Element) -> tuple[Position, Position]:
        start, end = (
            self._mark(mark) for mark in (annotation, self._ends.get(annotation.get(_NAME, ""), annotation))
        )
        return (start, end) if start < end else ((start[0], start[1] - 1), (start[0], start[1] + 1))

    def _mark(self, mark: Element) -> Position:
        paragraph = self._paragraph(next(mark.iterancestors(P, H)))
        return self._position(paragraph, paragraph.objects.get(mark, Point(0, 0)))

    def _position(self, paragraph: Paragraph, point: Point) -> Position:
        return self._numbers.get(paragraph.element, 0), paragraph.starts[point.run] + point.offset

    @cached_property
    def _ends(self) -> dict[str | None, Element]:
        return {end.get(_NAME): end for end in self.source.body.iterfind(f".//{TEXT}*/{ANNOTATION_END}")}

    @cached_property
    def _numbers(self) -> dict[Element, int]:
        return {paragraph: number for number, paragraph in enumerate(self.source.body.iter(P, H))}


def _element_of(block: Block) -> Element:
    element: Element = block.place.paragraph if isinstance(block.place, HiddenText) else block.place
    return element


def _where(block: Block) -> str:
    return "hidden cell" if block.story == "body" else block.story
