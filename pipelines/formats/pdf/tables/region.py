"""Decides how far up and down the page some columns reach."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from apostil.pipelines.formats.pdf.tables import wording
from apostil.pipelines.formats.pdf.tables.fragments import OVERLAP, WIDE_GAP, Fragment, TextRow, are_aligned
from apostil.pipelines.formats.pdf.tables.rules import FULL_RULE, Rules

_TIGHT, _BLANK, _FAR, _MAX_GAP = 0.7, 1.7, 3.5, 8  # white space between two rows, in line heights
_MAX_HEADINGS = 2  # rows one after the other that have words across columns, or read as prose
_MAX_PENDING = 15  # rows one after the other that have words in one column alone
_MAX_HEADER = 7  # rows of text
_SENTENCE = 8  # words


def is_split(row: TextRow) -> bool:
    """Returns whether a row has fragments side by side, other than a clause's number and its text."""
    found = row.fragments
    if len(found) != 2:
        return len(found) > 2
    return found[1].is_figure or not wording.is_marker(found[0].text)


class Region:
    """Rows that share columns. It grows from one row for as long as its gutters stay open."""

    def __init__(self, seed: TextRow, rules: Rules) -> None:
        self._seed, self._rules = seed, rules
        self._lefts = [one.left for one in seed.fragments]
        self._rights = [one.right for one in seed.fragments]
        self._latest = list(seed.fragments)  # of each column
        # For each column, how many more numbers than words it has.
        self._figures = [1 if one.is_figure else -1 for one in seed.fragments]

    @property
    def columns(self) -> int:
        return len(self._lefts)

    def grow_down(self, rows: Iterator[TextRow]) -> int:
        """Returns how many of the rows below belong to the table."""
        above, taken = self._seed, 0
        pending: list[TextRow] = []  # rows that belong only if the table goes on after them
        widest = 0.0  # gap since the last row that was taken
        for row in rows:
            gap = (above.bottom - row.top) / self._seed.height
            is_ruled = self._is_ruled(row.level, above.level)
            if is_ruled and self._are_closed(pending, widest):
                taken, pending, widest = taken + len(pending), [], 0
            widest = max(widest, gap)
            if gap > _MAX_GAP or self._ends_at(row) or self._has_sentence(row):
                return taken
            if self._fits(row, widest, is_ruled):
                if (
                    (gap > _BLANK or pending)
                    and max(self._figures[1:], default=0) > 0
                    and self._is_header(row)
                ):
                    return taken
                self._add(row)
            elif pending or gap > _TIGHT or is_ruled or not self._goes_on(row):
                pending.append(above := row)
                if self._are_too_many(pending):
                    return taken
                continue
            above, taken, pending, widest = row, taken + len(pending) + 1, [], 0
        is_ruled = self._is_ruled(above.bottom - _BLANK * above.height, above.level)
        return taken + len(pending) * (is_ruled and self._are_closed(pending, widest))

    def grow_up(self, rows: Iterator[TextRow]) -> int:
        """Returns how many of the rows above belong to the table."""
        below, taken = self._seed, 0
        pending: list[TextRow] = []
        widest = 0.0
        for row in rows:
            gap = (row.bottom - below.top) / self._seed.height
            is_ruled = self._is_ruled(below.level, row.level)
            if is_ruled and self._are_closed(pending, widest):
                taken, pending, widest = taken + len(pending), [], 0
            widest = max(widest, gap)
            if gap > _MAX_GAP or self._ends_at(row):
                break
            if self._is_header(row) and (widest < _FAR or is_ruled):
                self._add(row)
                return taken + len(pending) + 1 + self._more_header(row, rows)
            if self._fits(row, widest, is_ruled):
                self._add(row)
            elif pending or gap > _TIGHT or not self._is_over_columns(row):
                pending.append(below := row)
                if self._are_too_many(pending):
                    break
                continue
            below, taken, pending, widest = row, taken + len(pending) + 1, [], 0
        return taken

    def _more_header(self, below: TextRow, rows: Iterator[TextRow]) -> int:
        """Returns how many of the rows above a row of headings are headings too."""
        taken = 0
        for row in islice(rows, _MAX_HEADER):
            if self._ends_at(row) or not self._heads(row, below):
                break
            below, taken = row, taken + 1
        return taken

    def _heads(self, row: TextRow, below: TextRow) -> bool:
        """Returns whether a row belongs to the headings that are below it."""
        gap = (row.bottom - below.top) / self._seed.height
        if gap > _BLANK:
            return False
        opening, has_several = row.fragments[0], len(row.fragments) > 1
        has_rule_above = self._is_ruled(row.level, row.top + 1.2 * row.height)
        has_rule_below = self._is_ruled(below.level, row.level)
        if self._is_over_columns(row):
            is_underlined = self._rules.cover(below.level, row.level, opening.left, opening.right) > FULL_RULE
            return has_rule_above or (not has_rule_below and (gap < _TIGHT or is_underlined or has_several))
        if gap > _TIGHT or len(self._reach(opening)) > 1 or any(one.text[-1] == ":" for one in row.fragments):
            return False
        if has_rule_below:
            return has_rule_above and has_several
        return has_rule_above or has_several or gap < OVERLAP - 1

    def _reach(self, one: Fragment) -> range:
        """Returns the columns that a fragment overlaps."""
        return range(bisect_right(self._rights, one.left), bisect_left(self._lefts, one.right))

    def _crossed(self, row: TextRow) -> int:
        """Returns how many gutters have words in them."""
        return sum(
            [self._crossed_by(one, reach) for one in row.fragments if len(reach := self._reach(one)) > 1]
        )

    def _crossed_by(self, one: Fragment, reach: range) -> int:
        gaps = [(a[3], b[2]) for a, b in pairwise(one.words) if b[2] - a[3] > WIDE_GAP * one.height]
        return sum(
            not any(start < self._lefts[n + 1] and self._rights[n] < end for start, end in gaps)
            for n in reach[:-1]
        )

    def _aligned(self, row: TextRow) -> int:
        return sum(
            [any(are_aligned(one, self._latest[n]) for n in self._reach(one)) for one in row.fragments]
        )

    def _add(self, row: TextRow) -> None:
        for one in row.fragments:
            reach = self._reach(one)
            at = reach.start
            if not reach:
                self._lefts.insert(at, one.left)
                self._rights.insert(at, one.right)
                self._latest.insert(at, one)
                self._figures.insert(at, 1 if one.is_figure else -1)
            elif len(reach) == 1:
                self._lefts[at], self._rights[at] = (
                    min(self._lefts[at], one.left),
                    max(self._rights[at], one.right),
                )
                self._latest[at] = one
                self._figures[at] += 1 if one.is_figure else -1

    def _is_ruled(self, low: float, high: float) -> bool:
        return self._rules.cover(low, high, self._lefts[0], self._rights[-1]) > FULL_RULE

    def _ends_at(self, row: TextRow) -> bool:
        """Returns whether a row is surely no part of the table: a caption, stamp, title or line of prose."""
        opening, closing = row.fragments[0], row.fragments[-1]
        if len(row.fragments) < 3 and not closing.is_figure and wording.is_caption(opening.text):
            return True
        if len(row.fragments) < 3 and wording.is_redaction_notice(closing.text):
            return True
        if len(row.fragments) == 1 and row.height > 1.5 * self._seed.height:
            return True
        width = self._rights[-1] - self._lefts[0]
        return any(
            one.right - one.left > 0.7 * width
            and one.left < self._rights[0] + row.height
            and self._crossed_by(one, self._reach(one))
            for one in row.fragments
        )

    def _has_sentence(self, row: TextRow) -> bool:
        return any(len(one.words) >= _SENTENCE and len(self._reach(one)) > 3 for one in row.fragments)

    def _fits(self, row: TextRow, gap: float, is_ruled: bool) -> bool:
        """Returns whether a row has cells in these columns. The farther off it is, the better they must."""
        count, crossed = len(row.fragments), self._crossed(row)
        if count == 1:
            is_total = row.fragments[0].is_figure and self._is_inside(row)
            return is_total and gap < _BLANK and self._aligned(row) == 1
        if gap < _TIGHT:
            return 2 * crossed <= count
        aligned = self._aligned(row)
        needed = 1 if gap < _BLANK else 2 if gap < _FAR or is_ruled else 3
        return 3 * crossed <= count and 2 * aligned >= count and aligned >= needed

    def _is_header(self, row: TextRow) -> bool:
        """Returns whether a row has several words where the table has numbers."""
        if not is_split(row) or (
            not self._is_over_columns(row) and 2 * len(row.fragments) + self._crossed(row) < len(self._lefts)
        ):
            return False
        over = [one for one in row.fragments if any(self._figures[n] >= 0 for n in self._reach(one) if n)]
        return bool(over) and not any(one.is_figure and not wording.is_year(one.text) for one in over)

    def _is_over_columns(self, row: TextRow) -> bool:
        """Returns whether a row lies within the table's width, and right of its first column."""
        return (
            row.fragments[0].left > self._rights[0]
            and row.fragments[-1].right < self._rights[-1] + 4 * row.height
        )

    def _is_inside(self, row: TextRow) -> bool:
        """Returns whether a row's words stay in single columns, and out of the first."""
        return all(len(reach := self._reach(one)) == 1 and reach.start > 0 for one in row.fragments)

    def _are_too_many(self, pending: Sequence[TextRow]) -> bool:
        """Returns whether more rows have no cells than the headings inside a table explain."""
        if len(pending) <= _MAX_HEADINGS:
            return False
        crossing = sum(
            self._crossed(row) > 0 or row.fragments[0].text[0].islower()
            for row in pending[-_MAX_PENDING:]
            if not self._is_inside(row)
        )
        return crossing > _MAX_HEADINGS or len(pending) > _MAX_PENDING

    def _are_closed(self, pending: Sequence[TextRow], gap: float) -> bool:
        """Returns whether rows between the table's cells and its next rule are lines of those cells."""
        return gap < _BLANK and all(
            self._is_inside(row) or (gap < _TIGHT and not self._crossed(row)) for row in pending
        )

    def _goes_on(self, row: TextRow) -> bool:
        """Returns whether a row just below the table's last holds later lines of its cells."""
        if self._is_inside(row):
            return True
        opening = row.fragments[0]
        is_beside = self._latest[-1].level - row.level < OVERLAP * row.height
        is_in_column = not self._crossed(row) and opening.left > self._lefts[0] - 1
        return is_in_column and (is_beside or wording.goes_on(self._latest[0].text, opening.text))
