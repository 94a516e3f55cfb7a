"""Accepts and rejects the tracked changes of a spreadsheet."""

from collections.abc import Iterator, Mapping, Sequence

from apostil.pipelines.document.a1 import Address
from apostil.pipelines.document.changes import Accept, Reject
from apostil.pipelines.formats.odf.names import TABLE
from apostil.pipelines.formats.odf.ods.cell_styles import CellStyles
from apostil.pipelines.formats.odf.ods.layout import Inexact, Layout
from apostil.pipelines.formats.odf.ods.reader import ParsedBook
from apostil.pipelines.formats.odf.ods.records import Records
from apostil.pipelines.formats.odf.ods.restoring import is_array, restore
from apostil.pipelines.formats.odf.ods.revisions import (
    CONTENT_CHANGE,
    DELETION,
    INSERTION,
    MOVEMENT,
    OLD_CELL,
    PREVIOUS,
    area_of,
    pending,
)
from apostil.pipelines.formats.odf.ods.sheets import Sheet
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.spreadsheet.retyping import FixedArea

_KEY = "TrackedChangesProtectionKey"
_LOCKED = "The spreadsheet's tracked changes are protected by a password."
_ACROSS: dict[str | None, str] = {"row": "column", "column": "row"}
_CROSSING = "The sheet has deletions of both rows and columns. Accept them together, or settle them in Calc."
_UNFORMATTED = "The file does not record how deleted cells looked, so they look like their neighbours."


class Unsettled(Exception):
    """Some changes turned out not to be possible, once the trees were changed in part."""

    def __init__(self, reasons: Mapping[int, str]) -> None:
        self.reasons = reasons  # by the key that the change was planned under


class Settlement:
    """Collects what is to be accepted and rejected. Then come `settle_cells` and `settle_layout`, in turn."""

    def __init__(self, book: ParsedBook, sheets: Sequence[Sheet], styles: CellStyles) -> None:
        self._book, self._sheets, self._styles = book, sheets, styles
        self._accepted: dict[Element, bool] = {}  # by record
        self._keys: dict[Element, int] = {}
        holder = book.file.body.find(TABLE + "tracked-changes")
        self._is_locked = holder is not None and bool(
            holder.get(TABLE + "protection-key") or book.file.has_setting(_KEY)
        )

    def plan(self, key: int, change: Accept | Reject) -> str:
        """Takes a change and returns any remark for its outcome, or raises `Unwritable`."""
        accept = isinstance(change, Accept)
        records = [self._book.revisions[name].change for name in change.revisions]
        if self._is_locked:
            raise Unwritable(_LOCKED)
        if any(self._accepted.get(record, accept) != accept for record in records):
            raise Unwritable("A cell's old and new content are one change. Accept or reject them together.")
        for record in () if accept else records:
            self._check_rejection(record)
        self._accepted |= dict.fromkeys(records, accept)
        self._keys |= dict.fromkeys(records, key)
        return _UNFORMATTED * (not accept and any(record.tag == DELETION for record in records))

    def fixed_areas(self) -> Iterator[FixedArea]:
        """Yields the cells in which a direct change would be lost, or be taken for another's."""
        for index, sheet in enumerate(self._sheets if self._is_locked else ()):
            yield index, sheet.whole, _LOCKED
        changes = pending(self._book.file.body)
        superseded = {
            one.get(TABLE + "id") for record in changes for one in record.iterfind(f"{TABLE}deletions/*")
        }
        superseded |= {one.get(TABLE + "id") for record in changes for one in record.iterchildren(PREVIOUS)}
        for record in (one for one in changes if one.get(TABLE + "id", "") not in superseded):
            if record.tag == CONTENT_CHANGE and not self._accepted.get(record):
                yield *area_of(record), "The cell has a pending change. Accept that too, or settle it first."
            elif record.tag in {INSERTION, MOVEMENT} and self._accepted.get(record) is False:
                yield *area_of(record), "The cell goes with a change that is rejected."

    def settle_cells(self) -> set[Address]:
        """Settles the changes to what cells hold, and returns the cells that change by that."""
        if not self._accepted:
            return set()
        records = self._records = Records(self._book.file.body)
        restored: dict[Address, Element | None] = {}
        for change in reversed([one for one in records.all if one.tag == CONTENT_CHANGE]):
            if (accept := self._accepted.get(change)) is None:
                continue
            if accept and (earlier := records.earlier(change)) is not None:
                self._accepted[earlier] = True  # nothing of it is left to reject
            if not accept and not records.is_current(change):
                records.withdraw(change)
                continue
            if not accept:
                sheet, area = area_of(change)
                restored[Address(sheet, *area.corner)] = change.find(f"{PREVIOUS}/{OLD_CELL}")
            records.forget(change)
        restore(self._sheets, self._styles, restored)
        return set(restored)

    @property
    def moves_cells(self) -> bool:
        """Whether a change to rows, columns or sheets, or a movement, is rejected."""
        return any(not accept and record.tag != CONTENT_CHANGE for record, accept in self._accepted.items())

    def settle_layout(self, charts: Sequence[Element]) -> None:
        """Settles all other changes, or raises `Unsettled`. References follow, those of the charts too."""
        if not self._accepted:
            return
        records = self._records
        own = {record: accept for record, accept in self._accepted.items() if record in records.all}
        self._check_crossings(own)
        if self.moves_cells:
            rejected = {record for record, accept in own.items() if not accept}
            try:
                Layout(self._book, self._sheets, self._styles, records, charts).reject(rejected)
            except Inexact as inexact:
                raise Unsettled(
                    {self._keys[one]: reason for one, reason in inexact.reasons.items()}
                ) from None
        for record in [one for one, accept in own.items() if accept]:
            records.forget_with_taken(record)
        records.finish()

    def _check_crossings(self, own: Mapping[Element, bool]) -> None:
        """Refuses to forget a deletion that lies across a pending one, whose cells could not be placed."""
        kinds = {
            one: (area_of(one)[0], one.get(TABLE + "type"))
            for one in self._records.all
            if one.tag == DELETION
        }
        staying = {kind for one, kind in kinds.items() if one not in own}
        crossing = [
            one
            for one, (sheet, kind) in kinds.items()
            if own.get(one) and (sheet, _ACROSS.get(kind)) in staying
        ]
        if crossing:
            raise Unsettled({self._keys[one]: _CROSSING for one in crossing})

    def _check_rejection(self, record: Element) -> None:
        sheet, area = area_of(record)
        if sheet >= len(self._sheets) or (record.tag == DELETION and record.get(TABLE + "type") == "table"):
            raise Unwritable("A deleted sheet cannot be brought back.")
        if self._sheets[sheet].is_protected:
            raise Unwritable(f"The sheet {self._sheets[sheet].name} is protected.")
        whole = self._sheets[sheet].whole
        if not (whole.holds(*area.corner) and whole.holds(area.bottom, area.right)):
            raise Unwritable("The file records a change beyond the edge of a sheet.")
        in_array = record.tag == CONTENT_CHANGE and any(
            one.holds(*area.corner) and one[:2] != one[2:] for one in self._sheets[sheet].arrays
        )
        if in_array or any(map(is_array, record.iter(OLD_CELL))):
            raise Unwritable("A change is to a formula that fills several cells. Reject it in Calc.")
