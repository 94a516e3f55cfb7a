"""Counts the rows and columns of a table as it is read, and notes which cells are merged."""

import re
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import force_setattr, replace

from apostil.pipelines.document import Cell, Table
from apostil.pipelines.formats.docx import markup

_CONTINUES = {name: re.compile(b"<w:%b(?![^>]*restart)" % name) for name in (b"vMerge", b"hMerge")}


class CellFormat(NamedTuple):
    """What a w:tcPr says of a cell's place."""

    columns: int
    joins_above: bool
    joins_left: bool
    deleted: bool


@lru_cache(maxsize=1024)
def cell_format(properties: bytes) -> CellFormat:
    current = properties.partition(b"<w:tcPrChange")[0]
    return CellFormat(
        markup.number(current, b"w:gridSpan") or 1,
        bool(_CONTINUES[b"vMerge"].search(current)),
        bool(_CONTINUES[b"hMerge"].search(current)),
        b"<w:cellDel" in current,
    )


class OpenTable:
    """A table that is being read. It enters the document's list with its first row."""

    def __init__(self, parent: Cell | None, covered: bool, style: str) -> None:
        self.parent = parent
        self.style = style  # only if it may mark text
        self.index = -1
        self.name = self.row_name = ""
        self.nested = 0  # how many tables lie directly inside it
        self.cell = parent
        self.covered = self._all_covered = covered  # whether a merged cell hides the current one
        self._row = self._next_column = 0
        self._tops: dict[int, Cell] = {}  # by column, the latest cell that nothing covers
        self._left: Cell | None = None

    def begin(self, name: str, tables: list[Table]) -> None:
        self.index, self.name = len(tables), name
        tables.append(Table(name, self.parent))

    def next_row(self, properties: bytes, tables: list[Table]) -> None:
        self._row += 1
        self.row_name = f"{self.name}, row {self._row}"
        self._next_column, self._left = 1, None
        if b"<w:gridBefore" in properties:
            self._next_column += markup.number(properties, b"w:gridBefore") or 0
        if b"<w:tblHeader" in properties and markup.switch(properties, b"w:tblHeader"):
            table = tables[self.index]
            if table.header_rows == self._row - 1:  # Word repeats only the first rows
                tables[self.index] = replace(table, header_rows=self._row)

    def next_cell(self, form: CellFormat) -> None:
        """Moves on a cell. A merged cell grows in place, as its blocks hold it before its size is known."""
        column = self._next_column
        self._next_column += form.columns
        self.cell = Cell(self.index, self._row, column, None, None, False, 1, form.columns)
        self.covered = self._all_covered
        if form.joins_left and (left := self._left):
            self.covered = True
            if left.row == self._row:
                force_setattr(left, "columns", self._next_column - left.column)
        elif form.joins_above and (top := self._tops.get(column)) and top.row + top.rows == self._row:
            self.covered, self._left = True, top
            force_setattr(top, "rows", top.rows + 1)
        else:
            self._tops[column] = self._left = self.cell
