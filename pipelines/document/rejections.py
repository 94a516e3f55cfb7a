"""What rejecting some revisions will do to a document's words and paragraphs."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from apostil.pipelines.document.changes import Reject
from apostil.pipelines.document.model import Document, Revision, Span
from apostil.pipelines.document.neighbours import Extent, beside


class Rejections:
    """The revisions that a job rejects. All are added before anything is asked."""

    def __init__(self, document: Document[object]) -> None:
        self._document = document
        self._gone: dict[int, set[int]] = defaultdict(set)  # by block, the offsets of characters that go
        self._back: dict[int, set[int]] = defaultdict(set)  # by block, the offsets at which text comes back
        self._joined: set[int] = set()  # blocks whose paragraph end goes
        self._cells: set[int] = set()  # blocks whose row or cell goes

    def add(self, change: Reject) -> None:
        for revision in map(self._revisions.__getitem__, change.revisions):
            for block, start, end in revision.spans:
                if revision.kind in {"deleted", "moved from"}:
                    self._back[block].add(start)
                elif revision.kind == "formatted":
                    break
                elif revision.subject == "text":
                    self._gone[block].update(range(start, end))
                elif revision.subject == "paragraph":
                    self._joined.add(block)
                elif revision.subject in {"row", "column", "cell", "table", "sheet"}:
                    self._cells.add(block)

    def removes_cell(self, block: int) -> bool:
        return block in self._cells

    def removes(self, span: Span) -> bool:
        """Returns whether any of the words go, or the point between two that do."""
        if span.block in self._cells:
            return True
        if not (gone := self._gone.get(span.block)):
            return False
        if span.start == span.end:
            return span.start in gone and span.start - 1 in gone
        return not gone.isdisjoint(range(span.start, span.end))

    def touches(self, spans: Sequence[Span]) -> bool:
        """Returns whether these words will no longer read as they do."""
        if not (self._gone or self._reshaped):
            return False
        for number, span in enumerate(spans):
            inner = range(span.start + (number == 0), span.end + (number < len(spans) - 1))
            if self.removes(span) or not self._back.get(span.block, set()).isdisjoint(inner):
                return True
        return any(
            a.block in self._joined or self._reshaped_within(a.block + 1, b.block - 1)
            for a, b in pairwise(spans)
        )

    def reshapes(self, extent: Extent) -> bool:
        """Returns whether text comes back into these paragraphs, or they are joined to others or removed."""
        if self._reshaped_within(*extent):
            return True
        above = next(beside(self._document, extent.first, before=True), -1)
        return self.end_of_paragraph(above) != above

    def end_of_paragraph(self, block: int) -> int | None:
        """Returns the block after which a paragraph can go, for it to follow this block's words.

        That is a later one where the block's own end goes, and none where other words then follow at once.
        """
        if block not in self._joined or block in self._vanishing:
            return block
        return self._ends[block]

    @cached_property
    def _vanishing(self) -> set[int]:
        """The blocks whose end goes, and before which nothing of their paragraph stays."""
        found: set[int] = set()
        for block in sorted(self._joined):
            above = next(beside(self._document, block, before=True), -1)
            if self._is_emptied(block) and (above in found or above not in self._joined):
                found.add(block)
        return found

    @cached_property
    def _ends(self) -> dict[int, int | None]:
        ends: dict[int, int | None] = {}
        for block in sorted(self._joined, reverse=True):
            below = next(beside(self._document, block), None)
            if below is None:
                ends[block] = block
            else:
                ends[block] = ends.get(below, below) if self._is_emptied(below) else None
        return ends

    def _is_emptied(self, block: int) -> bool:
        length = len(self._document.blocks[block].text)
        return len(self._gone.get(block, ())) >= length and block not in self._back

    def _reshaped_within(self, first: int, last: int) -> bool:
        at = bisect_left(self._reshaped, first)
        return at < len(self._reshaped) and self._reshaped[at] <= last

    @cached_property
    def _reshaped(self) -> list[int]:
        return sorted({*self._back, *self._joined, *self._cells})

    @cached_property
    def _revisions(self) -> dict[str, Revision]:
        return {revision.id: revision for revision in self._document.revisions}
