"""Tells whether two pictures, shapes, equations or symbols are the same."""

from collections.abc import Hashable, Iterator
from functools import cached_property

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx.comparison.version import Version
from apostil.pipelines.formats.elements import integer, local_name
from apostil.pipelines.formats.package import Element

_DRAWINGS = {"drawing", "pict", "object", "AlternateContent"}
_EMU = 18_000  # half a millimetre; other programs round sizes
# By element: the attributes that say how a drawing looks.
_SEEN = {
    "prstGeom": ("prst",),
    "srgbClr": ("val",),
    "srcRect": ("l", "t", "r", "b"),
    "xfrm": ("rot", "flipH", "flipV"),
    "textpath": ("string",),
    "docPr": ("descr", "title"),
    "shape": ("alt",),
}


class Objects:
    """The objects in one part of a version."""

    def __init__(self, version: Version, name: str) -> None:
        self.version, self.name = version, name

    @cached_property
    def relationships(self) -> dict[str, Element]:
        return opc.relationships(self.version.package, self.name)

    @cached_property
    def parts(self) -> dict[str, str]:
        """The parts that this one refers to, by `r:id`."""
        return {link.id: link.part for link in opc.links(self.version.package, self.name)}

    def address(self, key: str) -> str:
        link = self.relationships.get(key)
        return "" if link is None else link.get("Target", "")

    def described(self, element: Element) -> tuple[Hashable, list[Element]]:
        """Returns a value that equal objects share, and the content of the object's text boxes.

        A text box is the same whatever it says, and whatever size its words give it.
        """
        if local_name(element) not in _DRAWINGS:
            return tuple(_structure(element)), []
        shown = list(_shown(element))
        boxes = [one for one in shown if local_name(one) == "txbxContent"]
        content = [self._target(str(value)) for one in shown for _, value in references(one)]
        if boxes:
            return (len(boxes), *content), boxes
        return (*content, *(fact for one in shown for fact in _appearance(one))), []

    def form_value(self, run: Element) -> Hashable:
        """Returns the state of the check box or drop-down list that a field begins with."""
        return tuple(fact for form in run.iter("{*}checkBox", "{*}ddList") for fact in _structure(form))

    def _target(self, key: str) -> Hashable:
        return self.version.digest(self.parts[key]) if key in self.parts else self.address(key)


def references(element: Element) -> list[tuple[str, str]]:
    """Returns the attributes of an element that hold an `r:id`."""
    return [
        (str(key), value)
        for key, value in element.items()
        if "/relationships}" in key or key.endswith("}relid")
    ]


def text_of(element: Element) -> str:
    """Returns the words in a table, note or text box."""
    return "".join([" " if len(one) else one.text or "" for one in element.iter("{*}t", "{*}p")])


def _shown(element: Element) -> Iterator[Element]:
    """Yields the elements of a drawing, without its fallback and without what its text boxes hold."""
    yield element
    if (name := local_name(element)) != "txbxContent":
        for child in element[:1] if name == "AlternateContent" else element:
            yield from _shown(child)


def _appearance(element: Element) -> Iterator[Hashable]:
    name = local_name(element)
    if name == "extent":
        yield from (round(integer(element.get(axis)) / _EMU) for axis in ("cx", "cy"))
    elif name in {"t", "symEx"}:
        yield element.text, *(element.values() if name == "symEx" else ())
    for key in _SEEN.get(name, ()):
        if (value := element.get(key, "0")) not in {"", "0"}:
            yield key, value


def _structure(element: Element) -> Iterator[Hashable]:
    """Yields what an equation or a symbol consists of, however its runs are cut and set."""
    name = local_name(element)
    if name == "t":
        yield from element.text or ""
    elif name not in {"rPr", "ctrlPr", "proofErr", "bookmarkStart", "bookmarkEnd", "lastRenderedPageBreak"}:
        content = [fact for child in element for fact in _structure(child)]
        if name == "r" or name.endswith("Pr"):
            yield from content
        else:
            yield name, *sorted(element.values()), *content
