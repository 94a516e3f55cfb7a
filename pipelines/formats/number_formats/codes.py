"""Values as their number format shows them, with English names and separators."""

import operator
import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Literal

from openpyxl.styles.numbers import BUILTIN_FORMATS

from apostil.pipelines.formats.number_formats import dates, digits
from apostil.pipelines.formats.number_formats.locales import Locale

# What these show depends on the computer, so dates take the one form that cannot be misread.
BUILT_IN = {
    **BUILTIN_FORMATS,
    **dict.fromkeys((14, *range(27, 32), 34, 35, 36, *range(50, 59)), "yyyy-mm-dd"),
    22: "yyyy-mm-dd h:mm",
    32: "h:mm",
    33: "h:mm:ss",
    44: r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)',  # openpyxl's lacks the semicolons
    47: "mm:ss.0",
}
_MAX_CODE = 255
_TOKEN = re.compile(
    rf'"[^"]*"?|[\\_*].|\[[^]]*]|general|e[+-]|b[12]|{dates.CODE.pattern}|.',
    re.IGNORECASE | re.DOTALL,
)
_CONDITION = re.compile(r"\[(<>|[<>]=?|=)\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_ERA_NAMES = {"g", "gg", "ggg"}
Condition = tuple[str, float]


class NumberFormat:
    """A format code such as `#,##0.00;(#,##0.00)`, ready to show numbers and texts."""

    def __init__(self, code: str, epoch: datetime) -> None:
        sections, conditions = _sections(code[:_MAX_CODE])
        locale = Locale.of(code, names_era=any(token in _ERA_NAMES for token in sections[0]))
        self._text = sections.pop() if len(sections) > 3 or "@" in sections[-1] else ["@"]
        self._choices = [
            (_COMPARISONS[comparison], limit, _signed(tokens, comparison, limit, epoch, locale))
            for tokens, (comparison, limit) in zip(
                sections, _completed(conditions, len(sections)), strict=False
            )
        ]
        self.number: digits.Show = digits.general if sections in ([], [["general"]]) else self._by_section
        self.kind = _kind(sections)
        self.changes_text = digits.literal(self._text).strip() not in {"@", "general"}

    def text(self, text: str) -> str:
        return digits.literal(
            [f'"{text}' if token in {"@", "general"} else token for token in self._text]
        ).strip()

    def _by_section(self, number: float) -> str:
        for holds, limit, show in self._choices:
            if holds(number, limit):
                return show(number or 0.0)  # never -0.0
        return digits.general(number)


number_format: Callable[[str, datetime], NumberFormat] = lru_cache(maxsize=1024)(NumberFormat)


def _sections(code: str) -> tuple[list[list[str]], dict[int, Condition]]:
    sections: list[list[str]] = [[]]
    conditions = {}
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        elif condition := _CONDITION.fullmatch(token):
            conditions[len(sections) - 1] = condition[1], float(condition[2])
        else:
            sections[-1].append(_meaning(token))
    # A section that gives only a colour shows the number as General does.
    return [
        ["general"] if set(tokens) == {""} else [t for t in tokens if t] for tokens in sections
    ], conditions


def _kind(sections: list[list[str]]) -> Literal["general", "number", "date", "text"]:
    """Returns what a format with these sections for numbers is meant for."""
    if not sections:
        return "text"
    if any(dates.CODE.fullmatch(token) for token in sections[0]):
        return "date"
    return "general" if sections == [["general"]] else "number"


def _meaning(token: str) -> str:
    """Returns a code in lower case, a literal after a quotation mark, or "" for a colour or a locale."""
    first, code = token[0], token.lower()
    if first == '"':
        return '"' + token.strip('"')
    if first == "\\":
        return '"' + token[1:]
    if first in "_*":  # room for a character, and a character that fills the cell
        return '" ' if first == "_" or token == "* " else '"'
    if token in digits.EXPONENTS or token == "A/P":  # shown in the case that they are written in
        return token
    if dates.CODE.fullmatch(code) or code == "general" or token in "0123456789#?.,%/@":
        return code
    if first == "[":
        return '"' + symbol if token.startswith("[$") and (symbol := token[2:-1].partition("-")[0]) else ""
    return "" if code in {"b1", "b2"} else '"' + token  # these two choose a calendar


def _completed(conditions: dict[int, Condition], count: int) -> list[Condition]:
    """Returns each section's condition: by default, for positive, negative and other numbers."""
    rest = ("<", float("inf"))
    if count == 2 and 0 not in conditions:
        usual = [(">=", 0.0), ("<", 0.0)]
    else:
        usual = [(">", 0.0), ("<", 0.0), rest] if count > 2 else [rest, rest]
    return [conditions.get(index, condition) for index, condition in enumerate(usual)]


def _signed(tokens: list[str], comparison: str, limit: float, epoch: datetime, locale: Locale) -> digits.Show:
    is_date = any(dates.CODE.fullmatch(token) for token in tokens)
    show = dates.section(tokens, epoch, locale) if is_date else digits.section(tokens)
    if comparison in {"<", "<=", "="} and limit <= 0:  # a section for negative numbers has its own sign
        return lambda number: show(abs(number))
    if comparison in {">", ">="} and limit >= 0:
        return show
    zero = show(0.0)
    is_duration = any(token.startswith("[") for token in tokens)

    def signed(number: float) -> str:
        if number >= 0:
            return show(number)
        if is_date and not is_duration and any(token[0] in "yd" for token in tokens):
            return digits.general(number)
        return text if (text := show(-number)) == zero else f"-{text}"

    return signed
