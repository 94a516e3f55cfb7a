"""Inserts and deletes the rows of a slide's table. Merged cells grow and shrink with them."""

from collections.abc import Sequence
from copy import deepcopy

from apostil.pipelines.document.changes import Runs
from apostil.pipelines.formats.elements import detach, integer, is_true
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.pptx.runs import new_paragraph
from apostil.pipelines.formats.protocol import Unwritable


class TableEdits:
    """The changes to the rows of one table, by their index from 0 as it was read."""

    def __init__(self, part: str, frame: Element) -> None:
        self._part, self._frame = part, frame
        self.rows = frame.findall(".//{*}tr")
        self._has_header = any(is_true(entry.get("firstRow")) for entry in frame.iter("{*}tblPr"))
        self.deleted: set[int] = set()
        self._inserted: list[
            tuple[int, bool, Element]
        ] = []  # the gap above this index; whether `before`; the row

    @property
    def is_emptied(self) -> bool:
        return len(self.deleted) == len(self.rows) and not self._inserted

    def insert(self, line: int, cells: Sequence[Sequence[Runs]], like: int | None, *, before: bool) -> None:
        """Plans a row beside another. Under the header row, it looks like the one that follows."""
        under_header = self._has_header and not (line or before)
        gap = line + (not before)
        row = deepcopy(self.rows[min(line + under_header, len(self.rows) - 1) if like is None else like])
        below = _cells(self.rows[gap]) if gap < len(self.rows) else []
        texts = list(reversed(cells))
        for column, cell in enumerate(_cells(row)):
            merged = column < len(below) and is_true(below[column].get("vMerge"))
            _merge_like(cell, below[column] if merged else None)
            text = texts.pop() if texts and not is_true(cell.get("hMerge")) else ()
            if merged and any(run.text for runs in text for run in runs):
                raise Unwritable(
                    f"Column {column + 1} of the new row is inside merged cells. Leave it empty."
                )
            _fill(cell, text)
        if texts:
            raise Unwritable(f"The row has only {len(cells) - len(texts)} cells.")
        for extensions in row.findall("{*}extLst"):  # with an id that no other row may have
            detach(extensions)
        self._inserted.append((gap, before, row))

    def write(self, package: WorkingCopy) -> None:
        frame = package.counterpart(self._part, self._frame)
        if self.is_emptied:
            detach(frame)
            return
        rows = [package.counterpart(self._part, row) for row in self.rows]
        last = rows[-1]
        for gap, _, row in sorted(self._inserted, key=lambda entry: entry[:2]):
            if gap < len(rows):
                rows[gap].addprevious(row)
            else:
                last.addnext(row)
                last = row
        for line in sorted(self.deleted):
            _delete(rows[line])
        _count_spans(frame.findall(".//{*}tr"))
        if (size := frame.find("{*}xfrm/{*}ext")) is not None:
            gained = sum(integer(row.get("h")) for *_, row in self._inserted)
            lost = sum(integer(rows[line].get("h")) for line in self.deleted)
            size.set("cy", str(max(integer(size.get("cy")) + gained - lost, 0)))


def _cells(row: Element) -> list[Element]:
    return row.findall("{*}tc")


def _merge_like(cell: Element, below: Element | None) -> None:
    """Makes a new cell part of the merged cells that `below` is in, or of none that span rows."""
    for name in ("rowSpan", "vMerge", "id", *(() if below is None else ("gridSpan", "hMerge"))):
        cell.attrib.pop(name, None)
    if below is not None:
        cell.attrib.update({name: value for name, value in below.items() if name != "id"})


def _fill(cell: Element, text: Sequence[Runs]) -> None:
    if old := cell.findall("{*}txBody/{*}p"):
        for runs in text or [()]:
            old[0].addprevious(new_paragraph(old[0], runs))
        for paragraph in old:
            detach(paragraph)
    elif any(text):
        raise Unwritable("The row that the new one would look like has a cell that can hold no text.")


def _delete(row: Element) -> None:
    """Removes a row. Merged cells that begin in it begin in the next, with their text."""
    following = next(row.itersiblings("{*}tr"), None)
    for cell, below in zip(_cells(row), [] if following is None else _cells(following), strict=False):
        if is_true(below.get("vMerge")) and not is_true(cell.get("vMerge")):
            below.addprevious(cell)
            detach(below)
    detach(row)


def _count_spans(rows: list[Element]) -> None:
    covered: dict[int, int] = {}  # by column, how many merged cells lie right under the row
    for row in reversed(rows):
        for column, cell in enumerate(_cells(row)):
            if is_true(cell.get("vMerge")):
                covered[column] = covered.get(column, 0) + 1
            elif count := covered.pop(column, 0):
                cell.set("rowSpan", str(count + 1))
            else:
                cell.attrib.pop("rowSpan", None)
