"""Reads the headings of a table whose columns are parted by white space."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from apostil.pipelines.formats.pdf.tables import wording
from apostil.pipelines.formats.pdf.tables.draft import DraftCell, cells_of
from apostil.pipelines.formats.pdf.tables.fragments import OVERLAP, Fragment, TextRow
from apostil.pipelines.formats.pdf.tables.rules import Rule, Rules

_MAX_ROWS = 8  # of text
_MAX_FIRST_HEADING = 3  # lines
# In line heights:
_APART = 1.4  # from the middle of a heading's line to that of a row below it
_CENTRED = 1.2


def size(rows: Sequence[TextRow], ruled: Sequence[bool]) -> int:
    """Returns how many rows of text the headings take; 0 if that does not show."""
    top = rows[: _MAX_ROWS + 1]
    first_amount = next((n for n, row in enumerate(top) if _has_amount(row)), None)
    rules = [n for n in range(len(top)) if ruled[n]]
    is_ruled_off = rules and first_amount == rules[0] - 1 and not any(ruled[rules[0] + 1 : rules[0] + 3])
    if is_ruled_off and not _is_entry(rows[rules[0] - 1]):
        return rules[0]  # the headings are numbers
    if rules and (first_amount is None or rules[0] <= first_amount):
        return _size_by_rules(rows, [n for n in rules if n <= (first_amount or rules[0])])
    if first_amount is not None:
        return _size_above(rows, first_amount)
    opening = next((n for n, row in enumerate(top) if not row.fragments[0].first), 0)
    return opening + 1 if 0 < opening < len(rows) - 1 and not _is_label(rows[opening]) else 0


def _has_amount(row: TextRow) -> bool:
    """Returns whether a row has a label, and a number other than a year."""
    if row.fragments[0].first:
        return _is_entry(row)
    return any(one.first and one.is_figure and not wording.is_year(one.text) for one in row.fragments)


def _is_entry(row: TextRow) -> bool:
    """Returns whether words lead to a sum of money, as on a statement, where the date may be left out."""
    return wording.is_money(row.fragments[-1].text) and not all(one.is_figure for one in row.fragments)


def _is_label(row: TextRow) -> bool:
    return not row.fragments[-1].first


def _size_by_rules(rows: Sequence[TextRow], rules: Sequence[int]) -> int:
    """Returns the row with the first rule above it, or a later one where that only underlines groups."""
    for found, following in pairwise(rules):
        is_grouped = any(one.first < one.last for row in rows[:found] for one in row.fragments)
        if not (is_grouped or (found == 1 and rows[0].fragments[0].first)) or _is_label(rows[following - 1]):
            return found
    return rules[-1]


def _size_above(rows: Sequence[TextRow], end: int) -> int:
    """Returns how many of the rows before the first with a number are headings, not labels or other words."""
    if _is_entry(rows[end]):
        reach = max([one.last for one in rows[end].fragments if not one.is_figure])
        if all(row.fragments[-1].last <= reach for row in rows[:end]):  # nothing stands over the sums
            return 0
    while end and _is_label(rows[end - 1]) and (end < 2 or _pitch(rows[end - 2], rows[end - 1]) > OVERLAP):
        end -= 1
    opening = [n for n in range(end) if not rows[n].fragments[0].first and len(rows[n].fragments) > 1]
    if len(opening) > _MAX_FIRST_HEADING:
        return opening[1]
    apart = (
        n for n in opening[1:] if rows[n].fragments[0].is_figure or _pitch(rows[n - 1], rows[n]) > _APART
    )
    return next(apart, end)


def _pitch(above: TextRow, below: TextRow) -> float:
    return (above.level - below.level) / below.height


def cells(
    rows: Sequence[TextRow], body: Sequence[TextRow], between: Sequence[float], rules: Rules
) -> list[DraftCell]:
    """Returns the headings. Lines above one another are one heading, unless one spans more columns."""
    if not rows:
        return []
    middles = _middles([*body, rows[-1]], between)
    for row, below in pairwise(rows):
        _widen(row.fragments, middles, rules.between(below.level, row.level))
    found: list[DraftCell] = []
    lowest: dict[int, DraftCell] = {}  # by column
    for row in rows:
        for cell in cells_of(0, row.fragments):
            above = {lowest[column] for column in _columns(cell) if column in lowest}
            if len(above) == 1 and _columns(upper := next(iter(above))) == _columns(cell):
                upper.fragments += cell.fragments
            else:
                cell.row = cell.last_row = max([one.row + 1 for one in above], default=0)
                found.append(cell)
                lowest |= dict.fromkeys(_columns(cell), cell)
    last = max([cell.row for cell in found])
    for cell in found:
        if all(lowest[column] is cell for column in _columns(cell)):
            cell.last_row = last
    return found


def _columns(cell: DraftCell) -> range:
    return range(cell.column, cell.last_column + 1)


def _middles(rows: Sequence[TextRow], between: Sequence[float]) -> list[float]:
    """Returns the middle of each column's text."""
    edges: list[list[float]] = [[] for _ in range(len(between) + 1)]
    for row in rows:
        for one in row.fragments:
            if one.first == one.last:
                edges[one.first] += one.left, one.right
    sides = pairwise([between[0], *between, between[-1]])
    return [
        (min(own or gutters) + max(own or gutters)) / 2 for own, gutters in zip(edges, sides, strict=True)
    ]


def _widen(fragments: Sequence[Fragment], middles: Sequence[float], under: Sequence[Rule]) -> None:
    """Spreads each heading over the columns that its own rule runs over, or that it is centred on."""
    centres = [one.middle for one in fragments]
    own: dict[int, Rule] = {}
    for rule in under:
        if (at := bisect_left(centres, rule[1])) == bisect_right(centres, rule[2]) - 1 and rule[1] > middles[
            0
        ]:
            own[at] = rule
    for n, one in enumerate(fragments):
        low = fragments[n - 1].last + 1 if n else 1
        high = fragments[n + 1].first - 1 if n + 1 < len(fragments) else len(middles) - 1
        if one.last and n in own:
            one.first = min(one.first, max(bisect_left(middles, own[n][1]), low))
            one.last = max(one.last, min(bisect_right(middles, own[n][2]) - 1, high))
        elif one.first < one.last or (
            one.last and 3 * len(fragments) < len(middles) and _is_off_centre(one, middles)
        ):
            if n + 1 < len(fragments):
                high = min(high, bisect_left(middles, (one.middle + centres[n + 1]) / 2) - 1)
            _centre(one, middles, low, high)


def _is_off_centre(one: Fragment, middles: Sequence[float]) -> bool:
    return not one.left < middles[one.first] < one.right


def _centre(one: Fragment, middles: Sequence[float], low: int, high: int) -> None:
    """Gives a heading the most columns from `low` to `high` that it stands over the middle of."""
    for first in range(low, one.first + 1):
        mirrored = 2 * one.middle - middles[first]
        last = min(bisect_right(middles, mirrored + 2 * _CENTRED * one.height) - 1, high)
        if last >= one.last and middles[last] > mirrored - 2 * _CENTRED * one.height:
            one.first, one.last = first, last
            return
