"""Tells which changes cannot be made together. Of two that conflict, the earlier is made."""

from bisect import bisect_left, insort
from collections import defaultdict

from apostil.pipelines.document.changes import Change, Replace
from apostil.pipelines.document.model import Span

_SAME_WORDS = "An earlier change is to the same words."


class Claims:
    """What the changes so far have taken."""

    def __init__(self) -> None:
        self._words: dict[int, list[Span]] = defaultdict(list)  # by block, in order

    def claim(self, change: Change) -> str:
        """Takes what the change needs, or returns why it cannot have that."""
        if not isinstance(change, Replace):
            return ""
        wanted = [span for edit in change.edits for span in edit.spans]
        if any(map(self._taken, wanted)):
            return _SAME_WORDS
        for span in wanted:
            insort(self._words[span.block], span)
        return ""

    def _taken(self, ours: Span) -> bool:
        at = bisect_left(taken := self._words[ours.block], ours)
        return any(
            ours == theirs or (ours.start < theirs.end and theirs.start < ours.end)
            for theirs in taken[max(at - 1, 0) : at + 1]
        )
