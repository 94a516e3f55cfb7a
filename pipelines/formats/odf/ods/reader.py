"""Reads a spreadsheet."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import (
    Block,
    Cell,
    Comment,
    Document,
    Part,
    Progress,
    Span,
    Table,
    comment_id,
    unreported,
)
from apostil.pipelines.document.cell_names import column_letters, sheet_reference
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.annotations import comment_of
from apostil.pipelines.formats.odf.contents import Contents
from apostil.pipelines.formats.odf.file import OdfFile, read_content
from apostil.pipelines.formats.odf.flow import Flow, Scope
from apostil.pipelines.formats.odf.margins import read_margins
from apostil.pipelines.formats.odf.names import DRAW, STYLE, TABLE, P
from apostil.pipelines.formats.odf.ods.cells import FORMULA, TYPE, is_error, stored_value, value_of
from apostil.pipelines.formats.odf.ods.folds import Folds
from apostil.pipelines.formats.odf.ods.formulas import excel_formula
from apostil.pipelines.formats.odf.ods.revisions import Recorded, RevisionReader
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.protocol import File
from apostil.pipelines.formats.thread_fallback import reads_as_resolved
from apostil.pipelines.limits import check_pages

# How many repeats are read: some to begin with, and more for each cell that the file spells out.
_FIRST_REPEATS, _REPEATS_PER_CELL, _CHARACTERS_PER_REPEAT = 50_000, 10, 50
_MAX_NAMED_REPEATS = 5


class CellNote(NamedTuple):
    """A comment, and the cell that has it."""

    cell: Cell
    comment: Comment
    number: int  # among the cell's notes, from 0


class ParsedBook(NamedTuple):
    """A spreadsheet's trees, and where its blocks, comments and revisions lie in them."""

    file: OdfFile
    folds: Folds
    contents: Contents
    sheets: list[Element]
    anchors: dict[int, Cell]  # by block, for one that is in no cell: the cell that takes its comments
    comments: dict[str, CellNote]
    revisions: dict[str, Recorded]


def read(file: File) -> Document[OdfSource[ParsedBook]]:
    """Returns the spreadsheet in a file."""
    book = _parse(file.package, file.progress)
    return book.contents.document(
        "ods",
        OdfSource(file.package, book, _parse),
        len(book.sheets),
        tuple(note.comment for note in book.comments.values()),
        tuple(one.revision for one in book.revisions.values()),
    )


def _parse(package: Package, progress: Progress = unreported) -> ParsedBook:
    folds = Folds(read_content(package))
    file = OdfFile(package, folds.root)
    sheets = file.body.findall(TABLE + "table")
    check_pages(len(sheets), "sheets")
    reader = _Reader(ParsedBook(file, folds, Contents(), sheets, {}, {}, {}))
    for index, table in enumerate(sheets):
        progress(index / len(sheets))
        reader.sheet(index, table)
    return reader.finish()


