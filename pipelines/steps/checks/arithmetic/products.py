"""Rows whose amount is not their quantity times their price."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from apostil.pipelines.steps.checks.arithmetic import labels
from apostil.pipelines.steps.checks.arithmetic.figure import Figure, Miscalculation, agrees
from apostil.pipelines.steps.checks.arithmetic.tables import FigureTable, Row

_PERCENTAGE = re.compile(r"(\d{1,2}(?:[.,]\d\d?)?) ?%")
_SCALES = (12, 100, 1000, 0.01, 0.001)  # a price for a month or a hundred; amounts in thousands
_MAX_CANDIDATES = 3  # columns for each of the three parts


class PriceColumns(NamedTuple):
    """The columns of a priced list."""

    quantity: int
    price: int
    amount: int


def price_columns(table: FigureTable) -> PriceColumns | None:
    """Returns the columns that are headed as quantity, price and amount, if enough rows bear that out."""
    headings = table.headings()
    candidates = (
        [column for column, heading in headings.items() if kind.search(heading)][:_MAX_CANDIDATES]
        for kind in (labels.QUANTITY, labels.PRICE, labels.AMOUNT)
    )
    best, most = None, -1
    for columns in map(PriceColumns._make, product(*candidates)):
        if len(set(columns)) < len(columns) or not (rows := _priced(table, columns)):
            continue
        right = sum(_multiplies(row, columns) for row in rows)
        is_plain = len(rows) == 1 and len(rows[0].figures) == len(columns) and len(headings) <= 4
        if right > most and (
            2 * right >= len(rows) or (is_plain and rows[0].figures[columns.price].is_money)
        ):
            best, most = columns, right
    return best


def wrong_products(table: FigureTable, columns: PriceColumns) -> Iterator[Miscalculation]:
    """Yields each amount that its row does not explain."""
    for row in _priced(table, columns):
        if not _multiplies(row, columns):
            quantity, price, amount = (row.figures[column] for column in columns)
            amount.corrected = quantity.value * price.value
            right = amount.like(amount.corrected)
            yield Miscalculation(amount, f"{quantity.text} × {price.text} is {right}, not {amount.text}.")


def _priced(table: FigureTable, columns: PriceColumns) -> list[Row]:
    return [
        row
        for row in table.rows
        if all(column in row.figures and row.figures[column].unit != "%" for column in columns)
        if row.figures[columns.amount].value and not labels.is_total(row.label)
    ]


def _multiplies(row: Row, columns: PriceColumns) -> bool:
    """Returns whether the amount is the product, perhaps with the row's discount, tax or duration."""
    quantity, price, amount = (row.figures[column] for column in columns)
    plain = abs(quantity.value * price.value)
    allowance = (
        amount.rounding + _rounding(price) * abs(quantity.value) + _rounding(quantity) * abs(price.value)
    )
    if agrees(plain, abs(amount.value), allowance):
        return True
    others = [abs(figure.value) for column, figure in row.figures.items() if column not in columns]
    others += [float(rate.replace(",", ".")) for rate in _PERCENTAGE.findall(row.label)]
    results = [plain]
    for other in others[-_MAX_CANDIDATES:]:
        results += [
            changed
            for result in results
            for changed in (
                *(result + sign * part for sign in (1, -1) for part in (other, result * other / 100)),
                result * other,
                result - other * quantity.value,
            )
        ]
    results += [plain * scale for scale in _SCALES]
    return any(agrees(result, abs(amount.value), allowance + amount.rounding) for result in results)


def _rounding(factor: Figure) -> float:
    """Returns a factor's rounding. A whole quantity or price is exact."""
    return 0 if factor.value.is_integer() else factor.rounding
