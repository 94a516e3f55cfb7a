"""The paragraphs of a DrawingML text body, as slides, charts and the shapes of a workbook hold them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from apostil.pipelines.document import Link, Mark, MarkKind, merged_marks
from apostil.pipelines.formats.elements import child, local_name, relationship_id
from apostil.pipelines.formats.equations import linear
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.symbol_fonts import SYMBOL_FONTS

BULLETS = ("buNone", "buChar", "buAutoNum", "buBlip")
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"
STRICT_DRAWING = "http://purl.oclc.org/ooxml/drawingml/main"
LEVELS = {f"lvl{level + 1}pPr": level for level in range(9)}
_LEVEL_NUMBERS: dict[str | None, int] = {str(level): level for level in LEVELS.values()}
_NAMES = ("r", "t", "p", "pPr", "endParaRPr", "defRPr", "br", "fld", *BULLETS)
_KINDS: dict[object, str] = {
    f"{{{space}}}{name}": name for space in (DRAWING, STRICT_DRAWING) for name in _NAMES
}
_CONTROL = re.compile("[\r\x7f-\x9f]")
_PERCENTAGE = re.compile(r"\s*([-+]?[0-9]{1,9}(?:\.[0-9]+)?)(%?)")
_FILE_NAME = re.compile(r"[^\n]*\.(?:png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp|cgm|pict?)", re.IGNORECASE)
_MIN_SHIFT = 10  # per cent of the type's size; converters use less to line up text that is on the line

Font = dict[str, str]  # the attributes `strike` and `baseline`, where they are stated
Fonts = dict[tuple[int, str], str]  # the same for a list style, by level (from 0) and attribute


class Piece(NamedTuple):
    """A run, line break, field or equation."""

    text: str
    element: Element  # a child of the paragraph
    properties: Element | None = None


@dataclass(slots=True)
class Paragraph:
    """A paragraph's text, and what it states about its level, bullet and fonts."""

    text: str = ""
    element: Element | None = None
    pieces: Sequence[Piece] = ()
    level: int = 0
    bullet: Element | None = None  # its own, as opposed to an inherited one
    font: Font | None = None  # its own default for its runs
    states_marks: bool = False  # whether any run's own font marks it

    def marks(self, inherited: Fonts) -> tuple[Mark, ...]:
        """Returns the struck, raised and lowered stretches of the text."""
        if not (inherited or self.font or self.states_marks):
            return ()
        usual = {name: value for (level, name), value in inherited.items() if level == self.level}
        usual |= self.font or {}
        return merged_marks(
            Mark(kind, start, end)
            for start, end, properties in self._stretches()
            for kind in mark_kinds(usual if properties is None else usual | font_of(properties))
        )

    def links(self, addresses: Mapping[str, str], of_shape: str = "") -> tuple[Link, ...]:
        """Returns the text's links, given the part's addresses by id, and the id of its shape's own link."""
        found: list[Link] = []
        for start, end, properties in self._stretches():
            link = None if properties is None else child(properties, "hlinkClick")
            if start < end and (target := addresses.get(of_shape if link is None else relationship_id(link))):
                continues = found and (found[-1].end, found[-1].target) == (start, target)
                found.append(Link(found.pop().start if continues else start, end, target))
        return tuple(found)

    def _stretches(self) -> Iterator[tuple[int, int, Element | None]]:
        start = 0
        for text, _, properties in self.pieces:
            yield start, (start := start + len(text)), properties


def paragraphs(holder: Element, slide_number: int | None = None) -> list[Paragraph]:
    """Returns the paragraphs inside an element, with `slide_number` in place of that field's stored text."""
    found = []
    unseen: set[Element] = set()
    for element in holder.iter("{*}p", "{*}Fallback"):
        if element.tag not in _KINDS:
            unseen.update(element.iter("{*}p"))
        elif element not in unseen:
            found.append(read_paragraph(element, slide_number))
    return found


