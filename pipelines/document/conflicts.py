"""Tells which changes can be made together, and cuts down or refuses the others.

Settling and removing comments count first, then deletions, the widest first. Among the rest, and among
equals, the earlier is made. A comment conflicts with nothing: it stays where its words were.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document.changes import (
    Accept,
    Change,
    Delete,
    Insert,
    Reject,
    RemoveComments,
    Replace,
    Reply,
    Resolve,
)
from apostil.pipelines.document.model import FURNITURE, Document, Span
from apostil.pipelines.document.neighbours import Extent, Rows, beside, cell_in
from apostil.pipelines.document.rejections import Rejections

SAME_WORDS = "An earlier change is to the same words."
_NEXT_JOB = "Send this edit in a second job, with `from_copy`."
_DELETED = "Another edit deletes the paragraph or row that it is in."
_REJECTED = (
    "Another edit rejects a change to these words. To answer that change with words of your own, "
    "replace it and do not reject it."
)
_RESHAPED = f"Another edit rejects a change that brings back, joins or removes text here. {_NEXT_JOB}"
_JOINED = "Another change joins the paragraphs between which this one would go."
_CROSSING = "Another edit deletes part of the same table. Delete all of it in one edit."
_REMOVED = "Another edit removes this thread."


class Claim(NamedTuple):
    """What a change may do, given those that counted before it."""

    left: Change | None  # the change, or the part of it that is still to be made
    reason: str = ""  # why that is less than was asked
    covered_by: Change | None = None  # another change that does all that this one asks


class Claims:
    """What the changes so far have taken. They must be claimed in the order of `in_turn`."""

    def __init__(self, document: Document[object]) -> None:
        self._document, self._rows, self._rejections = document, Rows(document), Rejections(document)
        self._blocks = document.blocks
        self._by_id: dict[str, Accept | Reject | Resolve | RemoveComments] = {}
        self._deleted: list[Extent] = []  # in order, and apart
        self._deletions: dict[Extent, Delete] = {}
        self._words: dict[int, list[Span]] = defaultdict(list)  # by block, in order
        self._joined: set[int] = set()  # blocks whose paragraph end a replacement deletes
        self._followed: set[int] = set()  # blocks after which paragraphs are inserted

    def in_turn(self, changes: Mapping[int, Change]) -> list[int]:
        """Returns the indexes of the changes, from that which counts first."""

        def rank(index: int) -> tuple[int, int, bool]:
            if isinstance(change := changes[index], Delete):
                first, last = self._rows.deleted_by(change)
                return 1, first - last, not change.rows
            return 0 if isinstance(change, Accept | Reject | RemoveComments) else 2, 0, False

        return sorted(changes, key=rank)

    def claim(self, change: Change) -> Claim:
        """Takes what the change needs, as far as that is free."""
        match change:
            case Replace():
                reason = self._replace(change)
                return Claim(None, reason) if reason else Claim(change)
            case Insert():
                return self._insert(change)
            case Delete():
                return self._delete(change)
            case Reply() if isinstance(self._by_id.get(change.thread), RemoveComments):
                return Claim(None, _REMOVED)
            case Accept() | Reject():
                claim = self._ids(change, "revisions")
                if isinstance(claim.left, Reject):
                    self._rejections.add(claim.left)
                return claim
            case Resolve():
                return self._ids(change, "threads")
            case RemoveComments():
                return self._ids(change, "comments")
        return Claim(change)

    def removes(self, span: Span) -> bool:
        """Returns whether the changes so far delete, replace or reject any of these words."""
        return self._is_deleted(span.block) or self._taken(span) or self._rejections.removes(span)

    def _ids(self, change: Accept | Reject | Resolve | RemoveComments, field: str) -> Claim:
        """Takes the revisions or comments that no other change has."""
        named: tuple[str, ...] = getattr(change, field)
        earlier = [self._by_id[one] for one in named if one in self._by_id]
        contrary = next((other for other in earlier if _verb(other) != _verb(change)), None)
        free = tuple(one for one in dict.fromkeys(named) if one not in self._by_id)
        self._by_id.update(dict.fromkeys(free, change))
        if free:
            reason = f"Another edit {_verb(contrary)} some of them." if contrary else ""
            return Claim(replace(change, **{field: free}), reason)
        if contrary:
            return Claim(None, f"Another edit {_verb(contrary)} the same.")
        return Claim(None, covered_by=earlier[0]) if earlier else Claim(None, "It names nothing.")

    def _delete(self, change: Delete) -> Claim:
        ends = self._blocks[change.first], self._blocks[change.last]
        if ends[0].story != ends[1].story or change.last < change.first:
            return Claim(None, f"The range must end later in the {ends[0].story}, where it starts.")
        if change.rows and not all(end.cell for end in ends):
            return Claim(None, "The block is in no table, so it has no row. Leave out `row`.")
        first, last = extent = self._rows.deleted_by(change)
        # Those before it are no narrower, so they can only overlap its ends.
        head, tail = self._deletion_at(first), self._deletion_at(last)
        if head or tail:
            first, last = head.last + 1 if head else first, tail.first - 1 if tail else last
            left = [n for n in range(first, last + 1) if self._blocks[n].story == ends[0].story]
            if not left:
                return Claim(None, covered_by=self._deletions[head or tail or extent])
            if change.rows and not (self._starts_row(left[0]) and self._ends_row(left[-1])):
                return Claim(None, _CROSSING)
            extent = Extent(left[0], left[-1])
        if self._rejections.reshapes(extent):
            return Claim(None, _RESHAPED)
        insort(self._deleted, extent)
        self._deletions[extent] = change
        return Claim(replace(change, first=extent.first, last=extent.last) if head or tail else change)

    def _starts_row(self, block: int) -> bool:
        return self._rows.around(block).first == block

    def _ends_row(self, block: int) -> bool:
        return self._rows.around(block).last == block

    def _is_deleted(self, block: int) -> bool:
        """Returns whether a deletion takes the block. It leaves the page furniture among its paragraphs."""
        deletion = self._deletion_at(block)
        return deletion is not None and self._blocks[block].story not in FURNITURE - {
            self._blocks[deletion.first].story
        }

    def _deletion_at(self, block: int) -> Extent | None:
        at = bisect_right(self._deleted, block, key=lambda extent: extent.first) - 1
        return self._deleted[at] if at >= 0 and block <= self._deleted[at].last else None

    def _insert(self, change: Insert) -> Claim:
        if change.cells is not None:
            reason = self._insert_row(change.block)
            return Claim(None, reason) if reason else Claim(change)
        if self._blocks[change.block].deleted:
            if (live := self._live_neighbour(change.block)) is None:
                return Claim(None, "The block is a deleted paragraph. Name one that stays.")
            change = replace(change, block=live, before=live > change.block)
        if self._in_deleted_row(change.block):
            return Claim(None, _DELETED)
        if self._rejections.removes_cell(change.block):
            return Claim(None, _RESHAPED)
        above = next(beside(self._document, change.block, before=True), -1) if change.before else change.block
        if above in self._joined:
            return Claim(None, _JOINED)
        if (whole := self._rejections.end_of_paragraph(above)) is None:
            return Claim(None, _RESHAPED)
        self._followed.add(whole)
        if whole == above:
            return Claim(change)
        like = change.block if change.like is None else change.like
        return Claim(replace(change, block=whole, before=False, like=like))

    def _insert_row(self, block: int) -> str:
        if (cell := self._blocks[block].cell) is None:
            return "The block is in no table, so it has no row. Give `text` for a paragraph."
        deletion = self._deletion_at(block) if self._document.tables[cell.table].parent else None
        goes_whole = deletion and not all(cell_in(self._document, end, cell.table) for end in deletion)
        return _DELETED if goes_whole else ""

    def _live_neighbour(self, block: int) -> int | None:
        """Returns a paragraph that stays beside a deleted one, unless a table's edge leaves that in doubt."""
        sides = (beside(self._document, block, before=before) for before in (True, False))
        nearest = (next((n for n in side if not self._blocks[n].deleted), None) for side in sides)
        live = [n for n in nearest if n is not None]
        return live[0] if len({self._blocks[n].cell for n in live}) == 1 else None

    def _in_deleted_row(self, block: int) -> bool:
        if not (self._blocks[block].cell and (deletion := self._deletion_at(block))):
            return False
        first, last = self._rows.around(block)
        in_one_cell = {self._blocks[end].cell for end in deletion} == {self._blocks[block].cell}
        is_whole = deletion.first <= first and last <= deletion.last
        return self._deletions[deletion].rows or (is_whole and not in_one_cell)

    def _replace(self, change: Replace) -> str:
        wanted = [span for edit in change.edits for span in edit.spans]
        ends = [n for edit in change.edits for a, b in pairwise(edit.spans) for n in range(a.block, b.block)]
        if self._deleted and any(map(self._is_deleted, [*(span.block for span in wanted), *ends])):
            return _DELETED
        if self._rejections.touches(change.spans):
            return _REJECTED
        if any(map(self._taken, wanted)) or self._joined.intersection(ends):
            return SAME_WORDS
        if self._followed.intersection(ends):
            return "Another edit inserts a paragraph between those that this one would join."
        for span in wanted:
            insort(self._words[span.block], span)
        self._joined.update(ends)
        return ""

    def _taken(self, ours: Span) -> bool:
        at = bisect_left(taken := self._words.get(ours.block, []), ours)
        return any(
            ours == theirs or (ours.start < theirs.end and theirs.start < ours.end)
            for theirs in taken[max(at - 1, 0) : at + 1]
        )


def _verb(change: Change) -> str:
    if isinstance(change, Resolve):
        return "resolves" if change.resolved else "reopens"
    return "accepts" if isinstance(change, Accept) else "rejects" if isinstance(change, Reject) else "removes"
