"""Keeps the rows of a spreadsheet out of its tree, which would take ten times their size in memory.

Each stretch of rows is folded into one stand-in row. The reader parses one stretch at a time, the writer
unfolds only those that change, and the rest are saved as the bytes that they were.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from lxml import etree

from apostil.pipelines.formats.odf import grid
from apostil.pipelines.formats.odf.names import DRAW, ROW, ROWS_REPEATED, TABLE
from apostil.pipelines.formats.odf.ods import markup
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element, parse, serialize

_FOLD = "apostil-fold"
_STYLE = TABLE + "style-name"
_STRETCH_BYTES = 16 * 1024
_OPENING, _CLOSING = b"<table:table-row", b"</table:table-row>"
_FIRST_ROW = re.compile(_OPENING + rb"[\s>]")
_LAST_ROW_END = re.compile(_CLOSING + rb"(?!\s*" + _FIRST_ROW.pattern + rb")")
_STAND_IN = re.compile(_OPENING + rf' {_FOLD}="(\d+)"[^>]*/>'.encode())
_DECLARATION = re.compile(rb"!(?<=<!)")  # or a comment; the rare sign comes first, for speed
_OTHER_ENCODING = re.compile(rb"<\?xml[^>]*encoding\s*=\s*.(?!utf-8)\w", re.IGNORECASE)


class Folds:
    """The tree of a spreadsheet's content, with a stand-in for each stretch of rows."""

    def __init__(self, content: bytes) -> None:
        self._stretches = _stretches(content)
        self._content = memoryview(content if self._stretches else b"")
        self._styles: dict[Element, Counter[str | None]] = {}
        self._empty_rows: dict[str, tuple[int, Element]] = {}  # by the markup of their attributes
        self._openings = cache(_opening)
        frame: list[bytes | memoryview] = []
        done = 0
        for index, (start, end) in enumerate(self._stretches):
            frame += self._content[done:start], _OPENING + f' {_FOLD}="{index}"/>'.encode()
            done = end
        self.root = parse(b"".join([*frame, self._content[done:]]) if frame else content)
        if frame and self.root.find(f".//{DRAW}*//{ROW}") is not None:  # a table in a shape
            self.root, self._stretches = parse(content), []

    def rows(self, table: Element) -> grid.Repeats:
        """Yields all rows."""
        for first, count, row, content in self.written_rows(table):
            yield first, count, row if content is None else self.parsed_row(table, row, content)

    def written_rows(self, table: Element) -> Iterator[tuple[int, int, Element, str | None]]:
        """Yields all rows, a folded one if possible as an empty element and the markup of its cells.

        Each stand-in learns how many rows it stands for, and of which styles.
        """
        position = 1
        is_usual = bool(self._stretches) and markup.has_usual_prefixes(table.nsmap)
        for _, repeats, row in grid.rows(table):
            if row.get(_FOLD) is None:
                yield position, repeats, row, None
                position += repeats
                continue
            start, counts = position, Counter[Element]()
            folded = (is_usual and self._cut(row)) or [
                (n, one, None) for _, n, one in grid.rows(self._parsed(row))
            ]
            for count, one, content in folded:
                yield position, count, one, content
                position += count
                counts[one] += count
            styles = self._styles[row] = Counter()
            for one in filter(grid.is_shown, counts):
                styles[one.get(_STYLE)] += counts[one]
            row.set(ROWS_REPEATED, str(position - start))

    def parsed_row(self, table: Element, row: Element, content: str) -> Element:
        """Returns the element of a row that `written_rows` gave as markup."""
        parsed = parse(
            b"".join([self._openings(table), _OPENING, b">", content.encode(), _CLOSING, b"</rows>"])
        )[0]
        parsed.attrib.update(row.attrib)
        return parsed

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
                self._unfold(row)
            while wanted and wanted[-1] < first + count:
                wanted.pop()

    def unfold_all(self) -> None:
        for row in self.root.findall(f".//{ROW}[@{_FOLD}]"):
            self._unfold(row)

    def mentions(self, markup: bytes) -> bool:
        """Returns false if the content, as it was read, certainly does not have this markup."""
        return not self._stretches or re.search(re.escape(markup), self._content) is not None

    def content(self) -> bytes:
        if not self._stretches:
            return serialize(self.root)
        pieces: list[bytes | memoryview] = [*_STAND_IN.split(serialize(self.root))]
        pieces[1::2] = [self._stretch(int(number)) for number in pieces[1::2]]
        return b"".join(pieces)

    def _unfold(self, stand_in: Element) -> None:
        for folded in list(self._parsed(stand_in)):
            stand_in.addprevious(folded)
        next(stand_in.iterancestors()).remove(stand_in)

    def _stretch(self, number: int) -> memoryview:
        return self._content[slice(*self._stretches[number])]

    def _parsed(self, stand_in: Element) -> Element:
        return parse(b"".join([_opening(stand_in), self._stretch(int(stand_in.get(_FOLD, ""))), b"</rows>"]))

    def _cut(self, stand_in: Element) -> Sequence[tuple[int, Element, str | None]]:
        """Returns each row of a stretch with its count and content; none if any begins in another way."""
        try:
            written = str(self._stretch(int(stand_in.get(_FOLD, ""))), "utf-8")
        except UnicodeDecodeError:
            return []
        found = []
        for one in written.split(_CLOSING.decode())[:-1]:
            if not (tag := markup.ROW.match(one)):
                return []
            if tag[1] not in self._empty_rows:
                row = stand_in.makeelement(ROW, markup.attributes(tag[1]))
                self._empty_rows[tag[1]] = number(row.get(ROWS_REPEATED)) or 1, row
            found.append((*self._empty_rows[tag[1]], one[tag.end() :]))
        return found


def _opening(element: Element) -> bytes:
    """Returns a start tag that declares the namespaces of an element."""
    return etree.tostring(etree.Element("rows", nsmap=element.nsmap)).removesuffix(b"/>") + b">"


def _stretches(content: bytes) -> list[tuple[int, int]]:
    """Returns where each stretch of rows begins and ends; none where a search for tags could go wrong."""
    if (
        _OTHER_ENCODING.match(content)
        or (b"!" in content and _DECLARATION.search(content))
        or _FOLD.encode() in content
    ):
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
