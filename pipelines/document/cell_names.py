"""The names of a sheet's columns and cells, as in "'Q1 costs'!B7"."""

import re
from functools import cache

from apostil.pipelines.document.model import Cell, Content, Document

_BARE_NAME = re.compile(r"(?![A-Z]{1,3}\d+$|(?:R\d*)?(?:C\d*)?$)[^\W\d][\w.]*", re.IGNORECASE)


@cache
def column_letters(column: int) -> str:
    return "" if column < 1 else column_letters((column - 1) // 26) + chr(65 + (column - 1) % 26)


@cache
def column_number(letters: str) -> int:
    """Returns the number of a column, from 1, for its letters in either case."""
    return column_number(letters[:-1]) * 26 + ord(letters[-1].upper()) - 64 if letters else 0


def cell_name(row: int, column: int) -> str:
    return f"{column_letters(column)}{row}"


def sheet_reference(name: str) -> str:
    """Returns a sheet's name as it stands before the "!"."""
    return name if _BARE_NAME.fullmatch(name) else "'" + name.replace("'", "''") + "'"


def is_workbook(document: Content) -> bool:
    return bool(document.parts) and document.parts[0].kind == "sheet"


def cell_location(document: Document[object], cell: Cell) -> str:
    return f"{sheet_reference(document.tables[cell.table].name)}!{cell_name(cell.row, cell.column)}"
