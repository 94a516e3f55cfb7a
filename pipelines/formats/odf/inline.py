"""The text of a paragraph, by OpenDocument's rules for white space, and where each piece is stored."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, takewhile
from typing import Literal

from lxml import etree
from msgspec import Struct

from apostil.pipelines.document import Link
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.names import DRAW, FO, LOEXT, STYLE, TEXT
from apostil.pipelines.formats.odf.objects import Objects, field_text
from apostil.pipelines.formats.odf.styles import Styles
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.symbol_fonts import SYMBOL_FONTS

COLLAPSED = re.compile(r"[ \t\r\n]+")
NOTE, HIDDEN_PARAGRAPH = TEXT + "note", TEXT + "hidden-paragraph"
FILLER = "\u200d"  # what LibreOffice tracks in a row that has no text
_MAX_SPACES = 200  # of one element, which could otherwise stand for gigabytes
_CHARACTERS = {names.TAB: "\t", names.LINE_BREAK: "\n", LOEXT + "tab": "\t"}
_CONTAINERS = {names.SPAN, names.LINK, LOEXT + "content-control"} | {
    TEXT + name for name in ("meta", "meta-field", "ruby", "ruby-base")
}
CHANGES = {names.CHANGE, names.CHANGE_START, names.CHANGE_END}
RANGE_MARKS = {*CHANGES, names.ANNOTATION, names.ANNOTATION_END}
_UNSHOWN = {TEXT + name for name in ("number", "ruby-text", "script", "execute-macro")} | {
    names.OFFICE + "event-listeners"
}
_OBJECTS = {NOTE, HIDDEN_PARAGRAPH, names.ANNOTATION, names.ANNOTATION_END}
BOOKMARKS = {  # white space collapses across these
    f"{TEXT}{name}{side}"
    for name in ("bookmark", "reference-mark", "toc-mark", "user-index-mark", "alphabetical-index-mark")
    for side in ("", "-start", "-end")
}
_HIDDEN_TEXT, _DISPLAY, _COUNT = TEXT + "hidden-text", TEXT + "display", TEXT + "c"
_FORM_FIELD = names.FIELD + "fieldmark"
_NOT_PLAIN = (
    names.SPACES,
    _HIDDEN_TEXT,
    _FORM_FIELD,
    DRAW + "*",
    *_CHARACTERS,
    *CHANGES,
    *_UNSHOWN,
    *_OBJECTS,
)
_COLLAPSING = {"text", "tail", "field"}
_SYMBOLS = re.compile("[\uf020-\uf0ff]")  # the codes of a symbol font
_CONTROLS = re.compile("[\x7f-\x9f]")


class Piece(Struct, gc=False):
    """The `text` or `tail` of a node, or an element: white space, a field, or an object without text."""

    node: Element
    slot: Literal["text", "tail", "character", "field", "object"]
    text: str
    hidden: bool = False
    deleted: str = ""  # the text that it had, if a deletion keeps it in place
    region: Element | None = None  # the record of that deletion


class Inline:
    """Reads the paragraphs under one root."""

    def __init__(self, root: Element, styles: Styles, objects: Objects | None = None) -> None:
        """Without `objects`, equations and form controls show no text."""
        self.root, self.styles, self.hiding, self._objects = root, styles, styles.hiding, objects
        self.regions = _regions(root)
        # The nodes of deletions that are kept in place, with whether a tail is meant, and their records.
        self.deleted = _deleted_in_place(root, self.regions)

    def deletion(self, mark: Element) -> Element | None:
        """Returns the record of the deletion that a change mark belongs to, if it belongs to one."""
        region = self.regions.get(mark.get(names.CHANGE_ID))
        return None if region is None else region.find(names.DELETION)

    def plain(self, paragraph: Element) -> str | None:
        """Returns the text of a paragraph that holds nothing else, as most do, without walking its pieces."""
        if paragraph in self._mixed:
            return None
        if len(paragraph):
            text = etree.tostring(paragraph, encoding=str, method="text", with_tail=False)
        else:
            text = paragraph.text or ""
        return None if "  " in text or not text.isprintable() else text.strip(" ")

    def text(self, paragraph: Element) -> str:
        """Returns all of a paragraph's text, hidden or not."""
        if not len(paragraph) and (text := paragraph.text) and text.isprintable() and "  " not in text:
            return text.strip(" ")
        return "".join([piece.text for piece in self.pieces(paragraph)]).rstrip(" ")

    def pieces(self, paragraph: Element) -> list[Piece]:
        """Returns a paragraph's pieces in order, each with the text that it shows."""
        pieces, after_space = self.stored(paragraph), True
        for piece in pieces:
            if piece.slot in _COLLAPSING:
                text = piece.text
                if "  " in text or not text.isprintable():
                    text = _CONTROLS.sub("\ufffd", COLLAPSED.sub(" ", text))
                    text = self._with_symbols(text, piece) if _SYMBOLS.search(text) else text
                piece.text = text = text.lstrip(" ") if after_space else text
                after_space = piece.slot != "field" and (text[-1] == " " if text else after_space)
            elif piece.text or piece.node.tag not in CHANGES:
                after_space = False
        if self.deleted:
            for piece in pieces:
                kept = piece.slot == "object" and piece.node.tag in RANGE_MARKS
                region = self.deleted.get((piece.node, piece.slot == "tail"))
                if region is not None and not kept:
                    piece.region = region
                    piece.deleted, piece.text = piece.text, ""
        return pieces

    def links(self, paragraph: Element) -> tuple[Link, ...]:
        """Returns the addresses outside the document to which a paragraph's visible words lead."""
        found: list[Link] = []
        end = 0
        for piece in self.pieces(paragraph) if paragraph in self.linked else ():
            start, end = end, end + len(piece.text) * (not piece.hidden)
            link = next((one for one in around(piece, paragraph) if one.tag == names.LINK), None)
            if start < end and link is not None and (target := address(link)):
                goes_on = found and (found[-1].end, found[-1].target) == (start, target)
                found.append(Link(found.pop().start if goes_on else start, end, target))
        return tuple(found)

    @cached_property
    def linked(self) -> set[Element]:
        """The paragraphs that have such links."""
        links = filter(address, self.root.iter(names.LINK))
        return {paragraph for link in links for paragraph in link.iterancestors(names.P, names.H)}

    def stored(self, paragraph: Element) -> list[Piece]:
        """Returns a paragraph's pieces in order, each with its text as the file has it."""
        pieces: list[Piece] = []
        self._collect(paragraph, pieces, hidden=self._hidden(paragraph, "paragraph", inherited=False))
        return pieces

    def _collect(self, parent: Element, pieces: list[Piece], *, hidden: bool) -> None:
        if text := parent.text:
            pieces.append(Piece(parent, "text", text, hidden))
        for child in parent:
            tag = child.tag
            if tag in _CONTAINERS:
                inner = self._hidden(child, "text", inherited=hidden) if self.hiding else hidden
                self._collect(child, pieces, hidden=inner)
            elif tag in _CHARACTERS:
                pieces.append(Piece(child, "character", _CHARACTERS[tag], hidden))
            elif tag == names.SPACES:
                pieces.append(Piece(child, "character", " " * min(spaces(child), _MAX_SPACES), hidden))
            elif not isinstance(tag, str) or tag in _UNSHOWN or tag in BOOKMARKS:
                pass
            elif tag == _FORM_FIELD:
                pieces.append(Piece(child, "field", field_text(child), hidden))
            elif self._objects and tag.startswith(DRAW) and (shown := self._objects.text(child)) is not None:
                pieces.append(Piece(child, "field", shown, hidden))
            elif tag in _OBJECTS or tag in CHANGES or tag.startswith(DRAW):
                pieces.append(Piece(child, "object", "", hidden))
            else:
                text = etree.tostring(child, encoding=str, method="text", with_tail=False)
                pieces.append(
                    Piece(child, "field", text, hidden or (tag == _HIDDEN_TEXT and is_hidden(child)))
                )
            if tail := child.tail:
                pieces.append(Piece(child, "tail", tail, hidden))

    def _with_symbols(self, text: str, piece: Piece) -> str:
        """Returns a piece's text with the codes of a symbol font as the signs that they show."""
        fonts = (
            self.styles.get("text" if one.tag in _CONTAINERS else "paragraph", one.get(names.STYLE_NAME), key)
            for one in around(piece, None)
            for key in (FO + "font-family", STYLE + "font-name")
        )
        # A font that is declared twice gets a digit after its name.
        font = re.sub(r"'|(?<=[a-z])\d+$", "", next(filter(None, fonts), "").lower())
        signs = SYMBOL_FONTS.get(font, {})
        return _SYMBOLS.sub(lambda code: signs.get(ord(code[0]) & 0xFF, code[0]), text)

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


