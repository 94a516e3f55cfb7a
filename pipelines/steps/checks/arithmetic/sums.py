"""Totals that are not the sum of their column or row.

Which rows a total takes is found by trying. The columns that add up show which rows the others must take.
A total with no such witness is reported only if its list is plain and whole.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import OSA

from apostil.pipelines.steps.checks.arithmetic import labels
from apostil.pipelines.steps.checks.arithmetic.figure import Figure, Miscalculation, agrees
from apostil.pipelines.steps.checks.arithmetic.products import PriceColumns
from apostil.pipelines.steps.checks.arithmetic.tables import FigureTable, Row

_MAX_SUBTOTALS = 60  # that one total takes
_MAX_SHOWN = 5  # terms that a comment spells out
_MAX_RATIO = 2  # a total that is further from the sum counts something else
_MAX_RATIO_IN_DOUBT = 1.1
_MAX_ROUNDING = 0.02  # of a total, where the figures only look rounded
_SURVEY_ERROR = 5e-5  # weighted counts differ by so much from their total
_MIN_SLIP_DIGITS = 4
_MIN_ROUNDED = 4  # so many figures that all end in zeros were rounded


class _Mismatch(NamedTuple):
    """A total, and the figures that it should be the sum of."""

    total: Figure
    terms: list[Figure]
    values: list[float]  # the terms', with deductions below zero

    @property
    def excess(self) -> float:
        return self.total.value - sum(self.values)

    @property
    def is_a_slip(self) -> bool:
        """Whether the total is the sum but for a slip that neither chance nor rounding is likely to give."""
        typed, right = (
            f"{abs(n) * 10**self.total.decimals:.0f}" for n in (self.total.value, sum(self.values))
        )
        is_long = min(len(typed.rstrip("0")), len(right.rstrip("0"))) >= _MIN_SLIP_DIGITS
        return is_long and typed[:-1] != right[:-1] and OSA.distance(typed, right) == 1


def wrong_sums(
    table: FigureTable,
    priced: PriceColumns | None = None,
    settled: Collection[Figure] = (),
    *,
    is_whole: bool = True,
) -> Iterator[Miscalculation]:
    """Yields each wrong total but those `settled`. A table that is not whole may begin on an earlier page."""
    headings = table.headings()
    columns = _transposed(table)
    names = {number: row.label for number, row in enumerate(table.rows)} if columns else {}
    across = list(_Totals(columns, names, None, is_whole=False).mismatches(min_witnesses=2))
    down = list(_Totals(table.rows, headings, priced, is_whole=is_whole).mismatches(min_witnesses=1))
    rows = {term: mismatch for mismatch in across for term in mismatch.terms}
    done: set[Figure] = set()
    for mismatch in down:
        if mismatch.total in settled or not mismatch.total.is_typed:
            continue
        shared = (
            t for t in mismatch.terms if t in rows and agrees(rows[t].excess, mismatch.excess, t.rounding)
        )
        if term := next(shared, None):
            done.add(rows[term].total)
            right = term.like(term.value + mismatch.excess)
            yield Miscalculation(
                term, f"The totals of this row and column both need {right}, not {term.text}."
            )
        else:
            done.add(mismatch.total)
            if mismatch.total in rows:  # the grand total beside it differs for the same reason
                done.add(rows[mismatch.total].total)
            yield _told(mismatch, "above")
    for mismatch in across:
        if mismatch.total not in settled and mismatch.total not in done and mismatch.total.is_typed:
            yield _told(mismatch, "in this row")


def _told(mismatch: _Mismatch, where: str) -> Miscalculation:
    total, terms, values = mismatch
    right = total.like(sum(values))
    if len(terms) > _MAX_SHOWN:
        return Miscalculation(
            total, f"The {len(terms):,} figures {where} add up to {right}, not {total.text}."
        )
    added = "".join(f" {'−' if v < 0 else '+'} {t.like(abs(v))}" for t, v in zip(terms, values, strict=True))
    return Miscalculation(total, f"{added.removeprefix(' +').strip()} is {right}, not {total.text}.")


def _transposed(table: FigureTable) -> list[Row]:
    """Returns the columns as rows, if one is headed as a total."""
    headings = table.headings()
    if not any(map(_names_a_sum, headings.values())):
        return []
    columns: dict[int, Row] = defaultdict(Row)
    for number, row in enumerate(table.rows):
        for column, figure in row.figures.items():
            columns[column].figures[number] = figure
    for column, line in columns.items():
        line.texts[-1] = "Total" if _names_a_sum(headings[column]) else headings[column]
    for number, row in enumerate(table.rows):
        for column in row.texts.keys() & columns.keys() if row.figures else ():
            columns[column].texts[number] = ""  # a cell that is no figure, so its row cannot be added
    return [columns[column] for column in sorted(columns)]


def _names_a_sum(heading: str) -> bool:
    return labels.is_total(heading) or bool(labels.GROSS.search(heading))


class _Totals:
    """Goes down a table. Each total takes the place of the rows that it sums, for later totals to take."""

    def __init__(
        self, rows: list[Row], headings: dict[int, str], priced: PriceColumns | None, *, is_whole: bool
    ) -> None:
        self._rows, self._headings, self._priced, self._is_whole = rows, headings, priced, is_whole
        self._has_sums = False  # some total so far has added up
        self._totals = {row for row in rows if row.figures and labels.is_total(row.label)}
        self._deductions = {row for row in rows if self._totals and labels.DEDUCTION.search(row.label)}

    def mismatches(self, min_witnesses: int) -> Iterator[_Mismatch]:
        """Yields the totals that differ from their sum, where enough other columns add up."""
        pending: list[Row] = []
        for row in self._rows if self._totals else ():
            if row in self._totals:
                start, witnesses = self._best_start(row, pending)
                if len(witnesses) >= min_witnesses:
                    yield from self._beside_witnesses(row, pending[start:], witnesses)
                elif not witnesses and self._is_whole:
                    yield from self._noted(
                        list(self._alone(row, pending)) or self._slips(row, pending[start:])
                    )
                self._has_sums |= bool(witnesses)
                del pending[start:]
            if row in self._totals or ((row.figures or pending) and not labels.ASIDE.match(row.label)):
                pending.append(row)

    def _best_start(self, total: Row, pending: list[Row]) -> tuple[int, set[int]]:
        """Returns the first of the rows with which most columns add up, and those columns.

        If none does, that is the row after the last total.
        """
        best, witnesses, subtotals = self._after_last_total(pending), set[int](), 0
        # For each column: as printed, with deductions taken off, as corrected, and the rounding allowed.
        sums = {column: [0.0, 0.0, 0.0, figure.rounding] for column, figure in total.figures.items()}
        for start in reversed(range(len(pending))):
            row = pending[start]
            for column in row.figures.keys() & sums.keys():
                figure, running = row.figures[column], sums[column]
                parts = figure.value, self._signed(row, column), figure.right, figure.rounding
                sums[column] = [so_far + part for so_far, part in zip(running, parts, strict=True)]
            fitting = {
                column
                for column, (*readings, allowance) in sums.items()
                if (value := total.figures[column].value)
                and any(agrees(r, value, allowance) for r in readings)
            }
            if len(fitting) > len(witnesses):
                best, witnesses = start, fitting
            subtotals += row in self._totals
            if len(witnesses) == len(sums) or subtotals > _MAX_SUBTOTALS:
                break
        return best, witnesses

    def _after_last_total(self, pending: list[Row]) -> int:
        return next((n + 1 for n in reversed(range(len(pending))) if pending[n] in self._totals), 0)

    def _signed(self, row: Row, column: int) -> float:
        value = row.figures[column].value
        return -abs(value) if row in self._deductions else value

    def _beside_witnesses(self, total: Row, rows: list[Row], witnesses: set[int]) -> Iterator[_Mismatch]:
        """Yields the columns that do not add up over the rows with which most others do."""
        found = [m for c in total.figures if c not in witnesses and (m := self._mismatch(total, rows, c))]
        # Two small figures agree by chance, and 100% says little about which rows count.
        telling = [c for c in witnesses if sum(bool(c in r.figures and r.figures[c].value) for r in rows) > 1]
        if len(found) <= max(len(telling) // 2, bool(telling)):
            yield from self._noted(found)

    def _alone(self, total: Row, pending: list[Row]) -> Iterator[_Mismatch]:
        """Yields the total of a plain list with one column to add."""
        columns = [column for column in total.figures if self._is_added(total, column)]
        if self._priced and self._priced.amount in columns:
            columns = [self._priced.amount]
        if len(columns) != 1 or labels.NOT_ADDED.search(total.label):
            return
        column = columns[0]
        if labels.COUNT.search(total.label) and not total.figures[column].is_money:
            return
        last = self._after_last_total(pending)
        starts = {last, 0 if last <= _MAX_SUBTOTALS and labels.is_plain_total(total.label) else last}
        readings = [self._mismatch(total, pending[start:], column) for start in sorted(starts)]
        if not any(readings):
            return
        nearest = min(filter(None, readings), key=lambda mismatch: abs(mismatch.excess))
        figure, added = nearest.total, sum(nearest.values)
        ratio = _MAX_RATIO if self._has_sums or labels.is_plain_total(total.label) else _MAX_RATIO_IN_DOUBT
        is_near = added / ratio <= figure.value <= added * ratio
        is_elsewhere = any(
            column not in row.figures and row.figures for row in pending[-len(nearest.terms) :]
        )
        subtotals = (row.figures.get(column) for row in pending[-len(nearest.terms) :] if row in self._totals)
        is_selective = any(agrees(-part.value, nearest.excess, part.rounding) for part in subtotals if part)
        is_plain = not (is_elsewhere or is_selective or _has_structure(nearest))
        if nearest.is_a_slip or (is_plain and (is_near or self._priced)):
            yield nearest

    def _slips(self, total: Row, rows: list[Row]) -> list[_Mismatch]:
        """Returns the totals that are, but for one digit, the sum of the figures under their heading."""
        found = []
        for column in total.figures:
            start = max((n + 1 for n, row in enumerate(rows) if column in row.texts), default=0)
            if (mismatch := self._mismatch(total, rows[start:], column)) and mismatch.is_a_slip:
                found.append(mismatch)
        return found

    def _noted(self, found: list[_Mismatch]) -> list[_Mismatch]:
        for mismatch in found:
            mismatch.total.corrected = sum(mismatch.values)
        return found

    def _is_added(self, total: Row, column: int) -> bool:
        """Returns whether a column's total may be a sum, unlike an average, a price or a rate."""
        figure, heading = total.figures[column], self._headings.get(column, "")
        if self._priced and column in {self._priced.price, self._priced.amount}:
            return column == self._priced.amount
        if figure.unit == "%" or "%" in heading:
            return figure.value == 100
        return bool(figure.value) and (figure.is_money or not labels.NOT_ADDED.search(heading))

    def _mismatch(self, total: Row, rows: list[Row], column: int) -> _Mismatch | None:
        """Returns how a total differs from these rows, if they are all figures of its kind."""
        figure, listed = total.figures[column], [row for row in rows if column in row.figures]
        if len(listed) < 2 or not self._is_added(total, column):
            return None
        if any(column in row.texts for row in rows):  # such as "[***]" or "TBC"
            return None
        terms = [row.figures[column] for row in listed]
        values = [self._signed(row, column) for row in listed]
        units = {term.unit.rstrip("s.") for term in (*terms, figure)} - {""}
        allowance = sum(term.rounding for term in (*terms, figure))
        coarse = min(allowance * _precision([*terms, figure]), abs(figure.value) * _MAX_ROUNDING)
        allowance = max(allowance, coarse)
        if not figure.is_money and figure.decimals != 2:
            allowance = max(allowance, abs(figure.value) * _SURVEY_ERROR)
        is_average = min(values) <= figure.value <= max(values) and not (self._priced and figure.is_money)
        if len(units) > 1 or agrees(sum(values), figure.value, allowance):
            return None
        mismatch = _Mismatch(figure, terms, values)
        return mismatch if mismatch.is_a_slip or not is_average else None


