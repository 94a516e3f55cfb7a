"""Where the shapes of a slide are, and the order in which a person reads them."""

import re
from typing import NamedTuple

from apostil.pipelines.formats.odf.names import DRAW, PRESENTATION, SVG, XML, H, P
from apostil.pipelines.formats.odf.values import centimetres
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.reading_order import as_laid_out

_TRANSLATE = re.compile(r"translate\s*\(\s*([^\s,)]+)[\s,]+([^\s,)]+)")
_OVERLAP = 0.1  # of shapes that only touch
_GROUPS, _SHAPE, _CLASS = {DRAW + "g", DRAW + "a"}, DRAW + "*", PRESENTATION + "class"
_X, _Y, _X1, _Y1, _WIDTH, _HEIGHT = (SVG + name for name in ("x", "y", "x1", "y1", "width", "height"))


class Box(NamedTuple):
    """The edges of a shape, in centimetres."""

    left: float
    top: float
    right: float
    bottom: float


def box(shape: Element) -> Box:
    if shape.tag in _GROUPS and (members := [*map(box, shape.iterchildren(_SHAPE))]):
        lefts, tops, rights, bottoms = zip(*members, strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))
    x, y = shape.get(_X) or shape.get(_X1), shape.get(_Y) or shape.get(_Y1)
    if x is None and (moved := _TRANSLATE.search(shape.get(DRAW + "transform", ""))):
        x, y = moved.groups()
    left, top = centimetres(x), centimetres(y)
    return Box(left, top, left + centimetres(shape.get(_WIDTH)), top + centimetres(shape.get(_HEIGHT)))


def in_reading_order(parent: Element) -> list[Element]:
    """Returns the shapes as the author ordered them; else the title, then bands from the top, by column."""
    titles, texts, others = [], [], []
    for shape in parent.iterchildren(_SHAPE):
        if shape.get(_CLASS) == "title":
            titles.append(shape)
        elif any(len(paragraph) or paragraph.text for paragraph in shape.iter(P, H)):
            texts.append(shape)
        else:
            others.append(shape)
    if len(texts) > 1:
        texts = as_laid_out([(box(shape), shape) for shape in texts], _OVERLAP)
    shapes = titles + texts + others
    if named := {name: rank for rank, name in enumerate(parent.get(DRAW + "nav-order", "").split())}:
        shapes.sort(
            key=lambda shape: named.get(shape.get(XML + "id") or shape.get(DRAW + "id", ""), len(named))
        )
    return shapes
