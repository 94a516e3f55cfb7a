"""A figure as a table prints it: "(1,200.50)", "1.200,50 €", "12%", "3 days"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from apostil.pipelines.document import Span
from apostil.pipelines.steps.live import SEPARATOR, SMALL

CURRENCY = r"(?:(?:US|CA|AU|NZ|HK|[ACRS])?\$|[€£¥₹]|EUR|USD|GBP|CHF|CAD|AUD|JPY|INR|SEK|NOK|DKK|PLN)"
_GROUPING = " '’\xa0\u202f\u2009"
_DIGITS = rf"\d{{1,3}}(?:[{_GROUPING}]\d{{3}}){{1,4}}(?:[.,]\d{{1,6}})?|\d(?:[\d.,]{{0,20}}\d)?|\.\d{{1,6}}"
FIGURE = re.compile(
    rf"(?P<before>(?:[-−–+(]\s?)?(?:(?P<currency>{CURRENCY})\s{{0,9}}[-−–(]?)?)"
    rf"(?P<digits>{_DIGITS})(?:[.,][-–]{{1,2}})?"
    rf"(?P<after>\)?\s?(?P<unit>%|{CURRENCY}|/?\s?[^\W\d][\w()/]{{0,11}}(?: [a-z]{{2,8}})?\.?)?[-)]?)"
    rf"[\s*†‡{SEPARATOR}{SMALL}]*"
)
_IS_CURRENCY = re.compile(CURRENCY)
_FORMS = {  # by decimal mark
    ".": re.compile(r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})?(?:\.\d+)?"),
    ",": re.compile(r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"),
}
_UNGROUPED = str.maketrans("", "", _GROUPING)


@dataclass(eq=False, slots=True)
class Figure:
    """A number and its place."""

    value: float
    decimals: int
    unit: str  # "%", a currency, a word such as "kg", or nothing
    text: str
    span: Span
    is_typed: bool = True  # unlike a formula's result
    corrected: float | None = None  # set once it is found wrong, so that its totals are not reported too

    @property
    def rounding(self) -> float:
        """How far the true value may be from the printed one."""
        return 0.5 * 10.0**-self.decimals

    @property
    def right(self) -> float:
        return self.value if self.corrected is None else self.corrected

    @property
    def is_money(self) -> bool:
        return bool(_IS_CURRENCY.match(self.unit))

    def like(self, value: float) -> str:
        """Returns another value with this figure's unit and separators."""
        decimals = self.decimals if abs(round(value, self.decimals) - value) < 0.005 else 2
        digits, printed = f"{abs(value):,.{decimals}f}", FIGURE.fullmatch(self.text)
        if not printed:
            return f"{value:,.{decimals}f}"
        own = printed["digits"]
        point = own[-self.decimals - 1 :][:1] if self.decimals else "," if "." in own else "."
        group = next((mark for mark in own if not mark.isdigit() and mark != point), None)
        group = group or ("" if abs(self.value) >= 1000 else "." if point == "," else ",")
        digits = digits.translate({ord(","): group, ord("."): point})
        before, after = (re.sub(r"[-−–+()]", "", printed[side]) for side in ("before", "after"))
        return f"{'-' * (value < 0)}{before.lstrip()}{digits}{after.rstrip()}"


class Miscalculation(NamedTuple):
    """A figure that disagrees with others."""

    figure: Figure
    comment: str


def decimal_mark(printed: Iterable[re.Match[str]]) -> str | None:
    """Returns the decimal mark of most of these figures; None if all are like "12" or "1,200"."""
    lead = 0
    for match in printed:
        if not (digits := match["digits"].translate(_UNGROUPED)).isdecimal():
            lead += bool(_FORMS["."].fullmatch(digits)) - bool(_FORMS[","].fullmatch(digits))
    return "." if lead > 0 else "," if lead else None


def figure_of(printed: re.Match[str], point: str, span: Span) -> Figure | None:
    """Returns the figure that `FIGURE` matched, unless it is no number with this decimal mark."""
    digits = printed["digits"].translate(_UNGROUPED)
    if not _FORMS[point].fullmatch(digits):
        return None
    whole, _, fraction = digits.partition(point)
    value = float(f"{whole.replace(',', '').replace('.', '') or 0}.{fraction}")
    is_negative = not set(printed["before"]).isdisjoint("-−–(") or printed["after"].endswith("-")
    unit = printed["unit"] or ""
    if currency := printed["currency"]:
        unit = currency if _IS_CURRENCY.fullmatch(unit) else currency + unit  # "$5m" is not "$5k"
    return Figure(-value if is_negative else value, len(fraction), unit, printed[0].strip(), span)


def agrees(one: float, other: float, allowance: float) -> bool:
    """Returns whether two values differ by no more than the allowance and the error of floating point."""
    return abs(one - other) <= allowance + 1e-11 * (abs(one) + 100)
