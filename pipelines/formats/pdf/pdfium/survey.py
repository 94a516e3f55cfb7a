"""A quick look at all that a page draws, for signs of raised, lowered and struck text.

Every page gets one, so PDFium is called in bulk here, through `map`.
"""

import ctypes
from array import array
from collections import deque
from collections.abc import Sequence
from ctypes import c_int, c_uint
from itertools import compress, groupby, repeat
from operator import sub

import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.pdfium import direct
from apostil.pipelines.formats.pdf.pdfium.document import Page

Matrix = tuple[float, float, float, float, float, float]
_TURNS: list[Matrix] = [(1, 0, 0, 1, 0, 0), (0, -1, 1, 0, 0, 0), (-1, 0, 0, -1, 0, 0), (0, 1, -1, 0, 0, 0)]
# Plain tuples, since a page can have thousands. A step lies between two pieces of text drawn in turn.
Step = tuple[float, float, int, int, Matrix]  # the lower and the higher baseline, both pieces, their matrix
Rule = tuple[
    float, float, float, float, int
]  # a level line or thin rectangle: y, thickness, left, right, path
_ONLY = [bytes(kind == wanted for kind in range(256)) for wanted in range(c.FPDF_PAGEOBJ_FORM + 1)]
_MIN_STEP, _MIN_LENGTH = 0.3, 0.5  # points
_MAX_STEP = 0.7  # of a line's height
_NEARLY_WHITE = 250


class Survey:
    """Measured with the page turned so that most of its text reads upright.

    `tallest` is the height of the page's tallest line: larger steps and thicker paths are left out.
    """

    def __init__(self, page: Page, tallest: float) -> None:
        self.steps: list[Step] = []
        self.rules: list[Rule] = []
        self._tallest = tallest
        address = direct.address(page.handle)
        pending = [
            (list(map(direct.object_of_page, repeat(address), range(page.objects))), _TURNS[page.turns])
        ]
        for objects, matrix in pending:
            kinds, texts = bytes(map(direct.object_type, objects)), objects
            if kinds.count(c.FPDF_PAGEOBJ_TEXT) < len(kinds):
                texts = _of_kind(objects, kinds, c.FPDF_PAGEOBJ_TEXT)
                if paths := _of_kind(objects, kinds, c.FPDF_PAGEOBJ_PATH):
                    self._add_rules(paths, matrix)
                for form in _of_kind(objects, kinds, c.FPDF_PAGEOBJ_FORM):
                    members = list(
                        map(direct.object_of_form, repeat(form), range(direct.count_of_form(form)))
                    )
                    pending.append((members, _product(_matrices([form]), matrix)))
            if texts[1:]:
                self._add_steps(texts, matrix)
        self.steps.sort()
        self.rules.sort()

    def _add_steps(self, texts: list[int], matrix: Matrix) -> None:
        origins = _matrices(texts)
        levels = origins[5::6]
        _, across, _, up, _, offset = matrix
        if abs(across) > 1e-6:
            levels = [x * across + y * up for x, y in zip(origins[4::6], levels, strict=True)]
            up = 1
        if not abs(up) > 0:
            return
        least, most = _MIN_STEP / abs(up), _MAX_STEP * self._tallest / abs(up)
        for n in [n for n, step in enumerate(map(abs, map(sub, levels, levels[1:]))) if least < step < most]:
            low, high = sorted((levels[n] * up + offset, levels[n + 1] * up + offset))
            self.steps.append((low, high, texts[n], texts[n + 1], matrix))

    def _add_rules(self, paths: list[int], matrix: Matrix) -> None:
        thickest = self._tallest / 2
        self.rules += [
            ((bottom + top) / 2, top - bottom, left, right, path)
            for path, left, bottom, right, top in zip(paths, *_edges(paths, matrix), strict=True)
            if top - bottom < thickest and right - left > top - bottom + _MIN_LENGTH
        ]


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


def _of_kind(objects: list[int], kinds: bytes, kind: int) -> list[int]:
    return list(compress(objects, kinds.translate(_ONLY[kind]))) if kind in kinds else []


def _edges(objects: Sequence[int], matrix: Matrix) -> Sequence[Sequence[float]]:
    """Returns the left, bottom, right and top edges of the objects, each as a list."""
    numbers = array("f", bytes(16 * len(objects)))
    start, end = numbers.buffer_info()[0], numbers.buffer_info()[0] + 16 * len(objects)
    deque(map(direct.object_bounds, objects, *[range(start + at, end, 16) for at in (0, 4, 8, 12)]), 0)
    edges = [numbers[at::4] for at in range(4)]
    if matrix == _TURNS[0]:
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


def _point(x: float, y: float, matrix: Matrix) -> tuple[float, float]:
    return x * matrix[0] + y * matrix[2] + matrix[4], x * matrix[1] + y * matrix[3] + matrix[5]


def _product(first: Sequence[float], second: Matrix) -> Matrix:
    linear: Matrix = (*second[:4], 0, 0)
    return (
        *_point(first[0], first[1], linear),
        *_point(first[2], first[3], linear),
        *_point(first[4], first[5], second),
    )
