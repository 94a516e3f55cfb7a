"""Aligns two lists of paragraphs: which are equal, changed, split, joined, inserted, deleted or moved.

A paragraph is any string, so the rows of a table can be aligned in the same way.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from sys import intern
from typing import Literal, NamedTuple

from apostil.pipelines.document.comparison.sequences import Hunk, between, differing, equal_pairs
from apostil.pipelines.document.comparison.similarity import best_pairs, similar_pairs
from apostil.pipelines.document.words import UNSPACED

_TERM = re.compile(f"[^\\W{UNSPACED}]+|[^\\s!-~‐-‧]")
_MIN_LIKENESS, _MIN_LIKENESS_MOVED = 0.33, 0.7
_MIN_MOVED = 20  # characters; a shorter paragraph may well be written twice
_MIN_CARRIED = 0.55  # the share of a paragraph that its neighbour must have lost, for it to be split off


class Pairing(NamedTuple):
    """Some old paragraphs, and the new ones that stand for them.

    `equal` has as many of each. `changed` has one of each, or several on one side for a paragraph that was
    split or joined. `inserted` and `deleted` have an empty range on the other side. A move is of one
    paragraph, whose words may have changed too, and is given twice: where it was, and where it is now.
    """

    kind: Literal["equal", "changed", "inserted", "deleted", "moved from", "moved to"]
    old: range
    new: range


def align(
    old: Sequence[str], new: Sequence[str], *, moves: bool = True, splits: bool = True
) -> list[Pairing]:
    """Returns the pairings in the order of a redline, where what goes stands before what comes.

    Without `moves`, a moved paragraph is deleted and inserted. Without `splits`, all pairs are one to one.
    """
    if list(old) == list(new):
        return [Pairing("equal", range(len(old)), range(len(new)))] if old else []
    return _Alignment(old, new).pairings(moves=moves, splits=splits)


def features(text: str) -> frozenset[Hashable]:
    """Returns the words of a text and each two that follow each other, for `similarity`."""
    terms = list(map(intern, _TERM.findall(text.lower())))  # one copy of each word, for all paragraphs
    return frozenset([*terms, *map(hash, pairwise(terms))])


class _Alignment:
    """Pairs paragraphs in passes, from the surest to the least sure. Each works in the gaps that are left."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        self._old, self._new = old, new
        self._paired: list[Hunk] = []  # in order
        self._moved: dict[int, int] = {}  # from old to new
        self._arrived: dict[int, int] = {}  # from new to old
        self._features = cache(features)

    def pairings(self, *, moves: bool, splits: bool) -> list[Pairing]:
        self._pair_equal()
        if moves:
            self._find_equal_moves()
        self._pair_similar()
        if splits:
            self._find_splits()
        if moves:
            self._find_similar_moves()
        self._pair_by_place()
        found: list[Pairing] = []
        for gap, pair in zip(self._gaps(), [*self._paired, None], strict=True):
            if gap.old_start < gap.old_end or gap.new_start < gap.new_end:
                found += self._unpaired(gap)
            if pair:
                a, b, c, d = pair
                equal = list(self._old[a:b]) == list(self._new[c:d])
                if equal and found and found[-1].kind == "equal":
                    a, c = found[-1].old.start, found.pop().new.start
                found.append(Pairing("equal" if equal else "changed", range(a, b), range(c, d)))
        return found

    def _gaps(self) -> list[Hunk]:
        return list(between(self._paired, len(self._old), len(self._new)))

    def _free(self, gap: Hunk) -> tuple[list[int], list[int]]:
        """Returns the paragraphs of a gap that have words and have not moved."""
        return (
            [n for n in range(gap.old_start, gap.old_end) if self._old[n].strip() and n not in self._moved],
            [n for n in range(gap.new_start, gap.new_end) if self._new[n].strip() and n not in self._arrived],
        )

    def _all_free(self) -> tuple[list[int], list[int]]:
        free = [self._free(gap) for gap in self._gaps()]
        return [n for ours, _ in free for n in ours], [n for _, theirs in free for n in theirs]

    def _add(self, pairs: Sequence[tuple[int, int]]) -> None:
        self._paired = sorted([*self._paired, *(Hunk(a, a + 1, c, c + 1) for a, c in pairs)])

    def _pair_equal(self) -> None:
        """Leaves empty paragraphs for last, since they would pair by chance."""
        ours, theirs = self._all_free()
        changed = differing([self._old[n] for n in ours], [self._new[n] for n in theirs])
        for a, b, c, d in between(changed, len(ours), len(theirs)):
            if a < b and self._old[ours[a] : ours[b - 1] + 1] == self._new[theirs[c] : theirs[d - 1] + 1]:
                self._paired.append(Hunk(ours[a], ours[b - 1] + 1, theirs[c], theirs[d - 1] + 1))
            else:
                pairs = zip(ours[a:b], theirs[c:d], strict=True)
                self._paired += (Hunk(one, one + 1, other, other + 1) for one, other in pairs)

    def _move(self, one: int, other: int) -> None:
        self._moved[one], self._arrived[other] = other, one

    def _find_equal_moves(self) -> None:
        ours, theirs = self._all_free()
        waiting: dict[str, list[int]] = defaultdict(list)  # the first last; a deque takes ten times the room
        for other in reversed(theirs):
            waiting[self._new[other]].append(other)
        for one in ours:
            if len(self._old[one]) >= _MIN_MOVED and (others := waiting.get(self._old[one])):
                self._move(one, others.pop())
        # A heading or a short item goes along with the paragraph beside it.
        free, arriving = set(ours), set(theirs)
        for start, new_start in list(self._moved.items()):
            for step in (-1, 1):
                one, other = start + step, new_start + step
                while one in free and other in arriving and self._old[one] == self._new[other]:
                    if one in self._moved or other in self._arrived:
                        break
                    self._move(one, other)
                    one, other = one + step, other + step

    def _feature_lists(self, ours: list[int], theirs: list[int]) -> list[list[frozenset[Hashable]]]:
        return [[self._features(self._old[n]) for n in ours], [self._features(self._new[n]) for n in theirs]]

    def _pair_similar(self) -> None:
        pairs: list[tuple[int, int]] = []
        for ours, theirs in map(self._free, self._gaps()):
            if ours and theirs:
                old, new = self._feature_lists(ours, theirs)
                pairs += [(ours[a], theirs[c]) for a, c in similar_pairs(old, new, _MIN_LIKENESS)]
        self._add(pairs)

    def _find_similar_moves(self) -> None:
        ours, theirs = self._all_free()
        ours = [n for n in ours if len(self._old[n]) >= 2 * _MIN_MOVED]
        theirs = [n for n in theirs if len(self._new[n]) >= 2 * _MIN_MOVED]
        if ours and theirs:
            old, new = self._feature_lists(ours, theirs)
            for a, c in best_pairs(old, new, _MIN_LIKENESS_MOVED):
                self._move(ours[a], theirs[c])

    def _find_splits(self) -> None:
        """Widens each changed pair by the neighbours that hold the words which it lacks."""
        paired, old, new = self._paired, self._old, self._new
        for index, (a, b, c, d) in enumerate(paired):
            if old[a] == new[c]:
                continue
            before = paired[index - 1] if index else Hunk(0, 0, 0, 0)
            after = paired[index + 1] if index + 1 < len(paired) else Hunk(len(old), 0, len(new), 0)
            c, d = self._pieces(old[a], new, c, range(before.new_end, after.new_start), self._arrived)
            if d - c == 1:
                a, b = self._pieces(new[c], old, a, range(before.old_end, after.old_start), self._moved)
            paired[index] = Hunk(a, b, c, d)

    def _pieces(
        self, whole: str, side: Sequence[str], at: int, room: range, moved: dict[int, int]
    ) -> tuple[int, int]:
        """Returns the paragraphs around `side[at]` that together make up `whole`."""
        if len(room) == 1:
            return at, at + 1
        missing = set(self._features(whole) - self._features(side[at]))
        ends = []
        for neighbours in (range(at - 1, room.start - 1, -1), range(at + 1, room.stop)):
            end = at
            for neighbour in neighbours:
                if not (own := self._features(side[neighbour])):
                    continue
                # Its common words may be in the other pieces too, so they say nothing.
                foreign, carried = own - self._features(whole), own & missing
                if neighbour in moved or len(carried) <= _MIN_CARRIED * (len(carried) + len(foreign)):
                    break
                missing -= own
                end = neighbour
            ends.append(end)
        return ends[0], ends[1] + 1

    def _pair_by_place(self) -> None:
        """Pairs paragraphs that were written anew, one for one, and then the empty ones."""
        free = map(self._free, self._gaps())
        self._add([pair for a, c in free if len(a) == len(c) for pair in zip(a, c, strict=True)])
        pairs: list[tuple[int, int]] = []
        for a, b, c, d in self._gaps():
            if a < b and c < d:
                ours = [n if text.strip() else text for n, text in enumerate(self._old[a:b])]
                theirs = [~n if text.strip() else text for n, text in enumerate(self._new[c:d])]
                pairs += [(a + one, c + other) for one, other in equal_pairs(ours, theirs)]
        self._add(pairs)
        self._add(
            [
                (a, c)
                for a, b, c, d in self._gaps()
                if b - a == 1 == d - c and a not in self._moved and c not in self._arrived
            ]
        )

    def _unpaired(self, gap: Hunk) -> Iterator[Pairing]:
        a, b, c, d = gap
        for own, other in _stretches(a, b, self._moved):
            yield Pairing("moved from", own, other) if other else Pairing("deleted", own, range(c, c))
        for own, other in _stretches(c, d, self._arrived):
            yield Pairing("moved to", other, own) if other else Pairing("inserted", range(b, b), own)


def _stretches(start: int, end: int, moved: dict[int, int]) -> Iterator[tuple[range, range | None]]:
    """Yields each moved paragraph with its other place, and the stretches of paragraphs between them."""
    for at in range(start, end):
        if at in moved:
            if start < at:
                yield range(start, at), None
            yield range(at, at + 1), range(moved[at], moved[at] + 1)
            start = at + 1
    if start < end:
        yield range(start, end), None
