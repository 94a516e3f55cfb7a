"""What styles and direct formatting say about a paragraph's level, number and visibility."""

import re
from typing import NamedTuple

from apostil.pipelines.formats.docx import markup

_STYLE = re.compile(b"<w:style" + markup.TAG_REST + rb"(?:\s*<w:name" + markup.TAG_REST + b")?")
_HEADING = re.compile(r"heading ([1-9])")
_TELLING = re.compile(
    rb"<w:(?:pStyle|numId|ilvl|outlineLvl|vanish|ins|del|moveFrom|moveTo|sectPr)" + markup.TAG_REST
)
_REMOVED = re.compile(rb"<w:(?:del|moveFrom)[\s/]")
_REVISED = re.compile(rb"<w:(?:ins|del|moveFrom|moveTo)[\s/]")
_BODY_TEXT = 9  # the outline level of a paragraph that is no heading
_LONGEST_CHAIN = 32  # of styles based on each other, which may form a circle


class Format(NamedTuple):
    """Of a paragraph."""

    style: str
    heading: int
    list_id: int  # 0 for none
    list_level: int | None  # None where it is the one that the list ties to the style
    style_level: int
    hidden: bool  # by its style
    mark_hidden: bool
    mark_removed: bool
    revised: bool
    ends_section: bool


class Styles:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._starts: dict[str, int] = {}
        self._chains: dict[str, bytes] = {}
        self._by_tags: dict[bytes, Format] = {}
        self._default = ""
        for tag in _STYLE.finditer(data):
            style = markup.attribute(tag[0], b"w:styleId")
            self._starts[style] = tag.start()
            if b"w:default" in tag[0] and self._is_default(tag[0]):
                self._default = style
        self.may_hide = b"<w:vanish" in data

    def ids(self, *names: str) -> dict[str, str]:
        """Of those of the named styles that exist. Ids differ by language, and names do not."""
        found = {}
        for name in names:
            pattern = re.compile(rb"<w:name w:val=.(?i:%b)[\"']" % name.encode())
            if (tag := pattern.search(self._data)) and (
                start := self._data.rfind(b"<w:style ", 0, tag.start())
            ) > 0:
                found[name] = markup.attribute(self._data[start : tag.start()], b"w:styleId")
        return found

    def hides(self, style: str) -> bool:
        return self.may_hide and bool(markup.switch(self._chain(style), b"w:vanish"))

    def list_id(self, style: str) -> int:
        return markup.number(self._chain(style), b"w:numId") or 0

    def format(self, properties: bytes) -> Format:
        """From the content of a w:pPr. Paragraphs mostly differ in ways that do not matter here."""
        tags = b"".join(_TELLING.findall(properties.partition(b"PrChange")[0]))
        if b"PrChange" in properties:
            tags += b"<w:ins/>" + (b"<w:sectPr/>" if b"<w:sectPr" in properties else b"")
        if tags not in self._by_tags:
            self._by_tags[tags] = self._format(tags)
        return self._by_tags[tags]

    def _format(self, direct: bytes) -> Format:
        style = markup.value(direct, b"w:pStyle") or self._default
        inherited = self._chain(style)
        both = direct + inherited
        outline = markup.number(both, b"w:outlineLvl")
        if outline is None:
            named = _HEADING.fullmatch((markup.value(inherited, b"w:name") or "").lower())
            outline = int(named[1]) - 1 if named else _BODY_TEXT
        return Format(
            style=style,
            heading=outline + 1 if outline < _BODY_TEXT else 0,
            list_id=markup.number(both, b"w:numId") or 0,
            list_level=markup.number(direct, b"w:ilvl"),
            style_level=markup.number(inherited, b"w:ilvl") or 0,
            hidden=self.hides(style),
            mark_hidden=bool(markup.switch(both, b"w:vanish")),
            mark_removed=bool(_REMOVED.search(direct)),
            revised=bool(_REVISED.search(direct)),
            ends_section=b"<w:sectPr" in direct,
        )

    def _chain(self, style: str) -> bytes:
        """The style's definition, then those that it is based on: the first match is the one in force."""
        if style not in self._chains:
            definitions: list[bytes] = []
            current: str | None = style
            while current in self._starts and len(definitions) < _LONGEST_CHAIN:
                found = markup.extent(self._data, self._starts[current])
                definitions.append(_without_history(self._data[found.inner : found.close]))
                current = markup.value(definitions[-1], b"w:basedOn")
            self._chains[style] = b"".join(definitions)
        return self._chains[style]

    @staticmethod
    def _is_default(tag: bytes) -> bool:
        chosen = markup.attribute(tag, b"w:default") in {"1", "true", "on"}
        return chosen and markup.attribute(tag, b"w:type") == "paragraph"


def _without_history(definition: bytes) -> bytes:
    if b"PrChange" in definition:
        for name in (b"w:pPrChange", b"w:rPrChange"):
            definition = definition.replace(markup.element(definition, name), b"")
    return definition
