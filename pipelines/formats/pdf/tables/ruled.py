"""Reads the table in a frame, whose rules part its cells."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from apostil.pipelines.formats.pdf.lines import Layer, Line
from apostil.pipelines.formats.pdf.tables import columns, rows, wording
from apostil.pipelines.formats.pdf.tables.draft import Draft, DraftCell
from apostil.pipelines.formats.pdf.tables.fragments import Fragment, TextRow, fragments_of, text_rows
from apostil.pipelines.formats.pdf.tables.rules import Frame, Rule

_MIN_CELL = 4  # points; two rules that are closer are a double rule
_MAX_PLACES = 60  # for each fragment; graph paper has more
Area = tuple[int, int, int, int]  # first and last row, first and last column
Boxes = dict[Area, list[Fragment]]  # those that have text


def fragments_in(layer: Layer, frame: Frame, lines: Iterable[Line]) -> Iterator[Fragment]:
    """Yields what lies in the frame of lines that are at its height, cut at its plumb rules."""
    left, _, right, _ = frame.box
    places = [rule[0] for rule in frame.plumb]
    for line in lines:
        if line.left < right and left < line.right:
            level = (line.bottom + line.top) / 2
            crossing = frame.plumb[bisect_left(places, line.left) : bisect_right(places, line.right)]
            walls = [x for x, bottom, top in crossing if bottom < level < top]
            yield from (one for one in fragments_of(layer, line, walls) if left < one.middle < right)


class _Axis:
    """The places where a frame's rules of one direction lie, with its edges, in rising order."""

    def __init__(self, rules: Iterable[Rule], low: float, high: float) -> None:
        self.places: list[float] = []
        self._stretches: list[list[tuple[float, float]]] = []
        for place, start, end in sorted([(low, 0, 0), *rules, (high, 0, 0)]):
            if not self.places or place - self.places[-1] > _MIN_CELL:
                self.places.append(place)
                self._stretches.append([])
            self._stretches[-1].append((start, end))

    def slot(self, place: float) -> int:
        return min(max(bisect_right(self.places, place) - 1, 0), len(self.places) - 2)

    def drawn(self, across: "_Axis") -> list[list[bool]]:
        """Returns for each place whether a rule runs there along each slot of the other axis."""
        middles = [(low + high) / 2 for low, high in pairwise(across.places)]
        found = []
        for stretches in self._stretches:
            found.append(along := [False] * len(middles))
            for start, end in stretches:
                first, last = bisect_left(middles, start), bisect_left(middles, end)
                along[first:last] = [True] * (last - first)
        return found


class Lattice:
    """A frame's boxes. Rows count from the top."""

    def __init__(self, frame: Frame, fragments: Sequence[Fragment]) -> None:
        left, bottom, right, top = frame.box
        self._xs = _Axis([(x, -end, -start) for x, start, end in frame.plumb], left, right)
        self._ys = _Axis([(-y, start, end) for y, start, end in frame.level], -top, -bottom)
        self.boxes: Boxes = defaultdict(list)
        width, height = len(self._xs.places) - 1, len(self._ys.places) - 1
        self._width = width
        if not 0 < width * height <= _MAX_PLACES * len(fragments):
            return
        areas = _areas(self._xs.drawn(self._ys), self._ys.drawn(self._xs), width, height)
        for one in fragments:
            area = areas[self._ys.slot(-one.level)][self._xs.slot(one.middle)]
            one.first, one.last = area[2:]
            self.boxes[area].append(one)

    def sections(self) -> Iterator[Boxes]:
        """Yields the boxes of each table. Titles and notes that are as wide as the frame are in none."""
        section: Boxes = {}
        for _, row in groupby(sorted(self.boxes), lambda area: area[0]):
            first, *others = areas = list(row)
            if others or first[3] - first[2] < self._width - 1 or not _is_text(self.boxes[first]):
                section |= {area: self.boxes[area] for area in areas}
            elif section:
                yield section
                section = {}
        if section:
            yield section

    def draft(self, boxes: Boxes) -> Draft:
        """Returns the table of a section. Boxes that hold several cells for want of a rule are parted."""
        parts = [part for area, held in boxes.items() for part in self._parted_down(area, held)]
        parts = [part for area, held in parts for part in self._parted_across(area, held)]
        return Draft(_with_rows_of_text(parts))

    def _parted_down(self, area: Area, held: list[Fragment]) -> Iterator[tuple[Area, list[Fragment]]]:
        top, bottom, first, last = area
        if top < bottom and len(held) > 1:
            by_row: dict[int, list[Fragment]] = defaultdict(list)
            for one in sorted(held, key=lambda one: -one.level):
                by_row[self._ys.slot(-one.level)].append(one)
            if _are_cells(list(by_row.values())):
                yield from (((row, row, first, last), part) for row, part in by_row.items())
                return
        yield area, held

    def _parted_across(self, area: Area, held: list[Fragment]) -> Iterator[tuple[Area, list[Fragment]]]:
        top, bottom, first, last = area
        if first < last and len(held) > 1:
            reach = [(self._xs.slot(one.left + 1), self._xs.slot(one.right - 1), one) for one in held]
            parts: list[tuple[int, int, list[Fragment]]] = []
            for start, end, one in sorted(reach, key=lambda entry: entry[:2]):
                if parts and start <= parts[-1][1]:
                    parts[-1] = (parts[-1][0], max(end, parts[-1][1]), parts[-1][2])
                else:
                    parts.append((start, end, []))
                parts[-1][2].append(one)
            if len(parts) > 1 and not wording.is_marker(parts[0][2][0].text) and not _are_signs(parts[0][2]):
                for start, end, part in parts:
                    for one in part:
                        one.first, one.last = max(start, first), min(end, last)
                    yield (top, bottom, max(start, first), min(end, last)), part
                return
        yield area, held


