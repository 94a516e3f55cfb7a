"""Writes notes on the cells of a spreadsheet."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from odf import style

from apostil.pipelines.document import Cell, Document
from apostil.pipelines.document.a1 import Position
from apostil.pipelines.document.changes import AddComment, Change, Copy, Outcome
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.elements import Signature, add_text, from_odfpy, new
from apostil.pipelines.formats.odf.file import CONTENT, OdfFile
from apostil.pipelines.formats.odf.names import DRAW, OFFICE, STYLE, SVG, TABLE
from apostil.pipelines.formats.odf.ods.reader import ParsedBook
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.odf.values import centimetres
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Capabilities, WriteOptions

CAPABILITIES = Capabilities(frozenset({AddComment}), frozenset({AddComment}))
_STYLE = "ApostilNote"
_WIDTH, _LINE_HEIGHT, _GAP = 8, 0.45, 0.4  # in centimetres
_LINE_LENGTH = 40  # characters
_COLUMN_WIDTH, _ROW_HEIGHT = 2.258, 0.452  # LibreOffice's defaults
_NO_SHEET = "The spreadsheet has no sheet that could hold a note."
_PROTECTED = "A sheet is protected. Its notes were written all the same, and no cell was changed."


def write(
    document: Document[OdfSource[ParsedBook]], changes: Sequence[Change], options: WriteOptions
) -> Copy:
    """Returns a copy of the spreadsheet with the changes."""
    if not (changes and document.parts):
        refusals = [Outcome("refused", _NO_SHEET)] * len(changes)
        return Copy(document.source.package.data, refusals, [_NO_SHEET] if changes else [])
    book = document.source.take()
    sheets = [_Sheet(book, table) for table in book.sheets]
    outcomes = [_add(book, sheets, change) for change in changes]
    signature, written = Signature(options.author), [sheet for sheet in sheets if sheet.texts]
    for sheet in written:
        sheet.write(signature, options.author)
    _add_style(book.file)
    guarded = any(sheet.table.get(TABLE + "protected") == "true" for sheet in written)
    return book.file.copy(outcomes, [_PROTECTED] if guarded else [], {CONTENT: book.folds.content()})


def _add(book: ParsedBook, sheets: list["_Sheet"], change: Change) -> Outcome:
    """Gives a comment to the cell that takes it."""
    assert isinstance(change, AddComment)
    if not change.spans:
        shown = next((n for n, part in enumerate(book.contents.parts) if not part.hidden), 0)
        empty = change.cell or Cell(shown, 1, 1)
        sheets[empty.table].texts[empty.row, empty.column].append(change.comment.wording())
        return Outcome("commented")
    block = book.contents.blocks[index := change.spans[0].block]
    where = "" if block.story == "body" else block.story
    reason = where and f"The words are in the {where}, which takes no note, so it is on a cell."
    cell = book.anchors.get(index) or block.cell
    assert cell
    # A note on a cell that a merged one covers would never show.
    own = cell.row, cell.column
    position = sheets[cell.table].covering(*own) if block.hidden else own
    if position != own:
        reason = reason or "The words are under a merged cell, so the note is on that."
    quoting = bool(reason) or change.comment.words != block.text
    sheets[cell.table].texts[position].append(change.comment.wording(quoting=quoting, where=where))
    return Outcome("commented", reason)


class _Sheet:
    """Collects the new notes of one sheet, and writes them at once."""

    def __init__(self, book: ParsedBook, table: Element) -> None:
        self.styles, self.folds, self.table = book.file.styles, book.folds, table
        self.texts: dict[Position, list[str]] = defaultdict(list)

    def covering(self, row: int, column: int) -> Position:
        """Returns the merged cell that covers this one, or else this one."""
        merged = (m for m in self._merged if row in m[0] and column in m[1])
        return next(((rows[0], columns[0]) for rows, columns in merged), (row, column))

    def write(self, signature: Signature, author: str) -> None:
        self.folds.unfold(self.table, {row for row, _ in self.texts})
        left = self._ruler(grid.columns(self.table), "table-column", "column-width", _COLUMN_WIDTH)
        top = self._ruler(grid.rows(self.table), "table-row", "row-height", _ROW_HEIGHT)
        for (row, column), cell in self._cells().items():
            text, annotation = (
                "\n\n".join(dict.fromkeys(self.texts[row, column])),
                cell.find(names.ANNOTATION),
            )
            if annotation is None:
                right = left.at(column + grid.spanned(cell)[1])
                cell.insert(0, signature.annotation(text, _box(text, right + _GAP, top.at(row))))
            else:  # a cell has room for one note
                add_text(annotation, f"\n{author}:\n{text}")

    def _cells(self) -> dict[Position, Element]:
        columns = defaultdict(list)
        for row, column in self.texts:
            columns[row].append(column)
        if next(grid.rows(self.table), None) is None:
            self.table.append(new(names.ROW))
        cells: dict[Position, Element] = {}
        for row, element in grid.single_out(grid.rows(self.table), columns, names.ROWS_REPEATED).items():
            if next(grid.cells(element), None) is None:
                element.append(new(names.CELL))
            found = grid.single_out(grid.cells(element), columns[row], names.COLUMNS_REPEATED)
            cells |= {(row, column): cell for column, cell in found.items()}
        return cells

    def _ruler(self, repeats: grid.Repeats, family: str, size: str, default: float) -> "_Ruler":
        ruler = _Ruler()
        for first, count, element in repeats:
            shown = self.folds.shown_styles(element, count)
            sizes = (
                (centimetres(self.styles.get(family, name, STYLE + size)) or default) * times
                for name, times in shown.items()
            )
            ruler.add(first, sum(sizes) / count)
        return ruler

    @cached_property
    def _merged(self) -> list[tuple[range, range]]:
        merged = []
        for row, _, element in self.folds.rows(self.table):
            for column, _, cell in grid.cells(element):
                down, across = grid.spanned(cell)
                if down * across > 1:
                    merged.append((range(row, row + down), range(column, column + across)))
        return merged


class _Ruler:
    """How far from the sheet's corner each row or column begins."""

    def __init__(self) -> None:
        self.firsts, self.offsets, self.sizes = [1], [0.0], [_COLUMN_WIDTH]

    def add(self, first: int, size: float) -> None:
        if size != self.sizes[-1]:
            self.offsets.append(self.at(first))
            self.firsts.append(first)
            self.sizes.append(size)

    def at(self, position: int) -> float:
        run = bisect_right(self.firsts, position) - 1
        return self.offsets[run] + (position - self.firsts[run]) * self.sizes[run]


def _box(text: str, x: float, y: float) -> dict[str, str]:
    lines = sum(len(line) // _LINE_LENGTH + 1 for line in text.split("\n"))
    sizes = {"x": x, "y": y, "width": _WIDTH, "height": (lines + 1) * _LINE_HEIGHT}
    box = {SVG + name: f"{size:.2f}cm" for name, size in sizes.items()}
    return {OFFICE + "display": "false", DRAW + "style-name": _STYLE, **box}


def _add_style(file: OdfFile) -> None:
    """Adds the style of new notes: black on yellow, in a box that grows with its text."""
    if ("graphic", _STYLE) in file.styles.all:
        return
    note = style.Style(name=_STYLE, family="graphic")
    note.addElement(
        style.GraphicProperties(
            fill="solid",
            fillcolor="#ffffc0",
            autogrowheight="true",
            autogrowwidth="false",
            padding="0.1cm",
            shadowoffsetx="0.1cm",
            shadowoffsety="0.1cm",
        )
    )
    file.add_style(from_odfpy(note), file.body)
