"""The bullets and automatic numbers that PowerPoint draws before paragraphs."""

from collections.abc import Callable, Iterator

from apostil.pipelines.formats.drawingml import BULLETS, LEVELS, Paragraph
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.pptx import markup

Bullets = dict[int, Element]  # by level, from 0

_BULLET_TAGS = ["{*}" + name for name in BULLETS]
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "{}-"}
_LARGEST_START = 32767
_ROMAN_PLACES = (("c", "d", "m"), ("x", "l", "c"), ("i", "v", "x"))
_ROMAN_DIGITS = (
    "",
    "{0}",
    "{0}{0}",
    "{0}{0}{0}",
    "{0}{1}",
    "{1}",
    "{1}{0}",
    "{1}{0}{0}",
    "{1}{0}{0}{0}",
    "{0}{2}",
)


def list_style(style: Element | None) -> Bullets:
    found: Bullets = {}
    for bullet in () if style is None or not len(style) else style.iter(_BULLET_TAGS):
        if (parent := bullet.getparent()) is not None and markup.name(parent) in LEVELS:
            found[LEVELS[markup.name(parent)]] = bullet
    return found


def labels(paragraphs: list[Paragraph], inherited: Bullets) -> Iterator[str]:
    """One for each paragraph. A count goes on over empty and deeper paragraphs; any other ends it."""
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
        if bullet is None or (kind := markup.name(bullet)) == "buNone":
            yield ""
        elif kind != "buAutoNum":
            yield "•"  # most others are letters of a symbol font
        else:
            start = min(max(markup.number(bullet, "startAt", 1), 1), _LARGEST_START)
            series = bullet.get("type", "arabicPeriod"), start
            count = count + 1 if series == running else start
            counts[level] = series, count
            yield _label(series[0], count)


def _letters(alphabet: str) -> Callable[[int], str]:
    return lambda count: alphabet[(count - 1) % len(alphabet)] * ((count - 1) // len(alphabet) + 1)


def _digits(digits: str) -> Callable[[int], str]:
    return lambda count: "".join(digits[int(digit)] for digit in str(count))


def _roman(count: int) -> str:
    places = zip(f"{count % 1000:03}", _ROMAN_PLACES, strict=True)
    return "m" * (count // 1000) + "".join(
        _ROMAN_DIGITS[int(digit)].format(*signs) for digit, signs in places
    )


def _circled(count: int) -> str:
    return chr(ord("①") + count - 1) if count <= 20 else str(count)


def _chinese(count: int) -> str:
    digits = _digits("〇一二三四五六七八九")(count)
    return f"{digits[0].strip('一')}十{digits[1].strip('〇')}" if len(digits) == 2 else digits


_NUMERALS: dict[str, Callable[[int], str]] = {
    "alphaLc": _letters("abcdefghijklmnopqrstuvwxyz"),
    "alphaUc": _letters("ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
    "romanLc": _roman,
    "romanUc": lambda count: _roman(count).upper(),
    "arabicDb": _digits("０１２３４５６７８９"),
    "thaiNum": _digits("๐๑๒๓๔๕๖๗๘๙"),
    "hindiNum": _digits("०१२३४५६७८९"),
    "hebrew2": _letters("אבגדהוזחטיכלמנסעפצקרשת"),
    **dict.fromkeys(("circleNumDb", "circleNumWdBlack", "circleNumWdWhite"), _circled),
    **dict.fromkeys(("ea1Chs", "ea1Cht", "ea1JpnChsDb", "ea1JpnKor"), _chinese),
}


def _label(scheme: str, count: int) -> str:
    ending = next((ending for ending in _PUNCTUATION if scheme.endswith(ending)), "Plain")
    numeral = _NUMERALS.get(scheme.removesuffix(ending), str)
    return _PUNCTUATION.get(ending, "{}").format(numeral(count))
