"""A total whose range leaves out figures that belong to it."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from apostil.pipelines.document import Cell
from apostil.pipelines.document.a1 import Formula, Reference, references
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.sheets.grid import (
    DIGITS,
    YEAR,
    Grid,
    RowOrColumn,
    grids,
    is_number,
    same_series,
)

_FUNCTION = re.compile(r"\b(SUM|AVERAGE|MIN|MAX|COUNT|MEDIAN|SUBTOTAL)\((?:\d+, ?)?$", re.IGNORECASE)
_COORDINATES = re.compile(r"(\$?)[A-Z]+(\$?)\d+")
_ASIDE = re.compile(r"of which|memo|target|budget|opening|forward|\bdont\b|davon|übertrag", re.IGNORECASE)
_MAX_BLANKS, _MAX_MISSED = 2, 500
_SAMPLE = 50
_MAX_TOTAL = 400  # characters
_LONG_LIST = 5  # a total that stands elsewhere is taken to mean a list if it misses a fifth of it at most


class _Total(NamedTuple):
    """A formula that takes one stretch of a row or column."""

    home: Grid
    cell: Cell
    function: str
    reference: Reference
    grid: Grid  # of its range
    line: RowOrColumn
    indexes: range

    @property
    def own_index(self) -> int | None:
        """Where it stands in the line of its range, if it does."""
        row, column = self.cell.row, self.cell.column
        index = row if self.line.down else column
        return index if self.home is self.grid and self.line.position(index) == (row, column) else None


def short_totals(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each short total. One that is sound in its first copies is not read further."""
    sheets = {grid.name: grid for grid in context.shared(grids)}
    hits = list(_hits(sheets, _SAMPLE))
    if hits and any(max(grid.uses.values(), default=0) > _SAMPLE for grid in sheets.values()):
        return _hits(sheets, math.inf)
    return iter(hits)


def _hits(sheets: dict[str, Grid], copies: float) -> Iterator[CheckHit]:
    totals = [total for grid in sheets.values() for total in _totals(grid, sheets, copies)]
    taken: dict[tuple[Grid, RowOrColumn, str], list[range]] = defaultdict(list)
    for total in sorted(totals, key=lambda total: total.indexes.start):
        stretches = taken[total.grid, total.line, total.function]
        if not stretches or total.indexes.stop > stretches[-1].stop:
            stretches.append(total.indexes)
    for total in totals:
        indexes = range(_reach(total, -1), _reach(total, 1) + 1)
        if indexes != total.indexes and not _one_of_parts(
            total, indexes, taken[total.grid, total.line, total.function]
        ):
            yield _hit(total, indexes)


def _totals(grid: Grid, sheets: dict[str, Grid], copies: float) -> Iterator[_Total]:
    """Yields the formulas that take one stretch of a column or a row, and nothing else from it."""
    wanted: dict[Formula, float] = {}
    patterns = grid.patterns
    for cell in grid.formulas:
        formula = patterns[cell.row, cell.column]
        if not (left := wanted.get(formula, copies)):
            continue
        text = cell.formula or ""
        found = list(references(text)) if ":" in text and len(text) < _MAX_TOTAL else []
        calls = [
            (call[1].upper(), reference)
            for reference in found
            if text.startswith(")", reference.end) and (call := _FUNCTION.search(text, 0, reference.start))
        ]
        wanted[formula] = left - 1 if calls else 0
        for function, reference in calls:
            area, source = reference.area, sheets.get(reference.sheet or grid.name)
            if source is None or (area.left == area.right) == (area.top == area.bottom):
                continue
            line = RowOrColumn(True, area.left) if area.left == area.right else RowOrColumn(False, area.top)
            neighbours = ((cell.row + d * line.down, cell.column + d * (not line.down)) for d in (-1, 1))
            if any(patterns.get(position) is formula for position in neighbours):
                continue  # a running total, a moving average, or each row's share of one total
            if sum(bool(line.indexes(other.area)) for other in found if other.sheet == reference.sheet) == 1:
                yield _Total(grid, cell, function, reference, source, line, line.indexes(area))


