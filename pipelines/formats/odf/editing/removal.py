"""Removes text, paragraphs and rows for good. The comments in them stay, where they were or nearby."""

from itertools import groupby

from apostil.pipelines.formats.odf import deletions, grid, names
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.lists import NESTING, container_of
from apostil.pipelines.formats.odf.editing.nodes import paragraph_of, parent_of
from apostil.pipelines.formats.odf.editing.paragraphs import ParagraphEditor, Survivor
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.names import ANNOTATION, ANNOTATION_END, TABLE, TEXT, H, P
from apostil.pipelines.formats.package import Element

_BLOCKS = TABLE + "table", names.ROW, TEXT + "section"


def discard(editor: ParagraphEditor, start: Element, end: Element, survivor: Survivor | None = None) -> None:
    """Removes two marks and all between them."""
    if in_one_container(start, end):
        for removed in editor.cut(start, end, survivor):
            nodes.insert_before(start, [*lasting(removed)])
        editor.remove(start)
        editor.remove(end)
    elif paragraph_of(start) is None and start.getparent() is end.getparent():
        while (block := end.getprevious()) is not None and block is not start:
            drop(editor, block)
        editor.remove(start)
        editor.remove(end)
    else:
        _discard_across(editor, start, end)


def in_one_container(start: Element, end: Element) -> bool:
    """Returns whether two marks are in paragraphs that could be joined."""
    first, last = paragraph_of(start), paragraph_of(end)
    return first is not None and last is not None and container_of(first) is container_of(last)


def lasting(removed: Element) -> list[Element]:
    """Takes out and returns what outlives an element: comments, and ends of ranges that reach outside it."""
    found = list(removed.iter(ANNOTATION, ANNOTATION_END, *nodes.PAIRED))
    loose = nodes.unpaired(mark for mark in found if mark.tag in nodes.PAIRED)
    return [nodes.taken_out(one) for one in found if one in loose or one.tag not in nodes.PAIRED]


def drop(editor: ParagraphEditor, block: Element) -> None:
    """Removes a paragraph, list, section, table, row or cell, and a table that has no row then."""
    editor.lists.survey()
    editor.file.note_change(block)
    if block.tag == names.ROW:
        grid.unmerge(block)
        while parent_of(block).tag in grid.ROW_HOLDERS and _is_only_row(block):
            block = parent_of(block)
    holder, kept = parent_of(block), lasting(block)
    if holder.tag not in grid.ROW_HOLDERS and not any(
        one is not block and next(one.iter(P, H), None) is not None and one.tag != names.TRACKED_CHANGES
        for one in holder.iterchildren("*")
    ):
        block.addnext(new(P))
    if kept and (following := _paragraph_after(block)) is not None:
        nodes.prepend(editor.open(following), [*kept])
    elif kept:
        inside = set(block.iter(P, H))
        *_, last = (one for one in deletions.paragraphs(nodes.story_of(block)) if one not in inside)
        nodes.append(editor.open(last), [*kept])
    holder.remove(block)


def _is_only_row(block: Element) -> bool:
    return all(one is block for one in parent_of(block).iterchildren(names.ROW, *grid.ROW_HOLDERS))


def _paragraph_after(block: Element) -> Element | None:
    later = (one for one in nodes.between(block, None) if not isinstance(one, str) and one.tag in {P, H})
    found = next(later, None)
    return found if found is not None and nodes.story_of(found) is nodes.story_of(block) else None


def _discard_across(editor: ParagraphEditor, start: Element, end: Element) -> None:
    """Removes a range that leads into or out of cells or sections, whose paragraphs cannot be joined."""
    around_end = set(end.iterancestors())
    inside = [one for one in nodes.between(start, end) if not isinstance(one, str)]
    whole = {one for one in inside if one.tag in _BLOCKS and one not in around_end}
    first, last = paragraph_of(start), paragraph_of(end)
    paragraphs = [] if first is None else [first]
    paragraphs += (one for one in inside if one.tag in {P, H} and whole.isdisjoint(one.iterancestors()))
    for block in reversed([one for one in inside if one in whole and whole.isdisjoint(one.iterancestors())]):
        drop(editor, block)
    if last is None and (following := end.getnext()) is not None and following.tag in {P, H, *NESTING}:
        last = next(following.iter(P, H), None)
    if last is not None and paragraph_of(end) is None:
        nodes.prepend(editor.open(last), [nodes.taken_out(end)])
        paragraphs.append(last)
    for _, group in groupby(paragraphs, container_of):
        ends = list(group)
        opening = start if ends[0] is first else new(names.CHANGE_START)
        closing = end if ends[-1] is last else new(names.CHANGE_END)
        if opening is not start:
            nodes.prepend(editor.open(ends[0]), [opening])
        if closing is not end:
            editor.open(ends[-1]).append(closing)
        discard(editor, opening, closing)
    for mark, paragraph in ((start, first), (end, last)):
        if paragraph is None:
            editor.remove(mark)
