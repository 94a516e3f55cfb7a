"""Accepts and rejects the tracked changes of a text document."""

from collections.abc import Mapping

from apostil.pipelines.formats.odf import deletions, grid, names
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.paragraphs import ParagraphEditor
from apostil.pipelines.formats.odf.editing.removal import discard, drop, lasting
from apostil.pipelines.formats.odf.editing.text import joins, styled
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.inline import CHANGES, FILLER
from apostil.pipelines.formats.odf.names import CHANGE, DELETION, FORMAT_CHANGE, INSERTION, STYLE_NAME
from apostil.pipelines.formats.odf.objects import AS_CHARACTER, anchor_of
from apostil.pipelines.formats.odf.odt.tracking import Region, Tracker
from apostil.pipelines.formats.package import Element

EARLIER_STYLE = names.LOEXT + "style-name"  # of a change of formatting; the standard does not record it


def settle(tracker: Tracker, accepted: Mapping[Element, bool], tracked: set[Element]) -> None:
    """Accepts or rejects each change in `accepted`. The regions of all others stay pending.

    `tracked` are the rows and cells that come or go with their text.
    """
    editor = tracker.editor
    going, staying, emptied, kept = [], [], dict[Element, None](), set[Element]()
    for region in tracker.regions:
        if not (decided := {one.tag: accepted[one] for one in region.changes if one in accepted}):
            continue
        around = [one for one in nodes.holders(region.start) if one in tracked] if tracked else []
        if decided.get(DELETION) is True or decided.get(INSERTION) is False:
            going.append(region)
            emptied |= dict.fromkeys(around)
            continue
        staying.append((region, decided))
        textual = [one in accepted for one in region.changes if one.tag != FORMAT_CHANGE]
        if around and textual and all(textual):
            if _has_text(region):
                kept.add(around[0])
            else:  # it may be all that kept a row there whose own change is settled
                emptied[around[0]] = None
    for region, decided in staying:
        if DELETION in decided and region.start.tag == CHANGE:
            _restore(editor, region)
    for region, decided in staying:
        if decided.get(FORMAT_CHANGE) is False:
            _unformat(editor, region)
        region.changes, region.record = [one for one in region.changes if one not in accepted], None
        if not region.changes:
            _remove_marks(editor, region)
    for region in sorted(going, key=lambda one: one.end is not None and joins(one.start, one.end)):
        _remove(editor, region)
    for element in kept:
        editor.new_styles.track(element, tracked=False)
    _remove_empty(editor, [element for element in emptied if element not in kept])


def _has_text(region: Region) -> bool:
    return region.end is None or nodes.has_content_between(region.start, region.end)


def _restore(editor: ParagraphEditor, region: Region) -> None:
    """Puts deleted text back between two marks."""
    deletion = region.change(DELETION)
    assert deletion is not None
    region.start.tag, region.end = names.CHANGE_START, new(names.CHANGE_END)
    nodes.insert_after(editor.open_at(region.start), [region.end])
    blocks = [one for one in deletion.iterchildren("*") if one.tag != names.CHANGE_INFO]
    editor.restore(region.start, region.end, blocks)


def _remove_marks(editor: ParagraphEditor, region: Region) -> None:
    if region.end is not None and region.start.tail == FILLER and region.start.getnext() is region.end:
        region.start.tail = None
    for one in () if region.end is None else _elements(region.start, region.end):
        if one.tail == FILLER and anchor_of(one) != AS_CHARACTER:
            one.tail = None
    for mark in (region.start, region.end):
        if mark is not None and mark.getparent() is not None:
            editor.remove(mark)


def _remove(editor: ParagraphEditor, region: Region) -> None:
    """Removes a region with its text."""
    deletion, start = region.change(DELETION), region.start
    region.changes = []
    if start.getparent() is None:
        return
    if region.end is not None and region.end.getparent() is not None:
        discard(editor, start, region.end, region.survivor)
        return
    if deletion is not None and nodes.paragraph_of(start) is not None:
        nodes.insert_before(editor.open_at(start), [*lasting(deletion)])
    editor.remove(start)


