"""A quick look at all that a page draws: its paths, and the steps in its text's baseline.

Every page gets one, so PDFium is called in bulk here, through `map`.
"""

import ctypes
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from ctypes import c_int, c_uint
from functools import cached_property
from itertools import compress, groupby, repeat
from operator import sub
from typing import NamedTuple

import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.geometry import Matrix, product
from apostil.pipelines.formats.pdf.lines import Path
from apostil.pipelines.formats.pdf.pdfium import direct
from apostil.pipelines.formats.pdf.pdfium.document import Page

# From a page's own coordinates to upright ones, by `Page.turns`.
TURNS: list[Matrix] = [(1, 0, 0, 1, 0, 0), (0, -1, 1, 0, 0, 0), (-1, 0, 0, -1, 0, 0), (0, 1, -1, 0, 0, 0)]
# Plain tuples, since a page can have thousands. A step lies between two pieces of text drawn in turn.
Step = tuple[float, float, int, int, Matrix]  # the lower and the higher baseline, both pieces, their matrix
Rule = tuple[float, float, float, float, int]  # a level, thin path: y, thickness, left, right, address
_ONLY = [bytes(kind == wanted for kind in range(256)) for wanted in range(c.FPDF_PAGEOBJ_FORM + 1)]
_MIN_STEP, _MIN_LENGTH = 0.3, 0.5  # points
_MAX_STEP = 0.7  # of a line's height
_NEARLY_WHITE = 250


class _Group(NamedTuple):
    """What the page, or one form on it, draws."""

    objects: list[int]
    kinds: bytes
    matrix: Matrix

    def of_kind(self, kind: int) -> list[int]:
        count = self.kinds.count(kind)
        if count == len(self.kinds):
            return self.objects
        return list(compress(self.objects, self.kinds.translate(_ONLY[kind]))) if count else []


class Survey:
    """All that a page draws, in upright coordinates."""

    def __init__(self, page: Page) -> None:
        self._groups: list[_Group] = []
        address = direct.address(page.handle)
        pending = [
            (list(map(direct.object_of_page, repeat(address), range(page.objects))), TURNS[page.turns])
        ]
        for objects, matrix in pending:
            self._groups.append(group := _Group(objects, bytes(map(direct.object_type, objects)), matrix))
            for form in group.of_kind(c.FPDF_PAGEOBJ_FORM):
                members = list(map(direct.object_of_form, repeat(form), range(direct.count_of_form(form))))
                pending.append((members, product(_matrices([form]), matrix)))

    @cached_property
    def paths(self) -> list[Path]:
        found: list[Path] = []
        for group in self._groups:
            if paths := group.of_kind(c.FPDF_PAGEOBJ_PATH):
                lefts, bottoms, rights, tops = _edges(paths, group.matrix)
                found += zip(lefts, bottoms, rights, tops, paths, repeat(group.matrix))
        return found

    def rules(self, tallest: float) -> list[Rule]:
        """Returns the level rules, lowest first. `tallest` is the height of the page's tallest line."""
        return sorted(
            ((bottom + top) / 2, top - bottom, left, right, path)
            for left, bottom, right, top, path, _ in self.paths
            if top - bottom < tallest / 2 and right - left > top - bottom + _MIN_LENGTH
        )

    def steps(self, tallest: float) -> list[Step]:
        """Returns the steps that are small enough to lie within a line of this height, lowest first."""
        found: list[Step] = []
        for group in self._groups:
            if len(texts := group.of_kind(c.FPDF_PAGEOBJ_TEXT)) > 1:
                found += _steps(texts, group.matrix, _MAX_STEP * tallest)
        return sorted(found)


def _steps(texts: list[int], matrix: Matrix, limit: float) -> Iterator[Step]:
    origins = _matrices(texts)
    levels = origins[5::6]
    _, across, _, up, _, offset = matrix
    if abs(across) > 1e-6:
        levels = [x * across + y * up for x, y in zip(origins[4::6], levels, strict=True)]
        up = 1
    if not abs(up) > 0:
        return
    least, most = _MIN_STEP / abs(up), limit / abs(up)
    for n in [n for n, step in enumerate(map(abs, map(sub, levels, levels[1:]))) if least < step < most]:
        low, high = sorted((levels[n] * up + offset, levels[n + 1] * up + offset))
        yield low, high, texts[n], texts[n + 1], matrix


def gap_at(step: Step) -> float:
    """Returns how far apart, along the line, the two pieces of text are."""
    lefts, _, rights, _ = _edges(step[2:4], step[4])
    return max(lefts) - min(rights)


def has_ink(rule: Rule) -> bool:
    path = ctypes.cast(rule[-1], c.FPDF_PAGEOBJECT)
    fills, strokes = c_int(), c_int()
    c.FPDFPath_GetDrawMode(path, fills, strokes)
    *colour, opacity = channels = [c_uint() for _ in range(4)]
    if not (c.FPDFPageObj_GetStrokeColor if strokes else c.FPDFPageObj_GetFillColor)(path, *channels):
        return True
    return opacity.value > 0 and min(channel.value for channel in colour) < _NEARLY_WHITE


def pieces(page: Page, indexes: Sequence[int]) -> list[int]:
    """Returns how many of these characters in a row are drawn as one piece, at one size and height."""
    objects = map(direct.object_of_character, repeat(page.characters_address), indexes)
    return [len(list(piece)) for _, piece in groupby(objects)]


def _edges(objects: Sequence[int], matrix: Matrix) -> Sequence[Sequence[float]]:
    """Returns the left, bottom, right and top edges of the objects, each as a list."""
    numbers = array("f", bytes(16 * len(objects)))
    start, end = numbers.buffer_info()[0], numbers.buffer_info()[0] + 16 * len(objects)
    deque(map(direct.object_bounds, objects, *[range(start + at, end, 16) for at in (0, 4, 8, 12)]), 0)
    edges = [numbers[at::4] for at in range(4)]
    if matrix == TURNS[0]:
        return edges
    if min(abs(matrix[0]), abs(matrix[1])) > 0.01 * max(abs(matrix[0]), abs(matrix[1])):
        return [[0] * len(objects)] * 4  # nothing in a form that lies askew is level
    xs, ys = edges[::2], edges[1::2]
    if abs(matrix[1]) > abs(matrix[0]):  # a quarter turn
        (lefts, rights), (bottoms, tops) = (
            _scaled(ys, matrix[2], matrix[4]),
            _scaled(xs, matrix[1], matrix[5]),
        )
    else:
        (lefts, rights), (bottoms, tops) = (
            _scaled(xs, matrix[0], matrix[4]),
            _scaled(ys, matrix[3], matrix[5]),
        )
    return lefts, bottoms, rights, tops


def _scaled(sides: Sequence[Sequence[float]], factor: float, offset: float) -> list[list[float]]:
    return [[edge * factor + offset for edge in side] for side in sides[:: 1 if factor > 0 else -1]]


def _matrices(objects: list[int]) -> Sequence[float]:
    """Returns six numbers for each."""
    numbers = array("f", bytes(24 * len(objects)))
    start = numbers.buffer_info()[0]
    deque(map(direct.object_matrix, objects, range(start, start + 24 * len(objects), 24)), 0)
    return numbers
