"""Finds the stored results that depend on changed cells: through references, names, tables and other sheets.

Where that cannot be told without calculating, as for `INDIRECT`, a result counts as dependent.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from apostil.pipelines.document import Document
from apostil.pipelines.document.a1 import Address, Area
from apostil.pipelines.formats.spreadsheet.functions import plain_name
from apostil.pipelines.formats.spreadsheet.tokens import Token, sheet_names, tokens

_MAX_ARRAY = 1_000_000  # cells that are followed one by one; a larger array counts as its whole sheet
_READ_ANYWHERE = {"INDIRECT", "OFFSET", "CELL", "TABLE", "EVALUATE"}
_STRETCHING = {"SUMIF", "AVERAGEIF", "LOOKUP"}  # they extend one range to the size of another
_RELATIVE = re.compile(r"(?<![$A-Za-z])[A-Za-z]|(?<![$0-9])[0-9]")
_COLUMN_NAME = re.compile(r"\[((?:'.|[^]['])+)\]")
Node = Address | str  # a formula's cell, or a defined name in lower case


class NamedTable(NamedTuple):
    """A table that formulas can name, as in `Sales[Net]`."""

    name: str
    sheet: int
    area: Area  # with its header and totals
    columns: Sequence[str]

    @staticmethod
    def named_in(specifier: str) -> list[str]:
        """Returns the columns and the items such as "#all" in what follows a table's name, in lower case."""
        return [re.sub("'(.)", r"\1", name).lower() for name in _COLUMN_NAME.findall(specifier)]

    def cells(self, specifier: str, row: int | None) -> Area:
        """Returns an area that holds all that a formula in this row names with the specifier."""
        named, columns = self.named_in(specifier), [name.lower() for name in self.columns]
        offsets = [columns.index(name) for name in named if name in columns] or [0, len(columns) - 1]
        top, bottom = (row, row) if row and "#this row" in named else (self.area.top, self.area.bottom)
        return Area(top, self.area.left + min(offsets), bottom, self.area.left + max(offsets))


class _Precedents(NamedTuple):
    """What one formula reads."""

    areas: list[tuple[int, Area]]  # each with its sheet
    names: list[str]
    unknown: bool  # it may read any cell


