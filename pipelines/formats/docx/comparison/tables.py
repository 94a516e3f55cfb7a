"""Marks the differences between two tables: rows, columns, their formatting and what the cells hold."""

from collections import defaultdict
from collections.abc import Sequence

from apostil.pipelines.document.comparison.paragraphs import align
from apostil.pipelines.formats.docx.comparison.inline import CompareStories
from apostil.pipelines.formats.docx.comparison.objects import text_of
from apostil.pipelines.formats.docx.comparison.steps import Step, fill_gaps, pair, pairs_of, steps
from apostil.pipelines.formats.docx.comparison.story import Story
from apostil.pipelines.formats.package import Element

Cells = list[Element]


def compare_tables(story: Story, old: Element, new: Element, compare_cells: CompareStories) -> None:
    """Turns the new table into a redline."""
    tree = story.tree
    for name in ("tblPr", "tblGrid"):
        story.track(new, name, tree.child(old, name))
    ours, theirs = list(tree.members(old, "tr")), list(tree.members(new, "tr"))
    plan = _aligned([text_of(row) for row in ours], [text_of(row) for row in theirs])
    fill_gaps(story, plan, ours, theirs, new)
    shapes: dict[tuple[int, int], list[tuple[Cells, Cells, Element]]] = defaultdict(list)
    for step in plan:
        if step.paired:
            was, row = ours[step.old.start], theirs[step.new.start]
            for name in ("tblPrEx", "trPr"):
                story.track(row, name, tree.child(was, name))
            cells = list(tree.members(was, "tc")), list(tree.members(row, "tc"))
            shapes[len(cells[0]), len(cells[1])].append((*cells, row))
        else:
            story.mark([ours[n] for n in step.old], "del")
            story.mark([theirs[n] for n in step.new], "ins")
    for rows in shapes.values():
        columns = _columns([row[0] for row in rows], [row[1] for row in rows])
        for row_pair in rows:
            _compare_row(story, columns, *row_pair, compare_cells)


def _aligned(old: Sequence[str], new: Sequence[str]) -> list[Step]:
    return steps(pairs_of(align(old, new, moves=False, splits=False)), len(old), len(new))


def _columns(old: list[Cells], new: list[Cells]) -> list[Step]:
    """Returns which cells stand for which, in rows that all have as many. A new column is one in each."""
    counts = len(old[0]), len(new[0])
    plan = [Step(range(counts[0]), range(counts[1]), paired=False)]
    if counts[0] != counts[1]:
        texts = (["".join(map(text_of, column)) for column in zip(*rows, strict=True)] for rows in (old, new))
        plan = _aligned(*texts)
    return steps([pair(*cells) for step in plan for cells in zip(step.old, step.new, strict=False)], *counts)


def _compare_row(
    story: Story, columns: list[Step], old: Cells, new: Cells, row: Element, compare_cells: CompareStories
) -> None:
    tree = story.tree
    fill_gaps(story, columns, old, new, row)
    for step in columns:
        if step.paired:
            was, cell = old[step.old.start], new[step.new.start]
            story.track(cell, "tcPr", tree.child(was, "tcPr"))
            compare_cells(story, was, cell)
            continue
        for cells, own, name in ((old, step.old, "del"), (new, step.new, "ins")):
            for cell in cells[own.start : own.stop]:
                story.mark([cell], name)
                tree.ensured(cell, "tcPr").append(story.marker.revision(f"cell{name.title()}"))