def _unformat(editor: ParagraphEditor, region: Region) -> None:
    """Gives text the style that its record names; with none, removes its direct formatting."""
    start, end, change = region.start, region.end, region.change(FORMAT_CHANGE)
    if end is None or change is None or start.getparent() is None or end.getparent() is None:
        return
    for mark in (start, end):
        if (paragraph := nodes.paragraph_of(mark)) is not None:
            spans = list(mark.iterancestors(names.SPAN))
            inside = [one for one in spans if nodes.paragraph_of(one) is paragraph]
            nodes.lift(editor.open_at(mark), nodes.parent_of(inside[-1] if inside else mark))
    styles, earlier = editor.file.styles_of(start), change.get(EARLIER_STYLE)
    for span in [one for one in _elements(start, end) if one.tag == names.SPAN]:
        direct = styles.automatic("text", span.get(STYLE_NAME))
        parent = None if direct is None else direct.get(names.STYLE + "parent-style-name")
        if parent and not earlier:
            span.set(STYLE_NAME, parent)
        elif earlier or direct is not None:
            nodes.replace(span, nodes.children(span))
    if earlier:
        _restyle(start, end, earlier)


def _elements(start: Element, end: Element) -> list[Element]:
    return [one for one in nodes.between(start, end) if not isinstance(one, str)]


def _restyle(start: Element, end: Element, style: str) -> None:
    """Puts all text between two marks into spans of a style."""
    holders, around_end = {names.P, names.H, names.LINK}, set(end.iterancestors())
    inside = _elements(start, end)
    for node in (start, *nodes.holders(start), *inside):
        if node.tail and node not in around_end and nodes.parent_of(node).tag in holders:
            text, node.tail = node.tail, None
            nodes.insert_after(node, styled([text], style))
    for node in inside:
        if node.tag in holders and node.text:
            text, node.text = node.text, None
            nodes.prepend(node, styled([text], style))
        elif node.tag not in {*holders, *nodes.UNSEEN} and nodes.parent_of(node).tag in holders:
            nodes.insert_before(node, [span := new(names.SPAN, {STYLE_NAME: style})])
            span.append(nodes.taken_out(node))


def _remove_empty(editor: ParagraphEditor, elements: list[Element]) -> None:
    """Removes the rows, and the whole columns of cells, in which neither text nor a change is left."""
    empty = []
    for element in elements:
        if next(element.iter(*CHANGES), None) is None:
            if any(map(nodes.has_content, deletions.paragraphs(element))):
                editor.new_styles.track(element, tracked=False)
            else:
                empty.append(element)
    cells = {one for one in empty if one.tag in grid.CELLS}
    for table in dict.fromkeys(grid.table_of(one) for one in empty if one in cells):
        _remove_columns(editor, table, cells)
    # Inner rows come first, and later ones before earlier, so that no comment is moved twice.
    rows = {one for one in empty if one not in cells}
    roots = editor.file.roots if rows else ()
    for row in reversed([one for root in roots for one in root.iter(names.ROW) if one in rows]):
        drop(editor, row)


def _remove_columns(editor: ParagraphEditor, table: Element, empty: set[Element]) -> None:
    by_row = [{column: cell for column, _, cell in grid.cells(row)} for _, _, row in grid.rows(table)]
    whole = [column for column in by_row[0] if all(cells.get(column) in empty for cells in by_row)]
    if len(whole) == len(by_row[0]):
        drop(editor, table)
        return
    for element in grid.single_out(grid.columns(table), whole, names.COLUMNS_REPEATED).values():
        nodes.parent_of(element).remove(element)
    for cells in by_row:
        for column, cell in cells.items():
            if column in whole:
                drop(editor, cell)
            elif cell in empty:
                editor.new_styles.track(cell, tracked=False)
