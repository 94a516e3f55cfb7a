"""Decides which of a page's lines make up tables: by the file's tags, then by rules, then by white space."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter

from apostil.pipelines.formats.pdf.lines import Layer, Line, words_of
from apostil.pipelines.formats.pdf.pdfium.shapes import Shapes, shapes
from apostil.pipelines.formats.pdf.pdfium.table_tags import TableTags
from apostil.pipelines.formats.pdf.tables import (
    columns,
    lookalikes,
    ruled,
    rules,
    suspects,
    tagged,
    unruled,
    wording,
)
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
from apostil.pipelines.formats.pdf.tables.search import Search


def find_tables(layer: Layer, lines: Sequence[Line], tags: TableTags | None) -> Sequence[Line | Grid]:
    """Returns the lines in their order, with those of each table replaced by its grid.

    The lines are those that show, in the order in which the page draws them. One may run through several
    cells, or through a table and the text beside it: each of its glyphs comes back once, but for a table's
    rules that are typed as dashes.
    """
    if len(lines) < 2:
        return lines
    page = _Page(layer, lines)
    if tags and tags.tables:
        page.take(page.tagged(tags))
    suspected = suspects.suspects(layer, page.lines)
    has_rows = suspects.may_have_rows(page.lines, suspected)
    if (
        layer.paths()
        and (has_rows or suspects.may_have_frames(layer, page.lines))
        and page.take(page.framed())
    ):
        suspected = suspects.suspects(layer, page.lines)
        has_rows = suspects.may_have_rows(page.lines, suspected)
    if has_rows:
        page.take(page.unframed(suspected))
    return page.items


class _Page:
    """A page's lines, of which more and more give way to grids."""

    def __init__(self, layer: Layer, lines: Sequence[Line]) -> None:
        self._layer = layer
        self.items: Sequence[Line | Grid] = lines
        self.lines = lines  # those in no table yet

    @cached_property
    def _drawn(self) -> Shapes:
        return shapes(self._layer.paths())

    @cached_property
    def _typed_rules(self) -> list[Fragment]:
        """The runs of dashes that are lines of their own, lowest first."""
        lines = [line for line in self.lines if wording.is_typed_rule(line.text)]
        return sorted(
            [one for line in lines for one in fragments_of(self._layer, line)], key=attrgetter("level")
        )

    @cached_property
    def _row_rules(self) -> rules.Rules:
        """All that may part two rows: rules, the edges of shading, and lines of dashes."""
        typed = [(one.level, one.left, one.right) for one in self._typed_rules]
        shaded = rules.shading_edges(self._drawn, self._layer.box)
        return rules.Rules([*rules.level_pieces(self._drawn.lines), *shaded, *typed])

    def tagged(self, tags: TableTags) -> Iterator[Draft]:
        """Yields the tables that the file's tags name, unless text without a tag lies in them."""
        by_content: dict[int, list[Fragment]] = defaultdict(list)
        for line in self.lines:
            for number, one in tagged.fragments_by_content(self._layer, line, tags):
                by_content[number].append(one)
        for table in tags.tables:
            draft = tagged.draft(table, by_content)
            if draft and lookalikes.is_tagged_table(draft):
                box = draft.box
                if not any(box.holds(one.middle, one.level) for one in by_content[-1]):
                    yield draft

    def framed(self) -> Iterator[Draft]:
        """Yields the tables that have plumb rules. One inside another's cell comes first, and is its own."""
        if not (plumb := rules.plumb_pieces(self._drawn.lines)):
            return
        lines = sorted(self.lines, key=lambda line: line.bottom + line.top)
        levels = [(line.bottom + line.top) / 2 for line in lines]
        taken: set[tuple[int, int]] = set()  # words, by their line's `id` and their start
        for frame in rules.frames(rules.Rules(rules.level_pieces(self._drawn.lines)), rules.Rules(plumb)):
            near = lines[bisect_left(levels, frame.box.bottom) : bisect_right(levels, frame.box.top)]
            inside = [
                one
                for one in ruled.fragments_in(self._layer, frame, near)
                if not taken or taken.isdisjoint(_words([one]))
            ]
            for draft in self._tables_in(frame, inside) if len(inside) > 2 else ():
                taken.update(_words(draft.fragments))
                yield draft

    def _tables_in(self, frame: rules.Frame, inside: list[Fragment]) -> Iterator[Draft]:
        lattice = ruled.Lattice(frame, inside)
        for boxes in lattice.sections():
            draft: Draft | None
            if ruled.lacks_walls(boxes):
                rows = text_rows([one for held in boxes.values() for one in held])
                draft = unruled.draft([columns.with_signs_attached(row) for row in rows], self._row_rules)
            else:
                draft = lattice.draft(boxes)
            if draft and lookalikes.is_ruled_table(draft, self._drawn):
                yield draft

    def unframed(self, suspected: set[int]) -> Iterator[Draft]:
        """Yields the tables whose columns are parted by white space."""
        level = [line for line in self.lines if not (line.askew or wording.is_typed_rule(line.text))]
        parts = suspects.page_columns(level, suspected)
        for lines in parts:
            if len(parts) == 1 or suspects.may_have_rows(lines, suspected):
                search = Search(self._layer, lines, suspected)
                for rows in search.regions(self._row_rules) if search.seeds else ():
                    if draft := self._table_of(rows):
                        yield draft

    def _table_of(self, rows: list[TextRow]) -> Draft | None:
        if len(rows) < 2 or not (draft := unruled.draft(rows, self._row_rules)):
            return None
        if not lookalikes.is_unruled_table(draft, self._drawn):
            return None
        if typed := self._typed_rules:
            box = draft.box
            first, end = (
                bisect_left(typed, y, key=attrgetter("level"))
                for y in (box.bottom - rows[-1].height, box.top + rows[0].height)
            )
            draft.typed_rules = [
                one for one in typed[first:end] if box.left < one.right and one.left < box.right
            ]
        return draft

    def take(self, drafts: Iterable[Draft]) -> bool:
        """Puts each table where its first line was, and returns whether there was one.

        What is left of a line that a table shares with other text stays.
        """
        used: dict[int, dict[Draft, list[Fragment]]] = defaultdict(lambda: defaultdict(list))  # by line
        for draft in drafts:
            for one in (*draft.fragments, *draft.typed_rules):
                used[id(one.line)][draft].append(one)
        if not used:
            return False
        items: list[Line | Grid] = []
        placed: set[Draft] = set()
        for item in self.items:
            if isinstance(item, Grid) or not (tables := used.get(id(item))):
                items.append(item)
                continue
            items += self._rest(item, [one for fragments in tables.values() for one in fragments])
            items += [as_grid(self._layer, draft) for draft in tables if draft not in placed]
            placed.update(tables)
        self.items, self.lines = items, [item for item in items if isinstance(item, Line)]
        return True

    def _rest(self, line: Line, used: Sequence[Fragment]) -> list[Line]:
        """Returns the pieces of a line that are in no table."""
        if len(used[0].text) == len(line.text):
            return []
        starts = {word[0] for one in used for word in one.words}
        rest = [fragment(line, [word]) for word in words_of(self._layer, line) if word[0] not in starts]
        return pieces_of(self._layer, rest) if rest else []


def _words(fragments: Iterable[Fragment]) -> Iterator[tuple[int, int]]:
    return ((id(one.line), word[0]) for one in fragments for word in one.words)
