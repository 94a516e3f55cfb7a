"""The lines of a page's text layer."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from ctypes import addressof
from functools import cached_property
from itertools import groupby
from math import isfinite, pi

import pypdfium2.raw as c

from apostil.pipelines.document import Mark, merged_marks
from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.formats.pdf.geometry import Box, Point, Strip, transformed
from apostil.pipelines.formats.pdf.lines import Line, Path
from apostil.pipelines.formats.pdf.pdfium import direct
from apostil.pipelines.formats.pdf.pdfium.document import Page
from apostil.pipelines.formats.pdf.pdfium.survey import TURNS, Survey

_HYPHEN = "\ufffe"  # PDFium's mark for one at a line's end, which it puts no line break after
_FILLER = "\x1f"  # keeps the place of a surrogate pair's second half, and counts as white space
_SEAM = "\x1e"  # between digits that touch but are drawn at different heights; it counts as white space too
_CONTROLS = "\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\uffff"
_UNUSUAL = re.compile(f"[{_CONTROLS}\u0590-\u08ff\ue000-\uf8ff\ufffd]")
_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_UNPRINTABLE = re.compile(f"[\ud800-\udbff][\udc00-\udfff]|[{_CONTROLS}]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]{2,}")
_LINE = re.compile(f"[^\\s{_HYPHEN}][^\r\n{_HYPHEN}]*{_HYPHEN}?|{_HYPHEN}")
_WORD = re.compile(r"[^\s-]+-*|-+")
_RECT = struct.Struct("4f")
_MAX_SIZE = 100_000  # points


def _printable(units: str) -> str:
    if len(units) == 1:
        return " "
    return units.encode("utf-16-le", errors="surrogatepass").decode("utf-16-le") + _FILLER


def _ligatures_in_order(page: Page, word: re.Match[str]) -> str:
    """Returns a right-to-left word with each ligature's letters in order: PDFium reverses those too."""
    glyphs = groupby(range(*word.span()), page.character_box)
    return "".join(word.string[index] for _, letters in glyphs for index in reversed(list(letters)))


