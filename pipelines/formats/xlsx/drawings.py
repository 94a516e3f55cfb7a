"""What is drawn over a sheet: text boxes, shapes, charts, diagrams and the alternative texts of pictures."""

from collections.abc import Iterator, Mapping

from apostil.pipelines.document import Block, Table
from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Address, Area, Position
from apostil.pipelines.formats import charts, drawingml, opc
from apostil.pipelines.formats.elements import integer, is_true, relationship_id
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.xlsx import controls
from apostil.pipelines.formats.xlsx.markup import shown
from apostil.pipelines.formats.xlsx.rich_text import moved
from apostil.pipelines.formats.xlsx.sheet import Sheet


class Drawings:
    """Reads the drawings of a workbook's sheets. The tables of their charts come after the sheets."""

    def __init__(self, package: Package, sheet_count: int) -> None:
        self._package, self._sheet_count = package, sheet_count
        self.tables: list[Table] = []
        self.cut_short = False  # whether a chart has more points than were read

    def blocks(self, sheet: Sheet) -> Iterator[tuple[Address, Block]]:
        """Yields the blocks of a sheet's drawing, each with the cell under its shape's corner."""
        choices = controls.choices(self._package, sheet)
        yield from choices.values()
        if not (part := sheet.linked("drawing")):
            return
        links = opc.links(self._package, part)
        graphics = {link.id: link for link in links if link.kind in {"diagramData", *charts.KINDS}}
        addresses = opc.addresses(self._package, part)
        anchors = self._package.xml(part).iter("{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor")
        for anchor in sorted(filter(_is_preferred, anchors), key=lambda anchor: _corner(anchor, "from")):
            twins = [one.get("spid") for one in anchor.iter("{*}compatExt")] if choices else []
            if twins and all(twin in choices for twin in twins):
                continue
            address = Address(sheet.index, *_corner(anchor, "from"))
            location = sheet.location(*address.position) if sheet.takes_notes else sheet.reference
            hidden = sheet.hidden or _is_collapsed(anchor, sheet)
            found = list(_text_boxes(anchor, location, addresses, hidden=hidden))
            for graphic in anchor.iter("{*}chart", "{*}relIds"):
                for link in [graphics.pop(key) for key in dict.fromkeys(graphic.values()) if key in graphics]:
                    found += self._graphic(link, location, hidden=hidden or _is_hidden(graphic))
            for properties in anchor.iter("{*}cNvPr"):
                if (text := drawingml.alt_text(properties)) and _is_preferred(properties):
                    found.append(Block(text, location, None, "alt text", hidden or _is_hidden(properties)))
            yield from ((address, block) for block in found)

    def _graphic(self, link: opc.Link, location: str, *, hidden: bool) -> list[Block]:
        if link.kind == "diagramData":
            return list(_text_boxes(self._package.xml(link.part), location, {}, hidden=hidden))
        chart = charts.read_chart(self._package, link.part)
        self.cut_short |= chart.is_cut_short
        blocks = chart.blocks(location, self.tables, hidden=hidden, first_table=self._sheet_count)
        # The empty block tells a comparison that the values are missing, and not deleted.
        return blocks + [Block("", location, None, "chart", hidden)] * chart.lacks_values


def _text_boxes(
    root: Element, location: str, addresses: Mapping[str, str], *, hidden: bool
) -> Iterator[Block]:
    for body in dict.fromkeys(paragraph.getparent() for paragraph in root.iter("{*}p")):
        if body is not None and _is_preferred(body):
            fonts = drawingml.list_fonts(body.find("{*}lstStyle"))
            click = body.find("../*/{*}cNvPr/{*}hlinkClick") if addresses else None
            for paragraph in drawingml.paragraphs(body):
                if (text := shown(paragraph.text)).strip():
                    links = paragraph.links(addresses, "" if click is None else relationship_id(click))
                    yield Block(
                        text,
                        location,
                        story="text box",
                        hidden=hidden or _is_hidden(body),
                        marks=moved(paragraph.marks(fonts), 0, len(text)),
                        links=tuple(link for link in links if link.end <= len(text)),
                    )


def _is_preferred(element: Element) -> bool:
    """Returns whether the element is not in a stand-in for older programs."""
    return next(element.iterancestors("{*}Fallback"), None) is None


def _corner(anchor: Element, end: str) -> Position:
    row, column = (max(integer(anchor.findtext(f"{{*}}{end}/{{*}}{axis}")), 0) for axis in ("row", "col"))
    return min(row + 1, LAST_ROW), min(column + 1, LAST_COLUMN)


def _is_collapsed(anchor: Element, sheet: Sheet) -> bool:
    """Returns whether the shape takes its size from cells that are all hidden."""
    if anchor.find("{*}to") is None or anchor.get("editAs", "twoCell") != "twoCell":
        return False
    (top, left), (bottom, right) = _corner(anchor, "from"), _corner(anchor, "to")
    if not integer(anchor.findtext("{*}to/{*}rowOff")):
        bottom -= 1
    if not integer(anchor.findtext("{*}to/{*}colOff")):
        right -= 1
    return sheet.hides_all(Area(top, left, max(bottom, top), max(right, left)))


def _is_hidden(element: Element) -> bool:
    """Returns whether a shape is hidden. A form control is marked so, and yet shows through its VML twin."""
    return any(
        is_true(properties.get("hidden")) and properties.find(".//{*}compatExt") is None
        for shape in element.iterancestors("{*}sp", "{*}grpSp", "{*}graphicFrame", "{*}pic")
        for properties in shape.iterfind("*/{*}cNvPr")
    )
