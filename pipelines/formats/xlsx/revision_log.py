"""The tracked changes of a shared workbook: to cells, rows and columns.

Excel logs each change at the address that it had then, so later insertions, deletions and moves are replayed
over it. LibreOffice logs the address that it has now. A cell's change counts only if the cell bears it out.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Block, Revision, RevisionKind, RevisionSubject, Span, revision_id
from apostil.pipelines.document.a1 import Area, Position, references
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.elements import child, is_true, iso_date, local_name
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.xlsx.markup import Bulk, shown, string_in
from apostil.pipelines.formats.xlsx.rows import Rows, attributes
from apostil.pipelines.formats.xlsx.sheet import Sheet, position_of
from apostil.pipelines.formats.xlsx.workbook import Workbook

_MAX_STEPS = 2_000_000  # of replaying, and of finding the cells in inserted rows and columns


@dataclass
class _Entry:
    """One logged change."""

    element: Element
    author: str
    date: str
    pending: bool
    area: Area | None  # where it is now; None once that is deleted or overwritten


class Log(NamedTuple):
    """What was read of a workbook's revision log."""

    revisions: tuple[Revision, ...] = ()
    unread: int = 0  # pending changes of other kinds, or whose place is not certain


def read_log(book: Workbook, blocks: Sequence[Block]) -> Log:
    """Returns the changes that nobody has accepted or rejected yet."""
    if not (headers := opc.related(book.package, book.part, "revisionHeaders")):
        return Log()
    by_sheet: dict[str | None, list[_Entry]] = defaultdict(list)
    for entry in _entries(book.package, headers[0]):
        by_sheet[entry.element.get("sId") or entry.element.get("sheetId")].append(entry)
    final = any(
        b">LibreOffice" in book.package.read(p) for p in opc.related(book.package, "", "extended-properties")
    )
    found: list[Revision] = []
    unread = sum(entry.pending for entries in by_sheet.values() for entry in entries)
    for sheet in book.sheets:
        entries = by_sheet.get(sheet.id, [])
        shifts = sum(local_name(entry.element) != "rcc" for entry in entries)
        if entries and shifts * (len(entries) + len(sheet.blocks)) <= _MAX_STEPS:
            if not final:
                _replay(entries)
            for count, revisions in _SheetLog(book, sheet, blocks).revisions(entries):
                unread -= count
                found += revisions
    found.sort(key=lambda revision: revision.spans[:1])
    return Log(tuple(replace(revision, id=revision_id(n)) for n, revision in enumerate(found)), unread)


def _entries(package: Package, part: str) -> Iterator[_Entry]:
    root, logs = package.xml(part), {link.id: link.part for link in opc.links(package, part)}
    reviewed = {entry.get("rId") for entry in root.iter("{*}reviewed")}
    for header in root.iterchildren("{*}header"):
        author, date = (
            shown(header.get("userName", "")),
            iso_date(header.get("dateTime", "").removesuffix("Z")),
        )
        log = next((logs.pop(link) for link in header.values() if link in logs), None)
        for element in (
            package.xml(log).iterchildren("{*}rcc", "{*}rrc", "{*}rm", "{*}ris", "{*}rsnm") if log else ()
        ):
            undoes = is_true(element.get("ra")) or is_true(element.get("ua"))
            new = child(element, "nc")
            area = _area(element.get("ref") if new is None else new.get("r"))
            yield _Entry(element, author, date, not undoes and element.get("rId") not in reviewed, area)


def _area(name: str | None) -> Area | None:
    return next((reference.area for reference in references(name or "")), None)


def _replay(entries: list[_Entry]) -> None:
    """Moves each change to where the later ones have put its cells."""
    for number, entry in enumerate(entries):
        if local_name(entry.element) in {"rrc", "rm"}:
            for earlier in entries[:number]:
                earlier.area = earlier.area and _shifted(earlier, earlier.area, entry)


def _shifted(entry: _Entry, area: Area, by: _Entry) -> Area | None:
    action, is_cell = by.element.get("action", ""), local_name(entry.element) == "rcc"
    if local_name(by.element) == "rm":
        source, target = _area(by.element.get("source")), _area(by.element.get("destination"))
        if not (is_cell and source and target):
            return area
        if source.holds(*area.corner) and by.element.get("sourceSheetId", "0") in {
            "0",
            by.element.get("sheetId"),
        }:
            return area.moved(target.top - source.top, target.left - source.left)
        return None if target.holds(*area.corner) else area
    axis = int(action.endswith("Col"))
    if not by.area or not (is_cell or entry.element.get("action", "")[-3:] == action[-3:]):
        return area
    first, count = by.area[axis], by.area[axis + 2] - by.area[axis] + 1
    if area[axis] < first:
        return area
    if action.startswith("delete"):
        if area[axis] < first + count and entry.element.get("action") != action:
            return None
        count = -min(count, area[axis] - first)
    return area.moved(count * (1 - axis), count * axis)


