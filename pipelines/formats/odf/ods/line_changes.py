"""Works out which rows or columns go and come when tracked insertions and deletions are rejected."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from apostil.pipelines.document.a1 import Area
from apostil.pipelines.formats.odf.names import TABLE
from apostil.pipelines.formats.odf.ods.cells import FORMULA
from apostil.pipelines.formats.odf.ods.lines import Shift
from apostil.pipelines.formats.odf.ods.records import Records
from apostil.pipelines.formats.odf.ods.references import Holder
from apostil.pipelines.formats.odf.ods.revisions import CELL_ADDRESS, DELETION, INSERTION, address, area_of
from apostil.pipelines.formats.package import Element


class LineChanges:
    """The pending changes to the rows of one sheet, or to its columns. A deletion is of one line."""

    def __init__(
        self, records: Records, changes: Sequence[Element], rejected: Collection[Element], *, of_rows: bool
    ) -> None:
        self._records, self.rejected = records, [one for one in changes if one in rejected]
        self._extents = {one: Shift(of_rows=of_rows).extent(area_of(one).area) for one in changes}
        self._insertions = [one for one in changes if one.tag == INSERTION]
        deletions = [one for one in changes if one.tag == DELETION]
        self._taken = {one: set(records.taken_by(one)) for one in deletions}
        self._emptied = {one for taken in self._taken.values() for one in taken if one.tag == INSERTION}
        self._inserted_by: dict[int, Element] = {}  # by line that is still there
        for one in (one for one in self._insertions if one not in self._emptied):
            first, last = self._extents[one]
            self._inserted_by |= dict.fromkeys(range(first, last + 1), one)
        self._sources = {one: self._source_of(one) for one in deletions}
        # A line that was inserted and then deleted does not come back if its insertion is rejected.
        self._void = [one for one in deletions if self._sources[one] in rejected]
        self._order = self._in_order([one for one in deletions if self._sources[one] not in rejected])
        coming = [one for one in self._order if one in rejected]
        going = (line for line, one in self._inserted_by.items() if one in rejected)
        self.shift = Shift(of_rows=of_rows, removed=going, gaps=map(self._gap, coming))
        # The line that each rejected deletion brings back.
        self.restored = {one: self.shift.kept_before(self._gap(one)) + n for n, one in enumerate(coming, 1)}
        self._coming = coming

    def bordering(self, area: Area, own_line: int) -> Iterator[Element]:
        """Yields the rejected deletions that may have taken an end of a range, for a formula in a line."""
        first, last = self.shift.extent(area)
        if area[:2] != area[2:] and not first == last == own_line and not self.shift.is_whole(area):
            for gap in (first, last + 1):
                yield from self._coming[
                    bisect_left(self.shift.gaps, gap) : bisect_right(self.shift.gaps, gap)
                ]

    def removing(self, area: Area) -> Iterator[Element]:
        """Yields a rejected insertion with which all of an area would go."""
        first, last = self.shift.extent(area)
        if self.shift.removes(first, last):
            yield self._inserted_by[first]

    def former_line(self, cell: Element) -> int:
        """Returns the line that the formula of a deleted cell counts as its own."""
        return next((self.shift.extent(one.area)[0] for one in Holder(cell, CELL_ADDRESS).references()), 0)

    def is_exact(self, sheet: str) -> bool:
        """Returns whether the records tell all about the lines that come back.

        A deleted formula's references to its own line, and to those before every deletion, are as they were.
        """
        first_gap = min(map(self._gap, self._taken), default=0)
        kept_empty = {
            one for deletion in self._order if deletion not in self.restored for one in self._taken[deletion]
        }
        for record in self.restored:
            if self._sources[record] in kept_empty or self._extents[record][0] != self._extents[record][1]:
                return False
            lost = list(self._records.lost_cells(record))
            if len({address(at) for at, _ in lost}) < len(lost):  # a line across this one was deleted too
                return False
            for _, cell in lost:
                holder, own = Holder(cell, FORMULA), self.former_line(cell)
                extents = (self.shift.extent(one.area) for one in holder.references() if one.sheet == sheet)
                if "#REF!" in holder.value or any(
                    one != (own, own) and one[1] >= first_gap for one in extents
                ):
                    return False
        return True

    def update_records(self) -> None:
        """Forgets the rejected changes, and gives the others their new positions."""
        lines: dict[Element | None, list[int]] = defaultdict(list)
        for line, insertion in self._inserted_by.items():
            lines[insertion].append(self.shift.line(line))
        for deletion, line in self.restored.items():
            lines[self._sources[deletion]].append(line)
        for insertion in self._insertions:
            own = lines[insertion] or [self.shift.line(self._extents[insertion][0])]
            insertion.set(TABLE + "position", str(min(own) - 1))
            insertion.set(TABLE + "count", str(max(own) - min(own) + 1))
        passed = 0
        for deletion in self._order:
            deletion.set(TABLE + "position", str(self.shift.kept_before(self._gap(deletion)) + passed))
            passed += deletion in self.restored
        for record in self._void:
            self._records.forget_with_taken(record)
        for record in self.rejected:
            self._records.revive(record)

    def _gap(self, deletion: Element) -> int:
        return self._extents[deletion][0]

    def _source_of(self, deletion: Element) -> Element | None:
        """Returns the pending insertion of the line that a deletion took."""
        age, gap = self._records.age, self._gap(deletion)
        found = [*self._records.cut_by(deletion), *self._taken[deletion]]
        for one in {self._inserted_by.get(gap - 1), self._inserted_by.get(gap)}:
            if (
                one is not None
                and self._extents[one][0] < gap <= self._extents[one][1]
                and age[one] < age[deletion]
            ):
                found.append(one)
        own = (one for one in found if one.tag == INSERTION and one in self._extents)
        return max(own, key=age.__getitem__, default=None)

    def _in_order(self, deletions: list[Element]) -> list[Element]:
        """Returns deletions as their lines stood. One that names another in its gap took a later line."""
        by_gap: dict[int, list[Element]] = defaultdict(list)
        for one in deletions:
            earlier = by_gap[self._gap(one)]
            named = (n for n in range(len(earlier), 0, -1) if earlier[n - 1] in self._taken[one])
            earlier.insert(next(named, 0), one)
        return [one for gap in sorted(by_gap) for one in by_gap[gap]]
