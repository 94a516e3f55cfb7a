"""Aligns the paragraphs, tables and sections of two versions, and marks those that come or go whole."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apostil.pipelines.document.comparison.paragraphs import align
from apostil.pipelines.document.comparison.sequences import equal_pairs
from apostil.pipelines.formats.odf import deletions, grid, names
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.lists import NESTING
from apostil.pipelines.formats.odf.editing.text import new_marks
from apostil.pipelines.formats.odf.elements import new as new_element
from apostil.pipelines.formats.odf.names import DRAW, TABLE, TEXT, H, P
from apostil.pipelines.formats.odf.odt.marking import ParagraphMarker
from apostil.pipelines.formats.odf.odt.redlining.importing import Importer
from apostil.pipelines.formats.odf.odt.redlining.lines import Lines
from apostil.pipelines.formats.odf.odt.redlining.looks import layout_differences
from apostil.pipelines.formats.odf.odt.redlining.paragraphs import ParagraphComparer
from apostil.pipelines.formats.odf.odt.redlining.untracked import Untracked
from apostil.pipelines.formats.odf.odt.redlining.words import Difference
from apostil.pipelines.formats.odf.odt.tracking import Tracker
from apostil.pipelines.formats.package import Element

_TABLE, _INDEX_BODY = TABLE + "table", TEXT + "index-body"
_SECTIONS = {TEXT + name for name in ("section", "index-title", "numbered-paragraph")}


class _Step(NamedTuple):
    """Blocks or rows that stand for each other. With none on one side, they come or go whole."""

    old: Sequence[Element]
    new: Sequence[Element]
    difference: Difference | None = None  # of paragraphs


class BlockComparer:
    """`compare` marks words and plans the rest, which `apply` carries out, since that takes lists apart."""

    def __init__(self, importer: Importer, tracker: Tracker, untracked: Untracked) -> None:
        self._importer, self._tracker, self._untracked = importer, tracker, untracked
        self._editor, self._marker = tracker.editor, ParagraphMarker(tracker)
        self._paragraphs = ParagraphComparer(importer, tracker, untracked, self.compare)
        self._old, self._new = self._paragraphs.old, self._paragraphs.new
        self._paragraphs.compare_outlines()
        self._plans: list[list[_Step]] = []  # for each body, cell or table in which something comes or goes
        self._ranges: list[tuple[Element, Element, bool]] = []  # the first block, the last, and whether new

    def compare(self, old: Element, new: Element) -> None:
        """Compares the contents of two bodies, sections, cells, notes, text boxes or headers."""
        self._compare_shapes(old, new)
        ours, theirs = list(_blocks(old)), list(_blocks(new))
        if ours or theirs:
            for holder, blocks in ((old, ours), (new, theirs)):
                if not blocks:
                    blocks.append(new_element(P))
                    holder.append(blocks[0])
        steps = self._with_a_last_pair(list(self._steps(ours, theirs)), ours, theirs)
        for step in steps:
            if step.difference:
                self._paragraphs.mark(step.difference)
                self._marker.rewritten.update(() if step.difference.kept else step.new)
            elif step.old and step.new and step.new[0].tag == _TABLE:
                self._compare_tables(step.old[0], step.new[0])
            elif step.old and step.new:
                self.compare(_inside(step.old[0]), _inside(step.new[0]))
        self._plan(steps)

    def apply(self) -> None:
        for steps in self._plans:
            self._carry_out(steps)
        self._marker.apply(exactly=True)
        for first, last, is_new in self._ranges:
            marked = new_marks("first")
            if first is last:  # a section or table
                first.addprevious(marked.start)
                last.addnext(marked.end)
            else:
                self._editor.open(first).append(marked.start)
                self._editor.open(last).append(marked.end)
            self._marker.add(marked, is_new=is_new)
        self._paragraphs.words.split()
        self._untracked.needs_earlier_style = self._paragraphs.words.needs_earlier_style
        self._tracker.record(set(self._marker.rows))

    def _steps(self, ours: list[Element], theirs: list[Element]) -> Iterator[_Step]:
        texts = [_text(self._old, one) for one in ours], [_text(self._new, one) for one in theirs]
        for kind, a, c in align(*texts):
            old, new = ours[a.start : a.stop], theirs[c.start : c.stop]
            if kind == "equal":
                for one, other in zip(old, new, strict=True):
                    yield from self._paired([one], [other])
            elif kind == "changed":
                yield from self._paired(old, new)
            elif kind in {"deleted", "moved from"}:
                yield _Step(old, ())
            else:
                yield _Step((), new)

    def _paired(self, old: list[Element], new: list[Element]) -> list[_Step]:
        """Returns one step where the blocks can be compared, and else one for each side."""
        if all(one.tag in {P, H} for one in (*old, *new)):
            if self._paragraphs.is_exact(difference := self._paragraphs.difference(old, new)):
                return [_Step(old, new, difference)]
        elif len(old) == 1 == len(new) and _frame(old[0]) == _frame(new[0]):
            return [_Step(old, new)]
        return [_Step(old, ()), _Step((), new)]

    def _with_a_last_pair(
        self, steps: list[_Step], ours: list[Element], theirs: list[Element]
    ) -> list[_Step]:
        """Pairs the last paragraphs where no other could lend them its end: one has to stay either way."""
        if not steps or not {ours[-1].tag, theirs[-1].tag} <= {P, H}:
            return steps
        tail = _unpaired_tail(steps)
        old, new = [one for step in tail for one in step.old], [one for step in tail for one in step.new]
        follows_paragraph = len(tail) < len(steps) and steps[-len(tail) - 1].difference
        if not (old and new) or (follows_paragraph and all(one.tag in {P, H} for one in (*old, *new))):
            return steps
        last = _Step(old[-1:], new[-1:], self._paragraphs.difference(old[-1:], new[-1:]))
        return [*steps[: -len(tail)], _Step(old[:-1], ()), _Step((), new[:-1]), last]

    def _plan(self, steps: list[_Step]) -> None:
        if any(bool(step.old) != bool(step.new) for step in steps):
            self._plans.append([step for step in steps if step.old or step.new])

    def _compare_shapes(self, old: Element, new: Element) -> None:
        """Compares the shapes that are anchored to a page, and so lie in no paragraph."""
        ours, theirs = (list(one.iterchildren(DRAW + "*")) for one in (old, new))
        if not (ours or theirs):
            return
        keys = [
            [s.character(one) for one in shapes] for s, shapes in ((self._old, ours), (self._new, theirs))
        ]
        pairs = equal_pairs(*keys)
        for one, other in pairs:
            self._paragraphs.compare_objects(ours[one], theirs[other])
        for index, (side, shapes, verb) in enumerate(
            ((self._old, ours, "went"), (self._new, theirs, "came"))
        ):
            paired = {pair[index] for pair in pairs}
            for shape in (one for n, one in enumerate(shapes) if n not in paired):
                words = " ".join(filter(None, map(side.inline(shape).text, shape.iter(P, H))))
                said = f"a picture or shape that is anchored to a page {verb}{words and f': “{words}”'}."
                self._untracked.add("pictures and shapes", new, said)

    def _compare_tables(self, old: Element, new: Element) -> None:
        ours, theirs = _bands(old), _bands(new)
        texts = (
            [" ".join(_text(side, row) for row in band) for band in bands]
            for side, bands in ((self._old, ours), (self._new, theirs))
        )
        steps, restyled = [], dict[str, None]()
        for kind, a, c in align(*texts, moves=False, splits=False):
            if kind not in {"equal", "changed"}:
                steps += [*(_Step(ours[n], ()) for n in a), *(_Step((), theirs[n]) for n in c)]
                continue
            for one, other in zip(ours[a.start : a.stop], theirs[c.start : c.stop], strict=True):
                if [*map(_frame, one)] != [*map(_frame, other)]:
                    steps += _Step(one, ()), _Step((), other)
                    continue
                steps.append(_Step(one, other))
                for cells in zip(_cells(one), _cells(other), strict=True):
                    restyled |= dict.fromkeys(self._compare_cells(*cells))
        if restyled:
            self._untracked.add("table formatting", new, f"cells had another {' and '.join(restyled)}.")
        self._plan(steps)

    def _compare_cells(self, old: Element, new: Element) -> list[str]:
        """Compares the contents of two cells, and returns how their formatting differs."""
        self.compare(old, new)
        if _text(self._old, old) != _text(self._new, new):
            for paragraph in new.iterchildren(P, H):
                grid.forget_value(paragraph)
        layouts = (
            side.looks(cell).properties("table-cell", cell.get(names.TABLE_STYLE), "table-cell")
            for side, cell in ((self._old, old), (self._new, new))
        )
        return layout_differences(*layouts)

    def _carry_out(self, steps: list[_Step]) -> None:
        """Puts what the old version alone had among the blocks or rows of the new."""
        lists, changed = self._editor.lists, list[tuple[Element, bool]]()
        upcoming = [step.new[0] for step in reversed(steps) if step.new]
        previous: Element | None = None
        for step in steps:
            if step.new:
                changed += [] if step.old else [(one, True) for one in step.new]
                upcoming.pop()
                previous = step.new[-1]
                continue
            for original in step.old:
                before = bool(upcoming) and (previous is None or _is_header(previous) != _is_header(original))
                anchor = upcoming[-1] if before or previous is None else previous
                lists.flatten(anchor)
                previous = self._importer.copy(original, anchor)
                (anchor.addprevious if before else anchor.addnext)(previous)
                if original.tag != names.ROW:
                    self._importer.as_paragraph(previous, original)
                changed.append((previous, False))
        tail = _unpaired_tail(steps)
        count = sum(len(step.old) + len(step.new) for step in tail)
        if count and self._ends_in_one_range(steps, tail):
            self._ranges.append((steps[-len(tail) - 1].new[-1], *changed[-1]))
            del changed[-count:]
        for block, is_new in changed:
            self._mark_whole(block, is_new=is_new)

    def _ends_in_one_range(self, steps: list[_Step], tail: list[_Step]) -> bool:
        """Returns whether the last paragraph comes or goes with a table or section before it."""
        blocks = [one for step in tail for one in (*step.old, *step.new)]
        return (
            len(tail) < len(steps)
            and steps[-len(tail) - 1].difference is not None
            and len({bool(step.new) for step in tail}) == 1
            and blocks[-1].tag in {P, H}
            and any(one.tag not in {P, H} for one in blocks)
        )

    def _mark_whole(self, block: Element, *, is_new: bool) -> None:
        paragraphs = self._marker.new if is_new else self._marker.doomed
        if block.tag in {P, H}:
            paragraphs[block] = None
        # LibreOffice keeps an emptied row that holds a table, so such a table is marked as a section is.
        elif block.tag == names.ROW or (block.tag == _TABLE and block.find(f".//{_TABLE}") is None):
            story = nodes.story_of(block)
            rows = [row for row in block.iter(names.ROW) if nodes.story_of(row) is story]
            for cell in _cells(rows):
                cell.extend([] if len(cell) or cell.tag in grid.COVERED else [new_element(P)])
            self._marker.rows += rows
            paragraphs |= dict.fromkeys(deletions.paragraphs(block))
        else:
            self._editor.lists.flatten(block)
            self._ranges.append((block, block, is_new))


def _blocks(holder: Element) -> Iterator[Element]:
    """Yields the paragraphs, tables, sections and indexes in an element, those in lists too."""
    for child in holder.iterchildren(TEXT + "*", _TABLE):
        if child.tag in NESTING:
            yield from _blocks(child)
        elif child.tag in {P, H, _TABLE} or child.tag in _SECTIONS or child.find(_INDEX_BODY) is not None:
            yield child


def _inside(section: Element) -> Element:
    return next(section.iterchildren(_INDEX_BODY), section)


def _text(side: Lines, block: Element) -> str:
    if block.tag in {P, H}:
        return side.line(block).text
    # A sign in front keeps it apart from a paragraph with the same words.
    return " ".join(["¦", *(side.line(one).text for one in deletions.paragraphs(block))])


def _frame(block: Element) -> object:
    """Returns what two tables, rows or sections must have in common for their contents to be compared."""
    if block.tag == names.ROW:
        cells = ((cell.tag, count, grid.spanned(cell)) for _, count, cell in grid.cells(block))
        return block.get(names.ROWS_REPEATED), *cells
    if block.tag == _TABLE:
        return sum(count for _, count, _ in grid.columns(block)), next(grid.rows(block), None) is None
    return block.tag, block.get(TEXT + "display", "true")


def _bands(table: Element) -> list[list[Element]]:
    """Returns a table's rows, with those together that merged cells hold together."""
    merged, found = grid.merged_rows(table), list[list[Element]]()
    for _, _, row in grid.rows(table):
        if row not in merged:
            found.append([])
        found[-1].append(row)
    return found


def _cells(rows: Sequence[Element]) -> Iterator[Element]:
    return (cell for row in rows for _, _, cell in grid.cells(row))


def _is_header(row: Element) -> bool:
    return nodes.parent_of(row).tag == TABLE + "table-header-rows"


def _unpaired_tail(steps: list[_Step]) -> list[_Step]:
    start = len(steps)
    while start and not (steps[start - 1].old and steps[start - 1].new):
        start -= 1
    return steps[start:]
