"""Writes comments and tracked replacements into a text document."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count

from apostil.pipelines.document import Block, Document, Span
from apostil.pipelines.document.changes import AddComment, Change, Copy, Edit, Outcome, Replace
from apostil.pipelines.formats.odf import grid
from apostil.pipelines.formats.odf.editing.splicing import Order, Point, Splicer
from apostil.pipelines.formats.odf.elements import Signature, new
from apostil.pipelines.formats.odf.formatting import Formatting, NewStyles
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import (
    ANNOTATION,
    ANNOTATION_END,
    DRAW,
    NAME,
    OFFICE,
    STYLE,
    TEXT,
    H,
    P,
)
from apostil.pipelines.formats.odf.odt import protection
from apostil.pipelines.formats.odf.odt.reader import ParsedText
from apostil.pipelines.formats.odf.odt.tracking import TextEdit, TextRange, Tracker
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Capabilities, WriteOptions
from apostil.pipelines.formats.run_format import RunFormat

CAPABILITIES = Capabilities(frozenset({AddComment, Replace}), frozenset({AddComment}))
_TEXTS = (*grid.CELLS, TEXT + "note-body", DRAW + "text-box", OFFICE + "body")  # no range leads out of these
_SCATTERED = "The words run across table cells, notes or frames."
_PROTECTED = (
    "Some text is protected. Comments were written there all the same, and no words of it were changed."
)
_CHANGES_LOCKED = (
    "The document's tracked changes are protected. "
    "To accept or reject them, first give the password, under Edit > Track Changes > Protect."
)


def write(
    document: Document[OdfSource[ParsedText]], changes: Sequence[Change], options: WriteOptions
) -> Copy:
    """Returns a copy of the text document with the changes."""
    if not changes:
        return Copy(document.source.package.data, [])
    writer = _Writer(document.source.take(), Signature(options.author))
    outcomes = [writer.add(change) for change in changes]
    writer.finish()
    warnings = []
    if writer.unseen:
        warnings.append(f"Comments on hidden text ({writer.unseen}) may show only when that text does.")
    if writer.guarded:
        warnings.append(_PROTECTED)
    if any(outcome.kind == "tracked" for outcome in outcomes) and protection.locks_changes(writer.file):
        warnings.append(_CHANGES_LOCKED)
    return writer.file.copy(outcomes, warnings)


class _Writer:
    def __init__(self, parsed: ParsedText, signature: Signature) -> None:
        self.file, self.contents, self.signature = parsed.file, parsed.contents, signature
        self.blocks = self.contents.blocks
        self.changes = Tracker(self.file, signature)
        self.inline = Inline(self.file.body, self.file.styles)
        self.paragraphs: dict[Element, Splicer] = {}
        self.formatting, self.new_styles = Formatting(self.inline), NewStyles(self.file)
        self.unseen = 0  # comments on hidden text
        self.guarded = False  # whether any is on protected text
        taken = {annotation.get(NAME) for annotation in self.file.body.iter(ANNOTATION)}
        self.names = (name for n in count(1) if (name := f"__Annotation__apostil_{n}") not in taken)

    def add(self, change: Change) -> Outcome:
        if isinstance(change, AddComment):
            return self._comment(change)
        assert isinstance(change, Replace)
        if not (obstacle := self._track(change)):
            said = change.comment.text and self._comment(AddComment(change.spans, change.comment)).reason
            return Outcome("tracked", said)
        if not (suggestion := change.as_suggestion()).comment.wording():
            return Outcome("refused", obstacle)
        self._comment(suggestion)
        return Outcome("suggested", obstacle)

    def finish(self) -> None:
        for paragraph in self.paragraphs.values():
            paragraph.apply(self.changes.deleted)
        self.changes.join_paragraphs()

    def _comment(self, change: AddComment) -> Outcome:
        if not (spans := self._reachable(change.spans)):
            return self._comment_beside(change)
        whole = len(spans) == len(change.spans)
        first, last = self._range(spans[0]), self._range(spans[-1])
        name = {NAME: next(self.names)}
        annotation = self.signature.annotation(change.comment.wording(quoting=not whole), name)
        first.paragraph.mark(first.start, Order.START, [annotation])
        if first.paragraph is not last.paragraph or first.start != last.end:
            last.paragraph.mark(last.end, Order.END, [new(ANNOTATION_END, name)])
        self.unseen += self.blocks[spans[0].block].hidden
        self.guarded |= bool(protection.guard(self.file, first.paragraph.element))
        return Outcome("commented", "" if whole else f"{_SCATTERED} The comment is on their first part.")

    def _reachable(self, spans: Sequence[Span]) -> list[Span]:
        """Returns those of the spans that one range can cover, from the first that takes a comment."""
        found = [span for span in spans if self._takes_comments(self._element(span))]
        texts = [next(self._element(span).iterancestors(*_TEXTS)) for span in found]
        return [span for span, text in zip(found, texts, strict=True) if text is texts[0]]

    def _track(self, change: Replace) -> str:
        """Tracks all the edits of a replacement, or returns why none is."""
        if not (spans := self._reachable(change.spans)):
            where = _where(self.blocks[change.spans[0].block])
            return f"The words are in the {where}, where changes are only suggested."
        if len(spans) < len(change.spans):
            return _SCATTERED
        edits = [self._change(edit, change.spans[0]) for edit in change.edits]
        if obstacle := next(filter(None, map(self.changes.obstacle, edits)), ""):
            return obstacle
        for edit, placed in zip(change.edits, edits, strict=True):
            self.changes.track(placed, self._style(edit, placed) if edit.text else None)
        return ""

    def _style(self, edit: Edit, change: TextEdit) -> str | None:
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
        paragraph, start, _ = self._range(Span(block, offset, min(offset + 1, len(self.blocks[block].text))))
        return self.formatting.of_piece(paragraph.pieces[start.piece], paragraph.element)

    def _comment_beside(self, change: AddComment) -> Outcome:
        """Adds a comment without a range: after what holds its words, or else at the document's start."""
        where = _where(self.blocks[change.spans[0].block]) if change.spans else ""
        anchor = self._anchor_of(self._element(change.spans[0])) if change.spans else None
        paragraph, point = anchor or self._start
        # It has a name so that it is not taken for a reply to the comment before it.
        annotation = self.signature.annotation(change.comment.wording(where=where), {NAME: next(self.names)})
        paragraph.mark(point, Order.START, [annotation])
        instead = "beside that" if anchor else "at the start of the document"
        reason = where and f"The words are in the {where}, which takes no comment, so it is {instead}."
        return Outcome("commented", reason)

    def _anchor_of(self, inner: Element) -> tuple[Splicer, Point] | None:
        for element in inner.iterancestors(P, H):
            if self._takes_comments(element):
                paragraph = self._paragraph(element)
                return paragraph, next(
                    filter(None, map(paragraph.objects.get, (inner, *inner.iterancestors())))
                )
        return None

    @cached_property
    def _start(self) -> tuple[Splicer, Point]:
        shown = (
            self.contents.elements[n]
            for n, b in enumerate(self.blocks)
            if b.text and b.story == "body" and not b.hidden
        )
        element = next(filter(self._takes_comments, shown), self.file.body.find(P))
        if element is None:
            element = new(P)
            self.file.body.append(element)
        paragraph = self._paragraph(element)
        return paragraph, paragraph.before(0)

    def _takes_comments(self, element: Element) -> bool:
        """Returns whether a comment would last: LibreOffice drops one in a drawing, and Word in a header."""
        if element.tag not in {P, H} or not self.file.in_content(element):
            return False
        for ancestor in element.iterancestors(DRAW + "*", *grid.COVERED):
            if ancestor.tag == DRAW + "frame":
                # A frame whose automatic style has no parent is a drawing too.
                style = self.file.styles.all.get(("graphic", ancestor.get(DRAW + "style-name")))
                automatic = style is not None and next(style.iterancestors()).tag != OFFICE + "styles"
                if automatic and style is not None and not style.get(STYLE + "parent-style-name"):
                    return False
            elif ancestor.tag not in {DRAW + "text-box", DRAW + "a"}:
                return False
        return True

    def _element(self, span: Span) -> Element:
        return self.contents.elements[span.block]

    def _paragraph(self, element: Element) -> Splicer:
        if element not in self.paragraphs:
            self.paragraphs[element] = Splicer(element, self.inline.pieces(element))
        return self.paragraphs[element]

    def _range(self, span: Span) -> TextRange:
        paragraph = self._paragraph(self._element(span))
        hidden = span.block in self.contents.hidden_pieces
        end = paragraph.after(span.end, hidden=hidden)
        return TextRange(
            paragraph, end if span.start == span.end else paragraph.before(span.start, hidden=hidden), end
        )

    def _change(self, edit: Edit, opening: Span) -> TextEdit:
        if edit.spans[-1] == (opening.block, opening.start, opening.start):
            paragraph, start, _ = self._range(opening)
            return TextEdit([TextRange(paragraph, start, start)], edit.text, Order.PREPENDED)
        # The space that may end a paragraph is not in its block, and goes with the paragraph's end.
        joined = [self._range(span) for span in edit.spans[:-1]]
        joined = [part._replace(end=part.paragraph.before(part.paragraph.starts[-1])) for part in joined]
        return TextEdit([*joined, self._range(edit.spans[-1])], edit.text, Order.APPENDED)


def _where(block: Block) -> str:
    return "hidden cell" if block.story == "body" else block.story
