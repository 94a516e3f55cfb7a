"""Writes changes into a copy of a Word document."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from apostil.pipelines.document import Document, Span
from apostil.pipelines.document.changes import AddComment, Change, Copy, Outcome, Replace
from apostil.pipelines.document.comment_text import NewComment
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx.comments import Comments
from apostil.pipelines.formats.docx.layout import Layouts
from apostil.pipelines.formats.docx.patch import Order, Patch
from apostil.pipelines.formats.docx.protection import Protection
from apostil.pipelines.formats.docx.ranges import Range, Ranges
from apostil.pipelines.formats.docx.signature import Signature, Stamps, revision_ids
from apostil.pipelines.formats.docx.source import DocxSource, Paragraph, XmlPart
from apostil.pipelines.formats.docx.tracking import Obstacle, Splices, Tracker
from apostil.pipelines.formats.protocol import Capabilities, WriteOptions

CAPABILITIES = Capabilities(tracked=frozenset({AddComment, Replace}), direct=frozenset({AddComment}))

_CELL_EDGE = re.compile(rb"</?w:tc[\s>]")
_SCATTERED = "The words run across table cells, notes or text boxes."
_COMMENTED_STORIES = {"body", "footnote", "endnote"}


class _Place(NamedTuple):
    """Where a comment goes, and what it and the caller must be told if that is not on its words."""

    range: Range
    reason: str = ""
    where: str = ""


def write(document: Document[DocxSource], changes: Sequence[Change], options: WriteOptions) -> Copy:
    """Returns a copy of the document with the changes."""
    writer = _Writer(document, Signature(options.author))
    outcomes = [writer.write(change) for change in changes]
    if not (writer.comments or writer.tracked):
        return Copy(document.source.package.data, outcomes)
    package = document.source.package.working_copy()
    for part, patch in writer.patches.items():
        if patch:
            package.put(part.name, patch.apply())
    warnings = [
        *writer.comments.save(package),
        *writer.protection.warnings(tracked=writer.tracked),
        *opc.signature_warnings(package),
    ]
    return Copy(package.save(), outcomes, warnings)


class _Writer:
    def __init__(self, document: Document[DocxSource], signature: Signature) -> None:
        self.blocks, self.signature = document.blocks, signature
        self.source = source = document.source
        self.revision_ids = revision_ids(part.data for part in source.parts)
        self.patches: dict[XmlPart, Patch] = {}
        layouts = Layouts()
        self.comments, self.protection = Comments(source, signature), Protection(source)
        self.ranges = Ranges(document, layouts, self._patch(source.main))
        self.tracker = Tracker(document, layouts, self.protection)
        self.tracked = False

    def write(self, change: Change) -> Outcome:
        if isinstance(change, Replace):
            return self._replace(change)
        assert isinstance(change, AddComment)
        return Outcome("commented", self._comment(change.spans, change.comment))

    def _replace(self, change: Replace) -> Outcome:
        try:
            splices = self._track(change)
        except Obstacle as obstacle:
            suggestion = change.as_suggestion().comment
            if not suggestion.wording():
                return Outcome("refused", f"{obstacle} A suggestion would show hidden text.")
            self._comment(change.spans, suggestion)
            return Outcome("suggested", str(obstacle))
        displaced = self._comment(change.spans, change.comment, splices) if change.comment.text else ""
        return Outcome("tracked", displaced)

    def _track(self, change: Replace) -> Splices:
        flow = self.source.flows[self.source.paragraphs[change.spans[0].block].flow]
        if flow.drawn or flow.story not in _COMMENTED_STORIES:
            raise Obstacle(f"The words are in the {flow.name}, where changes are only suggested.")
        if len(self._in_one_range(change.spans)) < len(change.spans):
            raise Obstacle(_SCATTERED)
        splices = self.tracker.plan(change.edits)
        splices.write(flow.part.data, self._patch(flow.part))
        self.tracked = True
        return splices

    def _in_one_range(self, spans: Sequence[Span]) -> list[Span]:
        """Returns the first spans, as far as one range can cover them.

        A range cannot leave its flow, and LibreOffice drops one that leaves its table cell.
        """
        kept: list[Span] = []
        last: Paragraph | None = None
        in_body = (span for span in spans if self.blocks[span.block].story in _COMMENTED_STORIES)
        for span in list(in_body) or spans:
            paragraph = self.source.paragraphs[span.block]
            if last and last.flow != paragraph.flow:
                continue
            if last and _CELL_EDGE.search(paragraph.part.data, last.close, paragraph.start):
                break
            kept.append(span)
            last = paragraph
        return kept

    def _comment(self, spans: Sequence[Span], comment: NewComment, splices: Splices | None = None) -> str:
        """Adds a comment. Returns why it is not on its words, if it is not."""
        on, reason, where = self._place(spans, splices)
        patch = self._patch(self.source.main)
        inserted = {point.position for point, _ in splices.insertions} if splices else set()
        if on.start == on.end:
            inserted.add(on.start.position)
        start, end, reference = self.comments.add(comment.wording(quoting=bool(reason), where=where))
        patch.add(
            on.start, Order.START_BEFORE_INSERTION if on.start.position in inserted else Order.START, start
        )
        order = Order.END_AFTER_INSERTION if on.end.position in inserted else Order.END
        patch.add(on.end, order, end)
        patch.add(on.reference, order, reference)
        return reason

    def _place(self, wanted: Sequence[Span], splices: Splices | None) -> _Place:
        if not wanted:
            return _Place(self.ranges.near(None, empty=True))
        spans = self._in_one_range(wanted)
        paragraph = self.source.paragraphs[spans[0].block]
        flow = self.source.flows[paragraph.flow]
        if flow.story == "body":
            if found := self.ranges.on_words(spans, splices.points() if splices else ()):
                partly = len(spans) < len(wanted)
                return _Place(found, f"{_SCATTERED} The comment is on their first part." if partly else "")
            cause = "The words are in a content control that ends the document, and would lose a comment."
            return _Place(self.ranges.near(paragraph), f"{cause} It is on a paragraph nearby.")
        if flow.host and flow.host.part is not self.source.main:  # a text box in a note
            marked = self.ranges.on_mark(self.source.flows[flow.host.flow].mark)
        else:
            marked = self.ranges.on_mark(flow.mark)
        instead = "on the note's mark" if marked else "on the nearest paragraph of the body"
        reason = f"The words are in the {flow.name}, where Word shows no comment, so it is {instead}."
        return _Place(marked or self.ranges.near(flow.host), reason, flow.name)

    def _patch(self, part: XmlPart) -> Patch:
        if part not in self.patches:
            self.patches[part] = Patch(part.data, Stamps(part.data, self.signature, self.revision_ids))
        return self.patches[part]
