"""A1 notation: the names of cells, and formulas as they read when copied to another cell."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from apostil.pipelines.document.cell_names import cell_name, column_letters, column_number

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
Position = tuple[int, int]  # row and column, from 1

_AREA = re.compile(r"\$?([A-Za-z]{1,3})\$?([0-9]+)(?::\$?([A-Za-z]{1,3})\$?([0-9]+))?")
_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?[0-9]{1,7}"
# Texts, sheet names and table columns are matched so that nothing inside them is taken for a reference.
_REFERENCE = re.compile(
    rf"""(?<![\w.$])(?:(?P<sheet>'(?:[^']|''){{1,255}}+'|(?:\[\d+\])?[\w.]++)!)?"""
    rf"(?P<area>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(!\[])"
    r"""|"[^"]*+"|'[^']*+'|\[(?:'.|[^][])*+|\w++"""
)
_COORDINATE = re.compile(r"(?<![$A-Z])[A-Z]+|(?<![$0-9])[0-9]+")


class Address(NamedTuple):
    """A cell of a workbook."""

    sheet: int  # its index
    row: int = 1
    column: int = 1

    @property
    def position(self) -> Position:
        return self.row, self.column


class Area(NamedTuple):
    """A rectangle of cells, with both edges included."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def named(cls, name: str) -> "Area":
        """Returns the area with a name such as "B7" or "$B$7:C9"."""
        if not (match := _AREA.match(name)):
            raise ValueError(f"{name!r} names no cell")
        left, top, right, bottom = match.groups()
        rows = sorted((int(top), int(bottom or top)))
        columns = sorted((column_number(left), column_number(right or left)))
        return cls(rows[0], columns[0], rows[1], columns[1])

    @classmethod
    def referenced(cls, name: str) -> "Area":
        """Returns the area that a formula names, which may be whole rows or columns: "4:5", "C:E"."""
        first, _, last = name.replace("$", "").partition(":")
        if first.isdigit():
            return cls.named(f"A{first}:XFD{last}")
        return cls.named(f"{first}1:{last}{LAST_ROW}" if first.isalpha() else name)

    @property
    def corner(self) -> Position:
        return self.top, self.left

    @property
    def name(self) -> str:
        """Such as "B7" or "B7:C9"."""
        last = cell_name(self.bottom, self.right)
        return last if self.corner == (self.bottom, self.right) else f"{cell_name(*self.corner)}:{last}"

    def moved(self, down: int, right: int) -> "Area":
        return Area(self.top + down, self.left + right, self.bottom + down, self.right + right)

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right


class Reference(NamedTuple):
    """Cells that a formula names, at `formula[start:end]`."""

    sheet: str  # empty for the formula's own
    area: Area
    start: int
    end: int


def references(formula: str) -> Iterator[Reference]:
    for match in _REFERENCE.finditer(formula):
        if name := match["area"]:
            sheet = (match["sheet"] or "").strip("'").replace("''", "'")
            yield Reference(sheet, Area.referenced(name), *match.span())


class Formula:
    """A formula apart from its cell. Copies of one formula have the same `pattern`."""

    def __init__(self, text: str, row: int, column: int) -> None:
        pieces: list[str] = []
        done = 0
        rows: dict[int, int] = {}  # distance from the formula's cell: its field in the template
        columns: dict[int, int] = {}
        for reference in _REFERENCE.finditer(text):
            for match in _COORDINATE.finditer(text, *reference.span("area")) if reference["area"] else ():
                if match[0].isdigit():
                    field = f"{{{{{rows.setdefault(int(match[0]) - row, len(rows))}}}}}"
                else:
                    distance = column_number(match[0]) - column
                    field = f"{{{columns.setdefault(distance, len(columns))}}}"
                pieces += (_literal(text[done : match.start()]), field)
                done = match.end()
        self._template = "".join(pieces) + _literal(text[done:])
        self._rows, self._columns = tuple(rows), tuple(columns)
        self._in_column: dict[int, str] = {}
        self.pattern = self._template, self._rows, self._columns

    def at(self, row: int, column: int) -> str:
        """Returns the formula as copied to a cell. A reference that leaves the sheet wraps round."""
        if column not in self._in_column:
            letters = [_wrapped_letters(column + distance) for distance in self._columns]
            self._in_column[column] = self._template.format(*letters)
        return self._in_column[column].format(
            *[(row + distance - 1) % LAST_ROW + 1 for distance in self._rows]
        )


def _literal(text: str) -> str:
    """Escapes text for a template that is formatted twice: with its columns, then with its rows."""
    return text.replace("{", "{{{{").replace("}", "}}}}")


@cache
def _wrapped_letters(column: int) -> str:
    return column_letters((column - 1) % LAST_COLUMN + 1)
