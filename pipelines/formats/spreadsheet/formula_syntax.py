"""Checks a typed formula. One that Excel cannot parse would make it call the whole file damaged."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Area, Position
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.spreadsheet.dependants import NamedTable
from apostil.pipelines.formats.spreadsheet.functions import FUNCTIONS, plain_name
from apostil.pipelines.formats.spreadsheet.tokens import Token, sheet_names, tokens

_MAX_LENGTH, _MAX_TEXT, _MAX_DEPTH = 8192, 255, 64  # Excel's limits
_OPERATORS = {"+", "-", "*", "/", "^", "&", "=", "<", ">", "<=", ">=", "<>"}
_ERRORS = {"#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#VALUE!"}
_CONSTANT = r'\s*(?:"(?:[^"]|""){0,255}"|-?[0-9]+(?:\.[0-9]+)?|TRUE|FALSE)\s*'
_ITEMS = {"#all", "#data", "#headers", "#totals", "#this row"}
_BRACKETED = r"\[(?:'.|[^]['])+\]"
_SPECIFIER = re.compile(rf"\[\]|{_BRACKETED}|\[(?:\[#[A-Za-z ]+\], ?){{0,2}}{_BRACKETED}(?::{_BRACKETED})?\]")
_POSITIONAL = {"ROW", "ROWS", "COLUMN", "COLUMNS", "OFFSET", "CELL"}  # may name their own cell
# The arguments, from 0, that Excel takes only as references.
_RANGES = {
    **dict.fromkeys(("COUNTIF", "COUNTBLANK", "OFFSET", "ROW", "COLUMN", "AREAS"), range(1)),
    **dict.fromkeys(("SUMIF", "AVERAGEIF"), range(0, 3, 2)),
    **dict.fromkeys(("SUMIFS", "AVERAGEIFS", "MAXIFS", "MINIFS"), (0, *range(1, 255, 2))),
    **dict.fromkeys(("RANK", "RANK.EQ", "RANK.AVG"), range(1, 2)),
    "COUNTIFS": range(0, 255, 2),
    "SUBTOTAL": range(1, 255),
}
_GIVE_RANGES = {"INDEX", "INDIRECT", "OFFSET", "CHOOSE", "IF", "IFS", "SWITCH", "XLOOKUP"}


class Scope(NamedTuple):
    """What a workbook's formulas can name, all in lower case."""

    sheets: Collection[str]
    names: Collection[str] = ()
    tables: Collection[NamedTable] = ()


class Checked(NamedTuple):
    text: str  # with its "=", and with references and functions in capitals
    stored: str  # the same as an XLSX file holds it: no "=", and later functions under their prefix
    array: bool  # it calculates with whole ranges, as `SUM(A1:A9*B1:B9)` does


def check_formula(formula: str, scope: Scope, position: Position) -> Checked:
    """Returns a formula for the cell at `position`, or raises `Unwritable` with what is wrong with it."""
    if len(formula) > _MAX_LENGTH:
        raise _mistake(f"is longer than {_MAX_LENGTH:,} characters")
    return _Parser(scope, position).parse(formula)


def _mistake(what: str) -> Unwritable:
    return Unwritable(f"The formula {what}.")


@dataclass
class _Bracket:
    """An open bracket, and the argument that is being read in it."""

    function: str = ""
    commas: int = 0
    empty: bool = True
    only_ranges: bool = True  # no constant and no arithmetic
    has_range: bool = False  # of several cells
    calculates: bool = False


