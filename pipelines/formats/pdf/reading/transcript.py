"""What OCR found in a picture, as lines in reading order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import cos, sin
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from apostil.pipelines import ocr
from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.formats.pdf.geometry import Box, Strip
from apostil.pipelines.formats.pdf.reading.paragraphs import Line

if TYPE_CHECKING:
    from PIL.Image import Image

_PROSE = 30  # characters; the cells of a table or receipt are mostly shorter
_COLUMN_LINES = 5


class _Placed(NamedTuple):
    box: Box  # with the picture turned so that its text is level
    phrase: ocr.Phrase

    @property
    def level(self) -> float:
        return (self.box.bottom + self.box.top) / 2


class Transcript:
    def __init__(self, picture: "Image") -> None:
        self.size = width, height = picture.size
        phrases = ocr.recognise(picture)
        slant = _slant(phrases)
        self.box = _levelled(Strip(width / 2, -height / 2, width, height, 0), slant)
        placed = [_Placed(_levelled(_strip(phrase), slant), phrase) for phrase in phrases]
        self.lines: list[Line] = []
        self._phrases: list[ocr.Phrase] = []
        glyphs, usual_height = 0, median([phrase.height for phrase in phrases] or [0])
        for row in (row for column in _columns(placed) for row in _rows(column)):
            self._phrases += [item.phrase for item in row]
            self.lines.append(_line(row, glyphs, usual_height))
            glyphs += sum(len(item.phrase.edges) for item in row)
        for line, following in pairwise(self.lines):
            if line.text[-1] == "-" and line.text[-2:-1].isalpha() and following.text[0].islower():
                line.text = line.text[:-1] + SOFT_HYPHEN

    def glyphs(self) -> Iterator[Strip]:
        """Each character but white space, in pixels to the right of and up from the top left corner."""
        for phrase in self._phrases:
            strip = _strip(phrase)
            for start, end in phrase.edges.tolist():
                centre = strip.point(((start + end) / 2 - 0.5) * strip.length, 0)
                yield Strip(*centre, (end - start) * strip.length, strip.height, strip.angle)


def _strip(phrase: ocr.Phrase) -> Strip:
    return Strip(phrase.x, -phrase.y, phrase.length, phrase.height, -phrase.angle)


def _slant(phrases: Sequence[ocr.Phrase]) -> float:
    """The angle of most of the text. Long phrases show it best."""
    longest = sorted(phrases, key=lambda phrase: -phrase.length)[:15]
    angles = [-phrase.angle for phrase in longest]
    usual = max(angles, key=lambda angle: sum(cos(angle - other) for other in angles), default=0)
    return usual + median([sin(angle - usual) for angle in angles if cos(angle - usual) > 0.9] or [0])


def _levelled(strip: Strip, slant: float) -> Box:
    x, y = Strip(0, 0, 0, 0, -slant).point(strip.x, strip.y)
    across = abs(cos(strip.angle - slant)) < 0.7
    width, height = (strip.height, strip.length) if across else (strip.length, strip.height)
    return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _columns(placed: list[_Placed]) -> Iterator[list[_Placed]]:
    """Columns of prose one after the other, between whatever spans them."""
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
    """A place with mostly prose on both sides."""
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


def _line(row: list[_Placed], start: int, usual_height: float) -> Line:
    main = max(row, key=lambda item: item.phrase.length)
    # Letters with and without tails make lines of one size measure differently.
    height = usual_height if 0.65 < main.phrase.height / usual_height < 1.4 else main.phrase.height
    text = " ".join(item.phrase.text for item in row)
    return Line(
        text, start, row[0].box.left, main.level - height / 2, row[-1].box.right, main.level + height / 2
    )
