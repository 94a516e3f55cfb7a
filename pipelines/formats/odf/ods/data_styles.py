"""A cell's data style as an Excel number format, and a data style for such a format."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple

from odf import element, namespaces, number

from apostil.pipelines.document import Block
from apostil.pipelines.formats.odf.elements import from_odfpy
from apostil.pipelines.formats.odf.names import STYLE
from apostil.pipelines.formats.odf.ods.cells import DAY_ZERO
from apostil.pipelines.formats.odf.values import number as count
from apostil.pipelines.formats.package import Element

NUMBER = f"{{{namespaces.NUMBERNS}}}"
_FIELDS = {"day": "d", "month": "m", "year": "yy", "hours": "h", "minutes": "m", "seconds": "s"}
_OTHERS = {"text-content": "@", "am-pm": "AM/PM", "boolean": "General"}
_USUAL_CONDITIONS = [[">=0"], [">0", "<0"], [">0", "<0", "=0"], [">=0", "<0"]]
_MAX_DIGITS = 30
_SEPARATORS = [(".", ","), (",", "."), *((point, gap) for point in ",." for gap in "\u00a0\u202f '’")]
_SEPARATOR = re.compile(r"(?<=\d)[.,](?=\d)")
_CODE_TOKEN = re.compile(r'"[^"]*"|[#,]*0(?:\.0+)?|\[h]|y+|m+|d+|h+|s+|.')


class Format(NamedTuple):
    """How a cell shows its values."""

    value_type: str  # of a number in it, such as "float" or "date"
    kind: Literal["general", "number", "date", "text"]
    number: Callable[[float], str]


def format_of(
    style: Element | None, styles: Mapping[str | None, Element], old: Block | None, point: str
) -> Format:
    """Returns a data style's format, with the separators that give the `old` text, or else with `point`.

    A file does not say which separators its program showed.
    """
    from apostil.pipelines.formats.number_formats.codes import number_format  # it brings in openpyxl

    shows = number_format(_code(style, styles), DAY_ZERO)
    own = "" if style is None else str(style.tag).removeprefix(NUMBER).removesuffix("-style")
    value_type = own if own in {"percentage", "currency", "date", "time"} else "float"
    if shows.kind == "date":
        return Format(value_type, shows.kind, shows.number)

    plainly: Callable[[float], str] = "{:.15G}".format if shows.kind == "general" else shows.number

    def localised(point: str, gap: str) -> Callable[[float], str]:
        return lambda value: _SEPARATOR.sub(lambda s: point if s[0] == "." else gap, plainly(value + 0.0))

    choices = [localised(*pair) for pair in sorted(_SEPARATORS, key=lambda pair: pair[0] != point)]
    if old and old.cell and type(value := old.cell.value) is float:
        return Format(
            value_type, shows.kind, next((one for one in choices if one(value) == old.text), choices[0])
        )
    return Format(value_type, shows.kind, choices[0])


def _code(style: Element | None, styles: Mapping[str | None, Element]) -> str:
    if style is None:
        return "General"
    maps = style.findall(STYLE + "map")
    conditions = [one.get(STYLE + "condition", "").replace(" ", "").removeprefix("value()") for one in maps]
    usual = conditions in _USUAL_CONDITIONS or style.tag == NUMBER + "text-style"
    sections = [
        ("" if usual else f"[{condition}]")
        + "".join(_section(styles.get(one.get(STYLE + "apply-style-name"))))
        for condition, one in zip(conditions, maps, strict=True)
    ]
    return ";".join([*sections, "".join(_section(style))])


def _section(style: Element | None) -> Iterator[str]:
    elapsed = style is not None and style.get(NUMBER + "truncate-on-overflow") == "false"
    for part in () if style is None else style.iterchildren(NUMBER + "*"):
        name, is_long = str(part.tag).removeprefix(NUMBER), part.get(NUMBER + "style") == "long"
        if name in {"text", "currency-symbol"}:
            pieces = (part.text or "").replace('"', "").split("%")
            is_scaled = style is not None and style.tag == NUMBER + "percentage-style"
            yield ("%" if is_scaled else '"%"').join(piece and f'"{piece}"' for piece in pieces)
        elif name in {"number", "scientific-number", "fraction"}:
            yield _digits(part, name)
        elif name == "day-of-week" or part.get(NUMBER + "textual") == "true":
            yield name[0] * (3 + is_long)
        elif name in _FIELDS:
            field, decimals = _FIELDS[name] * (1 + is_long), _zeros(part, "decimal-places")
            yield (f"[{field}]" if elapsed else field) + (decimals and f".{decimals}")
            elapsed = False
        else:
            yield _OTHERS.get(name, "")


def _digits(part: Element, name: str) -> str:
    whole, decimals = _zeros(part, "min-integer-digits") or "#", _zeros(part, "decimal-places")
    if name == "fraction":
        below = part.get(NUMBER + "denominator-value") or "?" * (
            len(_zeros(part, "min-denominator-digits")) or 1
        )
        return f"{whole} " * bool(part.get(NUMBER + "min-integer-digits")) + f"?/{below}"
    if part.get(NUMBER + "decimal-places") is None and part.get(NUMBER + "grouping") != "true":
        return "General"
    if part.get(NUMBER + "min-decimal-places"):
        decimals = _zeros(part, "min-decimal-places").ljust(len(decimals), "#")
    code = "#,##" * (part.get(NUMBER + "grouping") == "true") + whole + (decimals and f".{decimals}")
    if name == "scientific-number":
        return f"{code}E+{_zeros(part, 'min-exponent-digits') or '00'}"
    return code + "," * part.get(NUMBER + "display-factor", "").partition(".")[0].count("000")


def _zeros(part: Element, attribute: str) -> str:
    return "0" * min(count(part.get(NUMBER + attribute), 0), _MAX_DIGITS)


def data_style(code: str, name: str) -> Element:
    """Returns the data style for a format that a typed value gets, such as `0.0%` or `yyyy-mm-dd`."""
    if "y" in code:
        style = number.DateStyle(name=name)
    elif ":" in code:
        style = number.TimeStyle(name=name, truncateonoverflow=str("[" not in code).lower())
    else:
        style = (number.PercentageStyle if code.endswith("%") else number.NumberStyle)(name=name)
    for token in _CODE_TOKEN.finditer(code):
        style.addElement(_part(token[0], after_colon=code[: token.start()].endswith(":")))
    return from_odfpy(style)


def _part(token: str, *, after_colon: bool) -> element.Element:
    length = "long" if len(token) in {2, 4} else "short"
    if token.endswith("0"):
        decimals, grouping = len(token.partition(".")[2]), str("," in token).lower()
        return number.Number(decimalplaces=decimals, minintegerdigits=1, grouping=grouping)
    if token[0] == "m" and not after_colon:
        return number.Month(style=length, textual=str(len(token) > 2).lower())
    fields = {"y": number.Year, "d": number.Day, "h": number.Hours, "m": number.Minutes, "s": number.Seconds}
    if field := fields.get(token.lstrip("[")[:1]):
        return field(style=length)
    return number.Text(text=token.strip('"'))
