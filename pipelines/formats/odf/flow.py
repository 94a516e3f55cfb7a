"""Turns lists, tables, notes and shapes into blocks. All three kinds of document are made of these."""

from collections.abc import Iterable

from msgspec.structs import replace

from apostil.pipelines.document import Block, Cell, Story, Table
from apostil.pipelines.formats.odf import deletions, grid, names
from apostil.pipelines.formats.odf.inline import (
    CHANGES,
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
from apostil.pipelines.formats.odf.numbering import Series
from apostil.pipelines.formats.odf.objects import OBJECT, alt_text
from apostil.pipelines.formats.odf.paragraph_reader import BLOCK_WEIGHT, ParagraphReader, Scope, as_deleted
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
_GEOMETRY = {DRAW + name for name in ("enhanced-geometry", "glue-point", "page-thumbnail", "image-map")}
_DISPLAY, _OLD_DISPLAY = DRAW + "display", DRAWOOO + "display"


class Flow(ParagraphReader):
    """Reads the elements under one root into `contents`."""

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

    def _chart(self, element: Element, held: Element, scope: Scope) -> None:
        from apostil.pipelines.formats import charts  # it brings in openpyxl
        from apostil.pipelines.formats.odf.charts import read_chart

        chart, location, tables = read_chart(element), self.location_of("chart", scope), self.contents.tables
        count = len(tables)
        for block in chart.blocks(location, tables, hidden=scope.hidden):
            self._count_repeated(len(block.text) + BLOCK_WEIGHT)
            self.contents.add(block if block.cell else replace(block, cell=scope.cell), held)
        tables[count:] = (
            Table(f"table in {location}", scope.cell, one.header_rows) for one in tables[count:]
        )
        if chart.is_cut_short and charts.CUT_SHORT not in self.contents.warnings:
            self.contents.warnings.append(charts.CUT_SHORT)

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
                self.contents.add(as_deleted(block) if inner.deleted else block, cell)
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


def is_decoration(shape: Element) -> bool:
    """Returns whether a shape certainly has nothing to read, as the many lines of a drawing have not."""
    for child in shape:
        if (len(child) or child.text) if (tag := child.tag) == P else tag not in _GEOMETRY:
            return False
    return shape.tag not in _UNREAD


def is_hidden_shape(shape: Element) -> bool:
    return (shape.get(_DISPLAY) or shape.get(_OLD_DISPLAY)) == "none"


def is_hidden_section(section: Element) -> bool:
    display = section.get(TEXT + "display")
    return display == "none" or (display == "condition" and is_hidden(section))
