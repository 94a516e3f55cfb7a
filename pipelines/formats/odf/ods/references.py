"""Finds and rewrites the references to cells: in formulas, names, charts, conditions and anchors."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Area
from apostil.pipelines.document.cell_names import column_letters, column_number
from apostil.pipelines.formats.odf.names import TABLE
from apostil.pipelines.formats.odf.ods.formulas import unquoted
from apostil.pipelines.formats.package import Element

_END = r"(\$?(?:'(?:[^']|'')*+'|[^\s.:'\[\]]*+)\.)(\$?[A-Z]{1,3}(?![A-Z]))?(\$?[0-9]{1,7})?"
_ADDRESS = rf"{_END}(?::{_END})?"
_IN_LIST = re.compile(rf"(?<!\S){_ADDRESS}(?!\S)")
_IN_FORMULA = re.compile(rf'"[^"]*+"|(?<=\[){_ADDRESS}(?=\])')
_FORMULAS = ("}formula", "}expression", "}condition", "calcext:1.0}value")
_LISTS = ("address", "addresses", "-ranges", "-range", "}linked-cell")
BASES = TABLE + "base-cell-address", TABLE + "cell-address"  # from where relative references count


class Reference(NamedTuple):
    sheet: str
    area: Area
    last_sheet: str  # another than `sheet` in a range that runs through several


class Holder(NamedTuple):
    """An attribute that may hold references."""

    element: Element
    name: str

    @property
    def is_formula(self) -> bool:
        return self.name.endswith(_FORMULAS)

    @property
    def value(self) -> str:
        return self.element.get(self.name, "")

    def references(self) -> Iterator[Reference]:
        found = (self._reference(match) for match in self._pattern.finditer(self.value))
        return filter(None, found)

    def rewritten(self, move: Callable[[Reference], Area]) -> str:
        """Returns the value with each reference leading to the area that `move` gives for it."""

        def moved(match: re.Match[str]) -> str:
            if not (reference := self._reference(match)) or (area := move(reference)) == reference.area:
                return match[0]
            ends = zip((match.groups()[:3], match.groups()[3:]), (area[:2], area[2:]), strict=True)
            return ":".join(
                sheet + _like(letters, column_letters(column)) + _like(digits, str(row))
                for (sheet, letters, digits), (row, column) in ends
                if sheet
            )

        return self._pattern.sub(moved, self.value)

    @property
    def _pattern(self) -> re.Pattern[str]:
        return _IN_FORMULA if self.is_formula else _IN_LIST

    def _reference(self, match: re.Match[str]) -> Reference | None:
        sheet, left, top, last, right, bottom = ((one or "").lstrip("$") for one in match.groups())
        if not (left or top):
            return None
        area = Area(
            int(top or 1),
            column_number(left or "A"),
            int(bottom or top or LAST_ROW),
            column_number(right or left) if left else LAST_COLUMN,
        )
        name = unquoted(sheet[:-1]) or self._own_sheet()
        return Reference(name, area, unquoted(last[:-1]) or name)

    def _own_sheet(self) -> str:
        for name in BASES:
            if base := _IN_LIST.match(self.element.get(name, "")):
                return unquoted(base[1].lstrip("$")[:-1])
        return next(
            (table.get(TABLE + "name", "") for table in self.element.iterancestors(TABLE + "table")), ""
        )


def holders(root: Element) -> Iterator[Holder]:
    """Yields each attribute under a root that may hold references."""
    for element in root.iter("*"):
        for name in element.attrib:
            if name.endswith(_FORMULAS + _LISTS):
                yield Holder(element, name)


def _like(old: str | None, new: str) -> str:
    """Returns a row or column as absolute as the old one, and none for none."""
    return "$" * old.startswith("$") + new if old else ""
