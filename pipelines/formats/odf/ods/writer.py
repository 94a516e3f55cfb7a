"""Writes notes on the cells of a spreadsheet."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from odf import style

from apostil.pipelines.document import Document
from apostil.pipelines.finding import Outcome
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.elements import Signature, add_text, from_odfpy, new, text_of, wording
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import DRAW, OFFICE, STYLE, SVG, TABLE
from apostil.pipelines.formats.odf.ods.reader import Address, sheets
from apostil.pipelines.formats.odf.source import Source
from apostil.pipelines.formats.odf.values import centimetres, number
from apostil.pipelines.formats.outcomes import outcome
from apostil.pipelines.formats.package import Element
from apostil.pipelines.note import Copy, Note

Position = tuple[int, int]  # row and column
_STYLE = "ApostilNote"
_WIDTH, _LINE_HEIGHT, _LINE_LENGTH, _GAP = (
    8,
    0.45,
    40,
    0.4,
)  # in centimetres, but for the characters of a line
_COLUMN_WIDTH, _ROW_HEIGHT = 2.258, 0.452  # LibreOffice's defaults
_NO_SHEET = "The spreadsheet has no sheet that could hold a note."
_ONLY_SUGGESTED = "A change to a spreadsheet is only suggested, in a note."
_PROTECTED = "A sheet is protected. Its notes were written all the same, and no cell was changed."


def annotate(document: Document[Source], notes: Sequence[Note], author: str) -> Copy:
    source = document.source
    tables = [_Sheet(source, table) for table in sheets(source)]
    if not tables:
        copy = source.copy(dict.fromkeys(range(len(notes)), Outcome("refused", _NO_SHEET)))
        copy.warnings.append(_NO_SHEET)
        return copy
    places = [_place(document, tables, note) for note in notes]
    for sheet, position, text, _ in places:
        sheet.texts[position].append(text)
    signature = Signature(author)
    for table in tables:
        if table.texts:
            table.write(signature, author)
    _add_style(source)
    copy = source.copy(
        {
            index: outcome(note, said=(at, text) not in sheet.new, obstacle=_ONLY_SUGGESTED, displaced=reason)
            for index, (note, (sheet, at, text, reason)) in enumerate(zip(notes, places, strict=True))
        }
    )
    if any(table.new and table.table.get(TABLE + "protected") == "true" for table in tables):
        copy.warnings.append(_PROTECTED)
    return copy


def _place(
    document: Document[Source], tables: list["_Sheet"], note: Note
) -> tuple["_Sheet", Position, str, str]:
    """Returns the cell that takes the note, its text there, and any reason why that is not on its words."""
    if not note.spans:
        shown = next((n for n, part in enumerate(document.parts) if not part.hidden), 0)
        return tables[shown], (1, 1), note.text(), ""
    block = document.blocks[note.spans[0].block]
    if isinstance(block.place, Address):
        (sheet, row, column), where = block.place, str(block.story)
        reason = f"The words are in the {where}, which takes no note, so it is on a cell."
    else:
        assert block.cell is not None
        sheet, row, column, where, reason = block.cell.table, block.cell.row, block.cell.column, "", ""
    # A note on a cell that a merged one covers would never show.
    shown_at = tables[sheet].covering(row, column) if block.hidden else (row, column)
    if shown_at != (row, column):
        reason = reason or "The words are under a merged cell, so the note is on that."
    quoting = bool(reason) or block.story != "body" or note.words != block.text
    return tables[sheet], shown_at, note.text(quoting=quoting, where=where), reason


class _Sheet:
    def __init__(self, source: Source, table: Element) -> None:
        self.styles, self.folds, self.table = source.styles, source.folds, table
        self.texts: dict[Position, list[str]] = defaultdict(list)
        self.new: set[tuple[Position, str]] = set()  # those of the texts that the file did not have

    def covering(self, row: int, column: int) -> Position:
        merged = (m for m in self._merged if row in m[0] and column in m[1])
        return next(((rows[0], columns[0]) for rows, columns in merged), (row, column))

    def write(self, signature: Signature, author: str) -> None:
        self.folds.unfold(self.table, {row for row, _ in self.texts})
        left = self._ruler(grid.columns(self.table), "table-column", "column-width", _COLUMN_WIDTH)
        top = self._ruler(grid.rows(self.table), "table-row", "row-height", _ROW_HEIGHT)
        for (row, column), cell in self._cells().items():
            texts, annotation = [*dict.fromkeys(self.texts[row, column])], cell.find(names.ANNOTATION)
            if annotation is not None:  # a cell has room for one note
                said = wording(text_of(annotation, Inline(annotation, self.styles)))
                texts = [text for text in texts if f"\n{wording(text)}\n" not in f"\n{said}\n"]
            if not texts:
                continue
            self.new.update(((row, column), text) for text in texts)
            text = "\n\n".join(texts)
            if annotation is None:
                right = left.at(column + number(cell.get(TABLE + "number-columns-spanned")))
                cell.insert(0, signature.annotation(text, _box(text, right + _GAP, top.at(row))))
            else:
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

    def _ruler(self, runs: grid.Runs, family: str, size: str, default: float) -> "_Ruler":
        ruler = _Ruler()
        for first, count, element in runs:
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
                down, across = (
                    number(cell.get(f"{TABLE}number-{way}-spanned")) for way in ("rows", "columns")
                )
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


def _add_style(source: Source) -> None:
    """Black on yellow, in a box that grows with its text."""
    if ("graphic", _STYLE) in source.styles.all:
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
    source.add_style(from_odfpy(note))
