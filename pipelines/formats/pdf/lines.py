"""A page's text as lines, which know their glyphs and can be cut apart and joined.

A glyph is one character of a page, known by its index in `Layer.text`. A line or block names its glyphs as
ranges, in any order. But for white space, its text has one character for each glyph in them.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Protocol

from msgspec import Struct

from apostil.pipelines.document import Mark, marks
from apostil.pipelines.formats.pdf.geometry import Box, Matrix, Point, Strip

GlyphRanges = tuple[range, ...]
# The upright left, bottom, right and top of a path, its address in PDFium, and the matrix from the
# coordinates of the page or form that draws it to upright ones. A plain tuple: a page can have thousands.
Path = tuple[float, float, float, float, int, Matrix]
_WORD = re.compile(r"\S+")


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

    def glyph_box(self, index: int) -> Box:
        """Returns a glyph's upright box. Each call costs about as much as a word takes to read."""

    def glyph_on_page(self, index: int) -> Strip:
        """Returns a glyph's place in the page's own coordinates, as annotations need it."""

    def upright(self, points: Iterable[Point]) -> Box:
        """Returns the upright box around points that are in the page's own coordinates."""

    def paths(self) -> Sequence[Path]:
        """Returns the lines and shapes that the page draws. A scan has none."""


def glyph_indexes(layer: Layer, text: str, glyphs: GlyphRanges) -> Sequence[int]:
    """Returns the glyph of each character of a line's or block's text; any number for white space."""
    if len(glyphs) == 1 and layer.text[glyphs[0].start : glyphs[0].stop] == text:
        return glyphs[0]
    page = layer.text
    inked = iter([index for run in glyphs for index in run if not page[index].isspace()])
    return [-1 if character.isspace() else next(inked) for character in text]


def cut(layer: Layer, line: Line, stretches: Iterable[tuple[int, int]]) -> list[Line]:
    """Returns a piece for each (start, end) of the line's text. None may begin or end with white space."""
    indexes, pieces = glyph_indexes(layer, line.text, line.glyphs), []
    for start, end in stretches:
        first, last = layer.glyph_box(indexes[start]), layer.glyph_box(indexes[end - 1])
        left, right = min(first.left, last.left), max(first.right, last.right)
        glyphs = glyph_ranges(layer, indexes[start:end])
        piece = Line(
            line.text[start:end], glyphs, left, line.bottom, right, line.top, line.hidden, line.askew
        )
        if line.marks:
            piece.marks = tuple(marks.within(line.marks, start, end))
        pieces.append(piece)
    return pieces


def split_at_gaps(layer: Layer, line: Line, gap: float) -> list[Line]:
    """Returns the pieces of a line between which there are more than `gap` points. It measures every word."""
    indexes, words = glyph_indexes(layer, line.text, line.glyphs), list(_WORD.finditer(line.text))
    edges = [0]
    for word, following in pairwise(words):
        before, after = layer.glyph_box(indexes[word.end() - 1]), layer.glyph_box(indexes[following.start()])
        if max(after.left - before.right, before.left - after.right) > gap:
            edges += word.end(), following.start()
    if len(edges) == 1:
        return [line]
    return cut(layer, line, zip(edges[::2], [*edges[1::2], len(line.text)], strict=True))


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
