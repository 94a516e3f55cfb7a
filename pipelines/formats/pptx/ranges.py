"""A shape's text as modern comments count it: in UTF-16 units, with a mark after each paragraph."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from apostil.pipelines.formats.drawingml import clean, paragraphs
from apostil.pipelines.formats.elements import (
    local_name,
)
from apostil.pipelines.formats.package import Element


class TextRange(NamedTuple):
    """Words of a shape. PowerPoint honours them only while its whole text has this length and hash."""

    characters: range
    whole_length: int
    whole_hash: int


class ShapeText:
    """Converts between offsets in a shape's paragraphs and ranges of its whole text."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        encoded = [_utf16(text.replace("\n", "\v") + "\r") for text in texts]
        self._starts = [0, *accumulate(len(units) // 2 for units in encoded)]
        self._units = [unit for (unit,) in struct.iter_unpack("<H", b"".join(encoded))]
        self._edges_in: dict[ShapeText, list[int]] = {}
        self._hash = 0
        for unit in self._units:
            self._hash = (self._hash * 33 + unit) % 2**32

    def between(self, start: tuple[int, int], end: tuple[int, int]) -> TextRange:
        """Returns the range between two ends, each a paragraph and an offset in it."""
        first, last = (
            self._starts[line] + len(_utf16(self._texts[line][:at])) // 2 for line, at in (start, end)
        )
        return TextRange(range(first, last), self._starts[-1], self._hash)

    def moved(self, words: TextRange, new: "ShapeText") -> TextRange | None:
        """Returns the range in an edited text that stands for one in this; None if nothing is left of it."""
        if words[1:] != (
            self._starts[-1],
            self._hash,
        ) or not 0 <= words.characters.start <= words.characters.stop <= len(self._units):
            return None
        if new not in self._edges_in:
            self._edges_in[new] = _edges(self._units, new._units)
        start, end = (self._edges_in[new][at] for at in (words.characters.start, words.characters.stop))
        return TextRange(range(start, end), new._starts[-1], new._hash) if start < end else None

    def covered(self, words: TextRange) -> Iterator[tuple[int, int, int]]:
        """Yields the paragraph, start and end of each stretch in a range; none if the text has changed."""
        if (words.whole_length, words.whole_hash) != (self._starts[-1], self._hash):
            return
        first, last = words.characters.start, words.characters.stop
        for line in range(max(bisect_right(self._starts, first) - 1, 0), len(self._texts)):
            if (offset := self._starts[line]) >= last:
                break
            units = _utf16(self._texts[line])
            start, end = (
                len(units[: 2 * max(at - offset, 0)].decode("utf-16-le", "ignore")) for at in (first, last)
            )
            if start < end:
                yield line, start, end


def shape_text(shape: Element) -> ShapeText | None:
    """Returns a shape's text; None where the count is unsure: in tables, or with fields and equations."""
    if local_name(shape) != "sp" or next(shape.iter("{*}fld", "{*}m", "{*}Choice"), None) is not None:
        return None
    if any(run.text and run.text != clean(run.text) for run in shape.iter("{*}t")):
        return None
    return ShapeText([paragraph.text for paragraph in paragraphs(shape)])


def _edges(old: list[int], new: list[int]) -> list[int]:
    """Returns where each boundary between the old units lies among the new ones."""
    edges: list[int] = []
    for step in Levenshtein.opcodes(old, new, score_hint=1):
        edges += (min(step.dest_start + at, step.dest_end) for at in range(step.src_end - step.src_start))
    return [*edges, len(new)]


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le")
