"""Keeps animations on their paragraphs, which they name by number."""

from collections import defaultdict

from apostil.pipelines.formats.elements import integer
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.pptx.deck import Place

_ENDS = ("st", "end")


class Animation:
    """The targets of a deck's animations, which are looked up once for each part."""

    def __init__(self) -> None:
        self._targets: dict[str, dict[str | None, list[Element]]] = {}  # by part, and by the shape's id
        self._ranges: dict[Element, list[tuple[Element, str, Element]]] = {}  # by shape

    def names(self, place: Place) -> list[Element]:
        """Returns the targets that name the place's shape."""
        assert place.shape
        if place.part not in self._targets:
            self._targets[place.part] = defaultdict(list)
            for target in place.shape.element.getroottree().iter("{*}spTgt"):
                self._targets[place.part][target.get("spid")].append(target)
        return self._targets[place.part].get(place.shape.id, [])

    def moves(self, place: Place, paragraph: Element) -> bool:
        """Returns whether an animation begins or ends with this paragraph of the place's shape."""
        return any(paragraph is named for *_, named in self._ends(place))

    def renumber(self, package: WorkingCopy, place: Place) -> None:
        """Gives the animations of a shape the numbers that their paragraphs have in the copy."""
        assert place.shape
        if (ends := self._ends(place)) and place.part == place.slide.part:
            shape = package.counterpart(place.part, place.shape.element)
            numbers = {paragraph: str(number) for number, paragraph in enumerate(shape.iter("{*}p"))}
            for holder, name, paragraph in ends:
                number = numbers.get(package.counterpart(place.part, paragraph), "0")
                package.counterpart(place.part, holder).set(name, number)

    def _ends(self, place: Place) -> list[tuple[Element, str, Element]]:
        """Returns both ends of each range of paragraphs: its element, the attribute, and the paragraph."""
        assert place.shape
        if (shape := place.shape.element) not in self._ranges:
            ranges = [found for target in self.names(place) for found in target.iter("{*}pRg")]
            paragraphs = dict(enumerate(shape.iter("{*}p"))) if ranges else {}
            self._ranges[shape] = [
                (holder, name, paragraphs[number])
                for holder in ranges
                for name in _ENDS
                if (number := integer(holder.get(name))) in paragraphs
            ]
        return self._ranges[shape]
