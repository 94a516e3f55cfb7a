"""The value that a cell element stores."""

import re
from datetime import datetime, timedelta

from apostil.pipelines.formats.odf.names import CALCEXT, OFFICE, TABLE
from apostil.pipelines.formats.package import Element

Value = float | str | bool | None
TYPE, VALUE, FORMULA = OFFICE + "value-type", OFFICE + "value", TABLE + "formula"
_STRING = OFFICE + "string-value"
_NUMBERS = {"float", "percentage", "currency"}
_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)|Err:\d+")
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_DAY_ZERO = datetime.fromisoformat("1899-12-30")


def is_error(cell: Element, text: str) -> bool:
    """Returns whether a cell shows an error. Only LibreOffice says so; elsewhere a formula's text tells."""
    return cell.get(CALCEXT + "value-type") == "error" or bool(cell.get(FORMULA) and _ERROR.fullmatch(text))


def stored_value(cell: Element, kind: str | None) -> str | None:
    """Returns the attribute that holds a value of this type."""
    return (
        cell.get(VALUE if kind in _NUMBERS else f"{OFFICE}{kind}-value") if kind and kind.isalpha() else None
    )


def value_of(cell: Element, kind: str | None, text: str) -> Value:
    """Returns the value of a cell that shows `text`, with a date or time as its serial number."""
    if kind == "string":
        return cell.get(_STRING) or text or None
    if not (stored := cell.get(VALUE) if kind in _NUMBERS else stored_value(cell, kind)):
        return text or None
    try:
        if kind in _NUMBERS:
            return float(stored)
        if kind == "date":
            return (datetime.fromisoformat(stored).replace(tzinfo=None) - _DAY_ZERO) / timedelta(days=1)
        if kind == "time" and (parts := _DURATION.fullmatch(stored)):
            days, hours, minutes, seconds = (float(part or 0) for part in parts.groups()[1:])
            return (-1 if parts[1] else 1) * (days + (hours * 3600 + minutes * 60 + seconds) / 86400)
        return stored in {"true", "1"} if kind == "boolean" else text
    except ValueError:  # such as a year before 1
        return text