class _SheetLog:
    """Turns the changes of one sheet into revisions."""

    def __init__(self, book: Workbook, sheet: Sheet, blocks: Sequence[Block]) -> None:
        self._sheet, self._blocks, self._values = sheet, blocks, book.values
        rows = Rows(sheet, bulk := Bulk(book.package, sheet.part, "sheetData"))
        self._markup = {
            f"{letters}{digits}": markup
            for piece, _ in bulk.pieces("row")
            for letters, digits, markup, _, _ in rows.cells(piece)
        }

    def revisions(self, entries: list[_Entry]) -> Iterator[tuple[int, list[Revision]]]:
        """Yields how many pending changes are accounted for, and their revisions."""
        by_cell: dict[Position, list[_Entry]] = defaultdict(list)
        for entry in entries:
            if (name := local_name(entry.element)) == "rcc" and entry.area:
                by_cell[entry.area.corner].append(entry)
                if not entry.pending:
                    del by_cell[entry.area.corner]
            elif name == "rrc" and entry.area and entry.pending:
                yield 1, [self._line(entry, entry.area)]
        for position, changes in by_cell.items():
            if (revisions := self._cell(position, changes)) is not None:
                yield len(changes), revisions

    def _line(self, entry: _Entry, area: Area) -> Revision:
        """Returns the insertion or deletion of rows or columns."""
        action, blocks = entry.element.get("action", ""), self._blocks
        subject: RevisionSubject = "column" if action.endswith("Col") else "row"
        if action.startswith("delete"):
            gone = (self._text(child(change, "nc"), "") for change in entry.element.iterchildren("{*}rcc"))
            deleted = "\t".join(filter(None, gone))
            return Revision(
                "", "deleted", subject, self._near(area.corner), entry.author, entry.date, deleted
            )
        inside = (n for n in self._sheet.blocks if area.holds(*position_of(blocks[n])))
        spans = tuple(Span(n, 0, len(blocks[n].text)) for n in inside) or self._near(area.corner)
        return Revision("", "inserted", subject, spans, entry.author, entry.date)

    def _cell(self, position: Position, changes: list[_Entry]) -> list[Revision] | None:
        """Returns what one cell's changes did; None if it does not hold what the last of them put there."""
        index, markup = (
            self._sheet.block_at(self._blocks, position),
            self._markup.get(cell_name(*position), ""),
        )
        block, last = None if index is None else self._blocks[index], child(changes[-1].element, "nc")
        new = self._text(last, markup)
        if not (new.startswith("=") and block and block.cell and block.cell.formula) and new != (
            block.text if block else ""
        ):
            return None
        empty = self._near(position) if index is None else (Span(index, 0, 0),)
        subject: RevisionSubject = "cell" if index is None else "text"
        found = []

        def add(kind: RevisionKind, by: _Entry, spans: tuple[Span, ...], **text: str) -> None:
            found.append(Revision("", kind, subject, spans, by.author, by.date, blank=False, **text))

        if old := self._text(child(changes[0].element, "oc"), markup):
            add("deleted", changes[0], empty, deleted=old)
        for one, following in pairwise(changes):
            if passing := self._text(child(one.element, "nc"), markup):
                add("inserted", one, empty, withdrawn=passing)
                add("deleted", following, empty, withdrawn=passing)
        if index is not None:
            add("inserted", changes[-1], (Span(index, 0, len(self._blocks[index].text)),))
        return found

    def _text(self, cell: Element | None, markup: str) -> str:
        """Returns a logged cell's formula, or its value in the format of the cell with this markup."""
        if cell is None:
            return ""
        if formula := cell.findtext("{*}f"):
            return f"={shown(formula)}"
        inline = child(cell, "is")
        raw = escape(cell.findtext("{*}v", "") if inline is None else string_in(inline))
        kind = cell.get("t", "n") if cell.get("t", "n").isalpha() else "n"
        return raw and self._values.reader(f's="{attributes(markup).get("s", 0)}" t="{kind}"')(raw)[0]

    def _near(self, position: Position) -> tuple[Span, ...]:
        if not self._sheet.blocks:
            return ()
        index = self._sheet.block_near(self._blocks, position)
        return (Span(index, end := len(self._blocks[index].text), end),)
