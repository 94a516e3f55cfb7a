"""The views that are lists: `outline`, `changes`, `comments`, `differences` and `formulas`.

Each takes the position to start at and a place, and does a bounded amount of work for one page.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct

from apostil.pipelines.document.a1 import Area
from apostil.pipelines.document.cell_names import sheet_reference
from apostil.pipelines.document.places import Place
from apostil.pipelines.views.differences import DifferenceEntry
from apostil.pipelines.views.formulas import FormulaRun, formula_runs, run_from
from apostil.pipelines.views.markup import ChangeEntry, CommentEntry
from apostil.pipelines.views.outline import OutlineEntry
from apostil.pipelines.views.stored import StoredDocument

Item = TypeVar("Item")
Entry = TypeVar("Entry")
_MAX_ENTRIES, _MAX_LOOKED_AT = 256, 4096  # for one page
_MAX_READ_DIRECTLY = 1500  # blocks of a place whose formulas are not taken from the index


class Listing(NamedTuple, Generic[Entry]):
    """The entries that a page can choose from."""

    entries: list[Entry]
    positions: list[int]  # where a page that begins with each would start
    following: int | None  # where the page after them all starts, if there is more to look at


class FormulaEntry(Struct, gc=False):
    """A formula, or a run of its copies, as the view shows it."""

    range: str
    formula: str
    value: str | None


class Hit(Struct, gc=False):
    """A block that matches, as the search view shows it."""

    block: str
    location: str
    text: str  # the part of it around the match


def outline(document: StoredDocument, place: Place | None, start: int) -> Listing[OutlineEntry]:
    """Lists the outline. That of a long document has its sub-clauses only at a place."""
    items = document.outline
    shown = _at(items, place, lambda item: item.start)
    return _listing(items, shown, start, lambda item: None if item.minor and not place else item.entry)


def changes(document: StoredDocument, place: Place | None, start: int) -> Listing[ChangeEntry]:
    """Lists the pending changes."""
    items = document.changes
    shown = _at(items, place, lambda item: item.index)
    return _listing(items, shown, start, lambda item: item if _has(document, place, item.index) else None)


def differences(document: StoredDocument, place: Place | None, start: int) -> Listing[DifferenceEntry]:
    """Lists the differences from an earlier version."""
    items = document.differences or ()
    shown = _at(items, place, lambda item: item.index)
    return _listing(items, shown, start, lambda item: item if _has(document, place, item.index) else None)


def comments(document: StoredDocument, place: Place | None, start: int) -> Listing[CommentEntry]:
    """Lists the comments, each with its replies after it."""
    items = document.threads
    shown = _at(items, place, lambda item: item.comment.block)
    return _listing(
        items, shown, start, lambda item: item.entry() if _has(document, place, item.comment.block) else None
    )


def formulas(document: StoredDocument, place: Place | None, start: int) -> Listing[FormulaEntry]:
    """Lists the formulas. A run of copies is one entry, cut down to the place."""
    area, places = place and place.area, document.places
    runs: Sequence[FormulaRun]
    if place and len(place.blocks) <= _MAX_READ_DIRECTLY:
        runs = formula_runs((index, document.blocks[index]) for index in places.indexes(place))
        shown = range(len(runs))
    else:
        runs = document.formulas
        # A run that begins above an area may reach into it.
        reach = (
            Place(range(places.part(place.part or 0).start, place.blocks.stop)) if place and area else place
        )
        shown = _at(runs, reach, lambda run: run.start)

    def entry(run: FormulaRun) -> FormulaEntry | None:
        own = run.area
        if area:
            own = Area(*map(max, own[:2], area[:2]), *map(min, own[2:], area[2:]))
            if own.top > own.bottom or own.left > own.right:
                return None
            if own.corner != run.area.corner:
                index = places.cells(run.sheet, own).blocks.start
                run = run_from(index, document.blocks[index], own)
        sheet = sheet_reference(document.tables[run.sheet].name)
        return FormulaEntry(f"{sheet}!{own.name}", run.formula, run.value)

    return _listing(runs, shown, start, entry)


def _at(items: Sequence[Item], place: Place | None, block_of: Callable[[Item], int]) -> range:
    """Returns the positions of the items at a place. They are in the order of their blocks."""
    if place is None:
        return range(len(items))
    return range(
        *(bisect_left(items, edge, key=block_of) for edge in (place.blocks.start, place.blocks.stop))
    )


def _has(document: StoredDocument, place: Place | None, index: int) -> bool:
    return place is None or place.area is None or place.has(document.blocks[index])


def _listing(
    items: Sequence[Item], shown: range, start: int, entry_of: Callable[[Item], Entry | None]
) -> Listing[Entry]:
    entries: list[Entry] = []
    positions: list[int] = []
    position = max(start, shown.start)
    stop = min(shown.stop, position + _MAX_LOOKED_AT)
    while position < stop and len(entries) < _MAX_ENTRIES:
        for item in items[position : min(position + _MAX_ENTRIES - len(entries), stop)]:
            if (entry := entry_of(item)) is not None:
                entries.append(entry)
                positions.append(position)
            position += 1
    return Listing(entries, positions, position if position < shown.stop else None)
