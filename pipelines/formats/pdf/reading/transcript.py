"""What OCR found in a picture, as lines in reading order."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import atan2, cos, hypot, radians, sin
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from apostil.pipelines import ocr
from apostil.pipelines.document.folding import SOFT_HYPHEN, squeezed
from apostil.pipelines.formats.pdf.geometry import Box, Matrix, Point, Strip, inverse, product, transformed
from apostil.pipelines.formats.pdf.lines import GlyphRanges, Line, Path, Word
from apostil.pipelines.formats.pdf.reading.scanned_rules import scanned_rules

if TYPE_CHECKING:
    from PIL.Image import Image

_PROSE = 30  # characters; the cells of a table or receipt are mostly shorter
_COLUMN_LINES = 5
_CORRECTIONS = [radians(tenths / 10) for tenths in range(-15, 16)]  # of a slant
_IN_A_ROW = 0.12  # of their height, by which the middles of two phrases may differ
_USUAL_HEIGHT = 12  # points


class _Placed(NamedTuple):
    """A phrase with its upright box and its first glyph."""

    box: Box
    phrase: ocr.Phrase
    start: int

    @property
    def level(self) -> float:
        return (self.box.bottom + self.box.top) / 2


class Transcript:
    """The `Layer` of a scan or picture. Its upright coordinates are scaled so that its type has a usual size.

    `placement` leads from the picture, in pixels right and up from its top left corner, to its page.
    """

    def __init__(self, picture: "Image", placement: Matrix = (1, 0, 0, 1, 0, 0)) -> None:
        phrases = ocr.recognise(picture)
        slant = _slant_of_rows(phrases, _slant(phrases))
        scale = _USUAL_HEIGHT / (median([phrase.height for phrase in phrases] or [0]) or 1)
        dx, dy = scale * cos(slant), scale * sin(slant)
        self._levelling: Matrix = dx, -dy, dy, dx, 0, 0
        self._placement, self._from_page = placement, product(inverse(placement), self._levelling)
        self.box = self._levelled(Strip(picture.width / 2, -picture.height / 2, *picture.size, 0))
        self.text = "\n".join(phrase.text for phrase in phrases)
        self._starts = [0, *accumulate(len(phrase.text) + 1 for phrase in phrases)]
        self._phrases = phrases
        self._rules = scanned_rules(picture, self._levelling, self.box) if phrases else []
        self.measured: dict[tuple[str, GlyphRanges], list[Word]] = {}
        placed = [
            _Placed(self._levelled(_strip(phrase)), phrase, start)
            for phrase, start in zip(phrases, self._starts, strict=False)
        ]
        self.lines = [_line(row) for column in _columns(placed) for row in _rows(column)]
        for line, following in pairwise(self.lines):
            if line.text[-1] == "-" and line.text[-2:-1].isalpha() and following.text[0].islower():
                line.text = line.text[:-1] + SOFT_HYPHEN

    def glyph_box(self, index: int) -> Box:
        return self._levelled(self._glyph(index))

    def glyph_sides(self, indexes: list[int]) -> tuple[Sequence[float], Sequence[float]]:
        lefts, _, rights, _ = zip(*map(self.glyph_box, indexes), strict=True)
        return lefts, rights

    def glyph_on_page(self, index: int) -> Strip:
        glyph = self._glyph(index)
        (x, y), (x1, y1) = (transformed(*glyph.point(along, 0), self._placement) for along in (0, 1))
        scale = hypot(x1 - x, y1 - y)
        return Strip(x, y, glyph.length * scale, glyph.height * scale, atan2(y1 - y, x1 - x))

    def upright(self, points: Iterable[Point]) -> Box:
        return Box.around(transformed(x, y, self._from_page) for x, y in points)

    def has_column_start(self, left: float, right: float, count: int) -> bool:
        return False  # its columns of prose are apart already

    def paths(self) -> Sequence[Path]:
        return self._rules

    def _glyph(self, index: int) -> Strip:
        """Returns a glyph's place in the picture."""
        number = bisect_right(self._starts, index) - 1
        phrase, strip = self._phrases[number], _strip(self._phrases[number])
        before = len(squeezed(phrase.text[: index - self._starts[number]]))
        start, end = phrase.edges[min(before, len(phrase.edges) - 1)].tolist()
        centre = strip.point(((start + end) / 2 - 0.5) * strip.length, 0)
        return Strip(*centre, (end - start) * strip.length, strip.height, strip.angle)

    def _levelled(self, strip: Strip) -> Box:
        """Returns the upright box of a strip in the picture, as if that lay exactly level or plumb."""
        dx, dy = transformed(cos(strip.angle), sin(strip.angle), self._levelling)
        x, y = transformed(strip.x, strip.y, self._levelling)
        sides = (strip.height, strip.length) if abs(dy) > abs(dx) else (strip.length, strip.height)
        across, up = (side * hypot(dx, dy) / 2 for side in sides)
        return Box(x - across, y - up, x + across, y + up)


