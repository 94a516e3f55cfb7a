"""The ruling lines of a page, and the frames that they form."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.pdfium.shapes import THIN, Rectangle, Shapes

Rule = tuple[float, float, float]  # where it lies (y if level, x if plumb), and its two ends
# In points:
_SAME_PLACE = 1.5
_MAX_BREAK = 3  # between two dashes of one rule, or two rules that meet
_MIN_LENGTH = 5
_BAND = 16  # the height of the strips by which fills are looked up
FULL_RULE = 0.75  # of a table's width
_MAX_CROSSINGS = 400_000  # that are tried on one page


class Frame(NamedTuple):
    """Level and plumb rules that touch one another."""

    box: Box
    level: list[Rule]
    plumb: list[Rule]


class Rules:
    """Sorted rules that run one way, each as long as its pieces make it."""

    def __init__(self, pieces: Iterable[Rule]) -> None:
        self.all = [rule for run in _runs(sorted(pieces)) for rule in _joined(run)]
        self._places = [rule[0] for rule in self.all]

    def between(self, low: float, high: float) -> list[Rule]:
        return self.all[bisect_left(self._places, low) : bisect_right(self._places, high)]

    def cover(self, low: float, high: float, start: float, end: float) -> float:
        """Returns how much of the stretch from `start` to `end` the rules between two places run along."""
        covered, reached = 0.0, start
        for _, first, last in sorted(self.between(low, high), key=lambda rule: rule[1]):
            if last > reached and first < end:
                covered += min(last, end) - max(first, reached)
                reached = min(last, end)
        return covered / max(end - start, 1)


def _runs(pieces: list[Rule]) -> Iterator[list[Rule]]:
    """Yields the pieces that lie at about one place."""
    start = 0
    for n, piece in enumerate(pieces):
        if piece[0] - pieces[start][0] > _SAME_PLACE:
            yield pieces[start:n]
            start = n
    if pieces:
        yield pieces[start:]


def _joined(run: list[Rule]) -> Iterator[Rule]:
    place = run[len(run) // 2][0]
    ends = sorted([piece[1:] for piece in run])
    first, last = ends[0]
    for start, end in ends:
        if start > last + _MAX_BREAK:
            if last - first >= _MIN_LENGTH:
                yield place, first, last
            first = start
        if end > last:
            last = end
    if last - first >= _MIN_LENGTH:
        yield place, first, last


def level_pieces(lines: Iterable[Rectangle]) -> list[Rule]:
    return [((b + t) / 2, left, right) for left, b, right, t in lines if right - left > t - b <= THIN]


def plumb_pieces(lines: Iterable[Rectangle]) -> list[Rule]:
    return [
        ((left + r) / 2, bottom, top) for left, bottom, r, top in lines if top - bottom > r - left <= THIN
    ]


def shading_edges(drawn: Shapes, page: Box) -> list[Rule]:
    """Returns the tops and bottoms of fills, but for those that do not show against the same colour."""
    strips: dict[tuple[int, int], list[Rectangle]] = defaultdict(list)
    fills = [(box, colour) for box, colour in drawn.fills if box[3] - box[1] < (page.top - page.bottom) / 3]
    for box, colour in fills:
        for strip in range(int(box[1] // _BAND), int(box[3] // _BAND) + 1)[:100]:
            strips[colour, strip].append(box)
    edges = []
    for (left, bottom, right, top), colour in fills:
        x = (left + right) / 2
        for edge, outside in ((top, top + 0.4), (bottom, bottom - 0.4)):
            near = strips.get((colour, int(outside // _BAND)), ())[:100]
            if not any(a <= x <= c and b <= outside <= d for a, b, c, d in near):
                edges.append((edge, left, right))
    return edges


def frames(level: Rules, plumb: Rules) -> list[Frame]:
    """Returns the groups of rules that touch and have a plumb rule inside, smallest first."""
    places = [rule[0] for rule in level.all]
    parents = list(range(len(places)))

    def root(n: int) -> int:
        while parents[n] != n:
            parents[n] = parents[parents[n]]
            n = parents[n]
        return n

    owned: list[tuple[int, Rule]] = []
    budget = _MAX_CROSSINGS
    for rule in plumb.all:
        x, bottom, top = rule
        near = range(bisect_left(places, bottom - _MAX_BREAK), bisect_right(places, top + _MAX_BREAK))
        if (budget := budget - len(near)) < 0:
            return []
        met = [n for n in near if level.all[n][1] - _MAX_BREAK <= x <= level.all[n][2] + _MAX_BREAK]
        if met:
            owned.append((first := root(met[0]), rule))
            for n in met:
                parents[root(n)] = first
    groups: dict[int, tuple[list[Rule], list[Rule]]] = defaultdict(lambda: ([], []))
    for n, rule in owned:
        groups[root(n)][1].append(rule)
    for n, rule in enumerate(level.all):
        if root(n) in groups:
            groups[root(n)][0].append(rule)
    found = [_frame(*group) for group in groups.values()]
    return sorted(filter(_has_wall, found), key=lambda frame: frame.box.area)


def _has_wall(frame: Frame) -> bool:
    return any(frame.box.left + _MIN_LENGTH < x < frame.box.right - _MIN_LENGTH for x, _, _ in frame.plumb)


def _frame(level: Sequence[Rule], plumb: Sequence[Rule]) -> Frame:
    left = min(plumb[0][0], *(rule[1] for rule in level))
    right = max(plumb[-1][0], *(rule[2] for rule in level))
    bottom = min(level[0][0], *(rule[1] for rule in plumb))
    top = max(level[-1][0], *(rule[2] for rule in plumb))
    return Frame(Box(left, bottom, right, top), list(level), list(plumb))
