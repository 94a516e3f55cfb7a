"""The list of a spreadsheet's tracked changes, whose records refer to one another by name."""

from collections.abc import Iterator

from apostil.pipelines.document.a1 import Address, Area
from apostil.pipelines.formats.odf.editing.nodes import parent_of
from apostil.pipelines.formats.odf.names import TABLE
from apostil.pipelines.formats.odf.ods.revisions import (
    CELL_ADDRESS,
    CONTENT_CHANGE,
    DELETION,
    ID,
    MOVEMENT,
    OLD_CELL,
    PREVIOUS,
    pending,
    set_address,
)
from apostil.pipelines.formats.package import Element

_LISTS = tuple(TABLE + name for name in ("dependencies", "deletions", "cut-offs"))
_SPANNED = TABLE + "multi-deletion-spanned"


class Records:
    """The pending changes, oldest first. Those that were settled earlier are forgotten at once."""

    def __init__(self, body: Element) -> None:
        self.all = dict.fromkeys(pending(body))
        self._holder = parent_of(next(iter(self.all)))
        every = self._holder.findall("*")
        self.age = {record: index for index, record in enumerate(every)}
        self._named = {name: record for record in every if (name := record.get(ID))}
        # By change to a cell: where a later record keeps what it put there, if that is gone again.
        self._keepers: dict[Element, Element] = {}
        for record in sorted(every, key=lambda one: one.tag == CONTENT_CHANGE):
            keeps = record.tag in {DELETION, MOVEMENT} and record in self.all
            for mention in _listed(record, "deletions") if keeps else record.iterchildren(PREVIOUS):
                if (earlier := self.named(mention)) is not None and earlier.tag == CONTENT_CHANGE:
                    self._keepers[earlier] = mention
        self._runs = [
            every[n : n + int(count)]
            for n, one in enumerate(every)
            if (count := one.get(_SPANNED, "")).isdecimal()
        ]
        for record in reversed(every):
            if record not in self.all:
                self.forget(record)

    def named(self, mention: Element | None) -> Element | None:
        return None if mention is None else self._named.get(mention.get(ID, ""))

    def taken_by(self, record: Element) -> list[Element]:
        """Returns the pending changes whose cells a deletion or movement removed altogether."""
        return self._pending(record, "deletions")

    def cut_by(self, record: Element) -> list[Element]:
        """Returns the pending insertions and movements of which a deletion removed an edge."""
        return self._pending(record, "cut-offs")

    def is_current(self, change: Element) -> bool:
        """Returns whether what a change put into a cell is still there."""
        return change not in self._keepers

    def is_in_sheet(self, change: Element) -> bool:
        """Returns false if a deletion or movement has since removed the cell of a change."""
        while (keeper := self._keepers.get(change)) is not None:
            if keeper.tag != PREVIOUS or self.age[parent_of(keeper)] <= self.age[change]:
                return False
            change = parent_of(keeper)
        return True

    def place_changes(self, element: Element, at: Address) -> None:
        """Gives an address element a new place, and so those of the earlier changes to its cell."""
        change: Element | None = parent_of(element)
        while change is not None and change.tag == CONTENT_CHANGE:
            set_address(change.find(CELL_ADDRESS), at.sheet, Area(*at.position * 2))
            change = self.earlier(change)

    def earlier(self, change: Element) -> Element | None:
        """Returns the pending change to the same cell before this one."""
        found = self.named(change.find(PREVIOUS))
        is_earlier = found is not None and found in self.all and self.age[found] < self.age[change]
        return found if is_earlier else None

    def withdraw(self, change: Element) -> None:
        """Forgets a change that is not current, so that the later record goes back to what it replaced."""
        keeper, old = self._keepers[change], change.find(f"{PREVIOUS}/{OLD_CELL}")
        if (held := keeper.find(OLD_CELL)) is not None and old is not None:
            keeper.replace(held, old)
        self.forget(change)

    def forget(self, record: Element) -> None:
        """Takes a record off the list, and leaves the cells as they are."""
        earlier = self.named(record.find(PREVIOUS))
        earlier = earlier if earlier is not None and earlier.getparent() is not None else None
        if (keeper := self._keepers.pop(record, None)) is None:
            self._keepers.pop(record if earlier is None else earlier, None)
        elif earlier is not None:
            keeper.set(ID, earlier.get(ID, ""))
            self._keepers[earlier] = keeper
        else:
            keeper.attrib.pop(ID, None)
            if keeper.tag != PREVIOUS and (address := record.find(CELL_ADDRESS)) is not None:
                keeper.insert(0, address)
        self.all.pop(record, None)
        if record.getparent() is not None:
            self._holder.remove(record)

    def forget_with_taken(self, record: Element) -> None:
        """Forgets a record, and the changes to the cells that it removed for good."""
        change: Element | None
        for change in [one for one in self.taken_by(record) if one.tag != DELETION]:
            while change is not None:
                earlier = self.earlier(change)
                self.forget(change)
                change = earlier
        self.forget(record)

    def revive(self, record: Element) -> None:
        """Forgets a deletion or movement whose cells are back, with the changes to them."""
        for change in self.taken_by(record):
            if (keeper := self._keepers.get(change)) is not None and keeper.tag != PREVIOUS:
                del self._keepers[change]
        self.forget(record)

    def finish(self) -> None:
        """Removes all mention of the records that are gone."""
        for run in self._runs:
            if run and not all(record in self.all for record in run):
                run[0].attrib.pop(_SPANNED)
        for listing in [one for record in self.all for one in record.iterchildren(*_LISTS)]:
            for mention in list(listing):
                is_unnamed_cell = not mention.get(ID) and mention.find(OLD_CELL) is not None
                if not is_unnamed_cell and self.named(mention) not in self.all:
                    listing.remove(mention)
            if not len(listing):
                parent_of(listing).remove(listing)

    def lost_cells(self, record: Element) -> Iterator[tuple[Element, Element]]:
        """Yields the address and the content of each cell that a deletion or movement removed."""
        for lost in _listed(record, "deletions"):
            change = self.named(lost)
            address = (lost if change is None else change).find(CELL_ADDRESS)
            if (cell := lost.find(OLD_CELL)) is not None and address is not None:
                yield address, cell

    def _pending(self, record: Element, listing: str) -> list[Element]:
        found = map(self.named, _listed(record, listing))
        return [one for one in found if one is not None and one in self.all]


def _listed(record: Element, listing: str) -> Iterator[Element]:
    return record.iterfind(f"{TABLE}{listing}/*")
