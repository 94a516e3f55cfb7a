"""Puts marks between the characters of a paragraph."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, pairwise, zip_longest
from operator import itemgetter
from typing import NamedTuple

from apostil.pipelines.formats.odf import inline
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.elements import Nodes, fill, spaces
from apostil.pipelines.formats.odf.inline import Piece
from apostil.pipelines.formats.package import Element

_SHOWN = re.compile(r"[ \t\r\n]+|.", re.DOTALL)  # the stored form of one character that is shown
_STORED_TEXT = {"text", "tail"}


class Order(IntEnum):
    """The order of the marks at one point, which puts an insertion into its comment's range and no other."""

    DELETION_END = 0
    APPENDED = 1
    END = 2
    START = 3
    PREPENDED = 4
    DELETION_START = 5


class Point(NamedTuple):
    """A place in a paragraph: the index of a piece, and an offset in its text."""

    piece: int
    offset: int


class Splicer:
    """Collects marks for one paragraph by the offsets of its original text, then puts them in at once."""

    def __init__(self, element: Element, pieces: list[Piece]) -> None:
        self.element = element
        # A paragraph that begins with no text gets an empty piece, which can take a mark.
        self.pieces = pieces if element.text else [Piece(element, "text", ""), *pieces]
        self.starts = [0, *accumulate(len(piece.text) for piece in self.pieces)]
        self._views: dict[bool, tuple[list[int], list[int]]] = {}
        self._marks: dict[int, dict[int, list[tuple[Order, Element]]]] = defaultdict(
            lambda: defaultdict(list)
        )

    def before(self, offset: int, *, hidden: bool = False) -> Point:
        """Returns the point just before a character of the visible or of the hidden text."""
        indexes, starts = self._view(hidden)
        if offset >= starts[-1]:
            last = indexes[-1] if indexes else 0
            return Point(last, len(self.pieces[last].text))
        at = bisect_right(starts, offset) - 1
        return Point(indexes[at], offset - starts[at])

    def after(self, offset: int, *, hidden: bool = False) -> Point:
        """Returns the point just after the character before the offset."""
        indexes, starts = self._view(hidden)
        if not offset:
            return self.before(0, hidden=hidden)
        at = bisect_left(starts, offset) - 1
        return Point(indexes[at], offset - starts[at])

    @cached_property
    def objects(self) -> dict[Element, Point]:
        """Where each note, shape or mark is."""
        return {
            piece.node: Point(index, 0) for index, piece in enumerate(self.pieces) if piece.slot == "object"
        }

    def between(self, start: Point, end: Point, *, hidden: bool) -> Iterator[tuple[int, int, int]]:
        """Yields each piece with text between two points, and from where to where."""
        for index in range(start.piece, end.piece + 1):
            piece = self.pieces[index]
            first = start.offset if index == start.piece else 0
            last = end.offset if index == end.piece else len(piece.text)
            if first < last and piece.hidden == hidden:
                yield index, first, last

    def mark(self, point: Point, order: Order, *marks: Element) -> None:
        index, offset = point
        piece = self.pieces[index]
        if piece.slot == "field" and 0 < offset < len(piece.text):  # a field holds nothing but its text
            offset = 0 if order == Order.START else len(piece.text)
        elif order in {Order.START, Order.END} and offset == len(piece.text):
            index, offset = self._past_collapsed_space(index)
        self._marks[index][offset] += ((order, mark) for mark in marks)

    def apply(self) -> None:
        """Puts the marks into the paragraph."""
        contents = [(self.pieces[index], self._content(index)) for index in sorted(self._marks)]
        for piece, items in reversed(contents):  # a piece is found by a node that comes before it
            if piece.slot == "text":
                fill(piece.node, items)
            elif piece.slot == "tail":
                fill(piece.node, items, after=piece.node)
            elif piece.node in items:
                at = items.index(piece.node)
                nodes.insert_before(piece.node, items[:at])
                nodes.insert_after(piece.node, items[at + 1 :])
            else:
                nodes.replace(piece.node, items)

    def _view(self, hidden: bool) -> tuple[list[int], list[int]]:
        if hidden not in self._views:
            indexes = [n for n, piece in enumerate(self.pieces) if piece.text and piece.hidden == hidden]
            self._views[hidden] = indexes, [0, *accumulate(len(self.pieces[n].text) for n in indexes)]
        return self._views[hidden]

    def _past_collapsed_space(self, index: int) -> Point:
        """Returns the end of a piece, or of the spaces that collapse into it, which a mark would show."""
        point = Point(index, len(self.pieces[index].text))
        if self.pieces[index].slot in _STORED_TEXT and self.pieces[index].text[-1:] in {" ", ""}:
            for later in range(index + 1, len(self.pieces)):
                piece = self.pieces[later]
                if piece.slot in _STORED_TEXT:
                    point = Point(later, 0)
                if piece.text or (piece.slot not in _STORED_TEXT and piece.node.tag not in inline.CHANGES):
                    break
        return point

    def _content(self, index: int) -> Nodes:
        piece, marks = self.pieces[index], self._marks[index]
        cuts = sorted({0, len(piece.text), *marks})
        items, parts = self._cut(piece, cuts)
        for start, part in zip_longest(cuts, parts):
            items += (mark for _, mark in sorted(marks.get(start, ()), key=itemgetter(0)))
            items += [] if part is None else [part]
        return items

    def _cut(self, piece: Piece, cuts: list[int]) -> tuple[Nodes, Nodes]:
        """Returns the piece as it is stored: what comes before its text, and what lies between the cuts."""
        if piece.slot not in _STORED_TEXT:
            if len(cuts) <= 2:
                return ([], [piece.node]) if piece.text else ([piece.node], [])
            ends = [*cuts[:-1], inline.spaces(piece.node)]
            return [], [spaces(end - start) for start, end in pairwise(ends)]
        stored: str = getattr(piece.node, piece.slot) or ""
        if len(stored) != len(piece.text):
            found = [match.start() for match in _SHOWN.finditer(stored)]
            found = [*found[len(found) - len(piece.text) :], len(stored)]
            cuts = [found[cut] for cut in cuts]
        return [stored[: cuts[0]]], [stored[start:end] for start, end in pairwise(cuts)]
