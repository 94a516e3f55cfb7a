"""The lines of a page's text layer."""

import re
from itertools import groupby
from math import pi

import pypdfium2.raw as c

from apostil.pipelines.folding import SOFT_HYPHEN
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.layout import Line
from apostil.pipelines.formats.pdf.pdfium import Page

_LINE_END_HYPHEN = "\ufffe"  # PDFium's mark, which it puts no line end after
_UNUSUAL = re.compile("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\u0590-\u08ff\ud800-\udfff\uffff]")
_UNPRINTABLE = re.compile("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\uffff]")
_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]{2,}")
_LINE = re.compile(
    f"[^\\s{_LINE_END_HYPHEN}][^\r\n{_LINE_END_HYPHEN}]*{_LINE_END_HYPHEN}?|{_LINE_END_HYPHEN}"
)
_FILLER = "\x1f"  # keeps the place of a surrogate pair's second half, and counts as white space


def page_text(page: Page) -> str:
    """Index for index the page's characters, with white space for those that are not text."""
    text = page.text()
    if not _UNUSUAL.search(text):
        return text
    text = _SURROGATE_PAIR.sub(lambda pair: _joined(pair[0]) + "\ufffd", text)
    text = _UNPRINTABLE.sub(" ", text)
    text = re.sub("(?<=[\U00010000-\U0010ffff])\ufffd", _FILLER, text)
    return _RIGHT_TO_LEFT.sub(lambda word: _ligatures_in_order(page, word), text)


def _joined(pair: str) -> str:
    return pair.encode("utf-16-le", errors="surrogatepass").decode("utf-16-le")


def _ligatures_in_order(page: Page, word: re.Match[str]) -> str:
    """PDFium reverses a right-to-left word letter by letter, and with it the letters inside each ligature."""
    glyphs = groupby(range(*word.span()), page.character_box)
    return "".join(word.string[index] for _, letters in glyphs for index in reversed(list(letters)))


def lines(page: Page, text: str) -> tuple[list[Line], Box]:
    """The lines of `page_text`, and the page's box turned as they are."""
    found = []
    characters, first, last = page.characters, c.FS_RECTF(), c.FS_RECTF()
    get_box, get_object, get_mode = (
        c.FPDFText_GetLooseCharBox,
        c.FPDFText_GetTextObject,
        c.FPDFTextObj_GetTextRenderMode,
    )
    for match in _LINE.finditer(text):
        start, words = match.start(), match[0].rstrip()
        get_box(characters, start, first)
        get_box(characters, start + len(words) - 1, last)
        invisible = get_mode(get_object(characters, start)) == c.FPDF_TEXTRENDERMODE_INVISIBLE
        left, right, bottom, top = first.left, last.right, first.bottom, first.top
        if right < left:
            left, right = last.left, first.right
        if words[-1] == _LINE_END_HYPHEN:
            words = words[:-1] + SOFT_HYPHEN
        found.append(Line(words, start, left, bottom, right, top, invisible))
    if _FILLER in text:
        for line in found:
            line.text = line.text.replace(_FILLER, "")
    return found, _turn_upright(page, found)


def _turn_upright(page: Page, found: list[Line]) -> Box:
    longest = max(found, key=lambda line: len(line.text), default=None)
    turns = round(page.size_and_angle(longest.start)[1] / (pi / 2)) % 4 if longest else 0
    if not turns:
        return page.box
    for line in found:
        first = _turned(page.character_box(line.start), turns)
        last = _turned(page.character_box(line.start + len(line.text) - 1), turns)
        line.left, line.right = min(first.left, last.left), max(first.right, last.right)
        line.bottom, line.top = first.bottom, first.top
    return _turned(page.box, turns)


def _turned(box: Box, turns: int) -> Box:
    for _ in range(turns):
        box = Box(box.bottom, -box.right, box.top, -box.left)
    return box
