"""Turns paragraphs, lists, tables and shapes into blocks. All three kinds of document are made of these."""

import copy
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Cell, Link, Story, Table
from apostil.pipelines.formats.headings import is_heading
from apostil.pipelines.formats.locations import Label
from apostil.pipelines.formats.odf import deletions, grid, names
from apostil.pipelines.formats.odf.annotations import Annotation, comment_of
from apostil.pipelines.formats.odf.contents import Contents, Position
from apostil.pipelines.formats.odf.formatting import Formatting
from apostil.pipelines.formats.odf.inline import (
    CHANGES,
    FILLER,
    HIDDEN_PARAGRAPH,
    NOTE,
    RANGE_MARKS,
    Inline,
    Piece,
    is_hidden,
)
from apostil.pipelines.formats.odf.names import (
    DRAW,
    DRAWOOO,
    LIST,
    LIST_HEADER,
    LIST_ITEM,
    LOEXT,
    TABLE,
    TEXT,
    H,
    P,
)
from apostil.pipelines.formats.odf.numbering import Numbering, Series
from apostil.pipelines.formats.odf.objects import OBJECT, alt_text
from apostil.pipelines.formats.odf.styles import Styles
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element

_TABLES = {TABLE + "table", LOEXT + "table"}
_INDEXES = {TEXT + "table-of-content": "table of contents"} | {
    f"{TEXT}{kind}-index": "index" for kind in ("illustration", "table", "object", "user", "alphabetical")
}
_WRAPPERS = {TEXT + name for name in ("bibliography", "index-body", "index-title")}
_UNREAD = {
    OBJECT: "embedded objects",
    DRAW + "object-ole": "embedded objects",
    DRAW + "floating-frame": "frames that show other files",
    DRAW + "control": "form controls",
}
_BLOCK_WEIGHT = 20  # characters, against the limit of repeated text
_GEOMETRY = {DRAW + name for name in ("enhanced-geometry", "glue-point", "page-thumbnail", "image-map")}


class Scope(Struct, gc=False):
    """What the blocks inside an element have in common."""

    location: str = ""  # none in the running text of a text document
    cell: Cell | None = None
    story: Story = "body"
    hidden: bool = False
    heading: int = 0
    empties: bool = False  # whether an empty paragraph is a block
    once: bool = False  # whether a wording that its story has had is left out
    deleted: bool = False  # in a row or cell that a pending change removes


class _Joined(NamedTuple):
    """One of the paragraphs that a pending deletion makes into one."""

    deletion: Element | None  # of the end before it
    deleted: list[Element]  # the notes and shapes at its start that go with that
    pieces: list[Piece]


