"""Reads a spreadsheet."""

from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import (
    Block,
    Cell,
    Document,
    Part,
    Progress,
    Span,
    Table,
    comment_id,
    unreported,
)
from apostil.pipelines.document.cell_names import sheet_reference
from apostil.pipelines.formats.odf import grid
from apostil.pipelines.formats.odf.contents import Contents
from apostil.pipelines.formats.odf.file import OdfFile, read_content
from apostil.pipelines.formats.odf.flow import Flow
from apostil.pipelines.formats.odf.margins import read_margins
from apostil.pipelines.formats.odf.names import STYLE, TABLE, P
from apostil.pipelines.formats.odf.ods.folds import Folds
from apostil.pipelines.formats.odf.ods.references import Holder
from apostil.pipelines.formats.odf.ods.revisions import Recorded, RevisionReader
from apostil.pipelines.formats.odf.ods.rows import CellNote, RowReader
from apostil.pipelines.formats.odf.paragraph_reader import Scope
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.protocol import File
from apostil.pipelines.formats.spreadsheet.reading import NO_RESULTS
from apostil.pipelines.limits import check_pages

_MAX_NAMED_REPEATS = 5


class ParsedBook(NamedTuple):
    """A spreadsheet's trees, and where its blocks, comments and revisions lie in them."""

    file: OdfFile
    folds: Folds
    contents: Contents
    sheets: list[Element]
    anchors: dict[int, Cell]  # by block, for one that is in no cell: the cell that takes its comments
    comments: dict[str, CellNote]
    revisions: dict[str, Recorded]
    is_whole: bool = True  # no run of equal cells was too long to be read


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
    reader = _Reader(ParsedBook(file, folds, Contents(file.objects), sheets, {}, {}, {}))
    for index, table in enumerate(sheets):
        progress(index / len(sheets))
        reader.sheet(index, table)
    return reader.finish()


class _Reader:
    def __init__(self, book: ParsedBook) -> None:
        self.book, self.blocks, self.styles = book, book.contents.blocks, book.file.styles
        self.flow = Flow(book.contents, book.file.body, self.styles)
        self.messages = self._messages()
        self.rows = RowReader(self.flow, book.folds, self.messages.keys())
        self.revisions = RevisionReader(book.file.body, self.flow.inline)
        self.masters: set[str | None] = set()
        book.contents.tables += (
            Table(table.get(TABLE + "name", f"Sheet{n}")) for n, table in enumerate(book.sheets, 1)
        )

    def sheet(self, index: int, table: Element) -> None:
        contents, style, start = self.book.contents, table.get(TABLE + "style-name"), len(self.blocks)
        name = contents.tables[index].name
        hidden = self.styles.get("table", style, TABLE + "display") == "false"
        contents.parts.append(Part("sheet", name, start, hidden))
        self.rows.read(index, name, table, hidden=hidden)
        contents.tables[index] = Table(name, None, grid.header_rows(table) or self._filtered.get(name, 0))
        prefix = f"{sheet_reference(name)}!"
        self.book.anchors.update(self.revisions.read(index, prefix, self.blocks, start, hidden=hidden))
        if self.rows.notes:
            self._place_notes(start)
        self._beside_cells(index, self.styles.get("table", style, STYLE + "master-page-name"))

    def finish(self) -> ParsedBook:
        warnings, unexpanded = self.book.contents.warnings, self.rows.unexpanded
        if unexpanded:
            more = len(unexpanded) - _MAX_NAMED_REPEATS
            warnings.append(
                "Only the first of a long run of equal rows or cells was read, in "
                f"{', '.join(unexpanded[:_MAX_NAMED_REPEATS])}{f' and {more} more' if more > 0 else ''}."
            )
        if self.rows.uncalculated:
            warnings.append(NO_RESULTS.format(self.rows.uncalculated))
        return self.book._replace(revisions=self.revisions.finish(), is_whole=not unexpanded)

    def _messages(self) -> dict[str | None, list[str]]:
        """Returns what each validation says when its cell is chosen or gets a wrong value."""
        found = defaultdict(list)
        for rule in self.book.file.body.iterfind(f"{TABLE}content-validations/*"):
            for message in rule.iterchildren(TABLE + "help-message", TABLE + "error-message"):
                text = "\n".join(map(self.flow.inline.text, message.iter(P)))
                if text.strip() and message.get(TABLE + "display") == "true":
                    found[rule.get(TABLE + "name")].append(
                        f"{message.get(TABLE + 'title', '')}\n{text}".lstrip()
                    )
        return found

    @cached_property
    def _filtered(self) -> dict[str, int]:
        """By sheet, the row with filter buttons, if it has only one such."""
        rows = defaultdict(set)
        for one in self.book.file.body.iterfind(
            f"{TABLE}database-ranges/*[@{TABLE}display-filter-buttons='true']"
        ):
            for sheet, area, _ in Holder(one, TABLE + "target-range-address").references():
                rows[sheet].add(area.top)
        return {sheet: own.pop() for sheet, own in rows.items() if len(own) == 1}

    def _place_notes(self, start: int) -> None:
        """Gives each note of the sheet its id and its words, which for a merged cell include the covered."""
        blocks, comments = self.blocks, self.book.comments
        filled = [(b.cell.row, b.cell.column, n) for n, b in enumerate(blocks[start:], start) if b.cell]
        for cell, comment, number in self.rows.notes:
            first = bisect_left(filled, (cell.row, cell.column))
            last = bisect_left(filled, (cell.row + cell.rows - 1, cell.column + cell.columns))
            under = [n for _, column, n in filled[first:last] if 0 <= column - cell.column < cell.columns]
            block = under[0] if under else filled[first - 1][2] if first else start - 1
            spans = tuple(Span(n, 0, len(blocks[n].text)) for n in under)
            name = comment_id(len(comments))
            comments[name] = CellNote(cell, replace(comment, id=name, block=block, spans=spans), number)

    def _beside_cells(self, index: int, master: str | None) -> None:
        """Reads the sheet's shapes and validation messages, and its headers and footers."""
        anchors, location = self.book.anchors, self.rows.location
        for shape, row, column, hidden in self.rows.shapes:
            start, scope = len(self.blocks), Scope(location(row, column), None, "text box", hidden)
            self.flow.within(shape, self.styles).shape(shape, scope)
            anchors.update(dict.fromkeys(range(start, len(self.blocks)), Cell(index, row, column)))
        for name, (cell, hidden) in self.rows.validated.items():
            for text in self.messages[name] if cell.table == index else ():
                anchors[len(self.blocks)] = cell
                self.blocks.append(
                    Block(text, location(cell.row, cell.column), None, "validation message", hidden)
                )
        if master not in self.masters:
            self.masters.add(master)
            start = len(self.blocks)
            read_margins(self.flow, self.book.file, [master], sheet=True)
            anchors.update(dict.fromkeys(range(start, len(self.blocks)), Cell(index, 1, 1)))
