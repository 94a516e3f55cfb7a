"""A page's text as lines, which know their glyphs and can be cut apart and joined.

A glyph is one character of a page, known by its index in `Layer.text`. A line or block names its glyphs as
ranges, in any order. But for white space, its text has one character for each glyph in them.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Protocol, TypeVar

from msgspec import Struct

from apostil.pipelines.document import Mark, marks
from apostil.pipelines.formats.pdf.geometry import Box, Matrix, Point, Strip

GlyphRanges = tuple[range, ...]
# The upright left, bottom, right and top of a path, its address in PDFium, and the matrix from the
# coordinates of the page or form that draws it to upright ones. A plain tuple: a page can have thousands.
Path = tuple[float, float, float, float, int, Matrix]
Word = tuple[int, int, float, float]  # where it starts and ends in its line's text; its left and right
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_WORD = re.compile(r"\S+")
_USUAL_ADVANCE, _MIN_GAP = 0.45, 0.7  # in line heights
_FULL_WIDTH = re.compile("[\u2e80-\ud7ff\uff01-\uff60]")  # as in Chinese, Japanese and Korean
_EXTRA = 0.35  # line heights, by which such a character is wider than a letter
_SLACK = 1.08
_SAME_LEVEL = 0.4  # in line heights
Item = TypeVar("Item")


class Line(Struct, gc=False):
    """A line of text, or a piece of one, in upright coordinates. It begins and ends with no white space."""

    text: str
    glyphs: GlyphRanges
    left: float
    bottom: float
    right: float
    top: float
    hidden: bool = False
    askew: bool = False  # it does not run the way that most of the page's text does
    marks: tuple[Mark, ...] = ()


class Layer(Protocol):
    """A page's text, from the file or from OCR.

    Upright coordinates are in points, with y upwards, on the page turned so that most of its text is level.
    """

    text: str  # one character for each glyph; white space is no glyph
    box: Box  # the page, upright
    measured: dict[tuple[str, GlyphRanges], list[Word]]  # what `words_of` has found

    def glyph_box(self, index: int) -> Box:
        """Returns a glyph's upright box. Each call costs about as much as a word takes to read."""

    def glyph_sides(self, indexes: list[int]) -> tuple[Sequence[float], Sequence[float]]:
        """Returns the upright left and right of each glyph, at a fraction of the cost of their boxes."""

    def glyph_on_page(self, index: int) -> Strip:
        """Returns a glyph's place in the page's own coordinates, as annotations need it."""

    def upright(self, points: Iterable[Point]) -> Box:
        """Returns the upright box around points that are in the page's own coordinates."""

    def has_column_start(self, left: float, right: float, count: int) -> bool:
        """Returns whether so many pieces of text start at one place in a stretch. It measures nothing."""

    def paths(self) -> Sequence[Path]:
        """Returns the lines and shapes that the page draws. A scan has only its rules."""


def is_right_to_left(text: str) -> bool:
    """Returns whether most of the text's letters are."""
    letters = 0 if text.isascii() else len(RIGHT_TO_LEFT.findall(text))
    return letters > 0 and 2 * letters > sum(map(str.isalpha, text))


def glyphs_of(lines: Iterable[Line]) -> GlyphRanges:
    return tuple([run for line in lines for run in line.glyphs])


def glyph_indexes(layer: Layer, text: str, glyphs: GlyphRanges) -> Sequence[int]:
    """Returns the glyph of each character of a line's or block's text; any number for white space."""
    if len(glyphs) == 1 and layer.text[glyphs[0].start : glyphs[0].stop] == text:
        return glyphs[0]
    page = layer.text
    inked = iter([index for run in glyphs for index in run if not page[index].isspace()])
    return [-1 if character.isspace() else next(inked) for character in text]


def words_of(layer: Layer, line: Line) -> list[Word]:
    """Returns the line's words. Each is measured once, at its two ends."""
    text = line.text
    if (found := layer.measured.get(key := (text, line.glyphs))) is None:
        indexes, spans = (
            glyph_indexes(layer, text, line.glyphs),
            [word.span() for word in _WORD.finditer(text)],
        )
        lefts, rights = layer.glyph_sides([indexes[at] for start, end in spans for at in (start, end - 1)])
        found = layer.measured[key] = [
            (start, end, left, last_right) if left <= last_left else (start, end, last_left, right)
            for (start, end), left, last_left, right, last_right in zip(
                spans, lefts[::2], lefts[1::2], rights[::2], rights[1::2], strict=True
            )
        ]
    return found