def read_paragraph(element: Element, slide_number: int | None = None) -> Paragraph:
    pieces: list[Piece] = []
    paragraph = Paragraph("", element, pieces)
    for node in element:
        kind = _KINDS.get(node.tag)
        if kind == "r" or kind == "fld":
            pieces.append(piece := _run(node, slide_number if kind == "fld" else None))
            if (properties := piece.properties) is not None and (
                properties.get("strike", "noStrike") != "noStrike" or properties.get("baseline", "0") != "0"
            ):
                paragraph.states_marks = True
        elif kind == "pPr":
            _take_properties(paragraph, node)
        elif kind == "br":
            pieces.append(Piece("\n", node))
        elif kind is None and isinstance(node.tag, str):
            pieces.append(Piece(_other_text(node), node))
    paragraph.text = pieces[0].text if len(pieces) == 1 else "".join([piece.text for piece in pieces])
    return paragraph


def _run(run: Element, slide_number: int | None) -> Piece:
    text, properties = "", None
    for node in run:
        if (kind := _KINDS.get(node.tag)) == "t":
            text = node.text or ""
        elif kind is None and properties is None and isinstance(node.tag, str):
            properties = node
    if slide_number is not None and run.get("type") == "slidenum":
        text = str(slide_number)
    return Piece(text if text.isprintable() else _with_symbols(clean(text), properties), run, properties)


def _with_symbols(text: str, properties: Element | None) -> str:
    """Returns a run's text with the codes of its symbol font as the signs that they show."""
    font = None if properties is None else child(properties, "sym")
    signs = {} if font is None else SYMBOL_FONTS.get(font.get("typeface", "").lower(), {})
    return text.translate({0xF000 + code: sign for code, sign in signs.items()}) if signs else text


def _take_properties(paragraph: Paragraph, properties: Element) -> None:
    paragraph.level = _LEVEL_NUMBERS.get(properties.get("lvl"), 0)
    for node in properties:
        if (kind := _KINDS.get(node.tag)) == "defRPr":
            paragraph.font = font_of(node)
        elif kind in BULLETS:
            paragraph.bullet = node


def _other_text(element: Element) -> str:
    """Returns the text of an equation, or of the first of some alternatives."""
    if local_name(element) == "AlternateContent":
        return "".join(read_paragraph(choice).text for choice in element.findall("*")[:1])
    return clean(linear(element))


def alt_text(properties: Element) -> str:
    """Returns the description in a picture's `cNvPr` or `docPr`, unless that is only a file's name."""
    text = properties.get("descr") or properties.get("title") or ""
    return "" if not text or text.isspace() or _FILE_NAME.fullmatch(text) else clean(text)


def list_fonts(style: Element | None) -> Fonts:
    """Returns what a list style says about striking, raising and lowering the text of each level."""
    if style is None or not len(style):
        return {}
    return {
        (LEVELS[level], name): value
        for defaults in style.iter("{*}defRPr")
        if (parent := defaults.getparent()) is not None and (level := local_name(parent)) in LEVELS
        for name, value in font_of(defaults).items()
    }


def marking(fonts: Fonts) -> Fonts:
    """Returns the entries that mark text. Most list styles only say that they do not."""
    return {key: value for key, value in fonts.items() if mark_kinds({key[1]: value})}


def clean(text: str) -> str:
    return text if text.isprintable() else _CONTROL.sub(" ", text.replace("\r\n", "\n"))


def font_of(properties: Element) -> Font:
    return {name: value for name in ("strike", "baseline") if (value := properties.get(name))}


def mark_kinds(font: Font) -> list[MarkKind]:
    kinds: list[MarkKind] = ["struck"] if font.get("strike") in {"sngStrike", "dblStrike"} else []
    if number := _PERCENTAGE.match(font.get("baseline", "")):
        shift = float(number[1]) / (1 if number[2] else 1000)
        if abs(shift) >= _MIN_SHIFT:
            kinds.append("raised" if shift > 0 else "lowered")
    return kinds
