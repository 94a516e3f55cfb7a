"""Finds the paragraphs and rows that an edit is to, or says why it cannot be made."""

from collections.abc import Iterator
from functools import cache

from apostil.pipelines.document.changes import Delete, Insert
from apostil.pipelines.formats.odf import deletions, grid, names
from apostil.pipelines.formats.odf.contents import Contents
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.lists import container_of
from apostil.pipelines.formats.odf.editing.new_content import row_cells
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import TABLE, TEXT, H, P
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Unwritable

_NO_PARAGRAPH = "The block is no paragraph of the text."
_MERGED = "A merged cell reaches across the edge of the row."


class Selector:
    """Looks at the document as it was read."""

    def __init__(self, file: OdfFile, contents: Contents) -> None:
        self._file, self._contents = file, contents
        self._merged, self._neighbours = cache(grid.merged_rows), cache(_neighbours)

    def obstacle(self, paragraph: Element) -> str:
        """Returns why nothing in or beside a paragraph may be changed, if that is so."""
        if paragraph.tag not in {P, H}:
            return _NO_PARAGRAPH
        return grid.obstacle(paragraph)

    def anchors(self, change: Insert) -> list[tuple[Element, Element, bool]]:
        """Returns beside what an insertion goes, like what, and whether before: once for each like header."""
        found = []
        pattern = None if change.like is None else self._contents.paragraph(change.like)
        for place in self._contents.places([change.block]):
            anchor = self._checked(place.paragraphs[0])
            if pattern is not None and pattern.tag not in {P, H}:
                raise Unwritable("The block `like` is no paragraph.")
            if pattern is not None and self._file.in_content(pattern) != self._file.in_content(anchor):
                raise Unwritable(
                    "Headers and footers have styles of their own. Name another block as `like`."
                )
            if change.cells is None:
                found.append((anchor, anchor if pattern is None else pattern, change.before))
            else:
                found.append(self._row_anchor(change, anchor, pattern))
        return found

    def deleted(self, change: Delete) -> tuple[list[Element], list[Element]]:
        """Returns the paragraphs outside deleted rows that a deletion takes, and those rows."""
        contents, blocks = self._contents, range(change.first, change.last + 1)
        story = nodes.story_of(contents.paragraph(change.first))
        own = [
            n
            for n in blocks
            if nodes.story_of(contents.paragraph(n)) is story and not contents.blocks[n].deleted
        ]
        if own and own[0] in contents.hidden_pieces and not change.rows and self._shows_text(own[0]):
            raise Unwritable("The hidden words are part of a visible paragraph. Replace them with nothing.")
        paragraphs = dict.fromkeys(
            one for n in own for place in contents.places([n]) for one in place.paragraphs
        )
        around = {row: None for one in paragraphs for row in _rows_around(one)[: 1 if change.rows else None]}
        if change.rows and own and not around:
            raise Unwritable("The block is in no table.")
        rows = [row for row in around if change.rows or self._is_inside(row, paragraphs)]
        rows = list(dict.fromkeys(inner for row in rows for inner in _rows_in(row)))
        chosen = set(rows)
        for row in rows:
            merged, (above, below) = self._merged(table := grid.table_of(row)), self._neighbours(table)[row]
            if (row in merged and above not in chosen) or (below in merged and below not in chosen):
                raise Unwritable(_MERGED)
            for _, _, cell in grid.cells(row):
                cell.extend([] if len(cell) or cell.tag in grid.COVERED else [new(P)])
        for paragraph in paragraphs:
            self._checked(paragraph, in_row=not chosen.isdisjoint(_rows_around(paragraph)))
        return [one for one in paragraphs if chosen.isdisjoint(_rows_around(one))], rows

    def _checked(self, paragraph: Element, *, in_row: bool = False) -> Element:
        obstacle = self.obstacle(paragraph)
        if obstacle and not (in_row and obstacle == grid.COMPUTED):
            raise Unwritable(obstacle)
        if container_of(paragraph).tag == TEXT + "numbered-paragraph":
            raise Unwritable("The paragraph is numbered in a way that cannot be continued.")
        return paragraph

    def _shows_text(self, hidden: int) -> bool:
        """Returns whether the paragraph of a block of hidden words has visible ones."""
        paragraph = self._contents.elements[hidden]
        pieces = Inline(paragraph, self._file.styles_of(paragraph)).pieces(paragraph)
        return any(piece.text.strip() and not piece.hidden for piece in pieces)

    def _is_inside(self, row: Element, paragraphs: dict[Element, None]) -> bool:
        """Returns whether the paragraphs fill a row, and are more than those of one cell."""
        held = [one for one in deletions.paragraphs(row) if container_of(one).tag not in grid.COVERED]
        if not all(one in paragraphs for one in held):
            return False
        return len(held) < len(paragraphs) or len(row_cells(row)) > 1

    def _row_anchor(
        self, change: Insert, anchor: Element, pattern: Element | None
    ) -> tuple[Element, Element, bool]:
        if not (around := _rows_around(anchor)):
            raise Unwritable("The block is in no table.")
        row, before, table = around[0], change.before, grid.table_of(around[0])
        following = self._neighbours(table)[row][1]
        if (row if before else following) in self._merged(table):
            raise Unwritable(_MERGED)
        in_header = [
            nodes.parent_of(one).tag == TABLE + "table-header-rows"
            for one in (row, following)
            if one is not None
        ]
        if not before and following is not None and in_header == [True, False]:
            row, before = following, True  # it is the first row of the body, and no further header
        like = row if pattern is None else next(iter(_rows_around(pattern)), None)
        if like is None or grid.table_of(like) is not table:
            raise Unwritable("The block `like` is not in the same table.")
        if len(change.cells or ()) > (count := len(row_cells(like))):
            raise Unwritable(f"The row has only {count} cell{'s' * (count != 1)}.")
        return row, like, before


def _rows_around(paragraph: Element) -> list[Element]:
    """Returns the rows that hold a paragraph in its own story, from the innermost."""
    return [one for one in nodes.holders(paragraph) if one.tag == names.ROW]


def _rows_in(row: Element) -> Iterator[Element]:
    """Yields a row, and those of the tables in it."""
    story = nodes.story_of(row)
    return (one for one in row.iter(names.ROW) if nodes.story_of(one) is story)


def _neighbours(table: Element) -> dict[Element | None, tuple[Element | None, Element | None]]:
    """Returns the rows before and after each row of a table."""
    rows = [None, *(row for _, _, row in grid.rows(table)), None]
    return {row: (before, after) for before, row, after in zip(rows, rows[1:], rows[2:], strict=False)}
