"""Keeps the rows of a spreadsheet out of its tree, which would take ten times their size in memory.

Each stretch of rows is folded into one stand-in row. The reader parses one stretch at a time, the writer
unfolds only those that get a note, and the rest are saved as the bytes that they were.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from lxml import etree

from apostil.pipelines.formats.odf import grid
from apostil.pipelines.formats.odf.names import DRAW, ROW, ROWS_REPEATED, TABLE
from apostil.pipelines.formats.package import Element, parse, serialize

_FOLD = "apostil-fold"
_STYLE = TABLE + "style-name"
_STRETCH_BYTES = 64 * 1024
_OPENING, _CLOSING = b"<table:table-row", b"</table:table-row>"
_FIRST_ROW = re.compile(_OPENING + rb"[\s>]")
_LAST_ROW_END = re.compile(_CLOSING + rb"(?!\s*" + _FIRST_ROW.pattern + rb")")
_STAND_IN = re.compile(_OPENING + rf' {_FOLD}="(\d+)"[^>]*/>'.encode())
_OTHER_ENCODING = re.compile(rb"<\?xml[^>]*encoding\s*=\s*.(?!utf-8)\w", re.IGNORECASE)


class Folds:
    """The tree of a spreadsheet's content, with a stand-in for each stretch of rows."""

    def __init__(self, content: bytes) -> None:
        self._stretches = _stretches(content)
        self._content = memoryview(content if self._stretches else b"")
        self._styles: dict[Element, Counter[str | None]] = {}
        frame: list[bytes | memoryview] = []
        done = 0
        for number, (start, end) in enumerate(self._stretches):
            frame += self._content[done:start], _OPENING + f' {_FOLD}="{number}"/>'.encode()
            done = end
        self.root = parse(b"".join([*frame, self._content[done:]]) if frame else content)
        if frame and self.root.find(f".//{DRAW}*//{ROW}") is not None:  # a table in a shape
            self.root, self._stretches = parse(content), []

    def rows(self, table: Element) -> grid.Repeats:
        """Yields all rows. Each stand-in learns how many it stands for, and of which styles."""
        position = 1
        for _, repeats, row in grid.rows(table):
            if row.get(_FOLD) is None:
                yield position, repeats, row
                position += repeats
                continue
            start = position
            styles = self._styles[row] = Counter()
            for _, count, folded in grid.rows(self._parsed(row)):
                yield position, count, folded
                position += count
                if grid.is_shown(folded):
                    styles[folded.get(_STYLE)] += count
            row.set(ROWS_REPEATED, str(position - start))

    def shown_styles(self, element: Element, count: int) -> Mapping[str | None, int]:
        """Returns how many of the visible rows or columns that an element stands for have each style."""
        if element in self._styles:
            return self._styles[element]
        return {element.get(_STYLE): count} if grid.is_shown(element) else {}

    def unfold(self, table: Element, rows: Iterable[int]) -> None:
        """Puts the stretches that hold these rows into the tree."""
        wanted = sorted(rows, reverse=True)
        for first, count, row in list(grid.rows(table)):
            if wanted and wanted[-1] < first + count and row.get(_FOLD) is not None:
                for folded in list(self._parsed(row)):
                    row.addprevious(folded)
                next(row.iterancestors()).remove(row)
            while wanted and wanted[-1] < first + count:
                wanted.pop()

    def content(self) -> bytes:
        if not self._stretches:
            return serialize(self.root)
        pieces: list[bytes | memoryview] = [*_STAND_IN.split(serialize(self.root))]
        pieces[1::2] = [self._stretch(int(number)) for number in pieces[1::2]]
        return b"".join(pieces)

    def _stretch(self, number: int) -> memoryview:
        return self._content[slice(*self._stretches[number])]

    def _parsed(self, stand_in: Element) -> Element:
        opening = etree.tostring(etree.Element("rows", nsmap=stand_in.nsmap)).removesuffix(b"/>")
        return parse(b"".join([opening, b">", self._stretch(int(stand_in.get(_FOLD, ""))), b"</rows>"]))


def _stretches(content: bytes) -> list[tuple[int, int]]:
    """Returns where each stretch of rows begins and ends; none where a search for tags could go wrong."""
    if _OTHER_ENCODING.match(content) or b"<!" in content or _FOLD.encode() in content:
        return []
    found: list[tuple[int, int]] = []
    end = last = 0
    while first := _FIRST_ROW.search(content, end):
        start = first.start()
        if last <= start:
            last = closing.end() if (closing := _LAST_ROW_END.search(content, start)) else start
        cut = content.find(_CLOSING, start + _STRETCH_BYTES, last)
        end = last if cut < 0 else cut + len(_CLOSING)
        if end == start or content.count(_OPENING, start, end) != content.count(_CLOSING, start, end):
            return []  # a table inside a cell, or a row without an end tag
        found.append((start, end))
    return found