class _Parser:
    def __init__(self, scope: Scope, position: Position) -> None:
        self._scope, self._position = scope, position
        self._open = [_Bracket()]
        self._after_operand = self._after_range = self._array = False

    def parse(self, formula: str) -> Checked:
        text, stored = [], []
        for token in tokens(formula.strip()):
            text.append(written := self._take(token))
            stored.append(f"{FUNCTIONS[written[:-1]].stored}(" if token["function"] else written)
        if len(self._open) > 1:
            raise _mistake("lacks a closing bracket")
        if not self._after_operand:
            raise _mistake("is incomplete")
        if self._open[0].has_range:
            raise _mistake("gives several values for one cell")
        return Checked("=" + "".join(text), "".join(stored), self._array)

    def _take(self, token: Token) -> str:
        """Returns the token as it is to be written."""
        kind, inner = token.lastgroup, self._open[-1]
        if kind == "space":
            return " "
        if kind == "sign" and token[0] != "(":
            self._sign(token[0])
            return token[0]
        if self._after_operand:
            raise _mistake(f"lacks an operator before “{token[0]}”")
        inner.empty = False
        if kind in {"function", "sign"}:
            return self._opening(plain_name(token["function"] or ""))
        self._after_operand, self._after_range = True, kind in {"area", "name", "columns"}
        inner.only_ranges &= self._after_range
        return self._reference(token) if self._after_range else _constant(token)

    def _opening(self, function: str) -> str:
        if function and function not in FUNCTIONS:
            raise _mistake(f"has a function that is unknown, or may spill over other cells: {function}")
        if len(self._open) > _MAX_DEPTH:
            raise _mistake("is nested too deeply")
        self._open.append(_Bracket(function))
        return f"{function}("

    def _sign(self, sign: str) -> None:
        inner = self._open[-1]
        if (sign == ")" and len(self._open) > 1) or (sign == "," and inner.function):
            self._end_argument(inner, closing=sign == ")")
        elif sign == ":" and self._after_operand and self._after_range:
            self._after_operand, inner.has_range = False, True
        elif (sign in {*_OPERATORS, "%"} and self._after_operand) or sign in {"+", "-"}:
            self._after_operand, self._after_range = sign == "%", False
            inner.empty, inner.only_ranges, inner.calculates = False, False, True
        else:
            hint = ". Part arguments with commas, and write decimals with a point" if sign in ",;" else ""
            raise _mistake(f"cannot have “{sign}” where it has{hint}")

    def _end_argument(self, inner: _Bracket, *, closing: bool) -> None:
        if not (self._after_operand or (inner.empty and inner.function)):
            raise _mistake("lacks a value before a comma or a closing bracket")
        count = inner.commas + (not inner.empty or bool(inner.commas) or not closing)
        if (
            count
            and inner.commas in _RANGES.get(inner.function, ())
            and (inner.empty or not inner.only_ranges)
        ):
            raise _mistake(f"needs a reference as argument {count} of {inner.function}")
        if inner.has_range and inner.calculates:
            self._array |= not any(bracket.function == "SUMPRODUCT" for bracket in self._open)
        self._open[-1], self._after_operand = _Bracket(inner.function, inner.commas + 1), closing
        if not closing:
            return
        if inner.function and count not in FUNCTIONS[inner.function].arguments:
            raise _mistake(f"gives {inner.function} a number of arguments that it does not take: {count}")
        self._open.pop()
        self._after_range = inner.function in _GIVE_RANGES if inner.function else inner.only_ranges
        self._open[-1].only_ranges &= self._after_range
        self._open[-1].has_range |= inner.has_range and not inner.function

    def _reference(self, token: Token) -> str:
        sheets, scope = sheet_names(token), self._scope
        if token["sheet"] is not None and not (sheets and all(name in scope.sheets for name in sheets)):
            raise _mistake(f"names a sheet that the workbook does not have: {token['sheet']}")
        if token["area"]:
            area = Area.referenced(token["area"])
            if area.top < 1 or area.bottom > LAST_ROW or area.right > LAST_COLUMN:
                raise _mistake(f"names a cell that no sheet has: {token['area']}")
            if not sheets and area.holds(*self._position) and self._open[-1].function not in _POSITIONAL:
                raise _mistake("refers to its own cell")
            self._open[-1].has_range |= area[:2] != area[2:]
            return token[0].removesuffix(token["area"]) + token["area"].upper()
        name = token["name"].lower()
        if table := next((table for table in scope.tables if table.name.lower() == name), None):
            return token["name"] + self._columns(table, token["columns"] or "[]")
        if token["columns"] or name not in {*scope.names, "true", "false"}:
            raise _mistake(f"has a name that the workbook does not define: {token[0]}")
        return token[0]

    def _columns(self, table: NamedTable, written: str) -> str:
        """Returns the columns of a table as a file names them: it has no `@` for this row."""
        if written.startswith("[@"):
            columns = written[2:-1] if written.startswith("[@[") else f"[{written[2:-1]}]"
            written = f"[[#This Row],{columns}]"
        known = {*_ITEMS, *(column.lower() for column in table.columns)}
        if not _SPECIFIER.fullmatch(written) or not known.issuperset(table.named_in(written)):
            raise _mistake(f"names columns that the table {table.name} does not have: {written}")
        self._open[-1].has_range |= not {"#this row", "#totals", "#headers"} & set(table.named_in(written))
        return written


def _constant(token: Token) -> str:
    written = token[0]
    match token.lastgroup:
        case "text" if len(written) - 2 > _MAX_TEXT:
            raise _mistake(f"has a text of more than {_MAX_TEXT} characters")
        case "error" if written not in _ERRORS:
            raise _mistake(f"has an unknown error value: {written}")
        case "number" if float(written) >= 1e308:
            raise _mistake(f"has a number that is too large: {written}")
        case "array":
            rows = re.sub(_CONSTANT, "0", written[1:-1]).split(";")
            if len(set(rows)) > 1 or not re.fullmatch("0(,0)*", rows[0]):
                raise _mistake(f"has a list that is not a rectangle of numbers and texts: {written}")
    return written
