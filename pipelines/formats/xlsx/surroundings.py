"""A sheet's text outside its cells: shapes, charts, diagrams, input messages, headers and footers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from apostil.pipelines.document import Block, Mark, MarkKind, Story
from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Address, Area, Position
from apostil.pipelines.formats import drawingml, opc
from apostil.pipelines.formats.elements import (
    integer,
    is_true,
    local_name,
)
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.xlsx.markup import area_named, shown, well_formed
from apostil.pipelines.formats.xlsx.rich_text import Kinds, joined, moved
from apostil.pipelines.formats.xlsx.sheet import Sheet

_WITH_TEXT = {"chart", "chartEx", "chartUserShapes", "diagramData"}
_TEXT_ELEMENT = re.compile(rb"</(?:\w+:)?t>")
_HEADER_CODE = re.compile(r'(&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|P[+-]\d+|.))', re.DOTALL)
_HEADER_MEANINGS = {"&&": "&", "&P": "#", "&N": "#"}
_HEADER_SWITCHES: dict[str, MarkKind] = {"&S": "struck", "&X": "raised", "&Y": "lowered"}
_ONLY_IF = {"even": "differentOddEven", "firs": "differentFirst"}


class _Text(NamedTuple):
    """A paragraph that is drawn over the cell at `address`."""

    address: Address
    text: str
    marks: tuple[Mark, ...]
    hidden: bool


def text_boxes(package: Package, sheet: Sheet) -> list[tuple[Address, Block]]:
    """Returns the text that is drawn over a sheet, each paragraph with the cell under its corner."""
    found = sorted([*_drawn(package, sheet), *_input_messages(sheet)], key=lambda entry: entry.address)
    return [
        (
            address,
            Block(
                text,
                sheet.location(address.row, address.column) if sheet.takes_notes else sheet.reference,
                story="text box",
                hidden=hidden or sheet.hidden,
                marks=marks,
            ),
        )
        for address, text, marks, hidden in found
        if text.strip()
    ]


def headers_and_footers(sheet: Sheet) -> Iterator[Block]:
    for holder in sheet.frame.iterchildren("{*}headerFooter"):
        for line in holder.iterchildren("{*}*"):
            name = local_name(line)
            story: Story = "header" if name.endswith("Header") else "footer"
            unused = name[:4] in _ONLY_IF and not is_true(holder.get(_ONLY_IF[name[:4]]))
            for whole, marks in map(joined, _sections(shown(line.text or ""), sheet.name)):
                if any(map(str.isalnum, text := whole.strip())) and text != sheet.name:
                    yield Block(
                        text,
                        f"{story} of {sheet.name}",
                        story=story,
                        hidden=unused or sheet.hidden,
                        marks=moved(marks, len(whole.lstrip()) - len(whole), len(text)),
                    )


def _sections(line: str, sheet_name: str) -> Iterator[list[tuple[str, Kinds]]]:
    """Yields the runs of a header's left, centre and right section, with its codes carried out."""
    meanings = {**_HEADER_MEANINGS, "&A": sheet_name}
    runs: list[tuple[str, Kinds]] = []
    kinds: set[MarkKind] = set()
    for index, piece in enumerate(_HEADER_CODE.split(line)):
        if index % 2 and piece in {"&L", "&C", "&R"}:
            yield runs
            runs, kinds = [], set()
        elif index % 2 and (kind := _HEADER_SWITCHES.get(piece)):
            kinds = (kinds ^ {kind}) & {kind, "struck"} if kind != "struck" else kinds ^ {kind}
        else:
            runs.append((meanings.get(piece[:2], "") if index % 2 else piece, tuple(sorted(kinds))))
    yield runs


def _input_messages(sheet: Sheet) -> Iterator[_Text]:
    for rule in sheet.frame.iterfind("{*}dataValidations/{*}dataValidation[@prompt][@sqref]"):
        text = "\n".join(filter(None, (rule.get("promptTitle"), rule.get("prompt"))))
        cells = rule.get("sqref", "")
        if is_true(rule.get("showInputMessage")) and re.match(r"\$?[A-Z]+\$?\d", cells):
            area = area_named(cells)
            yield _Text(
                Address(sheet.index, *area.corner),
                shown(text),
                (),
                " " not in cells and sheet.hides_all(area),
            )


def _drawn(package: Package, sheet: Sheet) -> Iterator[_Text]:
    if not (part := sheet.linked("drawing")):
        return
    linked = {link.id: link.part for link in opc.links(package, part) if link.kind in _WITH_TEXT}
    for anchor in package.xml(part).iter("{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor"):
        address, collapsed = Address(sheet.index, *_corner(anchor, "from")), _is_collapsed(anchor, sheet)
        for body, paragraph, marks in _paragraphs(anchor):
            yield _Text(address, paragraph, marks, collapsed or _is_hidden(body))
        for graphic in anchor.iter("{*}chart", "{*}relIds"):
            for inner in [linked.pop(link) for link in dict.fromkeys(graphic.values()) if link in linked]:
                for _, paragraph, marks in _paragraphs_of(package, inner):
                    yield _Text(address, paragraph, marks, collapsed or _is_hidden(graphic))


def _corner(anchor: Element, end: str) -> Position:
    row, column = (max(integer(anchor.findtext(f"{{*}}{end}/{{*}}{axis}"), 0), 0) for axis in ("row", "col"))
    return min(row + 1, LAST_ROW), min(column + 1, LAST_COLUMN)


def _is_collapsed(anchor: Element, sheet: Sheet) -> bool:
    """Returns whether the shape takes its size from cells that are all hidden."""
    if anchor.find("{*}to") is None or anchor.get("editAs", "twoCell") != "twoCell":
        return False
    (top, left), (bottom, right) = _corner(anchor, "from"), _corner(anchor, "to")
    if not integer(anchor.findtext("{*}to/{*}rowOff"), 0):
        bottom -= 1
    if not integer(anchor.findtext("{*}to/{*}colOff"), 0):
        right -= 1
    return sheet.hides_all(Area(top, left, max(bottom, top), max(right, left)))


def _paragraphs_of(package: Package, graphic: str) -> Iterator[tuple[Element, str, tuple[Mark, ...]]]:
    for part in (graphic, *opc.related(package, graphic, "chartUserShapes")):
        if _TEXT_ELEMENT.search(data := package.read(part)):  # most of a chart is a copy of its numbers
            yield from _paragraphs(well_formed(data, part))


def _paragraphs(root: Element) -> Iterator[tuple[Element, str, tuple[Mark, ...]]]:
    """Yields the text body, text and marks of each paragraph."""
    for body in dict.fromkeys(paragraph.getparent() for paragraph in root.iter("{*}p")):
        if body is not None and next(body.iterancestors("{*}Fallback"), None) is None:
            fonts = drawingml.list_fonts(body.find("{*}lstStyle"))
            for paragraph in drawingml.paragraphs(body):
                text = shown(paragraph.text)
                yield body, text, moved(paragraph.marks(fonts), 0, len(text))


def _is_hidden(element: Element) -> bool:
    """Returns whether a shape is hidden. A form control is marked so, and yet shows through its VML twin."""
    return any(
        is_true(properties.get("hidden")) and properties.find(".//{*}compatExt") is None
        for shape in element.iterancestors("{*}sp", "{*}grpSp", "{*}graphicFrame")
        for properties in shape.iterfind("*/{*}cNvPr")
    )
