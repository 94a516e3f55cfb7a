"""A rate that is typed into formulas, where it should stand in one cell."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apostil.pipelines.document import Cell
from apostil.pipelines.document.a1 import Formula
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.sheets.grid import Grid, RowOrColumn, grids, is_number

_NUMBER = r"(?:[01]?\.\d+|\d\d?(?:\.\d+)?%)"
# As a factor or a divisor, also in "(1+0.19)".
_RATE = re.compile(rf"[*/] ?(?:\(1 ?[-+] ?)?({_NUMBER})(?![\d.%E])|(?<![\w.$])({_NUMBER})\)? ?\*")
_TEXT = re.compile(r'"[^"]*"|\'[^\']*\'')
_KINDS = re.compile(
    r"(?i)\b(?:(?P<VAT>VAT|GST|TVA|MwSt|USt)|(?P<tax>tax(?:es)?|impôts?|steuern?)"
    r"|(?P<interest>interest|intérêts?|zins(?:en|satz)?)|(?P<discount>discounts?|remise|rabatt)"
    r"|(?P<commission>commissions?|provision)|(?P<inflation>inflation)|(?P<bonus>bonus(?:es)?)"
    r"|(?P<pension>pensions?)|(?P<royalty>royalt(?:y|ies))|(?P<markup>mark-?up)|(?P<growth>growth)"
    r"|(?P<contingency>contingency)|(?P<depreciation>depreciation))\b"
)
_MIN_COPIES = 3  # where the workbook has no cell for the rate
_MAX_LABEL = 40  # characters


class _Input(NamedTuple):
    """A typed rate, with its label on its left."""

    label: str
    value: float
    place: str
    shown: str


def typed_rates(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each formula that has a tax, interest or similar rate typed into it."""
    sheets = context.shared(grids)
    for grid in sheets:
        comments: dict[Formula, str] = {}
        for cell in grid.formulas:
            formula = grid.patterns[cell.row, cell.column]
            if formula not in comments:
                comments[formula] = _comment(context, grid, cell, grid.uses[formula])
            if comments[formula]:
                yield CheckHit(grid.spans(cell), comments[formula])


def _comment(context: CheckContext, grid: Grid, cell: Cell, copies: int) -> str:
    code = _TEXT.sub("", cell.formula or "")
    rates = {first or second for first, second in _RATE.findall(code)}
    if len(rates) != 1 or not any(grid.areas(code)):  # several are a scale, such as bands of tax
        return ""
    typed = rates.pop()
    rate = float(typed[:-1]) / 100 if typed.endswith("%") else float(typed) % 1
    lines = (RowOrColumn(False, cell.row), cell.column), (RowOrColumn(True, cell.column), cell.row)
    label = " ".join(grid.label(line, index)[:_MAX_LABEL] for line, index in lines)
    if not rate or not (kind := _KINDS.search(label)):
        return ""
    inputs = context.shared(_inputs).get(kind.lastgroup, [])
    if same := [found for found in inputs if _is_rate(found.value, rate)]:
        return f"The rate {typed} is typed into this formula. Refer to {same[0].place}, which holds it."
    if len(inputs) == 1:
        name, _, place, shown = inputs[0]
        return f"The rate {typed} is typed into this formula, but “{name}” in {place} is {shown}."
    if copies < _MIN_COPIES or f"{rate * 100:g}%" in label.replace(" ", ""):
        return ""
    return f"The rate {typed} is typed into this formula. Put it in a cell, where it can be seen and changed."


def _is_rate(value: float, rate: float) -> bool:
    """Returns whether a formula's factor is this value, or what is left after it."""
    return round(value, 6) in {round(rate, 6), round(1 - rate, 6)}


def _inputs(context: CheckContext) -> dict[str | None, Sequence[_Input]]:
    """Returns the workbook's visible cells that hold a rate, by its kind."""
    found: dict[str | None, list[_Input]] = {}
    for grid in context.shared(grids):
        for cell in grid.cells:
            if cell is None or type(cell.value) is not float or not 0 < cell.value < 1 or cell.formula:
                continue
            label = grid.at(cell.row, cell.column - 1)
            if label is None or type(label.value) is not str or is_number(grid.at(cell.row, cell.column + 1)):
                continue
            block, kind = grid.block(cell), _KINDS.search(label.value[:_MAX_LABEL])
            if kind and not block.hidden and not grid.block(label).hidden:
                entry = _Input(label.value[:_MAX_LABEL].strip(), cell.value, block.location, block.text)
                found.setdefault(kind.lastgroup, []).append(entry)
    return dict(found)
