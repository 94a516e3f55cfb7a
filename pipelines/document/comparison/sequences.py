"""Matches the equal items of two sequences, in time that grows with their length and no faster."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Postfix, Prefix

_WINDOW = 1500  # items; the exact method takes the square of this
_MAX_DEPTH = 3  # of looking for anchors between anchors
_MAX_ANCHOR_DISTANCE = 200  # on average; fewer anchors may be chance, or items that moved


class Hunk(NamedTuple):
    """`old[old_start:old_end]`, and `new[new_start:new_end]` which stands in its place."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def differing(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    """Returns the stretches that differ, in order. All between them is equal, and never empty."""
    numbers: dict[Hashable, int] = {}
    counter = count()
    ours, theirs = (list(map(numbers.setdefault, side, counter)) for side in (old, new))
    hunks, a, c = [], 0, 0
    for start, new_start, size in [*_runs(ours, theirs, 0, 0, 0), (len(ours), len(theirs), 0)]:
        if (a, c) != (start, new_start):
            hunks.append(Hunk(a, start, c, new_start))
        a, c = start + size, new_start + size
    return hunks


def between(hunks: Sequence[Hunk], old_length: int, new_length: int) -> Iterator[Hunk]:
    """Yields the stretch before each hunk, and the one after the last. The first and last may be empty."""
    a = c = 0
    for hunk in hunks:
        yield Hunk(a, hunk.old_start, c, hunk.new_start)
        a, c = hunk.old_end, hunk.new_end
    yield Hunk(a, old_length, c, new_length)


def equal_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Returns the indexes of the items that are equal and in the same order."""
    same = between(differing(old, new), len(old), len(new))
    return [pair for a, b, c, d in same for pair in zip(range(a, b), range(c, d), strict=True)]


def in_order(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Returns the most pairs whose second numbers rise, of pairs whose first numbers do."""
    ends: list[int] = []
    last: list[int] = []  # for each length, the pair that ends the best chain of it
    before: list[int] = []
    for index, (_, second) in enumerate(pairs):
        length = bisect_left(ends, second)
        before.append(last[length - 1] if length else -1)
        if length == len(ends):
            ends.append(second)
            last.append(index)
        else:
            ends[length], last[length] = second, index
    chain, index = [], last[-1] if last else -1
    while index >= 0:
        chain.append(pairs[index])
        index = before[index]
    return chain[::-1]


_Run = tuple[int, int, int]  # where equal items start in each sequence, and how many they are


def _runs(old: list[int], new: list[int], a: int, c: int, depth: int) -> list[_Run]:
    """Returns the runs of equal items in two slices, which start at `a` and `c`."""
    if not (old and new):
        return []
    head = Prefix.similarity(old, new)
    tail = min(Postfix.similarity(old, new), len(old) - head, len(new) - head)
    runs = [(a, c, head)] if head else []
    ours, theirs = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(ours) * len(theirs) <= _WINDOW**2:
        runs += _exactly(ours, theirs, a + head, c + head)
    elif not set(ours).isdisjoint(theirs):
        runs += _in_long(ours, theirs, a + head, c + head, depth)
    return [*runs, (a + len(old) - tail, c + len(new) - tail, tail)] if tail else runs


def _exactly(old: list[int], new: list[int], a: int, c: int) -> list[_Run]:
    if not (old and new):
        return []
    blocks = LCSseq.editops(old, new).as_matching_blocks()
    return [(a + block.a, c + block.b, block.size) for block in blocks if block.size]


def _in_long(old: list[int], new: list[int], a: int, c: int, depth: int) -> list[_Run]:
    """Cuts long slices at the items that each has once, and matches what lies between."""
    anchors, are_all = _anchors(old, new) if depth < _MAX_DEPTH else ([], False)
    if are_all:
        return [(a + at, c + new_at, 1) for at, new_at in anchors]
    runs: list[_Run] = []
    done = new_done = 0
    for at, new_at in [*anchors, (len(old), len(new))] if anchors else ():
        # Anchors that follow closely go in one slice, since each call has its cost.
        if at == len(old) or max(at - done, new_at - new_done) > _MAX_ANCHOR_DISTANCE:
            runs += _runs(old[done:at], new[new_done:new_at], a + done, c + new_done, depth + 1)
            done, new_done = at, new_at
    if len(anchors) * _MAX_ANCHOR_DISTANCE > min(len(old), len(new)):
        return runs
    return max(runs, _by_windows(old, new, a, c), key=lambda found: sum(run[2] for run in found))


def _anchors(old: list[int], new: list[int]) -> tuple[list[tuple[int, int]], bool]:
    """Returns the pairs in order of the items that each has once, and whether no other item is shared."""
    places = dict(zip(new, count(), strict=False))
    if len(places) == len(new) and len(set(old)) == len(old):  # as paragraphs mostly are
        return in_order([(n, places[item]) for n, item in enumerate(old) if item in places]), True
    ours, theirs = Counter(old), Counter(new)
    pairs = [(n, places[item]) for n, item in enumerate(old) if ours[item] == 1 == theirs.get(item)]
    return in_order(pairs), len(pairs) == len(ours.keys() & theirs.keys())


def _by_windows(old: list[int], new: list[int], a: int, c: int) -> list[_Run]:
    """Matches a window of each slice at a time, and trusts the first half of what it finds."""
    runs: list[_Run] = []
    at = new_at = 0
    while at < len(old) and new_at < len(new):
        found = _exactly(old[at : at + _WINDOW], new[new_at : new_at + _WINDOW], at, new_at)
        if not found:
            longer = len(old) - at > len(new) - new_at
            at, new_at = at + _WINDOW * longer, new_at + _WINDOW * (not longer)
            continue
        middle = at + new_at + _WINDOW
        for start, new_start, size in found:
            runs.append((a + start, c + new_start, size))
            at, new_at = start + size, new_start + size
            if at + new_at >= middle:
                break
    return runs
