"""The rows or the columns of a sheet, measured in pixels."""

from bisect import bisect_right
from collections.abc import Iterable


class Axis:
    """The sizes of rows or columns, by index from 0.

    Only runs of one size are kept, so a far cell costs no more than a near one.
    """

    def __init__(self, stated: Iterable[tuple[int, int, float]], default: float, count: int) -> None:
        """Takes the start, end and size of each run that has a size of its own."""
        self._count = count
        self._starts, self._edges, self._sizes = [0], [0.0], [default]
        for start, end, size in sorted(stated):
            if self._starts[-1] <= start < min(end, count):
                self._begin(start, size)
                self._begin(min(end, count), default)

    def size(self, index: int) -> float:
        """Returns the size of a row or column; 0 for a hidden one."""
        return self._sizes[bisect_right(self._starts, index) - 1]

    def edge(self, index: int) -> float:
        index = min(max(index, 0), self._count)
        run = bisect_right(self._starts, index) - 1
        return self._edges[run] + (index - self._starts[run]) * self._sizes[run]

    def hides(self, start: int, end: int) -> bool:
        return self.edge(end) <= self.edge(start)

    def locate(self, pixel: float) -> tuple[int, int]:
        """Returns the row or column that holds the pixel, and how far into it that is."""
        run = bisect_right(self._edges, pixel) - 1
        index = min(self._starts[run] + int((pixel - self._edges[run]) / self._sizes[run]), self._count - 1)
        return index, round(pixel - self.edge(index))

    def fit(self, start: float, length: float) -> float:
        """Moves a stretch back from the end of the sheet."""
        return max(min(start, self.edge(self._count) - length), 0)

    def first_shown(self, index: int) -> int:
        """Returns the first row or column from this one on that shows; this one if none does."""
        return (
            index if self.edge(index) >= self.edge(self._count) else self.locate(self.edge(index) + 0.01)[0]
        )

    def _begin(self, start: int, size: float) -> None:
        self._edges.append(self._edges[-1] + (start - self._starts[-1]) * self._sizes[-1])
        self._starts.append(start)
        self._sizes.append(size)
