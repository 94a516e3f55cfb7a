"""Cuts lines into fragments, the runs of words that may be cells, and groups those by height."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from operator import attrgetter

from msgspec import Struct

from apostil.pipelines.formats.pdf.lines import (
    RIGHT_TO_LEFT,
    Layer,
    Line,
    Word,
    by_level,
    is_right_to_left,
    joined,
    piece_of,
    words_of,
)
from apostil.pipelines.formats.pdf.tables import wording

# In line heights:
WIDE_GAP = 0.65  # wider than any space between words
_THOUSANDS_GAP = 0.4
_ALIGNED = 0.25
OVERLAP = 0.72  # rows of text that are closer stand beside each other, as centred cells do
_SPACE = re.compile(r"\s")
_LEADER = re.compile(r"(?:\.{4}|…{2})$")
_DAY = re.compile(r"[0-3]\d\.[01]\d\.")  # as German statements write it
_CENTS = re.compile(r"\d{3}(?: \d{3})*,\d\d(?!\d)")
_THOUSANDS = re.compile(r"\d{3}(?!\d)")
_NUMBER = re.compile(r"[-−(+$€£]{0,2}[\d.][\d.,]*(?<![,.])[%)–]?")


class Fragment(Struct, gc=False, eq=False):
    """Words of one line that stand close together."""

    line: Line
    words: Sequence[Word]
    text: str
    left: float
    right: float
    is_figure: bool
    first: int = 0  # the first and last column that it lies in, from 0, once those are known
    last: int = 0

    @property
    def level(self) -> float:
        return (self.line.bottom + self.line.top) / 2

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def height(self) -> float:
        return self.line.top - self.line.bottom


class TextRow(Struct, gc=False, eq=False):
    """The fragments at one height, from left to right. A table's row has one or more of these."""

    fragments: list[Fragment]
    level: float
    height: float

    @property
    def top(self) -> float:
        return self.level + self.height / 2

    @property
    def bottom(self) -> float:
        return self.level - self.height / 2


def fragment(line: Line, words: Sequence[Word]) -> Fragment:
    start, end, left, right = words[0]
    if len(words) > 1:
        end, left, right = words[-1][1], min([word[2] for word in words]), max([word[3] for word in words])
    text = line.text[start:end]
    return Fragment(line, words, text, left, right, wording.is_figure(text))


def whole(line: Line) -> Fragment:
    """Returns the line as one fragment, without measuring its words."""
    return fragment(line, [(0, len(line.text), line.left, line.right)])


def are_aligned(one: Fragment, other: Fragment) -> bool:
    """Returns whether two fragments line up on the left, on the right or in the middle."""
    near = _ALIGNED * (one.line.top - one.line.bottom)
    left, right = one.left - other.left, one.right - other.right
    return -near < left < near or -near < right < near or -near < (left + right) / 2 < near


def fragments_of(layer: Layer, line: Line, walls: Sequence[float] = ()) -> list[Fragment]:
    """Returns the line cut at wide gaps, between numbers, and at `walls`: sorted places of plumb rules."""
    if line.askew or not _SPACE.search(line.text):
        return [whole(line)]
    words, text, height = words_of(layer, line), line.text, line.top - line.bottom
    found, opening = [], 0
    start, end, left, right = words[0]
    for n in range(1, len(words)):
        next_start, next_end, next_left, next_right = words[n]
        gap = next_left - right if next_left > left else left - next_right
        if gap > WIDE_GAP * height and _is_wide(
            gap, height, (right - left) / (end - start), text[start:end], text[next_start]
        ):
            is_cut = True
        elif walls and bisect_left(walls, (left + right) / 2) != bisect_left(
            walls, (next_left + next_right) / 2
        ):
            is_cut = (
                min(abs(wall - right - gap / 2) for wall in _nearest(walls, right + gap / 2)) < gap / 2 + 1
            )
        else:
            is_cut = (
                not text[end - 1].isalpha()
                and _are_apart(text[start:end], text[next_start:next_end], gap / height)
                and not _is_typed_amount(text, words[n - 1], words[n])
            )
        if is_cut:
            found.append(fragment(line, words[opening:n]))
            opening = n
        start, end, left, right = next_start, next_end, next_left, next_right
    found.append(fragment(line, words[opening:]))
    return found if text.isascii() or not RIGHT_TO_LEFT.search(text) else _rejoined(found)


