"""Reads a table whose columns are parted by white space."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

from apostil.pipelines.formats.pdf.tables import columns, wording
from apostil.pipelines.formats.pdf.tables.draft import Draft, DraftCell
from apostil.pipelines.formats.pdf.tables.fragments import Fragment, TextRow
from apostil.pipelines.formats.pdf.tables.regions import FULL_RULE
from apostil.pipelines.formats.pdf.tables.rows import row_starts
from apostil.pipelines.formats.pdf.tables.rules import Rules

_MAX_HEADER = 8  # rows of text


def ruled_rows(rows: Sequence[TextRow], rules: Rules) -> list[bool]:
    """Returns for each row whether a rule runs across the table above it."""
    left = min([row.fragments[0].left for row in rows])
    right = max([row.fragments[-1].right for row in rows])
    return [False] + [
        rules.cover(row.level, above.level, left, right) > FULL_RULE for above, row in pairwise(rows)
    ]


def draft(rows: Sequence[TextRow], rules: Rules) -> Draft | None:
    """Returns the rows as a table; None if they have no two columns."""
    if not (between := columns.gutters(rows)):
        return None
    columns.assign(rows, between)
    ruled = ruled_rows(rows, rules)
    count = _header_size(rows, ruled)
    if count and (inner := columns.gutters(rows[count:])) and len(inner) > len(between):
        columns.assign(rows, between := inner)
    cells = _header(rows[:count], rows[count:], between, rules)
    header_rows = max([cell.last_row + 1 for cell in cells], default=0)
    body = rows[count:]
    numbers = accumulate(row_starts(body, ruled[count:]), initial=header_rows - 1)
    next(numbers)
    by_row: dict[int, list[Fragment]] = {}
    for number, row in zip(numbers, body, strict=True):
        by_row.setdefault(number, []).extend(row.fragments)
    for number, fragments in by_row.items():
        cells += _cells(number, fragments)
    return Draft(cells, header_rows or None)


def _cells(row: int, fragments: list[Fragment]) -> list[DraftCell]:
    """Returns a row's fragments as cells. Those that share a column are one."""
    cells: list[DraftCell] = []
    for one in sorted(fragments, key=lambda one: one.first):
        if cells and one.first <= cells[-1].last_column:
            cells[-1].last_column = max(cells[-1].last_column, one.last)
            cells[-1].fragments.append(one)
        else:
            cells.append(DraftCell(row, row, one.first, one.last, [one]))
    return cells


def _has_amount(row: TextRow) -> bool:
    return any(one.first and one.is_figure and not wording.is_year(one.text) for one in row.fragments)


def _is_label(row: TextRow) -> bool:
    return not row.fragments[-1].first


def _header_size(rows: Sequence[TextRow], ruled: Sequence[bool]) -> int:
    """Returns how many rows of text the headings take; 0 if that does not show."""
    top = rows[: _MAX_HEADER + 1]
    amounts = [n for n, row in enumerate(top) if _has_amount(row) and not row.fragments[0].first]
    rules = [n for n in range(1, len(top)) if ruled[n]]
    if amounts and rules and amounts[0] + 1 == rules[0] and not any(ruled[rules[0] + 1 : rules[0] + 3]):
        return rules[0]  # the headings are numbers
    if rules and (not amounts or rules[0] <= amounts[0]):
        size = rules[0]
        for following in rules[1:]:
            is_grouped = any(one.first < one.last for row in rows[:size] for one in row.fragments) or (
                size == 1 and rows[0].fragments[0].first
            )
            if not amounts or following > amounts[0] or not is_grouped or _is_label(rows[following - 1]):
                break
            size = following
        return size
    size = amounts[0] if amounts else next((n for n, row in enumerate(top) if not row.fragments[0].first), 0)
    while (
        size
        and _is_label(rows[size - 1])
        and not (size > 1 and rows[size - 2].level - rows[size - 1].level < 0.75 * rows[size - 1].height)
    ):
        size -= 1
    if not amounts:
        return size + 1 if size and size + 1 < len(rows) else 0
    # Rows of words alone may come before the first number.
    opening = [n for n in range(size) if not rows[n].fragments[0].first and len(rows[n].fragments) > 1]
    for n in opening[1:]:
        if (
            rows[n].fragments[0].is_figure
            or rows[n - 1].level - rows[n].level > 1.4 * rows[n].height
            or len(opening) > 3
        ):
            return n if len(opening) <= 3 else opening[1]
    return size


