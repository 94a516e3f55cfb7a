"""Takes the markup of plain rows apart, at a fraction of a parser's cost.

Nearly all cells hold one line of unformatted text, or nothing. A row with any other is for the parser.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.inline import COLLAPSED
from apostil.pipelines.formats.odf.names import CALCEXT, OFFICE, TABLE, TEXT
from apostil.pipelines.formats.odf.ods.cells import (
    CALC_TYPE,
    NUMBERS,
    TYPE,
    VALIDATION,
    Value,
    is_error,
    value_of,
)
from apostil.pipelines.formats.odf.ods.formulas import excel_formula
from apostil.pipelines.formats.odf.values import number

_PREFIXES = {"table": TABLE, "office": OFFICE, "text": TEXT, "calcext": CALCEXT}
_ATTRIBUTES = r'((?: (?!xmlns|table:formula=|office:(?:[a-z]++-|)value=)[\w:-]++="[^"<&]*+")*+)'
ROW = re.compile(rf"\s*+<table:table-row{_ATTRIBUTES}>")
_WELL_FORMED = re.compile(rf"{_ATTRIBUTES} ?(/?)")
_ATTRIBUTE = re.compile(r' ([\w-]+):([\w-]+)="([^"]*)"')
# Takes out what differs from cell to cell, in the usual orders. The other attributes are checked once.
_CELL = re.compile(
    r'((?: table:[^f][^"]*+"[^"]*+")*+)(?: table:formula="([^"]*+)"|)'
    r'((?: office:(?:value-t|cur)[^"]*+"[^"]*+")*+)'
    r'(?: office:([a-z]++-|)value="([^"]*+)"|)(?: table:formula="([^"]*+)"|)([^>]*+)>\s*+'
    r"(?:(<text:p)(?:>((?:[^<]++|<text:s[ /][^>]*+>)*+)</text:p>|/>)\s*+</table:table-cell>\s*+|)"
)
_SPACES = re.compile(r'<text:s(?: text:c="([0-9]{1,2})"|)/>')
# U+0000 stands for the rows in a formula that is being converted.
_UNUSUAL = re.compile("<|&(?!(?:amp|lt|gt|quot|apos);)|[\x01-\x1f\x7f-\x9f\uf020-\uf0ff\ufffe\uffff]")


class Attributes(NamedTuple):
    """What a cell's attributes say, apart from its value and formula."""

    kind: str | None
    prefix: str  # of the attribute that has a value of this kind
    width: int  # how many equal cells it stands for
    rows: int  # that it spans
    columns: int
    calc_type: str | None
    style: str | None
    validation: str | None
    is_closed: bool  # its start tag is its end too


# A cell's attributes, and unless it is empty its text, value and formula, and whether that is an error.
PlainCell = tuple[Attributes, tuple[str, Value, str | None, bool] | None]


class _Unusual(Exception):
    """Only the parser can tell what some markup means, and whether it is well-formed."""


def has_usual_prefixes(namespaces: Mapping[str | None, str]) -> bool:
    """Returns whether markup under some namespace declarations can be read here."""
    usual = {name[1:-1]: prefix for prefix, name in _PREFIXES.items()}
    named = (
        (usual.get(uri), prefix) for prefix, uri in namespaces.items() if uri in usual or prefix in _PREFIXES
    )
    return all(expected == prefix for expected, prefix in named) and {"table", "office"} <= namespaces.keys()


def attributes(markup: str) -> dict[str, str]:
    """Returns attributes by their names as lxml has them. Those of other namespaces are left out."""
    found = _ATTRIBUTE.findall(markup)
    return {_PREFIXES[prefix] + name: value for prefix, name, value in found if prefix in _PREFIXES}


def cells(content: str) -> list[str]:
    """Returns a row's cells, each from the end of its tag's name, after whatever comes before the first."""
    return content.replace("<table:covered-table-cell", "<table:table-cell").split("<table:table-cell")


def plain_cell(markup: str) -> PlainCell | None:
    """Returns what one of `cells` holds, if it is plain."""
    if "\0" in markup or not (match := _CELL.fullmatch(markup)):
        return None
    first, early, second, named, stored, late, third, paragraph, text = match.groups("")
    if not (said := _attributes(first + second + third)):
        return None
    kind, prefix, _, _, _, calc_type, _, _, is_closed = said
    formula: str | None = early or late or None
    if not paragraph:
        return (said, None) if is_closed and not (kind or formula) else None
    try:
        is_bare = text.isprintable() and not ("&" in text or "<" in text or "  " in text)
        text = text.strip(" ") if is_bare else _text(text)
        error = text[:1] in "#E" and is_error(text, calc_type, formula)
        if error or named != prefix or not stored:
            value: Value = text or None
        else:
            value = value_of(kind, _unescaped(stored) if named else stored, text)
        formula = formula and excel_formula(formula, _unescaped)
    except _Unusual:
        return None
    return None if is_closed else (said, (text, value, formula, error) if text or formula else None)


@lru_cache(maxsize=4096)
def _attributes(markup: str) -> Attributes | None:
    if not (match := _WELL_FORMED.fullmatch(markup)):
        return None
    get = attributes(markup).get
    kind, width = get(TYPE), number(get(names.COLUMNS_REPEATED)) or 1
    spans = number(get(names.ROWS_SPANNED)) or 1, number(get(names.COLUMNS_SPANNED)) or 1
    prefix = "" if kind in NUMBERS else f"{kind}-"
    return Attributes(
        kind, prefix, width, *spans, get(CALC_TYPE), get(names.TABLE_STYLE), get(VALIDATION), bool(match[2])
    )


def _text(line: str) -> str:
    """Returns what the content of a paragraph shows."""
    line = _SPACES.sub(lambda spaces: " " * int(spaces[1] or 1), COLLAPSED.sub(" ", line).lstrip(" "))
    return "" if (text := _unescaped(line).rstrip(" ")).isspace() else text


def _unescaped(markup: str) -> str:
    if _UNUSUAL.search(markup):
        raise _Unusual
    plain = markup.replace("&quot;", '"').replace("&apos;", "'").replace("&lt;", "<").replace("&gt;", ">")
    return plain.replace("&amp;", "&")
