"""Puts new comments on their words, or as near to them as Word shows any."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from apostil.pipelines.document import Document, Revision, Span
from apostil.pipelines.document.comment_text import NewComment
from apostil.pipelines.formats.docx.comments import Comments
from apostil.pipelines.formats.docx.layout import Layouts
from apostil.pipelines.formats.docx.markup import Extent
from apostil.pipelines.formats.docx.patch import Order, Patch
from apostil.pipelines.formats.docx.ranges import Range, Ranges
from apostil.pipelines.formats.docx.source import DocxSource, Paragraph
from apostil.pipelines.formats.docx.tracking import Splices

SCATTERED = "The words run across table cells, notes or text boxes."
_CELL_EDGE = re.compile(rb"</?w:tc[\s>]")
_HOLDS_RUNS = re.compile(rb"<w:(?:ins|del|moveTo|moveFrom)[\s>]")
_BEST_FIRST = {"body": 0, "footnote": 1, "endnote": 1}


class _Place(NamedTuple):
    """Where a comment goes, and what it and the caller must be told if that is not on its words."""

    range: Range
    reason: str = ""
    where: str = ""


class Commenter:
    """Adds comments, and their markers to the patch of the body."""

    def __init__(
        self, document: Document[DocxSource], layouts: Layouts, comments: Comments, patch: Patch
    ) -> None:
        self._source, self._comments, self._patch = document.source, comments, patch
        self._ranges = Ranges(document, layouts, patch)

    def add(
        self,
        spans: Sequence[Span],
        comment: NewComment,
        splices: Splices | None = None,
        revisions: Sequence[Revision] = (),
    ) -> str:
        """Adds a comment on some words, with their changes. Returns why it is not on them, if it is not."""
        on, reason, where = self._place(spans, splices, revisions)
        inserted = {point.position for point, _ in splices.insertions} if splices else set()
        if on.start == on.end:
            inserted.add(on.start.position)
        start, end, reference = self._comments.add(comment.wording(quoting=bool(reason), where=where))
        order = Order.START_BEFORE_INSERTION if on.start.position in inserted else Order.START
        self._patch.add(on.start, order, start)
        order = Order.END_AFTER_INSERTION if on.end.position in inserted else Order.END
        self._patch.add(on.end, order, end)
        self._patch.add(on.reference, order, reference)
        return reason

    def in_one_range(self, spans: Sequence[Span]) -> list[Span]:
        """Returns as many of the spans as one range can cover, from the first that is in the body if any is.

        A range cannot leave its flow, and LibreOffice drops one that leaves its table cell.
        """
        if len(spans) < 2:
            return list(spans)
        source = self._source
        flow = min(
            (source.flow_of(span.block) for span in spans),
            key=lambda one: 2 if one.drawn else _BEST_FIRST.get(one.story, 2),
        )
        kept: list[Span] = []
        last: Paragraph | None = None
        for span in spans:
            paragraph = source.paragraphs[span.block]
            if source.flows[paragraph.flow] is flow:
                if last and _CELL_EDGE.search(paragraph.part.data, last.close, paragraph.start):
                    break
                kept.append(span)
                last = paragraph
        return kept

    def _place(
        self, wanted: Sequence[Span], splices: Splices | None, revisions: Sequence[Revision]
    ) -> _Place:
        ranges = self._ranges
        if not wanted:
            return _Place(ranges.near(None, empty=True))
        spans = self.in_one_range(wanted)
        paragraph = self._source.paragraphs[spans[0].block]
        flow = self._source.flows[paragraph.flow]
        if flow.story == "body" and not flow.drawn:
            elements = self._elements(revisions, {span.block for span in spans})
            if found := ranges.on_words(spans, splices.points() if splices else (), elements):
                partly = len(spans) < len(wanted)
                return _Place(found, f"{SCATTERED} The comment is on their first part." if partly else "")
            cause = "The words are in a content control that ends the document, and would lose a comment."
            return _Place(ranges.near(paragraph), f"{cause} It is on a paragraph nearby.")
        in_note = flow.host and flow.host.part is not self._source.main
        marked = ranges.on_mark((self._source.flows[flow.host.flow] if flow.host and in_note else flow).mark)
        instead = "on the note's mark" if marked else "on the nearest paragraph of the body"
        reason = f"The words are in the {flow.name}, where Word shows no comment, so it is {instead}."
        return _Place(marked or ranges.near(flow.host), reason, flow.name)

    def _elements(self, revisions: Sequence[Revision], blocks: set[int]) -> list[tuple[int, Extent]]:
        """Returns those of the revisions that hold runs directly in these blocks, each with its block."""
        found = []
        for revision in revisions:
            if revision.subject == "text" and revision.spans and (block := revision.spans[0].block) in blocks:
                part, element, _ = self._source.revisions[revision.id][0]
                paragraph = self._source.paragraphs[block]
                holds_runs = element.inner < element.close and _HOLDS_RUNS.match(part.data, element.start)
                within = paragraph.start < element.start < paragraph.close
                if holds_runs and within and part.data.find(b"<m:oMath", paragraph.start, element.start) < 0:
                    found.append((block, element))
        return found