def _reach(total: _Total, direction: int) -> int:
    """Returns the index at which the range should begin (-1) or end (1)."""
    grid, line, own = total.grid, total.line, total.own_index
    edge = total.indexes[-1] if direction > 0 else total.indexes[0]
    if own is not None and (own - edge) * direction == 1:
        return edge
    towards_total = own is not None and (own - edge) * direction > 0
    model = grid.on(line, edge)
    if model is None or not _is_figure(model):
        return edge
    allowed = min(
        len(total.indexes) // (_LONG_LIST if own is None else 1 if direction > 0 else 2), _MAX_MISSED
    )
    stop = own if own is not None and towards_total else edge + direction * (allowed + _LONG_LIST)
    if not towards_total and allowed > _SAMPLE and _is_figure(grid.on(line, stop)):
        return edge  # the list goes on for too long to be meant
    last = edge
    for index in range(edge + direction, stop, direction):
        cell = grid.on(line, index)
        if cell and _belongs(total, cell, index, model, edge):
            last = index
        elif cell or abs(index - last) > _MAX_BLANKS * towards_total:
            break
    missed = abs(last - edge)
    if not missed or _taken_beside(total, last):
        return last
    if towards_total and line.down and (missed <= len(total.indexes) or grid.called_total(line, stop)):
        return last
    beyond = None if last + direction == own else grid.on(line, last + direction)
    whole_list = not _is_figure(beyond) and (direction > 0 or _has_heading(total, last))
    return last if whole_list and missed <= allowed and same_series(grid, line, edge, last) else edge


def _belongs(total: _Total, cell: Cell, index: int, model: Cell, edge: int) -> bool:
    """Returns whether the cell is another figure like `model`, and no total, date or remark."""
    grid, line = total.grid, total.line
    if not _is_figure(cell) or len({_unit(text) for text in map(grid.text, (cell, model)) if text}) > 1:
        return False
    patterns = grid.patterns
    own_kind = patterns.get((cell.row, cell.column)) is not patterns.get((model.row, model.column))
    if own_kind and any(line.indexes(area) for area in grid.areas(cell.formula)):
        return False
    if index < edge and YEAR.fullmatch(grid.text(cell)) and not YEAR.fullmatch(grid.text(model)):
        return False
    label = grid.label(RowOrColumn(not line.down, index), line.number)
    return not grid.called_total(line, index) and not _ASIDE.search(label)


def _taken_beside(total: _Total, index: int) -> bool:
    """Returns whether the total next to this one takes in that index of its own row or column."""
    down, cell = total.line.down, total.cell
    for distance in (-1, 1):
        other = total.home.at(cell.row + distance * (not down), cell.column + distance * down)
        if other and other.formula and total.function in other.formula.upper():
            stretches = (
                total.line.beside(distance).indexes(found.area) for found in references(other.formula)
            )
            if any(index in indexes and total.indexes[0] in indexes for indexes in stretches):
                return True
    return False


def _has_heading(total: _Total, first: int) -> bool:
    heading = total.grid.on(total.line, first - 1)
    return heading is not None and isinstance(heading.value, str)


def _one_of_parts(total: _Total, indexes: range, taken: list[range]) -> bool:
    """Returns whether other totals show that the figures are summed in parts, such as half-years."""
    missed = (index for index in (indexes[0], indexes[-1]) if index not in total.indexes)
    return any(
        index in taken[bisect_right(taken, index, key=lambda part: part.start) - 1] for index in missed
    )


def _is_figure(cell: Cell | None) -> bool:
    """Returns whether a cell has a number, or a formula whose result was never stored."""
    return is_number(cell) or (cell is not None and cell.value is None and bool(cell.formula))


def _unit(text: str) -> str:
    return DIGITS.sub("", text)


def _hit(total: _Total, indexes: range) -> CheckHit:
    line, text, reference = total.line, total.cell.formula or "", total.reference
    missed = [range(indexes.start, total.indexes.start), range(total.indexes.stop, indexes.stop)]
    names = [
        ":".join(dict.fromkeys(cell_name(*line.position(index)) for index in (part[0], part[-1])))
        for part in missed
        if part
    ]
    sheet, bang, corners = text[reference.start : reference.end].rpartition("!")
    ends = (re.split(r"(\d+)", cell_name(*line.position(index))) for index in (indexes[0], indexes[-1]))
    corners = _COORDINATES.sub(lambda old: "{0}{2}{1}{3}".format(*old.groups(), *next(ends)), corners)
    right = text[: reference.start] + sheet + bang + corners + text[reference.end :]
    comment = f"{text} leaves out {' and '.join(names)}. With all the figures, it is {right}"
    return CheckHit(
        total.home.spans(total.cell),
        comment,
        key=(total.home.name, total.home.patterns[total.cell.row, total.cell.column], total.indexes),
    )
