"""Reads a spreadsheet."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Block, Cell, Document, Part, Progress
from apostil.pipelines.document.cell_names import column_letters, sheet_reference
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.flow import Flow, Scope
from apostil.pipelines.formats.odf.margins import read_margins
from apostil.pipelines.formats.odf.names import CALCEXT, DRAW, OFFICE, STYLE, TABLE, P
from apostil.pipelines.formats.odf.ods.formulas import excel_formula
from apostil.pipelines.formats.odf.source import Source
from apostil.pipelines.formats.package import Element
from apostil.pipelines.limits import check_pages

Value = float | str | bool | None
_TYPE, _VALUE, _FORMULA = OFFICE + "value-type", OFFICE + "value", TABLE + "formula"
_STRING = OFFICE + "string-value"
_NUMBERS = {"float", "percentage", "currency"}
_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)|Err:\d+")
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_DAY_ZERO = datetime.fromisoformat("1899-12-30")
# How many repeats are read: some to begin with, and more for each cell that the file spells out.
_FIRST_REPEATS, _REPEATS_PER_CELL, _CHARACTERS_PER_REPEAT = 50_000, 10, 50
_NAMED_RUNS = 5
_letters = cache(column_letters)


class Address(NamedTuple):
    """The place of text that is on a sheet but in no cell: the cell that takes its comments."""

    sheet: int
    row: int
    column: int


def sheets(source: Source) -> list[Element]:
    return source.body.findall(TABLE + "table")


def read(source: Source, progress: Progress) -> Document[Source]:
    tables = sheets(source)
    check_pages(len(tables), "sheets")
    reader = _Reader(Document("ods", [], source, pages=len(tables)))
    for index, table in enumerate(tables):
        progress(index / len(tables))
        reader.sheet(index, table)
    return reader.finish()


class _Reader:
    def __init__(self, document: Document[Source]) -> None:
        self.document, self.blocks, self.source = document, document.blocks, document.source
        self.flow = Flow(document, self.source.body, self.source.styles)
        self.text = self.flow.inline.text
        self.formatting = self.flow.formatting
        self.repeats = _FIRST_REPEATS
        self.unexpanded: list[str] = []
        self.masters: set[str | None] = set()

    def sheet(self, index: int, table: Element) -> None:
        name, style = table.get(TABLE + "name", f"Sheet{index + 1}"), table.get(TABLE + "style-name")
        hidden = self.source.styles.get("table", style, TABLE + "display") == "false"
        self.document.parts.append(Part("sheet", name, len(self.blocks), hidden))
        self.index, self.prefix = index, f"{sheet_reference(name)}!"
        # A column is hidden where an odd number of these edges lie at or before it.
        self.edges = [
            edge
            for first, count, column in grid.columns(table)
            if not grid.is_shown(column)
            for edge in (first, first + count)
        ]
        # From which column on each default style holds.
        self.column_styles = [(0, None)] + [
            (first, column.get(names.DEFAULT_CELL_STYLE))
            for first, _, column in (grid.columns(table) if self.formatting.may_mark else ())
        ]
        self.shapes = [(shape, 1, 1, hidden) for shape in table.iterfind(f"{TABLE}shapes/{DRAW}*")]
        for first, count, row in self.source.folds.rows(table):
            self._row(row, first, count, hidden=hidden or not grid.is_shown(row))
        for shape, at, column, unseen in self.shapes:
            place = Address(index, at, column)
            self.flow.within(shape, self.source.styles).shape(
                shape, Scope(self._location(at, column), None, "text box", unseen, 0, place)
            )
        master = self.source.styles.get("table", style, STYLE + "master-page-name")
        if master not in self.masters:
            self.masters.add(master)
            read_margins(self.flow, [master], Address(index, 1, 1))

    def finish(self) -> Document[Source]:
        document = self.flow.finish()
        if self.unexpanded:
            more = len(self.unexpanded) - _NAMED_RUNS
            document.warnings.append(
                "Only the first of a long run of equal rows or cells was read, in "
                f"{', '.join(self.unexpanded[:_NAMED_RUNS])}{f' and {more} more' if more > 0 else ''}."
            )
        changes = self.source.body.iterfind(f"{TABLE}tracked-changes/*")
        pending = [c for c in changes if c.get(TABLE + "acceptance-state", "pending") == "pending"]
        document.revisions += [0] * len(pending)
        return document

    def _row(self, row: Element, at: int, count: int, *, hidden: bool) -> None:
        blocks, edges, start = self.blocks, self.edges, len(self.blocks)
        for column, width, element in grid.cells(row):
            if len(element) or element.get(_TYPE) or element.get(_FORMULA):
                first = len(blocks)
                self._cell(element, at, column, hidden or element.tag != names.CELL)
                self.repeats += _REPEATS_PER_CELL
                if width > 1 and len(blocks) > first:
                    self._repeat(first, at, column, rows=1, columns=width)
        for block in blocks[start:] if edges else ():
            if block.cell and block.story == "body" and bisect_right(edges, block.cell.column) % 2:
                block.hidden = True
        if count > 1 and len(blocks) > start:
            self._repeat(start, at, 1, rows=count, columns=1)

    def _cell(self, element: Element, row: int, column: int, hidden: bool) -> None:
        kind, formula = element.get(_TYPE), element.get(_FORMULA)
        notes: Sequence[Element] = ()
        if len(element) == 1 and (only := element[0]).tag == P:
            text = self.text(only)
        else:
            lines = [*map(self.text, element.iterchildren(P, names.H))]
            text = (
                "\n".join(lines) if lines else _stored(element, kind) or ""
            )  # some programs store no display
            notes = element.findall(names.ANNOTATION)
            self.shapes += ((shape, row, column, hidden) for shape in element.iterchildren(DRAW + "*"))
        location = f"{self.prefix}{_letters(column)}{row}"
        if text.isspace():
            text = ""
        if text or formula:
            error = text.startswith(("#", "Err:")) and _is_error(element, text)
            value = text if error else _value(element, kind, text)
            cell = Cell(self.index, row, column, value, formula and excel_formula(formula), error)
            self.blocks.append(block := Block(text, location, None, cell, "body", hidden))
            if text and self.formatting.may_mark:
                _, style = self.column_styles[bisect_right(self.column_styles, column, key=itemgetter(0)) - 1]
                block.marks = self.formatting.marks_in([*element.iterchildren(P, names.H)], style)
        for note in notes:
            self.flow.comment(note, Scope(location, Cell(self.index, row, column)))

    def _repeat(self, start: int, row: int, column: int, *, rows: int, columns: int) -> None:
        """Copies the blocks from `start` on, down or to the right, unless they would dwarf the file."""
        originals = [(block, block.cell) for block in self.blocks[start:] if block.cell]
        size = sum(
            1 + (len(b.text) + len(cell.formula or "")) // _CHARACTERS_PER_REPEAT for b, cell in originals
        )
        if (cost := size * (rows * columns - 1)) > self.repeats:
            across = f"{self._location(row, column)}:{_letters(column + columns - 1)}{row}"
            self.unexpanded.append(across if columns > 1 else f"{self.prefix}{row}:{row + rows - 1}")
            return
        self.repeats -= cost
        for step in range(1, rows * columns):
            for block, cell in originals:
                moved = replace(cell, row=row + step) if rows > 1 else replace(cell, column=column + step)
                self.blocks.append(
                    replace(block, cell=moved, location=self._location(moved.row, moved.column))
                )

    def _location(self, row: int, column: int) -> str:
        return f"{self.prefix}{_letters(column)}{row}"


def _is_error(cell: Element, text: str) -> bool:
    """Only LibreOffice says so. Elsewhere it is what a formula gave."""
    return cell.get(CALCEXT + "value-type") == "error" or bool(cell.get(_FORMULA) and _ERROR.fullmatch(text))


def _stored(cell: Element, kind: str | None) -> str | None:
    return (
        cell.get(_VALUE if kind in _NUMBERS else f"{OFFICE}{kind}-value") if kind and kind.isalpha() else None
    )


def _value(cell: Element, kind: str | None, text: str) -> Value:
    if kind == "string":
        return cell.get(_STRING) or text or None
    if not (stored := cell.get(_VALUE) if kind in _NUMBERS else _stored(cell, kind)):
        return text or None
    try:
        if kind in _NUMBERS:
            return float(stored)
        if kind == "date":
            return (datetime.fromisoformat(stored).replace(tzinfo=None) - _DAY_ZERO) / timedelta(days=1)
        if kind == "time" and (parts := _DURATION.fullmatch(stored)):
            days, hours, minutes, seconds = (float(part or 0) for part in parts.groups()[1:])
            return (-1 if parts[1] else 1) * (days + (hours * 3600 + minutes * 60 + seconds) / 86400)
        return stored in {"true", "1"} if kind == "boolean" else text
    except ValueError:  # such as a year before 1
        return text
