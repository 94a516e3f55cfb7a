"""The text of a paragraph, by OpenDocument's rules for white space, and where each run is stored."""

import re
from functools import cached_property
from typing import Literal

from lxml import etree
from msgspec import Struct

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.names import DRAW, LOEXT, TEXT
from apostil.pipelines.formats.odf.source import Styles
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element

COLLAPSED = re.compile(r"[ \t\r\n]+")
NOTE, HIDDEN_PARAGRAPH = TEXT + "note", TEXT + "hidden-paragraph"
_MAX_SPACES = 200  # of one element, which could otherwise stand for gigabytes
_CHARACTERS = {names.TAB: "\t", names.LINE_BREAK: "\n", LOEXT + "tab": "\t"}
_CONTAINERS = {names.SPAN, names.LINK, LOEXT + "content-control"} | {
    TEXT + name for name in ("meta", "meta-field", "ruby", "ruby-base")
}
CHANGES = {names.CHANGE, names.CHANGE_START, names.CHANGE_END}
_UNSHOWN = {TEXT + name for name in ("number", "ruby-text", "script", "execute-macro")} | {
    names.OFFICE + "event-listeners"
}
_OBJECTS = {NOTE, HIDDEN_PARAGRAPH, names.ANNOTATION, names.ANNOTATION_END}
_MARKS = {  # white space collapses across these
    f"{TEXT}{name}{side}"
    for name in ("bookmark", "reference-mark", "toc-mark", "user-index-mark", "alphabetical-index-mark")
    for side in ("", "-start", "-end")
}
_HIDDEN_TEXT, _DISPLAY, _COUNT = TEXT + "hidden-text", TEXT + "display", TEXT + "c"
_NOT_PLAIN = (names.SPACES, _HIDDEN_TEXT, DRAW + "*", *_CHARACTERS, *CHANGES, *_UNSHOWN, *_OBJECTS)
_COLLAPSING = {"text", "tail", "field"}
_CONTROLS = re.compile("[\x7f-\x9f]")


class Run(Struct, gc=False):
    """The `text` or `tail` of a node, or an element: white space, a field, or an object without text."""

    node: Element
    slot: Literal["text", "tail", "character", "field", "object", "deleted"]
    text: str
    hidden: bool = False


class Inline:
    """Reads the paragraphs under one root."""

    def __init__(self, root: Element, styles: Styles) -> None:
        self.root, self.styles, self.hiding = root, styles, styles.hiding
        self.deleted = _marked_as_deleted(root)

    def plain(self, paragraph: Element) -> str | None:
        """The text of a paragraph that holds nothing else, as most do. It saves walking their runs."""
        if paragraph in self._mixed:
            return None
        if len(paragraph):
            text = etree.tostring(paragraph, encoding=str, method="text", with_tail=False)
        else:
            text = paragraph.text or ""
        return None if "  " in text or not text.isprintable() else text.strip(" ")

    def text(self, paragraph: Element) -> str:
        """All of a paragraph's text, hidden or not."""
        if not len(paragraph) and (text := paragraph.text) and text.isprintable() and "  " not in text:
            return text.strip(" ")
        return "".join([run.text for run in self.runs(paragraph)]).rstrip(" ")

    def runs(self, paragraph: Element) -> list[Run]:
        runs: list[Run] = []
        self._collect(paragraph, runs, hidden=self._hidden(paragraph, "paragraph", inherited=False))
        after_space = True
        for run in runs:
            if run.slot in _COLLAPSING:
                text = run.text
                if "  " in text or not text.isprintable():
                    text = _CONTROLS.sub("\ufffd", COLLAPSED.sub(" ", text))
                run.text = text = text.lstrip(" ") if after_space else text
                after_space = run.slot != "field" and (text[-1] == " " if text else after_space)
            elif run.text or run.node.tag not in CHANGES:
                after_space = False
        if self.deleted:
            for run in runs:
                if (run.node, run.slot == "tail") in self.deleted:
                    run.text, run.slot = "", "deleted"
        return runs

    def _collect(self, parent: Element, runs: list[Run], *, hidden: bool) -> None:
        if text := parent.text:
            runs.append(Run(parent, "text", text, hidden))
        for child in parent:
            tag = child.tag
            if tag in _CONTAINERS:
                inner = self._hidden(child, "text", inherited=hidden) if self.hiding else hidden
                self._collect(child, runs, hidden=inner)
            elif tag in _CHARACTERS:
                runs.append(Run(child, "character", _CHARACTERS[tag], hidden))
            elif tag == names.SPACES:
                runs.append(Run(child, "character", " " * min(spaces(child), _MAX_SPACES), hidden))
            elif not isinstance(tag, str) or tag in _UNSHOWN or tag in _MARKS:
                pass
            elif tag in _OBJECTS or tag in CHANGES or tag.startswith(DRAW):
                runs.append(Run(child, "object", "", hidden))
            else:
                text = etree.tostring(child, encoding=str, method="text", with_tail=False)
                runs.append(Run(child, "field", text, hidden or (tag == _HIDDEN_TEXT and is_hidden(child))))
            if tail := child.tail:
                runs.append(Run(child, "tail", tail, hidden))

    def _hidden(self, element: Element, family: str, *, inherited: bool) -> bool:
        display = self.styles.get(family, element.get(names.STYLE_NAME), _DISPLAY) if self.hiding else None
        return inherited if display is None else display == "none"

    @cached_property
    def _mixed(self) -> set[Element]:
        """Each element that is, or lies around, more than plain text."""
        found = [*self.root.iter(*_NOT_PLAIN), *(node for node, _ in self.deleted)]
        if self.hiding:
            styled = self.root.iter(names.P, names.H, names.SPAN)
            found += (element for element in styled if element.get(names.STYLE_NAME) in self.hiding)
        mixed: set[Element] = set()
        element: Element | None
        for element in found:
            while element is not None and element not in mixed:
                mixed.add(element)
                element = element.getparent()
        return mixed


def spaces(element: Element) -> int:
    return number(element.get(_COUNT))


def is_hidden(field: Element) -> bool:
    return field.get(TEXT + "is-hidden") == "true"


def _marked_as_deleted(root: Element) -> set[tuple[Element, bool]]:
    """Deleted text mostly lies in the list of changes, but it may stay in place between two marks.

    Gives each node there, with whether it is its tail that is meant.
    """
    deletions = {
        name
        for changes in root.iterchildren(names.TRACKED_CHANGES)
        for region in changes.iterfind(f"*[{TEXT}deletion]")
        for name in (region.get(TEXT + "id"), region.get(names.XML + "id"))
    }
    starts = root.iter(names.CHANGE_START) if deletions else ()
    if not any(start.get(names.CHANGE_ID) in deletions for start in starts):
        return set()
    deleted: set[tuple[Element, bool]] = set()
    opened: set[str | None] = set()
    for event, node in etree.iterwalk(root, events=("start", "end")):
        if node.tag == names.CHANGE_START and node.get(names.CHANGE_ID) in deletions:
            opened.add(node.get(names.CHANGE_ID))
        elif node.tag == names.CHANGE_END:
            opened.discard(node.get(names.CHANGE_ID))
        if opened and (event == "end" or node.tag not in CHANGES):
            deleted.add((node, event == "end"))
    return deleted
