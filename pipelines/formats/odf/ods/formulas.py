"""OpenFormula, rewritten in Excel's A1 notation."""

import re
from functools import lru_cache

from apostil.pipelines.document.cell_names import sheet_reference

_SHEET = r"\$?('(?:[^']|'')*'|[^.':]*)\."
_TOKEN = re.compile(
    r"""
    "[^"]*" | \#[A-Z/0]+!
    | \[(?P<reference>(?:'[^']*'|[^]'])*)\]
    | \{(?P<array>(?:"[^"]*"|[^}"])*)\}
    | (?P<prefix>\b(?:COM\.MICROSOFT|LEGACY)\.|\$\$)
    | [;~!]
    """,
    re.VERBOSE,
)
_REFERENCE = re.compile(rf"(?:'((?:[^']|'')*)'#)?{_SHEET}([^:]*)(?::{_SHEET}(.*))?")
_ROW = re.compile(r"([0-9]+)(?=\]|:\.)")
_ARRAY_TOKEN = re.compile(r'"[^"]*"|[;|]')
_OPERATORS = {";": ",", "~": ",", "!": " ", "|": ";"}


def excel_formula(formula: str) -> str:
    """Returns a formula as Excel writes it. Those that differ only in their rows are converted once."""
    pieces = _ROW.split(formula)
    around_rows = _converted("\0".join(pieces[::2])).split("\0")
    if 2 * len(around_rows) - 1 != len(pieces):  # a broken reference lost its row
        return _converted(formula)
    pieces[::2] = around_rows
    return "".join(pieces)


@lru_cache(maxsize=4096)
def _converted(formula: str) -> str:
    language, _, rest = formula.partition("=")
    if language == "msoxl:":
        return f"={rest}"
    return "=" + _TOKEN.sub(_token, rest if not language or language.endswith(":") else formula)


def _token(token: re.Match[str]) -> str:
    match token.lastgroup:
        case "reference":
            return _reference(token["reference"])
        case "array":
            return "{" + _ARRAY_TOKEN.sub(lambda part: _OPERATORS.get(part[0], part[0]), token["array"]) + "}"
        case "prefix":
            return ""
    return _OPERATORS.get(token[0], token[0])


def _reference(reference: str) -> str:
    match = _REFERENCE.fullmatch(reference)
    if match is None or "#REF!" in reference:
        return "#REF!"
    file, sheet, first, last_sheet, last = match.groups()
    cells = f"{first}:{last}" if last else first
    sheets = [_unquoted(name) for name in dict.fromkeys((sheet, last_sheet)) if name]
    if not sheets:
        return cells
    if not file and all(sheet_reference(name) == name for name in sheets):
        return f"{':'.join(sheets)}!{cells}"
    return sheet_reference((f"[{file}]" if file else "") + ":".join(sheets)) + f"!{cells}"


def _unquoted(name: str) -> str:
    return name[1:-1].replace("''", "'") if name.startswith("'") else name
