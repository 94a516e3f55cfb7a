"""The shapes of a slide that may hold text, in reading order."""

import math
import unicodedata
from collections.abc import Iterator

from apostil.pipelines.formats.drawingml import alt_text
from apostil.pipelines.formats.elements import (
    child,
    descendant,
    is_true,
    local_name,
)
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.pptx import geometry
from apostil.pipelines.formats.pptx.deck import Shape
from apostil.pipelines.formats.pptx.geometry import Box
from apostil.pipelines.formats.pptx.templates import MARGINALS, TITLES, Template, role
from apostil.pipelines.formats.reading_order import as_laid_out

_NEVER_TEXT = {"nvGrpSpPr", "grpSpPr", "extLst", "pic", "cxnSp"}
_NOWHERE = Box(math.inf, math.inf, math.inf, math.inf)
_OVERLAP = 1  # EMU


def shapes(root: Element, layout: Template | None = None, *, placeholders: bool = True) -> Iterator[Shape]:
    """Yields the shapes of a slide, notes page, layout or master. The members of a group come together."""
    common = child(root, "cSld")
    tree = None if common is None else child(common, "spTree")  # a search would go through the whole part
    tree = descendant(root, "spTree") if tree is None else tree
    return iter(()) if tree is None else _walk(tree, layout, hidden=False, placeholders=placeholders)


def described_shapes(root: Element) -> Iterator[tuple[Shape, Element]]:
    """Yields the pictures and other shapes that have an alternative text, with the element that holds it."""
    for properties in root.iter("{*}cNvPr"):
        if alt_text(properties) and len(outer := list(properties.iterancestors())) > 2:
            names = [local_name(ancestor) for ancestor in outer]
            if "Fallback" not in names and "oleObj" not in names:
                groups = (entry for group in outer[1:-3] for entry in group.iterfind("*/{*}cNvPr"))
                hidden = any(is_true(entry.get("hidden")) for entry in groups)
                yield Shape(outer[1], names[1], hidden, properties, properties.get("id", "")), properties


def _walk(group: Element, layout: Template | None, *, hidden: bool, placeholders: bool) -> Iterator[Shape]:
    titles: list[Shape] = []
    content: list[Shape] = []
    marginals: list[Shape] = []
    for kind, element in _members(group):
        if shape := _shape(element, kind, layout, hidden=hidden, placeholders=placeholders):
            (titles if shape.role in TITLES else marginals if shape.role in MARGINALS else content).append(
                shape
            )
    for shape in (*titles, *_as_laid_out(content), *marginals):
        if shape.kind == "grpSp":
            yield from _walk(shape.element, layout, hidden=shape.hidden, placeholders=placeholders)
        else:
            yield shape


def _members(group: Element) -> Iterator[tuple[str, Element]]:
    for element in group.iterchildren("*"):
        name = local_name(element)
        if name == "AlternateContent":
            if (choice := next(element.iterchildren("*"), None)) is not None:
                yield from _members(choice)
        elif name not in _NEVER_TEXT:
            yield name, element


def _shape(
    element: Element, kind: str, layout: Template | None, *, hidden: bool, placeholders: bool
) -> Shape | None:
    """Returns the shape of an element; None for mere decoration, and for a placeholder that is not wanted."""
    properties = next(element.iterchildren("*"), element)
    placeholder = descendant(properties, "ph")
    if placeholder is not None and not placeholders:
        return None
    if placeholder is None and next(element.iter("{*}t", "{*}graphicData"), None) is None:
        return None
    identity = descendant(properties, "cNvPr")
    shape = Shape(element, kind, hidden, identity)
    if identity is not None:
        shape.id = identity.get("id", "")
        shape.hidden |= is_true(identity.get("hidden"))
    if placeholder is not None:
        shape.role = role(placeholder)
        if layout:
            shape.templates, shape.bullets, shape.fonts = layout.inheritance(
                shape.role, placeholder.get("idx")
            )
    return shape


def _as_laid_out(content: list[Shape]) -> list[Shape]:
    if len(content) < 2:
        return content
    placed = [(geometry.local_box(shape) or _NOWHERE, shape) for shape in content]
    return as_laid_out(placed, _OVERLAP, _is_right_to_left)


def _is_right_to_left(shape: Shape) -> bool:
    letters = (letter for run in shape.element.iter("{*}t") for letter in run.text or "" if letter.isalpha())
    return unicodedata.bidirectional(next(letters, "a")) in {"R", "AL"}
