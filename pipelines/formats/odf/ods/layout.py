"""Rejects tracked changes to the layout of a spreadsheet: rows, columns, sheets and moved cells.

A record does not say what a change did to the formulas around it. Where that cannot be told, it is refused.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import product

from apostil.pipelines.document.a1 import Address, Area
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.editing.nodes import parent_of
from apostil.pipelines.formats.odf.names import DRAW, TABLE, P
from apostil.pipelines.formats.odf.ods import cells, lines
from apostil.pipelines.formats.odf.ods.cell_styles import CellStyles
from apostil.pipelines.formats.odf.ods.line_changes import LineChanges
from apostil.pipelines.formats.odf.ods.reader import ParsedBook
from apostil.pipelines.formats.odf.ods.records import Records
from apostil.pipelines.formats.odf.ods.references import BASES, Holder, Reference, holders
from apostil.pipelines.formats.odf.ods.restoring import restore
from apostil.pipelines.formats.odf.ods.revisions import (
    CELL_ADDRESS,
    CONTENT_CHANGE,
    DELETION,
    MOVEMENT,
    OLD_CELL,
    address,
    area_of,
    set_address,
)
from apostil.pipelines.formats.odf.ods.sheets import Sheet, cells_at
from apostil.pipelines.formats.package import Element

_SOURCE, _TARGET = TABLE + "source-range-address", TABLE + "target-range-address"
_IN_CALC = " Reject the change in Calc, and check the formulas."
_MAX_LINES = 100_000
_MAX_MOVED = 100_000  # cells


class Inexact(Exception):
    """Some changes cannot be rejected exactly."""

    def __init__(self, reasons: dict[Element, str]) -> None:
        self.reasons = reasons  # by record


class Layout:
    """The sheets of a spreadsheet, with all that refers to their cells."""

    def __init__(
        self,
        book: ParsedBook,
        sheets: Sequence[Sheet],
        styles: CellStyles,
        records: Records,
        charts: Sequence[Element],
    ) -> None:
        book.folds.unfold_all()
        self._body, self._sheets, self._styles, self._records = book.file.body, sheets, styles, records
        self._roots = [book.file.root, *charts]
        self._indexes = {sheet.name: index for index, sheet in enumerate(sheets)}
        self._refused: dict[Element, str] = {}

    def reject(self, rejected: Collection[Element]) -> None:
        """Takes back these changes, or raises `Inexact`."""
        in_order = [record for record in self._records.all if record in rejected]
        gone = {area_of(one).sheet: one for one in in_order if one.get(TABLE + "type") == "table"}
        for record in list(self._records.all):
            if area_of(record).sheet in gone:
                self._records.forget(record)
        for record in reversed(in_order):
            if record.tag == MOVEMENT and record in self._records.all:
                self._move_back(record)
        by_axis: dict[tuple[int, bool], list[Element]] = defaultdict(list)
        for record in self._records.all:
            if (kind := record.get(TABLE + "type")) in {"row", "column"}:
                by_axis[area_of(record).sheet, kind == "row"].append(record)
        self._changes: dict[int, list[LineChanges]] = defaultdict(list)
        for (sheet, of_rows), own in by_axis.items():
            extents = (lines.Shift(of_rows=of_rows).extent(area_of(one).area) for one in own)
            if sum(last - first + 1 for first, last in extents) > _MAX_LINES:
                reason = f"The sheet has changes to more than {_MAX_LINES:,} rows." + _IN_CALC
                self._refused |= {one: reason for one in own if one in rejected}
            elif any(record in rejected for record in own):
                self._changes[sheet].append(LineChanges(self._records, own, rejected, of_rows=of_rows))
        self._check(gone)
        if self._refused:
            raise Inexact(self._refused)
        self._shift()
        self._remove_sheets(sorted(gone))

    def _move_back(self, record: Element) -> None:
        (from_sheet, source), (sheet, target) = address(record.find(_SOURCE)), area_of(record)
        down, right = source.top - target.top, source.left - target.left
        places = [(from_sheet, source), (sheet, target)]
        if (
            from_sheet >= len(self._sheets)
            or target.moved(down, right) != source
            or self._is_entangled(record, places)
        ):
            self._refused[record] = "The moved cells have been moved, split or deleted since." + _IN_CALC
            return
        pairs = {
            Address(sheet, row, column): Address(from_sheet, row + down, column + right)
            for row, column in product(
                range(target.top, target.bottom + 1), range(target.left, target.right + 1)
            )
        }
        found = cells_at(self._sheets, [*pairs, *pairs.values()])
        if any(_is_filled(found[at]) for at in pairs.values() if at not in pairs):
            self._refused[record] = "The cells from which others were moved have been filled since."
        elif any(
            _lies_in(reference, self._sheets[n].name, area)
            for reference in self._all_needed()
            for n, area in places
        ):
            self._refused[record] = "Formulas refer to the moved cells." + _IN_CALC
        if record in self._refused:
            return
        held = {pairs[at]: _taken_from(found[at]) for at in pairs}
        for at, moved in held.items():
            cells.empty(found[at])
            found[at].attrib.update(moved.attrib)
            found[at].extend(list(moved))
        lost = {
            Address(sheet, *address(at).area.corner): cell for at, cell in self._records.lost_cells(record)
        }
        for change in self._records.all:
            at = Address(area_of(change).sheet, *area_of(change).area.corner)
            if change.tag == CONTENT_CHANGE and at in pairs and self._records.is_in_sheet(change):
                set_address(change.find(CELL_ADDRESS), pairs[at].sheet, Area(*pairs[at].position * 2))
        restore(self._sheets, self._styles, lost)
        self._records.revive(record)

    def _is_entangled(self, record: Element, places: list[tuple[int, Area]]) -> bool:
        """Returns whether a movement's cells are more than can be moved one by one, or were changed later."""
        if any((a.bottom - a.top + 1) * (a.right - a.left + 1) > _MAX_MOVED for _, a in places):
            return True
        others = [(n, area) for n, _ in places for area in (*self._sheets[n].merged, *self._sheets[n].arrays)]
        for other in (one for one in self._records.all if one is not record):
            sheet, area = area_of(other)
            if other.tag == DELETION:
                others.append((sheet, self._sheets[min(sheet, len(self._sheets) - 1)].whole))
            elif other.tag == MOVEMENT and self._records.age[other] > self._records.age[record]:
                others += [(sheet, area), address(other.find(_SOURCE))]
        return any(n == m and _overlap(one, other) for n, one in places for m, other in others)

    def _all_needed(self) -> Iterator[Reference]:
        return (one for holder, _ in self._needed() for one in holder.references())

    def _needed(self) -> Iterator[tuple[Holder, Address | None]]:
        """Yields the formulas, names and charts, which figures depend on; a cell's with its place."""
        for index, sheet in enumerate(self._sheets):
            for row, _, element in grid.rows(sheet.table):
                for column, _, cell in grid.cells(element):
                    if cell.get(cells.FORMULA):
                        yield Holder(cell, cells.FORMULA), Address(index, row, column)
        for change in (one for one in self._records.all if one.tag == CONTENT_CHANGE):
            index, area = area_of(change)
            yield from (
                (Holder(old, cells.FORMULA), Address(index, *area.corner)) for old in change.iter(OLD_CELL)
            )
        for root in (*self._body.iter(TABLE + "named-expressions"), *self._roots[1:]):
            yield from ((holder, None) for holder in holders(root) if holder.name not in BASES)

    def _check(self, gone: dict[int, Element]) -> None:
        """Notes each change whose rejection would break a reference, or leave one that may be wrong."""
        every = [one for changes in self._changes.values() for one in changes]
        for holder, at in self._needed():
            if at and (at.sheet in gone or self._removes(at)):
                continue
            if "#REF!" in holder.value:
                reason = "A formula has a broken reference, which may have been to the deleted cells."
                self._refused |= {record: reason + _IN_CALC for one in every for record in one.restored}
            for reference in holder.references():
                self._check_reference(reference, at, gone)
        if len(gone) == len(self._sheets):
            self._refused |= dict.fromkeys(gone.values(), "The spreadsheet would be left with no sheet.")
        for index, changes in self._changes.items():
            self._check_sheet(index, changes)

    def _check_reference(self, reference: Reference, at: Address | None, gone: dict[int, Element]) -> None:
        ends = [self._indexes.get(name, -1) for name in (reference.sheet, reference.last_sheet)]
        self._refused |= {gone[n]: "A formula, name or chart refers to the sheet." for n in ends if n in gone}
        for changes in self._changes.get(ends[0], ()) if ends[0] == ends[1] else ():
            own = changes.shift.extent(Area(*at.position * 2))[0] if at and at.sheet == ends[0] else 0
            for record in changes.bordering(reference.area, own):
                self._refused[record] = (
                    "A range ends beside the deleted cells, and may have held them." + _IN_CALC
                )
            for record in changes.removing(reference.area):
                self._refused[record] = "A formula, name or chart refers to the inserted cells."

    def _check_sheet(self, index: int, every: list[LineChanges]) -> None:
        sheet = self._sheets[index]
        has_shapes = any(lines.held_in(sheet, [changes.shift for changes in every], DRAW + "*"))
        deletions = [one for one in self._records.all if one.tag == DELETION and area_of(one).sheet == index]
        both_ways = len({one.get(TABLE + "type") for one in deletions}) > 1
        moved = any(one.tag == MOVEMENT for one in self._records.all)
        for changes in every:
            reason = ""
            if any(map(changes.shift.splits, (*sheet.merged, *sheet.arrays))):
                reason = "The change is inside merged cells, or inside those that one formula fills."
            elif has_shapes and changes.shift.removed:
                reason = "A picture or shape is anchored to the inserted cells."
            elif changes.restored and (both_ways or moved):
                reason = "The deleted cells may have been moved, or deleted with both their row and column."
            elif not changes.is_exact(sheet.name):
                reason = "The file does not record all that the deleted cells referred to."
            self._refused |= dict.fromkeys(changes.rejected if reason else (), reason + _IN_CALC)

    def _removes(self, at: Address) -> bool:
        area = Area(*at.position * 2)
        return any(one.shift.removes(*one.shift.extent(area)) for one in self._changes.get(at.sheet, ()))

    def _moved(self, sheet: int, area: Area) -> Area:
        for changes in self._changes.get(sheet, ()):
            area = changes.shift.area(area)
        return area

    def _shift(self) -> None:
        records, every = self._records, [(n, one) for n, own in self._changes.items() for one in own]
        for change in [one for one in records.all if one.tag == CONTENT_CHANGE]:
            sheet, area = area_of(change)
            if records.is_in_sheet(change) and self._removes(Address(sheet, *area.corner)):
                records.forget(change)
        lost = [one for sheet, changes in every for one in self._lost_cells(sheet, changes)]
        own = {cell for _, _, cell in lost}
        rewritten = [
            (holder, holder.rewritten(self._moved_reference))
            for root in self._roots
            for holder in holders(root)
            if holder.element not in own
        ]
        for holder, value in rewritten:
            holder.element.set(holder.name, value)
        for element in self._body.iterfind(f"{TABLE}tracked-changes//*"):
            if element.tag in {CELL_ADDRESS, _SOURCE, _TARGET}:
                set_address(element, (old := address(element)).sheet, self._moved(*old))
        for index in self._changes:
            self._shift_sheet(index, self._changes[index])
        for at, element, _ in lost:  # the changes to those cells stay pending
            records.place_changes(element, at)
        restore(self._sheets, self._styles, {at: cell for at, _, cell in lost})
        for _, changes in every:
            changes.update_records()

    def _moved_reference(self, reference: Reference) -> Area:
        is_flat = reference.sheet == reference.last_sheet
        return (
            self._moved(self._indexes.get(reference.sheet, -1), reference.area) if is_flat else reference.area
        )

    def _lost_cells(self, sheet: int, changes: LineChanges) -> Iterator[tuple[Address, Element, Element]]:
        """Yields each deleted cell's new place, recorded address and content, with its references moved."""
        shift, others = changes.shift, [one.shift for one in self._changes[sheet] if one is not changes]
        for record, line in changes.restored.items():
            for at, cell in self._records.lost_cells(record):
                area = address(at).area
                if any(other.removes(*other.extent(area)) for other in others):
                    continue
                former = changes.former_line(cell)

                def move(reference: Reference, former: int = former, line: int = line) -> Area:
                    moved = self._moved_reference(reference)
                    is_beside = reference.sheet == self._sheets[sheet].name and shift.extent(
                        reference.area
                    ) == (former, former)
                    return shift.on_lines(moved, line, line) if is_beside else moved

                if cell.get(cells.FORMULA):
                    cell.set(cells.FORMULA, Holder(cell, cells.FORMULA).rewritten(move))
                yield Address(sheet, *shift.on_lines(self._moved(sheet, area), line, line).corner), at, cell

    def _shift_sheet(self, index: int, every: list[LineChanges]) -> None:
        """Removes and adds the lines. A note on a cell that goes passes to the one that takes its place."""
        sheet = self._sheets[index]
        held = lines.held_in(sheet, [changes.shift for changes in every], names.ANNOTATION)
        notes = [
            (self._moved(index, Area(row, column, row, column)).corner, note) for row, column, note in held
        ]
        for changes in every:
            changes.shift.apply(sheet)
        found = sheet.cells(position for position, _ in notes)
        for position, note in notes:
            if (earlier := found[position].find(names.ANNOTATION)) is None:
                found[position].insert(0, note)
            else:
                earlier.extend([earlier.makeelement(P), *note.findall(P)])

    def _remove_sheets(self, gone: list[int]) -> None:
        for index in gone:
            parent_of(self._sheets[index].table).remove(self._sheets[index].table)
        for element in self._body.iterfind(f"{TABLE}tracked-changes//*") if gone else ():
            own = (
                ["position"]
                if element.get(TABLE + "type") == "table"
                else ["table", "start-table", "end-table"]
            )
            for name in (TABLE + one for one in own):
                if (value := element.get(name, "")).isdecimal():
                    element.set(name, str(int(value) - sum(index < int(value) for index in gone)))


def _is_filled(cell: Element) -> bool:
    return bool(len(cell) or cell.get(cells.TYPE) or cell.get(cells.FORMULA))


def _taken_from(cell: Element) -> Element:
    """Returns an element with a cell's content, note and style, and leaves the cell empty."""
    held = cell.makeelement(cell.tag, cell.attrib)
    held.extend(list(cell))
    cells.empty(cell)
    return held


def _overlap(one: Area, other: Area) -> bool:
    return (
        one.top <= other.bottom
        and other.top <= one.bottom
        and one.left <= other.right
        and other.left <= one.right
    )


def _lies_in(reference: Reference, sheet: str, area: Area) -> bool:
    """Returns whether a reference has a corner in an area, and so may have followed it when it moved."""
    corners = reference.area.corner, (reference.area.bottom, reference.area.right)
    return reference.sheet == sheet and any(area.holds(*corner) for corner in corners)