def _precision(figures: Sequence[Figure]) -> int:
    """Returns 100 for statistics that are all rounded to hundreds, and so on. Round prices are exact."""
    if len(figures) < _MIN_ROUNDED or any(figure.is_money or figure.decimals for figure in figures):
        return 1
    return next(step for step in (1000, 100, 10, 1) if step == 1 or not any(f.value % step for f in figures))


def _has_structure(mismatch: _Mismatch) -> bool:
    """Returns whether the list is no plain one: a figure is taken off, or is itself a sum of others."""
    values, allowance = mismatch.values, sum(term.rounding for term in mismatch.terms)
    if any(value and agrees(-2 * value, mismatch.excess, allowance) for value in values):
        return True
    ends = [0.0, *accumulate(values)]
    if any(agrees(2 * end - ends[-1], mismatch.total.value, allowance) for end in ends[1:-1]):
        return True  # income, and then costs
    places = {round(end, 2): n for n, end in enumerate(ends)}
    is_sum_of_earlier = any(places.get(round(ends[n] - v, 2), n) < n - 1 for n, v in enumerate(values) if v)
    is_sum_of_later = any(places.get(round(ends[n + 1] + v, 2), n) > n + 2 for n, v in enumerate(values) if v)
    return mismatch.excess < 0 and (is_sum_of_earlier or is_sum_of_later)