class _Reader:
    def __init__(self, book: ParsedBook) -> None:
        self.book, self.blocks, self.styles = book, book.contents.blocks, book.file.styles
        self.flow = Flow(book.contents, book.file.body, self.styles)
        self.text, self.formatting = self.flow.inline.text, self.flow.formatting
        self.revisions = RevisionReader(book.file.body, self.flow.inline)
        self.repeats = _FIRST_REPEATS
        self.unexpanded: list[str] = []
        self.masters: set[str | None] = set()
        book.contents.tables += (
            Table(table.get(TABLE + "name", f"Sheet{n}")) for n, table in enumerate(book.sheets, 1)
        )

    def sheet(self, index: int, table: Element) -> None:
        contents, style, start = self.book.contents, table.get(TABLE + "style-name"), len(self.blocks)
        name = contents.tables[index].name
        hidden = self.styles.get("table", style, TABLE + "display") == "false"
        contents.parts.append(Part("sheet", name, start, hidden))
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
        self.notes: list[CellNote] = []
        for first, count, row in self.book.folds.rows(table):
            self._row(row, first, count, hidden=hidden or not grid.is_shown(row))
        contents.tables[index] = Table(name, None, grid.header_rows(table))
        self.book.anchors.update(self.revisions.read(index, self.prefix, self.blocks, start, hidden=hidden))
        if self.notes:
            self._place_notes(start)
        self._beside_cells(self.styles.get("table", style, STYLE + "master-page-name"))

    def finish(self) -> ParsedBook:
        if self.unexpanded:
            more = len(self.unexpanded) - _MAX_NAMED_REPEATS
            self.book.contents.warnings.append(
                "Only the first of a long run of equal rows or cells was read, in "
                f"{', '.join(self.unexpanded[:_MAX_NAMED_REPEATS])}{f' and {more} more' if more > 0 else ''}."
            )
        return self.book._replace(revisions=self.revisions.finish())

    def _row(self, row: Element, at: int, count: int, *, hidden: bool) -> None:
        blocks, notes, edges = self.blocks, self.notes, self.edges
        start = len(blocks), len(notes)
        for column, width, element in grid.cells(row):
            if len(element) or element.get(TYPE) or element.get(FORMULA):
                first = len(blocks), len(notes)
                unseen = (
                    hidden or element.tag != names.CELL or bool(edges and bisect_right(edges, column) % 2)
                )
                self._cell(element, at, column, unseen)
                self.repeats += _REPEATS_PER_CELL
                if width > 1:
                    self._repeat(first, at, column, 1, width, hidden=hidden or element.tag != names.CELL)
        if count > 1:
            self._repeat(start, at, 1, count, 1)

    def _cell(self, element: Element, row: int, column: int, hidden: bool) -> None:
        kind, formula = element.get(TYPE), element.get(FORMULA)
        notes: Sequence[Element] = ()
        if len(element) == 1 and (only := element[0]).tag == P:
            text = self.text(only)
        else:
            lines = [*map(self.text, element.iterchildren(P, names.H))]
            text = "\n".join(lines) if lines else stored_value(element, kind) or ""  # some store no display
            notes = element.findall(names.ANNOTATION)
            self.shapes += ((shape, row, column, hidden) for shape in element.iterchildren(DRAW + "*"))
        location = f"{self.prefix}{column_letters(column)}{row}"
        if text.isspace():
            text = ""
        if not (text or formula or notes):
            return
        error = text.startswith(("#", "Err:")) and is_error(element, text)
        value = text if error else value_of(element, kind, text)
        formula = formula and excel_formula(formula)
        cell = Cell(self.index, row, column, value, formula, error, *grid.spanned(element))
        if text and self.formatting.may_mark:
            _, style = self.column_styles[bisect_right(self.column_styles, column, key=itemgetter(0)) - 1]
            marks = self.formatting.marks_in([*element.iterchildren(P, names.H)], style)
            self.blocks.append(Block(text, location, cell, "body", hidden, marks=marks))
        elif text or formula:
            self.blocks.append(Block(text, location, cell, "body", hidden))
        for number, note in enumerate(notes):
            comment = comment_of(note, self.flow.inline, location, -1, hidden=hidden)
            self.notes.append(
                CellNote(cell, replace(comment, resolved=reads_as_resolved(comment.text)), number)
            )

    def _repeat(
        self, start: tuple[int, int], row: int, column: int, rows: int, columns: int, *, hidden: bool = False
    ) -> None:
        """Copies the blocks and notes from `start` on, down or right, unless that would dwarf the file."""
        originals = [(block, block.cell) for block in self.blocks[start[0] :] if block.cell]
        notes = self.notes[start[1] :]
        lengths = [len(block.text) + len(cell.formula or "") for block, cell in originals]
        lengths += (len(note.comment.text) for note in notes)
        cost = sum(1 + length // _CHARACTERS_PER_REPEAT for length in lengths) * (rows * columns - 1)
        if cost > self.repeats:
            across = f"{self._location(row, column)}:{column_letters(column + columns - 1)}{row}"
            self.unexpanded.append(across if columns > 1 else f"{self.prefix}{row}:{row + rows - 1}")
            return
        self.repeats -= cost
        for step in range(1, rows * columns if cost else 0):
            down, right = (step, 0) if rows > 1 else (0, step)
            unseen = hidden or bool(bisect_right(self.edges, column + right) % 2)
            for block, cell in originals:
                cell = replace(cell, row=cell.row + down, column=cell.column + right)
                location = self._location(cell.row, cell.column)
                self.blocks.append(
                    replace(block, cell=cell, location=location, hidden=unseen if right else block.hidden)
                )
            for cell, comment, number in notes:
                cell = replace(cell, row=cell.row + down, column=cell.column + right)
                self.notes.append(
                    CellNote(cell, replace(comment, location=self._location(cell.row, cell.column)), number)
                )

    def _place_notes(self, start: int) -> None:
        """Gives each note of the sheet its id and its words, which for a merged cell include the covered."""
        blocks, comments = self.blocks, self.book.comments
        filled = [(b.cell.row, b.cell.column, n) for n, b in enumerate(blocks[start:], start) if b.cell]
        for cell, comment, number in self.notes:
            first = bisect_left(filled, (cell.row, cell.column))
            last = bisect_left(filled, (cell.row + cell.rows - 1, cell.column + cell.columns))
            under = [n for _, column, n in filled[first:last] if 0 <= column - cell.column < cell.columns]
            block = under[0] if under else filled[first - 1][2] if first else start - 1
            spans = tuple(Span(n, 0, len(blocks[n].text)) for n in under)
            name = comment_id(len(comments))
            comments[name] = CellNote(cell, replace(comment, id=name, block=block, spans=spans), number)

    def _beside_cells(self, master: str | None) -> None:
        """Reads the sheet's shapes, and its headers and footers."""
        for shape, row, column, hidden in self.shapes:
            start, scope = len(self.blocks), Scope(self._location(row, column), None, "text box", hidden)
            self.flow.within(shape, self.styles).shape(shape, scope)
            self.book.anchors.update(
                dict.fromkeys(range(start, len(self.blocks)), Cell(self.index, row, column))
            )
        if master not in self.masters:
            self.masters.add(master)
            start = len(self.blocks)
            read_margins(self.flow, self.book.file, [master], sheet=True)
            self.book.anchors.update(dict.fromkeys(range(start, len(self.blocks)), Cell(self.index, 1, 1)))

    def _location(self, row: int, column: int) -> str:
        return f"{self.prefix}{column_letters(column)}{row}"
