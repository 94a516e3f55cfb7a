"""Matches the sheets, rows, columns or slides of two versions, one to one."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

from apostil.pipelines.document.comparison.sequences import Hunk, between, equal_pairs
from apostil.pipelines.document.comparison.similarity import Features, best_pairs, similar_pairs

Item = TypeVar("Item", bound=Hashable)
_MIN_LIKENESS, _MIN_LIKENESS_MOVED = 0.3, 0.6


class Matching(NamedTuple):
    """What became of each item, by its index."""

    pairs: dict[int, int]  # from old to new
    moved: set[int]  # the old items of the pairs that are out of order
    deleted: list[tuple[int, int]]  # each with the new item before which it would stand
    inserted: list[int]


def match(old: Sequence[Item], new: Sequence[Item], features: Callable[[Item], Features]) -> Matching:
    """Pairs the equal items, then those that are alike, and then those that stand in each other's place."""
    kept = dict(equal_pairs(old, new))
    moved: dict[int, int] = {}

    def gaps() -> list[tuple[list[int], list[int], int]]:
        """Returns the free items between each two pairs that are in order, and the new item after them."""
        arrived = set(moved.values())
        pairs = [Hunk(one, one + 1, other, other + 1) for one, other in sorted(kept.items())]
        return [
            ([n for n in range(a, b) if n not in moved], [n for n in range(c, d) if n not in arrived], d)
            for a, b, c, d in between(pairs, len(old), len(new))
            if a < b or c < d
        ]

    def free() -> tuple[list[int], list[int]]:
        found = gaps()
        return [n for ours, _, _ in found for n in ours], [n for _, theirs, _ in found for n in theirs]

    def described(ours: list[int], theirs: list[int]) -> tuple[list[Features], list[Features]]:
        return [features(old[n]) for n in ours], [features(new[n]) for n in theirs]

    if len(kept) == len(old) == len(new):
        return Matching(kept, set(), [], [])
    ours, theirs = free()
    waiting: dict[Item, deque[int]] = defaultdict(deque)
    for other in theirs:
        waiting[new[other]].append(other)
    moved |= {one: waiting[old[one]].popleft() for one in ours if waiting.get(old[one])}
    for ours, theirs, _ in gaps():
        if ours and theirs:
            kept |= {ours[a]: theirs[c] for a, c in similar_pairs(*described(ours, theirs), _MIN_LIKENESS)}
    ours, theirs = free()
    if ours and theirs:
        moved |= {ours[a]: theirs[c] for a, c in best_pairs(*described(ours, theirs), _MIN_LIKENESS_MOVED)}
    for ours, theirs, _ in gaps():
        if len(ours) == len(theirs):
            kept |= zip(ours, theirs, strict=True)
    rest = gaps()
    deleted = [(one, theirs[0] if theirs else end) for ours, theirs, end in rest for one in ours]
    return Matching(kept | moved, set(moved), deleted, [n for _, theirs, _ in rest for n in theirs])
