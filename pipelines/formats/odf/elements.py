"""Makes new elements, and puts text and elements into others."""

import copy
import io
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from typing import Any

from lxml import etree
from odf import dc, element, office

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.names import DC, OFFICE
from apostil.pipelines.formats.package import Element, parse

Nodes = list[str | Element]  # text and elements, in order
_PREFIXES = {
    "office": OFFICE,
    "officeooo": names.OFFICEOOO,
    "text": names.TEXT,
    "dc": DC,
    "svg": names.SVG,
    "draw": names.DRAW,
    "table": names.TABLE,
    "loext": names.LOEXT,
    "style": names.STYLE,
    "fo": names.FO,
}
_UNCOLLAPSED = re.compile(r"(\t|\n|(?<![^ \t\n]) +| $)")


def new(tag: str, attributes: dict[str, str] | None = None) -> Element:
    """Returns an element that declares its namespaces. lxml drops those that its new parent already has."""
    made = copy.copy(_blank(tag, tuple(attributes or ())))
    for name, value in (attributes or {}).items():
        made.set(name, value)
    return made


def set_attribute(element: Element, name: str, value: str) -> None:
    """Sets an attribute under its usual prefix, which the file may not have declared yet."""
    declare(element, _blank(name, ()).nsmap)
    element.set(name, value)


def declare(element: Element, usual: Mapping[Any, str]) -> None:
    """Declares on an element's root those namespaces, by prefix, that it lacks."""
    if not set(usual.values()) <= set(element.nsmap.values()):
        root = element.getroottree().getroot()
        etree.cleanup_namespaces(root, usual, [*filter(None, root.nsmap), *filter(None, usual)])


def from_odfpy(made: element.Element) -> Element:
    xml = io.StringIO()
    made.toXml(0, xml)
    parsed = parse(xml.getvalue().encode())
    etree.cleanup_namespaces(parsed)
    return parsed


def spelled(text: str, *, bare_spaces: bool = False) -> Nodes:
    """Returns text with its white space spelled out, so that none of it collapses.

    `bare_spaces` is for a paragraph that is being edited, whose spaces are spelled out at the end.
    """
    items: Nodes = []
    for index, piece in enumerate(_UNCOLLAPSED.split(text)):
        if index % 2 == 0 or (bare_spaces and piece[0] == " "):
            items.append(piece)
        elif piece in {"\t", "\n"}:
            items.append(new(names.TAB if piece == "\t" else names.LINE_BREAK))
        else:
            items.append(spaces(len(piece)))
    return items


def spaces(count: int) -> Element:
    return new(names.SPACES, {names.TEXT + "c": str(count)} if count > 1 else None)


def fill(parent: Element, items: Nodes, after: Element | None = None) -> Element:
    """Puts the items in place of the parent's leading text, or of the tail of its child `after`."""
    text = ""
    for item in [*items, None]:
        if isinstance(item, str):
            text += item
            continue
        if after is None:
            parent.text = text or None
        else:
            after.tail = text or None
        if item is not None and after is None:
            parent.insert(0, item)
        elif item is not None and after is not None:
            after.addnext(item)
        after, text = item, ""
    return parent


def add_text(annotation: Element, text: str) -> None:
    annotation.extend(fill(new(names.P), spelled(line)) for line in text.split("\n"))


class Signature:
    """Makes elements that carry the author's name and the time of writing."""

    def __init__(self, author: str) -> None:
        self._author, self._now = author, datetime.now(UTC)
        self._annotation = _signed(office.Annotation(), author, self._now)

    @cached_property
    def _change_info(self) -> Element:
        return _signed(office.ChangeInfo(), self._author, self._now)

    def annotation(self, text: str, attributes: dict[str, str], tag: str = names.ANNOTATION) -> Element:
        annotation = new(tag, attributes)
        annotation.extend(map(copy.copy, self._annotation))
        add_text(annotation, text)
        return annotation

    def change_info(self, minutes_earlier: int = 0) -> Element:
        if minutes_earlier:
            return _signed(office.ChangeInfo(), self._author, self._now - timedelta(minutes=minutes_earlier))
        return copy.copy(self._change_info)


def _signed(holder: element.Element, author: str, time: datetime) -> Element:
    holder.addElement(dc.Creator(text=author))
    holder.addElement(dc.Date(text=time.astimezone().strftime("%Y-%m-%dT%H:%M:%S")))  # read as local time
    return from_odfpy(holder)


@cache
def _blank(tag: str, attributes: tuple[str, ...]) -> Element:
    used = {prefix: uri[1:-1] for prefix, uri in _PREFIXES.items() if uri in "".join((tag, *attributes))}
    return etree.Element(tag, nsmap=used)
