"""The straight lines and filled rectangles that a page's paths are made of."""

from collections.abc import Sequence
from ctypes import addressof, c_float, c_int, c_uint
from typing import NamedTuple

import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.geometry import Point, product
from apostil.pipelines.formats.pdf.lines import Path
from apostil.pipelines.formats.pdf.pdfium import direct

Rectangle = tuple[float, float, float, float]  # upright: left, bottom, right, top
THIN = 3.5  # points; a rectangle that is no wider is a line
_LEVEL = 0.5  # points by which the ends of a level or plumb line may differ
_RECTANGLE_SEGMENTS = 5
_MAX_SEGMENTS = 20_000  # that are read on one page; a map or a plan has more
_CORNER_POINTS = 3  # that a round corner takes
_TINY = 7  # points; a dot or an arrow's head
_NEARLY_WHITE = 253
_PALE = 1 / 50  # of full opacity


class Shapes(NamedTuple):
    """What a page draws, as far as tables are concerned."""

    lines: list[Rectangle]  # level or plumb
    fills: list[tuple[Rectangle, int]]  # each with its colour; none is white
    figures: list[Rectangle]  # around curves and slanting lines


class _Part(NamedTuple):
    """A subpath."""

    points: list[Point]  # upright
    sides: list[Rectangle]  # its level and plumb lines


def shapes(paths: Sequence[Path]) -> Shapes:
    """Returns the shapes of the paths. A thin path is taken by its bounds, without a call to PDFium."""
    found, budget = Shapes([], [], []), _MAX_SEGMENTS
    modes = (c_int * 2)()
    for path in paths:
        left, bottom, right, top, address, _ = path
        if right - left <= THIN or top - bottom <= THIN:
            found.lines.append(path[:4])
            continue
        if right - left < _TINY > top - bottom:
            continue
        count = direct.count_of_segments(address)
        if count == 2:
            found.figures.append(path[:4])
            continue
        direct.draw_mode(address, addressof(modes), addressof(modes) + 4)
        is_filled, is_stroked = modes
        if not is_stroked and count <= _RECTANGLE_SEGMENTS:
            if is_filled and (colour := _fill_colour(address)) is not None:
                found.fills.append((path[:4], colour))
        elif count <= budget and (parts := _parts(path, count)):
            budget -= count
            _add_parts(found, parts, _fill_colour(address) if is_filled else None, bool(is_stroked))
        else:
            found.figures.append(path[:4])
    return found


def _fill_colour(address: int) -> int | None:
    """Returns the colour as one number; None if it does not show on white paper."""
    channels = (c_uint * 4)()
    start = addressof(channels)
    if not direct.fill_colour(address, start, start + 4, start + 8, start + 12):
        return 0  # a pattern
    red, green, blue, opacity = channels
    if min(red, green, blue) >= _NEARLY_WHITE or opacity < 255 * _PALE:
        return None
    return int(red << 16 | green << 8 | blue)


def _add_parts(found: Shapes, parts: Sequence[_Part], colour: int | None, is_stroked: bool) -> None:
    for points, sides in parts:
        xs, ys = zip(*points, strict=True)
        left, bottom, right, top = box = min(xs), min(ys), max(xs), max(ys)
        width, height = right - left, top - bottom
        if min(width, height) <= THIN:
            found.lines.append(box)
        elif sum(side[2] - side[0] + side[3] - side[1] for side in sides) < 0.75 * (width + height):
            found.figures.append(box)
        else:
            if is_stroked:
                found.lines.extend(sides)
            if colour is not None:
                found.fills.append((box, colour))


def _parts(path: Path, count: int) -> list[_Part]:
    """Returns a path's subpaths; none as soon as it shows to be mostly curved or slanting."""
    address, numbers = path[4], (c_float * 6)()
    start = addressof(numbers)
    direct.object_matrix(address, start)
    a, b, c_, d, e, f = product(numbers[:], path[5])
    parts: list[_Part] = []
    x0 = y0 = 0.0
    allowance = _CORNER_POINTS
    for index in range(count):
        segment = direct.segment_of_path(address, index)
        kind = direct.segment_type(segment)
        direct.segment_point(segment, start, start + 4)
        x, y = numbers[0] * a + numbers[1] * c_ + e, numbers[0] * b + numbers[1] * d + f
        if kind == c.FPDF_SEGMENT_MOVETO or not parts:
            parts.append(_Part([], []))
        elif kind == c.FPDF_SEGMENT_LINETO and (abs(x - x0) < _LEVEL or abs(y - y0) < _LEVEL):
            parts[-1].sides.append((min(x0, x), min(y0, y), max(x0, x), max(y0, y)))
            allowance += _CORNER_POINTS
        elif (allowance := allowance - 1) < 0:
            return []
        parts[-1].points.append((x, y))
        x0, y0 = x, y
    return parts
