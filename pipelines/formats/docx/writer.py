"""Writes notes into a Word document as comments and tracked changes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from apostil.pipelines.document import Document, Span
from apostil.pipelines.finding import Outcome
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx.comments import Comments
from apostil.pipelines.formats.docx.layout import Layout
from apostil.pipelines.formats.docx.patch import Order, Patch
from apostil.pipelines.formats.docx.protection import Protection
from apostil.pipelines.formats.docx.ranges import Range, Ranges
from apostil.pipelines.formats.docx.signature import Signature, Stamps, revision_ids
from apostil.pipelines.formats.docx.source import Aside, Paragraph, Source, XmlPart
from apostil.pipelines.formats.docx.tracking import Changes, Tracker, Untrackable
from apostil.pipelines.formats.outcomes import outcome, uncommented
from apostil.pipelines.note import Copy, Note

_CELL_EDGE = re.compile(rb"</?w:tc[\s>]")
_SCATTERED = "The words run across table cells, notes or text boxes."


class _Place(NamedTuple):
    """Where a comment goes, and what it and the caller must be told if that is not on its words."""

    range: Range
    reason: str = ""
    where: str = ""


def annotate(document: Document[Source], notes: Sequence[Note], author: str) -> Copy:
    writer = _Writer(document, Signature(author))
    copy = Copy(document.source.package.data, outcomes=dict(enumerate(map(writer.write, notes))))
    copy.unwritten = {index for index, (kind, _) in copy.outcomes.items() if kind == "refused"}
    if writer.comments or writer.tracked:
        package = document.source.package.working_copy()
        for part, patch in writer.patches.items():
            if patch:
                package.put(part.name, patch.apply())
        copy.warnings += writer.comments.save(package)
        copy.warnings += [
            *writer.protection.warnings(tracked=writer.tracked),
            *opc.signature_warnings(package),
        ]
        copy.data = package.save()
    return copy


class _Writer:
    def __init__(self, document: Document[Source], signature: Signature) -> None:
        self.blocks, self.signature = document.blocks, signature
        self.source = source = document.source
        self.revision_ids = revision_ids(part.data for part in source.parts)
        self.patches: dict[XmlPart, Patch] = {}
        self.layouts: dict[int, Layout] = {}
        self.comments, self.protection = Comments(source, signature), Protection(source)
        self.ranges = Ranges(self.blocks, source, self._layout, self._patch(source.main))
        self.tracker = Tracker(
            self.blocks, lambda block: self._layout(self.blocks[block].place), source.styles, self.protection
        )
        self.tracked = False

    def write(self, note: Note) -> Outcome:
        spans = self._in_one_range(note.spans)
        changes, obstacle = None, ""
        try:
            changes = self._track(note, spans) if note.edits else None
        except Untrackable as untrackable:
            obstacle = str(untrackable)
        tracked = changes is not None
        if settled := uncommented(note, tracked=tracked, obstacle=obstacle):
            return settled
        place = self._place(note, spans, changes)
        text, suggesting = (
            note.text(quoting=bool(place.reason), where=place.where, tracked=made)
            for made in (tracked, False)
        )
        said = any(self.comments.has(wording, place.range.around) for wording in {text, suggesting})
        if not said:
            self._comment(text, place.range, changes)
        return outcome(note, said=said, tracked=tracked, obstacle=obstacle, displaced=place.reason)

    def _in_one_range(self, spans: Sequence[Span]) -> list[Span]:
        """A range cannot leave its story, and LibreOffice drops one that leaves its table cell."""
        kept: list[Span] = []
        last: Paragraph | None = None
        for span in spans:
            place = self.blocks[span.block].place
            if not isinstance(place, Paragraph) or (last and not last.shares_story(place)):
                continue
            if last and _CELL_EDGE.search(place.part.data, last.close, place.start):
                break
            kept.append(span)
            last = place
        return kept

    def _track(self, note: Note, spans: list[Span]) -> Changes:
        if not spans:
            where = self.blocks[note.spans[0].block].place.where
            raise Untrackable(f"The words are in the {where}, where changes are only suggested.")
        if len(spans) < len(note.spans):
            raise Untrackable(_SCATTERED)
        changes, part = self.tracker.plan(note.edits), self.blocks[spans[0].block].place.part
        changes.write(part.data, self._patch(part))
        self.tracked = True
        return changes

    def _place(self, note: Note, spans: list[Span], changes: Changes | None) -> _Place:
        if not note.spans:
            return _Place(self.ranges.near(None, empty=True))
        block = self.blocks[(spans or note.spans)[0].block]
        if block.story == "body":
            if found := self.ranges.on_words(spans, changes.points() if changes else ()):
                partly = len(spans) < len(note.spans)
                return _Place(found, f"{_SCATTERED} The comment is on their first part." if partly else "")
            cause = "The words are in a content control that ends the document, and would lose a comment."
            return _Place(self.ranges.near(block.place), f"{cause} It is on a paragraph nearby.")
        host, where = block.place if isinstance(block.place, Aside) else (block.place, block.story)
        marked = self.ranges.on_mark_of(host)
        instead = "on the note's mark" if marked else "on the nearest paragraph of the body"
        reason = f"The words are in the {where}, where Word shows no comment, so it is {instead}."
        return _Place(marked or self.ranges.near(host), reason, where)

    def _comment(self, text: str, on: Range, changes: Changes | None) -> None:
        patch = self._patch(self.source.main)
        inserted = {point.position for point, _ in changes.insertions} if changes else set()
        if on.start == on.end:
            inserted.add(on.start.position)
        start, end, reference = self.comments.add(text)
        patch.add(
            on.start, Order.START_BEFORE_INSERTION if on.start.position in inserted else Order.START, start
        )
        order = Order.END_AFTER_INSERTION if on.end.position in inserted else Order.END
        patch.add(on.end, order, end)
        patch.add(on.reference, order, reference)

    def _layout(self, paragraph: Paragraph) -> Layout:
        if id(paragraph) not in self.layouts:
            self.layouts[id(paragraph)] = Layout(paragraph)
        return self.layouts[id(paragraph)]

    def _patch(self, part: XmlPart) -> Patch:
        if part not in self.patches:
            self.patches[part] = Patch(part.data, Stamps(part.data, self.signature, self.revision_ids))
        return self.patches[part]
