"""Puts marks between the characters of a paragraph, and takes deleted characters out of it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from apostil.pipelines.formats.odf import inline
from apostil.pipelines.formats.odf.elements import Content, fill, spaces
from apostil.pipelines.formats.odf.inline import Run
from apostil.pipelines.formats.package import Element

_SHOWN = re.compile(r"[ \t\r\n]+|.", re.DOTALL)  # the stored form of one character that is shown
_STORED_TEXT = {"text", "tail"}
Deleted = Callable[[Run, str | Element], Element]  # records that a piece of a run is deleted; gives its mark


class Order(IntEnum):
    """Of the marks at one point, so that an insertion lies inside its comment's range and no other."""

    APPENDED = 0
    END = 1
    START = 2
    PREPENDED = 3


class Point(NamedTuple):
    run: int
    offset: int


class Paragraph:
    """Collects the changes to one paragraph by the offsets of its original text, then makes them at once."""

    def __init__(self, element: Element, runs: list[Run]) -> None:
        self.element = element
        self.runs = runs if element.text else [Run(element, "text", ""), *runs]  # so that it can take a mark
        self.starts = [0, *accumulate(len(run.text) for run in self.runs)]
        self.edited = self._after_change = False
        self._views: dict[bool, tuple[list[int], list[int]]] = {}
        self._marks: dict[int, dict[int, list[tuple[Order, Content]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._deletions: dict[int, dict[int, int]] = defaultdict(dict)

    def before(self, offset: int, *, hidden: bool = False) -> Point:
        """Just before a character of the visible or of the hidden text."""
        indexes, starts = self._view(hidden)
        if offset >= starts[-1]:
            last = indexes[-1] if indexes else 0
            return Point(last, len(self.runs[last].text))
        at = bisect_right(starts, offset) - 1
        return Point(indexes[at], offset - starts[at])

    def after(self, offset: int, *, hidden: bool = False) -> Point:
        """Just after the character before the offset."""
        indexes, starts = self._view(hidden)
        if not offset:
            return self.before(0, hidden=hidden)
        at = bisect_left(starts, offset) - 1
        return Point(indexes[at], offset - starts[at])

    @cached_property
    def objects(self) -> dict[Element, Point]:
        """Where each note, shape or mark is."""
        return {run.node: Point(index, 0) for index, run in enumerate(self.runs) if run.slot == "object"}

    def between(self, start: Point, end: Point) -> Iterator[tuple[int, int, int]]:
        """Each run with text between two points, and from where to where."""
        for index in range(start.run, end.run + 1):
            run = self.runs[index]
            first = start.offset if index == start.run else 0
            last = end.offset if index == end.run else len(run.text)
            if first < last and run.hidden == self.runs[start.run].hidden:
                yield index, first, last

    def mark(self, point: Point, order: Order, items: Content) -> None:
        index, offset = point
        run = self.runs[index]
        if run.slot == "field" and 0 < offset < len(run.text):  # a field holds nothing but its text
            offset = 0 if order == Order.START else len(run.text)
        elif order in {Order.START, Order.END} and offset == len(run.text):
            index, offset = self._past_collapsed_space(index)
        self._marks[index][offset].append((order, items))

    def delete(self, run: int, start: int, end: int) -> None:
        self._deletions[run][start] = end

    def apply(self, deleted: Deleted) -> None:
        indexes = range(len(self.runs)) if self.edited else sorted(self._marks)
        contents = [(self.runs[index], self._content(index, deleted)) for index in indexes]
        for run, items in reversed(contents):  # a run is found by a node that comes before it
            if run.slot == "deleted":
                continue
            if run.slot == "text":
                fill(run.node, items)
            elif run.slot == "tail":
                fill(run.node, items, after=run.node)
            elif items != [run.node]:
                _replace(run.node, items)

    def _view(self, hidden: bool) -> tuple[list[int], list[int]]:
        if hidden not in self._views:
            indexes = [n for n, run in enumerate(self.runs) if run.text and run.hidden == hidden]
            self._views[hidden] = indexes, [0, *accumulate(len(self.runs[n].text) for n in indexes)]
        return self._views[hidden]

    def _past_collapsed_space(self, index: int) -> Point:
        """A comment's mark between a space and the spaces that collapse into it would make those show."""
        point = Point(index, len(self.runs[index].text))
        if self.runs[index].slot in _STORED_TEXT and self.runs[index].text[-1:] in {" ", ""}:
            for later in range(index + 1, len(self.runs)):
                run = self.runs[later]
                if run.slot in _STORED_TEXT:
                    point = Point(later, 0)
                if run.text or (run.slot not in _STORED_TEXT and run.node.tag not in inline.CHANGES):
                    break
        return point

    def _content(self, index: int, deleted: Deleted) -> Content:
        run, marks, deletions = self.runs[index], self._marks.get(index, {}), self._deletions.get(index, {})
        cuts = sorted({0, len(run.text), *marks, *deletions, *deletions.values()})
        items, pieces = self._pieces(run, cuts)
        deleting = 0
        for start, piece in zip_longest(cuts, pieces):
            for order, marked in sorted(marks.get(start, ()), key=lambda mark: mark[0]):
                items += marked
                self._after_change |= order in {Order.APPENDED, Order.PREPENDED}
            deleting = max(deleting, deletions.get(start, 0))
            if piece is None:
                break
            if start < deleting:
                items.append(deleted(run, piece))
            elif self._after_change and isinstance(piece, str) and piece.startswith(" "):
                items += spaces(1), piece[1:]  # it might collapse, now or when the change is settled
            else:
                items.append(piece)
            self._after_change = start < deleting
        return items

    def _pieces(self, run: Run, cuts: list[int]) -> tuple[Content, Content]:
        """The run as it is stored: what comes before its text, and what lies between the cuts."""
        if run.slot not in _STORED_TEXT:
            if len(cuts) <= 2:
                return ([], [run.node]) if run.text else ([run.node], [])
            ends = [*cuts[:-1], inline.spaces(run.node)]
            return [], [spaces(end - start) for start, end in pairwise(ends)]
        stored: str = getattr(run.node, run.slot) or ""
        if self.edited:  # a change could bring collapsed white space to light
            stored = inline.COLLAPSED.sub(
                " ", stored if run.text.startswith(" ") else stored.lstrip(" \t\r\n")
            )
        if len(stored) != len(run.text):
            found = [match.start() for match in _SHOWN.finditer(stored)]
            found = [*found[len(found) - len(run.text) :], len(stored)]
            cuts = [found[cut] for cut in cuts]
        return [stored[: cuts[0]]], [stored[start:end] for start, end in pairwise(cuts)]


def _replace(node: Element, items: Content) -> None:
    parent, previous, tail = next(node.iterancestors()), node.getprevious(), node.tail or ""
    lead = parent.text if previous is None else previous.tail
    node.tail = None
    parent.remove(node)
    fill(parent, [lead or "", *items, tail], after=previous)