class TextLayer:
    """The `Layer` of a page whose text is in the file."""

    def __init__(self, page: Page, check_boxes: Sequence[Box] = ()) -> None:
        self.check_boxes = list(check_boxes)
        self.page, self._rect, self.garbled = page, c.FS_RECTF(), False
        self.text = text = page.text()
        if _UNUSUAL.search(text):
            self.garbled = len(_NO_LETTER.findall(text)) > max(len(text) / 4, 10)
            text = _UNPRINTABLE.sub(lambda found: _printable(found[0]), text)
            self.text = _RIGHT_TO_LEFT.sub(lambda word: _ligatures_in_order(page, word), text)
        self.box = Box(*self._turned(*page.box))

    def lines(self) -> list[Line]:
        """Returns the lines in the order in which they are drawn. Those without ink are `hidden`."""
        lines: list[Line] = []
        for match in _LINE.finditer(self.text):
            line, whole = self._measured(match[0].rstrip(), match.start())
            for piece in (line,) if whole else self._words(match):
                if not lines or not _extend(lines[-1], piece):
                    lines.append(piece)
        if _FILLER in self.text:
            for line in lines:
                line.text = line.text.replace(_FILLER, "")
        return lines

    def glyph_box(self, index: int) -> Box:
        box = self.page.character_box(index)
        return Box(*self._turned(*box)) if self.page.turns else box

    def glyph_on_page(self, index: int) -> Strip:
        return self.page.glyph(index)

    def upright(self, points: Iterable[Point]) -> Box:
        return Box.around(transformed(x, y, TURNS[self.page.turns]) for x, y in points)

    def paths(self) -> Sequence[Path]:
        return self.survey.paths

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.page)

    def size_and_baseline(self, index: int) -> tuple[float, float] | None:
        """Returns a glyph's size and upright baseline; None if it has no size, or is askew."""
        size, angle = self.page.size_and_angle(index)
        if not 0 < size < _MAX_SIZE or self._is_askew(angle):
            return None
        x, y = self.page.origin(index)
        baseline = self._turned(x, y, x, y)[1]
        return (size, baseline) if isfinite(baseline) else None

    def _measured(self, words: str, start: int) -> tuple[Line, bool]:
        """Returns the words as one line, and whether they are that: PDFium misses some line ends."""
        characters, rect, into = self.page.characters_address, self._rect, addressof(self._rect)
        direct.character_box(characters, start, into)
        left, top, right, bottom = _RECT.unpack(rect)
        direct.character_box(characters, start + len(words) - 1, into)
        end_left, end_top, end_right, end_bottom = _RECT.unpack(rect)
        if self.page.turns:
            left, bottom, right, top = self._turned(left, bottom, right, top)
            end_left, end_bottom, end_right, end_top = self._turned(end_left, end_bottom, end_right, end_top)
        rise, quarter = end_top + end_bottom - top - bottom, (top - bottom) / 4
        askew = not -quarter < rise < quarter and self._is_askew(self.page.size_and_angle(start)[1])
        whole = askew or end_top > bottom + quarter
        if askew:
            bottom, top = min(bottom, end_bottom), max(top, end_top)
        elif whole and end_bottom < bottom and top - bottom < 0.8 * (end_top - end_bottom):
            bottom, top = end_bottom, end_top  # it opens with a footnote's mark
        if end_right < right:
            left, end_right = min(left, end_left), right
        if words[-1] == _HYPHEN:
            words = words[:-1] + SOFT_HYPHEN
        mode = direct.render_mode(direct.object_of_character(characters, start))
        glyphs = (range(start, start + len(words)),)
        inkless = mode == c.FPDF_TEXTRENDERMODE_INVISIBLE
        return Line(words, glyphs, left, bottom, end_right, top, inkless, askew), whole

    def _words(self, line: re.Match[str]) -> Iterator[Line]:
        for word in _WORD.finditer(self.text, *line.span()):
            yield self._measured(word[0], word.start())[0]

    def _is_askew(self, angle: float) -> bool:
        return abs((angle / (pi / 2) - self.page.turns + 2) % 4 - 2) > 0.01

    def _turned(
        self, left: float, bottom: float, right: float, top: float
    ) -> tuple[float, float, float, float]:
        for _ in range(self.page.turns):
            left, bottom, right, top = bottom, -right, top, -left
        return left, bottom, right, top


def close_seams(lines: Iterable[Line]) -> None:
    """Joins digits that a mark tells apart, as in 10⁶, and puts a space between any others, as in ½."""
    for line in lines:
        while _SEAM in line.text:
            at = line.text.rindex(_SEAM)
            marked = sum(m.kind != "struck" and (m.end == at or m.start == at + 1) for m in line.marks) == 1
            line.text = line.text[:at] + " " * (not marked) + line.text[at + 1 :]
            if marked:
                line.marks = merged_marks(
                    Mark(m.kind, m.start - (m.start > at), m.end - (m.end > at)) for m in line.marks
                )


def _extend(line: Line, piece: Line) -> bool:
    """Adds a piece that goes on where the line stops: PDFium breaks lines at raised and lowered glyphs."""
    if piece.top < line.bottom:
        return False
    shorter, height = sorted((line.top - line.bottom, piece.top - piece.bottom))
    gap = piece.left - line.right
    if min(line.top, piece.top) - max(line.bottom, piece.bottom) < shorter / 2:
        return False
    if not -height / 2 < gap < 2 * height or line.hidden != piece.hidden or line.askew or piece.askew:
        return False
    if gap > height / 8:
        line.text += " "
    elif line.text[-1].isdigit() and piece.text[0].isdigit():
        line.text += _SEAM
    line.text += piece.text
    line.glyphs += piece.glyphs
    line.right = piece.right
    if len(piece.text) * 2 > len(line.text):
        line.bottom, line.top = piece.bottom, piece.top
    return True
