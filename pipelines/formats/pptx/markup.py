"""Element look-up that serves strict and transitional files alike."""

from lxml import etree

from apostil.pipelines.formats.package import Element

ON, OFF = ("1", "true"), ("0", "false")


def name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def child(parent: Element, local_name: str) -> Element | None:
    return next(parent.iterchildren("{*}" + local_name), None)


def descendant(parent: Element, local_name: str) -> Element | None:
    return next(parent.iterdescendants("{*}" + local_name), None)


def number(element: Element, attribute: str, default: int = 0) -> int:
    try:
        return int(element.get(attribute, default))
    except ValueError:
        return default


def add(parent: Element, local_name: str, /, **attributes: str) -> Element:
    """Appends a child in its parent's namespace."""
    return etree.SubElement(parent, str(parent.tag).rpartition("}")[0] + "}" + local_name, attributes)
