"""A workbook's tables, whose parts repeat the cells of their header and totals rows."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from apostil.pipelines.document import Document
from apostil.pipelines.document.a1 import Address
from apostil.pipelines.formats.elements import detach, ensured, integer
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.spreadsheet.dependants import NamedTable
from apostil.pipelines.formats.spreadsheet.tokens import tokens
from apostil.pipelines.formats.spreadsheet.typed_values import Typed
from apostil.pipelines.formats.xlsx.markup import area_named, shown, stored
from apostil.pipelines.formats.xlsx.workbook import Workbook

_MAX_NAME = 255
_FORMULAS = [
    "{*}" + name
    for name in (
        "f",
        "formula",
        "formula1",
        "formula2",
        "definedName",
        "calculatedColumnFormula",
        "totalsRowFormula",
    )
]
_BRACKETED = re.compile(r"\[((?:'.|[^]['])+)\]")


class _Column(NamedTuple):
    """The column that a header or totals cell belongs to."""

    table: NamedTable
    part: str
    number: int  # from 0
    is_header: bool


class NamedTables:
    """Reads a workbook's tables, and changes them along with their cells."""

    def __init__(self, document: Document[Workbook], package: WorkingCopy) -> None:
        self._document, self._book, self._package = document, document.source, package
        self.tables: list[NamedTable] = []
        self._columns: dict[Address, _Column] = {}
        self._renamed: dict[str, dict[str, str]] = defaultdict(dict)  # by table and old name, in lower case
        for sheet in self._book.sheets:
            for part in (link.part for link in sheet.links if link.kind == "table"):
                self._add(sheet.index, part, package.xml(part))

    def _add(self, sheet: int, part: str, root: Element) -> None:
        names = [shown(column.get("name", "")) for column in root.iter("{*}tableColumn")]
        area = area_named(root.get("ref"))
        self.tables.append(table := NamedTable(root.get("displayName", ""), sheet, area, names))
        for row, is_header, count in (
            (area.bottom, False, integer(root.get("totalsRowCount"))),
            (area.top, True, integer(root.get("headerRowCount"), 1)),
        ):
            for number in range(len(names) if count else 0):
                self._columns[Address(sheet, row, area.left + number)] = _Column(
                    table, part, number, is_header
                )

    def is_header(self, address: Address) -> bool:
        return address in self._columns and self._columns[address].is_header

    def follow(self, address: Address, typed: Typed, formula: str) -> None:
        """Makes a table agree with a cell's new content, or raises `Unwritable` and changes nothing."""
        if not (column := self._columns.get(address)):
            return
        if column.is_header:
            self._rename(column, typed)
            return
        if typed.kind not in {"text", "formula", "empty"}:
            raise Unwritable("A table's totals row holds only labels and formulas.")
        entry = self._entry(column)
        for name in ("totalsRowLabel", "totalsRowFunction"):
            entry.attrib.pop(name, None)
        detach(own := ensured(entry, "totalsRowFormula"))
        if typed.kind == "text":
            entry.set("totalsRowLabel", _attribute(typed.text))
        elif formula:
            entry.set("totalsRowFunction", "custom")
            entry.insert(len(entry.findall("{*}calculatedColumnFormula")), own)
            own.text = formula

    def _rename(self, column: _Column, typed: Typed) -> None:
        table, old = column.table, column.table.columns[column.number].lower()
        renamed = self._renamed[table.name.lower()]
        others = {name.lower() for name in (*table.columns, *renamed.values())} - {old}
        if typed.kind != "text" or len(typed.text) > _MAX_NAME or typed.text.lower() in others:
            raise Unwritable(
                f"A header of the table {table.name} must be a text that none of its others has."
            )
        if old in self._named_loosely:
            raise Unwritable(
                "A formula names this column in a way that cannot be followed. Rename it in Excel."
            )
        renamed[old] = typed.text
        self._entry(column).set("name", _attribute(typed.text))

    def _entry(self, column: _Column) -> Element:
        return list(self._package.edit(column.part).iter("{*}tableColumn"))[column.number]

    @cached_property
    def _named_loosely(self) -> set[str]:
        """The columns that formulas name without their table, or inside a text as for `INDIRECT`."""
        formulas = {
            block.cell.formula for block in self._document.blocks if block.cell and block.cell.formula
        }
        formulas |= {name.text or "" for name in self._book.defined_names}
        rests = ("".join(t[0] for t in tokens(text) if not t["columns"]) for text in formulas if "[" in text)
        return {name for rest in rests for name in NamedTable.named_in(rest)}

    def finish(self) -> None:
        """Gives renamed columns their new names in all the formulas of the workbook."""
        if not any(self._renamed.values()):
            return
        parts = [self._book.part, *(sheet.part for sheet in self._book.sheets)]
        for part in parts + [
            link.part for sheet in self._book.sheets for link in sheet.links if link.kind == "table"
        ]:
            for element in (
                self._package.xml(part).iter(_FORMULAS) if b"[" in self._package.read(part) else ()
            ):
                if (
                    element.text
                    and "[" in element.text
                    and (text := self._with_new_names(element.text)) != element.text
                ):
                    element.text = text
                    self._package.edit(part)

    def _with_new_names(self, formula: str) -> str:
        pieces = []
        for token in tokens(formula):
            renamed = self._renamed.get(token["name"].lower()) if token["columns"] else None
            pieces.append(
                token[0].removesuffix(token["columns"]) + _respelled(token["columns"], renamed)
                if renamed
                else token[0]
            )
        return "".join(pieces)


def _respelled(specifier: str, renamed: dict[str, str]) -> str:
    def new(found: re.Match[str]) -> str:
        name = renamed.get(NamedTable.named_in(shown(found[0]))[0])
        return found[0] if name is None else "[" + re.sub(r"([]['#@])", r"'\1", stored(name)) + "]"

    return _BRACKETED.sub(new, specifier)


def _attribute(text: str) -> str:
    """Returns a cell's text as a table's part stores it."""
    return stored(text).replace("\n", "_x000a_").replace("\t", "_x0009_")
