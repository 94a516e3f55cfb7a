"""The numbers and bullets that LibreOffice shows before list items and headings."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from apostil.pipelines.document.cell_names import column_letters
from apostil.pipelines.formats.locations import Label
from apostil.pipelines.formats.numerals import numeral
from apostil.pipelines.formats.odf.names import (
    CONTINUE_LIST,
    CONTINUE_NUMBERING,
    LOEXT,
    STYLE,
    STYLE_NAME,
    TEXT,
    XML,
    H,
    P,
)
from apostil.pipelines.formats.odf.styles import Styles
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element

BULLET = "•"
LEVELS = 10
_NUMBERED = TEXT + "list-level-style-number", TEXT + "outline-level-style"
_NUMBER = re.compile(r"%(\d{1,2})%")
# A format is named by its first item, as in "a" or "1st, 2nd, 3rd, ...".
_FORMATS = {
    "a": "lowerLetter",
    "A": "upperLetter",
    "i": "lowerRoman",
    "I": "upperRoman",
    "1st": "ordinal",
    "One": "cardinalText",
    "First": "ordinalText",
    "а": "russianLower",
    "А": "russianUpper",
    "א": "hebrew1",
    "①": "decimalEnclosedCircle",
    "一": "chineseCounting",
    "壹": "chineseLegalSimplified",
    "壱": "japaneseLegal",
    "甲": "ideographTraditional",
    "子": "ideographZodiac",
    "ア": "aiueoFullWidth",
    "ｱ": "aiueo",
    "イ": "irohaFullWidth",
    "가": "ganada",
    "ㄱ": "chosung",
    "일": "koreanCounting",
    "أ": "arabicAlpha",
    "ก": "thaiLetters",
    "१": "hindiNumbers",
    "１": "decimalFullWidth",
}


class _Level(NamedTuple):
    pattern: str = BULLET  # "%1%.%2%." takes the numbers of the first two levels
    format: str = ""
    start: int = 1
    repeats_letter: bool = False  # "bb" follows "aa"


@dataclass(eq=False)
class Series:
    """One sequence of numbers, which several list elements may share."""

    style: str | None
    counts: list[int | None] = field(default_factory=lambda: [None] * LEVELS)

    def restart(self, level: int) -> None:
        """Makes this level and those below it begin again."""
        self.counts[level - 1 :] = [None] * (LEVELS - level + 1)


class Numbering:
    """Counts list items and headings, which it must be given in order."""

    def __init__(self, styles: Styles) -> None:
        self.styles = styles
        self.outline = Series(next((name for family, name in styles.all if family == "outline"), None))
        self._levels: dict[str | None, list[_Level]] = {}
        self._by_id: dict[str | None, Series] = {}
        self._last_by_style: dict[str | None, Series] = {}

    def series_of(self, element: Element) -> Series:
        """Returns the series of the next outermost list or numbered paragraph."""
        style = self.style_of_list(element)
        found = self._last_by_style[style] = self.continued(element) or Series(style)
        if name := element.get(TEXT + "list-id") or element.get(XML + "id"):
            self.name(name, found)
        return found

    def continued(self, element: Element) -> Series | None:
        """Returns the series that a list goes on with, if it begins none."""
        style = self.style_of_list(element)
        if style is not None and style == self.outline.style:
            return self.outline
        if earlier := element.get(CONTINUE_LIST) or element.get(TEXT + "list-id"):
            return self._by_id.get(earlier)
        return self._last_by_style.get(style) if element.get(CONTINUE_NUMBERING) == "true" else None

    def name(self, name: str, series: Series) -> None:
        """Lets later lists go on with a series by this id."""
        self._by_id[name] = series

    def style_of_list(self, element: Element) -> str | None:
        """Returns a list's own style, or else the list style of its first paragraph."""
        if style := element.get(STYLE_NAME):
            return style
        first = next(element.iter(P, H), None)
        return None if first is None else self.style_of(first)

    def style_of(self, paragraph: Element) -> str | None:
        return self.styles.get("paragraph", paragraph.get(STYLE_NAME), STYLE + "list-style-name")

    def heading(self, heading: Element, level: int) -> Label | None:
        """Returns the label of a heading that is in no list."""
        listed = ("outline", self.outline.style) in self.styles.all
        if not listed or heading.get(TEXT + "is-list-header") == "true":
            return None
        if self.style_of(heading) not in {None, self.outline.style}:
            return None
        if heading.get(TEXT + "restart-numbering") == "true":
            self.outline.restart(level)
        return self.item(heading, self.outline, self.outline.style, level)

    def item(self, item: Element, series: Series, style: str | None, level: int) -> Label | None:
        """Counts one more item, and returns its label."""
        levels, counts, at = (
            self._levels_of(item.get(TEXT + "style-override") or style),
            series.counts,
            min(level, LEVELS) - 1,
        )
        last = counts[at]
        counts[at] = number(item.get(TEXT + "start-value"), levels[at].start if last is None else last + 1)
        series.restart(at + 2)
        for above in range(at):  # a level that was skipped counts as begun
            if counts[above] is None:
                counts[above] = levels[above].start

        def shown(place: re.Match[str]) -> str:
            index = int(place[1]) - 1
            return _numeral(counts[index] or 0, levels[index]) if 0 <= index <= at else ""

        pattern = levels[at].pattern
        text, places = (BULLET, 0) if pattern == BULLET else _NUMBER.subn(shown, pattern)
        return (
            Label(text.strip(), at, f"list {series.style}" if places else "", places > 1)
            if text.strip()
            else None
        )

    def form(self, outermost: Element, level: int) -> object:
        """Returns what is equal for two lists whose items of a level are labelled alike."""
        return self._levels_of(self.style_of_list(outermost))[min(level, LEVELS) - 1]

    def outline_form(self, level: int) -> object:
        """Returns the same for the headings of a level; none if they have no numbers."""
        listed = ("outline", self.outline.style) in self.styles.all
        found = self._levels_of(self.outline.style)[min(level, LEVELS) - 1]
        return found if listed and found.pattern else None

    def _levels_of(self, name: str | None) -> list[_Level]:
        if name not in self._levels:
            style = self.styles.all.get(("list", name), self.styles.all.get(("outline", name)))
            levels = self._levels[name] = [_Level() if style is None else _Level("")] * LEVELS
            for element in () if style is None else style.iterchildren(TEXT + "*"):
                if 1 <= (level := number(element.get(TEXT + "level"))) <= LEVELS:
                    levels[level - 1] = _level(element, levels[: level - 1])
        return self._levels[name]


