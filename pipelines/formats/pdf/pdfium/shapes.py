"""The straight lines and filled rectangles that a page's paths are made of."""

from collections.abc import Iterator, Sequence
from ctypes import addressof, c_float, c_int, c_uint
from typing import NamedTuple

import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.geometry import Point, product, transformed
from apostil.pipelines.formats.pdf.lines import Path
from apostil.pipelines.formats.pdf.pdfium import direct

Rectangle = tuple[float, float, float, float]  # upright: left, bottom, right, top
THIN = 3.5  # points; a rectangle that is no wider is a line
_LEVEL = 0.5  # points by which the ends of a level or plumb line may differ
_RECTANGLE_SEGMENTS = 5
_MAX_SEGMENTS = 20_000  # that are read on one page; a map or a plan has more
_MAX_CURVES = 12  # in one path; a frame with round corners has four or eight
_NEARLY_WHITE = 253
_PALE = 1 / 50  # of full opacity


class Shapes(NamedTuple):
    """What a page draws, as far as tables are concerned."""

    lines: list[Rectangle]  # level or plumb
    fills: list[tuple[Rectangle, int]]  # each with its colour; none is white
    figures: list[Rectangle]  # around curves and slanting lines


def shapes(paths: Sequence[Path]) -> Shapes:
    """Returns the shapes of the paths. A thin path is taken by its bounds, without a call to PDFium."""
    found, budget = Shapes([], [], []), _MAX_SEGMENTS
    modes = (c_int * 2)()
    for path in paths:
        left, bottom, right, top, address, _ = path
        if right - left <= THIN or top - bottom <= THIN:
            found.lines.append(path[:4])
            continue
        direct.draw_mode(address, addressof(modes), addressof(modes) + 4)
        is_filled, is_stroked = modes
        colour = _fill_colour(address) if is_filled else None
        count = direct.count_of_segments(address)
        if not is_stroked and count <= _RECTANGLE_SEGMENTS:
            if colour is not None:
                found.fills.append((path[:4], colour))
        elif count <= budget:
            budget -= count
            _add_parts(found, path, count, colour, bool(is_stroked))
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


def _add_parts(found: Shapes, path: Path, count: int, colour: int | None, is_stroked: bool) -> None:
    parts = list(_parts(path, count))
    if not parts:
        found.figures.append(path[:4])
    for points, straight in parts:
        sides = [
            (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
            for (x0, y0), (x1, y1), is_straight in zip(points, points[1:], straight[1:], strict=False)
            if is_straight and (abs(x1 - x0) < _LEVEL or abs(y1 - y0) < _LEVEL)
        ]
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


def _parts(path: Path, count: int) -> Iterator[tuple[list[Point], list[bool]]]:
    """Yields each subpath's upright points, and whether a straight line leads to each.

    It stops in a path that has many curves.
    """
    address, numbers = path[4], (c_float * 6)()
    start = addressof(numbers)
    direct.object_matrix(address, start)
    matrix = product(numbers[:], path[5])
    points: list[Point] = []
    straight: list[bool] = []
    curves = 0
    for index in range(count):
        segment = direct.segment_of_path(address, index)
        kind = direct.segment_type(segment)
        if kind == c.FPDF_SEGMENT_MOVETO and points:
            yield points, straight
            points, straight = [], []
        if (curves := curves + (kind == c.FPDF_SEGMENT_BEZIERTO)) > 3 * _MAX_CURVES:
            return
        direct.segment_point(segment, start, start + 4)
        points.append(transformed(numbers[0], numbers[1], matrix))
        straight.append(kind == c.FPDF_SEGMENT_LINETO)
    if points:
        yield points, straight
