"""Cuts a formula in Excel's A1 notation into its tokens."""

import re
from collections.abc import Iterator

_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?[0-9]{1,7}"
_NAME = r"(?:[^\W\d]|\\)[\w.\\?]*+"
_SHEET = r"(?:(?P<sheet>'(?:[^']|'')++'|(?:\[\d+\])?[\w.]*+(?:(?<![A-Z$]\d):[\w.]++)?)!)?"
_COLUMNS = r"\[(?:'.|[^][']|\[(?:'.|[^]['])*+\])*+\]"
_TOKEN = re.compile(
    r'(?P<text>"(?:[^"]|"")*+")'
    r"|(?P<error>#(?:N/A|[A-Z/0]++[!?]))"
    rf"|(?P<function>{_NAME})\("
    rf"|{_SHEET}(?:(?P<area>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(!\[])"
    rf"|(?P<name>{_NAME})(?P<columns>{_COLUMNS})?|(?P<deleted>#REF!))"
    r"|(?P<number>(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[Ee][-+]?[0-9]++)?)"
    r'|(?P<array>\{(?:"[^"]*+"|[^"{}])*+\})'
    r"|(?P<space>\s++)"
    r"|(?P<sign><>|<=|>=|.)",
    re.DOTALL,
)
Token = re.Match[str]  # `lastgroup` is its kind; a table's `name` comes with `columns`, and any with `sheet`


def tokens(formula: str) -> Iterator[Token]:
    return _TOKEN.finditer(formula, int(formula.startswith("=")))


def sheet_names(token: Token) -> list[str]:
    """Returns the sheet that a token names, or the first and last of a run of sheets, in lower case."""
    written = token["sheet"] or ""
    name = written[1:-1].replace("''", "'") if written.startswith("'") else written
    return name.lower().split(":") if name else []
