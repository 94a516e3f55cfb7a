"""A run of copied formulas that a typed number or another formula breaks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from apostil.pipelines.document.a1 import Formula, Position
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.sheets.grid import Grid, RowOrColumn, grids, is_number, same_series

_MIN_COPIES = 3
_LONG_RUN = 12
_MAX_BREAK = 3
_COPIES_A_BREAK = 4
_NEARBY = 5  # rows or columns on either side
_MAX_SEPARATE = 3  # more breaks of one kind in a run are one recurring fault
_CONSTANT = re.compile(r"=(?:[#{].*|(?:TRUE|FALSE|DATE|TIME|NA)?[^A-Za-z]*)")
_IMMATERIAL = re.compile(r"[\s$]|(?<==)\+")


class _Run(NamedTuple):
    line: RowOrColumn
    formula: Formula
    copies: list[int]  # the steps along the line that hold the formula
    breaks: list[int]  # the steps between them that do not


def formula_runs(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each cell that breaks a run of copied formulas, unless it looks meant."""
    for grid in context.shared(grids):
        runs = [run for down in (True, False) for run in _runs(grid, down)]
        interrupted = {(run.line, index) for run in runs for index in run.breaks}
        hits: dict[Position, CheckHit] = {}
        for run in runs:
            indexes = [
                index for index in _suspects(grid, run) if not _deliberate(grid, run, index, interrupted)
            ]
            for index in indexes:
                hits.setdefault(
                    run.line.position(index), _hit(grid, run, index, len(indexes) > _MAX_SEPARATE)
                )
        yield from (hits[position] for position in sorted(hits))


def _runs(grid: Grid, down: bool) -> Iterator[_Run]:
    copies: dict[tuple[int, Formula], list[int]] = defaultdict(list)
    for (row, column), formula in grid.patterns.items():
        copies[column if down else row, formula].append(row if down else column)
    for (number, formula), indexes in copies.items():
        if len(indexes) < _MIN_COPIES:
            continue
        line = RowOrColumn(down, number)
        run = _Run(line, formula, indexes[:1], [])
        for last, index in pairwise(indexes):
            if index > last + 1:
                between = range(last + 1, index)
                if len(between) > _MAX_BREAK or not all(grid.on(line, other) for other in between):
                    yield run
                    run = _Run(line, formula, [], [])
                else:
                    run.breaks.extend(between)
            run.copies.append(index)
        yield run


