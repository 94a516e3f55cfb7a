"""Runs the tests of arithmetic in an order that makes one finding of one wrong figure."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from apostil.pipelines.document import Document
from apostil.pipelines.document.model import FURNITURE
from apostil.pipelines.steps.checks.arithmetic import labels, products, shares, sums, taxes
from apostil.pipelines.steps.checks.arithmetic.figure import Figure, Miscalculation, agrees
from apostil.pipelines.steps.checks.arithmetic.tables import FigureTable, figure_tables
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit

_MAX_CARRIED = 6  # earlier tables that a total may take in
_NEARBY = 12  # blocks before a table, in which an earlier part of it may end


def arithmetic(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each product, total, tax and set of shares that the figures around it contradict."""
    for figure, comment in _miscalculations(context):
        yield CheckHit([figure.span], comment)
    yield from shares.wrong_instalments(context)


def _miscalculations(context: CheckContext) -> Iterator[Miscalculation]:
    tables = figure_tables(context)
    feet = list(taxes.feet(tables))
    settled = {line.figure for foot in feet for line in (*foot.charges, foot.total)}
    for number, table in enumerate(tables):
        if len(table.rows) < 2:
            continue
        if priced := products.price_columns(table):
            yield from products.wrong_products(table, priced)
        earlier = tables[max(number - _MAX_CARRIED, 0) : number]
        is_whole = _is_whole(context.document, table, earlier[-1] if earlier else None)
        for wrong in sums.wrong_sums(table, priced, settled, is_whole=is_whole):
            if not _takes_in(wrong.figure, earlier):
                yield wrong
        yield from shares.wrong_shares(table, is_whole=is_whole)
    for foot in (*feet, *taxes.feet_in_prose(context)):
        yield from taxes.wrong_foot(foot)


def _is_whole(document: Document[object], table: FigureTable, earlier: FigureTable | None) -> bool:
    """Returns whether a table holds its whole list, and does not go on from another page, slide or table."""
    figures = (figure for row in table.rows for figure in row.figures.values())
    if table.is_lines and not all(f.is_money or f.decimals == 2 or f.unit == "%" for f in figures):
        return False  # any line may end in a number
    if earlier is None or table.first - earlier.last > _NEARBY or labels.is_total(earlier.rows[-1].label):
        return True
    headings = table.headings()
    if table.is_lines and not headings:
        between = document.blocks[earlier.last + 1 : table.first]
        return sum(bool(block.text) and block.story not in FURNITURE for block in between) > 2
    return bool(headings) and headings != earlier.headings()


def _takes_in(total: Figure, earlier: Sequence[FigureTable]) -> bool:
    """Returns whether a total exceeds its own table's sum by an amount from the tables before it."""
    excess = total.value - total.right
    ends = [[[*row.figures.values()][-1].value for row in table.rows if row.figures] for table in earlier]
    last = [amounts[-1] for amounts in ends if amounts]
    carried = [*last, *accumulate(reversed(last)), *map(sum, ends)]
    return excess > 0 and any(agrees(excess, amount, total.rounding) for amount in carried)
