"""A workbook's formulas, with the copies of each gathered into rectangles."""

import string
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from apostil.pipelines.document import Block, Cell
from apostil.pipelines.document.a1 import Area, Formula

_WITHOUT_COORDINATES = str.maketrans("", "", string.ascii_uppercase + string.digits)


class FormulaRun(Struct, gc=False, array_like=True):
    """Cells that hold copies of one formula. `formula` and `value` are those of the top left one."""

    start: int  # the block of that cell
    sheet: int
    area: Area
    formula: str
    value: str | None  # as the sheet shows it; none where the file stores no result


class _Original:
    """The first cell with some formula. The formula is taken apart only if a neighbour may be a copy."""

    def __init__(self, cell: Cell, text: str) -> None:
        self._cell, self._text = cell, text
        self._parsed: Formula | None = None

    def is_copied_in(self, cell: Cell, text: str) -> bool:
        if self._parsed is None:
            if text.translate(_WITHOUT_COORDINATES) != self._text.translate(_WITHOUT_COORDINATES):
                return False
            self._parsed = Formula(self._text, self._cell.row, self._cell.column)
        return self._parsed.at(cell.row, cell.column) == text


class _Stretch(NamedTuple):
    """Copies of one formula side by side in a row."""

    original: _Original
    start: int
    block: Block
    cell: Cell
    right: list[int]  # the last column so far


def formula_runs(blocks: Iterable[tuple[int, Block]]) -> list[FormulaRun]:
    """Returns the formulas among blocks that come with their indexes, in the order of their first cells."""
    stretches: list[_Stretch] = []
    latest: dict[int, tuple[int, int, _Original]] = {}  # by column: the sheet and row of its last formula
    for index, block in blocks:
        if not (cell := block.cell) or not (text := cell.formula):
            continue
        sheet, row, column = cell.table, cell.row, cell.column
        left = stretches[-1] if stretches else None
        if left and (left.right[0] + 1 != column or left.cell.row != row or left.cell.table != sheet):
            left = None
        above = latest.get(column)
        if above and above[1] == row - 1 and above[0] == sheet and above[2].is_copied_in(cell, text):
            original = above[2]
        elif left and left.original.is_copied_in(cell, text):
            original = left.original
        else:
            original = _Original(cell, text)
        latest[column] = sheet, row, original
        if left and left.original is original:
            left.right[0] = column
        else:
            stretches.append(_Stretch(original, index, block, cell, [column]))
    return _stacked(stretches)


def _stacked(stretches: list[_Stretch]) -> list[FormulaRun]:
    """Joins each stretch to the one right above it, if that has the same formula and columns."""
    firsts: list[tuple[_Stretch, list[int]]] = []  # with the last row so far
    growing: dict[tuple[_Original, int, int], list[int]] = {}
    for stretch in stretches:
        cell = stretch.cell
        key = stretch.original, cell.column, stretch.right[0]
        if (bottom := growing.get(key)) and bottom[0] == cell.row - 1:
            bottom[0] = cell.row
        else:
            growing[key] = [cell.row]
            firsts.append((stretch, growing[key]))
    return [
        run_from(start, block, Area(cell.row, cell.column, bottom[0], right[0]))
        for (_, start, block, cell, right), bottom in firsts
    ]


def run_from(index: int, block: Block, area: Area) -> FormulaRun:
    """Returns the run whose top left cell is this block."""
    assert block.cell
    assert block.cell.formula
    stored = block.cell.value is not None or block.text not in {"", block.cell.formula}
    return FormulaRun(index, block.cell.table, area, block.cell.formula, block.text if stored else None)