def _strip(phrase: ocr.Phrase) -> Strip:
    return Strip(phrase.x, -phrase.y, phrase.length, phrase.height, -phrase.angle)


def _slant(phrases: Sequence[ocr.Phrase]) -> float:
    """Returns the angle of most of the text. Long phrases show it best."""
    longest = sorted(phrases, key=lambda phrase: -phrase.length)[:15]
    angles = [-phrase.angle for phrase in longest]
    usual = max(angles, key=lambda angle: sum(cos(angle - other) for other in angles), default=0)
    return usual + median([sin(angle - usual) for angle in angles if cos(angle - usual) > 0.9] or [0])


def _slant_of_rows(phrases: Sequence[ocr.Phrase], slant: float) -> float:
    """Returns the slant, or one near it at which far more of the short phrases stand in rows.

    OCR gives a short phrase no slant, and one degree moves an amount to the next row of a wide table.
    """
    short = [phrase for phrase in phrases if len(phrase.text) < _PROSE]
    near = _IN_A_ROW * median([phrase.height for phrase in short] or [0])

    def level_pairs(angle: float) -> int:
        levels = sorted([phrase.x * sin(angle) + phrase.y * cos(angle) for phrase in short])
        return sum([bisect_right(levels, level + near) - n for n, level in enumerate(levels, 1)])

    best = max([slant + correction for correction in _CORRECTIONS], key=level_pairs)
    return best if level_pairs(best) > 1.25 * level_pairs(slant) + 4 else slant


def _columns(placed: list[_Placed]) -> Iterator[list[_Placed]]:
    """Yields columns of prose one after the other, between whatever spans them."""
    if (gutter := _gutter(placed)) is None:
        yield placed
        return
    by_level = sorted(placed, key=lambda item: -item.level)
    spanning = [n for n, item in enumerate(by_level) if item.box.left < gutter < item.box.right]
    for above, below in zip([-1, *spanning], [*spanning, len(placed)], strict=True):
        band = by_level[above + 1 : below]
        yield from _columns([item for item in band if item.box.right <= gutter])
        yield from _columns([item for item in band if item.box.right > gutter])
        yield by_level[below : below + 1]


def _gutter(placed: list[_Placed]) -> float | None:
    """Returns a place across the page that has mostly prose on both sides."""
    prose = [item.box for item in placed if len(item.phrase.text) >= _PROSE]

    def lines_beside(x: float) -> int:
        left, right = sum(box.right <= x for box in prose), sum(box.left >= x for box in prose)
        return min(left, right) if left + right > len(placed) / 3 else 0

    best = max((box.left for box in prose), key=lines_beside, default=None)
    return best if best is not None and lines_beside(best) >= _COLUMN_LINES else None


def _rows(placed: list[_Placed]) -> Iterator[list[_Placed]]:
    rows: list[list[_Placed]] = []
    for item in sorted(placed, key=lambda item: -item.level):
        if rows and all(_side_by_side(item, other) for other in rows[-1]):
            rows[-1].append(item)
        else:
            rows.append([item])
    return (sorted(row, key=lambda item: item.box.left) for row in rows)


def _side_by_side(one: _Placed, other: _Placed) -> bool:
    a, b = one.box, other.box
    height = min(a.top - a.bottom, b.top - b.bottom)
    shared_height = min(a.top, b.top) - max(a.bottom, b.bottom)
    return shared_height > 0.4 * height and min(a.right, b.right) - max(a.left, b.left) < height


def _line(row: list[_Placed]) -> Line:
    main = max(row, key=lambda item: item.phrase.length)
    # Letters with and without tails make lines of one size measure differently.
    height = main.box.top - main.box.bottom
    half = (_USUAL_HEIGHT if 0.65 < height / _USUAL_HEIGHT < 1.4 else height) / 2
    text = " ".join(item.phrase.text for item in row)
    glyphs = tuple(range(item.start, item.start + len(item.phrase.text)) for item in row)
    return Line(text, glyphs, row[0].box.left, main.level - half, row[-1].box.right, main.level + half)
