"""Decides which of a page's lines make up tables."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from apostil.pipelines.formats.pdf.lines import Layer, Line, words_of
from apostil.pipelines.formats.pdf.pdfium.shapes import Shapes, shapes
from apostil.pipelines.formats.pdf.pdfium.table_tags import TableTags
from apostil.pipelines.formats.pdf.tables import lookalikes, ruled, rules, tagged, unruled
from apostil.pipelines.formats.pdf.tables.columns import attach_signs
from apostil.pipelines.formats.pdf.tables.draft import Draft, as_grid
from apostil.pipelines.formats.pdf.tables.fragments import (
    Fragment,
    TextRow,
    fragment,
    fragments_of,
    pieces_of,
    text_rows,
)
from apostil.pipelines.formats.pdf.tables.grid import Grid
from apostil.pipelines.formats.pdf.tables.regions import Search, is_typed_rule
from apostil.pipelines.formats.pdf.tables.suspects import page_columns, stand_side_by_side, suspects


def find_tables(layer: Layer, lines: Sequence[Line], tags: TableTags | None) -> Sequence[Line | Grid]:
    """Returns the lines in their order, with those of each table replaced by its grid.

    The lines are those that show, in the order in which the page draws them. One may run through several
    cells, or through a table and the text beside it: each of its glyphs comes back once, but for rules that
    are typed as dashes.
    """
    if len(lines) < 2:
        return lines
    page = _Page(layer, lines)
    if tags and tags.tables:
        page.take(list(page.tagged(tags)))
    if len(layer.paths()) > 0:
        page.take(list(page.framed()))
    page.take(list(page.unframed()))
    return page.items


class _Page:
    """A page's lines, of which more and more give way to grids."""

    def __init__(self, layer: Layer, lines: Sequence[Line]) -> None:
        self._layer = layer
        self.items: Sequence[Line | Grid] = lines
        self._lines = lines  # those in no table yet
        self._fragments: dict[int, list[Fragment]] = {}

    @cached_property
    def _drawn(self) -> Shapes:
        return shapes(self._layer.paths())

    @cached_property
    def _row_rules(self) -> rules.Rules:
        """All that may part two rows: rules, the edges of shading, and lines of dashes."""
        typed = [
            (one.level, one.left, one.right)
            for line in self._lines
            if is_typed_rule(line)
            for one in fragments_of(self._layer, line)
        ]
        shaded = rules.shading_edges(self._drawn, self._layer.box)
        return rules.Rules([*rules.level_pieces(self._drawn.lines), *shaded, *typed])

    def tagged(self, tags: TableTags) -> Iterator[Draft]:
        """Yields the tables that the file's tags name."""
        by_content: dict[int, list[Fragment]] = defaultdict(list)
        for line in self._lines:
            for number, one in tagged.fragments_by_content(self._layer, line, tags):
                by_content[number].append(one)
        for table in tags.tables:
            draft = tagged.draft(table, by_content)
            if draft and lookalikes.is_tagged_table(draft):
                box = draft.box
                if not any(box.holds(one.middle, one.level) for one in by_content[-1]):  # untagged text
                    yield draft

    def framed(self) -> Iterator[Draft]:
        """Yields the tables that have plumb rules."""
        plumb = rules.Rules(rules.plumb_pieces(self._drawn.lines))
        if not plumb.all:
            return
        lines = sorted(self._lines, key=lambda line: line.bottom + line.top)
        levels = [(line.bottom + line.top) / 2 for line in lines]
        taken: set[tuple[int, int]] = set()
        for frame in rules.frames(rules.Rules(rules.level_pieces(self._drawn.lines)), plumb):
            left, bottom, right, top = frame.box
            if not any(left + 4 < x < right - 4 for x, _, _ in frame.plumb):
                continue
            inside = []
            for line in lines[bisect_left(levels, bottom) : bisect_right(levels, top)]:
                if line.left < right and left < line.right:
                    level = (line.bottom + line.top) / 2
                    walls = [x for x, low, high in frame.plumb if low < level < high]
                    inside += [
                        one
                        for one in fragments_of(self._layer, line, walls)
                        if left < one.middle < right and (id(line), one.words[0][0]) not in taken
                    ]
            for draft in self._tables_in(frame, inside):
                taken |= {
                    (id(one.line), word[0])
                    for cell in draft.cells
                    for one in cell.fragments
                    for word in one.words
                }
                yield draft

    def _tables_in(self, frame: rules.Frame, inside: list[Fragment]) -> Iterator[Draft]:
        lattice = ruled.Lattice(frame, inside)
        for boxes in lattice.sections():
            if not boxes:
                continue
            draft: Draft | None
            if ruled.lacks_walls(boxes):
                rows = text_rows([one for held in boxes.values() for one in held])
                for row in rows:
                    attach_signs(row)
                draft = unruled.draft(rows, self._row_rules)
            else:
                draft = lattice.draft(boxes)
            if draft and lookalikes.is_ruled_table(draft, self._drawn):
                yield draft

    def unframed(self) -> Iterator[Draft]:
        """Yields the tables whose columns are parted by white space."""
        suspected = suspects(self._layer, self._lines)
        if len(suspected) < 2 and not stand_side_by_side(self._lines):
            return
        for lines in page_columns([line for line in self._lines if not line.askew], suspected):
            search = Search(self._layer, [line for line in lines if not is_typed_rule(line)], suspected)
            if search.seeds:
                for rows in search.regions(self._row_rules):
                    if draft := self._table_of(rows, lines):
                        yield draft

    def _table_of(self, rows: list[TextRow], lines: Sequence[Line]) -> Draft | None:
        if len(rows) < 2 or not (draft := unruled.draft(rows, self._row_rules)):
            return None
        if not lookalikes.is_unruled_table(
            draft, self._drawn, sum(unruled.ruled_rows(rows, self._row_rules))
        ):
            return None
        draft.typed_rules = [
            one
            for line in lines
            if rows[-1].level < line.bottom < rows[0].level and is_typed_rule(line)
            for one in fragments_of(self._layer, line)
        ]
        return draft

    def take(self, drafts: Sequence[Draft]) -> None:
        """Puts each table where its first line was. What is left of a line that it shares stays."""
        if not drafts:
            return
        used: dict[int, list[Fragment]] = defaultdict(list)
        tables: dict[int, list[Draft]] = defaultdict(list)
        for draft in drafts:
            for one in [*[one for cell in draft.cells for one in cell.fragments], *draft.typed_rules]:
                used[id(one.line)].append(one)
                if draft not in tables[id(one.line)]:
                    tables[id(one.line)].append(draft)
        items: list[Line | Grid] = []
        placed: set[int] = set()
        for item in self.items:
            if isinstance(item, Grid) or id(item) not in used:
                items.append(item)
                continue
            items += self._rest(item, used[id(item)])
            items += [as_grid(self._layer, draft) for draft in tables[id(item)] if id(draft) not in placed]
            placed.update(map(id, tables[id(item)]))
        self.items, self._lines = items, [item for item in items if isinstance(item, Line)]

    def _rest(self, line: Line, used: Sequence[Fragment]) -> list[Line]:
        """Returns the pieces of a line that are in no table."""
        if sum([len(one.text.split()) for one in used]) == len(line.text.split()):
            return []
        starts = {word[0] for one in used for word in one.words}
        rest = [fragment(line, [word]) for word in words_of(self._layer, line) if word[0] not in starts]
        return pieces_of(self._layer, rest) if rest else []
