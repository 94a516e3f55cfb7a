"""The sheets of a document by row and column, worked out once for all checks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from apostil.pipelines.calendar_names import months
from apostil.pipelines.document import Block, Cell, Span
from apostil.pipelines.document.a1 import Area, Formula, Position, references
from apostil.pipelines.steps.checks.context import CheckContext

_TOTAL = re.compile(r"total|\bsum\b|summe|gesamt|somme|average|\bmean\b|moyenne|durchschnitt", re.IGNORECASE)
YEAR = re.compile(r"(?:19|20)\d\d")
_MONTH_NAMES = {name[:length] for name in months("en", "fr", "de", "abbreviated") for length in (3, None)}
_MONTH = re.compile(rf"(?:{'|'.join(sorted(_MONTH_NAMES))})\b", re.IGNORECASE)
DIGITS = re.compile(r"[-(]?\d[\d,.]*\)?|[-\s]")
_LABELS_WITHIN, _TOP_CELLS = 30, 3


class RowOrColumn(NamedTuple):
    """A column (`down`) or a row. An index along it is the number of the row or column that crosses."""

    down: bool
    number: int

    def position(self, index: int) -> Position:
        """Returns the row and column of the cell at this index."""
        return (index, self.number) if self.down else (self.number, index)

    def beside(self, distance: int) -> "RowOrColumn":
        """Returns the parallel row or column at this distance."""
        return RowOrColumn(self.down, self.number + distance)

    def indexes(self, area: Area) -> range:
        """Returns the stretch of this row or column that the area covers."""
        rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
        along, across = (rows, columns) if self.down else (columns, rows)
        return along if self.number in across else range(0)


class Grid:
    """The cells of one sheet."""

    def __init__(self, name: str, blocks: Sequence[Block], start: int, end: int) -> None:
        self.name, self._blocks, self._start = name, blocks, start
        self.cells = [block.cell if block.story == "body" else None for block in blocks[start:end]]
        self.formulas = [cell for cell in self.cells if cell is not None and cell.formula]

    @cached_property
    def columns(self) -> dict[int, dict[int, Cell]]:
        columns: dict[int, dict[int, Cell]] = defaultdict(dict)
        for cell in self.cells:
            if cell is not None:
                columns[cell.column][cell.row] = cell
        return dict(columns)

    @cached_property
    def patterns(self) -> dict[Position, Formula]:
        """Each cell's formula, as one object for all its copies. Most copy a neighbour."""
        found: dict[Position, Formula] = {}
        known: dict[object, Formula] = {}
        for cell in self.formulas:
            row, column, text = cell.row, cell.column, cell.formula or ""
            formula = found.get((row - 1, column))
            if formula is None or formula.at(row, column) != text:
                formula = found.get((row, column - 1))
                if formula is None or formula.at(row, column) != text:
                    formula = Formula(text, row, column)
                    formula = known.setdefault(formula.pattern, formula)
            found[row, column] = formula
        return found

    @cached_property
    def uses(self) -> Counter[Formula]:
        return Counter(self.patterns.values())

    @cached_property
    def _indexes(self) -> dict[int, int]:
        return dict(zip(map(id, self.cells), range(self._start, self._start + len(self.cells)), strict=True))

    def at(self, row: int, column: int) -> Cell | None:
        cells = self.columns.get(column)
        return cells.get(row) if cells else None

    def on(self, line: RowOrColumn, index: int) -> Cell | None:
        return self.at(index, line.number) if line.down else self.at(line.number, index)

    def block(self, cell: Cell) -> Block:
        return self._blocks[self._indexes[id(cell)]]

    def text(self, cell: Cell) -> str:
        return self.block(cell).text

    def spans(self, cell: Cell) -> list[Span]:
        return [Span(self._indexes[id(cell)], 0, len(self.text(cell)))]

    def areas(self, formula: str | None) -> Iterator[Area]:
        """Yields what a formula refers to on this sheet."""
        return (found.area for found in references(formula or "") if found.sheet in {"", self.name})

    def label(self, line: RowOrColumn, index: int) -> str:
        """Returns the nearest text before this index: a column's heading, or a row's label."""
        near = (self.on(line, earlier) for earlier in range(index - 1, max(index - _LABELS_WITHIN, 0), -1))
        top = islice(self.columns.get(line.number, {}).values(), _TOP_CELLS if line.down else 0)
        cells = chain(near, (cell for cell in top if cell.row < index))
        return next((cell.value for cell in cells if cell and isinstance(cell.value, str)), "")

    def called_total(self, line: RowOrColumn, index: int) -> bool:
        """Returns whether the row or column that crosses here is labelled as a total."""
        return bool(_TOTAL.search(self.label(RowOrColumn(not line.down, index), line.number)))


def grids(context: CheckContext) -> list[Grid]:
    """Returns the sheets as they are stored, since a formula counts a struck figure like any other."""
    blocks, parts = context.live.original.blocks, context.document.parts
    ends = [*(part.start for part in parts), len(blocks)][1:]
    sheets = [(part, end) for part, end in zip(parts, ends, strict=True) if part.kind == "sheet"]
    return [Grid(part.name, blocks, part.start, end) for part, end in sheets]


def same_series(grid: Grid, line: RowOrColumn, edge: int, last: int) -> bool:
    """Returns whether two cells are of one list. Columns are so only under headings like Q3 and Q4."""
    if line.down:
        return True
    headings = [grid.label(RowOrColumn(True, index), line.number) for index in (edge, last)]
    return all(headings) and len({DIGITS.sub("", _MONTH.sub("month", heading)) for heading in headings}) == 1


def is_number(cell: Cell | None) -> bool:
    return cell is not None and type(cell.value) is float
