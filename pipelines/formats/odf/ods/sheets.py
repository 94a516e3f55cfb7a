"""Finds the elements of a sheet's cells, so that a writer can change them."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from apostil.pipelines.document.a1 import Area, Position
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.names import TABLE
from apostil.pipelines.formats.odf.ods.folds import Folds
from apostil.pipelines.formats.package import Element


class Sheet:
    """One sheet of a spreadsheet that is being changed."""

    def __init__(self, table: Element, folds: Folds) -> None:
        self.table, self.folds = table, folds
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
        found = []
        for row, _, element in self.folds.rows(self.table):
            for column, _, cell in grid.cells(element):
                down, across = grid.spanned(cell)
                if down * across > 1:
                    found.append(Area(row, column, row + down - 1, column + across - 1))
        return found

    def _declare_columns(self, needed: int) -> None:
        *_, (first, count, last) = (1, 0, None), *grid.columns(self.table)
        if last is not None and (missing := needed - first - count + 1) > 0:
            self._outermost(last).addnext(repeated(TABLE + "table-column", names.COLUMNS_REPEATED, missing))

    def _outermost(self, element: Element) -> Element:
        """Returns a row or column, or the outermost group that it is in."""
        return next(one for one in (element, *element.iterancestors()) if one.getparent() is self.table)


def cells_in(row: Element, columns: Iterable[int]) -> dict[int, Element]:
    """Returns an element for each of these cells of a row that stands for no other."""
    wanted = set(columns)
    if (missing := max(wanted) - sum(count for _, count, _ in grid.cells(row))) > 0:
        row.append(repeated(names.CELL, names.COLUMNS_REPEATED, missing))
    return grid.single_out(grid.cells(row), wanted, names.COLUMNS_REPEATED)


def repeated(tag: str, attribute: str, count: int) -> Element:
    return new(tag, {attribute: str(count)} if count > 1 else None)
