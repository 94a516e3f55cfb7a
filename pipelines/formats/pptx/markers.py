"""Finds each comment's marker a free point beside its shape."""

from collections.abc import Iterator

from pptx.util import Inches

from apostil.pipelines.formats.elements import (
    child,
)
from apostil.pipelines.formats.pptx import geometry
from apostil.pipelines.formats.pptx.deck import Deck, Place, Shape, Slide, Thread
from apostil.pipelines.formats.pptx.geometry import Box

_PITCH = Inches(5 / 8)  # LibreOffice rounds positions to this, so closer markers would pile up there
_ASIDE = Inches(1 / 144)  # sets off a marker that had to move, so that it is not taken for another line's
_LINE = Inches(0.45)
_USUAL_SIZE = complex(Inches(10), Inches(7.5))
_MAX_SIDE = Inches(56)
_GridPoint = tuple[int, int]


class Markers:
    """A grid over one slide."""

    def __init__(self, deck: Deck, slide: Slide) -> None:
        size = geometry.point(child(deck.root, "sldSz"), "cx", "cy") or _USUAL_SIZE
        self._columns, self._rows = (
            max(int(min(side, _MAX_SIDE) / _PITCH), 1) for side in (size.real, size.imag)
        )
        self._searches: dict[_GridPoint, Iterator[_GridPoint]] = {}
        self._boxes: dict[Shape, Box | None] = {}
        self._slide = slide
        self._taken = {_grid_point(self._position(thread)) for thread in slide.threads}

    def corner(self, shape: Shape | None) -> complex:
        box = self._box(shape)
        return complex(box.left, box.top) if box else 0

    def is_beside(self, thread: Thread, place: Place) -> bool:
        """Returns whether the thread's marker is exactly where the first comment on the place goes."""
        return abs(self._position(thread) - complex(*self._wanted(place)) * _PITCH) < _ASIDE / 2

    def _position(self, thread: Thread) -> complex:
        return self.corner(self._slide.shapes.get(thread.shape_id or "")) + thread.position

    def _wanted(self, place: Place) -> _GridPoint:
        """Returns the point at the shape's right edge, about level with the words."""
        wanted = (0, 0)
        if place.shape and (box := self._box(place.shape)):
            line = (box.bottom - box.top) / max(place.shape.lines, 1)
            if place.shape.kind != "graphicFrame":  # text seldom fills its shape
                line = min(line, _LINE)
            wanted = (
                int(min(max(box.right / _PITCH, 0), self._columns - 1)),
                round(min(max((box.top + line * place.line) / _PITCH, 0), self._rows - 1)),
            )
        return wanted

    def claim(self, place: Place) -> complex:
        """Returns the free point nearest to the place."""
        wanted = self._wanted(place)
        search = self._searches.setdefault(wanted, self._around(*wanted))
        point = next((point for point in search if point not in self._taken), None)
        if point is None:  # the slide is full: begin another layer
            self._taken.clear()
            self._searches.clear()
            point = wanted
        self._taken.add(point)
        return complex(*point) * _PITCH + (0 if point == wanted else _ASIDE)

    def _box(self, shape: Shape | None) -> Box | None:
        if shape and shape not in self._boxes:
            self._boxes[shape] = geometry.slide_box(shape)
        return self._boxes[shape] if shape else None

    def _around(self, column: int, row: int) -> Iterator[_GridPoint]:
        """Yields every point of the grid, in widening squares."""
        for reach in range(max(self._columns, self._rows)):
            steps = sorted(range(reach, -reach - 1, -1), key=abs)
            for across in steps:
                for down in steps if abs(across) == reach else (reach, -reach):
                    if 0 <= column + across < self._columns and 0 <= row + down < self._rows:
                        yield column + across, row + down


def _grid_point(position: complex) -> _GridPoint:
    return round(position.real / _PITCH), round(position.imag / _PITCH)
