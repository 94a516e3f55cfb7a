"""Finds and adds XML elements by local name, which strict and transitional Office files share."""

import uuid
from datetime import UTC, datetime, timedelta

from lxml import etree

from apostil.pipelines.formats.package import Element


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def child(parent: Element, name: str) -> Element | None:
    return next(parent.iterchildren("{*}" + name), None)


def descendant(parent: Element, name: str) -> Element | None:
    return next(parent.iterdescendants("{*}" + name), None)


def add_child(parent: Element, name: str, /, **attributes: str) -> Element:
    """Appends a child in its parent's namespace, and returns it."""
    tag = str(parent.tag)
    return etree.SubElement(parent, tag[: tag.rfind("}") + 1] + name, attributes or None)


def ensured(parent: Element, name: str) -> Element:
    """Returns the child of this name, which is appended if there is none."""
    found = child(parent, name)
    return add_child(parent, name) if found is None else found


def new_root(namespace: str, name: str, prefix: str | None = None) -> Element:
    return etree.Element(f"{{{namespace}}}{name}", nsmap={prefix: namespace})


def detach(element: Element) -> None:
    """Takes an element out of its tree."""
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def integer(text: str | None, default: int = 0) -> int:
    """Returns an attribute's number, or the default where it is none."""
    try:
        return int(text or default)
    except ValueError:
        return default


def is_true(flag: str | None) -> bool:
    return flag in {"1", "true"}


def is_false(flag: str | None) -> bool:
    """Returns whether a flag that is on by default is switched off."""
    return flag in {"0", "false"}


def relationship_id(element: Element) -> str:
    """Returns the element's `r:id`, or "" if it has none."""
    return next((value for name, value in element.items() if name.endswith("}id")), "")


def iso_date(text: str | None, bias: int | None = None) -> str:
    """Returns an attribute's time as a comment has it, or "" if it is none.

    `bias` is the minutes that give UTC when added to a time with no zone, where that is known.
    """
    try:
        time = datetime.fromisoformat(text or "")
        if time.tzinfo:
            time, bias = time.astimezone(UTC).replace(tzinfo=None), 0
        time += timedelta(minutes=bias or 0)
    except (ValueError, OverflowError):
        return ""
    return time.isoformat(timespec="seconds") + ("" if bias is None else "Z")


def new_guid() -> str:
    return f"{{{str(uuid.uuid4()).upper()}}}"
