"""Pairs the items of two sequences that are alike: paragraphs, rows, slides. An item is a set of features."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from itertools import chain, pairwise

Features = Set[Hashable]
_MAX_TRIED = 12  # partners for each item, on average, up to which all are tried
_MAX_HOLDERS = 4  # of a feature that is rare enough to point to a partner
_BEST = 2  # partners that are tried for each item, by its rare features
_MIN_CONTAINED = 6  # features of an item, for it to be known again inside a much larger one


def likeness(old: Features, new: Features) -> float:
    """Returns the share of features in common, from 0 to 1. An item that only grew counts as fairly like."""
    if not (shared := len(old & new)):
        return 0.0
    both, smaller = 2 * shared / (len(old) + len(new)), min(len(old), len(new))
    return max(both, 0.6 * shared / smaller + 0.1 * both) if shared >= _MIN_CONTAINED else both


def similar_pairs(old: Sequence[Features], new: Sequence[Features], least: float) -> list[tuple[int, int]]:
    """Returns the indexes of the pairs, in the same order on both sides, that have most in common."""
    pairs = _heaviest_chain(_scored(old, new, _candidates(old, new, ordered=True), least), len(new))
    if _are_few(len(old), len(new)):
        return pairs
    for (a, c), (b, d) in pairwise([(-1, -1), *pairs, (len(old), len(new))]):
        if b - a > 1 < d - c and _are_few(b - a - 1, d - c - 1):
            found = similar_pairs(old[a + 1 : b], new[c + 1 : d], least)
            pairs += [(a + 1 + one, c + 1 + other) for one, other in found]
    return sorted(pairs)


def best_pairs(old: Sequence[Features], new: Sequence[Features], least: float) -> list[tuple[int, int]]:
    """Returns the indexes of the likest pairs wherever they stand, in the order of the old ones."""
    found: dict[int, int] = {}
    taken: set[int] = set()
    scored = _scored(old, new, _candidates(old, new, ordered=False), least)
    for one, other, _ in sorted(scored, key=lambda s: (-likeness(old[s[0]], new[s[1]]), abs(s[0] - s[1]))):
        if one not in found and other not in taken:
            found[one] = other
            taken.add(other)
    return sorted(found.items())


def _are_few(old: int, new: int) -> bool:
    return old * new <= _MAX_TRIED * (old + new)


def _candidates(
    old: Sequence[Features], new: Sequence[Features], *, ordered: bool
) -> Iterator[tuple[int, Iterable[int]]]:
    """Yields each old item with the new ones that are worth trying, the last first."""
    if _are_few(len(old), len(new)):
        yield from ((one, range(len(new) - 1, -1, -1)) for one in range(len(old)))
        return
    counts = Counter(chain.from_iterable(new))
    rare = {feature for feature in set().union(*old) & counts.keys() if counts[feature] <= _MAX_HOLDERS}
    holders: dict[Hashable, list[int]] = defaultdict(list)
    for other, features in enumerate(new):
        for feature in features & rare:
            holders[feature].append(other)
    shift = 0
    for one, features in enumerate(old):
        votes = Counter(chain.from_iterable(map(holders.__getitem__, features & rare)))
        others = sorted(votes, key=lambda other: (-votes[other], abs(other - one - shift)))[:_BEST]
        if others:
            shift = others[0] - one
        if ordered:  # items with nothing rare about them are known by their place
            others += (n for n in (one, one + shift, one + len(new) - len(old)) if 0 <= n < len(new))
        yield one, sorted(set(others), reverse=True)


def _scored(
    old: Sequence[Features],
    new: Sequence[Features],
    candidates: Iterable[tuple[int, Iterable[int]]],
    least: float,
) -> list[tuple[int, int, float]]:
    """Returns the pairs that are like enough, each with the weight of what it has in common."""
    return [
        (one, other, like * min(len(old[one]), len(new[other])))
        for one, others in candidates
        for other in others
        if (like := likeness(old[one], new[other])) >= least
    ]


def _heaviest_chain(scored: Sequence[tuple[int, int, float]], length: int) -> list[tuple[int, int]]:
    """Returns the pairs that rise on both sides and weigh most. `length` bounds their second numbers."""
    # A Fenwick tree of the heaviest chain that ends before each new item. Of equals, the earliest wins.
    tree = [(0.0, 1)] * (length + 1)
    before: list[int] = []
    best = (0.0, 1)
    for index, (_, other, weight) in enumerate(scored):
        found, at = (0.0, 1), other
        while at:
            found = max(found, tree[at])
            at &= at - 1
        before.append(-found[1])
        found, at = (found[0] + weight, -index), other + 1
        best = max(best, found)
        while at <= length and tree[at] < found:
            tree[at] = found
            at += at & -at
    pairs, index = [], -best[1]
    while index >= 0:
        pairs.append(scored[index][:2])
        index = before[index]
    return pairs[::-1]
