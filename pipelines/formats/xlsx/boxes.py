"""The boxes that show notes, in a sheet's VML drawing.

VML is often not well-formed XML, so a drawing is searched and extended as bytes, and never parsed.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, count

from lxml import etree

from apostil.pipelines.document.a1 import Position
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.elements import (
    detach,
    local_name,
)
from apostil.pipelines.formats.package import Package, WorkingCopy
from apostil.pipelines.formats.xlsx.markup import Bulk
from apostil.pipelines.formats.xlsx.sheet import PIXELS_A_POINT, Sheet

_TYPE = "application/vnd.openxmlformats-officedocument.vmlDrawing"
_LINK = (
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships/vmlDrawing"  # in strict files too
)
_AFTER_DRAWING = {
    *("legacyDrawingHF", "drawingHF", "picture", "oleObjects", "controls"),
    *("webPublishItems", "tableParts", "extLst"),
}
_PREFIXES = (
    ' xmlns:v="urn:schemas-microsoft-com:vml"',
    ' xmlns:o="urn:schemas-microsoft-com:office:office"',
    ' xmlns:x="urn:schemas-microsoft-com:office:excel"',
)
_LAYOUT = '<o:shapelayout{prefixes} v:ext="edit"><o:idmap v:ext="edit" data="{blocks}"/></o:shapelayout>'
_SHAPE_TYPE = """<v:shapetype{prefixes} id="_x0000_t202" coordsize="21600,21600" o:spt="202"
  path="m,l,21600r21600,l21600,xe">
 <v:stroke joinstyle="miter"/><v:path gradientshapeok="t" o:connecttype="rect"/>
</v:shapetype>
"""
_SHAPE = """<v:shape{prefixes} id="_x0000_s{id}" type="#_x0000_t202" fillcolor="#ffffe1" o:insetmode="auto"
  style="position:absolute;{geometry}z-index:{id};visibility:hidden">
 <v:fill color2="#ffffe1"/><v:shadow on="t" color="black" obscured="t"/><v:path o:connecttype="none"/>
 <v:textbox style="mso-direction-alt:auto"><div style="text-align:left"></div></v:textbox>
 <x:ClientData ObjectType="Note">
  <x:MoveWithCells/><x:SizeWithCells/><x:Anchor>{anchor}</x:Anchor><x:AutoFill>False</x:AutoFill>
  <x:Row>{row}</x:Row><x:Column>{column}</x:Column>
 </x:ClientData>
