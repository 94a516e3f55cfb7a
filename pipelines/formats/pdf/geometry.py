"""Points, boxes and matrices, and the strips that cover glyphs."""

from collections.abc import Iterable, Sequence
from math import cos, sin
from typing import NamedTuple

Point = tuple[float, float]
Matrix = tuple[float, float, float, float, float, float]  # as in PDF: a, b, c, d, e, f
_SAME_ANGLE = 0.99  # as a cosine
_MAX_GAP = 2  # in line heights; what lies beyond may have other words before it


class Box(NamedTuple):
    """A rectangle whose sides lie along the axes."""

    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, points: Iterable[Point]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.top - self.bottom)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.bottom - margin, self.right + margin, self.top + margin)

    def corners(self) -> list[Point]:
        return [(x, y) for x in (self.left, self.right) for y in (self.bottom, self.top)]

    def strip(self) -> "Strip":
        left, bottom, right, top = self
        return Strip((left + right) / 2, (bottom + top) / 2, right - left, top - bottom, 0)


class Strip(NamedTuple):
    """A rectangle that lies along the text: one glyph, or a stretch of a line."""

    x: float  # the centre
    y: float
    length: float
    height: float
    angle: float  # of the baseline, in radians, anticlockwise

    def point(self, along: float, up: float) -> Point:
        """Returns the point at these distances from the centre."""
        dx, dy = cos(self.angle), sin(self.angle)
        return self.x + along * dx - up * dy, self.y + along * dy + up * dx

    def corners(self) -> list[Point]:
        """Returns the corners as viewers expect them in /QuadPoints: along the top, then the bottom."""
        along, up = self.length / 2, self.height / 2
        return [
            self.point(-along, up),
            self.point(along, up),
            self.point(-along, -up),
            self.point(along, -up),
        ]

    def joined(self, other: "Strip") -> "Strip | None":
        """Returns the strip that covers both, if they are neighbours on one line."""
        dx, dy = cos(self.angle), sin(self.angle)
        x, y = other.x - self.x, other.y - self.y
        along, up = x * dx + y * dy, y * dx - x * dy
        height = max(self.height, other.height)
        gap = abs(along) - (self.length + other.length) / 2
        if cos(other.angle - self.angle) < _SAME_ANGLE or abs(up) > height / 2 or gap > _MAX_GAP * height:
            return None
        start = min(-self.length / 2, along - other.length / 2)
        end = max(self.length / 2, along + other.length / 2)
        # The taller one sets the level, so that raised and lowered glyphs do not reach into other lines.
        level = up if other.height > self.height else 0
        return Strip(*self.point((start + end) / 2, level), end - start, height, self.angle)


def by_line(glyphs: Iterable[Strip]) -> list[Strip]:
    """Returns one strip for each line that the glyphs are on."""
    lines: list[Strip] = []
    for glyph in glyphs:
        if lines and (longer := lines[-1].joined(glyph)):
            lines[-1] = longer
        else:
            lines.append(glyph)
    return lines


def bounds(strips: Sequence[Strip]) -> Box:
    return Box.around(corner for strip in strips for corner in strip.corners())


def transformed(x: float, y: float, matrix: Matrix) -> Point:
    return x * matrix[0] + y * matrix[2] + matrix[4], x * matrix[1] + y * matrix[3] + matrix[5]


def product(first: Sequence[float], second: Matrix) -> Matrix:
    """Returns the matrix that applies `first` and then `second`."""
    linear: Matrix = (*second[:4], 0, 0)
    return (
        *transformed(first[0], first[1], linear),
        *transformed(first[2], first[3], linear),
        *transformed(first[4], first[5], second),
    )


def inverse(matrix: Matrix) -> Matrix:
    """Returns the matrix that undoes this one. One that flattens the plane is taken as it is."""
    a, b, c, d, e, f = matrix
    if not (area := a * d - b * c):
        return matrix
    return d / area, -b / area, -c / area, a / area, (c * f - d * e) / area, (b * e - a * f) / area
