"""Marks the differences between the paragraphs and tables of two bodies, cells, notes or text boxes."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from apostil.pipelines.document.comparison.paragraphs import align
from apostil.pipelines.document.comparison.sequences import Hunk, between
from apostil.pipelines.formats.docx.comparison.inline import Inline
from apostil.pipelines.formats.docx.comparison.marks import Mark, properties, write_marks
from apostil.pipelines.formats.docx.comparison.objects import text_of
from apostil.pipelines.formats.docx.comparison.pieces import FIELD_PARTS, WRAPPERS, Piece, PieceReader, spoken
from apostil.pipelines.formats.docx.comparison.steps import Step, fill_gaps, pair, pairs_of, steps
from apostil.pipelines.formats.docx.comparison.story import Story
from apostil.pipelines.formats.docx.comparison.tables import compare_tables
from apostil.pipelines.formats.docx.tree import CONTROLS, Tree
from apostil.pipelines.formats.elements import detach, local_name
from apostil.pipelines.formats.package import Element

_PARAGRAPH_END = "\u2029"


class _Block(NamedTuple):
    """A paragraph, or a table, which has no pieces."""

    element: Element
    pieces: list[Piece]
    is_table: bool


def compare_blocks(story: Story, old: Element, new: Element) -> None:
    """Turns the content of `new` into a redline. That of `old` is used up."""
    _Blocks(story, old, new).compare()


class _Blocks:
    def __init__(self, story: Story, old: Element, new: Element) -> None:
        self._story, self._tree, self._holder = story, story.tree, new
        self._old, self._new = self._read(old, story.old_pieces), self._read(new, story.new_pieces)
        self._inline = Inline(story, compare_blocks)
        self._moved: dict[int, int] = {}  # from old to new

    def compare(self) -> None:
        plan = self._plan()
        self._share_fields(plan)
        old, new = ([block.element for block in side] for side in (self._old, self._new))
        fill_gaps(self._story, plan, old, new, self._holder)
        moved = self._mark_moves()
        marks: list[Mark | None] = []
        for step in plan:
            marks += self._paired(step) if step.paired else self._unpaired(step, moved)
        write_marks(self._story, marks)

    def _read(self, holder: Element, reader: PieceReader) -> list[_Block]:
        tree = self._tree
        if not (elements := list(_blocks(tree, holder))):
            tree.add(holder, empty := tree.new("p"), before=("sectPr",))
            elements = [empty]
        return [
            _Block(one, reader.read(one), False) if one.tag == tree.p else _Block(one, [], True)
            for one in elements
        ]

    def _share_fields(self, plan: list[Step]) -> None:
        """Lets a table of contents, or any field that runs over paragraphs, stay while its content changes.

        That needs the same such fields in the same paragraphs. Otherwise the old go and the new come.
        """
        old, new = (
            {n: parts for n, block in enumerate(side) if (parts := _field_parts(block))}
            for side in (self._old, self._new)
        )
        paired = {
            step.old.start: step.new.start for step in plan if step.paired and len(step.old) == len(step.new)
        }
        if new and {paired.get(n): _outline(old[n]) for n in old} == {n: _outline(new[n]) for n in new}:
            for piece in (piece for parts in old.values() for piece in parts):
                detach(piece.nodes[0])
            for block in (*self._old, *self._new):
                block.pieces[:] = [piece for piece in block.pieces if piece.kind not in FIELD_PARTS]

    def _plan(self) -> list[Step]:
        old, new = self._old, self._new
        pairs = [pair(0, 0)]
        if len(old) > 1 or len(new) > 1:
            pairings = align([self._text(block) for block in old], [self._text(block) for block in new])
            pairs = pairs_of(pairings)
            moves = ((one.old.start, one.new.start) for one in pairings if one.kind == "moved from")
            self._moved = {a: c for a, c in moves if not (old[a].is_table or new[c].is_table)}
        pairs = [one for hunk in pairs for one in self._possible(hunk)]
        # Word would make one table of a deleted and an inserted one that stand together.
        for a, b, c, d in list(between(pairs, len(old), len(new))):
            if a < b and c < d:
                tables = (
                    [n for n in own if side[n].is_table]
                    for side, own in ((old, range(a, b)), (new, range(c, d)))
                )
                pairs += [pair(*indexes) for indexes in zip(*tables, strict=False)]
        return steps(sorted(pairs), len(old), len(new))

    def _text(self, block: _Block) -> str:
        if block.is_table:
            return self._story.comparison.characters.of("table") + text_of(block.element)
        return spoken([piece for piece in block.pieces if piece.kind not in FIELD_PARTS])

    def _possible(self, hunk: Hunk) -> list[Hunk]:
        """Returns as much of a pairing as can be marked: no paragraph can end inside a content control."""
        old, new = self._old[hunk.old_start : hunk.old_end], self._new[hunk.new_start : hunk.new_end]
        if len(old) == 1 == len(new):
            return [hunk] if old[0].is_table == new[0].is_table else []
        if any(block.is_table for block in (*old, *new)):
            return []
        together = all(len({block.element.getparent() for block in side}) == 1 for side in (old, new))
        bare = (
            node.getparent() is block.element
            for block in (*old, *new)
            for one in block.pieces
            for node in one.nodes
        )
        if together and all(bare):
            return [hunk]
        a, c = (max(range(len(side)), key=lambda n: len(self._text(side[n]))) for side in (old, new))
        return [pair(hunk.old_start + a, hunk.new_start + c)]

    def _paired(self, step: Step) -> list[Mark | None]:
        tree = self._tree
        old, new = self._old[step.old.start : step.old.stop], self._new[step.new.start : step.new.stop]
        last = new[-1].element
        if new[-1].is_table:
            compare_tables(self._story, old[-1].element, last, compare_blocks)
            return [None]
        for bookmark in tree.all("bookmarkStart", within=old[-1].element):
            self._story.old_bookmarks[tree.get(bookmark, "name")] = last
        marks: list[Mark | None] = [
            Mark(one.element, properties(tree, one.element), None) for one in old[:-1]
        ]
        marks += [Mark(one.element, None, properties(tree, one.element)) for one in new[:-1]]
        self._inline.compare(self._joined(old), self._joined(new), last)
        for mark in filter(None, marks):  # each takes what now stands before it, and leaves the last
            content = [one for one in mark.paragraph.itersiblings(preceding=True) if tree.name(one) != "pPr"]
            mark.paragraph.extend(content[::-1])
            last.addprevious(mark.paragraph)
        return [*marks, Mark(last, properties(tree, old[-1].element), properties(tree, last))]

    def _joined(self, blocks: Sequence[_Block]) -> list[Piece]:
        """Returns the pieces of paragraphs, after moving all into the last. Each other stands at its end."""
        if len(blocks) == 1:
            return blocks[0].pieces
        pieces: list[Piece] = []
        content: list[Element] = []
        for element, own, _ in blocks[:-1]:
            pieces += [*own, Piece("mark", _PARAGRAPH_END, [element])]
            content += [*(one for one in element if self._tree.name(one) != "pPr"), element]
        self._tree.prepend(blocks[-1].element, content)
        return pieces + blocks[-1].pieces

    def _unpaired(self, step: Step, moves: set[Element]) -> Iterator[Mark | None]:
        for side, own, name in ((self._old, step.old, "del"), (self._new, step.new, "ins")):
            for element, _, is_table in side[own.start : own.stop]:
                if element not in moves:
                    self._story.mark([element] if is_table else element, name)
                if is_table:
                    yield None
                else:
                    found, move = properties(self._tree, element), element in moves
                    yield (
                        Mark(element, found, None, move)
                        if name == "del"
                        else Mark(element, None, found, move)
                    )

    def _mark_moves(self) -> set[Element]:
        """Marks the words of the moved paragraphs, with a range at both ends. Returns those paragraphs."""
        story, tree = self._story, self._tree
        for _, group in groupby(enumerate(self._moved.items()), lambda one: [n - one[0] for n in one[1]]):
            pairs, name = (
                [(self._old[a], self._new[c]) for _, (a, c) in group],
                f"move{next(story.comparison.ids)}",
            )
            for old, new in pairs:
                for block, change in ((old, "del"), (new, "ins")):
                    for control in tree.all(*CONTROLS, within=block.element):
                        story.marker.mark_control(control, change)
                self._inline.move(old.pieces, new.pieces)
            for side, kind in enumerate(("moveFromRange", "moveToRange")):
                start, end = story.marker.range(kind)
                start.set(tree.w + "name", name)
                pairs[0][side].element.addprevious(start)
                last = pairs[-1][side].element
                if tree.neighbour(last) is None:  # a cell must end in a paragraph
                    last.append(end)
                else:
                    last.addnext(end)
        return {one.element for a, c in self._moved.items() for one in (self._old[a], self._new[c])}


def _blocks(tree: Tree, holder: Element) -> Iterator[Element]:
    """Yields the paragraphs and tables in an element, through any content controls."""
    for child in holder:
        if (name := tree.name(child)) in {"p", "tbl"}:
            yield child
        elif name in WRAPPERS:
            yield from _blocks(tree, child)
        elif local_name(child) == "AlternateContent" and len(child):
            yield from _blocks(tree, child[0])


def _field_parts(block: _Block) -> list[Piece]:
    return [piece for piece in block.pieces if piece.kind in FIELD_PARTS]


def _outline(parts: list[Piece]) -> list[str]:
    """Returns the kinds of some parts of fields, with their instructions however those are cut."""
    groups = groupby(parts, key=lambda part: part.kind)
    return ["".join("".join(part.said or kind for part in group).split()) for kind, group in groups]
