"""The numbers and bullets that Word puts before paragraphs."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from apostil.pipelines.formats.docx import markup, symbols
from apostil.pipelines.formats.docx.styles import ParagraphFormat, Styles
from apostil.pipelines.formats.locations import Label
from apostil.pipelines.formats.numerals import numeral

_LEVELS = 9
_PLACEHOLDER = re.compile(r"%([1-9])")


@dataclass
class _Level:
    definition: bytes
    restart_at: int | None = None  # a list's own start, which interrupts the count once

    @cached_property
    def start(self) -> int:
        return (
            (markup.number(self.definition, b"w:start") or 0) if self.restart_at is None else self.restart_at
        )

    @cached_property
    def form(self) -> str:
        form = markup.value(self.definition, b"w:numFmt") or "decimal"
        return markup.attribute(self.definition, b"w:format").partition(",")[0] if form == "custom" else form

    @cached_property
    def pattern(self) -> list[str]:
        """Literal text and level numbers in turns."""
        return _PLACEHOLDER.split(markup.value(self.definition, b"w:lvlText") or "")

    @cached_property
    def bullet(self) -> str:
        """A check box as it shows, and any other bullet as "•"."""
        shown = symbols.in_font(self.pattern[0].strip(), markup.attribute(self.definition, b"w:ascii"))
        return shown if shown in {"", "☐", "☑", "☒"} else "•"

    @cached_property
    def legal(self) -> bool:
        return bool(markup.switch(self.definition, b"w:isLgl"))

    @cached_property
    def restarts_below(self) -> int:
        """The level below which a paragraph makes this count begin anew."""
        level = markup.number(self.definition, b"w:lvlRestart")
        return _LEVELS if level is None else level


@dataclass
class _List:
    series: str
    levels: list[_Level]
    used: set[int] = field(default_factory=set)

    @cached_property
    def levels_by_style(self) -> dict[str | None, int]:
        return {markup.value(level.definition, b"w:pStyle"): n for n, level in enumerate(self.levels)}


class Numbering:
    """Counts numbered paragraphs. Lists with one abstract definition share their count, in each story."""

    def __init__(self, data: bytes, styles: Styles) -> None:
        self._styles = styles
        self._instances = _by_attribute(data, b"w:num", b"w:numId")
        self._abstracts = _by_attribute(data, b"w:abstractNum", b"w:abstractNumId")
        self._definitions: dict[str, dict[str, bytes]] = {}
        self._lists: dict[int, _List] = {}
        self._counts: dict[tuple[str, str], list[int | None]] = {}

    def next(self, paragraph: ParagraphFormat, story: str) -> Label | None:
        """Counts the paragraph, and returns its number or bullet."""
        if paragraph.list_id not in self._lists:
            self._lists[paragraph.list_id] = self._list(paragraph.list_id)
        owner = self._lists[paragraph.list_id]
        index = paragraph.list_level
        if index is None:
            index = owner.levels_by_style.get(paragraph.style, paragraph.style_level)
        if index >= _LEVELS or not (level := owner.levels[index]).definition:
            return None
        counts = self._counts.setdefault((story, owner.series), [None] * _LEVELS)
        _advance(owner, counts, index)
        if level.form == "bullet":
            return Label(level.bullet, index, "", complete=False)
        pieces = level.pattern.copy()
        for at in range(1, len(pieces), 2):
            shown = int(pieces[at]) - 1
            form = owner.levels[shown].form
            if level.legal and form not in {"decimalZero", "none"}:
                form = "decimal"
            pieces[at] = numeral(counts[shown] or 0, form) if shown <= index else ""
        return Label(
            "".join(pieces).strip(), index, owner.series, len(pieces) > 3, counts[index] == level.start
        )

    def _list(self, list_id: int) -> _List:
        instance = self._instances.get(str(list_id), b"")
        series = markup.value(instance, b"w:abstractNumId") or ""
        if link := markup.value(self._abstracts.get(series, b""), b"w:numStyleLink"):
            linked = self._instances.get(str(self._styles.list_id(link)), b"")
            series = markup.value(linked, b"w:abstractNumId") or series
        if series not in self._definitions:
            self._definitions[series] = _by_attribute(self._abstracts.get(series, b""), b"w:lvl", b"w:ilvl")
        overrides = _by_attribute(instance, b"w:lvlOverride", b"w:ilvl")
        levels = []
        for index in map(str, range(_LEVELS)):
            definition = self._definitions[series].get(index, b"")
            if override := overrides.get(index):
                own = markup.element(override, b"w:lvl")
                levels.append(_Level(own or definition, markup.number(override, b"w:startOverride")))
            else:
                levels.append(_Level(definition))
        return _List(series, levels)


def _advance(owner: _List, counts: list[int | None], index: int) -> None:
    level, count = owner.levels[index], counts[index]
    restarting = level.restart_at is not None and index not in owner.used
    counts[index] = level.start if count is None or restarting else count + 1
    owner.used.add(index)
    for other, count in enumerate(counts):
        if count is None:
            if other < index:  # a level that was skipped counts as begun
                counts[other] = owner.levels[other].start
        elif other > index and index < owner.levels[other].restarts_below:
            counts[other] = None


def _by_attribute(data: bytes, name: bytes, key: bytes) -> dict[str, bytes]:
    return {markup.attribute(element, key): element for element in markup.elements(data, name)}
