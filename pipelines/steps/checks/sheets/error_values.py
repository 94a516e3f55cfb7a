"""Error values, and references to cells that were deleted."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from apostil.pipelines.document import Cell
from apostil.pipelines.document.a1 import Formula, references
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.sheets.grid import Grid, grids

_CAUSES = {
    "#DIV/0!": "divides by zero or by an empty cell",
    "#N/A": "does not find the value that it looks for",
    "#NAME?": "uses a name or function that is not known",
    "#NULL!": "intersects ranges that do not meet",
    "#NUM!": "has no valid number as its result",
    "#REF!": "refers to cells that do not exist",
    "#SPILL!": "has no room for its results",
    "#VALUE!": "is given the wrong kind of value, such as text for a number",
}
_MAX_SEPARATE = 5  # more formulas with one error on a sheet are one recurring fault
_TEXT = re.compile(r'"[^"]*"')
_ON_PURPOSE = re.compile(r"\bNA\(\)|#N/A")  # how a chart is told to leave a gap
_Errors = dict[tuple[str, object], dict[int, list[int]]]  # by sheet and value: each column's rows


def formula_errors(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each cell where an error arises, but none for those that only pass it on."""
    found = [
        (grid, cell)
        for grid in context.shared(grids)
        for cell in grid.cells
        if cell is not None and (cell.error or (cell.formula and "#REF!" in cell.formula))
    ]
    errors: _Errors = defaultdict(lambda: defaultdict(list))
    for grid, cell in found:
        if cell.error:
            errors[grid.name, cell.value][cell.column].append(cell.row)
    hits: dict[tuple[str, object], dict[Formula | None, list[CheckHit]]] = defaultdict(dict)
    for grid, cell in found:
        formula = grid.patterns[cell.row, cell.column] if cell.formula else None
        kind: tuple[str, object] = grid.name, "#REF!" if "#REF!" in (cell.formula or "") else cell.value
        if copies := hits[kind].get(formula):
            copies.append(copies[0]._replace(spans=grid.spans(cell)))
        elif comment := _comment(grid, cell, errors):
            hits[kind][formula] = [CheckHit(grid.spans(cell), comment, key=(kind, formula))]
    for kind, by_formula in hits.items():
        for hit in chain.from_iterable(by_formula.values()):
            is_one = (
                len(by_formula) > _MAX_SEPARATE or kind[1] == "#REF!"
            )  # one deletion breaks many formulas
            yield hit._replace(key=kind) if is_one else hit


def _comment(grid: Grid, cell: Cell, errors: _Errors) -> str:
    if not cell.formula or (cell.formula == f"={cell.value}" != "=#REF!"):
        return f"This cell holds the error value {cell.value}."
    code = _TEXT.sub("", cell.formula)
    if "#REF!" in code:
        return f"This formula refers to cells that were deleted: {cell.formula}"
    if (
        not cell.error
        or (cell.value == "#N/A" and _ON_PURPOSE.search(code))
        or _passed_on(grid, cell, errors)
    ):
        return ""
    return f"This formula {_CAUSES.get(str(cell.value), 'fails')}, and gives {cell.value}: {cell.formula}"


def _passed_on(grid: Grid, cell: Cell, errors: _Errors) -> bool:
    for sheet, area, _, _ in references(cell.formula or ""):
        if sheet in {"", grid.name} and area.holds(cell.row, cell.column):
            continue
        columns = errors.get((sheet or grid.name, cell.value), {})
        for column in (area.left,) if area.left == area.right else columns:
            rows = columns.get(column, [])
            if (at := bisect_left(rows, area.top)) < len(rows) and area.holds(rows[at], column):
                return True
    return False
