"""Removes the stored results that changed cells have outdated: of formulas and of charts."""

import copy
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product

from apostil.pipelines.document import Document
from apostil.pipelines.document.a1 import Address, Area, Position
from apostil.pipelines.errors import Unreadable
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.file import CONTENT
from apostil.pipelines.formats.odf.names import DRAW, HREF, OFFICE, TABLE
from apostil.pipelines.formats.odf.ods import cells
from apostil.pipelines.formats.odf.ods.formulas import excel_formula
from apostil.pipelines.formats.odf.ods.reader import ParsedBook
from apostil.pipelines.formats.odf.ods.references import Holder, Reference, holders
from apostil.pipelines.formats.odf.ods.sheets import Sheet, cells_at
from apostil.pipelines.formats.package import Element, Package, serialize
from apostil.pipelines.formats.spreadsheet import retyping
from apostil.pipelines.formats.spreadsheet.dependants import Dependants

_NAMED = TABLE + "named-range", TABLE + "named-expression", TABLE + "database-range"
_MAX_ARRAY = 1_000_000  # cells


def defined_names(body: Element) -> Iterator[tuple[str, str]]:
    """Yields each name with its meaning, as a formula in A1 notation."""
    for named in body.iter(*_NAMED):
        address = named.get(TABLE + "cell-range-address") or named.get(TABLE + "target-range-address")
        formula = f"of:=[{address}]" if address else named.get(TABLE + "expression", "")
        yield named.get(TABLE + "name", ""), excel_formula(formula)


def pivot_areas(body: Element, attribute: str) -> Iterator[Reference]:
    """Yields the areas that pivot tables fill, or those that they are made from."""
    for element in body.iterfind(f"{TABLE}data-pilot-tables//*[@{TABLE}{attribute}]"):
        yield from Holder(element, TABLE + attribute).references()


def _charts(package: Package) -> dict[str, Element]:
    """Returns a tree of each embedded chart, by its folder."""
    found = {}
    for name in (name for name in package.names if name.endswith(f"/{CONTENT}")):
        with suppress(Unreadable):  # reading has warned of it
            if (root := package.xml(name)).find(f"{OFFICE}body/{OFFICE}chart") is not None:
                found[name.removesuffix(f"/{CONTENT}")] = copy.deepcopy(root)
    return found


class Results:
    """The stored results of a spreadsheet."""

    def __init__(self, document: Document[object], book: ParsedBook, sheets: Sequence[Sheet]) -> None:
        self._document, self._book, self._sheets = document, book, sheets
        self._charts: dict[str, Element] = {}  # the stale ones, by folder
        self._uncalculated = 0
        self._has_stale_pivots = False

    @property
    def stale_charts(self) -> list[Element]:
        return list(self._charts.values())

    def drop(self, changed: Collection[Address], *, everything: bool) -> None:
        """Removes the results that depend on the changed cells, or else all."""
        book, sheets = self._book, self._sheets
        everything = everything or not book.is_whole
        arrays = {Address(n, *area.corner): area for n, sheet in enumerate(sheets) for area in sheet.arrays}
        dependants = Dependants(self._document, changed, defined_names(book.file.body), (), arrays)
        indexes = {sheet.name: index for index, sheet in enumerate(sheets)}

        def is_stale(references: Iterable[Reference]) -> bool:
            own = ((indexes[sheet], area) for sheet, area, _ in references if sheet in indexes)
            return any(everything or dependants.touches(*one) for one in own)

        outdated = {at: area for at, area in arrays.items() if everything or at in dependants.stale}
        members = {Address(at.sheet, *one) for at, area in outdated.items() for one in _members(area)}
        found = cells_at(sheets, members if everything else {*members, *dependants.stale, *changed})
        stale = {cell for at, cell in found.items() if at in members or cell.get(cells.FORMULA)}
        if everything:
            book.folds.unfold_all()
            stale.update(book.file.body.iterfind(f".//{names.CELL}[@{cells.FORMULA}]"))
        for cell in stale:
            cells.drop_value(cell)
            self._uncalculated += bool(cell.get(cells.FORMULA))
        self._has_stale_pivots = is_stale(pivot_areas(book.file.body, "cell-range-address"))
        self._charts = {
            folder: root
            for folder, root in _charts(book.file.package).items()
            if is_stale(one for holder in holders(root) for one in holder.references())
        }

    def parts(self) -> dict[str, bytes | None]:
        """Returns the stale charts without their copies of the cells, and `None` for their pictures."""
        parts: dict[str, bytes | None] = {}
        for folder, root in self._charts.items():
            for table in root.findall(f".//{TABLE}table"):
                next(table.iterancestors()).remove(table)
            parts |= {f"{folder}/{CONTENT}": serialize(root), f"ObjectReplacements/{folder}": None}
        if parts:
            self._book.folds.unfold_all()
            for image in list(self._book.file.body.iter(DRAW + "image")):
                if image.get(HREF, "").removeprefix("./") in parts:
                    next(image.iterancestors()).remove(image)
        return parts

    def warnings(self) -> list[str]:
        counts = {
            retyping.UNCALCULATED: self._uncalculated,
            "Charts that show changed cells ({}) are filled when the copy is opened.": len(self._charts),
            "Pivot tables over changed cells keep their figures until refreshed.": self._has_stale_pivots,
        }
        return [warning.format(count) for warning, count in counts.items() if count]


def _members(area: Area) -> Iterator[Position]:
    rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
    return product(rows, columns) if len(rows) * len(columns) <= _MAX_ARRAY else iter([area.corner])
