"""The lines of a page's text layer."""

import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from math import hypot, isfinite, pi
from operator import add, eq, neg

from apostil.pipelines.document import Mark, merged_marks
from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.formats.pdf.geometry import Box, Point, Strip, inverse, transformed
from apostil.pipelines.formats.pdf.lines import GlyphRanges, Line, Path, Word
from apostil.pipelines.formats.pdf.pdfium import direct
from apostil.pipelines.formats.pdf.pdfium.document import ASCENT, DESCENT, Page
from apostil.pipelines.formats.pdf.pdfium.survey import TURNS, Survey
from apostil.pipelines.formats.pdf.reading.characters import FILLER, Characters
from apostil.pipelines.formats.pdf.reading.fallback_letters import put_in_order

_HYPHEN = "\ufffe"  # PDFium's mark for one at a line's end, which it puts no line break after
_SEAM = "\x1e"  # between digits that touch but are drawn at different heights; it counts as white space
_LINE = re.compile(f"[^\\s{_HYPHEN}][^\r\n{_HYPHEN}]*{_HYPHEN}?|{_HYPHEN}")
# A number or bullet with no space after it.
_GLUED_NUMBER = re.compile(
    r"(?:\d{1,3}(?:(?:\.\d{1,3})+\.?|[.)])|\(?(?:[a-zA-Z]|[ivxlIVXL]{2,6})\)|\(\d{1,2}\)|[•●▪■·◦○➢])"
    r"(?=[^\W\d_]|[“\"\[])"
)
_MAX_SIZE = 100_000  # points
_MIN_HEIGHT = 0.8  # of a line, in ems
_MIN_RUN = 21  # of level text, for each point that it rises or falls
_LARGE = 30  # points; a line's ends must differ by more than that to be taken for two texts


