"""Puts the pages' paragraphs, cells and comments together as one document."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from apostil.pipelines.document import Block, Cell, Comment, Document, Part, Span, Table, comment_id
from apostil.pipelines.formats.locations import Locations
from apostil.pipelines.formats.pdf import tables
from apostil.pipelines.formats.pdf.pdfium.structure import Bookmark
from apostil.pipelines.formats.pdf.reading.comments import Thread
from apostil.pipelines.formats.pdf.reading.headings import OPENING, is_filing_label
from apostil.pipelines.formats.pdf.reading.outline import mark_outline
from apostil.pipelines.formats.pdf.reading.page import PageContent
from apostil.pipelines.formats.pdf.reading.paragraphs import Paragraph
from apostil.pipelines.formats.pdf.source import BlockSource, CommentSource

Source = TypeVar("Source")
_SIGNATURES = re.compile(r"(?i)in witness (?:where|there)of|as witness the hands?\b")


class Assembly:
    """The parts of a document, and where each is in the file. Pages are added in order."""

    def __init__(self) -> None:
        self.block_sources: list[BlockSource] = []
        self.comment_sources: dict[str, CommentSource] = {}
        self._blocks: list[Block] = []
        self._parts: list[Part] = []
        self._tables: list[Table] = []
        self._comments: list[Comment] = []
        self._grid: tables.Grid | None = None  # the latest, unless body text has followed it
        self._grid_page = 0
        self._locations = Locations()
        self._paragraphs = 0  # of the body
        self._rows_before = 0  # of its table, on earlier pages

    def document(self, kind: str, source: Source) -> Document[Source]:
        return Document(
            kind,
            tuple(self._blocks),
            source,
            parts=tuple(self._parts),
            tables=tuple(self._tables),
            comments=tuple(self._comments),
            pages=len(self._parts),
        )

    def add(self, page: PageContent) -> None:
        number, start = len(self._parts), len(self._blocks)
        self._parts.append(Part("page", str(number + 1), start))
        name = f"page {number + 1}"
        for one in page.paragraphs:
            cell = self._cell(one.grid, one.cell, number) if one.grid and one.cell else None
            clause = ""
            if one.story == "body" and not one.hidden:
                if cell is None:
                    self._grid = None
                clause = self._clause_of(one)
            location = f"{clause}, {name}" if clause else name
            self._blocks.append(
                Block(
                    one.text,
                    location,
                    cell,
                    one.story,
                    one.hidden,
                    one.heading,
                    one.label,
                    0,
                    one.marks,
                    False,
                    one.links,
                    one.continued,
                )
            )
            self.block_sources.append(BlockSource(number, one.lines, one.field))
        for thread in page.threads:
            self._add_thread(thread, number, start)

    def _clause_of(self, paragraph: Paragraph) -> str:
        """Returns the clause that the next paragraph of the body is or lies in, if any."""
        text = paragraph.text
        if text[0] in "IA" and _SIGNATURES.match(text):
            self._locations.end_clauses()
        self._paragraphs += 1
        if not (
            paragraph.continued or paragraph.cell or (self._paragraphs <= OPENING and is_filing_label(text))
        ):
            self._locations.next(text, 0 if paragraph.minor else paragraph.heading, None)
        return self._locations.clause

    def _cell(self, grid: tables.Grid, cell: tables.GridCell, page: int) -> Cell:
        """Returns a cell's place in the document. A table that goes on from the page before stays one."""
        if grid is not (earlier := self._grid):
            if earlier and self._grid_page == page - 1 and tables.continues(earlier, grid):
                self._rows_before += max(one.row + one.rows - 1 for one in earlier.cells)
            else:
                self._tables.append(Table(f"table {len(self._tables) + 1}", header_rows=grid.header_rows))
                self._rows_before = 0
            self._grid, self._grid_page = grid, page
        row = self._rows_before + cell.row
        return Cell(len(self._tables) - 1, row, cell.column, rows=cell.rows, columns=cell.columns)

    def _add_thread(self, thread: Thread, page: int, start: int) -> None:
        """Adds the comments of a thread on the page whose first block is `start`."""
        spans = tuple(Span(start + span.block, span.start, span.end) for span in thread.spans)
        block, first = start + thread.paragraph, comment_id(len(self._comments))
        location = self._blocks[block].location if spans else f"page {page + 1}"
        for comment in thread.comments:
            own, markup = comment_id(len(self._comments)), comment.markup
            self._comments.append(
                Comment(
                    own,
                    comment.text,
                    location,
                    block,
                    spans,
                    markup.author,
                    markup.date,
                    parent=None if own == first else first,
                    resolved=thread.resolved,
                    hidden=thread.comments[0].markup.hidden,
                )
            )
            is_icon = own == first and not spans
            self.comment_sources[own] = CommentSource(page, markup.index, comment.attached, is_icon)


def assemble(pages: Sequence[PageContent], bookmarks: Mapping[int, Sequence[Bookmark]]) -> Assembly:
    """Returns all pages as one document's parts, with its headings and running heads marked."""
    mark_outline(pages, bookmarks)
    assembly = Assembly()
    for page in pages:
        assembly.add(page)
    return assembly
