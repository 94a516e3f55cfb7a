"""A sheet's text outside its cells: shapes, charts, diagrams, input messages, headers and footers."""

import re
from collections.abc import Iterator

from apostil.pipelines.document import Block, Story
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.a1 import LAST_COLUMN, LAST_ROW, Area
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.xlsx.markup import is_true, local_name, shown, well_formed
from apostil.pipelines.formats.xlsx.sheet import Sheet, Spot

_WITH_TEXT = {"chart", "chartEx", "chartUserShapes", "diagramData"}
_TEXT_ELEMENT = re.compile(rb"</(?:\w+:)?t>")
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|P[+-]\d+|.)', re.DOTALL)
_HEADER_MEANINGS = {"&&": "&", "&L": "\0", "&C": "\0", "&R": "\0", "&P": "#", "&N": "#"}
_ONLY_IF = {"even": "differentOddEven", "firs": "differentFirst"}


def text_boxes(package: Package, sheet: Sheet) -> list[Block]:
    found = sorted([*_drawn(package, sheet), *_input_messages(sheet)], key=lambda entry: entry[0])
    return [
        Block(
            text,
            sheet.location(spot.row, spot.column) if sheet.takes_notes else sheet.reference,
            spot,
            story="text box",
            hidden=hidden or sheet.hidden,
        )
        for spot, text, hidden in found
        if text.strip()
    ]


def headers_and_footers(sheet: Sheet) -> Iterator[Block]:
    for holder in sheet.frame.iterchildren("{*}headerFooter"):
        for line in holder.iterchildren("{*}*"):
            name = local_name(line)
            story: Story = "header" if name.endswith("Header") else "footer"
            unused = name[:4] in _ONLY_IF and not is_true(holder.get(_ONLY_IF[name[:4]]))
            meanings = {**_HEADER_MEANINGS, "&A": sheet.name}
            for text in map(str.strip, _without_codes(shown(line.text or ""), meanings).split("\0")):
                if any(map(str.isalnum, text)) and text != sheet.name:
                    location = f"{story} of {sheet.name}"
                    yield Block(text, location, Spot(sheet.index), story=story, hidden=unused or sheet.hidden)


def _without_codes(line: str, meanings: dict[str, str]) -> str:
    return _HEADER_CODE.sub(lambda code: meanings.get(code[0][:2], ""), line)


def _input_messages(sheet: Sheet) -> Iterator[tuple[Spot, str, bool]]:
    for rule in sheet.frame.iterfind("{*}dataValidations/{*}dataValidation[@prompt][@sqref]"):
        text = "\n".join(filter(None, (rule.get("promptTitle"), rule.get("prompt"))))
        if is_true(rule.get("showInputMessage")) and re.match(
            r"\$?[A-Z]+\$?\d", cells := rule.get("sqref", "")
        ):
            yield Spot(sheet.index, *Area.named(cells).corner), shown(text), False


def _drawn(package: Package, sheet: Sheet) -> Iterator[tuple[Spot, str, bool]]:
    if not (part := sheet.linked("drawing")):
        return
    linked = {link.id: link.part for link in opc.links(package, part) if link.kind in _WITH_TEXT}
    for anchor in package.xml(part).iter("{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor"):
        row, column = (max(int(anchor.findtext(f"{{*}}from/{{*}}{axis}") or 0), 0) for axis in ("row", "col"))
        spot = Spot(sheet.index, min(row + 1, LAST_ROW), min(column + 1, LAST_COLUMN))
        for paragraph in _paragraphs(anchor):
            yield spot, _text(paragraph), _is_hidden(paragraph)
        for graphic in anchor.iter("{*}chart", "{*}relIds"):
            for inner in [linked.pop(link) for link in graphic.values() if link in linked]:
                for text in _texts_of(package, inner):
                    yield spot, text, _is_hidden(graphic)


def _texts_of(package: Package, graphic: str) -> Iterator[str]:
    for part in (graphic, *opc.related(package, graphic, "chartUserShapes")):
        if _TEXT_ELEMENT.search(data := package.read(part)):  # most of a chart is a copy of its numbers
            yield from map(_text, _paragraphs(well_formed(data, part)))


def _paragraphs(root: Element) -> Iterator[Element]:
    return (p for p in root.iter("{*}p") if next(p.iterancestors("{*}Fallback"), None) is None)


def _text(paragraph: Element) -> str:
    pieces = paragraph.iter("{*}t", "{*}br")
    return shown("".join("\n" if local_name(piece) == "br" else piece.text or "" for piece in pieces))


def _is_hidden(element: Element) -> bool:
    """Excel marks the drawing of a form control as hidden, and shows its VML twin."""
    return any(
        is_true(properties.get("hidden")) and properties.find(".//{*}compatExt") is None
        for shape in element.iterancestors("{*}sp", "{*}grpSp", "{*}graphicFrame")
        for properties in shape.iterfind("*/{*}cNvPr")
    )
