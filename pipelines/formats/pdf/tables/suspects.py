"""Quick looks at a page's lines that measure no word, so that plain prose costs little."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from apostil.pipelines.formats.pdf.lines import Layer, Line, sparse_lines
from apostil.pipelines.formats.pdf.pdfium.shapes import THIN
from apostil.pipelines.formats.pdf.tables import wording

_SHORT, _PROSE = 30, 25  # characters
_LEVEL = 4  # points; lines whose bottoms lie in one such step are level
_NEAR = 12  # line heights, between two rows of a table
# The width of a line for each of its characters, in line heights, that is explained:
_CAPITALS = 0.66  # by capital letters
_WIDE = 0.75  # by the tab after a clause's number
_COLUMN_WIDTH = 0.6  # of the text on the page
_COLUMN_LINES = 6
_ENTRY = re.compile(r"(?:\. ?){3} *\d{1,3}$")  # of a table of contents
_NUMBERED_TEXT = re.compile(r"(?:[•◦▪●·]|\(?\w{1,4}\)|\d{1,2}\.[\d.]*)\s+\D{3}.*[^\d\]*%]$")


def suspects(layer: Layer, lines: Sequence[Line]) -> set[int]:
    """Returns the `id` of each line that may hold several cells: it is sparse, or ends in two numbers."""
    tight = [line for line in lines if line.text[-1] in "0123456789)%" and _ends_in_figures(line.text)]
    return {id(line) for line in sparse_lines(layer, lines) + tight if _may_be_row(line)}


def _ends_in_figures(text: str) -> bool:
    words = text.rsplit(None, 2)
    return len(words) == 3 and words[1][-1] in "0123456789)%" and not words[2][0].isalpha()


def _may_be_row(line: Line) -> bool:
    text = line.text
    if " " not in text or wording.is_mathematics(text):
        return False
    if _ENTRY.search(text, len(text) - 16):
        return False
    advance = (line.right - line.left) / len(text) / max(line.top - line.bottom, 1)
    if advance < _CAPITALS and text.isupper() and text[-2].isalpha():
        return False
    return advance > _WIDE or not _NUMBERED_TEXT.match(text)


def may_have_rows(lines: Sequence[Line], suspected: set[int]) -> bool:
    """Returns whether two rows are near each other, each a suspect or a short line beside another."""
    levels = [line.bottom // _LEVEL for line in lines]
    rows = [line for line in lines if id(line) in suspected] if suspected else []
    if len(set(levels)) < len(levels):
        shared = {level for level, following in pairwise(sorted(levels)) if level == following}
        rows += [
            line
            for line, level in zip(lines, levels, strict=True)
            if level in shared and len(line.text) < _SHORT
        ]
    rows.sort(key=lambda line: line.bottom)
    return any(_LEVEL < b.bottom - a.bottom < _NEAR * (a.top - a.bottom) for a, b in pairwise(rows))


def may_have_frames(layer: Layer, lines: Sequence[Line]) -> bool:
    """Returns whether the page has a plumb rule, or any lines side by side: cells may be full of text."""
    if any(right - left <= THIN < top - bottom for left, bottom, right, top, _, _ in layer.paths()):
        return True
    return len({line.bottom // _LEVEL for line in lines}) < len(lines) - 1


def page_columns(lines: Sequence[Line], suspected: set[int]) -> list[list[Line]]:
    """Returns the lines of each column of prose that stands beside other text, and then all the others.

    Such a column is drawn in one go, where a table is drawn row by row.
    """
    if not lines:
        return []
    width = _COLUMN_WIDTH * (max([line.right for line in lines]) - min([line.left for line in lines]))
    found, rest = [], []
    for run in _narrow_runs(lines, width):
        if len(run) < _COLUMN_LINES:
            rest += run
            continue
        prose = [n for n, line in enumerate(run) if len(line.text) >= _PROSE and id(line) not in suspected]
        if len(prose) >= _COLUMN_LINES and _flows([run[n] for n in prose]):
            found.append(run[prose[0] : prose[-1] + 1])
            rest += run[: prose[0]] + run[prose[-1] + 1 :]
        else:
            rest += run
    return [*found, rest]


def _flows(prose: Sequence[Line]) -> bool:
    """Returns whether many of the lines open in the middle of a sentence."""
    return 3 * sum(line.text[0].islower() or not line.text[0].isascii() for line in prose) > len(prose)


def _narrow_runs(lines: Sequence[Line], width: float) -> Iterator[list[Line]]:
    """Yields the lines in runs that are no wider than this, or that are one line."""
    start, left, right = 0, lines[0].left, lines[0].right
    for n, line in enumerate(lines):
        left, right = line.left if line.left < left else left, line.right if line.right > right else right
        if right - left > width:
            yield list(lines[start:n])
            start, left, right = n, line.left, line.right
    yield list(lines[start:])
