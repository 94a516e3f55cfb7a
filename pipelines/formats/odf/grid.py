"""The rows, columns and cells of a table. One element may stand for many equal ones."""

import copy
from collections.abc import Iterable, Iterator

from apostil.pipelines.formats.odf.names import (
    COLUMNS_REPEATED,
    COLUMNS_SPANNED,
    LOEXT,
    OFFICE,
    ROWS_REPEATED,
    ROWS_SPANNED,
    TABLE,
)
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element

Repeats = Iterator[tuple[int, int, Element]]  # the first position (from 1), how many, and their element
# LibreOffice writes a table inside a shape in its own namespace.
COVERED = {TABLE + "covered-table-cell", LOEXT + "covered-table-cell"}
CELLS = {TABLE + "table-cell", LOEXT + "table-cell", *COVERED}
COMPUTED = "The cell shows the result of a formula."
_VISIBILITY = TABLE + "visibility"
_ROWS = {TABLE + "table-row", LOEXT + "table-row"}
_ROW_GROUPS = {TABLE + name for name in ("table-rows", "table-header-rows", "table-row-group")}
ROW_HOLDERS = {TABLE + "table", *_ROW_GROUPS}
_COLUMN_GROUPS = {TABLE + name for name in ("table-columns", "table-header-columns", "table-column-group")}


def rows(table: Element) -> Repeats:
    return _repeats(_members(table, _ROWS, _ROW_GROUPS), ROWS_REPEATED)


def columns(table: Element) -> Repeats:
    return _repeats(_members(table, {TABLE + "table-column"}, _COLUMN_GROUPS), COLUMNS_REPEATED)


def cells(row: Element) -> Repeats:
    return _repeats(row.iterchildren("*"), COLUMNS_REPEATED)


def spanned(cell: Element) -> tuple[int, int]:
    """Returns how many rows and columns a cell takes up."""
    down, across = cell.get(ROWS_SPANNED), cell.get(COLUMNS_SPANNED)
    return (number(down) or 1, number(across) or 1) if down or across else (1, 1)


def header_rows(table: Element) -> int:
    """Returns how many rows at the top of a table are repeated on each page."""
    first = next(table.iterchildren(*_ROWS, *_ROW_GROUPS), None)
    if first is None or first.tag != TABLE + "table-header-rows":
        return 0
    return sum(count for _, count, _ in rows(first))


def table_of(element: Element) -> Element:
    """Returns the innermost table that holds an element."""
    return next(element.iterancestors(TABLE + "table", LOEXT + "table"))


def merged_rows(table: Element) -> set[Element]:
    """Returns the rows into which a cell of the row above reaches."""
    found, reach = set(), 0
    for first, _, row in rows(table):
        if first <= reach:
            found.add(row)
        reach = max(reach, *(first + spanned(cell)[0] - 1 for _, _, cell in cells(row)), 0)
    return found


def unmerge(row: Element) -> None:
    """Takes a row out of the merged cells that it is part of, so that it can be removed."""
    own = {column: cell for column, _, cell in cells(row)}
    if not any(cell.tag in COVERED or spanned(cell)[0] > 1 for cell in own.values()):
        return
    every = [one for _, _, one in rows(table_of(row))]
    at = every.index(row)
    for index, above in enumerate(every[: at + 1]):
        for column, _, cell in cells(above):
            if (down := spanned(cell)[0]) > 1 and index + down > at:
                cell.set(ROWS_SPANNED, str(down - 1))
                if above is row and at + 1 < len(every):  # the merged cell now begins in the next row
                    for below in single_out(cells(every[at + 1]), [column], COLUMNS_REPEATED).values():
                        below.addnext(cell.makeelement(cell.tag, cell.attrib))
                        every[at + 1].remove(below)


def obstacle(paragraph: Element) -> str:
    """Returns why the text of the table cell around a paragraph cannot be changed, if it cannot."""
    for holder in paragraph.iterancestors(*CELLS, *_ROWS):
        if number(holder.get(ROWS_REPEATED) or holder.get(COLUMNS_REPEATED)) > 1:
            return "The file stores this cell once for several equal ones, which would all change."
    cell = paragraph.getparent()
    return COMPUTED if cell is not None and cell.get(TABLE + "formula") else ""


def forget_value(paragraph: Element) -> None:
    """Makes the table cell around a paragraph plain text, so that no stored number overrides a new one."""
    cell = paragraph.getparent()
    if (
        cell is not None
        and cell.tag in CELLS
        and cell.get(OFFICE + "value-type") not in {None, "string"}
        and not cell.get(TABLE + "formula")
    ):
        for name in [name for name in cell.attrib if name.endswith(("value", "value-type", "currency"))]:
            del cell.attrib[name]


def is_shown(row_or_column: Element) -> bool:
    return row_or_column.get(_VISIBILITY) not in {"collapse", "filter"}


def single_out(repeats: Repeats, positions: Iterable[int], repeated: str) -> dict[int, Element]:
    """Gives each of the positions an element of its own, by splitting the repeats that they are in."""
    wanted = sorted(positions, reverse=True)
    found = {}
    for first, count, element in list(repeats):
        end = first + count
        while wanted and wanted[-1] < end:
            position = wanted.pop()
            if position > first:
                element = _split(element, position - first, end - position, repeated)
            found[position] = element
            first = position + 1
            if first < end:
                element = _split(element, 1, end - first, repeated)
    return found


def _split(element: Element, kept: int, rest: int, repeated: str) -> Element:
    twin = copy.deepcopy(element)
    element.addnext(twin)
    for part, count in ((element, kept), (twin, rest)):
        if count > 1:
            part.set(repeated, str(count))
        else:
            del part.attrib[repeated]
    return twin


def _members(parent: Element, tags: set[str], groups: set[str]) -> Iterator[Element]:
    for child in parent.iterchildren(*tags, *groups):
        if child.tag in tags:
            yield child
        else:
            yield from _members(child, tags, groups)


def _repeats(elements: Iterable[Element], repeated: str) -> Repeats:
    position = 1
    for element in elements:
        count = 1 if (value := element.get(repeated)) is None else number(value) or 1
        yield position, count, element
        position += count
