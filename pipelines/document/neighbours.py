"""Which blocks follow one another in a story, and which make up a table's row."""

from collections.abc import Iterator
from typing import NamedTuple

from apostil.pipelines.document.changes import Delete, Edit, Insert, Replace
from apostil.pipelines.document.model import Cell, Document, Span


class Extent(NamedTuple):
    """A run of blocks."""

    first: int
    last: int  # included


def beside(document: Document[object], block: int, *, before: bool = False) -> Iterator[int]:
    """Yields the blocks of the same story that follow a block, or that lead up to it, nearest first."""
    blocks, story = document.blocks, document.blocks[block].story
    for index in range(block - 1, -1, -1) if before else range(block + 1, len(blocks)):
        if blocks[index].story == story:
            yield index
        elif story != "body":
            return


def cell_in(document: Document[object], block: int, table: int) -> Cell | None:
    """Returns the cell of this table that holds the block, also through the tables inside it."""
    cell = document.blocks[block].cell
    while cell and cell.table != table:
        cell = document.tables[cell.table].parent
    return cell


class Rows:
    """The blocks of a document's table rows. Each row is looked at once."""

    def __init__(self, document: Document[object]) -> None:
        self._document = document
        self._extents: dict[tuple[int, int], Extent] = {}

    def around(self, block: int) -> Extent:
        """Returns the innermost row that holds the block, or the block itself outside a table."""
        if (cell := self._document.blocks[block].cell) is None:
            return Extent(block, block)
        if (key := (cell.table, cell.row)) not in self._extents:
            self._extents[key] = Extent(self._end(block, cell, before=True), self._end(block, cell))
        return self._extents[key]

    def _end(self, end: int, cell: Cell, *, before: bool = False) -> int:
        for index in beside(self._document, end, before=before):
            if not self._document.blocks[index].deleted:
                other = cell_in(self._document, index, cell.table)
                if other is None or other.row != cell.row:
                    break
                end = index
        return end

    def deleted_by(self, change: Delete) -> Extent:
        if not change.rows:
            return Extent(change.first, change.last)
        ends = (*self.around(change.first), *self.around(change.last))
        return Extent(min(ends), max(ends))


def whole_spans(document: Document[object], extent: Extent) -> tuple[Span, ...]:
    """Returns the words of the blocks that are in the story of the first."""
    blocks, story = document.blocks, document.blocks[extent.first].story
    indexes = range(extent.first, extent.last + 1)
    spans = (Span(n, 0, len(blocks[n].text)) for n in indexes if blocks[n].story == story and blocks[n].text)
    return tuple(spans) or (Span(extent.first, 0, 0),)


def as_replacement(document: Document[object], change: Insert | Delete, rows: Rows) -> Replace:
    """Returns the change as one to words alone, as a proofreader would mark it on a printed page."""
    if isinstance(change, Delete):
        spans = whole_spans(document, rows.deleted_by(change))
        return Replace(spans, "", (Edit(spans, ""),), change.comment)
    if change.cells is None:
        block, text = change.block, "\n".join(f"¶ {line}" for line in change.lines)
    else:
        block, text = rows.around(change.block)[not change.before], f"New row: {' | '.join(change.lines)}"
    at = 0 if change.before else len(document.blocks[block].text)
    point = (Span(block, at, at),)
    wording = f"{text} ¶ …" if change.before else f"… {text}"
    return Replace(whole_spans(document, Extent(block, block)), wording, (Edit(point, text),), change.comment)
