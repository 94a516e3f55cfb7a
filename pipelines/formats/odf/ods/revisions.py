"""Reads the tracked changes of a spreadsheet.

They are one list, oldest first. Each has the address that its cells have now, and what they held before.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Block, Cell, Revision, RevisionKind, RevisionSubject, Span, revision_id
from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Area
from apostil.pipelines.document.cell_names import cell_name, column_letters
from apostil.pipelines.formats.odf.annotations import signature_of
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import CHANGE_INFO, TABLE, P
from apostil.pipelines.formats.odf.ods.cells import FORMULA, TYPE, stored_value
from apostil.pipelines.formats.odf.ods.formulas import excel_formula
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element

CONTENT_CHANGE, MOVEMENT = TABLE + "cell-content-change", TABLE + "movement"
INSERTION, DELETION = TABLE + "insertion", TABLE + "deletion"
ID, OLD_CELL = TABLE + "id", TABLE + "change-track-table-cell"
CELL_ADDRESS, PREVIOUS = TABLE + "cell-address", TABLE + "previous"
_LOST_CONTENT = TABLE + "cell-content-deletion"
_SUBJECTS: dict[str | None, RevisionSubject] = {"row": "row", "column": "column", "table": "sheet"}
_MAX_SPANS = 1_000  # of one change to a row, column or sheet


class Recorded(NamedTuple):
    """A revision, and the element that records it. A cell's new content is two revisions of one record."""

    revision: Revision
    change: Element


class SheetArea(NamedTuple):
    sheet: int
    area: Area


def pending(body: Element) -> list[Element]:
    """Returns the records of the changes that are neither accepted nor rejected."""
    changes = body.iterfind(f"{TABLE}tracked-changes/*")
    return [
        change
        for change in changes
        if change.tag in {CONTENT_CHANGE, MOVEMENT, INSERTION, DELETION}
        and change.get(TABLE + "acceptance-state", "pending") == "pending"
    ]


def area_of(change: Element) -> SheetArea:
    """Returns the cells that a change is to: for a movement its target, for a deletion what follows it."""
    if change.tag in {CONTENT_CHANGE, MOVEMENT}:
        name = "cell-address" if change.tag == CONTENT_CHANGE else "target-range-address"
        return address(change.find(TABLE + name))
    first, kind = number(change.get(TABLE + "position"), 0) + 1, change.get(TABLE + "type")
    last, sheet = (
        first + max(number(change.get(TABLE + "count")), 1) - 1,
        number(change.get(TABLE + "table"), 0),
    )
    if kind == "table":
        return SheetArea(first - 1, Area(1, 1, LAST_ROW, LAST_COLUMN))
    return SheetArea(
        sheet, Area(first, 1, last, LAST_COLUMN) if kind == "row" else Area(1, first, LAST_ROW, last)
    )


def address(element: Element | None) -> SheetArea:
    """Returns the cell or the range that an address element names."""

    def at(side: str, name: str) -> int:
        return (
            0
            if element is None
            else number(element.get(TABLE + name) or element.get(f"{TABLE}{side}-{name}"), 0)
        )

    corners = (at(side, name) + 1 for side in ("start", "end") for name in ("row", "column"))
    return SheetArea(at("start", "table"), Area(*corners))


def set_address(element: Element | None, sheet: int, area: Area) -> None:
    """Makes an address element name another cell or range."""
    corners = {"start-": area.corner, "end-": area[2:]} if area[:2] != area[2:] else {"": area.corner}
    if element is not None:
        element.attrib.clear()
        for side, (row, column) in corners.items():
            numbers = {"column": column - 1, "row": row - 1, "table": sheet}
            element.attrib.update({TABLE + side + name: str(value) for name, value in numbers.items()})


