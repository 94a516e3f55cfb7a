"""Figures that are stored as text, which sums and comparisons pass over."""

import re
from collections import defaultdict
from collections.abc import Iterator

from apostil.pipelines.document import Cell
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.sheets.grid import YEAR, Grid, RowOrColumn, grids, is_number

_FIGURE = re.compile(
    r"\s*[-−(]?[$€£¥]?\s?-?"
    r"(?:\d+|\d{1,3}(?P<group>[,.'’\s])\d{3}(?:(?P=group)\d{3})*)(?:(?!(?P=group))[.,]\d+)?"
    r"\s?[%€$£]?\)?\s*"
)
_CODE = re.compile(r"\s*(?:0\d|\d{10,}\s*$|\(\d{1,2}\)|\d{3} \d{3} \d{3})")
_MONEY = re.compile(r"[$€£¥%]|[.,]\d\d\)?\s*$")
_NAMES_CODES = re.compile(
    r"\b(?:ids?|no|nr|n°|num|ref|key|sku|ean|upc|isbn|pin|plz|cp|tel|fax|ext|item|line|step|rev|note|room)\b"
    r"|#|(?-i:[a-z]I[dD]\b)|_id|code|zip|post|phone|mobile|number(?! ?of)|nummer|numéro|account|konto|compte"
    r"|serial|reference|version|year|jahr|année|section|clause|invoice$|order$|cent(?:re|er)|kostenstelle"
    r"|size|model",
    re.IGNORECASE,
)
_NAMES_FIGURES = re.compile(
    r"amount|price|cost|total|qty|quantit|revenue|sales|salary|balance|budget|hours|units|weight|\bfees?\b"
    r"|income|profit|expense|\bwages?\b|\brent\b|volume|distance|length|height|(?<![a-z])mass(?![a-z])"
    r"|population|gehalt|kosten\b|gewicht|salaire|poids|betrag|preis|menge|umsatz|montant|prix|[$€£]",
    re.IGNORECASE,
)
_SUMS = re.compile(r"\b(?:SUM|AVERAGE|SUBTOTAL)\(", re.IGNORECASE)
_NEARBY = 5


def numbers_as_text(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each text cell that is meant as a number, and is no code or heading."""
    for grid in context.shared(grids):
        texts = [cell for cell in grid.cells if cell is not None and type(cell.value) is str]
        figures = set(filter(_FIGURE.fullmatch, {str(cell.value) for cell in texts}))
        columns: dict[int, list[Cell]] = defaultdict(list)
        for cell in texts if figures else ():
            if cell.value in figures and not cell.formula and not grid.block(cell).marks:
                columns[cell.column].append(cell)
        summed = _summed(grid) if columns else {}
        for column, cells in columns.items():
            for heading, group in _by_heading(grid, cells).items():
                for cell in _meant_as_numbers(grid, heading, group, summed.get(column, set())):
                    comment = (
                        "This number is stored as text, so sums leave it out. Enter it again as a number."
                    )
                    yield CheckHit(grid.spans(cell), comment, key=(grid.name, column))


def _summed(grid: Grid) -> dict[int, set[range]]:
    """Returns the stretches of each column that a total takes."""
    summed: dict[int, set[range]] = defaultdict(set)
    seen = set()
    for (row, column), formula in grid.patterns.items():
        if (formula, column) not in seen:
            seen.add((formula, column))
            for area in grid.areas(text) if _SUMS.search(text := formula.at(row, column)) else ():
                if area.left == area.right:
                    summed[area.left].add(range(area.top, area.bottom + 1))
    return summed


def _by_heading(grid: Grid, cells: list[Cell]) -> dict[str, list[Cell]]:
    """Returns a column's cells by their heading: the first text of their stretch, or one above it."""
    wanted = {cell.row for cell in cells}
    groups: dict[str, list[Cell]] = defaultdict(list)
    heading, last, in_heading = "", -1, False
    for row, cell in grid.columns[cells[0].column].items():
        if row in wanted:
            groups[heading].append(cell)
            in_heading = False
        elif isinstance(cell.value, str) and (in_heading or row > last + 1 or not heading):
            heading, in_heading = cell.value, True
        else:
            in_heading = False
        last = row
    return groups


def _meant_as_numbers(grid: Grid, heading: str, cells: list[Cell], summed: set[range]) -> list[Cell]:
    texts = {str(cell.value) for cell in cells}
    if any(map(_CODE.match, texts)):
        return []
    names_codes, names_figures = bool(_NAMES_CODES.search(heading)), bool(_NAMES_FIGURES.search(heading))
    if not names_codes and len(cells) > 2 and (names_figures or all(map(_MONEY.search, texts))):
        return [cell for cell in cells if not _is_heading(grid, cell)]
    around = map(
        grid.columns[cells[0].column].get, range(cells[0].row - _NEARBY, cells[-1].row + _NEARBY + 1)
    )
    if len(cells) > 1 and not summed and not any(map(is_number, around)):
        return []
    return [
        cell
        for cell in cells
        if (
            any(cell.row in rows for rows in summed)
            or (not names_codes and _among_numbers(grid, cell, names_figures))
        )
        and not _is_heading(grid, cell)
    ]


def _is_heading(grid: Grid, cell: Cell) -> bool:
    """Returns whether a cell is a year or a period's number at the top of a column."""
    if is_number(grid.at(cell.row - 1, cell.column)):
        return False
    beside = [grid.at(cell.row, cell.column + distance) for distance in (-1, 1)]
    return bool(YEAR.fullmatch(str(cell.value))) or (
        grid.at(cell.row - 1, cell.column) is None
        and str(cell.value).isdecimal()
        and not any(map(is_number, beside))
    )


def _among_numbers(grid: Grid, cell: Cell, names_figures: bool) -> bool:
    column, text = grid.columns[cell.column], str(cell.value).strip()
    near = [column[row] for row in range(cell.row - _NEARBY, cell.row + _NEARBY + 1) if row in column]
    numbers = [other for other in near if is_number(other)]
    if len(near) == 1:
        row = RowOrColumn(False, cell.row)
        numbers = [
            other for d in (-2, -1, 1, 2) if (other := grid.on(row, cell.column + d)) and is_number(other)
        ]
    if len(numbers) < 2 or 2 * len(numbers) < len(near) - 1:
        return False
    # Whole numbers of one length, without separators, are postcodes or ids.
    like_codes = len(text) > 3 and all(
        shown.isdecimal() and len(shown) == len(text) for shown in (text, *map(grid.text, numbers))
    )
    return names_figures or not like_codes