def _header(
    rows: Sequence[TextRow], body: Sequence[TextRow], between: Sequence[float], rules: Rules
) -> list[DraftCell]:
    """Returns the headings. Lines above one another are one heading, unless one spans more columns."""
    if not rows:
        return []
    middles = _middles([*body, rows[-1]], between)
    for row, below in pairwise(rows):
        _widen(row, below, middles, rules)
    cells: list[DraftCell] = []
    lowest: dict[int, DraftCell] = {}  # by column
    for row in rows:
        for cell in _cells(0, row.fragments):
            reach = range(cell.column, cell.last_column + 1)
            above = [lowest[column] for column in reach if column in lowest]
            if (
                above
                and (above[0].column, above[0].last_column) == (cell.column, cell.last_column)
                and all(one is above[0] for one in above)
            ):
                above[0].fragments += cell.fragments
                continue
            cell.row = cell.last_row = max([one.row + 1 for one in above], default=0)
            cells.append(cell)
            lowest |= dict.fromkeys(reach, cell)
    last = max([cell.row for cell in cells])
    for cell in cells:
        if all(lowest[column] is cell for column in range(cell.column, cell.last_column + 1)):
            cell.last_row = last
    return cells


def _middles(rows: Sequence[TextRow], between: Sequence[float]) -> list[float]:
    """Returns the middle of each column's text."""
    lefts, rights = [*between, between[-1]], [between[0], *between]
    for row in rows:
        for one in row.fragments:
            if one.first == one.last:
                lefts[one.first], rights[one.first] = (
                    min(lefts[one.first], one.left),
                    max(rights[one.first], one.right),
                )
    lefts[-1] = min(
        [one.left for row in rows for one in row.fragments if one.first == len(between)], default=between[-1]
    )
    rights[0] = max([one.right for row in rows for one in row.fragments if not one.last], default=between[0])
    return [(left + right) / 2 for left, right in zip(lefts, rights, strict=True)]


def _widen(row: TextRow, below: TextRow, middles: Sequence[float], rules: Rules) -> None:
    """Spreads each heading over the columns that its rule runs over, or that it is centred on."""
    fragments = row.fragments
    under = rules.between(below.level, row.level)
    for n, one in enumerate(fragments):
        if not one.last:
            continue
        low = fragments[n - 1].last + 1 if n else 1
        high = fragments[n + 1].first - 1 if n + 1 < len(fragments) else len(middles) - 1
        own = [
            (start, end)
            for _, start, end in under
            if start <= one.middle <= end and sum(start <= other.middle <= end for other in fragments) == 1
        ]
        if own and own[0][0] > middles[0]:
            one.first = min(one.first, max(bisect_left(middles, own[0][0]), low))
            one.last = max(one.last, min(bisect_right(middles, own[0][1]) - 1, high))
        elif one.first < one.last or (len(fragments) * 2 < len(middles) and own):
            if n + 1 < len(fragments):
                high = min(high, bisect_left(middles, (one.middle + fragments[n + 1].middle) / 2) - 1)
            spans = [
                (first, last)
                for first in range(low, one.first + 1)
                for last in range(one.last, high + 1)
                if abs((middles[first] + middles[last]) / 2 - one.middle) < 1.2 * one.height
            ]
            one.first, one.last = max(
                spans, key=lambda span: span[1] - span[0], default=(one.first, one.last)
            )
