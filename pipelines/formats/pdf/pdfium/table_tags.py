"""The tables that a page's structure tree names."""

import ctypes
from collections.abc import Iterable, Iterator
from ctypes import c_float
from itertools import repeat
from typing import NamedTuple

import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.pdfium import direct

_MAX_DEPTH = 40
_MAX_ELEMENTS = 100_000  # that are visited on one page; a damaged tree may name one many times
_MAX_SPAN = 200
_MAX_ATTRIBUTES = 8
_GROUPS = ("THead", "TBody", "TFoot")


class TaggedCell(NamedTuple):
    """A TD or TH element."""

    content: list[int]  # the marked-content ids in it
    rows: int = 1  # how many it spans
    columns: int = 1
    is_header: bool = False


TaggedTable = list[list[TaggedCell]]  # the rows that have content on the page


class TableTags:
    """A page's `Table` elements, but for those that only hold other tables in place."""

    def __init__(self, characters: int) -> None:
        """`characters` is the address of the page's text."""
        self.tables: list[TaggedTable] = []
        self._characters, self._budget = characters, _MAX_ELEMENTS
        self._has_inner = False

    def add(self, table: int) -> None:
        """Reads the element at this address, whose tree is open."""
        self._has_inner = False
        rows = [[self._cell(cell) for cell in self._children(row)] for row in self._rows(table)]
        if not self._has_inner:
            self.tables.append(rows)

    def content_ids(self, glyphs: Iterable[int]) -> Iterator[int]:
        """Yields the marked-content id of each glyph, or -1."""
        return map(direct.content_id, map(direct.object_of_character, repeat(self._characters), glyphs))

    def _children(self, element: int) -> list[int | None]:
        """Returns an element's children, with None for one that is content or has none on this page."""
        count = max(min(direct.count_of_element(element), self._budget), 0)
        self._budget -= count
        return list(map(direct.child_of_element, repeat(element), range(count)))

    def _rows(self, table: int) -> Iterator[int]:
        for child in filter(None, self._children(table)):
            kind = direct.kind_of_element(child)
            if kind == "TR":
                yield child
            elif kind in _GROUPS:
                yield from filter(None, self._children(child))

    def _cell(self, cell: int | None) -> TaggedCell:
        if not cell:
            return TaggedCell([])
        handle = ctypes.cast(cell, c.FPDF_STRUCTELEMENT)
        count = min(c.FPDF_StructElement_GetAttributeCount(handle), _MAX_ATTRIBUTES)
        attributes = [c.FPDF_StructElement_GetAttributeAtIndex(handle, index) for index in range(count)]
        spans = _span(attributes, b"RowSpan"), _span(attributes, b"ColSpan")
        return TaggedCell(list(self._content(cell, 0)), *spans, direct.kind_of_element(cell) == "TH")

    def _content(self, element: int, depth: int) -> Iterator[int]:
        for index, child in enumerate(self._children(element)):
            if not child:
                if (number := direct.content_id_of_child(element, index)) >= 0:
                    yield number
            elif direct.kind_of_element(child) == "Table":
                self._has_inner = True
            elif depth < _MAX_DEPTH:
                yield from self._content(child, depth + 1)


def _span(attributes: Iterable[object], name: bytes) -> int:
    number = c_float()
    for attribute in attributes:
        value = c.FPDF_StructElement_Attr_GetValue(attribute, name)
        if (
            value
            and c.FPDF_StructElement_Attr_GetNumberValue(value, number)
            and 1 <= number.value <= _MAX_SPAN
        ):
            return int(number.value)
    return 1
