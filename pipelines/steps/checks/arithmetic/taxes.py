"""The foot of an invoice: a net amount, its tax and other charges, and their total."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apostil.pipelines.steps.checks.arithmetic import labels
from apostil.pipelines.steps.checks.arithmetic.figure import (
    CURRENCY,
    FIGURE,
    Figure,
    Miscalculation,
    agrees,
    decimal_mark,
    figure_of,
)
from apostil.pipelines.steps.checks.arithmetic.tables import FigureTable
from apostil.pipelines.steps.checks.context import CheckContext

_RATE = re.compile(r"(?<![\d.,])(\d{1,2}(?:[.,]\d{1,3})?)\s?%")
_MONEY = rf"{CURRENCY} ?\d[\d,.]{{0,20}}(?<![,.])"
_NET_IN_PROSE = re.compile(rf"({_MONEY}),? \(?$")
_REST_IN_PROSE = re.compile(
    rf"plus (?P<label>[\w .%()]{{1,40}}?) ({_MONEY})\)?[,;]? \(?(?:(?:for|making|giving|being) )?(?:a )?"
    rf"total(?:l?ing| of)? ({_MONEY})(?!\d|[,.]\d| ?(?:m|k|bn|million|per|a|over)\b)"
)
_MAX_CHARGES = 6  # rows between the net amount and the total
_MAX_GAP = 3  # blocks between two tables or lines of one foot
_MIN_BARE_AMOUNT = 100  # a smaller whole number with no currency may be a page's
_MAX_NETS = 20


class _Line(NamedTuple):
    """A row, as its label and its last figure."""

    label: str
    figure: Figure
    others: list[Figure]

    @property
    def is_tax(self) -> bool:
        label = self.label
        return bool(labels.TAX.search(label)) and not (labels.NET.search(label) or labels.GROSS.search(label))

    @property
    def is_sum(self) -> bool:
        label = self.label
        named = labels.is_total(label) or labels.NET.search(label) or labels.GROSS.search(label)
        return bool(named) and not self.is_tax

    @property
    def signed(self) -> float:
        return -abs(self.figure.value) if labels.DEDUCTION.search(self.label) else self.figure.value


class Foot(NamedTuple):
    """A total, and the rows from which it follows."""

    nets: list[_Line]  # the last is the one before the charges
    charges: list[_Line]
    total: _Line


def feet(tables: Sequence[FigureTable]) -> Iterator[Foot]:
    """Yields each total that follows a net amount and a tax, also across tables and lines."""
    nets: list[_Line] = []
    charges: list[_Line] = []
    end = 0
    for table in tables:
        if table.first - end > _MAX_GAP:
            nets, charges = [], []
        end = table.last
        for row in table.rows:
            if not row.figures:
                continue
            *others, figure = row.figures.values()
            line = _Line(row.label, figure, others)
            if not line.is_sum:
                charges.append(line)
                continue
            is_taxed = len(charges) <= _MAX_CHARGES and any(charge.is_tax for charge in charges)
            if nets and is_taxed and _is_foot(foot := Foot(nets[-_MAX_NETS:], charges, line)):
                yield foot
            nets.append(line)
            charges = []


def feet_in_prose(context: CheckContext) -> Iterator[Foot]:
    """Yields each sentence like "$2,730 plus tax of $278.46, a total of $3,008.46"."""
    for start, _ in context.occurrences(["plus"]):
        rest = _REST_IN_PROSE.match(context.text, start)
        net = rest and _NET_IN_PROSE.search(context.text, max(start - 40, 0), start)
        if not rest or not net or not labels.TAX.search(rest["label"]):
            continue
        places = net.span(1), rest.span(2), rest.span(3)
        printed = [match for place in places if (match := FIGURE.fullmatch(context.text, *place))]
        point = decimal_mark(printed) or "."
        figures = [figure_of(match, point, context.spans(*match.span())[0]) for match in printed]
        lines = [_Line(rest["label"], figure, []) for figure in figures if figure]
        if len(lines) == len(places) and len({line.figure.unit for line in lines}) == 1:
            yield Foot(lines[:1], lines[1:2], lines[2])


def _is_foot(foot: Foot) -> bool:
    """Returns whether the rows are an invoice's, and not accounts with a tax among their costs."""
    net, total = foot.nets[-1], foot.total
    units = {line.figure.unit for line in (net, *foot.charges, total)} - {""}
    is_named = labels.NET.search(net.label) or len(foot.charges) == 1
    is_last = not labels.NET.search(total.label) or labels.GROSS.search(total.label)
    is_plain = labels.GROSS.search(total.label) or len(total.label.split()) <= 3
    if labels.COUNT.search(total.label):
        return False
    is_amount = units or net.figure.decimals or abs(net.figure.value) >= _MIN_BARE_AMOUNT
    return bool(is_named and is_last and is_plain and is_amount) and len(units) <= 1 and "%" not in units


def wrong_foot(foot: Foot) -> Iterator[Miscalculation]:
    """Yields the tax if it is not its rate's, and the total if no reading of the rows above gives it."""
    net, total = foot.nets[-1].figure, foot.total.figure
    bases = {net.value, net.right, sum(line.figure.value for line in foot.nets)}
    for line in foot.charges:
        if not line.is_tax:
            bases = {base + sign * line.figure.value for base in bases for sign in (1, 0, -1)}
    taxes = [line for line in foot.charges if line.is_tax]
    results = bases
    for line in taxes:
        results = {result + sign * line.figure.value for result in results for sign in (1, 0, -1)}
    allowance = total.rounding + net.rounding + sum(line.figure.rounding for line in foot.charges)
    adds_up = any(agrees(result, total.value, allowance) for result in results)
    expected = net.value + sum(line.signed for line in foot.charges)
    if len(taxes) == 1 and (due := _tax_due(taxes[0], foot, bases)):
        tax, (rate, base, right) = taxes[0].figure, due
        explains_total = agrees(expected - tax.value + right, total.value, allowance)
        if abs(tax.value) > abs(right) or explains_total:  # less may be right, where some items bear no tax
            tax.corrected = right
            yield Miscalculation(tax, f"{rate} of {net.like(base)} is {tax.like(right)}, not {tax.text}.")
            adds_up |= explains_total
    if not adds_up:
        total.corrected = expected
        terms = "".join(
            f" {'−' if c.signed < 0 else '+'} {c.figure.like(abs(c.signed))}" for c in foot.charges
        )
        yield Miscalculation(total, f"{net.text}{terms} is {total.like(expected)}, not {total.text}.")


def _tax_due(tax: _Line, foot: Foot, bases: set[float]) -> tuple[str, float, float] | None:
    """Returns the rate, its base and the tax that they give, unless the printed tax fits some base."""
    rates = list(_RATE.finditer(" ".join([tax.label, *(other.text for other in tax.others)])))
    if len(rates) != 1 or not tax.figure.value:
        return None
    rate = float(rates[0][1].replace(",", ".")) / 100
    allowance = max(5 * tax.figure.rounding, abs(tax.figure.value) / 1000)  # it may be rounded on each line
    for base in (*bases, *(other.value for other in tax.others)):
        if any(agrees(abs(base * r), abs(tax.figure.value), allowance) for r in (rate, rate / (1 + rate))):
            return None
    base = foot.nets[-1].figure.value + sum(line.signed for line in foot.charges if not line.is_tax)
    return rates[0][0], base, round(base * rate, 2)