def piece_of(layer: Layer, line: Line, start: int, end: int, left: float, right: float) -> Line:
    """Returns `line.text[start:end]`, which neither begins nor ends with white space, as a line."""
    if end - start == len(line.text):
        return line
    glyphs = glyph_ranges(layer, glyph_indexes(layer, line.text, line.glyphs)[start:end])
    piece = Line(line.text[start:end], glyphs, left, line.bottom, right, line.top, line.hidden, line.askew)
    if line.marks:
        piece.marks = tuple(marks.within(line.marks, start, end))
    return piece


def cut(layer: Layer, line: Line, stretches: Iterable[tuple[int, int]]) -> list[Line]:
    """Returns a piece for each (start, end) of the line's text. None may begin or end with white space."""
    indexes, pieces = glyph_indexes(layer, line.text, line.glyphs), []
    for start, end in stretches:
        lefts, rights = layer.glyph_sides([indexes[start], indexes[end - 1]])
        pieces.append(piece_of(layer, line, start, end, min(lefts), max(rights)))
    return pieces


def split_at_gaps(layer: Layer, line: Line, gap: float) -> list[Line]:
    """Returns the pieces of a line between which there are more than `gap` points. It measures every word."""
    edges = [0]
    for (_, end, left, right), (start, _, next_left, next_right) in pairwise(words_of(layer, line)):
        if next_left - right > gap or left - next_right > gap:
            edges += end, start
    if len(edges) == 1:
        return [line]
    return cut(layer, line, zip(edges[::2], [*edges[1::2], len(line.text)], strict=True))


def sparse_lines(layer: Layer, lines: Sequence[Line]) -> list[Line]:
    """Returns the lines that may have a wide gap, being wider than their text needs. It measures no word."""
    advance = _SLACK * _advance(layer)
    return [
        line
        for line in lines
        if (room := line.right - line.left - (len(line.text) * advance + _MIN_GAP) * (line.top - line.bottom))
        > 0
        and (
            line.text.isascii()
            or room > _EXTRA * len(_FULL_WIDTH.findall(line.text)) * (line.top - line.bottom)
        )
    ]


def _advance(layer: Layer) -> float:
    """Returns the width of the page's "e", in line heights. Few fonts have a wider average letter."""
    text, ratios = layer.text, []
    for start in (len(text) // 4, len(text) // 2, 3 * len(text) // 4):
        if (index := text.find("e", start)) >= 0:
            left, bottom, right, top = layer.glyph_box(index)
            if top > bottom:
                ratios.append((right - left) / (top - bottom))
    return sorted(ratios)[(len(ratios) - 1) // 2] if ratios else _USUAL_ADVANCE


def by_level(items: Iterable[tuple[Line, Item]]) -> list[tuple[list[Item], float, float]]:
    """Returns things that stand on lines, grouped by height from the top, each with its level and height."""
    groups: list[tuple[list[Item], float, float]] = []
    level = height = 0.0
    for line, item in sorted(items, key=lambda pair: -pair[0].bottom - pair[0].top):
        own_level, own_height = (line.bottom + line.top) / 2, line.top - line.bottom
        if groups and level - own_level < _SAME_LEVEL * min(height, own_height):
            groups[-1][0].append(item)
        else:
            level, height = own_level, max(own_height, 1)
            groups.append(([item], level, height))
    return groups


def joined(pieces: Sequence[Line]) -> Line:
    """Returns pieces that stand side by side as one line, with a space between them."""
    main = max(pieces, key=lambda piece: len(piece.text))
    left, right = min([piece.left for piece in pieces]), max([piece.right for piece in pieces])
    line = Line("", (), left, main.bottom, right, main.top, main.hidden, main.askew)
    for piece in pieces:
        line.text += " " * bool(line.text)
        line.marks += tuple(marks.within(piece.marks, 0, len(piece.text), len(line.text)))
        line.text += piece.text
        line.glyphs += piece.glyphs
    return line


def glyph_ranges(layer: Layer, indexes: Sequence[int]) -> GlyphRanges:
    """Returns glyphs as few ranges. White space between two does not part them."""
    if isinstance(indexes, range):
        return (indexes,)
    inked = [index for index in indexes if index >= 0]
    found, start = [], inked[0]
    for index, following in pairwise(inked):
        if following != index + 1 and (following <= index or not layer.text[index + 1 : following].isspace()):
            found.append(range(start, index + 1))
            start = following
    return (*found, range(start, inked[-1] + 1))
