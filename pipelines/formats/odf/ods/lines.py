"""Removes rows or columns of a sheet, and puts empty ones in."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Area
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.editing.nodes import parent_of
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.names import (
    COLUMNS_REPEATED,
    DEFAULT_CELL_STYLE,
    ROWS_REPEATED,
    TABLE_STYLE,
)
from apostil.pipelines.formats.odf.ods.sheets import Sheet, cells_in
from apostil.pipelines.formats.package import Element

_LOOKS = TABLE_STYLE, DEFAULT_CELL_STYLE


class Shift:
    """What becomes of a sheet's rows, or of its columns. A line is either, and counts from 1."""

    def __init__(self, *, of_rows: bool, removed: Iterable[int] = (), gaps: Iterable[int] = ()) -> None:
        """Each of `gaps` is a line before which a new one comes."""
        self.of_rows, self.removed, self.gaps = of_rows, sorted(set(removed)), sorted(gaps)
        self._end = LAST_ROW if of_rows else LAST_COLUMN

    def extent(self, area: Area) -> tuple[int, int]:
        """Returns the first and the last line of an area."""
        return (area.top, area.bottom) if self.of_rows else (area.left, area.right)

    def kept_before(self, line: int) -> int:
        return line - 1 - bisect_left(self.removed, line)

    def line(self, line: int) -> int:
        """Returns where a line comes to be; for a removed one, where the next does."""
        return min(self.kept_before(line) + bisect_right(self.gaps, line) + 1, self._end)

    def area(self, area: Area) -> Area:
        first, last = self.extent(area)
        if self.is_whole(area):
            return area
        first = self.line(first)
        last = last if last == self._end else max(self.line(last) - self.removes(last, last), first)
        return self.on_lines(area, first, last)

    def on_lines(self, area: Area, first: int, last: int) -> Area:
        return (
            area._replace(top=first, bottom=last) if self.of_rows else area._replace(left=first, right=last)
        )

    def is_whole(self, area: Area) -> bool:
        return self.extent(area) == (1, self._end)

    def removes(self, first: int, last: int) -> bool:
        """Returns whether all of these lines go."""
        return self.kept_before(last + 1) == self.kept_before(first)

    def splits(self, area: Area) -> bool:
        """Returns whether a line comes or goes inside an area that does not go whole."""
        first, last = self.extent(area)
        kept = self.kept_before(last + 1) - self.kept_before(first)
        return 0 < kept <= last - first or bisect_right(self.gaps, first) < bisect_right(self.gaps, last)

    def apply(self, sheet: Sheet) -> None:
        """Changes the sheet, whose rows are unfolded."""
        gaps = Counter(self.gaps)
        if not (wanted := {*self.removed, *gaps, *map(_model, gaps)}):
            return
        if self.of_rows:
            self._rearrange(sheet.rows(wanted), gaps)
            _trim(grid.rows(sheet.table), ROWS_REPEATED, LAST_ROW)
            return
        sheet.cells([(1, max(wanted))])
        for _, _, row in list(grid.rows(sheet.table)):
            self._rearrange(cells_in(row, wanted), gaps)
            _trim(grid.cells(row), COLUMNS_REPEATED, LAST_COLUMN)
        if columns := grid.single_out(grid.columns(sheet.table), wanted, COLUMNS_REPEATED):
            self._rearrange(columns, gaps)
            _trim(grid.columns(sheet.table), COLUMNS_REPEATED, LAST_COLUMN)

    def _rearrange(self, lines: dict[int, Element], gaps: Counter[int]) -> None:
        for gap, count in gaps.items():
            for _ in range(count):
                lines[gap].addprevious(_blank(lines[_model(gap)]))
        for line in self.removed:
            _remove(lines[line])


def held_in(sheet: Sheet, shifts: Collection[Shift], tag: str) -> Iterator[tuple[int, int, Element]]:
    """Yields the notes or shapes of the cells that go, each after its row and column."""
    for row, _, element in grid.rows(sheet.table):
        for column, _, cell in grid.cells(element) if next(element.iter(tag), None) is not None else ():
            if any(shift.removes(*shift.extent(Area(row, column, row, column))) for shift in shifts):
                yield from ((row, column, held) for held in cell.findall(tag))


def _model(gap: int) -> int:
    """Returns the line that a new one looks like: the one before it, unless that may be a header."""
    return gap - 1 if gap > 2 else gap


def _blank(model: Element) -> Element:
    """Returns an empty row, column or cell that looks like another."""
    tag = names.CELL if model.tag in grid.CELLS else str(model.tag)
    made = new(tag, {name: value for name in _LOOKS if (value := model.get(name))})
    for _, count, cell in grid.cells(model) if tag == names.ROW else ():
        made.append(blank := _blank(cell))
        blank.attrib.update({COLUMNS_REPEATED: str(count)} if count > 1 else {})
    return made


def _remove(line: Element) -> None:
    """Removes a row, column or cell. A group goes with its last member, and a row keeps one cell."""
    while _is_alone(line) and parent_of(line).tag not in {names.ROW, names.TABLE + "table"}:
        line = parent_of(line)
    if _is_alone(line):
        line.addnext(_blank(line))
    parent_of(line).remove(line)


def _is_alone(element: Element) -> bool:
    return element.getprevious() is None and element.getnext() is None


def _trim(lines: grid.Repeats, repeated: str, end: int) -> None:
    """Shortens the empty run that fills a sheet to its edge."""
    *_, (first, count, last) = lines
    if first <= end < first + count - 1:
        last.set(repeated, str(end - first + 1))
