"""The paragraphs of a DrawingML text body, as slides, charts and the shapes of a workbook hold them."""

import re
from dataclasses import dataclass, field

from apostil.pipelines.document import Mark, MarkKind, merged_marks
from apostil.pipelines.formats.package import Element

BULLETS = ("buNone", "buChar", "buAutoNum", "buBlip")
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"
STRICT_DRAWING = "http://purl.oclc.org/ooxml/drawingml/main"
LEVELS = {f"lvl{level + 1}pPr": level for level in range(9)}
_LEVEL_NUMBERS: dict[str | None, int] = {str(level): level for level in LEVELS.values()}
_NAMESPACES = (
    DRAWING,
    STRICT_DRAWING,
    "http://schemas.openxmlformats.org/officeDocument/2006/math",
    "http://purl.oclc.org/ooxml/officeDocument/math",
    "http://schemas.openxmlformats.org/markup-compatibility/2006",
)
_NAMES = ("t", "p", "pPr", "defRPr", "br", "fld", "Fallback", *BULLETS)
_WANTED = ["{*}" + name for name in _NAMES]
_KINDS: dict[object, str] = {f"{{{space}}}{name}": name for space in _NAMESPACES for name in _NAMES}
_CONTROL = re.compile("[\r\x7f-\x9f]")
_PERCENTAGE = re.compile(r"\s*([-+]?[0-9]{1,9}(?:\.[0-9]+)?)(%?)")
_MIN_SHIFT = 10  # per cent of the type's size; converters use less to line up text that is on the line

Font = dict[str, str]  # the attributes `strike` and `baseline`, where they are stated
Fonts = dict[tuple[int, str], str]  # the same for a list style, by level (from 0) and attribute
_Piece = tuple[str, Element | None]  # a run's text and properties


@dataclass(slots=True)
class Paragraph:
    """A paragraph's text, and what it states about its level, bullet and fonts."""

    text: str = ""
    level: int = 0
    bullet: Element | None = None  # its own, as opposed to an inherited one
    font: Font | None = None  # its own default for its runs
    runs: list[tuple[int, int, Font]] = field(default_factory=list)  # those that state a font: start, end

    def marks(self, inherited: Fonts) -> tuple[Mark, ...]:
        """Returns the struck, raised and lowered stretches of the text."""
        if not (inherited or self.font or (self.runs and any(_kinds(font) for *_, font in self.runs))):
            return ()
        usual = {name: value for (level, name), value in inherited.items() if level == self.level}
        usual |= self.font or {}
        stretches: list[tuple[int, int, Font]] = []
        done = 0
        for start, end, font in self.runs:
            stretches += (done, start, usual), (start, end, usual | font)
            done = end
        stretches.append((done, len(self.text), usual))
        return merged_marks(Mark(kind, start, end) for start, end, font in stretches for kind in _kinds(font))


def paragraphs(body: Element, slide_number: int | None = None) -> list[Paragraph]:
    found: list[tuple[Paragraph, list[_Piece]]] = []
    pieces: list[_Piece] = []
    current = Paragraph()  # takes the list style that comes before the first paragraph
    unseen: set[Element] = set()
    for node in body.iter(_WANTED):
        kind = _KINDS.get(node.tag)
        if unseen and node in unseen:
            continue
        if kind == "t":
            pieces.append((clean(node.text or ""), node.getprevious()))
        elif kind == "p":
            found.append((current := Paragraph(), pieces := []))
        elif kind == "pPr":
            current.level = _LEVEL_NUMBERS.get(node.get("lvl"), current.level)
        elif kind == "br":
            pieces.append(("\n", None))
        elif kind == "defRPr":
            current.font = _font(node)
        elif kind in BULLETS:
            current.bullet = node
        elif kind == "Fallback":
            unseen = set(node.iter())
        elif slide_number is not None and node.get("type") == "slidenum":  # its stored text may be stale
            pieces.append((str(slide_number), node.find("{*}rPr")))
            unseen = set(node.iter())
    return [_filled(paragraph, pieces) for paragraph, pieces in found]


def _filled(paragraph: Paragraph, pieces: list[_Piece]) -> Paragraph:
    length = 0
    for text, properties in pieces:
        if properties is not None and (properties.get("strike") or properties.get("baseline")):
            paragraph.runs.append((length, length + len(text), _font(properties)))
        length += len(text)
    paragraph.text = "".join([text for text, _ in pieces])
    return paragraph


def list_fonts(style: Element | None) -> Fonts:
    """Returns what a list style says about striking, raising and lowering the text of each level."""
    if style is None or not len(style):
        return {}
    return {
        (LEVELS[level], name): value
        for defaults in style.iter("{*}defRPr")
        if (level := _local_name(defaults.getparent())) in LEVELS
        for name, value in _font(defaults).items()
    }


def marking(fonts: Fonts) -> Fonts:
    """Returns the entries that mark text. Most list styles only say that they do not."""
    return {key: value for key, value in fonts.items() if _kinds({key[1]: value})}


def clean(text: str) -> str:
    return text if text.isprintable() else _CONTROL.sub(" ", text.replace("\r\n", "\n"))


def _font(properties: Element) -> Font:
    return {name: value for name in ("strike", "baseline") if (value := properties.get(name))}


def _kinds(font: Font) -> list[MarkKind]:
    kinds: list[MarkKind] = ["struck"] if font.get("strike") in {"sngStrike", "dblStrike"} else []
    if number := _PERCENTAGE.match(font.get("baseline", "")):
        shift = float(number[1]) / (1 if number[2] else 1000)
        if abs(shift) >= _MIN_SHIFT:
            kinds.append("raised" if shift > 0 else "lowered")
    return kinds


def _local_name(element: Element | None) -> str:
    return "" if element is None else str(element.tag).rpartition("}")[2]
