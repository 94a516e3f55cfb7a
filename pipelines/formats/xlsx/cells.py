"""A sheet's cells as blocks."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache

from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import from_ISO8601, to_excel

from apostil.pipelines.document import Block, Cell
from apostil.pipelines.formats.a1 import Formula, Position
from apostil.pipelines.formats.xlsx.digits import general
from apostil.pipelines.formats.xlsx.markup import is_true, shown, unescaped
from apostil.pipelines.formats.xlsx.number_format import NumberFormat, number_format
from apostil.pipelines.formats.xlsx.rows import Fields, attributes
from apostil.pipelines.formats.xlsx.sheet import Sheet

# The text, the value, whether that is an error, and whether the number format hides it.
Content = tuple[str, float | str | bool | None, bool, bool]
_NOTHING: Content = ("", None, False, False)


@dataclass
class Values:
    """What it takes to understand the values in a workbook's cells."""

    strings: list[str]
    formats: list[str]  # the number format of each cell style
    epoch: datetime

    def reader(self, markup: str) -> Callable[[str], Content]:
        """For the cells that have these attributes."""
        cell = attributes(markup)
        index, strings = int(cell.get("s") or 0), self.strings
        style = number_format(self.formats[index] if 0 <= index < len(self.formats) else "", self.epoch)
        match cell.get("t"):
            case "s":
                return lambda raw: _text(strings[int(raw)], style)
            case "str" | "inlineStr":
                return lambda raw: _text(shown(unescaped(raw)), style)
            case "b":
                return lambda raw: (
                    "TRUE" if is_true(raw.strip()) else "FALSE",
                    is_true(raw.strip()),
                    False,
                    False,
                )
            case "e" if "vm" in cell:  # the stand-in for a picture or another rich value
                return lambda _: _NOTHING
            case "e":
                return lambda raw: (shown(raw), raw, True, False)
            case "d":
                return lambda raw: _number(self._serial(raw), style)
        return lambda raw: _number(raw, style)

    def _serial(self, date: str) -> str:
        try:
            return str(to_excel(from_ISO8601(date), self.epoch))  # type: ignore[no-untyped-call]
        except ValueError:
            return date


class Cells:
    def __init__(self, sheet: Sheet, values: Values) -> None:
        self.blocks: list[Block] = []
        self.uncalculated = 0
        self._sheet, self._values = sheet, values
        self._shared: dict[str, Formula] = {}

    def add(self, cells: Iterable[Fields]) -> None:
        """This loop is most of the time that a workbook takes, so whatever repeats is worked out once."""
        sheet, append, table = self._sheet, self.blocks.append, self._sheet.index
        columns: dict[str, tuple[int, str, bool]] = {}
        readers: dict[str, Callable[[str], Content]] = {}
        last_digits, row, row_hidden = "", 0, False
        for letters, digits, markup, formula, raw in cells:
            if digits != last_digits:
                last_digits, row = digits, int(digits)
                row_hidden = sheet.hidden or sheet.row_heights.get(row) == 0
            try:
                (column, prefix, hidden), read = columns[letters], readers[markup]
            except KeyError:
                column, prefix, hidden = columns[letters] = self._column(letters)
                read = readers[markup] = readers.get(markup) or cache(self._values.reader(markup))
            text, value, error, blanked = read(raw) if raw else _NOTHING
            if formula:
                formula = self._formula(formula, row, column)
                self.uncalculated += not raw and '"str"' not in markup
            if text or formula:
                cell = Cell(table, row, column, value, formula, error)
                append(Block(text, prefix + digits, None, cell, "body", hidden or row_hidden or blanked))

    def hide_covered(self) -> None:
        """Merged cells show their first value only."""
        blocks = self.blocks
        for area in self._sheet.merged.values():
            wanted, at = (area.top, area.left + 1), 0
            while (at := bisect_left(blocks, wanted, at, key=_position)) < len(blocks):
                row, column = _position(blocks[at])
                if row > area.bottom:
                    break
                if area.holds(row, column):
                    blocks[at].hidden, wanted = True, (row, column + 1)
                else:
                    wanted = row + (column > area.right), area.left

    def _column(self, letters: str) -> tuple[int, str, bool]:
        column = column_index_from_string(letters)
        return column, f"{self._sheet.reference}!{letters}", not self._sheet.columns.size(column - 1)

    def _formula(self, element: str, row: int, column: int) -> str | None:
        tag, _, body = element.partition(">")
        if text := unescaped(body[:-4]):
            text = "=" + shown(text).removeprefix("=")
            if "si=" in tag:
                self._shared[attributes(tag).get("si", "")] = Formula(text, row, column)
            return text
        if shared := self._shared.get(_shared_index(tag)):
            return shared.at(row, column)
        if "dataTable" in tag:
            return "=TABLE({},{})".format(*(attributes(tag).get(cell, "") for cell in ("r1", "r2")))
        return None


@lru_cache(maxsize=4096)
def _shared_index(tag: str) -> str:
    return attributes(tag).get("si", "none")


def _position(block: Block) -> Position:
    assert block.cell is not None
    return block.cell.row, block.cell.column


def _text(value: str, style: NumberFormat) -> Content:
    if not value.strip():
        return "", value, False, False
    text = style.text(value) if style.changes_text else value
    return text or value, value, False, not text


def _number(raw: str, style: NumberFormat) -> Content:
    try:
        value = float(raw)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        return _text(shown(unescaped(raw)), style)
    if (text := style.number(value)) or not value:  # a format that leaves out zeros keeps no secret
        return text, value, False, False
    return general(value), value, False, True
