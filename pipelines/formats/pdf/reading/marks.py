"""Finds raised, lowered and struck text. A PDF does not state these, so they are told from where things lie.

Only a line that the page's survey gives a reason to suspect is measured.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter

from msgspec import Struct

from apostil.pipelines.document import Mark, MarkKind, merged_marks
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import Layer, Line
from apostil.pipelines.formats.pdf.pdfium.survey import Rule, Step, gap_at, paint, piece_ends
from apostil.pipelines.formats.pdf.reading.text_layer import TextLayer

_NOTE_MARK = re.compile(r"[^\W_]|[*∗†‡§]")
# In ems of the line's own type:
_SMALL = 0.4, 0.9  # the size of type that is set as a superscript or subscript
_RAISED, _LOWERED = (0.15, 0.7), (0.06, 0.5)  # how far such type is shifted
_FULL_SIZE_SHIFT = 0.18, 0.6  # how far type is that keeps its size
_TOUCHING, _SPACE, _APART = 0.15, 0.6, 1.0  # gaps
_STRIKE_HEIGHT = 0.12, 0.55  # above the baseline
_STRIKE_THICKNESS = 0.35  # with both lines of a double one
_OVERHANG, _TAB = 1.2, 5  # how far a strike may go on past its words


class _Piece(Struct, gc=False):
    """Characters that are drawn together. `start` and `end` count a line's characters without white space."""

    start: int
    end: int
    size: float
    baseline: float
    left: float
    right: float


def mark_drawn(layer: TextLayer, lines: Sequence[Line]) -> None:
    """Marks what the page itself draws raised, lowered or struck through."""
    inked = [line for line in lines if not (line.hidden or line.askew)]
    if not inked:
        return
    tallest = max([line.top - line.bottom for line in inked])
    steps, rules = layer.survey.steps(tallest), layer.survey.rules(tallest)
    if not (steps or rules):
        return
    stepped = {id(line): line for line in _with_steps(inked, steps)} if steps else {}
    crossed = _crossed(inked, rules) if rules else {}
    suspects = stepped | {id(line): line for under in crossed.values() for line in under}
    measured = {key: _Measured(layer, line) for key, line in suspects.items()}
    for key in stepped:
        measured[key].mark_shifts()
    for rule, under in crossed.items():
        _strike(rule, [measured[id(line)] for line in under])
    for line in measured.values():
        line.finish()


def mark_struck_out(layer: Layer, lines: Sequence[Line], boxes: Sequence[Box]) -> None:
    """Marks what lies under the upright boxes of strike-out annotations."""
    for line in lines:
        if near := [box for box in boxes if box.bottom < line.top and line.bottom < box.top]:
            centres = (layer.glyph_box(index).strip()[:2] for index in _ink_indexes(layer, line))
            covered = (n for n, centre in enumerate(centres) if any(box.holds(*centre) for box in near))
            _add(line, (("struck", n, n + 1) for n in covered))


def _with_steps(lines: Sequence[Line], steps: Sequence[Step]) -> Iterator[Line]:
    """Yields the lines within which the text steps up or down."""
    lows = [step[0] for step in steps]
    for line in lines:
        height = line.top - line.bottom
        for step in steps[bisect_left(lows, line.bottom - height / 3) : bisect_left(lows, line.top)]:
            low, high = step[:2]
            if high - low < _RAISED[1] * height and line.bottom < high < line.top and gap_at(step) < height:
                yield line
                break


def _crossed(lines: Sequence[Line], rules: Sequence[Rule]) -> dict[Rule, list[Line]]:
    """Returns each rule that runs through the middle of lines, with those."""
    levels = [rule[0] for rule in rules]
    found: dict[Rule, list[Line]] = defaultdict(list)
    for line in lines:
        quarter = (line.top - line.bottom) / 4
        for rule in rules[
            bisect_left(levels, line.bottom + quarter) : bisect_left(levels, line.top - quarter)
        ]:
            _, thickness, left, right, _ = rule
            if thickness < 2 * quarter and left < line.right and line.left < right:
                found[rule].append(line)
    return found


def _strike(rule: Rule, lines: Sequence["_Measured"]) -> None:
    """Marks what the rule strikes. One that goes on far past them is a table's or a chart's."""
    _, _, left, right, _ = rule
    struck = [(line, n, box, size) for line in lines for n, box, size in line.under(rule)]
    if not struck:
        return
    em = max(size for *_, size in struck)
    before = min(box.left for _, _, box, _ in struck) - left
    after = right - max(box.right for _, _, box, _ in struck)
    with_tab = before + after <= min(_TAB * em, (right - left) / 2)
    if (max(before, after) <= _OVERHANG * em or with_tab) and any(paint(rule[-1])):
        for line, n, _, _ in struck:
            line.found.append(("struck", n, n + 1))


