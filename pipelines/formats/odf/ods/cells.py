"""Reads and writes the value that a cell element stores."""

import re
from datetime import datetime, timedelta
from math import isfinite

from apostil.pipelines.formats.odf.names import CALCEXT, OFFICE, TABLE, H, P
from apostil.pipelines.formats.package import Element

Value = float | str | bool | None
TYPE, VALUE, FORMULA = OFFICE + "value-type", OFFICE + "value", TABLE + "formula"
MATRIX_ROWS, MATRIX_COLUMNS = (f"{TABLE}number-matrix-{name}-spanned" for name in ("rows", "columns"))
CALC_TYPE, VALIDATION = CALCEXT + "value-type", TABLE + "content-validation-name"
CURRENCY = OFFICE + "currency"
STRING = OFFICE + "string-value"
NUMBERS = {"float", "percentage", "currency"}
_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)|Err:\d+")
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
DAY_ZERO = datetime.fromisoformat("1899-12-30")


def is_error(text: str, calc_type: str | None, formula: str | None) -> bool:
    """Returns whether a cell shows an error. Only LibreOffice says so; elsewhere a formula's text tells."""
    return text.startswith(("#", "Err:")) and (
        calc_type == "error" or bool(formula and _ERROR.fullmatch(text))
    )


def stored_value(cell: Element, kind: str | None) -> str | None:
    """Returns the attribute that holds a value of this type."""
    return (
        cell.get(VALUE if kind in NUMBERS else f"{OFFICE}{kind}-value") if kind and kind.isalpha() else None
    )


def value_of(kind: str | None, stored: str | None, text: str) -> Value:
    """Returns the value of a cell that shows `text`, with a date or time as its serial number."""
    if kind == "string" or not stored:
        return stored or text or None
    try:
        if kind in NUMBERS:
            return number if isfinite(number := float(stored)) else text
        if kind == "date":
            return (datetime.fromisoformat(stored).replace(tzinfo=None) - DAY_ZERO) / timedelta(days=1)
        if kind == "time" and (parts := _DURATION.fullmatch(stored)):
            days, hours, minutes, seconds = (float(part or 0) for part in parts.groups()[1:])
            return (-1 if parts[1] else 1) * (days + (hours * 3600 + minutes * 60 + seconds) / 86400)
        return stored in {"true", "1"} if kind == "boolean" else text
    except ValueError:  # such as a year before 1
        return text


def drop_value(cell: Element, *, keep_text: bool = False) -> None:
    """Removes a cell's value and what it shows. Its formula, note and shapes stay."""
    for name in [name for name in cell.attrib if name.endswith(("value", "value-type")) or name == CURRENCY]:
        del cell.attrib[name]
    for paragraph in () if keep_text else list(cell.iterchildren(P, H)):
        cell.remove(paragraph)


def empty(cell: Element) -> None:
    """Removes a cell's value and its formula."""
    drop_value(cell)
    for name in (FORMULA, MATRIX_ROWS, MATRIX_COLUMNS):
        cell.attrib.pop(name, None)


def store(cell: Element, kind: str, value: float) -> None:
    """Stores a number as a value of this type."""
    if kind == "date" and not 0 <= value < (datetime.max - DAY_ZERO).days:  # noqa: DTZ901
        kind = "float"
    cell.set(TYPE, kind)
    if kind == "date":
        moment = DAY_ZERO + timedelta(milliseconds=round(value * 86_400_000))
        cell.set(OFFICE + "date-value", moment.isoformat().removesuffix("T00:00:00"))
    elif kind == "time":
        minutes, seconds = divmod(round(abs(value) * 86_400, 3), 60)
        hours, minutes = divmod(int(minutes), 60)
        cell.set(
            OFFICE + "time-value", f"{'-' * (value < 0)}PT{hours:02}H{minutes:02}M{round(seconds, 3):02g}S"
        )
    elif kind == "boolean":
        cell.set(OFFICE + "boolean-value", str(bool(value)).lower())
    else:
        cell.set(VALUE, repr(value + 0.0).removesuffix(".0"))