def around(piece: Piece, paragraph: Element | None) -> Iterator[Element]:
    """Yields the elements that hold a piece, from the innermost and up to the paragraph."""
    holders = chain([piece.node] if piece.slot == "text" else [], piece.node.iterancestors())
    return takewhile(lambda one: one is not paragraph, holders)


def address(link: Element) -> str:
    """Returns where a link leads, unless that is in the document."""
    target = link.get(names.HREF, "").strip()
    return "" if target.startswith("#") else target


def _regions(root: Element) -> dict[str | None, Element]:
    """Returns the records of tracked changes by their names."""
    return {
        name: region
        for changes in root.iterchildren(names.TRACKED_CHANGES)
        for region in changes.iterchildren(names.CHANGED_REGION)
        for name in (region.get(TEXT + "id"), region.get(names.XML + "id"))
        if name
    }


def _deleted_in_place(
    root: Element, regions: dict[str | None, Element]
) -> dict[tuple[Element, bool], Element]:
    """Returns the deleted nodes that stay between two marks. Most deleted text lies in its record instead."""
    deletions = {name for name, region in regions.items() if region.find(names.DELETION) is not None}
    starts = root.iter(names.CHANGE_START) if deletions else ()
    if not any(start.get(names.CHANGE_ID) in deletions for start in starts):
        return {}
    deleted: dict[tuple[Element, bool], Element] = {}
    opened: dict[str | None, Element] = {}
    for event, node in etree.iterwalk(root, events=("start", "end")):
        if node.tag == names.CHANGE_START and node.get(names.CHANGE_ID) in deletions:
            opened[node.get(names.CHANGE_ID)] = regions[node.get(names.CHANGE_ID)]
        elif node.tag == names.CHANGE_END:
            opened.pop(node.get(names.CHANGE_ID), None)
        if opened:
            deleted[node, event == "end"] = next(reversed(opened.values()))
    return deleted
