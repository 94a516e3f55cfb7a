"""The rows, columns and cells of a table. One element may stand for a run of equal ones."""

import copy
from collections.abc import Iterable, Iterator

from apostil.pipelines.formats.odf.names import COLUMNS_REPEATED, LOEXT, ROWS_REPEATED, TABLE
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element

Runs = Iterator[tuple[int, int, Element]]  # the first position (from 1), how many, and their element
# LibreOffice writes a table inside a shape in its own namespace.
COVERED = {TABLE + "covered-table-cell", LOEXT + "covered-table-cell"}
CELLS = {TABLE + "table-cell", LOEXT + "table-cell", *COVERED}
_VISIBILITY = TABLE + "visibility"
_ROWS = {TABLE + "table-row", LOEXT + "table-row"}
_ROW_GROUPS = {TABLE + name for name in ("table-rows", "table-header-rows", "table-row-group")}
_COLUMN_GROUPS = {TABLE + name for name in ("table-columns", "table-header-columns", "table-column-group")}


def rows(table: Element) -> Runs:
    return _runs(_members(table, _ROWS, _ROW_GROUPS), ROWS_REPEATED)


def columns(table: Element) -> Runs:
    return _runs(_members(table, {TABLE + "table-column"}, _COLUMN_GROUPS), COLUMNS_REPEATED)


def cells(row: Element) -> Runs:
    return _runs(row.iterchildren("*"), COLUMNS_REPEATED)


def is_shown(row_or_column: Element) -> bool:
    return row_or_column.get(_VISIBILITY) not in {"collapse", "filter"}


def single_out(runs: Runs, positions: Iterable[int], repeated: str) -> dict[int, Element]:
    """Gives each of the positions an element of its own, by splitting the runs that they are in."""
    wanted = sorted(positions, reverse=True)
    found = {}
    for first, count, element in list(runs):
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


def _runs(elements: Iterable[Element], repeated: str) -> Runs:
    position = 1
    for element in elements:
        count = 1 if (value := element.get(repeated)) is None else number(value) or 1
        yield position, count, element
        position += count
