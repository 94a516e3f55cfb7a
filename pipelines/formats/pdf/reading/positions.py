"""From a place on a page to the words that stand there."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from math import hypot
from typing import NamedTuple

from apostil.pipelines.document import Span
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import Layer, Line, glyph_indexes
from apostil.pipelines.formats.pdf.reading.paragraphs import Paragraph

_UP_OR_DOWN = 20  # how much farther a point counts in height than across, so that a line claims its margin


_Glyph = tuple[float, float, int, tuple[float, float]]  # its centre, its offset in its line, and its sides


class _PlacedLine(NamedTuple):
    """A line with its paragraph's index, and where it starts in that paragraph's text."""

    line: Line
    paragraph: int
    start: int


class Positions:
    """A page's lines by height. Boxes are upright, and spans count the page's paragraphs."""

    def __init__(self, layer: Layer, paragraphs: Sequence[Paragraph]) -> None:
        self._layer, self._paragraphs = layer, paragraphs
        self._lines = [
            _PlacedLine(line, number, start)
            for number, paragraph in enumerate(paragraphs)
            for line, start in paragraph.line_starts()
        ]
        self._lines.sort(key=lambda placed: placed.line.bottom)
        self._bottoms = [placed.line.bottom for placed in self._lines]
        self._tallest = max([placed.line.top - placed.line.bottom for placed in self._lines], default=0)
        self._measured: dict[tuple[int, int], list[_Glyph]] = {}

    def spans_under(self, boxes: Iterable[Box]) -> list[Span]:
        """Returns the words whose glyphs have their centre in one of the boxes."""
        covered = {
            (placed.paragraph, placed.start + offset)
            for box in boxes
            for placed in self._meeting(box)
            for _, y, offset, _ in self._glyphs_between(placed, box.left, box.right)
            if box.bottom <= y <= box.top
        }
        spans: list[Span] = []
        for number, at in sorted(covered):
            text = self._paragraphs[number].text
            if spans and spans[-1].block == number and not text[spans[-1].end : at].strip():
                spans[-1] = Span(number, spans[-1].start, at + 1)
            else:
                spans.append(Span(number, at, at + 1))
        return spans

    def gap_at(self, caret: Box) -> Span | None:
        """Returns the white space, if only an empty span, between the glyphs that a caret points between."""
        x, reach = (caret.left + caret.right) / 2, 3 * (caret.right - caret.left)
        tip = Box(x - reach, caret.top, x + reach, caret.top)
        edges = [
            (abs(edge - x) + abs(y - caret.top), placed.paragraph, placed.start + offset + after)
            for placed in list(self._meeting(tip)) or self._meeting(caret)
            for _, y, offset, sides in self._glyphs_between(placed, tip.left, tip.right)
            for after, edge in enumerate(sides)
        ]
        if not edges:
            return None
        _, number, start = min(edges)
        text, end = self._paragraphs[number].text, start
        while text[end : end + 1].isspace():
            end += 1
        while start and text[start - 1].isspace():
            start -= 1
        return Span(number, start, end)

    def nearest(self, box: Box) -> int:
        """Returns the index of the paragraph nearest to the box's first line; -1 if the page has none."""
        x, y = box.left, max(box.top - 6, box.bottom)

        def distance(placed: _PlacedLine) -> float:
            line = placed.line
            return hypot(
                max(line.left - x, x - line.right, 0), _UP_OR_DOWN * max(line.bottom - y, y - line.top, 0)
            )

        at = bisect_left(self._bottoms, y)
        near = [*self._meeting(Box(self._layer.box.left, y, self._layer.box.right, y))]
        near += self._lines[max(at - 2, 0) : at + 2]
        return min(near, key=distance).paragraph if near else -1

    def _meeting(self, box: Box) -> Iterator[_PlacedLine]:
        first, end = (
            bisect_left(self._bottoms, box.bottom - self._tallest),
            bisect_right(self._bottoms, box.top),
        )
        for placed in self._lines[first:end]:
            if (
                placed.line.top >= box.bottom
                and placed.line.left <= box.right
                and box.left <= placed.line.right
            ):
                yield placed

    def _glyphs_between(self, placed: _PlacedLine, left: float, right: float) -> list[_Glyph]:
        """Returns those of a line's glyphs whose centre is in this stretch."""
        line, key = placed.line, (placed.paragraph, placed.start)
        if key not in self._measured:
            indexes = glyph_indexes(self._layer, line.text, line.glyphs)
            offsets = [at for at, character in enumerate(line.text) if not character.isspace()]
            inked = [indexes[at] for at in offsets]
            lefts, rights = self._layer.glyph_sides(inked)
            levels = (
                [self._layer.glyph_box(n).strip().y for n in inked]
                if line.askew
                else repeat((line.bottom + line.top) / 2)
            )
            self._measured[key] = sorted(
                [
                    ((start + end) / 2, y, at, (start, end))
                    for at, start, end, y in zip(offsets, lefts, rights, levels, strict=False)
                ]
            )
        glyphs = self._measured[key]
        return glyphs[bisect_left(glyphs, (left,)) : bisect_left(glyphs, (right,))]
