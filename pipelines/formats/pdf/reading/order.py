"""Puts a page's lines in reading order. The order of drawing stands, but where geometry contradicts it."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from apostil.pipelines.formats.pdf.lines import Layer, Line, joined, split_at_gaps
from apostil.pipelines.formats.pdf.reading.paragraphs import ITEM
from apostil.pipelines.formats.pdf.tables import Grid

_MAX_RUNS = 150  # a page with more is a map or a diagram
_MAX_EARLY = 8  # lines of a header and a footer
_PROSE = 3, 25  # the fewest lines of a column's paragraph, and characters of its first


class _Run(NamedTuple):
    """A table, or lines that are drawn in turn, each just under the last."""

    left: float
    bottom: float
    right: float
    top: float
    items: Sequence[Line | Grid]

    @property
    def is_prose(self) -> bool:
        first = self.items[0]
        return isinstance(first, Line) and len(self.items) >= _PROSE[0] and len(first.text) >= _PROSE[1]


def stacked(lines: list[Line]) -> list[Line] | None:
    """Returns the lines from the top down, if there is nothing else to put in order.

    That is so where the page draws them that way, but for a few that it draws first, as Word does a footer.
    """
    ups = [n for n, (line, following) in enumerate(pairwise(lines), 1) if line.bottom <= following.bottom + 2]
    if not ups:
        return lines
    if len(ups) > 1 or ups[0] > _MAX_EARLY:
        return None
    early, body = lines[: ups[0]], lines[ups[0] :]
    above = [line for line in early if line.bottom > body[0].top]
    below = [line for line in early if line.top < body[-1].bottom]
    return above + body + below if len(above) + len(below) == len(early) else None


def whole_lines(layer: Layer, lines: list[Line]) -> list[Line]:
    """Joins the pieces of a line that are drawn at different times, such as its number or a filled blank."""
    replaced: dict[int, Line | None] = {}
    rows = sorted((round(line.bottom / 2), line.left, n) for n, line in enumerate(lines) if not line.askew)
    for _, row in groupby(rows, lambda entry: entry[0]):
        numbers = [entry[2] for entry in row]
        number, line = numbers[0], lines[numbers[0]]
        for other in numbers[1:]:
            if whole := _as_one(layer, line, lines[other]):
                number, other = (
                    (number, other) if len(line.text) > len(lines[other].text) else (other, number)
                )
                replaced[number], replaced[other], line = whole, None, whole
            else:
                number, line = other, lines[other]
    return [kept for n, line in enumerate(lines) if (kept := replaced.get(n, line))] if replaced else lines


def _as_one(layer: Layer, line: Line, other: Line) -> Line | None:
    """Returns two lines at one height as one, if they belong together. `other` starts farther right."""
    height, gap = line.top - line.bottom, other.left - line.right
    if not 0.7 * height < other.top - other.bottom < 1.4 * height or gap > 8 * height:
        return None
    if gap > -height / 4:
        is_number = len(line.text) < 9 and ITEM.fullmatch(f"{line.text} ") and len(other.text) > 9
        return joined([line, other]) if gap < height / 2 or is_number else None
    pieces = [piece for one in (line, other) for piece in split_at_gaps(layer, one, height / 2)]
    pieces.sort(key=lambda piece: piece.left)
    return joined(pieces) if all(b.left > a.right - height / 4 for a, b in pairwise(pieces)) else None


def in_reading_order(items: Sequence[Line | Grid], *, leftwards: bool = False) -> Sequence[Line | Grid]:
    """Returns lines and tables so that each comes after those above it, and after the columns before it."""
    runs = list(_runs(items))
    if len(runs) > _MAX_RUNS:
        return items
    if leftwards:
        runs = [run._replace(left=-run.right, right=-run.left) for run in runs]
    earlier = [
        [
            n
            for n, (left, bottom, right, _, _) in enumerate(runs)
            if bottom > top and left < end and start < right
        ]
        for start, end, top in [(run.left, run.right, run.top - 3) for run in runs]
    ]
    for number, before in _misordered_columns(runs):
        earlier[number].insert(0, before)
    ordered: list[Line | Grid] = []
    seen = set()

    def add(number: int) -> None:
        seen.add(number)
        for before in earlier[number]:
            if before not in seen:
                add(before)
        ordered.extend(runs[number].items)

    for number in range(len(runs)):
        if number not in seen:
            add(number)
    return ordered


def _runs(items: Sequence[Line | Grid]) -> Iterator[_Run]:
    lines: list[Line] = []
    for item in items:
        if lines and not (isinstance(item, Line) and _follows(lines[-1], item)):
            yield _run_of(lines)
            lines = []
        if isinstance(item, Line):
            lines.append(item)
        else:
            yield _Run(*item.box, [item])
    if lines:
        yield _run_of(lines)


def _follows(line: Line, following: Line) -> bool:
    height, step = line.top - line.bottom, line.bottom - following.bottom
    if line.askew or following.askew:
        return line.askew == following.askew
    if -height < step < height / 2:  # more of the same line, or of a formula
        return -height < following.left - line.right < 4 * height or line.left < following.left < line.right
    return (
        0 < step < 2 * height
        and following.left < line.right + height
        and line.left < following.right + 4 * height
    )


def _run_of(lines: list[Line]) -> _Run:
    left, right = min([line.left for line in lines]), max([line.right for line in lines])
    return _Run(left, lines[-1].bottom, right, lines[0].top, lines)


def _misordered_columns(runs: Sequence[_Run]) -> Iterator[tuple[int, int]]:
    """Yields (a run, one that must come before it) where a column is drawn before the one to its left."""
    prose = [(number, run) for number, run in enumerate(runs) if run.is_prose]
    pairs = ((a, b) for n, (_, b) in enumerate(prose) for _, a in prose[n + 1 :])
    crossed = next(
        ((a, b) for a, b in pairs if a.right < b.left and a.bottom < b.top > b.bottom < a.top), None
    )
    if not crossed:
        return
    gutter = (crossed[0].right + crossed[1].left) / 2
    dividers = [run.bottom for run in runs if run.left < gutter < run.right]
    band = [sum(divider > run.top - 3 for divider in dividers) for run in runs]
    for number, run in enumerate(runs):
        for before in reversed(range(len(runs))) if run.left > gutter else ():
            if runs[before].right < gutter and band[before] == band[number]:
                yield number, before
