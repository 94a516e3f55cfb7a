"""What styles and direct formatting say about a paragraph's level and number, and how its runs show."""

import re
from typing import NamedTuple

from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.run_format import RunFormat, Script

# The name of a run property that may give a mark. Some programs switch these off on every run.
MARKING = rb"""(?:d?strike|vertAlign|position)(?=[\s/>])(?!\sw:val=["'](?:0|false|baseline)["'])"""

_MARKING = re.compile(b"<w:" + MARKING)
_STYLE = re.compile(b"<w:style" + markup.TAG_REST + rb"(?:\s*<w:name" + markup.TAG_REST + b")?")
_HEADING = re.compile(r"heading ([1-9])")
_CONTENTS = re.compile(r"toc [1-9]|toc heading|table of figures|contents (?:[1-9]|heading)")
_TELLING = re.compile(
    rb"<w:(?:pStyle|numId|ilvl|outlineLvl|vanish|ins|del|moveFrom|moveTo|sectPr)" + markup.TAG_REST
)
_REMOVED = re.compile(rb"<w:(?:del|moveFrom)[\s/]")
_REVISED = re.compile(rb"<w:(?:ins|del|moveFrom|moveTo)[\s/]")
_BODY_TEXT = 9  # the outline level of a paragraph that is no heading
_MAX_CHAIN = 32  # of styles based on each other, which may form a circle
_SCRIPTS: dict[str | None, Script] = {"superscript": "raised", "subscript": "lowered"}
_LENGTH = re.compile(r"(-?[0-9]{1,9}(?:\.[0-9]+)?)(pt|mm|cm|in|pc|pi|)")
_POINTS = {"": 0.5, "pt": 1, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72, "pc": 12, "pi": 12}
_DEFAULT_SIZE = 10  # points


class ParagraphFormat(NamedTuple):
    """What a paragraph's properties and style say about it."""

    style: str
    heading: int
    list_id: int  # 0 for none
    list_level: int | None  # None where it is the one that the list ties to the style
    style_level: int
    hidden: bool  # by its style
    may_mark: bool  # by its style
    mark_hidden: bool
    mark_removed: bool
    revised: bool
    ends_section: bool
    contents: bool  # its style is that of a table of contents


