"""Writes a new workbook of plain tables. Text stays text: none becomes a formula, a number or a date."""

import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from apostil.pipelines.document.comment_text import writable
from apostil.pipelines.formats.xlsx import markup

Value = str | int | float | bool | None
Column = tuple[str, int]  # its title, and its width in characters
MAX_ROWS = 1_048_575  # under a sheet's header
_MAX_TEXT, _MAX_TITLE = 32_767, 31  # characters
_LINE, _MAX_LINES = 15, 12  # points, and how many a row shows
_MAX_EXACT = 10**15  # Excel keeps 15 digits of a number
_NOT_IN_A_TITLE = re.compile(r"[\\/?*\[\]:'\n\t]")
_TOP = Alignment(vertical="top", wrap_text=True)
_BOLD, _SHADED = Font(name="Calibri", size=11, bold=True), PatternFill("solid", fgColor="E8EAED")


class NewWorkbook:
    """A workbook that sheets are added to. Its memory does not grow with its rows."""

    def __init__(self) -> None:
        self._book = Workbook(write_only=True)
        self._book.properties.creator = "Apostil"

    def save(self, path: Path) -> None:
        self._book.save(path)

    def add(self, title: str, columns: Sequence[Column], rows: Iterable[Sequence[Value]]) -> None:
        """Adds a sheet with a header that stays in view and filters. Rows past its limit go on another."""
        rest, first = iter(rows), list[Sequence[Value]]()
        while True:
            self._add_sheet(title, columns, itertools.islice(itertools.chain(first, rest), MAX_ROWS))
            if not (first := list(itertools.islice(rest, 1))):
                return

    def _add_sheet(self, title: str, columns: Sequence[Column], rows: Iterable[Sequence[Value]]) -> None:
        sheet = self._book.create_sheet(self._free_title(title))
        sheet.freeze_panes = "B2"
        for number, (_, width) in enumerate(columns, 1):
            sheet.column_dimensions[get_column_letter(number)].width = width
        header = [_cell(sheet, name) for name, _ in columns]
        for cell in filter(None, header):
            cell.font, cell.fill = _BOLD, _SHADED
        sheet.append(header)
        last = 1
        for last, row in enumerate(rows, 2):
            lines = max(_lines(value, width) for value, (_, width) in zip(row, columns, strict=True))
            sheet.row_dimensions[last].height = min(lines, _MAX_LINES) * _LINE  # not every program fits it
            sheet.append([_cell(sheet, value) for value in row])
            del sheet.row_dimensions[last]
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{last}"

    def _free_title(self, wanted: str) -> str:
        taken = {"history", *map(str.casefold, self._book.sheetnames)}  # Excel keeps the first for itself
        stem = _NOT_IN_A_TITLE.sub(" ", writable(wanted))[: _MAX_TITLE - 3].strip() or "Sheet"
        titles = itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))
        return next(title for title in titles if title.casefold() not in taken)


def _lines(value: Value, width: int) -> int:
    """Returns about how many lines a value takes in a column of this width."""
    return sum(len(line) // (width - 2) + 1 for line in value.split("\n")) if isinstance(value, str) else 1


def _cell(sheet: Any, value: Value) -> Any:
    if value is None or value == "":
        return None
    cell = WriteOnlyCell(sheet)
    cell.alignment = _TOP
    if isinstance(value, str) or abs(value) >= _MAX_EXACT:
        text = markup.stored(writable(str(value)))
        cell.value = _clipped(text)
        cell.data_type, cell.number_format = "s", "@"  # which keeps it text when someone edits it, too
    else:
        cell.value = value
        if isinstance(value, bool):
            cell.number_format = '"TRUE";"TRUE";"FALSE"'  # or LibreOffice shows 1 and 0
    return cell


def _clipped(text: str) -> str:
    """Returns as much as a cell holds, which counts in units of UTF-16."""
    units = text.encode("utf-16-le")
    return (
        text
        if len(units) <= 2 * _MAX_TEXT
        else f"{units[: 2 * _MAX_TEXT - 2].decode('utf-16-le', 'ignore')}…"
    )