class Flow:
    """Reads the elements under one root into `contents`."""

    def __init__(self, contents: Contents, root: Element, styles: Styles) -> None:
        self.contents, self.blocks, self.styles = contents, contents.blocks, styles
        self.inline, self.numbering = Inline(root, styles, contents.objects), Numbering(styles)
        self.formatting = Formatting(self.inline)
        self.location = "start of the document"  # of the latest paragraph of running text
        self._in_deletion = False  # a deletion may hold its own mark
        self._counts: Counter[str] = Counter()
        self._wordings: dict[tuple[Story, str], int] = {}  # the blocks that are read once

    def within(self, root: Element, styles: Styles) -> "Flow":
        """Returns a reader for the elements of another tree, which adds to the same contents."""
        inner = Flow(self.contents, root, styles)
        inner._counts, inner._wordings = self._counts, self._wordings
        return inner

    def read(self, elements: Iterable[Element], scope: Scope) -> None:
        for element in elements:
            tag = element.tag
            if tag == P:
                self.paragraph(element, scope)
            elif tag == H:
                level = number(element.get(TEXT + "outline-level"))
                self.paragraph(element, scope, self.numbering.heading(element, max(level, 1)), heading=level)
            elif tag == LIST:
                self._list(element, scope)
            elif tag in _TABLES:
                self._table(element, scope)
            elif tag in _WRAPPERS:
                self.read(element, scope)
            elif tag in _INDEXES:
                self.read(element, replace(scope, location=_INDEXES[str(tag)], story="contents"))
            elif tag == TEXT + "section":
                self.read(element, replace(scope, hidden=scope.hidden or is_hidden_section(element)))
            elif tag == TEXT + "numbered-paragraph":
                style, level = element.get(names.STYLE_NAME), number(element.get(TEXT + "level"))
                self._item(element, scope, self.numbering.series_of(element), style, max(level, 1))
            elif tag == names.TRACKED_CHANGES:  # the lists of the text may go on from deleted ones
                for deleted in element.iterfind(f"*/*/{LIST}"):
                    self.numbering.series_of(deleted)
            elif tag in CHANGES:
                self._between_paragraphs(element, scope)
            elif str(tag).startswith(DRAW):
                self.shape(element, scope)

    def paragraph(
        self, paragraph: Element, scope: Scope, label: Label | None = None, depth: int = 0, heading: int = 0
    ) -> None:
        text, pieces, hidden = self.inline.plain(paragraph), None, scope.hidden
        if text is None:
            pieces = self.inline.pieces(paragraph)
            text = "".join([piece.text for piece in pieces if not piece.hidden]).rstrip(" ")
            hidden = hidden or any(p.node.tag == HIDDEN_PARAGRAPH and is_hidden(p.node) for p in pieces)
            self._count_repeated(sum([len(piece.text) for piece in pieces if piece.slot == "field"]))
        location, shown = scope.location or self.location, label.text if label else ""
        if text.isspace() or text == FILLER:
            text = ""
        if text and (label or not scope.location):
            # Comments cite locations, so a hidden heading must not name the paragraphs after it.
            location = self.locate(text, 0 if hidden else heading, label, scope)
        if shown:
            self._count_repeated(len(shown))
        marks = self.formatting.marks(paragraph, text, hidden=False) if self.formatting.may_mark else ()
        if heading and (scope.story == "contents" or not is_heading(text, numbered=bool(label))):
            heading = 0
        heading = heading or scope.heading
        block = Block(text, location, scope.cell, scope.story, hidden, heading, shown, depth, marks)
        if paragraph in self.inline.linked:
            block = replace(block, links=self._links(paragraph, len(text)))
        if not text and (scope.deleted or (paragraph, True) in self.inline.deleted):
            block = _deleted(block)
        if self.inline.deleted:
            self._keep_deleted_text(paragraph, pieces or [])
        if pieces and any(piece.hidden or piece.slot == "object" for piece in pieces):
            self._add_with_objects(block, paragraph, pieces, scope)
        elif text or scope.empties:
            self.add(block, paragraph, scope)

    def add(self, block: Block, element: Element, scope: Scope, wording: str = "") -> int:
        """Adds a block unless it repeats one that is read once, and returns the index of either."""
        if scope.once and (wording := block.text or wording):
            index = self._wordings.setdefault((block.story, wording), len(self.blocks))
            if index < len(self.blocks):
                self.contents.twins[index].append(element)
                return index
        return self.contents.add(block, element)

    def locate(self, text: str, heading: int, label: Label | None, scope: Scope) -> str:
        """Returns the location of a numbered paragraph, or of one of running text."""
        return scope.location

    def shape(self, shape: Element, scope: Scope) -> None:
        """Reads a shape's text, equation or chart, and then its description."""
        objects = self.contents.objects
        scope = replace(scope, hidden=True) if is_hidden_shape(shape) else scope
        if (text := objects.text(shape)) is not None:
            self._count_repeated(len(text))
            if text:
                self.add(Block(text, scope.location, scope.cell, scope.story, scope.hidden), shape, scope)
        elif shape.tag == OBJECT and (chart := objects.chart(shape)) is not None:
            self._chart(chart, shape, scope)
        elif shape.tag in _UNREAD:
            self.contents.unread[_UNREAD[str(shape.tag)]] += 1
        elif len(shape) and shape.tag not in _GEOMETRY:
            self.read(shape, scope)
            self.describe(shape, scope)

    def describe(self, shape: Element, scope: Scope) -> None:
        """Reads a shape's alternative text. Its block leads to the `svg:desc` or `svg:title`."""
        text, element = alt_text(shape)
        if text:
            location = self.location_of("picture", scope)
            self.add(Block(text, location, scope.cell, "alt text", scope.hidden), element, scope)

    def location_of(self, thing: str, scope: Scope) -> str:
        """Returns the location of a picture or chart."""
        return scope.location

    def empties_in_cells(self, scope: Scope) -> bool:
        """Returns whether an empty cell of a table is a block."""
        return scope.empties

    def _count_repeated(self, characters: int) -> None:
        """Counts text that is stored once however often it shows, and so could dwarf the file."""
        self._counts["repeated characters"] += characters
        limits.check_text(self._counts["repeated characters"])

    def _links(self, paragraph: Element, length: int) -> tuple[Link, ...]:
        links = self.inline.links(paragraph)
        self._count_repeated(sum(len(link.target) for link in links))
        return tuple(replace(link, end=min(link.end, length)) for link in links if link.start < length)

    def _chart(self, element: Element, held: Element, scope: Scope) -> None:
        from apostil.pipelines.formats import charts  # it brings in openpyxl
        from apostil.pipelines.formats.odf.charts import read_chart

        chart, location, tables = read_chart(element), self.location_of("chart", scope), self.contents.tables
        count = len(tables)
        for block in chart.blocks(location, tables, hidden=scope.hidden):
            self._count_repeated(len(block.text) + _BLOCK_WEIGHT)
            self.contents.add(block if block.cell else replace(block, cell=scope.cell), held)
        tables[count:] = (
            Table(f"table in {location}", scope.cell, one.header_rows) for one in tables[count:]
        )
        if chart.is_cut_short and charts.CUT_SHORT not in self.contents.warnings:
            self.contents.warnings.append(charts.CUT_SHORT)

    def _keep_places(self, deleted: Iterable[Element], mark: Element, scope: Scope) -> None:
        """Adds a deleted block for each that the notes and shapes in deleted text had, to keep later ids."""
        for node in () if self._in_deletion else deleted:
            contents, counts = self.contents, self._counts
            inner = copy.copy(self)
            inner.contents, inner._counts = Contents(contents.objects), counts.copy()
            inner.blocks, inner._wordings, inner.numbering = inner.contents.blocks, {}, Numbering(self.styles)
            inner._in_deletion = True
            (inner._note if node.tag == NOTE else inner.shape)(node, scope)
            self._count_repeated(len(inner.blocks) * _BLOCK_WEIGHT)
            for block in inner.blocks:
                contents.add(_deleted(block), mark)

    def _objects_in(self, paragraph: Element) -> list[Element]:
        held = (one.node for one in self.inline.stored(paragraph) if one.slot == "object")
        return [node for node in held if node.tag == NOTE or str(node.tag).startswith(DRAW)]

    def _add_with_objects(self, block: Block, paragraph: Element, pieces: list[Piece], scope: Scope) -> None:
        """Adds a paragraph with its hidden text, its notes and shapes, and those that were joined to it.

        The blocks come as they did before any paragraph end was deleted, so that all keep their ids.
        """
        contents, joined = self.contents, self._as_before_joining(pieces)
        filled = [n for n, (*_, held) in enumerate(joined) if any(p.text and not p.hidden for p in held)]
        own, last = (filled[0], filled[-1]) if filled else (0, 0)
        inner = replace(scope, location=block.location, hidden=block.hidden, heading=0)
        offsets: dict[int, int] = {}
        visible = hidden = -1
        for at, (deletion, earlier, held) in enumerate(joined):
            if at == own and (block.text or scope.empties):
                visible = self.add(block, paragraph, scope, "" if block.text else self._deleted_text(held))
                offsets = {visible: 0} | ({hidden: offsets[hidden]} if hidden in offsets else {})
            elif at != own:
                index = contents.add(_deleted(block), paragraph)
                offsets = offsets if own < at <= last else {index: 0}
            if self._has_hidden_text(held):
                if hidden < 0:
                    offsets[hidden := self._add_hidden_text(paragraph, pieces, inner)] = 0
                else:
                    contents.hidden_pieces.add(contents.add(_deleted(block), paragraph))
            if deletion is not None:
                contents.positions[deletion] = Position(dict(offsets), len(self.blocks))
                self._keep_places(earlier, paragraph, inner)
            self._read_objects(held, offsets, (visible, hidden), inner)

    def _keep_deleted_text(self, paragraph: Element, pieces: list[Piece]) -> None:
        """Notes what the deletions that stay in place take from a paragraph."""
        for piece in pieces:
            if piece.region is not None:
                self.contents.deleted_text[piece.region].append(piece.deleted)
        if (region := self.inline.deleted.get((paragraph, True))) is not None:
            self.contents.deleted_text[region].append("\n")

    def _as_before_joining(self, pieces: list[Piece]) -> list[_Joined]:
        """Cuts the pieces at each deleted paragraph end."""
        joined = [_Joined(None, [], [])]
        for piece in pieces:
            joined[-1].pieces.append(piece)
            if (deletion := self._deletion(piece)) is not None:
                later = islice(deletions.paragraphs(deletion), 1, None)
                joined += (_Joined(deletion, self._objects_in(one), []) for one in later)
        return joined

    def _deletion(self, piece: Piece) -> Element | None:
        is_mark = piece.slot == "object" and piece.node.tag == names.CHANGE
        return self.inline.deletion(piece.node) if is_mark else None

    def _deleted_text(self, pieces: list[Piece]) -> str:
        found = (deletion for deletion in map(self._deletion, pieces) if deletion is not None)
        return "".join(f"\0{deletions.text_of(deletion, self.inline)}" for deletion in found)

    def _has_hidden_text(self, pieces: list[Piece]) -> bool:
        """Returns whether the pieces have hidden words, or had them before a pending deletion."""
        return any(p.hidden and (p.text.strip() or self._deletion(p) is not None) for p in pieces)

    def _add_hidden_text(self, paragraph: Element, pieces: list[Piece], scope: Scope) -> int:
        text = "".join([piece.text for piece in pieces if piece.hidden]).rstrip(" ")
        marks = self.formatting.marks(paragraph, text, hidden=True)
        block = Block(text, scope.location, scope.cell, scope.story, True, marks=marks)
        self.contents.hidden_pieces.add(index := self.add(block, paragraph, scope))
        return index

    def _read_objects(
        self, pieces: list[Piece], offsets: dict[int, int], blocks: tuple[int, int], scope: Scope
    ) -> None:
        """Reads notes, shapes and marks. `offsets` moves on in `blocks`: the visible text and the hidden."""
        for piece in pieces:
            if piece.slot != "object":
                if (index := blocks[piece.hidden]) in offsets:
                    offsets[index] += len(piece.text)
                continue
            node, inner = piece.node, replace(scope, hidden=True) if piece.hidden else scope
            if (tag := str(node.tag)) in RANGE_MARKS:
                self._mark(node, Position(dict(offsets), len(self.blocks)), inner)
                if (deletion := self._deletion(piece)) is not None:
                    for first in islice(deletions.paragraphs(deletion), 1):
                        self._keep_places(self._objects_in(first), node, inner)
            elif piece.region is not None:  # it is deleted, but may hold comments and changes
                for mark in node.iter(*RANGE_MARKS):
                    self._mark(mark, Position(dict(offsets), len(self.blocks)), inner)
                self._keep_places([node] * (tag == NOTE or tag.startswith(DRAW)), node, inner)
            elif tag == NOTE:
                self._note(node, inner)
            elif tag.startswith(DRAW):
                self.shape(node, inner)

    def _mark(self, mark: Element, position: Position, scope: Scope) -> None:
        if mark in self.contents.positions:  # a deletion that holds its own mark
            return
        self.contents.positions[mark] = position
        if mark.tag == names.ANNOTATION:
            block = next(iter(position.offsets), position.following - 1)
            comment = comment_of(mark, self.inline, scope.location, block, hidden=scope.hidden)
            self.contents.annotations.append(Annotation(mark, comment))
        elif (region := self.inline.regions.get(mark.get(names.CHANGE_ID))) is not None:
            self.contents.regions[mark] = region
        if mark.tag == names.CHANGE and (deletion := self.inline.deletion(mark)) is not None:
            text = deletions.text_of(deletion, self.inline)
            whole = next(mark.iterancestors(P, H), None) is None  # between paragraphs, it holds whole ones
            self.contents.deleted_text[self.contents.regions[mark]] = [text, "\n" * whole]
            for inner in deletion.iter(*RANGE_MARKS):
                self._mark(inner, position, scope)

    def _between_paragraphs(self, mark: Element, scope: Scope) -> None:
        scope = replace(scope, location=scope.location or self.location)
        self._mark(mark, Position({}, len(self.blocks)), scope)
        if mark.tag == names.CHANGE and (deletion := self.inline.deletion(mark)) is not None:
            for _ in deletions.paragraphs(deletion):
                self.contents.add(Block("", scope.location, None, scope.story, deleted=True), mark)
            self.contents.positions[deletion] = Position({}, len(self.blocks))

    def _note(self, note: Element, scope: Scope) -> None:
        story: Story = "endnote" if note.get(TEXT + "note-class") == "endnote" else "footnote"
        self._counts[story] += 1
        citation = " ".join((note.findtext(TEXT + "note-citation") or "").split())
        location = f"{story} {citation or self._counts[story]}"
        for body in note.iterchildren(TEXT + "note-body"):
            self.read(body, replace(scope, location=location, story=story))

    def _list(
        self,
        element: Element,
        scope: Scope,
        series: Series | None = None,
        style: str | None = None,
        level: int = 1,
    ) -> None:
        style = element.get(names.STYLE_NAME) or style or self.numbering.style_of_list(element)
        series = series or self.numbering.series_of(element)
        for item in element:
            if item.tag in {LIST_ITEM, LIST_HEADER}:
                self._item(item, scope, series, style, level)

    def _item(self, item: Element, scope: Scope, series: Series, style: str | None, level: int) -> None:
        """Reads a list item. Only a paragraph that opens it has a label."""
        labelled, sublists = item.tag != LIST_HEADER, 0
        for child in item:
            tag = child.tag
            if tag == LIST:
                if sublists and child.get(TEXT + "continue-numbering") != "true":
                    series.restart(level + 1)
                self._list(child, scope, series, style, level + 1)
                labelled, sublists = False, sublists + 1
            elif tag in (P, H):
                label = self.numbering.item(item, series, style, level) if labelled else None
                heading = number(child.get(TEXT + "outline-level")) if tag == H else 0
                self.paragraph(child, scope, label, level, heading)
                labelled = False

    def _table(self, table: Element, scope: Scope) -> None:
        tables, rows = self.contents.tables, list(grid.rows(table))
        index, tracked = len(tables), bool(self.inline.regions)
        gone = {row for _, _, row in rows if self._is_deleted(row, "table-row")} if tracked else set()
        if len(gone) < len(rows) and not scope.deleted:
            tables.append(Table(self._table_name(scope), scope.cell, grid.header_rows(table)))
        empties, skipped = self.empties_in_cells(scope), 0
        for at, count, row in rows:
            location = scope.location or f"table {self._counts['table'] or 1}, row {at - skipped}"
            inner = Scope(location, None, scope.story, scope.hidden, 0, empties, scope.once)
            inner.deleted = scope.deleted or row in gone
            start = len(self.blocks)
            self._row(row, Cell(index, at - skipped, 0), inner, tracked=tracked)
            skipped += count if row in gone else 0
            if tracked and self._is_tracked(row, "table-row"):
                self.contents.tracked_rows[row] = range(start, len(self.blocks))

    def _row(self, row: Element, place: Cell, scope: Scope, *, tracked: bool) -> None:
        skipped = 0
        for column, count, cell in grid.cells(row):
            down, across = grid.spanned(cell)
            at = Cell(place.table, place.row, column - skipped, None, None, False, down, across)
            inner, start = replace(scope, cell=at), len(self.blocks)
            if cell.tag in grid.COVERED:
                inner.hidden, inner.empties = True, False
            elif tracked and self._is_deleted(cell, "table-cell"):
                inner.deleted, skipped = True, skipped + count
            self.read(cell, inner)
            if start == len(self.blocks) and inner.empties and not len(cell):
                block = Block("", inner.location, at, inner.story, inner.hidden)
                self.contents.add(_deleted(block) if inner.deleted else block, cell)
            if tracked and self._is_tracked(cell, "table-cell"):
                self.contents.tracked_rows[cell] = range(start, len(self.blocks))

    def _table_name(self, scope: Scope) -> str:
        outer = self.contents.tables[scope.cell.table].name if scope.cell else ""
        self._counts[outer or "table"] += 1
        return f"{outer}.{self._counts[outer]}" if outer else f"table {self._counts['table']}"

    def _is_tracked(self, element: Element, family: str) -> bool:
        """Returns whether LibreOffice tracks a row or cell itself, which then comes or goes with its text."""
        return self.styles.get(family, element.get(TABLE + "style-name"), names.TEXT_CHANGES_ONLY) == "false"

    def _is_deleted(self, element: Element, family: str) -> bool:
        deleted = self.inline.deleted
        if (region := deleted.get((element, False))) is not None and region is deleted.get((element, True)):
            return family == "table-row"  # it lies inside a longer deletion
        return (
            self._is_tracked(element, family)
            and any(self.inline.deletion(mark) is not None for mark in element.iter(*CHANGES))
            and not any(map(self.inline.text, deletions.paragraphs(element)))
        )


def is_hidden_shape(shape: Element) -> bool:
    return (shape.get(DRAW + "display") or shape.get(DRAWOOO + "display")) == "none"


def is_hidden_section(section: Element) -> bool:
    display = section.get(TEXT + "display")
    return display == "none" or (display == "condition" and is_hidden(section))


def _deleted(block: Block) -> Block:
    return Block("", block.location, None, block.story, block.hidden, deleted=True)
