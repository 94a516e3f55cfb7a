"""OpenFormula, rewritten in Excel's A1 notation, and back."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from apostil.pipelines.document.cell_names import sheet_reference
from apostil.pipelines.formats.spreadsheet.functions import FUNCTIONS
from apostil.pipelines.formats.spreadsheet.tokens import Token, sheet_names, tokens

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
# Functions whose name in OpenFormula does not follow from whether Excel had them in 2007.
_STANDARD = (
    "ACOT ACOTH ARABIC BASE BITAND BITLSHIFT BITOR BITRSHIFT BITXOR COMBINA COT COTH CSC CSCH DAYS DECIMAL "
    "GAMMA GAUSS IFNA ISFORMULA ISOWEEKNUM NUMBERVALUE PDURATION PERMUTATIONA PHI RRI SEC SECH SHEET SHEETS "
    "UNICHAR UNICODE XOR"
)
_LEGACY = "CHIDIST CHIINV CHITEST FDIST FINV NORMSDIST NORMSINV TDIST"
_MICROSOFT = "BAHTTEXT CEILING FLOOR NETWORKDAYS.INTL WORKDAY.INTL"
_FUNCTIONS = {
    name: prefix + name
    for prefix, listed in (("", _STANDARD), ("LEGACY.", _LEGACY), ("COM.MICROSOFT.", _MICROSOFT))
    for name in listed.split()
} | {"FORMULATEXT": "FORMULA", "SKEW.P": "SKEWP", "F.INV": "FINV", "F.DIST": "FDIST"}


def excel_formula(formula: str, decode: Callable[[str], str] = str) -> str:
    """Returns a formula as Excel writes it. Those that differ only in their rows are converted once.

    `decode` is for a formula that is still markup.
    """
    pieces = _ROW.split(formula)
    around_rows = _converted("\0".join(pieces[::2]), decode).split("\0")
    if 2 * len(around_rows) - 1 != len(pieces):  # a broken reference lost its row
        return _converted(formula, decode)
    pieces[::2] = around_rows
    return "".join(pieces)


@lru_cache(maxsize=4096)
def _converted(written: str, decode: Callable[[str], str]) -> str:
    language, _, rest = (formula := decode(written)).partition("=")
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
    sheets = [unquoted(name) for name in dict.fromkeys((sheet, last_sheet)) if name]
    if not sheets:
        return cells
    if not file and all(sheet_reference(name) == name for name in sheets):
        return f"{':'.join(sheets)}!{cells}"
    return sheet_reference((f"[{file}]" if file else "") + ":".join(sheets)) + f"!{cells}"


def unquoted(name: str) -> str:
    return name[1:-1].replace("''", "'") if name.startswith("'") else name


def open_formula(formula: str, sheets: Mapping[str, str]) -> str:
    """Returns a checked formula in OpenFormula. `sheets` has each sheet's name by that name in lower case."""
    return "of:=" + "".join(_open_token(token, sheets) for token in tokens(formula))


def _open_token(token: Token, sheets: Mapping[str, str]) -> str:
    match token.lastgroup:
        case "function":
            name = token["function"]
            return _FUNCTIONS.get(name, "COM.MICROSOFT." * (FUNCTIONS[name].stored != name) + name) + "("
        case "area":
            named = ["$'" + sheets[name].replace("'", "''") + "'" for name in sheet_names(token)]
            ends = token["area"].split(":")
            ends *= 1 + (len(named) > len(ends))
            return (
                "["
                + ":".join(f"{sheet}.{end}" for sheet, end in zip([*named, "", ""], ends, strict=False))
                + "]"
            )
        case "name":
            name = token["name"]
            return f"{name.upper()}()" if name.upper() in {"TRUE", "FALSE"} else name
        case "array":
            return re.sub(r'"[^"]*"|[,;]', lambda part: {",": ";", ";": "|"}.get(part[0], part[0]), token[0])
    return ";" if token[0] == "," else token[0]