class _Measured:
    """A line with the size and place of its pieces."""

    def __init__(self, layer: TextLayer, line: Line) -> None:
        self._layer, self._line = layer, line
        self._indexes = _ink_indexes(layer, line)
        self.found: list[tuple[MarkKind, int, int]] = []

    @cached_property
    def _stretches(self) -> list[tuple[list[_Piece], float, float]]:
        """The line's parts between wide gaps, such as a table's cells, each with its size and baseline."""
        stretches: list[list[_Piece]] = []
        for piece in self._pieces():
            if stretches and _gap(last := stretches[-1][-1], piece) < _APART * max(last.size, piece.size):
                stretches[-1].append(piece)
            else:
                stretches.append([piece])
        return [(stretch, *_usual_type(stretch)) for stretch in stretches]

    def _pieces(self) -> list[_Piece]:
        layer, indexes = self._layer, self._indexes
        ends = piece_ends(layer.page, indexes)
        starts = [0, *ends[:-1]]
        firsts = [indexes[start] for start in starts]
        lefts, rights = layer.glyph_sides(firsts + [indexes[end - 1] for end in ends])
        sides = zip(lefts, rights, lefts[len(ends) :], rights[len(ends) :], strict=False)
        return [
            _Piece(start, end, *measure, left, last_right)
            if left <= last_left
            else _Piece(start, end, *measure, last_left, right)
            for start, end, measure, (left, right, last_left, last_right) in zip(
                starts, ends, layer.sizes_and_baselines(firsts), sides, strict=True
            )
            if measure
        ]

    def mark_shifts(self) -> None:
        for stretch, size, baseline in self._stretches:
            start = 0
            for end, piece in enumerate(stretch, 1):
                if abs(piece.baseline - baseline) < _LOWERED[0] * size:
                    start = end
                elif end == len(stretch) or not _is_level_with(piece, stretch[end]):
                    self._mark_shift(stretch, start, end, size, baseline)
                    start = end

    def _mark_shift(
        self, stretch: Sequence[_Piece], start: int, end: int, size: float, baseline: float
    ) -> None:
        """Marks `stretch[start:end]`, which is off the baseline, if it is raised or lowered text."""
        first, last = stretch[start], stretch[end - 1]
        gap = min(
            _gap(stretch[start - 1], first) if start else size,
            _gap(last, stretch[end]) if end < len(stretch) else size,
        )
        kind = _shift(last.size / size, (last.baseline - baseline) / size, gap / size)
        is_sure = start and last.size < _SMALL[1] * size
        if kind and (is_sure or _NOTE_MARK.search(self._text(first.start, last.end))):
            self.found.append((kind, first.start, last.end))

    def under(self, rule: Rule) -> Iterator[tuple[int, Box, float]]:
        """Yields the number, box and size of each character that the rule runs through."""
        level, thickness, left, right, _ = rule
        for stretch, size, baseline in self._stretches:
            if thickness > _STRIKE_THICKNESS * size or level < baseline:
                continue
            for piece in stretch:
                crosses = piece.left < right and left < piece.right
                if crosses and _is_within((level - piece.baseline) / piece.size, _STRIKE_HEIGHT):
                    for n in range(piece.start, piece.end):
                        if (
                            left
                            <= ((box := self._layer.glyph_box(self._indexes[n])).left + box.right) / 2
                            < right
                        ):
                            yield n, box, size

    def _text(self, start: int, end: int) -> str:
        return "".join(self._layer.text[index] for index in self._indexes[start:end])

    def finish(self) -> None:
        _add(self._line, self.found)


def _ink_indexes(layer: Layer, line: Line) -> list[int]:
    """Returns the page's indexes of the line's characters, without its white space."""
    text = layer.text
    return [index for run in line.glyphs for index in run if not text[index].isspace()]


def _usual_type(stretch: Sequence[_Piece]) -> tuple[float, float]:
    """Returns the size and baseline of the text that is on the line. Small type counts for much less."""
    if len(stretch) == 1:
        return stretch[0].size, stretch[0].baseline
    pieces = [
        ((piece.end - piece.start) * piece.size**4, (piece.baseline + 0.05) // 0.1, piece)
        for piece in stretch
    ]
    totals: dict[float, float] = defaultdict(float)
    for weight, level, _ in pieces:
        totals[level] += weight
    heaviest = max(totals, key=totals.__getitem__)
    usual = max([one for one in pieces if one[1] == heaviest], key=itemgetter(0))[2]
    return usual.size, usual.baseline


def _shift(size: float, rise: float, gap: float) -> MarkKind | None:
    """Returns what type of this size is, this far above the baseline and from its nearest neighbour."""
    kind: MarkKind = "raised" if rise > 0 else "lowered"
    if _is_within(size, _SMALL):
        far, near = (_RAISED, _SPACE) if rise > 0 else (_LOWERED, 2 * _TOUCHING)
        return kind if _is_within(abs(rise), far) and gap < near else None
    is_full_size = _SMALL[1] < size < 1.05
    return kind if is_full_size and _is_within(abs(rise), _FULL_SIZE_SHIFT) and gap < _TOUCHING else None


def _is_within(value: float, bounds: tuple[float, float]) -> bool:
    return bounds[0] <= value <= bounds[1]


def _is_level_with(piece: _Piece, other: _Piece) -> bool:
    return abs(piece.baseline - other.baseline) < 0.03 * piece.size > abs(piece.size - other.size)


def _gap(piece: _Piece, other: _Piece) -> float:
    return other.left - piece.right if other.left > piece.left else piece.left - other.right


def _add(line: Line, found: Iterable[tuple[MarkKind, int, int]]) -> None:
    """Adds marks that count the line's characters without white space. Spaces inside one are marked."""
    if marks := merged_marks(Mark(*entry) for entry in found):
        at = [offset for offset, character in enumerate(line.text) if not character.isspace()]
        line.marks = merged_marks(
            (*line.marks, *(Mark(m.kind, at[m.start], at[m.end - 1] + 1) for m in marks))
        )