def _rejoined(found: Sequence[Fragment]) -> list[Fragment]:
    """Joins the fragments that were cut only because the text turns from one direction to the other."""
    kept: list[Fragment] = []
    for one in found:
        while kept and max(one.left - kept[-1].right, kept[-1].left - one.right) < WIDE_GAP * one.height:
            one = fragment(one.line, [*kept.pop().words, *one.words])
        kept.append(one)
    return kept


def _is_wide(gap: float, height: float, advance: float, word: str, after: str) -> bool:
    """Returns whether a gap between a word and a character is more than justifying or a typist makes."""
    ends_phrase = word[-1] in ".,;" and after.isalpha() and not _DAY.fullmatch(word)
    if ends_phrase or (after.islower() and not word[-1].isdigit()):
        return gap > min(max(1.2 * height, 3.5 * advance), 3 * height)
    return gap > min(1.5 * advance, 1.2 * height)


def _nearest(walls: Sequence[float], x: float) -> Sequence[float]:
    at = bisect_left(walls, x)
    return walls[max(at - 1, 0) : at + 1]


def _are_apart(word: str, following: str, gap: float) -> bool:
    """Returns whether two words that are close are two cells all the same. `gap` is in line heights."""
    if _NUMBER.fullmatch(word) and _NUMBER.fullmatch(following):
        is_grouped = gap < _THOUSANDS_GAP and _THOUSANDS.match(following) and word.lstrip("-−(+$€£").isdigit()
        return not is_grouped and not (word.isdigit() and following.isdigit() and gap < _THOUSANDS_GAP)
    return _LEADER.search(word) is not None and following[0] not in ".…"


def is_typed_space(word: Word, following: Word) -> bool:
    """Returns whether two words are one space apart in a typewriter's font, where that is wide."""
    start, end, left, right = word
    return abs((following[2] - right) * (end - start) - (right - left)) < 0.02 * (right - left)


def _is_typed_amount(text: str, word: Word, following: Word) -> bool:
    """Returns whether two numbers in such a font are the thousands and the rest of one: 1 250,00."""
    digits = text[word[0] : word[1]].lstrip("-−+")
    is_grouped = digits.isdigit() and len(digits) < 4 and _CENTS.match(text, following[0])
    return bool(is_grouped) and is_typed_space(word, following)


def text_rows(fragments: Iterable[Fragment]) -> list[TextRow]:
    """Returns the fragments grouped by height, from the top."""
    return [
        TextRow(sorted(group, key=attrgetter("left")), level, height)
        for group, level, height in by_level((one.line, one) for one in fragments)
    ]


def as_lines(layer: Layer, fragments: Sequence[Fragment]) -> list[Line]:
    """Returns the fragments of one cell as its lines, in reading order."""
    if len(fragments) == 1:
        return [_piece(layer, fragments[0])]
    if all(one.line.askew for one in fragments):
        return [one.line for one in fragments]
    lines = []
    for row in text_rows(fragments):
        pieces = []
        for _, group in groupby(row.fragments, lambda one: id(one.line)):
            same = list(group)
            pieces += pieces_of(layer, same)
        if any(min(a.right, b.right) - max(a.left, b.left) > row.height for a, b in pairwise(pieces)):
            # They stand over each other: one has the height of a neighbour that PDFium joined it to.
            lines += sorted(pieces, key=lambda piece: -layer.glyph_box(piece.glyphs[0].start).bottom)
            continue
        if len(pieces) > 1 and is_right_to_left(" ".join([piece.text for piece in pieces])):
            pieces.reverse()
        lines.append(joined(pieces) if len(pieces) > 1 else pieces[0])
    return lines


def _piece(layer: Layer, one: Fragment) -> Line:
    return piece_of(layer, one.line, one.words[0][0], one.words[-1][1], one.left, one.right)


def pieces_of(layer: Layer, fragments: Sequence[Fragment]) -> list[Line]:
    """Returns fragments of one line as few lines: one for each run with none of its other words between."""
    line = fragments[0].line
    runs: list[list[Word]] = []
    for one in sorted(fragments, key=lambda one: one.words[0][0]):
        if runs and not line.text[runs[-1][-1][1] : one.words[0][0]].strip():
            runs[-1] += one.words
        else:
            runs.append(list(one.words))
    return [_piece(layer, fragment(line, words)) for words in runs]
