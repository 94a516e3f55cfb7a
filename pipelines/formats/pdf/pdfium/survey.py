"""A quick look at all that a page draws: its paths, and the steps in its text's baseline.

Every page gets one, so PDFium is called in bulk here, through `map`.
"""

import ctypes
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_float, c_int, c_uint
from functools import cached_property
from itertools import compress, repeat
from operator import ne, sub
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
_MIN_STEP, _MIN_LENGTH = 0.3, 0.5  # points
_MAX_STEP = 0.7  # of a line's height
_NEARLY_WHITE = 250
_MAX_SEGMENTS = 24  # that are looked at in one path


class Drawn(NamedTuple):
    """Objects of one kind that the page, or one form on it, draws."""

    objects: list[int]
    matrix: Matrix  # from their coordinates to upright ones

    def edges(self) -> Sequence[Sequence[float]]:
        """Returns the upright left, bottom, right and top edges of the objects, each as a list."""
        return _edges(self.objects, self.matrix)


class Survey:
    """All that a page draws, by kind. `inkless` are the pieces of text that are drawn without ink."""

    def __init__(self, page: Page) -> None:
        self.texts: list[Drawn] = []
        self.pictures: list[Drawn] = []  # images and shadings
        self.inkless: list[int] = []
        self.shapes: list[Drawn] = []  # paths
        self.forms: list[Drawn] = []
        address = direct.address(page.handle)
        pending = [(direct.objects_of_page(address, range(page.objects)), TURNS[page.turns])]
        for objects, matrix in pending:
            modes = list(map(direct.render_mode, objects))  # -1 for what is no text
            if c.FPDF_TEXTRENDERMODE_INVISIBLE in modes:
                self.inkless += compress(objects, map(c.FPDF_TEXTRENDERMODE_INVISIBLE.__eq__, modes))
            texts, others = objects, []
            if -1 in modes:
                others = [item for item, mode in zip(objects, modes, strict=True) if mode < 0]
                texts = [item for item, mode in zip(objects, modes, strict=True) if mode >= 0]
            if texts:
                self.texts.append(Drawn(texts, matrix))
            for form in self._sort(others, matrix) if others else ():
                members = direct.objects_of_form(form)
                pending.append(
                    (members, product(direct.fill_structs(direct.object_matrix, 6, [form]), matrix))
                )

    def _sort(self, objects: list[int], matrix: Matrix) -> list[int]:
        """Adds the paths and pictures among objects that are no text, and returns the forms."""
        by_kind: dict[int, list[int]] = defaultdict(list)
        for item in objects:
            by_kind[direct.object_type(item)].append(item)
        forms = by_kind.pop(c.FPDF_PAGEOBJ_FORM, [])
        self.forms += [Drawn(forms, matrix)] * bool(forms)
        for kind, items in by_kind.items():
            (self.shapes if kind == c.FPDF_PAGEOBJ_PATH else self.pictures).append(Drawn(items, matrix))
        return forms

    @cached_property
    def paths(self) -> list[Path]:
        found: list[Path] = []
        for drawn in self.shapes:
            lefts, bottoms, rights, tops = drawn.edges()
            found += zip(lefts, bottoms, rights, tops, drawn.objects, repeat(drawn.matrix))
        return found

    @cached_property
    def origins(self) -> list[Sequence[float]]:
        """For each of `texts`, the six numbers of each object's own matrix."""
        return [direct.fill_structs(direct.object_matrix, 6, drawn.objects) for drawn in self.texts]

    def pale_texts(self) -> list[Drawn]:
        """Returns the pieces of text whose fill is white or clear."""
        found = []
        for objects, matrix in self.texts:
            channels = direct.fill(direct.fill_colour, "I", 4, objects)
            if max(channels[1::4]) >= _NEARLY_WHITE or 0 in channels[3::4]:
                colours = zip(objects, *(channels[at::4] for at in range(4)), strict=True)
                pale = [item for item, *colour in colours if _is_pale(colour)]
                found += [Drawn(pale, matrix)] * bool(pale)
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
        for drawn, origins in zip(self.texts, self.origins, strict=True):
            found += _steps(drawn, origins, _MAX_STEP * tallest)
        return sorted(found)


def _steps(drawn: Drawn, origins: Sequence[float], limit: float) -> Iterator[Step]:
    texts, matrix = drawn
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


class Paint(NamedTuple):
    """Whether a path's inside and its outline show on white paper."""

    fill: bool
    stroke: bool


def paint(address: int) -> Paint:
    path = ctypes.cast(address, c.FPDF_PAGEOBJECT)
    fills, strokes = c_int(), c_int()
    c.FPDFPath_GetDrawMode(path, fills, strokes)
    channels = [c_uint() for _ in range(4)]

    def shows(get_colour: Callable[..., int]) -> bool:
        return not get_colour(path, *channels) or not _is_pale([channel.value for channel in channels])

    return Paint(
        bool(fills) and shows(c.FPDFPageObj_GetFillColor),
        bool(strokes) and shows(c.FPDFPageObj_GetStrokeColor),
    )


def _is_pale(colour: Sequence[int]) -> bool:
    return not colour[3] or min(colour[:3]) >= _NEARLY_WHITE


def piece_ends(page: Page, indexes: Sequence[int]) -> list[int]:
    """Returns where among these characters each piece ends that is drawn at one size and height."""
    objects = direct.objects_of_characters(page.characters_address, indexes)
    return [*compress(range(1, len(objects)), map(ne, objects, objects[1:])), len(objects)]


def _edges(objects: Sequence[int], matrix: Matrix) -> Sequence[Sequence[float]]:
    """Returns the left, bottom, right and top edges of the objects, each as a list."""
    numbers = direct.fill(direct.object_bounds, "f", 4, objects)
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


def outline(address: int) -> tuple[bool, bool]:
    """Returns whether a path has the four sides of an upright rectangle, and whether any side is slanted."""
    path = ctypes.cast(address, c.FPDF_PAGEOBJECT)
    x, y, last = c_float(), c_float(), (0.0, 0.0)
    level = plumb = slanted = 0
    for index in range(min(c.FPDFPath_CountSegments(path), _MAX_SEGMENTS)):
        segment = c.FPDFPath_GetPathSegment(path, index)
        c.FPDFPathSegment_GetPoint(segment, x, y)
        across, up = abs(x.value - last[0]), abs(y.value - last[1])
        last, kind = (x.value, y.value), c.FPDFPathSegment_GetType(segment)
        if kind == c.FPDF_SEGMENT_LINETO:
            level += up * 20 < across
            plumb += across * 20 < up
            slanted += across < 4 * up < 16 * across
    return level + plumb >= 3 and min(level, plumb) > 0, slanted > 0