class Dependants:
    """The formulas of a workbook that depend on some changed cells, which `stale` lists.

    `names` pairs each defined name with its formula; one name may have several. `arrays` gives, by its first
    cell, all the cells that an array formula fills, and those of `spilling` may come to fill more.
    """

    def __init__(
        self,
        document: Document[object],
        changed: Collection[Address],
        names: Iterable[tuple[str, str]] = (),
        tables: Iterable[NamedTable] = (),
        arrays: Mapping[Address, Area] | None = None,
        spilling: Collection[Address] = (),
    ) -> None:
        self._sheets = {part.name.lower(): index for index, part in enumerate(document.parts)}
        self._tables = {table.name.lower(): table for table in tables}
        self._readers: dict[int, _AreaIndex] = defaultdict(_AreaIndex)  # by sheet
        self._name_readers: dict[str, list[Node]] = defaultdict(list)
        self._pending: list[Node] = [*changed]
        self._reached: set[Node] = set()
        self._whole_sheets: set[int] = set()
        for name, formula in names:
            self._register(name.lower(), formula)
        formulas = {
            Address(cell.table, cell.row, cell.column): cell.formula
            for block in document.blocks
            if (cell := block.cell) and cell.formula
        }
        for address, formula in formulas.items():
            self._register(address, formula)
        self._spread(arrays or {}, spilling)
        # The formulas, and the other cells of their arrays; never a changed cell.
        self.stale = {node for node in self._reached if isinstance(node, Address)}.difference(changed)
        self._rows: dict[int, dict[int, list[int]]] = defaultdict(dict)  # by sheet and column, in order
        for sheet, row, column in sorted([*self.stale, *changed]):
            self._rows[sheet].setdefault(column, []).append(row)

    def reaches(self, formula: str) -> bool:
        """Returns whether a formula in no cell, such as a chart's range, depends on a changed cell."""
        areas, names, unknown = self._precedents(formula, None)
        return unknown or any(name in self._reached for name in names) or any(self.touches(*a) for a in areas)

    def touches(self, sheet: int, area: Area) -> bool:
        """Returns whether the area holds a changed cell or a stale one."""
        return sheet in self._whole_sheets or any(
            area.left <= column <= area.right
            and bisect_left(rows, area.top) < bisect_left(rows, area.bottom + 1)
            for column, rows in self._rows[sheet].items()
        )

    def _register(self, node: Node, formula: str) -> None:
        areas, names, unknown = self._precedents(formula, node if isinstance(node, Address) else None)
        if unknown:
            self._pending.append(node)
        for sheet, area in areas:
            self._readers[sheet].add(area, node)
        for name in names:
            self._name_readers[name].append(node)

    def _spread(self, arrays: Mapping[Address, Area], spilling: Collection[Address]) -> None:
        pending, reached = self._pending, self._reached
        while pending:
            if (node := pending.pop()) in reached:
                continue
            reached.add(node)
            if isinstance(node, str):
                pending += self._name_readers.pop(node, ())
                continue
            pending += self._readers[node.sheet].take(node.row, node.column)
            if area := arrays.get(node):
                rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
                if len(rows) * len(columns) <= _MAX_ARRAY:
                    pending += (Address(node.sheet, *position) for position in product(rows, columns))
                if len(rows) * len(columns) > _MAX_ARRAY or node in spilling:
                    self._whole_sheets.add(node.sheet)
                    pending += self._readers[node.sheet].take_all()

    def _precedents(self, formula: str, cell: Address | None) -> _Precedents:
        areas: list[tuple[int, Area]] = []
        names: list[str] = []
        unknown, stretches = False, 0
        for token in tokens(formula):
            match token.lastgroup:
                case "area":
                    # Outside a cell, a relative reference depends on where it is used.
                    unknown |= not cell and not (token["sheet"] and not _RELATIVE.search(token["area"]))
                    areas += (
                        (sheet, Area.referenced(token["area"])) for sheet in self._sheets_of(token, cell)
                    )
                case "name" | "columns" if table := self._tables.get(token["name"].lower()):
                    areas.append(
                        (table.sheet, table.cells(token["columns"] or "", cell.row if cell else None))
                    )
                case "name":
                    names.append(token["name"].lower())
                case "function":
                    unknown |= (function := plain_name(token["function"])) in _READ_ANYWHERE
                    stretches += function in _STRETCHING
                case (
                    "columns" | "sign"
                ):  # a colon spans the cells between two results; a quote begins a label
                    unknown |= token[0] in {":", "[", "'"} or bool(token["columns"])
        if stretches and areas:
            areas = _stretched(areas, stretches)
        return _Precedents(areas, names, unknown or bool(stretches and names))

    def _sheets_of(self, token: Token, cell: Address | None) -> range:
        """Returns the sheets that a reference is to; none in another workbook."""
        if not token["sheet"]:
            return range(cell.sheet, cell.sheet + 1) if cell else range(0)
        ends = [self._sheets[name] for name in sheet_names(token) if name in self._sheets]
        return range(min(ends), max(ends) + 1) if ends else range(0)


def _stretched(areas: list[tuple[int, Area]], calls: int) -> list[tuple[int, Area]]:
    """Returns the areas at the size of the largest, unless each call already has two of that size."""
    sizes = [(area.bottom - area.top, area.right - area.left) for _, area in areas]
    down, across = map(max, zip(*sizes, strict=True))
    if sizes.count((down, across)) >= 2 * calls:
        return areas
    return [(sheet, Area(area.top, area.left, area.top + down, area.left + across)) for sheet, area in areas]


class _AreaIndex:
    """The formulas that read each area of one sheet, to be found by any cell in it.

    An area is cut into tiles whose sides are powers of two, so that a look-up need not search.
    """

    def __init__(self) -> None:
        self._readers: dict[Area, list[Node]] = {}
        self._tiles: dict[tuple[int, int], dict[tuple[int, int], list[Area]]] = defaultdict(dict)  # by size

    def add(self, area: Area, reader: Node) -> None:
        if area not in self._readers:
            self._readers[area] = []
            for (height, row), (width, column) in product(
                _cut(area.top, area.bottom), _cut(area.left, area.right)
            ):
                self._tiles[height, width].setdefault((row, column), []).append(area)
        self._readers[area].append(reader)

    def take(self, row: int, column: int) -> Iterator[Node]:
        """Yields the formulas that read a cell, and forgets their areas."""
        for (height, width), tiles in self._tiles.items():
            for area in tiles.pop(((row - 1) >> height, (column - 1) >> width), ()):
                yield from self._readers.pop(area, ())

    def take_all(self) -> Iterator[Node]:
        while self._readers:
            yield from self._readers.popitem()[1]


def _cut(first: int, last: int) -> Iterator[tuple[int, int]]:
    """Yields aligned runs that make up these rows or columns: log2 of the length, and the index."""
    start, end, power = first - 1, last, 0
    while start < end:
        if start & 1:
            yield power, start
        if end & 1:
            yield power, end - 1
        start, end, power = (start + 1) >> 1, end >> 1, power + 1
