"""Finds each comment's marker a free spot beside its shape."""

from collections.abc import Iterator

from pptx.util import Inches

from apostil.pipelines.formats.pptx import geometry, markup
from apostil.pipelines.formats.pptx.deck import Deck, Place, Shape, Slide
from apostil.pipelines.formats.pptx.geometry import Box

_PITCH = Inches(5 / 8)  # LibreOffice rounds positions to this, so closer markers would pile up there
_LINE = Inches(0.45)
_USUAL_SIZE = complex(Inches(10), Inches(7.5))
_LARGEST_SIDE = Inches(56)
_Spot = tuple[int, int]


class Markers:
    """A grid over one slide."""

    def __init__(self, deck: Deck, slide: Slide) -> None:
        size = geometry.point(markup.child(deck.root, "sldSz"), "cx", "cy") or _USUAL_SIZE
        self._columns, self._rows = (
            max(int(min(side, _LARGEST_SIDE) / _PITCH), 1) for side in (size.real, size.imag)
        )
        self._taken: set[_Spot] = set()
        self._searches: dict[_Spot, Iterator[_Spot]] = {}
        self._boxes: dict[Shape, Box | None] = {}
        for comment in slide.comments:
            if comment.position is not None:
                self._taken.add(
                    _spot(self.corner(slide.shapes.get(comment.shape_id or "")) + comment.position)
                )

    def corner(self, shape: Shape | None) -> complex:
        box = self._box(shape)
        return complex(box.left, box.top) if box else 0

    def is_beside(self, position: complex, place: Place) -> bool:
        """Whether this is where the first comment on the place goes."""
        return _spot(position) == self._wanted(place)

    def _wanted(self, place: Place) -> _Spot:
        """Returns the spot at the shape's right edge, about level with the words."""
        wanted = (0, 0)
        if place.shape and (box := self._box(place.shape)):
            line = (box.bottom - box.top) / max(place.shape.lines, 1)
            if markup.name(place.shape.element) != "graphicFrame":  # text seldom fills its shape
                line = min(line, _LINE)
            wanted = (
                int(min(max(box.right / _PITCH, 0), self._columns - 1)),
                round(min(max((box.top + line * place.line) / _PITCH, 0), self._rows - 1)),
            )
        return wanted

    def claim(self, place: Place) -> complex:
        """Returns the free spot nearest to the place."""
        wanted = self._wanted(place)
        search = self._searches.setdefault(wanted, self._around(*wanted))
        spot = next((spot for spot in search if spot not in self._taken), None)
        if spot is None:  # the slide is full: begin another layer
            self._taken.clear()
            self._searches.clear()
            spot = wanted
        self._taken.add(spot)
        return complex(*spot) * _PITCH

    def _box(self, shape: Shape | None) -> Box | None:
        if shape and shape not in self._boxes:
            self._boxes[shape] = geometry.slide_box(shape)
        return self._boxes[shape] if shape else None

    def _around(self, column: int, row: int) -> Iterator[_Spot]:
        """Every spot, in widening squares."""
        for reach in range(max(self._columns, self._rows)):
            steps = sorted(range(reach, -reach - 1, -1), key=abs)
            for across in steps:
                for down in steps if abs(across) == reach else (reach, -reach):
                    if 0 <= column + across < self._columns and 0 <= row + down < self._rows:
                        yield column + across, row + down


def _spot(position: complex) -> _Spot:
    return round(position.real / _PITCH), round(position.imag / _PITCH)
