"""Tells a sheet's header rows, as far as the file says: by a filter, tables, print titles or frozen panes."""

from apostil.pipelines.document.a1 import references
from apostil.pipelines.formats.elements import child, integer
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.xlsx.sheet import Sheet
from apostil.pipelines.formats.xlsx.workbook import Workbook

_MAX_FROZEN = 10  # rows; more are a summary that stays in view, not a header


def last_header_row(book: Workbook, sheet: Sheet) -> int:
    """Returns the number of a sheet's last header row, or 0."""
    tables = [book.package.xml(link.part) for link in sheet.links if link.kind == "table"]
    headed = [table for table in tables if integer(table.get("headerRowCount"), 1)]
    for ranges in (sheet.frame.findall("{*}autoFilter"), headed):
        tops = {found.area.top for entry in ranges for found in references(entry.get("ref", ""))}
        if len(tops) == 1:  # tables under one another have no header in common
            return tops.pop()
    titles = references(book.print_titles.get(sheet.index, ""))
    rows = next(
        (found.area.bottom for found in titles if found.area.bottom - found.area.top < _MAX_FROZEN), 0
    )
    return rows or _frozen_rows(sheet.frame)


def _frozen_rows(frame: Element) -> int:
    views = child(frame, "sheetViews")
    pane = None if views is None else views.find("{*}sheetView/{*}pane")
    if pane is None or not pane.get("state", "").startswith("frozen"):
        return 0
    rows = integer(pane.get("ySplit"))
    return rows if 0 < rows <= _MAX_FROZEN else 0