class TextLayer:
    """The `Layer` of a page whose text is in the file. Drawn check boxes are glyphs after the page's own."""

    def __init__(self, page: Page, check_boxes: Sequence[Box] = ()) -> None:
        self.page, characters = page, Characters(page)
        self.text, self.garbled = characters.text, characters.garbled
        self.right_to_left = characters.right_to_left
        self.box = Box(*self._turned(*page.box))
        self.check_boxes: list[Box] = []
        self.measured: dict[tuple[str, GlyphRanges], list[Word]] = {}
        self._count = len(self.text)
        self._is_tight = False  # a font states no height, so that PDFium gives each glyph's own
        for box in check_boxes:
            self.add_check_box(box)

    def add_check_box(self, box: Box) -> range:
        """Makes a glyph of an upright box, and returns it."""
        self.check_boxes.append(box)
        self.text += "☐"
        return range(len(self.text) - 1, len(self.text))

    def lines(self, unseen: Collection[int] = ()) -> list[Line]:
        """Returns the lines in the order in which they are drawn. Those of `unseen` objects are hidden."""
        text, lines = self.text, list[Line]()
        starts, texts = _split(text)
        all_hidden = bool(unseen) and len(unseen) == sum(len(drawn.objects) for drawn in self.survey.texts)
        unseen = () if all_hidden else set(unseen)
        for line in self._measured(starts, texts):
            if line.askew or (unseen and not set(self._objects(line.glyphs[0])).isdisjoint(unseen)):
                for piece, spaced in self._pieces(line.glyphs[0], unseen):
                    if not any(_extend(earlier, piece, spaced) for earlier in lines[:-3:-1]):
                        lines.append(piece)
            elif not lines or line.top < lines[-1].bottom + 2 or not _extend(lines[-1], line, False):
                lines.append(line)
                if not line.text[:3].isalpha():
                    self._part_number(line)
        put_in_order(self, lines)
        if all_hidden or FILLER in text or _HYPHEN in text:
            for line in lines:
                line.text = line.text.replace(FILLER, "").replace(_HYPHEN, SOFT_HYPHEN)
                line.hidden |= all_hidden
        return lines

    def glyph_box(self, index: int) -> Box:
        if index >= self._count:
            return self.check_boxes[index - self._count]
        box = self.page.character_box(index)
        return Box(*self._turned(*box)) if self.page.turns else box

    def glyph_sides(self, indexes: list[int]) -> tuple[Sequence[float], Sequence[float]]:
        if self.page.turns or (self.check_boxes and max(indexes) >= self._count):
            lefts, _, rights, _ = zip(*map(self.glyph_box, indexes), strict=True)
            return lefts, rights
        numbers = self._rectangles(indexes)
        return numbers[::4], numbers[2::4]

    def has_column_start(self, left: float, right: float, count: int) -> bool:
        for (objects, matrix), origins in zip(self.survey.texts, self.survey.origins, strict=True):
            if len(objects) >= 2 * count and matrix[0]:
                low, high = sorted(((left - matrix[4]) / matrix[0], (right - matrix[4]) / matrix[0]))
                starts = sorted([x for x in origins[4::6] if low < x < high])
                if any(map(eq, starts, starts[count - 1 :])):
                    return True
        return False

    def glyph_on_page(self, index: int) -> Strip:
        if index < self._count:
            return self.page.glyph(index)
        x, y, length, height, _ = self.glyph_box(index).strip()
        turns = self.page.turns
        return Strip(*transformed(x, y, inverse(TURNS[turns])), length, height, turns * pi / 2)

    def upright(self, points: Iterable[Point]) -> Box:
        return Box.around(transformed(x, y, TURNS[self.page.turns]) for x, y in points)

    def paths(self) -> Sequence[Path]:
        return self.survey.paths

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.page)

    def sizes_and_baselines(self, indexes: list[int]) -> list[tuple[float, float] | None]:
        """Returns each glyph's size and upright baseline; None if it has no size, or is askew."""
        characters = [self.page.characters_address] * len(indexes)
        numbers = direct.fill_structs(direct.character_matrix, 6, characters, indexes)
        a, b, c, d, _, _ = TURNS[self.page.turns]
        found: list[tuple[float, float] | None] = []
        matrices = zip(*[iter(numbers)] * 6, strict=True)
        for size, (along_x, along_y, up_x, up_y, x, y) in zip(
            map(direct.font_size, characters, indexes), matrices, strict=True
        ):
            along, rise, baseline = (
                size * (a * along_x + c * along_y),
                b * along_x + d * along_y,
                b * x + d * y,
            )
            is_level = -along < _MIN_RUN * size * rise < along
            size = abs(size) * hypot(up_x, up_y)
            found.append(
                (size, baseline) if is_level and 0 < size < _MAX_SIZE and isfinite(baseline) else None
            )
        return found

    def _measured(self, starts: list[int], texts: list[str]) -> list[Line]:
        """Returns each text as a line, measured at its two ends. It is `askew` if those are not level."""
        count, stops = len(starts), list(map(add, starts, map(len, texts)))
        lefts, bottoms, rights, tops = self._edges(starts + [stop - 1 for stop in stops])
        glyphs = zip(map(range, starts, stops))
        lines = list(map(Line, texts, glyphs, lefts, bottoms, rights[count:], tops))
        for first in [
            n
            for n, end in zip(range(count), range(count, 2 * count), strict=True)
            if tops[n] != tops[end] or bottoms[n] != bottoms[end] or lefts[n] >= lefts[end]
        ]:
            line, last = lines[first], first + count
            bottom, top, end_bottom, end_top = line.bottom, line.top, bottoms[last], tops[last]
            height, end_height = top - bottom, end_top - end_bottom
            size, angle = self.page.size_and_angle(starts[first])
            if height < _MIN_HEIGHT * size and not (self._is_tight or self._is_askew(angle)):
                self._is_tight = True
                return self._measured(starts, texts)
            line.askew = (
                not bottom + height / 4 < end_top
                or not end_bottom < top
                or abs(height - end_height) > _LARGE
                or self._is_askew(angle)
            )
            if line.askew:
                line.bottom, line.top = min(bottom, end_bottom), max(top, end_top)
            elif end_bottom < bottom and height < 0.8 * end_height:  # it opens with a footnote's mark
                line.bottom, line.top = end_bottom, end_top
            line.left, line.right = min(line.left, lefts[last]), max(rights[first], line.right)
        return lines

    def _edges(self, indexes: list[int]) -> Sequence[Sequence[float]]:
        """Returns the upright left, bottom, right and top edges of the glyphs, each as a list."""
        numbers = self._rectangles(indexes).tolist()
        lefts, bottoms, rights, tops = numbers[::4], numbers[3::4], numbers[2::4], numbers[1::4]
        for _ in range(self.page.turns):
            lefts, bottoms, rights, tops = bottoms, list(map(neg, rights)), tops, list(map(neg, lefts))
        for n, measure in enumerate(self.sizes_and_baselines(indexes) if self._is_tight else ()):
            if measure:
                size, baseline = measure
                bottoms[n], tops[n] = baseline - DESCENT * size, baseline + ASCENT * size
        return lefts, bottoms, rights, tops

    def _rectangles(self, indexes: list[int]) -> "array[float]":
        """Returns the left, top, right and bottom of each glyph, in the page's own coordinates."""
        return direct.fill_structs(
            direct.character_box, 4, [self.page.characters_address] * len(indexes), indexes
        )

    def _pieces(self, glyphs: range, unseen: Collection[int]) -> Iterator[tuple[Line, bool]]:
        """Yields each text object of what PDFium takes for one line, and whether a space comes before it."""
        inked = [index for index in glyphs if not self.text[index].isspace()]
        objects, starts, texts = [], [], []
        for item, pairs in groupby(zip(self._objects(inked), inked, strict=True), lambda pair: pair[0]):
            indexes = [index for _, index in pairs]
            objects.append(item)
            starts.append(indexes[0])
            texts.append(self.text[indexes[0] : indexes[-1] + 1])
        for item, start, piece in zip(objects, starts, self._measured(starts, texts), strict=True):
            piece.askew = piece.askew and self._is_askew(self.page.size_and_angle(start)[1])
            piece.hidden = item in unseen
            yield (
                piece,
                start > glyphs.start and self.text[max(start - 80, 0) : start].rstrip(FILLER).endswith(" "),
            )

    def _objects(self, indexes: Iterable[int]) -> list[int]:
        return direct.objects_of_characters(self.page.characters_address, indexes)

    def _part_number(self, line: Line) -> None:
        """Puts a space after a line's number or bullet, if that is drawn apart from the word after it."""
        if found := _GLUED_NUMBER.match(line.text):
            at = line.glyphs[0].start + found.end()
            if len(set(self._objects((at - 1, at)))) > 1:
                line.text = f"{found[0]} {line.text[found.end() :]}"

    def _is_askew(self, angle: float) -> bool:
        return abs((angle / (pi / 2) - self.page.turns + 2) % 4 - 2) > 0.03

    def _turned(
        self, left: float, bottom: float, right: float, top: float
    ) -> tuple[float, float, float, float]:
        for _ in range(self.page.turns):
            left, bottom, right, top = bottom, -right, top, -left
        return left, bottom, right, top


