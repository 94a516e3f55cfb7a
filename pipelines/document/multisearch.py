"""Finds many strings in one text."""

from collections.abc import Iterable
from importlib.util import find_spec

_HAS_AUTOMATON = find_spec("ahocorasick") is not None  # a new Python has no wheel of it at first


def find_all(needles: Iterable[bytes], text: bytes) -> list[tuple[int, int]]:
    """Returns each occurrence, overlapping ones too, as the needle's index and where it starts.

    They are in order of their ends, the longer first. No needle may be empty; one that is given twice is
    found once.
    """
    numbers = {needle: number for number, needle in enumerate(needles)}
    if not (numbers and _HAS_AUTOMATON):
        return _one_by_one(numbers, text)
    import ahocorasick

    automaton = ahocorasick.Automaton()
    for needle, number in numbers.items():
        automaton.add_word(needle.decode("latin-1"), (number, len(needle) - 1))
    automaton.make_automaton()
    return [(number, last - back) for last, (number, back) in automaton.iter(text.decode("latin-1"))]


def _one_by_one(numbers: dict[bytes, int], text: bytes) -> list[tuple[int, int]]:
    found = []
    for needle, number in numbers.items():
        start = -1
        while (start := text.find(needle, start + 1)) >= 0:
            found.append((start + len(needle), start, number))
    return [(number, start) for _, start, number in sorted(found)]