def _are_signs(fragments: Sequence[Fragment]) -> bool:
    return all(one.text in wording.PREFIXES for one in fragments)


def _areas(walls: list[list[bool]], floors: list[list[bool]], width: int, height: int) -> list[list[Area]]:
    """Returns for each place the rectangle around it that no rule crosses."""
    found: list[list[Area | None]] = [[None] * width for _ in range(height)]
    for row, places in enumerate(found):
        for column in range(width):
            if places[column]:
                continue
            last, bottom = column, row
            while last + 1 < width and not walls[last + 1][row] and not places[last + 1]:
                last += 1
            while (
                bottom + 1 < height
                and not any(floors[bottom + 1][column : last + 1])
                and not any(walls[inner][bottom + 1] for inner in range(column + 1, last + 1))
            ):
                bottom += 1
            for covered in found[row : bottom + 1]:
                covered[column : last + 1] = [(row, bottom, column, last)] * (last - column + 1)
    return [[area for area in places if area] for places in found]


def _is_text(held: Sequence[Fragment]) -> bool:
    """Returns whether what fills a box across the whole frame is a title or a note, not a row."""
    lines = text_rows(held)
    if wording.is_caption(lines[0].fragments[0].text):
        return True
    return 2 * sum(len(line.fragments) > 1 for line in lines) < len(lines) > 2


def _are_cells(by_row: Sequence[Sequence[Fragment]]) -> bool:
    """Returns whether the words in each ruled row of a tall box are a cell, not lines of one text."""
    if len(by_row) < 2:
        return False
    if sum(any(one.is_figure for one in part) for part in by_row) > 1:
        return True
    steps = [(above[-1], below[0]) for above, below in pairwise(by_row)]
    if 3 * sum(wording.goes_on(upper.text, lower.text) for upper, lower in steps) >= len(steps):
        return False
    return len(by_row) > 3 or all(upper.level - lower.level > 1.4 * upper.height for upper, lower in steps)


def _with_rows_of_text(parts: Sequence[tuple[Area, list[Fragment]]]) -> list[DraftCell]:
    """Returns the cells, with each ruled row that holds several rows parted into those."""
    bands: dict[int, list[Fragment]] = defaultdict(list)
    for (top, bottom, _, _), held in parts:
        if top == bottom:
            bands[top] += held
    lines = {band: text_rows(held) for band, held in sorted(bands.items())}
    total = sum(map(len, lines.values()))
    crowded = {band for band, found in lines.items() if rows.is_crowded(found, total)}
    offsets: dict[int, int] = {}  # of each fragment's row within its band
    if crowded:
        flat = [line for found in lines.values() for line in found]
        starts = iter(rows.row_starts(flat, [not n for found in lines.values() for n in range(len(found))]))
        for band, found in lines.items():
            offset = -1
            is_header = band < min(crowded) and band == min(lines)
            for line in found:
                offset += next(starts)
                offsets |= {id(one): 0 if is_header else offset for one in line.fragments}
    step = max(offsets.values(), default=0) + 1
    cells = []
    for (top, bottom, first, last), held in parts:
        if top < bottom or step == 1:
            cells.append(
                DraftCell(top * step, bottom * step + (step - 1) * (top < bottom), first, last, held)
            )
            continue
        by_offset: dict[int, list[Fragment]] = defaultdict(list)
        for one in held:
            by_offset[offsets[id(one)]].append(one)
        cells += [
            DraftCell(top * step + n, top * step + n, first, last, part) for n, part in by_offset.items()
        ]
    return cells


def lacks_walls(boxes: Boxes) -> bool:
    """Returns whether white space parts columns inside the ruled ones."""
    by_column: dict[tuple[int, int], list[Fragment]] = defaultdict(list)
    for area, held in boxes.items():
        by_column[area[2:]] += held
    total = sum(map(len, boxes.values()))
    return any(_has_columns(text_rows(held)) for held in by_column.values() if 8 * len(held) > total)


def _has_columns(lines: Sequence[TextRow]) -> bool:
    split = [line for line in lines if len(line.fragments) > 1 and _has_cells(line)]
    numeric = sum(all(one.is_figure for one in line.fragments) for line in split)
    if len(split) < 2 or (len(split) == 2 and numeric != 1) or 2 * len(split) < len(lines) + (not numeric):
        return False
    return bool(columns.gutters(split))


def _has_cells(line: TextRow) -> bool:
    """Returns whether a line is several cells, not a list's item or a number with its sign or range."""
    opening = line.fragments[0]
    is_item = opening.text in "-–" or (wording.is_marker(opening.text) and not opening.is_figure)
    signs = wording.PREFIXES | wording.SUFFIXES
    return sum(one.text not in signs and one.text[0] not in "([" for one in line.fragments[is_item:]) > 1
