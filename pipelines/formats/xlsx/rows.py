"""Finds the cells in a sheet's rows.

Nearly every program spells rows as Excel does, and one expression takes those apart at a fraction of a
parser's cost. Whatever it does not match in full goes through the parser, and is respelled that way.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import escape

from lxml import etree

from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.formats.elements import (
    integer,
    is_true,
    local_name,
)
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.xlsx.markup import Bulk, area_named, no_such_cell, size, string_in
from apostil.pipelines.formats.xlsx.sheet import Sheet

# Column letters, row digits, the other attributes, the formula element, the value as markup.
Fields = tuple[str, str, str, str | None, str | None]
RICH = "rich"
_CELL = re.compile(
    r'<c r="([A-Z]{1,3}+)([0-9]{1,7}+)"([^<>/]*+)>(<f[^<]*+(?:</f>|))?+'
    r'(?:<(?:v|is><t)(?:>| xml:space="preserve">)([^<]*+)</(?:v|t></is)>|<v ?/>|)</c>'
)
_BETWEEN_CELLS = re.compile(r'(?:</row>|<row r="[0-9]{1,7}+"[^<>]*+>|<c [^<>]*/>|\s++)*+')
_ROW = re.compile(r'<row r="([0-9]{1,7}+)"([^>]*+)>')
_ATTRIBUTE = re.compile(r"""(?<![\w:])([\w:]++)\s*=\s*["']([^"']*)""")


class Rows:
    """Takes the pieces of one sheet in their order, and records the heights of its rows."""

    def __init__(self, sheet: Sheet, bulk: Bulk) -> None:
        self._sheet, self._bulk = sheet, bulk
        self._last_row = 0

    def cells(self, piece: str) -> Iterator[Fields]:
        parts = _CELL.split(piece)
        between = "".join(parts[:: _CELL.groups + 1])
        if not _BETWEEN_CELLS.fullmatch(between):
            parts = _CELL.split("".join(self._respelled(piece)))
            between = "".join(parts[:: _CELL.groups + 1])
        rows = _ROW.findall(between)
        self._sheet.row_heights.update(
            {int(row): height for row, rest in rows if (height := _height(rest)) is not None}
        )
        self._last_row = int(rows[-1][0]) if rows else self._last_row
        del parts[:: _CELL.groups + 1]
        fields = iter(parts)
        return zip(fields, fields, fields, fields, fields, strict=True)

    def _respelled(self, piece: str) -> Iterator[str]:
        number = self._last_row
        for row in self._bulk.parsed(piece).iter("{*}row"):
            number, column = integer(row.get("r") or str(number + 1), 0), 0
            yield f'<row r="{number}"{_spelled(row, "ht", "hidden")}>' if 0 < number <= LAST_ROW else ""
            for cell in row.iterchildren("{*}c"):
                column = area_named(name).left if (name := cell.get("r")) else column + 1
                if len(cell):
                    if not 0 < number <= LAST_ROW or column > LAST_COLUMN:
                        raise no_such_cell(f"R{number}C{column}")
                    yield f'<c r="{cell_name(number, column)}"{_from_attributes_on(cell)}</c>'


def attributes(markup: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(markup))


@lru_cache(maxsize=1024)
def _height(markup: str) -> float | None:
    row = attributes(markup)
    return 0 if is_true(row.get("hidden")) else size(row.get("ht"))


def _spelled(element: Element, *names: str) -> str:
    values = ((name, element.get(name)) for name in names)
    return "".join(f' {name}="{escape(value).replace("/", "&#47;")}"' for name, value in values if value)


def _from_attributes_on(cell: Element) -> str:
    """Respells a cell. An inline string with fonts of its own keeps its markup, as a value of type RICH."""
    kind, formula, value = _spelled(cell, "t", "vm", "cm"), "", ""
    for child in cell.iterchildren("{*}f", "{*}v", "{*}is"):
        if (name := local_name(child)) == "f":
            stated = _spelled(child, "t", "si", "ref", "r1", "r2")
            formula = f"<f{stated}>{escape(child.text or '', quote=False)}</f>"
        elif name == "is" and child.find("{*}r/{*}rPr") is not None:
            markup = etree.tostring(child, encoding="unicode", with_tail=False)
            kind, value = f' t="{RICH}"', f"<v>{escape(markup, quote=False)}</v>"
        elif text := string_in(child) if name == "is" else child.text:
            value = f"<v>{escape(text, quote=False)}</v>"
    return f"{_spelled(cell, 's')}{kind}>{formula}{value}"