class Styles:
    """The styles part, in which each style is looked up on first use."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._starts: dict[str, int] = {}
        self._chains: dict[str, bytes] = {}
        self._by_tags: dict[bytes, ParagraphFormat] = {}
        self._run_formats: dict[tuple[bytes, tuple[str, str]], RunFormat] = {}
        self._defaults = _in_force(markup.element(data, b"w:rPrDefault"))
        self._default = ""
        for tag in _STYLE.finditer(data):
            style = markup.attribute(tag[0], b"w:styleId")
            if style:
                self._starts[style] = tag.start()
            if b"w:default" in tag[0] and self._is_default(tag[0]):
                self._default = style
        self.may_hide = b"<w:vanish" in data

    def id_of(self, name: str) -> str | None:
        """Returns the id of the style, if it exists. Ids differ by language, and names do not."""
        tag = re.search(rb"<w:name w:val=.(?i:%b)[\"']" % name.encode(), self._data)
        start = self._data.rfind(b"<w:style ", 0, tag.start()) if tag else -1
        return markup.attribute(self._data[start : tag.start()], b"w:styleId") if tag and start > 0 else None

    def may_mark(self, style: str) -> bool:
        """Returns whether the style strikes text or moves it off the line."""
        return bool(_MARKING.search(self._chain(style)))

    def run_format(self, direct: bytes, around: tuple[str, str]) -> RunFormat:
        """Returns a run's format, from the content of its w:rPr and its paragraph's and table's styles."""
        if (direct, around) not in self._run_formats:
            chains = [self._chain(style) for style in (markup.value(direct, b"w:rStyle") or "", *around)]
            whole = b"".join((direct, *chains, self._defaults))
            struck = markup.switch(direct, b"w:strike")
            if struck is None:  # two styles that strike cancel each other
                toggled = sum(bool(markup.switch(chain, b"w:strike")) for chain in chains) % 2
                struck = bool(toggled or markup.switch(self._defaults, b"w:strike"))
            self._run_formats[direct, around] = RunFormat(
                struck or bool(markup.switch(whole, b"w:dstrike")),
                _SCRIPTS.get(markup.value(whole, b"w:vertAlign")),
                _points(markup.value(whole, b"w:sz")) or _DEFAULT_SIZE,
                _points(markup.value(whole, b"w:position")),
            )
        return self._run_formats[direct, around]

    def hides(self, style: str) -> bool:
        return self.may_hide and bool(markup.switch(self._chain(style), b"w:vanish"))

    def list_id(self, style: str) -> int:
        return markup.number(self._chain(style), b"w:numId") or 0

    def format(self, properties: bytes) -> ParagraphFormat:
        """Returns a paragraph's format from the content of its w:pPr, most of which does not matter here."""
        tags = b"".join(_TELLING.findall(properties.partition(b"PrChange")[0]))
        if b"PrChange" in properties:
            tags += b"<w:ins/>" + (b"<w:sectPr/>" if b"<w:sectPr" in properties else b"")
        if tags not in self._by_tags:
            self._by_tags[tags] = self._format(tags)
        return self._by_tags[tags]

    def _format(self, direct: bytes) -> ParagraphFormat:
        style = markup.value(direct, b"w:pStyle") or self._default
        inherited = self._chain(style)
        both = direct + inherited
        outline = markup.number(both, b"w:outlineLvl")
        name = (markup.value(inherited, b"w:name") or "").lower()
        if outline is None:
            named = _HEADING.fullmatch(name)
            outline = int(named[1]) - 1 if named else _BODY_TEXT
        return ParagraphFormat(
            style=style,
            heading=outline + 1 if outline < _BODY_TEXT else 0,
            list_id=markup.number(both, b"w:numId") or 0,
            list_level=markup.number(direct, b"w:ilvl"),
            style_level=markup.number(inherited, b"w:ilvl") or 0,
            hidden=self.hides(style),
            may_mark=self.may_mark(style) or bool(_MARKING.search(self._defaults)),
            mark_hidden=bool(markup.switch(both, b"w:vanish")),
            mark_removed=bool(_REMOVED.search(direct)),
            revised=bool(_REVISED.search(direct)),
            ends_section=b"<w:sectPr" in direct,
            contents=bool(_CONTENTS.fullmatch(name)),
        )

    def _chain(self, style: str) -> bytes:
        """Returns the style's definition, then those that it is based on: the first match is in force."""
        if style not in self._chains:
            definitions: list[bytes] = []
            current: str | None = style
            while current in self._starts and len(definitions) < _MAX_CHAIN:
                found = markup.extent(self._data, self._starts[current])
                definitions.append(_in_force(self._data[found.inner : found.close]))
                current = markup.value(definitions[-1], b"w:basedOn")
            self._chains[style] = b"".join(definitions)
        return self._chains[style]

    @staticmethod
    def _is_default(tag: bytes) -> bool:
        chosen = markup.attribute(tag, b"w:default") in markup.ON
        return chosen and markup.attribute(tag, b"w:type") == "paragraph"


def _points(length: str | None) -> float:
    found = _LENGTH.fullmatch(length or "")
    return float(found[1]) * _POINTS[found[2]] if found else 0


def _in_force(definition: bytes) -> bytes:
    """Returns a style without its history, and without what it says of only some of a table's cells."""
    definition = definition.partition(b"<w:tblStylePr")[0]
    if b"PrChange" in definition:
        for name in (b"w:pPrChange", b"w:rPrChange"):
            definition = definition.replace(markup.element(definition, name), b"")
    return definition
