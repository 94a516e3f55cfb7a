"""The shapes of a slide that may hold text, in reading order."""

import math
import unicodedata
from collections.abc import Callable, Iterator

from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.pptx import geometry, markup
from apostil.pipelines.formats.pptx.deck import Shape
from apostil.pipelines.formats.pptx.geometry import Box
from apostil.pipelines.formats.pptx.templates import MARGINALS, TITLES, Template, role

_NEVER_TEXT = {"nvGrpSpPr", "grpSpPr", "extLst", "pic", "cxnSp"}
_NOWHERE = Box(math.inf, math.inf, math.inf, math.inf)
_Placed = tuple[Box, Shape]


def shapes(root: Element, layout: Template | None = None) -> Iterator[Shape]:
    """Of a slide, notes page, layout or master. The members of a group come together."""
    tree = markup.descendant(root, "spTree")
    return iter(()) if tree is None else _walk(tree, layout, hidden=False)


def _walk(group: Element, layout: Template | None, *, hidden: bool) -> Iterator[Shape]:
    titles: list[Shape] = []
    content: list[Shape] = []
    marginals: list[Shape] = []
    for element in _members(group):
        if shape := _shape(element, layout, hidden=hidden):
            (titles if shape.role in TITLES else marginals if shape.role in MARGINALS else content).append(
                shape
            )
    for shape in (*titles, *_as_laid_out(content), *marginals):
        if markup.name(shape.element) == "grpSp":
            yield from _walk(shape.element, layout, hidden=shape.hidden)
        else:
            yield shape


def _members(group: Element) -> Iterator[Element]:
    for element in group.iterchildren("*"):
        name = markup.name(element)
        if name == "AlternateContent":
            if (choice := next(element.iterchildren("*"), None)) is not None:
                yield from _members(choice)
        elif name not in _NEVER_TEXT:
            yield element


def _shape(element: Element, layout: Template | None, *, hidden: bool) -> Shape | None:
    """None for mere decoration."""
    properties = next(element.iterchildren("*"), element)
    placeholder = markup.descendant(properties, "ph")
    if placeholder is None and next(element.iter("{*}t", "{*}graphicData"), None) is None:
        return None
    identity = markup.descendant(properties, "cNvPr")
    shape = Shape(element, hidden)
    if identity is not None:
        shape.id = identity.get("id", "")
        shape.hidden |= identity.get("hidden") in markup.ON
    if placeholder is not None:
        shape.role = role(placeholder)
        if layout:
            shape.templates, shape.bullets = layout.inheritance(shape.role, placeholder.get("idx"))
    return shape


def _as_laid_out(content: list[Shape]) -> list[Shape]:
    """Bands from the top, then columns in the direction of the script, each from the top."""
    if len(content) < 2:
        return content
    placed = [(geometry.local_box(shape) or _NOWHERE, shape) for shape in content]
    ordered: list[Shape] = []
    for band in _apart(placed, lambda box: (box.top, box.bottom)):
        columns = _apart(band, lambda box: (box.left, box.right - 1))  # which may touch
        if len(columns) > 1 and 2 * sum(_is_right_to_left(shape) for _, shape in band) > len(band):
            columns.reverse()
        for column in columns:
            ordered += (shape for _, shape in sorted(column, key=lambda entry: entry[0].top))
    return ordered


def _is_right_to_left(shape: Shape) -> bool:
    letters = (letter for run in shape.element.iter("{*}t") for letter in run.text or "" if letter.isalpha())
    return unicodedata.bidirectional(next(letters, "a")) in {"R", "AL"}


def _apart(placed: list[_Placed], extent: Callable[[Box], tuple[float, float]]) -> list[list[_Placed]]:
    """Splits wherever there is a gap along one axis."""
    runs: list[list[_Placed]] = []
    reach = -math.inf
    for entry in sorted(placed, key=lambda entry: extent(entry[0])[0]):
        start, end = extent(entry[0])
        if start > reach:
            runs.append([])
        runs[-1].append(entry)
        reach = max(reach, end)
    return runs