class RevisionReader:
    """Gives the changes their blocks, sheet by sheet."""

    def __init__(self, body: Element, inline: Inline) -> None:
        self._inline, self._found = inline, list[Recorded]()
        self._by_sheet: dict[int, list[tuple[Area, Element, Element]]] = defaultdict(list)
        changes, last = pending(body), len(body.findall(TABLE + "table")) - 1
        # By the name of a change: the cell element with the content that it gave, if that is gone again.
        self._superseded: dict[str | None, Element | None] = {}
        # By the name of a change: the deletion that took its cell, and whose place it shares.
        removed = {lost.get(ID): c for c in changes for lost in c.iter(_LOST_CONTENT) if c.tag == DELETION}
        for change in changes:
            placed = removed.get(change.get(ID, ""), change)
            sheet, area = area_of(placed)
            self._by_sheet[min(sheet, last)].append((area, placed, change))
            for earlier in change.iter(PREVIOUS, _LOST_CONTENT):
                self._superseded[earlier.get(ID)] = earlier.find(OLD_CELL)
        self._superseded.pop(None, None)
        self._pending = {name: change for change in changes if (name := change.get(ID))}

    def read(
        self, sheet: int, prefix: str, blocks: list[Block], start: int, *, hidden: bool
    ) -> dict[int, Cell]:
        """Reads the changes to the sheet whose cells are the blocks from `start` on.

        A change to no filled cell gets a deleted block among those. Returns the cells of these, by block.
        """
        if not (changes := self._by_sheet.get(sheet)):
            return {}
        cells = [((b.cell.row, b.cell.column, 1), b) for b in blocks[start:] if b.cell]
        filled = [position for position, _ in cells]
        missing = {
            (*area.corner, 0, _name(change, area))
            for area, change, _ in changes
            if change.tag == DELETION or next(_inside(filled, area), None) is None
        }
        cells += (
            (key[:3], Block("", prefix + key[3], hidden=hidden, deleted=True)) for key in sorted(missing)
        )
        cells.sort(key=lambda cell: cell[0])
        blocks[start:] = [block for _, block in cells]
        positions = [position for position, _ in cells]
        gone = {block.location: n for n, block in enumerate(blocks[start:], start) if block.deleted}
        for area, placed, change in changes:
            own = [start + n for n in _inside(positions, area)] if placed.tag != DELETION else []
            spans = [Span(n, 0, len(blocks[n].text)) for n in own or [gone[prefix + _name(placed, area)]]]
            self._found += (Recorded(one, change) for one in self._revisions(change, tuple(spans)))
        return {n: Cell(sheet, *positions[n - start][:2]) for n in gone.values()}

    def finish(self) -> dict[str, Recorded]:
        """Returns the revisions by their ids."""
        ordered = sorted(self._found, key=lambda one: one.revision.spans[0].block)
        return {
            revision_id(n): Recorded(replace(one.revision, id=revision_id(n)), one.change)
            for n, one in enumerate(ordered)
        }

    def _revisions(self, change: Element, spans: tuple[Span, ...]) -> Iterator[Revision]:
        author, date = signature_of(change.find(CHANGE_INFO))
        name, subject = change.get(ID, ""), _SUBJECTS.get(change.get(TABLE + "type"), "cell")
        before = (Span(spans[0].block, 0, 0),)
        if change.tag == MOVEMENT:
            yield Revision("", "moved to", "cell", spans, author, date, move=name)
        elif change.tag != CONTENT_CHANGE:
            kind: RevisionKind = "inserted" if change.tag == INSERTION else "deleted"
            old = "\t".join(filter(None, map(self._text, self._lost(change))))
            yield Revision("", kind, subject, spans, author, date, old if kind == "deleted" else "")
        else:
            previous = change.find(PREVIOUS)
            old = self._text(None if previous is None else previous.find(OLD_CELL))
            if old:
                withdrawn = previous is not None and previous.get(ID) in self._pending
                texts = ("", old) if withdrawn else (old, "")
                yield Revision("", "deleted", "text", before, author, date, *texts)
            if name in self._superseded:
                new = self._text(self._superseded[name])
                if new or not old:
                    yield Revision("", "inserted", "text", before, author, date, withdrawn=new)
            elif spans[0].end or not old:
                yield Revision("", "inserted", "text", spans, author, date)

    def _lost(self, deletion: Element) -> list[Element]:
        """Returns the cells that a deletion took, in their order on the sheet."""

        def place(cell: Element) -> SheetArea:
            lost = next(cell.iterancestors())
            return address(self._pending.get(lost.get(ID, ""), lost).find(CELL_ADDRESS))

        return sorted(deletion.iter(OLD_CELL), key=place)

    def _text(self, cell: Element | None) -> str:
        """Returns what a cell held: its formula, or else its text or value."""
        if cell is None:
            return ""
        if formula := cell.get(FORMULA):
            return excel_formula(formula)
        return "\n".join(map(self._inline.text, cell.iter(P))) or stored_value(cell, cell.get(TYPE)) or ""


def _inside(positions: list[tuple[int, int, int]], area: Area) -> Iterator[int]:
    """Yields the indexes of the filled cells in an area."""
    first, last = (
        bisect_left(positions, (*area.corner, 0)),
        bisect_left(positions, (area.bottom, area.right, 2)),
    )
    inside = (n for n in range(first, last) if positions[n][2] and area.left <= positions[n][1] <= area.right)
    yield from islice(inside, _MAX_SPANS)


def _name(change: Element, area: Area) -> str:
    """Returns the A1 name of a change's place."""
    match change.get(TABLE + "type"):
        case "row":
            return f"{area.top}:{area.bottom}"
        case "column":
            return f"{column_letters(area.left)}:{column_letters(area.right)}"
    return cell_name(*area.corner)
