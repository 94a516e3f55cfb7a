"""Finds the elements of a sheet's cells, so that a writer can change them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Address, Area, Position
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.names import TABLE
from apostil.pipelines.formats.odf.ods.cells import MATRIX_COLUMNS, MATRIX_ROWS
from apostil.pipelines.formats.odf.ods.folds import Folds
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element


class Sheet:
    """One sheet of a spreadsheet that is being changed."""

    whole = Area(1, 1, LAST_ROW, LAST_COLUMN)

    def __init__(self, table: Element, folds: Folds) -> None:
        self.table, self.folds = table, folds
        self.name = table.get(TABLE + "name", "")
        self.is_protected = table.get(TABLE + "protected") == "true"

    def cells(self, positions: Iterable[Position]) -> dict[Position, Element]:
        """Returns an element for each cell that stands for no other. The sheet grows to hold them all."""
        columns = defaultdict(set)
        for row, column in positions:
            columns[row].add(column)
        cells: dict[Position, Element] = {}
        for row, element in self.rows(columns).items():
            found = cells_in(element, columns[row])
            cells |= {(row, column): cell for column, cell in found.items()}
        self._declare_columns(max((column for _, column in cells), default=0))
        return cells

    def rows(self, numbers: Iterable[int]) -> dict[int, Element]:
        """Returns an element for each row that stands for no other."""
        if not (wanted := set(numbers)):
            return {}
        self.folds.unfold(self.table, wanted)
        *_, (first, count, last) = (1, 0, None), *grid.rows(self.table)
        if (missing := max(wanted) - first - count + 1) > 0:
            added = repeated(names.ROW, names.ROWS_REPEATED, missing)
            added.append(new(names.CELL))
            self.table.append(added) if last is None else self._outermost(last).addnext(added)
        return grid.single_out(grid.rows(self.table), wanted, names.ROWS_REPEATED)

    def covering(self, row: int, column: int) -> Position:
        """Returns the merged cell that covers this one, or else this one."""
        return next((area.corner for area in self.merged if area.holds(row, column)), (row, column))

    @cached_property
    def merged(self) -> list[Area]:
        return self._spans(names.ROWS_SPANNED, names.COLUMNS_SPANNED)

    @cached_property
    def arrays(self) -> list[Area]:
        """The cells that each array formula fills."""
        return self._spans(MATRIX_ROWS, MATRIX_COLUMNS) if self.folds.mentions(b"number-matrix-") else []

    def _spans(self, rows: str, columns: str) -> list[Area]:
        found = []
        for row, _, element in self.folds.rows(self.table):
            for column, _, cell in grid.cells(element):
                down, across = cell.get(rows), cell.get(columns)
                if down or across:
                    found.append(
                        Area(row, column, row + (number(down) or 1) - 1, column + (number(across) or 1) - 1)
                    )
        return found

    def _declare_columns(self, needed: int) -> None:
        *_, (first, count, last) = (1, 0, None), *grid.columns(self.table)
        if last is not None and (missing := needed - first - count + 1) > 0:
            self._outermost(last).addnext(repeated(TABLE + "table-column", names.COLUMNS_REPEATED, missing))

    def _outermost(self, element: Element) -> Element:
        """Returns a row or column, or the outermost group that it is in."""
        return next(one for one in (element, *element.iterancestors()) if one.getparent() is self.table)


def cells_at(sheets: Sequence[Sheet], addresses: Iterable[Address]) -> dict[Address, Element]:
    """Returns an element for each of these cells that stands for no other."""
    by_sheet: dict[int, list[Position]] = defaultdict(list)
    for address in addresses:
        by_sheet[address.sheet].append(address.position)
    return {
        Address(index, *position): cell
        for index, positions in by_sheet.items()
        for position, cell in sheets[index].cells(positions).items()
    }


def cells_in(row: Element, columns: Iterable[int]) -> dict[int, Element]:
    """Returns an element for each of these cells of a row that stands for no other."""
    wanted = set(columns)
    if (missing := max(wanted) - sum(count for _, count, _ in grid.cells(row))) > 0:
        row.append(repeated(names.CELL, names.COLUMNS_REPEATED, missing))
    return grid.single_out(grid.cells(row), wanted, names.COLUMNS_REPEATED)


def repeated(tag: str, attribute: str, count: int) -> Element:
    return new(tag, {attribute: str(count)} if count > 1 else None)
