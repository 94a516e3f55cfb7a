"""The rows and cells of one sheet as a tree, for changing them."""

from bisect import bisect_left

from apostil.pipelines.document.a1 import Formula, Position
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.formats.elements import add_child, child, detach, ensured, integer, is_true
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.xlsx.markup import area_named


class _Numbered:
    """The rows of a sheet or the cells of a row, by their number."""

    def __init__(self, parent: Element, name: str, numbered: dict[int, Element]) -> None:
        self.parent, self._name, self.elements, self._order = parent, name, numbered, sorted(numbered)

    def add(self, number: int, reference: str) -> Element:
        """Adds an element in its place among the others."""
        element, at = add_child(self.parent, self._name, r=reference), bisect_left(self._order, number)
        if at:
            self.elements[self._order[at - 1]].addnext(element)
        else:
            self.parent.insert(0, element)
        self._order.insert(at, number)
        self.elements[number] = element
        return element


class Grid:
    """A sheet's part in a working copy. It is saved only once something in it has changed."""

    def __init__(self, package: WorkingCopy, part: str) -> None:
        self._package, self._part, self._root = package, part, package.xml(part)
        data, rows, number = ensured(self._root, "sheetData"), {}, 0
        for row in data.iterchildren("{*}row"):
            row.set("r", str(number := integer(row.get("r"), number + 1)))
            rows[number] = row
        self._rows = _Numbered(data, "row", rows)
        self._cells: dict[int, _Numbered] = {}
        self._shared: dict[str | None, list[Element]] | None = None

    def find(self, row: int, column: int) -> Element | None:
        return self._row(row).elements.get(column) if row in self._rows.elements else None

    def style(self, row: int, column: int) -> int:
        """Returns a cell's style. One that the file leaves out has that of its row, or else of its column."""
        if (cell := self.find(row, column)) is not None:
            return integer(cell.get("s"))
        if (line := self._rows.elements.get(row)) is not None and is_true(line.get("customFormat")):
            return integer(line.get("s"))
        stated = (
            entry for columns in self._root.iterchildren("{*}cols") for entry in columns.iterchildren("*")
        )
        holding = (
            entry for entry in stated if integer(entry.get("min")) <= column <= integer(entry.get("max"))
        )
        return next((integer(entry.get("style")) for entry in holding), 0)

    def emptied(self, row: int, column: int) -> Element:
        """Returns a cell with nothing left but its style. Formulas that were copies of its own stay whole."""
        self._package.edit(self._part)
        if (cell := self.find(row, column)) is None:
            return self._added(row, column)
        if (formula := child(cell, "f")) is not None:
            if formula.get("t") == "shared" and formula.text:
                self._unshare(formula, (row, column))
            detach(formula)
        cell.attrib.pop("cm", None)
        _drop_value(cell)
        return cell

    def drop_result(self, row: int, column: int) -> bool:
        """Removes a formula's stored result, and returns whether it had one."""
        if (cell := self.find(row, column)) is None or child(cell, "v") is None:
            return False
        self._package.edit(self._part)
        _drop_value(cell)
        return True

    def _row(self, row: int) -> _Numbered:
        if row not in self._cells:
            cells, column = {}, 0
            for cell in self._rows.elements[row].iterchildren("{*}c"):
                column = area_named(name).left if (name := cell.get("r")) else column + 1
                cell.set("r", cell_name(row, column))
                cells[column] = cell
            self._cells[row] = _Numbered(self._rows.elements[row], "c", cells)
        return self._cells[row]

    def _added(self, row: int, column: int) -> Element:
        style = self.style(row, column)
        if row not in self._rows.elements:
            self._rows.add(row, str(row))
        cell = self._row(row).add(column, cell_name(row, column))
        self._row(row).parent.attrib.pop("spans", None)
        if style:
            cell.set("s", str(style))
        if (dimension := child(self._root, "dimension")) is not None:
            top, left, bottom, right = area_named(dimension.get("ref"))
            corners = (min(top, row), min(left, column)), (max(bottom, row), max(right, column))
            dimension.set("ref", ":".join(cell_name(*corner) for corner in corners))
        return cell

    def _unshare(self, first: Element, position: Position) -> None:
        """Spells out each copy of a shared formula, since only the first cell has its text."""
        if self._shared is None:
            self._shared = {}
            for formula in self._root.iter("{*}f"):
                self._shared.setdefault(formula.get("si"), []).append(formula)
        pattern = Formula(first.text or "", *position)
        for formula in self._shared.pop(first.get("si"), []):
            if (cell := formula.getparent()) is not None and (row := cell.getparent()) is not None:
                self._row(integer(row.get("r")))
                formula.text = formula.text or pattern.at(*area_named(cell.get("r")).corner)
                for name in ("t", "si", "ref"):
                    formula.attrib.pop(name, None)


def _drop_value(cell: Element) -> None:
    for value in list(cell.iterchildren("{*}v", "{*}is")):
        detach(value)
    for name in ("t", "vm"):
        cell.attrib.pop(name, None)
