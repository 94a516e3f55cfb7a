"""Reads annotation elements as comments, and gathers them into threads."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Comment, comment_id
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import DC
from apostil.pipelines.formats.package import Element

_FRACTION = re.compile(r"\.\d+")  # of a second


class Annotation(NamedTuple):
    """An annotation element, and what it says. The comment has no id until `in_threads` gives it one."""

    element: Element
    comment: Comment
    follows: Element | None = None  # the annotation that it answers by standing straight after it


def comment_of(element: Element, inline: Inline, location: str, block: int, *, hidden: bool) -> Comment:
    text = "\n".join(map(inline.text, element.iter(names.P, names.H))).strip("\n")
    author, date = signature_of(element)
    resolved = element.get(names.RESOLVED) == "true"
    return Comment("", text, location, block, (), author, date, None, resolved, hidden)


def signature_of(element: Element | None) -> tuple[str, str]:
    """Returns the author and the date that an annotation or a change's information holds."""
    if element is None:
        return "", ""
    author, date = (element.findtext(DC + name) or "" for name in ("creator", "date"))
    return " ".join(author.split()), _FRACTION.sub("", date.strip()[:40])


def in_threads(annotations: Sequence[Annotation]) -> list[Annotation]:
    """Returns the annotations with their ids, and each reply after the comment that it answers."""
    by_name = {name: one.element for one in annotations if (name := one.element.get(names.NAME))}
    parents = {
        one.element: by_name.get(one.element.get(names.PARENT_NAME, ""), one.follows) for one in annotations
    }
    threads: dict[Element, list[Annotation]] = {}
    firsts: dict[Element, Element] = {}
    for one in annotations:
        threads.setdefault(_first(one.element, parents, firsts), []).append(one)
    ordered: list[Annotation] = []
    for element, thread in threads.items():
        first, *replies = sorted(thread, key=lambda one: one.element is not element)
        opening = replace(first.comment, id=comment_id(len(ordered)))
        ordered.append(Annotation(element, opening))
        for reply in replies:
            said = reply.comment
            answer = replace(opening, id=comment_id(len(ordered)), parent=opening.id)
            answer = replace(answer, text=said.text, author=said.author, date=said.date)
            ordered.append(Annotation(reply.element, answer))
    return ordered


def _first(
    element: Element, parents: dict[Element, Element | None], firsts: dict[Element, Element]
) -> Element:
    """Returns the annotation that opens an element's thread, and remembers it in `firsts`."""
    passed = {element}
    while element not in firsts and (parent := parents.get(element)) is not None and parent not in passed:
        passed.add(element := parent)
    firsts |= dict.fromkeys(passed, first := firsts.get(element, element))
    return first
