"""Reads the rows of sheets as blocks, and gathers the notes and shapes in their cells."""

from bisect import bisect_right
from collections.abc import Container, Sequence
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Block, Cell, Comment, Link
from apostil.pipelines.document.cell_names import column_letters, sheet_reference
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.annotations import comment_of
from apostil.pipelines.formats.odf.flow import Flow
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import DRAW, TABLE, H, P
from apostil.pipelines.formats.odf.ods import markup
from apostil.pipelines.formats.odf.ods.cells import (
    CALC_TYPE,
    FORMULA,
    TYPE,
    VALIDATION,
    is_error,
    stored_value,
    value_of,
)
from apostil.pipelines.formats.odf.ods.folds import Folds
from apostil.pipelines.formats.odf.ods.formulas import excel_formula
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.spreadsheet.reading import formula_link
from apostil.pipelines.formats.thread_fallback import reads_as_resolved

# How many repeats are read: some to begin with, and more for each cell that the file spells out.
_FIRST_REPEATS, _REPEATS_PER_CELL, _CHARACTERS_PER_REPEAT = 50_000, 10, 50
_MAX_KNOWN = 20_000  # different cells whose markup is remembered


class CellNote(NamedTuple):
    """A comment, and the cell that has it."""

    cell: Cell
    comment: Comment
    number: int  # among the cell's notes, from 0


