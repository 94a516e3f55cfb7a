"""Gives cells back what the record of a tracked change says that they held."""

from collections.abc import Mapping, Sequence

from apostil.pipelines.document.a1 import Address
from apostil.pipelines.formats.odf.elements import add_text
from apostil.pipelines.formats.odf.names import OFFICE, TABLE, P
from apostil.pipelines.formats.odf.ods import cells
from apostil.pipelines.formats.odf.ods.cell_styles import CellStyles
from apostil.pipelines.formats.odf.ods.sheets import Sheet, cells_at
from apostil.pipelines.formats.package import Element


def restore(sheets: Sequence[Sheet], styles: CellStyles, contents: Mapping[Address, Element | None]) -> None:
    """Fills each cell from a recorded one, or from one of the sheet. A formula comes without its result."""
    for address, cell in cells_at(sheets, contents).items():
        cells.empty(cell)
        if (old := contents[address]) is None:
            continue
        if formula := old.get(cells.FORMULA):
            cell.set(cells.FORMULA, formula)
            cell.attrib.update({k: v for k in (cells.MATRIX_ROWS, cells.MATRIX_COLUMNS) if (v := old.get(k))})
            continue
        cell.attrib.update({name: value for name, value in old.items() if name.startswith(OFFICE)})
        cell.extend(old.findall(P))
        kind = old.get(cells.TYPE)
        if cell.find(P) is None and (stored := cells.stored_value(old, kind)):
            value, shows = cells.value_of(kind, stored, ""), styles.format(styles.name(cell, address.column))
            is_shown = type(value) is float and (kind == "float" or shows.kind != "general")
            add_text(cell, shows.number(float(value or 0)) if is_shown else stored)


def is_array(recorded: Element | None) -> bool:
    """Returns whether a recorded cell was one of several that one formula filled."""
    if recorded is None:
        return False
    spans = {recorded.get(cells.MATRIX_ROWS, "1"), recorded.get(cells.MATRIX_COLUMNS, "1")}
    return spans != {"1"} or recorded.get(TABLE + "matrix-covered") == "true"