def _suspects(grid: Grid, run: _Run) -> list[int]:
    """Returns a run's breaks, unless they are too many or too regular to be slips."""
    if len(run.copies) < _MIN_COPIES or _CONSTANT.fullmatch(run.formula.at(1, 1)):
        return []
    kinds = {index: kind for index in run.breaks if (kind := _kind(grid, run.line.position(index)))}
    distances = {after - before for before, after in pairwise(kinds)}
    regular = len(kinds) > 2 and len(set(kinds.values())) == len(distances) == 1 and distances != {1}
    if regular or len(kinds) > max(len(run.copies) // _COPIES_A_BREAK, 1):
        return []
    return [*kinds, *(_last_row(grid, run) or _typed_at_the_end(grid, run))]


def _kind(grid: Grid, position: Position) -> object:
    """Returns a cell's formula, `float` for a typed number, or None. A text such as "n/a" is meant."""
    return grid.patterns.get(position) or (float if is_number(grid.at(*position)) else None)


def _last_row(grid: Grid, run: _Run) -> list[int]:
    """Returns the row under a column's run, if it ends the column and has inputs like those above."""
    line, last = run.line, run.copies[-1]
    if not line.down or len(run.copies) <= _MIN_COPIES or _kind(grid, line.position(last + 1)) is None:
        return []
    after = grid.on(line, last + 2)
    if after and not any(line.indexes(area) for area in grid.areas(after.formula)):
        return []
    areas = list(grid.areas(run.formula.at(last, line.number)))
    if any(area.bottom == last + 1 for area in areas):  # it looks a row ahead, so the last row must differ
        return []
    inputs = {
        column for area in areas if area.top == area.bottom == last for column in (area.left, area.right)
    }
    alike = all(
        grid.at(last + 1, column) and _kind(grid, (last + 1, column)) is _kind(grid, (last, column))
        for column in inputs
    )
    return [last + 1] if inputs and alike else []


def _typed_at_the_end(grid: Grid, run: _Run) -> list[int]:
    """Returns the typed number that ends a run, where the formula has its inputs and the table goes on."""
    line, last = run.line, run.copies[-1]
    end = last + 1
    if _kind(grid, line.position(end)) is not float or _kind(grid, line.position(end + 1)) is float:
        return []
    before, after = (list(grid.areas(run.formula.at(*line.position(index)))) for index in (last, end))
    inputs = [new for old, new in zip(before, after, strict=True) if old != new]
    if not inputs or not all(grid.at(*area.corner) for area in inputs):
        return []
    if any(area.holds(*line.position(end)) for area in before):  # the run is worked out from it
        return []
    beside = [line.beside(distance) for distance in range(-_NEARBY, _NEARBY + 1) if distance]
    kinds = [
        (formula, _kind(grid, other.position(end)))
        for other in beside
        if (formula := grid.patterns.get(other.position(last)))
    ]
    copied, typed = sum(kind is formula for formula, kind in kinds), sum(kind is float for _, kind in kinds)
    is_alike = copied or (not line.down and same_series(grid, line, last, end))
    return [end] if is_alike and not typed else []  # several typed numbers are a budget or a row of inputs


def _deliberate(grid: Grid, run: _Run, index: int, interrupted: set[tuple[RowOrColumn, int]]) -> bool:
    """Returns whether a break looks meant, as a subtotal or a row of inputs does."""
    line, position = run.line, run.line.position(index)
    if grid.called_total(line, index) and not grid.called_total(line, index - 1):
        return True
    if (other := grid.patterns.get(position)) is None:  # a row of inputs between rows of formulas
        sides = [line.beside(distance) for distance in (-1, 1)]
        inputs = any(
            (side, index) in interrupted and _kind(grid, side.position(index)) is float for side in sides
        )
        return inputs and len(run.copies) < _LONG_RUN
    found, expected = other.at(*position), run.formula.at(*position)
    return (
        _IMMATERIAL.sub("", found).upper() == _IMMATERIAL.sub("", expected).upper()
        or grid.uses[other] > _MAX_BREAK  # the sheet has rows or columns of another kind
        or any(grid.patterns.get(line.beside(distance).position(index)) is other for distance in (-1, 1))
        or _cells_in_line(grid, line, found) > max(_cells_in_line(grid, line, expected), 1)  # a subtotal
    )


def _cells_in_line(grid: Grid, line: RowOrColumn, formula: str) -> int:
    return sum(len(line.indexes(area)) for area in set(grid.areas(formula)))


def _hit(grid: Grid, run: _Run, index: int, recurring: bool) -> CheckHit:
    cell = grid.on(run.line, index)
    assert cell is not None
    place = "after" if index > run.copies[-1] else "among"
    what = (
        f"This formula, {cell.formula}, differs from" if cell.formula else f"This is a typed number {place}"
    )
    others = f"the {len(run.copies):,} copies of one formula in its {'column' if run.line.down else 'row'}"
    comment = f"{what} {others}."
    copies = (grid.on(run.line, copy) for copy in run.copies)
    if grid.block(cell).hidden or any(copy and not grid.block(copy).hidden for copy in copies):
        comment += f" Copied here, that formula is {run.formula.at(cell.row, cell.column)}"
    where = (run.line, run.copies[0], bool(cell.formula)) if recurring else (cell.row, cell.column)
    return CheckHit(grid.spans(cell), comment, key=(grid.name, where))
