"""Compares texts of several paragraphs, so that one comes or goes whole and the others keep their ends.

A text is a list of tokens, in which `END` is a paragraph's end.
"""

from collections.abc import Callable, Sequence

from rapidfuzz.distance import Indel

END = "\n"
Difference = list[int]  # [old start, old end, new start, new end]
_SLACK = 1.25  # how many more letters may be marked, for paragraphs to stay whole


def differences(
    old: Sequence[str], new: Sequence[str], by_words: Callable[[int, int, int, int], list[Difference]]
) -> list[Difference]:
    """Returns the differences in order. `by_words` gives those between a stretch of each text."""
    ours, theirs = _paragraphs(old), _paragraphs(new)

    def whole(a: int, b: int, c: int, d: int) -> Difference:
        """Returns the difference that paragraphs a to b, or else c to d, make with one end each."""
        if a < b and b < len(ours):
            return [ours[a].start, ours[b].start, *[theirs[c].start if c < len(theirs) else len(new)] * 2]
        if a == b == 0:
            return [0, 0, 0, theirs[d].start]
        end, new_end = ours[b - 1].stop, theirs[d - 1].stop
        return [ours[a - 1].stop, end, theirs[c - 1].stop, new_end]

    def paired(a: int, c: int, count: int) -> list[Difference]:
        pairs = zip(ours[a : a + count], theirs[c : c + count], strict=True)
        return [
            found for one, other in pairs for found in by_words(one.start, one.stop, other.start, other.stop)
        ]

    def cost(found: list[Difference]) -> int:
        return sum(sum(map(str.isalnum, "".join([*old[a:b], *new[c:d]]))) for a, b, c, d in found)

    found: list[Difference] = []
    for a, b, c, d in _unlike([_key(old, one) for one in ours], [_key(new, one) for one in theirs]):
        if not (count := min(b - a, d - c)):
            found.append(whole(a, b, c, d))
        elif b - a == d - c:
            found += paired(a, c, count)
        else:
            at_the_end = [*paired(a, c, count), whole(a + count, b, c + count, d)]
            at_the_start = [whole(a, b - count, c, d - count), *paired(b - count, d - count, count)]
            tidy = min(at_the_end, at_the_start, key=cost)
            loose = by_words(ours[a].start, ours[b - 1].stop, theirs[c].start, theirs[d - 1].stop)
            found += tidy if cost(tidy) <= cost(loose) * _SLACK else loose
    return _joined(found)


def _paragraphs(tokens: Sequence[str]) -> list[range]:
    ends = [at for at, token in enumerate(tokens) if token == END]
    return [range(a + 1, b) for a, b in zip([-1, *ends], [*ends, len(tokens)], strict=True)]


def _key(tokens: Sequence[str], paragraph: range) -> str:
    return "\1".join(tokens[paragraph.start : paragraph.stop])


def _unlike(old: list[str], new: list[str]) -> list[Difference]:
    opcodes = (one for one in Indel.opcodes(old, new) if one.tag != "equal")
    return _joined([[one.src_start, one.src_end, one.dest_start, one.dest_end] for one in opcodes])


def _joined(found: list[Difference]) -> list[Difference]:
    """Returns the differences with those that touch made one."""
    joined: list[Difference] = []
    for difference in found:
        if joined and joined[-1][1] == difference[0] and joined[-1][3] == difference[2]:
            joined[-1][1::2] = difference[1::2]
        else:
            joined.append(difference)
    return joined
