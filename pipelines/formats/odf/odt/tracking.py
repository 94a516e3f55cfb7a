"""Writes replacements as tracked changes."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.editing.splicing import Order, Point, Splicer
from apostil.pipelines.formats.odf.elements import Nodes, Signature, fill, new, spelled
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.inline import Piece
from apostil.pipelines.formats.odf.names import (
    CHANGE_END,
    CHANGE_ID,
    CHANGE_START,
    OFFICE,
    TEXT,
    XML,
    H,
    P,
)
from apostil.pipelines.formats.odf.odt import protection
from apostil.pipelines.formats.package import Element

_REGION = TEXT + "changed-region"
_PARAGRAPH_STYLE = names.STYLE_NAME, TEXT + "outline-level"


class TextRange(NamedTuple):
    paragraph: Splicer
    start: Point
    end: Point


class TextEdit(NamedTuple):
    """Deletes the ranges and the paragraph ends between them, and inserts the text after the last."""

    ranges: Sequence[TextRange]
    text: str
    order: Order


class Tracker:
    def __init__(self, file: OdfFile, signature: Signature) -> None:
        self.file, self.body, self.signature = file, file.body, signature
        self._joined: set[Element] = set()  # the paragraphs whose end is deleted
        self._pending_pieces: dict[Splicer, set[int]] = {}

    def obstacle(self, change: TextEdit) -> str:
        """Returns why the change cannot be tracked, if it cannot."""
        elements = [text_range.paragraph.element for text_range in change.ranges]
        if next(elements[-1].iterancestors(TEXT + "index-body"), None) is not None:
            return (
                "The words are in a table of contents or an index, which is written anew when it is updated."
            )
        if guard := protection.guard(self.file, elements[-1]):
            return f"The words are in a protected {guard}."
        if not all(self._can_join(first, second) for first, second in pairwise(elements)):
            return "The words run across paragraphs that could not be parted again as they were."
        return next(filter(None, map(self._obstacle_in, change.ranges)), "")

    def track(self, change: TextEdit, style: str | None) -> None:
        """Marks the edit. `style` is for new text that is not to look like the text that it follows."""
        for paragraph, start, end in change.ranges:
            paragraph.edited = True
            for piece, first, last in paragraph.between(start, end):
                paragraph.delete(piece, first, last)
        self._joined.update(text_range.paragraph.element for text_range in change.ranges[:-1])
        if change.text:
            name = {CHANGE_ID: self._record(TEXT + "insertion")}
            items = spelled(change.text)
            if style:
                items = [fill(new(names.SPAN, {names.STYLE_NAME: style}), items)]
            inserted = [new(CHANGE_START, name), *items, new(CHANGE_END, name)]
            change.ranges[-1].paragraph.mark(change.ranges[-1].end, change.order, inserted)

    def deleted(self, piece: Piece, part: str | Element) -> Element:
        """Records that a part of a piece is deleted, with its formatting, and returns its mark."""
        items: Nodes = spelled(part) if isinstance(part, str) else [_like(part)]
        *wrappers, paragraph = _holders(piece)
        for wrapper in wrappers:
            items = [fill(_like(wrapper), items)]
        return self._deletion(fill(_styled_like(paragraph), items))

    def join_paragraphs(self) -> None:
        """Deletes paragraph ends. It comes last, since it moves the pieces of one paragraph into another."""
        paragraphs = [p for p in self.body.iter(P, H) if p in self._joined] if self._joined else []
        for first in reversed(paragraphs):
            second = next(first.itersiblings())
            mark = self._deletion(_styled_like(first), _styled_like(second))
            mark.tail = second.text
            first.extend([mark, *second])
            next(second.iterancestors()).remove(second)

    def _obstacle_in(self, text_range: TextRange) -> str:
        paragraph, start, end = text_range
        touched = [index for index, _, _ in paragraph.between(start, end)]
        for index in touched or [end.piece]:
            piece = paragraph.pieces[index]
            if index in self._pending(paragraph):
                return "The words are part of a pending change."
            if piece.slot == "field" and (touched or 0 < end.offset < len(piece.text)):
                return "The words are in a field that is recalculated."
            if any(holder.tag not in {names.SPAN, names.LINK, P, H} for holder in _holders(piece)):
                return "The words are in a content control, ruby text or a field with metadata."
        return ""

    def _can_join(self, first: Element, second: Element) -> bool:
        only_styled = set(second.attrib) <= set(_PARAGRAPH_STYLE)  # an id, say, would be lost
        return (
            first.getnext() is second
            and first.tag == second.tag
            and only_styled
            and second not in self._begun_inside
        )

    def _pending(self, paragraph: Splicer) -> set[int]:
        if paragraph not in self._pending_pieces:
            depth = self._begun_inside.get(paragraph.element, 0)
            found = self._pending_pieces[paragraph] = set()
            for index, piece in enumerate(paragraph.pieces):
                if piece.slot == "object":
                    depth += (piece.node.tag == CHANGE_START) - (piece.node.tag == CHANGE_END)
                elif depth > 0:
                    found.add(index)
        return self._pending_pieces[paragraph]

    @cached_property
    def _begun_inside(self) -> dict[Element, int]:
        """The paragraphs that begin inside pending changes, and inside how many."""
        found, depth = {}, 0
        if self.body.find(names.TRACKED_CHANGES) is not None:
            for element in self.body.iter(P, H, CHANGE_START, CHANGE_END):
                depth += (element.tag == CHANGE_START) - (element.tag == CHANGE_END)
                if depth > 0:
                    found[element] = depth
        return found

    def _deletion(self, *paragraphs: Element) -> Element:
        return new(names.CHANGE, {CHANGE_ID: self._record(TEXT + "deletion", *paragraphs)})

    def _record(self, kind: str, *paragraphs: Element) -> str:
        name = next(self._names)
        region, change = new(_REGION, {XML + "id": name, TEXT + "id": name}), new(kind)
        change.extend([self.signature.change_info(), *paragraphs])
        region.append(change)
        self._list.append(region)
        return name

    @cached_property
    def _names(self) -> Iterator[str]:
        taken = {region.get(key) for region in self.body.iter(_REGION) for key in (XML + "id", TEXT + "id")}
        return (name for n in count(1) if (name := f"apostil-change-{n}") not in taken)

    @cached_property
    def _list(self) -> Element:
        found = self.body.find(names.TRACKED_CHANGES)
        if found is None:
            # Without this attribute, the list would switch on the recording of changes.
            found = new(names.TRACKED_CHANGES, {TEXT + "track-changes": "false"})
            self.body.insert(int(self.body[0].tag == OFFICE + "forms"), found)
        return found


def _holders(piece: Piece) -> list[Element]:
    """Returns the elements around a piece, from the innermost to its paragraph."""
    holders = [piece.node] if piece.slot == "text" else []
    for ancestor in piece.node.iterancestors():
        if holders and holders[-1].tag in {P, H}:
            break
        holders.append(ancestor)
    return holders


def _like(element: Element) -> Element:
    return new(str(element.tag), dict(element.attrib))


def _styled_like(paragraph: Element) -> Element:
    kept = {key: value for key in _PARAGRAPH_STYLE if (value := paragraph.get(key)) is not None}
    return new(str(paragraph.tag), kept)
