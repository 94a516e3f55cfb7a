"""The bullets and automatic numbers that PowerPoint draws before paragraphs."""

from collections.abc import Iterator

from apostil.pipelines.formats.drawingml import BULLETS, LEVELS, Paragraph
from apostil.pipelines.formats.elements import integer, local_name
from apostil.pipelines.formats.numerals import numeral
from apostil.pipelines.formats.package import Element

Bullets = dict[int, Element]  # by level, from 0

_BULLET_TAGS = ["{*}" + name for name in BULLETS]
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "{}-"}
_MAX_START = 32767
_NUMERALS = {  # the number formats of Word that PowerPoint's schemes match
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "arabicDb": "decimalFullWidth",
    "thaiNum": "thaiNumbers",
    "hindiNum": "hindiNumbers",
    "hebrew2": "hebrew2",
    **dict.fromkeys(("circleNumDb", "circleNumWdBlack", "circleNumWdWhite"), "decimalEnclosedCircle"),
    **dict.fromkeys(("ea1Chs", "ea1Cht", "ea1JpnChsDb", "ea1JpnKor"), "chineseCounting"),
}


def list_style(style: Element | None) -> Bullets:
    found: Bullets = {}
    for bullet in () if style is None or not len(style) else style.iter(_BULLET_TAGS):
        if (parent := bullet.getparent()) is not None and local_name(parent) in LEVELS:
            found[LEVELS[local_name(parent)]] = bullet
    return found


def labels(paragraphs: list[Paragraph], inherited: Bullets) -> Iterator[str]:
    """Yields each paragraph's label. A count goes on over empty and deeper paragraphs; any other ends it."""
    counts: dict[int, tuple[tuple[str, int], int]] = {}
    for paragraph in paragraphs:
        level = paragraph.level
        if not paragraph.text:
            yield ""
            continue
        running, count = counts.get(level, (None, 0))
        if counts:
            counts = {outer: state for outer, state in counts.items() if outer < level}
        bullet = inherited.get(level) if paragraph.bullet is None else paragraph.bullet
        if bullet is None or (kind := local_name(bullet)) == "buNone":
            yield ""
        elif kind != "buAutoNum":
            yield "•"  # most others are letters of a symbol font
        else:
            start = min(max(integer(bullet.get("startAt"), 1), 1), _MAX_START)
            series = bullet.get("type", "arabicPeriod"), start
            count = count + 1 if series == running else start
            counts[level] = series, count
            yield _label(series[0], count)


def _label(scheme: str, count: int) -> str:
    ending = next((ending for ending in _PUNCTUATION if scheme.endswith(ending)), "Plain")
    form = _NUMERALS.get(scheme.removesuffix(ending), "decimal")
    return _PUNCTUATION.get(ending, "{}").format(numeral(count, form))
