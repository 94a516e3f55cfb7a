"""A run of copied formulas that a typed number or another formula breaks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from apostil.pipelines.formats.a1 import Formula, Position
from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.sheets.grid import Grid, Line, grids, is_number
from apostil.pipelines.steps.checks.subject import Subject

_FEWEST_COPIES = 3
_LONG_RUN = 12
_WIDEST_BREAK = 3
_COPIES_A_BREAK = 4
_MOST_APART = 3  # more breaks of one kind in a run are one recurring fault
_CONSTANT = re.compile(r"=(?:[#{].*|(?:TRUE|FALSE|DATE|TIME|NA)?[^A-Za-z]*)")
_IMMATERIAL = re.compile(r"[\s$]|(?<==)\+")


class _Run(NamedTuple):
    line: Line
    formula: Formula
    copies: list[int]  # the steps along the line that hold the formula
    breaks: list[int]  # the steps between them that do not


def formula_runs(subject: Subject) -> Iterator[Fault]:
    for grid in subject.shared(grids):
        runs = [run for down in (True, False) for run in _runs(grid, down)]
        interrupted = {(run.line, step) for run in runs for step in run.breaks}
        faults: dict[Position, Fault] = {}
        for run in runs:
            steps = [step for step in _suspects(grid, run) if not _deliberate(grid, run, step, interrupted)]
            for step in steps:
                faults.setdefault(run.line.position(step), _fault(grid, run, step, len(steps) > _MOST_APART))
        yield from (faults[position] for position in sorted(faults))


def _runs(grid: Grid, down: bool) -> Iterator[_Run]:
    copies: dict[tuple[int, Formula], list[int]] = defaultdict(list)
    for (row, column), formula in grid.patterns.items():
        copies[column if down else row, formula].append(row if down else column)
    for (number, formula), steps in copies.items():
        if len(steps) < _FEWEST_COPIES:
            continue
        line = Line(down, number)
        run = _Run(line, formula, steps[:1], [])
        for last, step in pairwise(steps):
            if step > last + 1:
                between = range(last + 1, step)
                if len(between) > _WIDEST_BREAK or not all(grid.on(line, other) for other in between):
                    yield run
                    run = _Run(line, formula, [], [])
                else:
                    run.breaks.extend(between)
            run.copies.append(step)
        yield run


def _suspects(grid: Grid, run: _Run) -> list[int]:
    """The breaks, unless they are too many or too regular to be slips."""
    if len(run.copies) < _FEWEST_COPIES or _CONSTANT.fullmatch(run.formula.at(1, 1)):
        return []
    kinds = {step: kind for step in run.breaks if (kind := _kind(grid, run.line.position(step)))}
    distances = {after - before for before, after in pairwise(kinds)}
    regular = len(kinds) > 2 and len(set(kinds.values())) == len(distances) == 1 and distances != {1}
    if regular or len(kinds) > max(len(run.copies) // _COPIES_A_BREAK, 1):
        return []
    return [*kinds, *_last_row(grid, run)]


def _kind(grid: Grid, position: Position) -> object:
    """The formula, `float` for a typed number, or None. A text such as "n/a" is there on purpose."""
    return grid.patterns.get(position) or (float if is_number(grid.at(*position)) else None)


def _last_row(grid: Grid, run: _Run) -> list[int]:
    """The cell under a column's run, if it ends the column and has inputs like those of the rows above."""
    line, last = run.line, run.copies[-1]
    if not line.down or len(run.copies) <= _FEWEST_COPIES or _kind(grid, line.position(last + 1)) is None:
        return []
    after = grid.on(line, last + 2)
    if after and not any(line.steps(area) for area in grid.areas(after.formula)):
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


def _deliberate(grid: Grid, run: _Run, step: int, interrupted: set[tuple[Line, int]]) -> bool:
    line, position = run.line, run.line.position(step)
    if grid.called_total(line, step) and not grid.called_total(line, step - 1):
        return True
    if (other := grid.patterns.get(position)) is None:  # a row of inputs between rows of formulas
        sides = [line.beside(distance) for distance in (-1, 1)]
        inputs = any(
            (side, step) in interrupted and _kind(grid, side.position(step)) is float for side in sides
        )
        return inputs and len(run.copies) < _LONG_RUN
    found, expected = other.at(*position), run.formula.at(*position)
    return (
        _IMMATERIAL.sub("", found).upper() == _IMMATERIAL.sub("", expected).upper()
        or grid.uses[other] > _WIDEST_BREAK  # the sheet has rows or columns of another kind
        or any(grid.patterns.get(line.beside(distance).position(step)) is other for distance in (-1, 1))
        or _cells_in_line(grid, line, found) > max(_cells_in_line(grid, line, expected), 1)  # a subtotal
    )


def _cells_in_line(grid: Grid, line: Line, formula: str) -> int:
    return sum(len(line.steps(area)) for area in set(grid.areas(formula)))


def _fault(grid: Grid, run: _Run, step: int, recurring: bool) -> Fault:
    cell = grid.on(run.line, step)
    assert cell is not None
    what = f"This formula, {cell.formula}, differs from" if cell.formula else "This is a typed number among"
    others = f"the {len(run.copies):,} copies of one formula in its {'column' if run.line.down else 'row'}"
    comment = f"{what} {others}."
    copies = (grid.on(run.line, copy) for copy in run.copies)
    if grid.block(cell).hidden or any(copy and not grid.block(copy).hidden for copy in copies):
        comment += f" Copied here, that formula is {run.formula.at(cell.row, cell.column)}"
    where = (run.line, run.copies[0], bool(cell.formula)) if recurring else (cell.row, cell.column)
    return Fault(grid.spans(cell), comment, key=(grid.name, where))
