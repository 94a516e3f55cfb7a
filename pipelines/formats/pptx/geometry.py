"""Where shapes are, in EMU. A point or a size is a complex number, x + iy."""

import cmath
import math
from typing import NamedTuple

from pptx.oxml.simpletypes import ST_Angle, ST_Coordinate

from apostil.pipelines.formats.elements import (
    child,
    descendant,
    integer,
    is_true,
    local_name,
)
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.pptx.deck import Shape

_MAX_COORDINATE = 27273042316900  # the bound of a DrawingML coordinate


class Box(NamedTuple):
    """An upright rectangle."""

    left: float
    top: float
    right: float
    bottom: float


def point(element: Element | None, x: str = "x", y: str = "y") -> complex:
    if element is None:
        return 0
    return complex(_coordinate(element.get(x, "0")), _coordinate(element.get(y, "0")))


def attributes(position: complex) -> dict[str, str]:
    return {"x": str(round(position.real)), "y": str(round(position.imag))}


def local_box(shape: Shape) -> Box | None:
    """Returns a shape's bounds in the coordinates of its group."""
    if shape.edges:
        return Box(*shape.edges)
    for element in (shape.element, *shape.templates):
        if (transform := descendant(element, "xfrm")) is not None and len(transform):
            corner = point(child(transform, "off"))
            size = point(child(transform, "ext"), "cx", "cy")
            if local_name(element) == "graphicFrame":
                size = _table_size(element) or size
            shape.edges = box = _turned(corner + size / 2, size, _turn(transform))
            return box
    return None


def slide_box(shape: Shape) -> Box | None:
    box = local_box(shape)
    for group in shape.element.iterancestors("{*}grpSp"):
        properties = child(group, "grpSpPr")
        if box and properties is not None and (transform := child(properties, "xfrm")) is not None:
            box = _out_of_group(box, transform)
    return box


def is_outside(shape: Shape, slide_size: complex) -> bool:
    """Returns whether the shape lies clear of a slide of this size."""
    follows_layout = shape.templates and descendant(shape.element, "xfrm") is None
    if follows_layout or not (box := slide_box(shape)):
        return False
    return box.right < 0 or box.bottom < 0 or box.left > slide_size.real or box.top > slide_size.imag


def _table_size(frame: Element) -> complex:
    """Returns the size of a table's columns and rows. Some programs give every frame the same size."""
    width = sum(_coordinate(column.get("w", "0")) for column in frame.iter("{*}gridCol"))
    return complex(width, sum(_coordinate(row.get("h", "0")) for row in frame.iter("{*}tr")))


def _out_of_group(box: Box, transform: Element) -> Box:
    size = point(child(transform, "ext"), "cx", "cy")
    inner = point(child(transform, "chExt"), "cx", "cy")
    across = size.real / inner.real if inner.real else 1
    down = size.imag / inner.imag if inner.imag else 1
    centre = complex(box.left + box.right, box.top + box.bottom) / 2 - point(child(transform, "chOff"))
    x, y = centre.real * across - size.real / 2, centre.imag * down - size.imag / 2
    flipped = complex(
        -x if is_true(transform.get("flipH")) else x, -y if is_true(transform.get("flipV")) else y
    )
    turn = _turn(transform)
    centre = point(child(transform, "off")) + size / 2 + flipped * turn
    return _turned(centre, complex((box.right - box.left) * across, (box.bottom - box.top) * down), turn)


def _turn(transform: Element) -> complex:
    angle = integer(transform.get("rot"))
    return cmath.rect(1, math.radians(ST_Angle.from_xml(str(angle)))) if angle else 1


def _turned(centre: complex, size: complex, turn: complex) -> Box:
    """Returns the bounds of a rectangle that is rotated about its centre."""
    x = (abs(size.real * turn.real) + abs(size.imag * turn.imag)) / 2
    y = (abs(size.real * turn.imag) + abs(size.imag * turn.real)) / 2
    return Box(centre.real - x, centre.imag - y, centre.real + x, centre.imag + y)


def _coordinate(text: str) -> float:
    """Returns a length in EMU. One that makes no sense is 0, and no reason to refuse a deck."""
    try:
        value = float(text if text[-1:].isdigit() else ST_Coordinate.from_xml(text))
    except (ValueError, KeyError, OverflowError):
        return 0
    return value if abs(value) <= _MAX_COORDINATE else 0
