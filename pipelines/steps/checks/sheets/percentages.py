"""A sum of ratios that have different bases, such as four quarters' margins."""

import re
from collections.abc import Iterator

from apostil.pipelines.document import Cell
from apostil.pipelines.document.a1 import references
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.sheets.grid import Grid, RowOrColumn, grids, is_number

_CELL = r"\$?[A-Z]+\$?\d+"
_PLAIN_SUM = re.compile(rf"=\+?(?:SUM\({_CELL}:{_CELL}\)|{_CELL}(?:\+{_CELL}){{2,}})")
_DIVISOR = re.compile(rf"/ ?({_CELL})(?![\d:])")
_NAMES_RATIO = re.compile(r"(?i)\b(?:margins?|marge|growth|croissance|wachstum|utili[sz]ation|conversion)\b")
_MAX_TERMS = 200


def summed_percentages(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each such sum. Shares of one whole may be added."""
    for grid in context.shared(grids):
        for cell in grid.formulas:
            if _PLAIN_SUM.fullmatch(cell.formula or "") and _adds_ratios(grid, cell):
                comment = (
                    f"{cell.formula} adds percentages of different amounts, so its result means nothing. "
                    "Work out the percentage from the totals."
                )
                yield CheckHit(
                    grid.spans(cell), comment, key=(grid.name, grid.patterns[cell.row, cell.column])
                )


def _adds_ratios(grid: Grid, total: Cell) -> bool:
    shown = grid.text(total)
    if not shown.rstrip(") ").endswith("%") or type(total.value) is not float or round(total.value, 2) == 1:
        return False
    areas = list(grid.areas(total.formula))
    if any((area.bottom - area.top + 1) * (area.right - area.left + 1) > _MAX_TERMS for area in areas):
        return False
    terms = [
        cell
        for area in areas
        for row in range(area.top, area.bottom + 1)
        for column in range(area.left, area.right + 1)
        if (cell := grid.at(row, column)) and is_number(cell)
    ]
    if len(terms) < 2:
        return False
    if any(term.formula for term in terms):
        bases = [_base(grid, term) for term in terms]
        return None not in bases and len(set(bases)) > 1
    down = terms[0].column == terms[1].column
    line = RowOrColumn(down, terms[0].column if down else terms[0].row)
    label = grid.label(line, terms[0].row if down else terms[0].column)
    return bool(_NAMES_RATIO.search(label)) and not re.search(r"(?i)contribut|share|\bpoints?\b", label)


def _base(grid: Grid, ratio: Cell) -> object:
    """Returns the value of the one cell that a formula divides by; None if there is no such cell."""
    divisors = _DIVISOR.findall(ratio.formula or "")
    cell = grid.at(*next(references(divisors[0])).area.corner) if len(divisors) == 1 else None
    return cell.value if cell else None
