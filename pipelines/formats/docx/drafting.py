"""Works out which paragraphs and rows an insertion or deletion comes to, or why it cannot be made exactly."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from apostil.pipelines.document import Cell, Document
from apostil.pipelines.document.changes import Delete, Insert, Runs
from apostil.pipelines.formats.docx import formatting, markup
from apostil.pipelines.formats.docx.layout import Layouts
from apostil.pipelines.formats.docx.protection import Obstacle, Protection, check_editable
from apostil.pipelines.formats.docx.source import DocxSource, Flow, Paragraph, XmlPart

_LOCKED = re.compile(rb"<w:lock\s[^>]*sdt(?:Content)?Locked")
_IN_FIELD = "The paragraph is in a table of contents or another field that Word rebuilds."
_IN_CONTROL = "The paragraph is in a content control that is locked, or holds only plain text."
Row = tuple[int, int]  # the index of its table, and its number


class NewParagraphs(NamedTuple):
    """Paragraphs to add beside one. Positions are where paragraphs start."""

    part: XmlPart
    beside: int
    before: bool
    like: int
    lines: list[bytes]  # the runs of each


class NewRow(NamedTuple):
    """A row to add beside the one that holds a paragraph."""

    part: XmlPart
    beside: int
    before: bool
    like: int
    cells: dict[int, list[bytes]]  # by column, the runs of each paragraph
    merged: set[int]  # the columns in which a merged cell reaches through it


class Removal(NamedTuple):
    """What to delete in one part. A row or note is given by a paragraph that lies directly in it."""

    part: XmlPart
    paragraphs: Sequence[int] = ()
    rows: Sequence[int] = ()
    notes: Sequence[int] = ()


Step = NewParagraphs | NewRow | Removal


class Drafter:
    """Plans the insertions and deletions in one document. Each method raises `Obstacle` where it cannot."""

    def __init__(self, document: Document[DocxSource], layouts: Layouts, protection: Protection) -> None:
        self._document, self._blocks, self._source = document, document.blocks, document.source
        self._layouts, self._protection = layouts, protection

    def insertion(self, change: Insert) -> list[NewParagraphs | NewRow]:
        """Returns what to add: once, or once in each of the headers or footers that share the block."""
        like = change.block if change.like is None else change.like
        if self._blocks[change.block].deleted:
            raise Obstacle("A pending change deletes that paragraph. Name one beside it.")
        for block in (change.block, like):
            check_editable(self._source.flow_of(block))
        if self._source.paragraphs[like].part is not self._source.paragraphs[change.block].part:
            raise Obstacle("The block `like` is in another story, such as a header or note.")
        if change.cells is not None:
            return [*self._row(change, change.cells)]
        lines = self._lines(change.paragraphs, like)
        return [
            NewParagraphs(
                version[change.block].part,
                self._edge(change, version),
                change.before,
                version[like].last,
                lines,
            )
            for version in self._source.versions([change.block], [like])
        ]

    def deletion(self, change: Delete) -> list[Removal]:
        """Returns what to delete, with the notes that it refers to; nothing if all is deleted already."""
        blocks = self._in_range(change)
        rows = self._rows_holding(blocks) if change.rows else self._rows_within(blocks)
        in_rows = {block for row in rows for block in self._rows[row]}
        loose = [block for block in blocks if block not in in_rows and not self._blocks[block].deleted]
        if change.rows and loose:
            raise Obstacle("Some of these paragraphs are in no table.")
        if not (going := sorted([*loose, *in_rows])):
            return []
        self._check_merges(rows)
        self._check_removable(going)
        parts: dict[XmlPart, tuple[list[int], list[int], list[int]]] = defaultdict(lambda: ([], [], []))
        for block in loose:
            for paragraph in self._source.with_twins(block):
                parts[paragraph.part][0].extend(self._members(paragraph))
        for row in rows:
            for paragraph in self._source.with_twins(self._own_block(row)):
                parts[paragraph.part][1].append(paragraph.start)
        for note in (note for block in going for note in self._notes.get(block, ())):
            parts[note.part][2].append(note.paragraphs[0].start)
        return [Removal(part, *lists) for part, lists in parts.items()]

    def _edge(self, change: Insert, version: dict[int, Paragraph]) -> int:
        """Returns the paragraph that new ones go before or after."""
        flow = self._source.flows[version[change.block].flow]
        paragraph = flow.holder_of(version[change.block])
        edge = paragraph.start if change.before else paragraph.close
        self._check_free(paragraph.part, edge, change.block)
        if change.before and flow.story in {"footnote", "endnote"} and paragraph is flow.paragraphs[0]:
            raise Obstacle("A note begins with its mark. Insert after its first paragraph.")
        return paragraph.start if change.before else paragraph.last

    def _check_free(self, part: XmlPart, position: int, block: int) -> None:
        cell = self._blocks[block].cell
        self._protection.check(part, position, cell.column if cell else 0)
        if part.fields.at(position):
            raise Obstacle(_IN_FIELD)
        if part.controls.at(position):
            raise Obstacle(_IN_CONTROL)

    def _lines(self, paragraphs: Sequence[Runs], like: int) -> list[bytes]:
        layout, styles = self._layouts.of(self._source.paragraphs[like]), self._source.styles
        return [formatting.new_runs(runs, layout, styles) for runs in paragraphs]

    def _row(self, change: Insert, cells: Sequence[Sequence[Runs]]) -> list[NewRow]:
        table, number = own = self._row_of(change.block)
        model = own if change.like is None else self._row_of(change.like)
        below_header = not change.before and number == self._document.tables[table].header_rows
        if change.like is None and below_header and (table, number + 1) in self._rows:
            model = table, number + 1
        if model[0] != table:
            raise Obstacle("The block `like` is in another table.")
        above = number - change.before
        merged = {cell.column for cell in self._merged[table] if cell.row <= above < cell.row + cell.rows - 1}
        slots = self._slots(model)
        if len(cells) > len(slots):
            raise Obstacle(f"The row has {len(slots)} cells, and {len(cells)} were given.")
        if merged - slots.keys():
            raise Obstacle(
                "The new row would lie inside a merged cell that the block `like` has no column for."
            )
        content = {}
        for (column, block), paragraphs in zip(slots.items(), cells, strict=False):
            if column not in merged:
                content[column] = self._lines(paragraphs, block)
            elif any(run.text for runs in paragraphs for run in runs):
                raise Obstacle(f"Column {column} of the new row lies inside a merged cell. Leave it empty.")
        beside, like = self._own_block(own), self._own_block(model)
        for block in self._rows[own]:
            paragraph, cell = self._source.paragraphs[block], self._blocks[block].cell
            self._protection.check(paragraph.part, paragraph.start, cell.column if cell else 0)
        return [
            NewRow(
                version[beside].part,
                version[beside].start,
                change.before,
                version[like].start,
                content,
                merged,
            )
            for version in self._source.versions([beside], [like])
        ]

    def _slots(self, row: Row) -> dict[int, int]:
        """Returns a block for each cell that a row shows, in order, by the cell's column."""
        found = {
            cell.column: block
            for cell, block in self._merged[row[0]].items()
            if cell.row < row[1] < cell.row + cell.rows
        }
        for block in self._rows[row]:
            cell = self._blocks[block].cell
            if cell and (cell.table, cell.row) == row:
                known = found.setdefault(cell.column, block)
                if self._blocks[block].text and not self._blocks[known].text:
                    found[cell.column] = block
        return dict(sorted(found.items()))

    def _in_range(self, change: Delete) -> list[int]:
        """Returns the blocks of the paragraphs to delete, with which their notes and hidden text go."""
        paragraphs, flow = self._source.paragraphs, self._source.flow_of(change.first)
        check_editable(flow)
        found: dict[int, None] = {}
        for block in range(change.first, change.last + 1):
            paragraph, other = paragraphs[block], self._source.flow_of(block)
            if other is flow:
                holder = flow.holder_of(paragraph).block
                shows_more = self._blocks[holder].text and not self._blocks[block].deleted
                if holder < change.first and shows_more:
                    raise Obstacle(
                        "The block is hidden text in a paragraph that also shows some. Replace its words."
                    )
                if holder >= change.first or not self._blocks[block].deleted:
                    found[holder] = None
            elif not self._hangs_on(other, flow):
                raise Obstacle("The paragraphs are in more than one story, such as the body and a header.")
        return list(found)

    def _hangs_on(self, flow: Flow, outer: Flow) -> bool:
        """Returns whether a flow is a note or drawing of another."""
        inside = flow.part is outer.part and outer.start <= flow.start <= outer.end
        return inside or (
            outer.story == "body" and flow.story not in {"header", "footer"} and bool(flow.host)
        )

    def _rows_holding(self, blocks: list[int]) -> list[Row]:
        """Returns the rows of these blocks: for each the innermost, unless an outer one is among them."""
        rows = dict.fromkeys(row for block in blocks for row in self._rows_around(block)[:1])
        return self._outermost(rows)

    def _rows_within(self, blocks: list[int]) -> list[Row]:
        """Returns the rows that lie wholly among these blocks; none if the blocks are all in one cell."""
        chosen = set(blocks)
        rows = dict.fromkeys(row for block in blocks for row in self._rows_around(block))
        whole = (row for row in rows if chosen.issuperset(self._rows[row]))
        one_cell = len({self._blocks[block].cell for block in blocks}) == 1
        return [] if one_cell else self._outermost(dict.fromkeys(whole))

    def _outermost(self, rows: dict[Row, None]) -> list[Row]:
        return [
            row
            for row in rows
            if (around := self._rows_around(self._own_block(row)))
            and not any(one in rows for one in around[1:])
        ]

    def _check_merges(self, rows: list[Row]) -> None:
        going = set(rows)
        for table, number in rows:
            for block in self._rows[table, number]:
                cell = self._blocks[block].cell
                if cell and (cell.table, cell.row) == (table, number):
                    spanned = ((table, later) for later in range(number, number + cell.rows))
                    if not going.issuperset(spanned):
                        raise Obstacle(
                            "A merged cell begins in the row and goes on below it. Delete all its rows."
                        )

    def _check_removable(self, blocks: list[int]) -> None:
        paragraphs = [self._source.paragraphs[block] for block in blocks]
        for paragraph in paragraphs:
            cell = self._blocks[paragraph.block].cell
            for position in (*paragraph.positions, paragraph.close):
                self._protection.check(paragraph.part, position, cell.column if cell else 0)
        part, start, end = paragraphs[0].part, paragraphs[0].start, max(one.close for one in paragraphs)
        if part.fields.at(start) or part.fields.at(end):
            raise Obstacle(_IN_FIELD)
        for control in filter(None, (part.fixed_controls.at(start), part.fixed_controls.at(end))):
            before, after = part.data[control.start : start], part.data[end + 1 : control.end]
            if b"</w:p>" in before + after or b"<w:tc" in before or _LOCKED.search(before):
                raise Obstacle(_IN_CONTROL)
        if _LOCKED.search(part.data, max(part.data.rfind(b"</w:p>", 0, start), 0), end):
            raise Obstacle("The paragraphs have a content control that is locked against deletion.")

    def _members(self, paragraph: Paragraph) -> list[int]:
        """Returns where each w:p starts that a block is joined from."""
        data, starts = paragraph.part.data, [paragraph.start]
        while starts[-1] < paragraph.last:
            following = markup.opening(b"w:p").search(data, markup.extent(data, starts[-1]).end)
            starts.append(following.start() if following else paragraph.last)
        return starts

    def _row_of(self, block: int) -> Row:
        if not (rows := self._rows_around(block)):
            raise Obstacle("The block is in no table.")
        return rows[0]

    def _rows_around(self, block: int) -> list[Row]:
        """Returns the rows of its own flow that hold a block, from the innermost."""
        cell, outside, rows = self._blocks[block].cell, self._source.flow_of(block).cell, []
        while cell and cell is not outside:
            rows.append((cell.table, cell.row))
            cell = self._document.tables[cell.table].parent
        return rows

    def _own_block(self, row: Row) -> int:
        """Returns a block that lies directly in a row, and not in a table inside it."""
        for block in self._rows[row]:
            if self._rows_around(block)[0] == row:
                return block
        raise Obstacle("The row has no paragraph of its own.")

    @cached_property
    def _rows(self) -> dict[Row, list[int]]:
        """The paragraphs of each row, with those of the tables inside it."""
        found = defaultdict(list)
        for index, flow in enumerate(self._source.flows):
            for paragraph in flow.paragraphs:
                if self._source.paragraphs[paragraph.block].flow == index:
                    for row in self._rows_around(paragraph.block):
                        found[row].append(paragraph.block)
        return dict(found)

    @cached_property
    def _merged(self) -> dict[int, dict[Cell, int]]:
        """By table, the cells that span several rows, each with its first block."""
        found: dict[int, dict[Cell, int]] = defaultdict(dict)
        for index, block in enumerate(self._blocks):
            if block.cell and block.cell.rows > 1:
                found[block.cell.table].setdefault(block.cell, index)
        return found

    @cached_property
    def _notes(self) -> dict[int, list[Flow]]:
        """The notes that each block refers to."""
        found = defaultdict(list)
        for flow in self._source.flows:
            if flow.mark and flow.paragraphs:
                found[flow.mark.paragraph.block].append(flow)
        return found