def close_seams(lines: Iterable[Line]) -> None:
    """Joins digits that a mark tells apart, as in 10⁶, and puts a space between any others, as in ½."""
    for line in [line for line in lines if _SEAM in line.text]:
        while _SEAM in line.text:
            at = line.text.rindex(_SEAM)
            marked = sum(m.kind != "struck" and (m.end == at or m.start == at + 1) for m in line.marks) == 1
            line.text = line.text[:at] + " " * (not marked) + line.text[at + 1 :]
            if marked:
                line.marks = merged_marks(
                    Mark(m.kind, m.start - (m.start > at), m.end - (m.end > at)) for m in line.marks
                )


def _split(text: str) -> tuple[list[int], list[str]]:
    """Returns where each of PDFium's lines starts, and its text, without white space at either end."""
    starts, texts, at = [], [], 0
    for row in text.split("\r\n"):
        if _HYPHEN in row or "\n" in row or "\r" in row:
            for found in _LINE.finditer(row):
                starts.append(at + found.start())
                texts.append(found[0].rstrip())
        elif words := row.lstrip():
            starts.append(at + len(row) - len(words))
            texts.append(words.rstrip())
        at += len(row) + 2
    return starts, texts


def _extend(line: Line, piece: Line, spaced: bool) -> bool:
    """Adds a piece that goes on where the line stops: PDFium breaks lines at raised and lowered glyphs."""
    if line.hidden != piece.hidden or line.askew != piece.askew:
        return False
    shorter, height = sorted((line.top - line.bottom, piece.top - piece.bottom))
    if line.askew:
        if not 0 <= piece.glyphs[0].start - line.glyphs[-1].stop <= 4 * spaced:
            return False
        line.left, line.bottom = min(line.left, piece.left), min(line.bottom, piece.bottom)
        line.right, line.top = max(line.right, piece.right), max(line.top, piece.top)
        line.text += " " * spaced + piece.text
        line.glyphs += piece.glyphs
        return True
    gap = piece.left - line.right
    if min(line.top, piece.top) - max(line.bottom, piece.bottom) < shorter / 2:
        return False
    if not (-height / 2 < gap < 2 * height or (spaced and gap > 0)):
        return False
    if height - shorter > _LARGE and len(line.text) > 2:  # a watermark, and no initial
        return False
    if gap > height / 8 or spaced:
        line.text += " "
    elif line.text[-1].isdigit() and piece.text[0].isdigit() and abs(line.bottom - piece.bottom) > 0.3:
        line.text += _SEAM
    line.text += piece.text
    line.glyphs += piece.glyphs
    line.right = piece.right
    if len(piece.text) * 2 > len(line.text):
        line.bottom, line.top = piece.bottom, piece.top
    return True
