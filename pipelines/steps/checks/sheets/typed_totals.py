"""A total that is typed, and is not the sum of its figures."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from apostil.pipelines.document import Cell
from apostil.pipelines.steps.checks.arithmetic import labels
from apostil.pipelines.steps.checks.arithmetic.figure import FIGURE, Figure
from apostil.pipelines.steps.checks.arithmetic.sums import wrong_sums
from apostil.pipelines.steps.checks.arithmetic.tables import FigureTable, Row, name_years
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.sheets.grid import Grid, grids, is_number

# A pivot table's totals have no formula, but nobody typed them.
_PIVOT = re.compile(r"\b(?:Sum|Count|Average|Max|Min|Somme|Summe|Anzahl) (?:of|de|von|-) |Row Labels")
_DATE = re.compile(r"\d+\.\d\d?\.\d+")
_DISCREET = "This number does not agree with the figures around it, of which some are hidden."
_NEARBY = (1, 2, 3)  # cells from a label to its first figure
_TOP_ROWS = 12  # in which a pivot table has its headings, under its filters
_MAX_DECIMALS = 6


def typed_totals(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each typed number that is labelled as a total and does not add up."""
    for grid in context.shared(grids):
        texts = {cell.value for cell in grid.cells if cell is not None and type(cell.value) is str}
        names = set(filter(labels.is_total, map(str, texts)))
        named = [cell for cell in grid.cells if cell is not None and cell.value in names] if names else []
        if rows := {cell.row for cell in named if _labels_a_typed_number(grid, cell)}:
            for table in _tables(grid, rows):
                has_hidden = _has_hidden_figures(context, table)
                for figure, comment in wrong_sums(table):
                    told = _DISCREET if has_hidden else comment
                    yield CheckHit([figure.span], f"{told} Check it, or use a formula.")


def _has_hidden_figures(context: CheckContext, table: FigureTable) -> bool:
    blocks = context.document.blocks
    return any(blocks[figure.span.block].hidden for row in table.rows for figure in row.figures.values())


def _labels_a_typed_number(grid: Grid, label: Cell) -> bool:
    row, column = label.row, label.column
    beside = (grid.at(row, column + label.columns - 1 + distance) for distance in _NEARBY)
    below = (
        grid.at(row + distance, column) for distance in _NEARBY if is_number(grid.at(row + 1, column - 1))
    )
    return any(cell and is_number(cell) and not cell.formula for cell in (*beside, *below))


def _tables(grid: Grid, wanted: set[int]) -> Iterator[FigureTable]:
    """Yields the tables that hold any of these rows. A heading after an empty row starts a new one."""
    rows: dict[int, list[Cell]] = defaultdict(list)
    for cell in grid.cells:
        if cell is not None:
            rows[cell.row].append(cell)
    groups: list[list[int]] = []
    for number, cells in rows.items():
        is_heading = len(cells) > 1 and not any(map(is_number, cells))
        if not groups or (number - 1 not in rows and is_heading):
            groups.append([])
        groups[-1].append(number)
    for group in groups:
        for cells_by_row in () if wanted.isdisjoint(group) else _side_by_side([rows[n] for n in group]):
            top = (cell.value for cells in cells_by_row[:_TOP_ROWS] for cell in cells)
            if not any(type(text) is str and _PIVOT.search(text) for text in top):
                yield FigureTable([_row(grid, cells) for cells in cells_by_row], 0, 0)


def _side_by_side(rows: list[list[Cell]]) -> list[list[list[Cell]]]:
    """Returns the rows cut into tables. An empty column with labels after it starts a new one."""
    used = {cell.column for cells in rows for cell in cells}
    labelled = {cell.column for cells in rows[1:] for cell in cells if type(cell.value) is str}
    counted = Counter(cell.column for cells in rows for cell in cells if is_number(cell))
    starts = sorted(n for n in labelled if n - 1 not in used and counted[n] < len(rows) / 2)
    tables: dict[int, list[list[Cell]]] = defaultdict(list)
    for cells in rows:
        for number, part in groupby(cells, key=lambda cell: bisect_right(starts, cell.column)):
            tables[number].append(list(part))
    return list(tables.values())


def _row(grid: Grid, cells: list[Cell]) -> Row:
    row = Row()
    for cell in cells:
        text = grid.text(cell).strip()
        is_shown_so = text in {"", "-"} or (FIGURE.fullmatch(text) and not _DATE.fullmatch(text))
        if type(cell.value) is float and is_shown_so:
            row.figures[cell.column] = _figure(grid, cell, cell.value, text)
        elif text or cell.formula:
            row.texts[cell.column] = text
    name_years(row)
    return row


def _figure(grid: Grid, cell: Cell, value: float, text: str) -> Figure:
    """Returns a cell's number as it is stored, which may have more decimals than it shows."""
    unit = "%" if text.endswith("%") else ""
    value *= 100 if unit else 1
    stored = f"{value:,.{_MAX_DECIMALS}f}".rstrip("0").rstrip(".")
    decimals = len(stored.partition(".")[2])
    return Figure(value, decimals, unit, stored + unit, grid.spans(cell)[0], is_typed=not cell.formula)
