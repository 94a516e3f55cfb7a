"""Finds each new comment on a slide a place for its marker."""

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.odp.layout import box
from apostil.pipelines.formats.package import Element

_MARKER = 0.7  # the room for a comment's marker, in centimetres
_MARKERS_DOWN = 8


class Markers:
    """The markers of one slide. Each new one is at its shape's corner, where no other covers it."""

    def __init__(self, slide: Element) -> None:
        earlier = map(box, slide.iterchildren(names.SLIDE_ANNOTATION, names.ANNOTATION))
        self.taken = {(round(x / _MARKER), round(y / _MARKER)) for x, y, _, _ in earlier}
        self.tried: dict[tuple[int, int], int] = {}

    def beside(self, shape: Element | None) -> tuple[float, float]:
        x, y = (0.0, 0.0) if shape is None else box(shape)[:2]
        corner = max(int(x / _MARKER) - 1, 0), max(round(y / _MARKER), 0)
        place, step = corner, self.tried.get(corner, 0)
        while place in self.taken:
            step += 1
            place = corner[0] + step // _MARKERS_DOWN, corner[1] + step % _MARKERS_DOWN
        self.taken.add(place)
        self.tried[corner] = step
        return place[0] * _MARKER, place[1] * _MARKER
