"""Finds the stretches of a page in which text stands in columns."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import attrgetter

from apostil.pipelines.formats.pdf.lines import Layer, Line, by_level
from apostil.pipelines.formats.pdf.tables import wording
from apostil.pipelines.formats.pdf.tables.columns import with_signs_attached
from apostil.pipelines.formats.pdf.tables.fragments import TextRow, are_aligned, fragments_of
from apostil.pipelines.formats.pdf.tables.region import Region, is_split
from apostil.pipelines.formats.pdf.tables.rules import Rules


class Search:
    """Goes through the lines of one column of a page, or of a page that has none.

    Only suspects are measured at first, and other lines when a region reaches them.
    """

    def __init__(self, layer: Layer, lines: Sequence[Line], suspected: set[int]) -> None:
        """`suspected` has the `id` of each line that may have a wide gap."""
        self._layer, self._levels = layer, by_level((line, line) for line in lines)
        self._rows: dict[int, TextRow] = {}
        self._taken = [False] * len(self._levels)
        split = [
            n
            for n, (found, _, _) in enumerate(self._levels)
            if _may_be_row(found, suspected) and is_split(self._row(n))
        ]
        support: dict[int, int] = {}
        for at, n in enumerate(split):
            for lower in split[at + 1 : at + 3]:
                if count := _shared_columns(self._rows[n], self._rows[lower]):
                    support[lower] = max(support.get(lower, 0), count)
        # The rows that line up with one above them, those with the most columns first.
        self.seeds = sorted(support, key=lambda n: (-support[n], n))

    def regions(self, rules: Rules) -> Iterator[list[TextRow]]:
        """Yields the rows of each stretch."""
        for seed in self.seeds:
            if not self._taken[seed]:
                region = Region(self._rows[seed], rules)
                below = range(seed + 1, len(self._levels))
                end, columns = seed + 1 + region.grow_down(self._free(below)), region.columns
                start = seed - region.grow_up(self._free(range(seed - 1, -1, -1)))
                if region.columns > columns:  # a row below may have a cell in a column found above
                    end = max(end, seed + 1 + region.grow_down(self._free(below)))
                self._taken[start:end] = [True] * (end - start)
                yield [self._rows[n] for n in range(start, end)]

    def _free(self, numbers: range) -> Iterator[TextRow]:
        for n in numbers:
            if self._taken[n]:
                return
            yield self._row(n)

    def _row(self, number: int) -> TextRow:
        if number not in self._rows:
            lines, level, height = self._levels[number]
            found = [one for line in lines for one in fragments_of(self._layer, line)]
            row = TextRow(sorted(found, key=attrgetter("left")), level, height)
            self._rows[number] = with_signs_attached(row) if len(found) > 1 else row
        return self._rows[number]


def _may_be_row(lines: Sequence[Line], suspected: set[int]) -> bool:
    if len(lines) == 1:
        return id(lines[0]) in suspected
    text = "".join([line.text for line in lines])
    return len(text) > 3 and (len(lines) > 3 or not wording.is_mathematics(text))


def _shared_columns(row: TextRow, other: TextRow) -> int:
    """Returns how many of a row's fragments line up with one of the other's; 0 unless several and most do."""
    rights = [one.right for one in other.fragments]
    count = 0
    for one in row.fragments:
        if (at := bisect_left(rights, one.left)) < len(rights):
            under = other.fragments[at]
            count += are_aligned(one, under) or (one.is_figure and under.left < one.right)
    return count if count > 1 and 2 * count > min(len(row.fragments), len(rights)) else 0
