"""Decides which rows of text belong to one row of a table, where no rule says so."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, starmap
from statistics import median

from apostil.pipelines.formats.pdf.tables import wording
from apostil.pipelines.formats.pdf.tables.fragments import OVERLAP, Fragment, TextRow

# From the middle of one row of text to the next, in line heights:
_MIN_LEADING, _MAX_LEADING = 0.85, 1.5  # of a cell's lines
_LOOSE = 1.3  # few cells have their lines so far apart
_PADDING = 0.14  # by which rows must be farther apart than a cell's lines, for that to tell them apart
_BLANK = 0.45  # by which rows that are farther apart are two, however the others are set

OpenRow = dict[int, Fragment]  # the latest fragment in each column of the row that is being gathered
Stacked = Sequence[tuple[Fragment, Fragment]]  # fragments of an open row, each with the one below it


def row_starts(rows: Sequence[TextRow], ruled: Sequence[bool]) -> list[bool]:
    """Returns whether each row of text opens a row of the table. `ruled` says which have a rule above."""
    starts = [n for n, is_ruled in enumerate(ruled) if is_ruled or not n]
    bands = [rows[start:end] for start, end in pairwise([*starts, len(rows)])]
    crowded = [is_crowded(band, len(rows)) for band in bands]
    if len(bands) < 3 or 3 * sum(crowded) >= len(bands):  # rules part groups of rows, if anything
        crowded = [len(band) > 1 for band in bands]
    splitter = _Splitter(rows) if any(crowded) else None
    found: list[bool] = []
    for band, is_several in zip(bands, crowded, strict=True):
        found += splitter.starts(band) if splitter and is_several else [True] + [False] * (len(band) - 1)
    return found


def is_crowded(band: Sequence[TextRow], total: int) -> bool:
    """Returns whether what lies between two rules is surely several rows. The table has `total` of text."""
    if len(band) < 2:
        return False
    records = [row for row in band if _is_record(row)]
    if len(records) > 2 or (len(records) == 2 and len(_amounts(records[0]) & _amounts(records[1])) > 1):
        return True
    if sum(len(_amounts(row)) > 1 and not row.fragments[0].is_figure for row in band) > 2:
        return True
    full = [row for row in band if _is_full(row)]
    if len(full) > 1 and any(
        row is not full[0] and _opens_after_blank(above, row) for above, row in pairwise(band)
    ):
        return True
    if len(full) < 3:
        return False
    if 2 * len(band) > total or sum(row.fragments[0].is_figure for row in full) > 2:
        return True
    return all(len(row.fragments[0].words) < 3 for row in full) and not _interleaved(band)


def _amounts(row: TextRow) -> set[int]:
    """Returns the columns, but for the first, in which the row has a number."""
    return {one.first for one in row.fragments if one.is_figure and one.first}


def _is_record(row: TextRow) -> bool:
    """Returns whether a row has a label of its own, and a number for it."""
    opening = row.fragments[0]
    return not (opening.first or opening.text[0] == "(" or opening.text[0].islower()) and bool(_amounts(row))


def _is_full(row: TextRow) -> bool:
    """Returns whether a row of text seems to open a cell in the first column, and in most of its others."""
    fragments = row.fragments
    if fragments[0].first or not fragments[-1].first or fragments[0].text[0].islower():
        return False
    return 2 * sum([one.text[0].islower() for one in fragments]) < len(fragments)


def _opens_after_blank(above: TextRow, row: TextRow) -> bool:
    return above.level - row.level > (_MAX_LEADING + _PADDING) * row.height and _is_full(row)


def _has_amounts_last(rows: Sequence[TextRow]) -> bool:
    """Returns whether the numbers of a row of several lines stand on its last, as on many bank statements."""
    first = last = 0
    for above, row in pairwise(rows):
        opening = row.fragments[0]
        if (
            opening.first
            and not opening.is_figure
            and not above.fragments[0].first
            and len(above.fragments) > 1
        ):
            first += bool(_amounts(above)) and not _amounts(row)
            last += bool(_amounts(row)) and not _amounts(above)
    return last > first


def _interleaved(rows: Sequence[TextRow]) -> set[int]:
    """Returns the numbers of the rows of text that are drawn before the row above is finished."""
    drawn = sorted(
        (one.line.glyphs[0].start + one.words[0][0], n, one.first)
        for n, row in enumerate(rows)
        for one in row.fragments
    )
    found: set[int] = set()
    for (_, lower, column), (_, upper, next_column) in pairwise(drawn):
        if upper < lower and next_column > column:
            found.update(range(upper + 1, lower + 1))
    return found


class _Splitter:
    """Knows how one table sets its rows: by the order of drawing, by spacing, or not at all."""

    def __init__(self, rows: Sequence[TextRow]) -> None:
        self._rows = rows
        self._height = median([row.height for row in rows])
        pairs = [(pitch, a, b) for a, b in pairwise(rows) if (pitch := self._pitch(a, b)) > OVERLAP]
        stacked = [
            pitch
            for pitch, a, b in pairs
            if not {one.first for one in a.fragments}.isdisjoint([one.first for one in b.fragments])
        ]
        self._leading = max(min(stacked, default=1), _MIN_LEADING)
        self._pairs = pairs

    @cached_property
    def _later_lines(self) -> set[TextRow]:
        """The rows of text that go on with cells above, in a table that is drawn cell by cell; else none."""
        rows, found = self._rows, _interleaved(self._rows)
        has_records = any(_is_record(rows[n]) and _amounts(rows[n]) & _amounts(rows[n - 1]) for n in found)
        return set() if has_records or len(found) + 1 == len(rows) else {rows[n] for n in found}

    @cached_property
    def _amounts_last(self) -> bool:
        return _has_amounts_last(self._rows)

    @cached_property
    def _widths(self) -> dict[int, float]:
        """The width of each column's text."""
        edges: dict[int, list[float]] = defaultdict(list)
        for row in self._rows:
            for one in row.fragments:
                if one.first == one.last:
                    edges[one.first] += one.left, one.right
        return {column: max(places) - min(places) for column, places in edges.items()}

    @cached_property
    def _row_pitch(self) -> float:
        """The pitch above which a new row starts, if the rows are set apart; else 0."""
        if self._leading > _MAX_LEADING:
            return 0
        pairs, least = self._pairs, self._leading + _PADDING
        sure = [
            pitch for pitch, above, below in pairs if _is_record(below) and _amounts(above) & _amounts(below)
        ]
        if len(sure) < 2:
            loose = [pitch for pitch, _, _ in pairs if pitch > least]
            full = sum(_is_full(row) for pitch, _, row in pairs if pitch <= least)
            if len(loose) >= max(full, 1) and 3 * full <= len(pairs):
                sure = loose
        usual = sorted(sure)[len(sure) // 4] if sure else 0
        return (usual + self._leading) / 2 if usual > least else 0

    def _pitch(self, above: TextRow, below: TextRow) -> float:
        return (above.level - below.level) / self._height

    def starts(self, band: Sequence[TextRow]) -> list[bool]:
        """Returns whether each row of text between two rules opens a row."""
        found = [True]
        cells = {one.first: one for one in band[0].fragments}
        for n, (above, row) in enumerate(pairwise(band), 2):
            found.append(self._opens(cells, above, row, band[n] if n < len(band) else None))
            if found[-1]:
                cells = {}
            cells.update({one.first: one for one in row.fragments})
        return found

    def _opens(self, cells: OpenRow, above: TextRow, row: TextRow, below: TextRow | None) -> bool:
        stacked = [(cells[one.first], one) for one in row.fragments if one.first in cells]
        if any(upper.is_figure and lower.is_figure for upper, lower in stacked):
            return True
        pitch, opening = self._pitch(above, row), row.fragments[0]
        if pitch > self._leading + _BLANK and _opens_after_blank(above, row):
            return True
        if pitch < OVERLAP or row in self._later_lines:
            return False
        if not stacked and len(cells) > 1 and pitch < 2 and len(_amounts(row)) == len(row.fragments):
            return False  # numbers that are set lower than the rest of their row
        if self._later_lines and not opening.first and max(cells) and not opening.text[0].islower():
            return True
        if self._row_pitch:
            is_label = (
                pitch > _LOOSE and not row.fragments[-1].first and not any(starmap(self._wraps, stacked))
            )
            return pitch > self._row_pitch or is_label
        if pitch > min(self._leading, _MAX_LEADING) + _BLANK:
            return True
        has_amount = any(one.is_figure for column, one in cells.items() if column)
        if below and self._pitch(row, below) < OVERLAP and len(cells) > 1:  # the first line of a centred cell
            return not all(wording.goes_on(upper.text, lower.text) for upper, lower in stacked)
        if _amounts(row):
            return has_amount or self._opens_with_amounts(cells, opening, below)
        return self._opens_with_words(cells, row, stacked, has_amount)

    def _opens_with_amounts(self, cells: OpenRow, opening: Fragment, below: TextRow | None) -> bool:
        """Returns whether a row of text with numbers is a new row, below words that have none."""
        if opening.first:
            return set(cells) == {0} and not opening.is_figure
        if not (upper := cells.get(0)) or upper.is_figure:
            return True
        heads_group = (
            below
            and upper.left + 1 < opening.left < below.fragments[0].left + 1
            and not below.fragments[0].first
        )
        return not (self._flows(upper, opening) if heads_group else self._wraps(upper, opening))

    def _opens_with_words(self, cells: OpenRow, row: TextRow, stacked: Stacked, has_amount: bool) -> bool:
        """Returns whether a row of text without numbers is a new row."""
        count = len(row.fragments)
        is_flowing = any(starmap(self._flows, stacked))
        if row.fragments[0].first:
            if has_amount and self._amounts_last:
                return not is_flowing
            fills_row = count > 1 and len(stacked) >= len(cells) - 1
            return fills_row and not is_flowing and not all(starmap(self._wraps, stacked))
        if len(stacked) < count or stacked[0][0].is_figure or stacked[0][1].is_figure:
            return not (stacked and not stacked[0][1].first and self._flows(*stacked[0]))
        upper, lower = stacked[0]
        if count > 1:
            return not (self._flows(upper, lower) or (has_amount and is_flowing))
        if has_amount and not is_flowing and (self._amounts_last or lower.left < upper.left + 1):
            return True
        return not self._wraps(upper, lower)

    def _flows(self, upper: Fragment, lower: Fragment) -> bool:
        """Returns whether the lower fragment reads as the rest of the upper, and did not fit beside it."""
        return wording.goes_on(upper.text, lower.text) and self._lacks_room(upper, lower, 0.7)

    def _wraps(self, upper: Fragment, lower: Fragment) -> bool:
        """Returns whether the lower fragment goes on with the upper: by its words, or for want of room."""
        if upper.text.endswith(":") or upper.first != upper.last:
            return False
        is_full = len(upper.words) > 1 and lower.left > upper.left - 1 and self._lacks_room(upper, lower, 1)
        return is_full or self._flows(upper, lower)

    def _lacks_room(self, upper: Fragment, lower: Fragment, share: float) -> bool:
        """Returns whether the lower's first word would have made the upper fill this share of its column."""
        _, _, left, right = lower.words[0]
        return upper.right - upper.left + right - left + lower.height / 4 > share * self._widths.get(
            upper.first, 0
        )
