"""Finds the cells in a sheet's rows.

Nearly every program spells rows as Excel does, and one expression takes those apart at a fraction of a
parser's cost. Whatever it does not match in full goes through the parser, and is respelled that way.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import escape

from apostil.pipelines.formats.a1 import Area, cell_name
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.xlsx.markup import is_true, local_name, string_in, well_formed
from apostil.pipelines.formats.xlsx.sheet import Sheet

# Column letters, row digits, the other attributes, the formula element, the value as markup.
Fields = tuple[str, str, str, str | None, str | None]
_CELL = re.compile(
    r'<c r="([A-Z]++)([0-9]++)"([^<>/]*+)>(<f[^<]*+(?:</f>|))?+'
    r'(?:<(?:v|is><t)(?:>| xml:space="preserve">)([^<]*+)</(?:v|t></is)>|<v ?/>|)</c>'
)
_BETWEEN_CELLS = re.compile(r'(?:</row>|<row r="[0-9]++"[^<>]*+>|<c [^<>]*/>|\s++)*+')
_ROW = re.compile(r'<row r="([0-9]++)"([^>]*+)>')
_ATTRIBUTE = re.compile(r"""(?<![\w:])([\w:]++)\s*=\s*["']([^"']*)""")


class Rows:
    """Takes the pieces of one sheet in their order, and records the heights of its rows."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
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
        prefixes = {p: uri for e in self._sheet.frame.iter("{*}sheetData") for p, uri in e.nsmap.items() if p}
        declarations = "".join(f' xmlns:{prefix}="{escape(uri)}"' for prefix, uri in prefixes.items())
        number = self._last_row
        for row in well_formed(f"<rows{declarations}>{piece}</rows>".encode(), self._sheet.part).iter(
            "{*}row"
        ):
            number, column = int(row.get("r") or number + 1), 0
            yield f'<row r="{number}"{_spelled(row, "ht", "hidden")}>'
            for cell in row.iterchildren("{*}c"):
                column = Area.named(name).left if (name := cell.get("r")) else column + 1
                if len(cell):
                    kind = _spelled(cell, "s", "t", "vm")
                    yield f'<c r="{cell_name(number, column)}"{kind}>{_content(cell)}</c>'


def attributes(markup: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(markup))


@lru_cache(maxsize=1024)
def _height(markup: str) -> float | None:
    row = attributes(markup)
    return 0 if is_true(row.get("hidden")) else abs(float(row["ht"])) if row.get("ht") else None


def _spelled(element: Element, *names: str) -> str:
    return "".join(f' {name}="{escape(value)}"' for name in names if (value := element.get(name)))


def _content(cell: Element) -> str:
    formula = value = ""
    for child in cell.iterchildren("{*}f", "{*}v", "{*}is"):
        if (name := local_name(child)) == "f":
            formula = (
                f"<f{_spelled(child, 't', 'si', 'r1', 'r2')}>{escape(child.text or '', quote=False)}</f>"
            )
        elif text := string_in(child) if name == "is" else child.text:
            value = f"<v>{escape(text, quote=False)}</v>"
    return formula + value
