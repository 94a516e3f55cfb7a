"""The paragraphs of a DrawingML text body."""

import re
from dataclasses import dataclass

from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.pptx import markup

BULLETS = ("buNone", "buChar", "buAutoNum", "buBlip")
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"
STRICT_DRAWING = "http://purl.oclc.org/ooxml/drawingml/main"
_NAMESPACES = (
    DRAWING,
    STRICT_DRAWING,
    "http://schemas.openxmlformats.org/officeDocument/2006/math",
    "http://purl.oclc.org/ooxml/officeDocument/math",
    "http://schemas.openxmlformats.org/markup-compatibility/2006",
)
_NAMES = ("t", "p", "pPr", "br", "fld", "Fallback", *BULLETS)
_WANTED = ["{*}" + name for name in _NAMES]
_KINDS: dict[object, str] = {f"{{{space}}}{name}": name for space in _NAMESPACES for name in _NAMES}
_CONTROL = re.compile("[\r\x7f-\x9f]")
DEEPEST_LEVEL = 8


@dataclass(slots=True)
class Paragraph:
    text: str = ""
    level: int = 0
    bullet: Element | None = None  # its own, as opposed to an inherited one


def paragraphs(body: Element, slide_number: int | None = None) -> list[Paragraph]:
    found: list[tuple[Paragraph, list[str]]] = []
    pieces: list[str] = []
    current = Paragraph()  # takes the list style that comes before the first paragraph
    unseen: set[Element] = set()
    for node in body.iter(_WANTED):
        kind = _KINDS.get(node.tag)
        if unseen and node in unseen:
            continue
        if kind == "t":
            pieces.append(node.text or "")
        elif kind == "p":
            found.append((current := Paragraph(), pieces := []))
        elif kind == "pPr":
            if node.get("lvl"):
                current.level = min(max(markup.number(node, "lvl"), 0), DEEPEST_LEVEL)
        elif kind == "br":
            pieces.append("\n")
        elif kind in BULLETS:
            current.bullet = node
        elif kind == "Fallback":
            unseen = set(node.iter())
        elif slide_number is not None and node.get("type") == "slidenum":  # its stored text may be stale
            pieces.append(str(slide_number))
            unseen = set(node.iter())
    for paragraph, pieces in found:
        paragraph.text = "".join(pieces)
    return [paragraph for paragraph, _ in found]


def clean(text: str) -> str:
    return text if text.isprintable() else _CONTROL.sub(" ", text.replace("\r\n", "\n"))