def _level(element: Element, above: list[_Level]) -> _Level:
    if element.tag not in _NUMBERED:
        sign = element.get(TEXT + "bullet-char", BULLET)
        return _Level("" if sign.isspace() else sign if sign in {"☐", "☑", "☒"} else BULLET)
    form, level = element.get(STYLE + "num-format", ""), len(above) + 1
    first = max(level - number(element.get(TEXT + "display-levels")), 0)
    places = [f"%{n + 1}%" for n in range(first, level - 1) if above[n].format] + [f"%{level}%"]
    numbers = ".".join(places) if form else ""
    pattern = element.get(STYLE + "num-prefix", "") + numbers + element.get(STYLE + "num-suffix", "")
    return _Level(
        (form and element.get(LOEXT + "num-list-format")) or pattern,
        form,
        number(element.get(TEXT + "start-value")),
        element.get(STYLE + "num-letter-sync") == "true",
    )


def _numeral(count: int, level: _Level) -> str:
    form = level.format.partition(",")[0]
    if form in {"a", "A"} and count > 0 and not level.repeats_letter:
        return column_letters(count) if form == "A" else column_letters(count).lower()
    if level.format.startswith("壹, 貳"):
        return numeral(count, "ideographLegalTraditional")
    return numeral(count, _FORMATS.get(form, form) or "none")