</v:shape>
"""
_IDS_A_BLOCK = 1024
_SHAPE_ID = re.compile(r"_x0000_s(\d{1,9})")
_ID_MAP = re.compile(r"""idmap\b[^<>]*\bdata=["']([^"']*)""")
_ROOT = re.compile(r"<((?:\w+:)?xml)\b[^<>]*>")
_NOTE = re.compile(
    r"""<(\w+:|)ClientData\b[^<>]*ObjectType=["']Note["'][^<>]*>(.*?)(?:</\1ClientData|\Z)""", re.DOTALL
)
WHOLE_SHAPE = re.compile(r"<(\w+:|)shape\s[^<>]*(?<!/)>.*?(?:</\1shape\s*>|\Z)", re.DOTALL)
_FIELD = re.compile(r"<(?:\w+:)?(Row|Column|Anchor)\b[^<>]*>([^<]*)")
_ANCHOR = re.compile(r"<(?:\w+:)?Anchor\b[^<>]*?(?:/>|>[^<]*</(?:\w+:)?Anchor\s*>)")
# In pixels, and generous for Tahoma at 9 points.
_CHARACTER, _LINE, _MARGIN, _GAP, _RISE = 7, 16, 14, 15, 10
_MIN_WIDTH, _MAX_WIDTH, _MAX_HEIGHT = 200, 640, 1600


class ShapeIds:
    """Hands out shape ids. They are unique in a workbook, and each drawing claims them in blocks."""

    def __init__(self, package: Package, sheets: list[Sheet]) -> None:
        self._package, self._sheets = package, sheets

    @cached_property
    def _drawings(self) -> str:
        parts = {link.part for sheet in self._sheets for link in sheet.links if link.kind == "vmlDrawing"}
        return "".join(self._package.read(part).decode("latin-1") for part in parts)

    @cached_property
    def _taken(self) -> set[int]:
        return set(map(int, _SHAPE_ID.findall(self._drawings)))

    @cached_property
    def _free_blocks(self) -> Iterator[int]:
        claimed = {*_claimed(self._drawings), *(number // _IDS_A_BLOCK for number in self._taken)}
        return (block for block in count(1) if block not in claimed)

    def unused(self, drawing: str) -> Iterator[int]:
        for block in chain(_claimed(drawing), self._free_blocks):
            for number in range(block * _IDS_A_BLOCK + 1, (block + 1) * _IDS_A_BLOCK):
                if number not in self._taken:
                    self._taken.add(number)
                    yield number


def show(package: WorkingCopy, sheet: Sheet, notes: dict[Position, str], ids: ShapeIds) -> None:
    """Gives each of these notes a box with room for its text."""
    part = sheet.linked("legacyDrawing")
    drawing = (package.read(part).decode("latin-1").strip() if part else "") or f"<xml{''.join(_PREFIXES)}/>"
    if not (root := _ROOT.search(drawing)):
        raise damaged(f"its part {part} is not a drawing")
    if root[0].endswith("/>"):
        drawing = f"{drawing[: root.end() - 2]}></{root[1]}>"
    drawing, boxless = _enlarged(drawing, sheet, notes)
    prefixes = "".join(prefix for prefix in _PREFIXES if prefix.strip() not in root[0])
    numbers = dict(zip(boxless, ids.unused(drawing), strict=False))
    added = [
        _SHAPE.format(prefixes=prefixes, id=number, **_placed(sheet, position, notes[position]))
        for position, number in numbers.items()
    ]
    if added and not re.search(r"""\bid=["']_x0000_t202""", drawing):
        added.insert(0, _SHAPE_TYPE.format(prefixes=prefixes))
    if added and "idmap" not in drawing:
        blocks = ",".join(map(str, sorted({number // _IDS_A_BLOCK for number in numbers.values()})))
        added.insert(0, _LAYOUT.format(prefixes=prefixes, blocks=blocks))
    end = drawing.rfind(f"</{root[1]}") % (len(drawing) + 1)
    data = "".join((drawing[:end], *added, drawing[end:])).encode("latin-1")
    if part:
        package.put(part, data)
    else:
        name = package.unused_name("xl/drawings/vmlDrawing{}.vml")
        _link(package, sheet, opc.add_part(package, sheet.part, name, data, _TYPE, _LINK))


def remove(package: WorkingCopy, sheet: Sheet, positions: set[Position]) -> None:
    """Removes the boxes of these cells' notes, and the drawing if that leaves it no shape."""
    if not (positions and (part := sheet.linked("legacyDrawing"))):
        return

    def kept(shape: re.Match[str]) -> str:
        note = _NOTE.search(shape[0])
        return "" if note and _position(_fields(note)) in positions else shape[0]

    drawing = WHOLE_SHAPE.sub(kept, package.read(part).decode("latin-1"))
    if "ClientData" in drawing or WHOLE_SHAPE.search(drawing):
        package.put(part, drawing.encode("latin-1"))
        return
    opc.remove_part(package, sheet.part, part)
    bulk = Bulk(package, sheet.part, "sheetData")
    for link in bulk.frame.findall("{*}legacyDrawing"):
        detach(link)
    package.put(sheet.part, bulk.joined())


def _fields(note: re.Match[str]) -> dict[str, list[int]]:
    """Returns the numbers in a box's `Row`, `Column` and `Anchor`."""
    return {name: [*map(int, re.findall(r"-?[0-9]{1,9}", value))] for name, value in _FIELD.findall(note[2])}


def _position(fields: dict[str, list[int]]) -> Position:
    """Returns the cell of a box; (0, 0) if it names none."""
    indexes = fields.get("Row", []) + fields.get("Column", [])
    return (indexes[0] + 1, indexes[1] + 1) if len(indexes) == 2 else (0, 0)


def _claimed(drawing: str) -> list[int]:
    return [int(block) for blocks in _ID_MAP.findall(drawing) for block in re.findall(r"\d{1,6}", blocks)]


def _size(text: str) -> tuple[int, int]:
    """Returns a box's width and height. It is wider for a longer text, to keep the shape of a card."""
    lengths = [
        len(line) if line.isascii() else (len(line) + len(line.encode())) // 2 for line in text.split("\n")
    ]
    area = sum(lengths) * _CHARACTER * _LINE
    width = min(max(int((3 * area) ** 0.5), _MIN_WIDTH), _MAX_WIDTH)
    lines = sum(length * _CHARACTER // (width - _MARGIN) + 1 for length in lengths)
    return width, min(lines * _LINE + _MARGIN, _MAX_HEIGHT)


def _anchor(sheet: Sheet, left: float, top: float, width: float, height: float) -> str:
    corners = ((left, top), (left + width, top + height))
    return ", ".join(str(n) for x, y in corners for n in (*sheet.columns.locate(x), *sheet.rows.locate(y)))


def _placed(sheet: Sheet, position: Position, text: str) -> dict[str, object]:
    """Returns the fields of a box to the right of its cell and a little above it, as Excel places one."""
    area, (width, height) = sheet.area(position), _size(text)
    left = sheet.columns.fit(sheet.columns.edge(area.right) + _GAP, width)
    top = sheet.rows.fit(max(sheet.rows.edge(area.top - 1) - _RISE, 2), height)
    pixels = {"margin-left": left, "margin-top": top, "width": width, "height": height}
    return {
        "geometry": "".join(f"{name}:{length / PIXELS_A_POINT:.2f}pt;" for name, length in pixels.items()),
        "anchor": _anchor(sheet, left, top, width, height),
        "row": area.top - 1,
        "column": area.left - 1,
    }


def _enlarged(drawing: str, sheet: Sheet, notes: dict[Position, str]) -> tuple[str, list[Position]]:
    """Returns the drawing with its boxes grown to their new texts, and the notes that have no box in it."""
    boxless = dict(notes)

    def enlarge(note: re.Match[str]) -> str:
        position = _position(fields := _fields(note))
        if (text := boxless.pop(position, None)) is None:
            return note[0]
        if not (larger := _larger_anchor(sheet, position, text, fields.get("Anchor", []))):
            return note[0]
        start, end = (at - note.start() for at in note.span(2))
        anchor = f"<{note[1]}Anchor>{larger}</{note[1]}Anchor>"
        first, *others = _ANCHOR.split(note[2])
        return "".join((note[0][:start], first, anchor, *others, note[0][end:]))

    return _NOTE.sub(enlarge, drawing), list(boxless)


def _larger_anchor(sheet: Sheet, position: Position, text: str, anchor: list[int]) -> str | None:
    if len(anchor) != 8:
        return str(_placed(sheet, position, text)["anchor"])
    left, top, right, bottom = (
        axis.edge(index) + max(offset, 0)
        for axis, index, offset in zip(
            (sheet.columns, sheet.rows) * 2, anchor[::2], anchor[1::2], strict=True
        )
    )
    width, height = _size(text)
    if width <= right - left + 1 and height <= bottom - top + 1:
        return None
    return _anchor(sheet, left, top, max(width, right - left), max(height, bottom - top))


def _link(package: WorkingCopy, sheet: Sheet, link: str) -> None:
    """Puts `legacyDrawing` in its place among the sheet's children."""
    bulk, namespace = Bulk(package, sheet.part, "sheetData"), opc.relationship_namespace(package.original)
    frame = bulk.frame
    if (element := frame.find("{*}legacyDrawing")) is None:  # one that is there points to nothing
        element = etree.SubElement(
            frame, etree.QName(etree.QName(frame).namespace, "legacyDrawing"), nsmap={"r": namespace}
        )
        for child in frame.iterchildren("{*}*"):
            content = child.findall("*/*") if local_name(child) == "AlternateContent" else [child]
            if any(local_name(inner) in _AFTER_DRAWING for inner in content):
                child.addprevious(element)
                break
    element.set(f"{{{namespace}}}id", link)
    package.put(sheet.part, bulk.joined())