class RowReader:
    """Reads one sheet after another. `notes` and `shapes` are those of the last."""

    def __init__(self, flow: Flow, folds: Folds, validations: Container[str | None]) -> None:
        """`validations` are the names of those whose first cell is wanted."""
        self._flow, self._folds, self.blocks = flow, folds, flow.blocks
        self._text, self._formatting = flow.inline.text, flow.formatting
        self._marking = flow.styles.marking.get("table-cell", set())
        self._validations, self._repeats = validations, _FIRST_REPEATS
        self._known: dict[str, markup.PlainCell] = {}
        self.validated: dict[
            str, tuple[Cell, bool]
        ] = {}  # by validation: its first cell, and if that is hidden
        self.unexpanded: list[str] = []
        self.uncalculated = 0

    def read(self, index: int, name: str, table: Element, *, hidden: bool) -> None:
        self._index, self._prefix = index, f"{sheet_reference(name)}!"
        columns = list(grid.columns(table))
        # A column is hidden where an odd number of these edges lie at or before it.
        self._edges = [
            edge for first, count, one in columns if not grid.is_shown(one) for edge in (first, first + count)
        ]
        # From which column on each default style holds.
        self._column_styles = [
            (0, None),
            *((first, one.get(names.DEFAULT_CELL_STYLE)) for first, _, one in columns),
        ]
        self._columns: dict[int, tuple[str, bool, bool]] = {}
        self.shapes = [(shape, 1, 1, hidden) for shape in table.iterfind(f"{TABLE}shapes/{DRAW}*")]
        self.notes: list[CellNote] = []
        # By row element: whether it is hidden, and whether its cells may inherit a mark.
        looks: dict[Element, tuple[bool, bool]] = {}
        for first, count, row, content in self._folds.written_rows(table):
            start = len(self.blocks), len(self.notes)
            if content is None:
                self._row(row, first, hidden=hidden or not grid.is_shown(row))
            else:
                if row not in looks:
                    looks[row] = (
                        hidden or not grid.is_shown(row),
                        row.get(names.DEFAULT_CELL_STYLE) in self._marking,
                    )
                unseen, marked = looks[row]
                repeats, unexpanded = self._repeats, len(self.unexpanded)
                if marked or not self._plain_row(content, first, unseen):
                    del self.blocks[start[0] :], self.unexpanded[unexpanded:]
                    self._repeats = repeats
                    self._row(self._folds.parsed_row(table, row, content), first, hidden=unseen)
            if count > 1:
                self._repeat(start, first, 1, count, 1)

    def location(self, row: int, column: int) -> str:
        return f"{self._prefix}{column_letters(column)}{row}"

    def _plain_row(self, content: str, row: int, hidden: bool) -> bool:
        """Reads a row from its markup. Returns false, perhaps half way, if it takes the parser."""
        before, *cells = markup.cells(content)
        if before.strip() or "HYPERLINK" in content:
            return False
        if len(self._known) > _MAX_KNOWN:
            self._known.clear()
        append, known, columns, sheet, digits = (
            self.blocks.append,
            self._known,
            self._columns,
            self._index,
            str(row),
        )
        column, wary = 1, bool(self._validations or self._marking)
        self._repeats += _REPEATS_PER_CELL * (len(cells) - 1)
        for written in cells:
            if not (plain := known.get(written)):
                if not (plain := markup.plain_cell(written)) or (wary and self._needs_parser(plain)):
                    return False
                known[written] = plain
            said, filled = plain
            _, _, width, down, across, _, style, _, _ = said
            if filled:
                text, value, formula, error = filled
                start, unseen, marks = columns.get(column) or self._column(column)
                if marks and not style:
                    return False
                cell = Cell(sheet, row, column, value, formula, error, down, across)
                append(Block(text, start + digits, cell, "body", hidden or unseen))
                if width > 1:
                    self._repeat(
                        (len(self.blocks) - 1, len(self.notes)), row, column, 1, width, hidden=hidden
                    )
            column += width
        return True

    def _needs_parser(self, plain: markup.PlainCell) -> bool:
        """Returns whether a cell may have marks, or is the first with its validation."""
        said, filled = plain
        is_first = said.validation in self._validations and said.validation not in self.validated
        return is_first or bool(filled and said.style in self._marking)

    def _column(self, column: int) -> tuple[str, bool, bool]:
        """Returns how a column's locations begin, whether it is hidden, and whether its style may mark."""
        found = (
            self._prefix + column_letters(column),
            bool(bisect_right(self._edges, column) % 2),
            self._column_style(column) in self._marking,
        )
        return self._columns.setdefault(column, found)

    def _column_style(self, column: int) -> str | None:
        return self._column_styles[bisect_right(self._column_styles, column, key=itemgetter(0)) - 1][1]

    def _row(self, row: Element, at: int, *, hidden: bool) -> None:
        for column, width, element in grid.cells(row):
            covered = element.tag != names.CELL
            if self._validations and (name := element.get(VALIDATION, "")) in self._validations:
                self.validated.setdefault(
                    name, (Cell(self._index, at, column), hidden or self._column(column)[1])
                )
            if len(element) or element.get(TYPE) or element.get(FORMULA):
                first = len(self.blocks), len(self.notes)
                self._cell(element, at, column, hidden or covered)
                self._repeats += _REPEATS_PER_CELL
                if width > 1:
                    self._repeat(first, at, column, 1, width, hidden=hidden or covered)

    def _cell(self, element: Element, row: int, column: int, hidden: bool) -> None:
        kind, formula = element.get(TYPE), element.get(FORMULA)
        start, unseen, _ = self._columns.get(column) or self._column(column)
        location, hidden, stored = f"{start}{row}", hidden or unseen, stored_value(element, kind)
        notes: Sequence[Element] = ()
        if len(element) == 1 and element[0].tag == P:
            paragraphs = [element[0]]
        else:
            paragraphs, notes = list(element.iterchildren(P, H)), element.findall(names.ANNOTATION)
            self.shapes += ((shape, row, column, hidden) for shape in element.iterchildren(DRAW + "*"))
        lines = [*map(self._text, paragraphs)]
        text = "\n".join(lines) if lines else stored or ""  # some programs store no display
        text = "" if text.isspace() else text
        if not (text or formula or notes):
            return
        error = is_error(text, element.get(CALC_TYPE), formula)
        value = text if error else value_of(kind, stored, text)
        formula = formula and excel_formula(formula)
        cell = Cell(self._index, row, column, value, formula, error, *grid.spanned(element))
        if formula and not (lines or kind):
            self.uncalculated += 1
            self.blocks.append(Block(formula, location, cell, "body", hidden))
        elif text or formula:
            marks = (
                self._formatting.marks_in(paragraphs, self._column_style(column))
                if text and self._formatting.may_mark
                else ()
            )
            links = self._links(paragraphs, lines, formula) if text else ()
            self.blocks.append(Block(text, location, cell, "body", hidden, marks=marks, links=links))
        for index, note in enumerate(notes):
            comment = comment_of(note, self._flow.inline, location, -1, hidden=hidden)
            self.notes.append(
                CellNote(cell, replace(comment, resolved=reads_as_resolved(comment.text)), index)
            )

    def _links(self, paragraphs: list[Element], lines: list[str], formula: str | None) -> tuple[Link, ...]:
        if formula and lines and (target := formula_link(formula)):
            return (Link(0, len("\n".join(lines)), target),)
        found: list[Link] = []
        offset = 0
        for paragraph, line in zip(paragraphs, lines, strict=True):
            if len(paragraph) and next(paragraph.iter(names.LINK), None) is not None:
                links = Inline(paragraph, self._flow.styles).links(paragraph)
                found += (
                    Link(offset + one.start, offset + min(one.end, len(line)), one.target)
                    for one in links
                    if one.start < len(line)
                )
            offset += len(line) + 1
        return tuple(found)

    def _repeat(
        self, start: tuple[int, int], row: int, column: int, rows: int, columns: int, *, hidden: bool = False
    ) -> None:
        """Copies the blocks and notes from `start` on, down or right, unless that would dwarf the file."""
        originals = [(block, block.cell) for block in self.blocks[start[0] :] if block.cell]
        notes = self.notes[start[1] :]
        lengths = [
            len(block.text) + len(cell.formula or "") + sum(len(link.target) for link in block.links)
            for block, cell in originals
        ]
        lengths += (len(note.comment.text) for note in notes)
        cost = sum(1 + length // _CHARACTERS_PER_REPEAT for length in lengths) * (rows * columns - 1)
        if cost > self._repeats:
            across = f"{self.location(row, column)}:{column_letters(column + columns - 1)}{row}"
            self.unexpanded.append(across if columns > 1 else f"{self._prefix}{row}:{row + rows - 1}")
            return
        self._repeats -= cost
        for step in range(1, rows * columns if cost else 0):
            down, right = (step, 0) if rows > 1 else (0, step)
            unseen = hidden or bool(bisect_right(self._edges, column + right) % 2)
            for block, cell in originals:
                cell = replace(cell, row=cell.row + down, column=cell.column + right)
                location = self.location(cell.row, cell.column)
                self.blocks.append(
                    replace(block, cell=cell, location=location, hidden=unseen if right else block.hidden)
                )
            for cell, comment, index in notes:
                cell = replace(cell, row=cell.row + down, column=cell.column + right)
                self.notes.append(
                    CellNote(cell, replace(comment, location=self.location(cell.row, cell.column)), index)
                )
