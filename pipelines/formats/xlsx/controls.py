"""A sheet's check boxes and option buttons, which its VML drawing holds."""

import re
from html import unescape

from apostil.pipelines.document import Block
from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Address
from apostil.pipelines.formats.drawingml import clean
from apostil.pipelines.formats.package import Package
from apostil.pipelines.formats.xlsx.boxes import WHOLE_SHAPE
from apostil.pipelines.formats.xlsx.sheet import Sheet

_CHOICE = re.compile(r"""ObjectType=["'](?:Checkbox|Radio)["']""")
_CHECKED = re.compile(r"[<:]Checked\b[^<>]*>\s*1")
_CORNER = re.compile(r"[<:]Anchor\b[^<>]*>\s*(\d{1,7})\s*,[^,<]*,\s*(\d{1,7})")
_LABEL = re.compile(r"[<:]textbox\b[^<>]*(?<!/)>(.*?)(?:</(?:\w+:)?textbox|\Z)", re.DOTALL)
_TAG = re.compile(r"<[^<>]*>")
_SHAPE_ID = re.compile(r"_x0000_s\d+")
_HIDDEN = re.compile(r"visibility:\s*hidden")


def choices(package: Package, sheet: Sheet) -> dict[str, tuple[Address, Block]]:
    """Returns each as ☐ or ☒ and its label, with the cell under its corner, by the id of its shape."""
    part = sheet.linked("legacyDrawing")
    drawing = package.read(part).decode(errors="replace") if part else ""
    found = {}
    for match in WHOLE_SHAPE.finditer(drawing) if _CHOICE.search(drawing) else ():
        if _CHOICE.search(shape := match[0]) and (corner := _CORNER.search(shape)):
            row, column = min(int(corner[2]) + 1, LAST_ROW), min(int(corner[1]) + 1, LAST_COLUMN)
            label, opening = _LABEL.search(shape), shape.partition(">")[0]
            words = clean(unescape(_TAG.sub("", label[1]))).split() if label else []
            text = " ".join(["☒" if _CHECKED.search(shape) else "☐", *words])
            hidden = sheet.hidden or bool(_HIDDEN.search(opening))
            block = Block(text, sheet.location(row, column), None, "text box", hidden)
            name = _SHAPE_ID.search(opening)
            found[name[0] if name else str(match.start())] = Address(sheet.index, row, column), block
    return found
