"""Finds the point in a part's bytes that lies between two characters of a paragraph."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.source import Paragraph

RUN = b"w:r"
INSERTIONS = {b"w:ins", b"w:moveTo"}

_CONTAINER = re.compile(
    rb"<(/?)(w:(?:r|ins|moveTo|hyperlink|sdt|smartTag|customXml|fldSimple|dir|bdo|ruby)|mc:AlternateContent)"
    + markup.TAG_REST
)
_TEXT = markup.opening(b"w:t")
_TYPED_MARK = re.compile(rb"<w:(?:foot|end)noteReference[^>]*customMarkFollows\s*=\s*.(?:1|true|on)")
_NOTHING = re.compile(rb"\s*(?:<w:lastRenderedPageBreak\s*/>\s*)?")


@dataclass(slots=True, eq=False)
class Node:
    """A run, or an element that holds runs."""

    name: bytes
    start: int
    inner: int
    close: int
    end: int
    parent: "Node | None"

    def lineage(self) -> list["Node"]:
        """Returns this node and those around it, from the innermost."""
        return [self, *self.parent.lineage()] if self.parent else [self]


class Point(NamedTuple):
    """A place in a part at which markup can be added."""

    position: int
    within: Node | None = None  # a run only if that has content on both sides
    text: int = 0  # where the w:t starts that has characters on both sides

    def outside_insertions(self) -> "Point":
        """Returns the same point among the characters, but outside any insertion at whose edge it is."""
        node = self.within
        if node and node.name in INSERTIONS and self.position in (node.inner, node.close):
            return Point(
                node.start if self.position == node.inner else node.end, node.parent
            ).outside_insertions()
        return self


def content_start(data: bytes, inner: int, properties: bytes) -> int:
    """Returns the position after the w:pPr or w:rPr that a paragraph or run may begin with."""
    tag = markup.opening(properties).match(data, data.find(b"<", inner))
    return markup.extent(data, tag.start()).end if tag else inner


def atom_offsets(paragraph: Paragraph) -> list[int]:
    """Returns where each atom starts in the paragraph's text, and where the last ends."""
    return [0, *accumulate(len(markup.text(raw)) for raw in paragraph.pieces)]


class Layout:
    """The runs of a paragraph, and the elements around them."""

    def __init__(self, paragraph: Paragraph) -> None:
        self.paragraph, self.data = paragraph, paragraph.part.data
        self.positions = paragraph.positions
        self.offsets = atom_offsets(paragraph)
        self._nodes = _outline(self.data, paragraph.start, paragraph.close)
        self._starts = [node.start for node in self._nodes]
        self._byte_offsets: dict[int, list[int]] = {}

    def atom_at(self, offset: int) -> int:
        return bisect_right(self.offsets, offset) - 1

    def before(self, offset: int) -> Point:
        """Returns the point just before this character of the block's text."""
        return self._in_atom(self.atom_at(offset), offset, after=False)

    def after(self, offset: int) -> Point:
        return self._in_atom(self.atom_at(offset), offset + 1, after=True)

    def around(self, position: int) -> list[Node]:
        """Returns the nodes that hold the position, from the innermost."""
        index = bisect_left(self._starts, position) - 1
        return [node for node in self._nodes[index].lineage() if position < node.end] if index >= 0 else []

    def runs(self, start: int, end: int) -> list[Node]:
        """Returns the runs that start in this stretch."""
        nodes = self._nodes[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        return [node for node in nodes if node.name == RUN]

    def indivisible(self, position: int) -> Node | None:
        """Returns the ruby text or the emoji with alternatives that holds the position, if one does."""
        nodes = self.around(position)
        inside_runs = (node for node in reversed(nodes) if node.parent and node.parent.name == RUN)
        return next(inside_runs, None)

    def note_reference(self, atom: int) -> int | None:
        """Returns where the reference starts, if the atom is the mark that an author typed for a note."""
        start = self.positions[atom - 1] if atom else self.paragraph.start
        found = _TYPED_MARK.search(self.data, start, self.positions[atom])
        return found.start() if found else None

    def between_elements(self, position: int) -> Point:
        """Returns the point at a position between two tags; outside the run, if it is at an edge of one."""
        node = next(iter(self.around(position)), None)
        if node and node.name == RUN:
            if _NOTHING.fullmatch(self.data, content_start(self.data, node.inner, b"w:rPr"), position):
                return Point(node.start, node.parent)
            if _NOTHING.fullmatch(self.data, position, node.close):
                return Point(node.end, node.parent)
        return Point(position, node)

    def _in_atom(self, atom: int, offset: int, *, after: bool) -> Point:
        position, data = self.positions[atom], self.data
        if whole := self.indivisible(position):
            return self.between_elements(whole.end if after else whole.start)
        if self.offsets[atom] < offset < self.offsets[atom + 1] and (tag := _TEXT.match(data, position)):
            inside = tag.end() + self._byte_offset(atom, offset - self.offsets[atom])
            return Point(inside, next(iter(self.around(position)), None), position)
        if not after:
            return self.between_elements(position)
        if data.startswith(b"<w:fldChar", position):  # a check box shows as its whole field
            field = self.paragraph.part.fields.at(position)
            position = field.end if field and field.end < self.paragraph.close else position
        return self.between_elements(markup.extent(data, position).end)

    def _byte_offset(self, atom: int, characters: int) -> int:
        raw = self.paragraph.pieces[atom]
        if len(raw) == self.offsets[atom + 1] - self.offsets[atom]:
            return characters
        if atom not in self._byte_offsets:
            self._byte_offsets[atom] = [0, *accumulate(map(len, markup.CHARACTER.findall(raw)))]
        return self._byte_offsets[atom][characters]


class Layouts:
    """The layouts of the paragraphs that one writer touches, each worked out once."""

    def __init__(self) -> None:
        self._known: dict[int, Layout] = {}

    def of(self, paragraph: Paragraph) -> Layout:
        if id(paragraph) not in self._known:
            self._known[id(paragraph)] = Layout(paragraph)
        return self._known[id(paragraph)]


def paragraph_start(data: bytes, paragraph: markup.Extent) -> Point:
    """Returns the point before a paragraph's content. In a <w:p/>, the patch must first `open` it."""
    empty = paragraph.inner == paragraph.close
    return Point(paragraph.inner if empty else content_start(data, paragraph.inner, b"w:pPr"))


def _outline(data: bytes, start: int, end: int) -> list[Node]:
    nodes: list[Node] = []
    current: Node | None = None
    for tag in _CONTAINER.finditer(data, start, end):
        if tag[1]:
            if current and current.name == tag[2]:
                current.close, current.end = tag.span()
                current = current.parent
        elif not tag[0].endswith(b"/>"):
            current = Node(tag[2], tag.start(), tag.end(), end, end, current)
            nodes.append(current)
    return nodes
