"""What a text becomes when it is typed into a cell: a formula, a number, a date, a truth value or text.

A value may be typed as the cell shows its values, or plainly: `1250.5`, `7.5%`, `2026-03-01`, `14:30`.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Literal, NamedTuple

from apostil.pipelines.document import Block, Cell
from apostil.pipelines.document.changes import Replace
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.spreadsheet import typed_dates

_MAX_DIGITS = 15  # that a cell's number keeps
_AMOUNT = re.compile(
    r"(?P<before>\D*?)(?P<digits>[0-9](?:[0-9.,'’\s]*[0-9])?|[.,][0-9]+)(?:[Ee](?P<power>[-+]?[0-9]{1,2}))?"
    r"(?P<after>\D*)"
)
_FIGURE = re.compile(r"\W*[0-9][\W0-9]*")  # digits and signs, with no letter
_KEPT_AS_TEXT = "It is no plain number or date, such as 1250.5 or 2026-03-01, so it is stored as text."
_SIGNS = re.compile(r"[-−+()\s]")
_CURRENCY = re.compile("[$£€¥₹]")
_FRACTION = re.compile(r"(-?)(?:([0-9]{1,9}) )?([0-9]{1,9})/([1-9][0-9]{0,8})")
_SCALES = (0, -3, -6, -9)  # a format may show thousands, millions or billions


class Display(NamedTuple):
    """How a cell shows its values, with any one of them as an example."""

    kind: Literal["general", "number", "date", "text"]  # of its format; a time is a date too
    text: str = ""
    value: float = 0
    epoch: datetime = datetime(1899, 12, 30)  # noqa: DTZ001 - the day whose serial number is 0


class Typed(NamedTuple):
    """A cell's new content."""

    kind: Literal["empty", "formula", "text", "truth", "number", "date"]
    text: str = ""  # of a formula, with its "=", or of a text
    value: float = 0  # a date's is its serial number
    code: str = ""  # in a cell of the general format: an Excel format that shows the value as it was typed
    remark: str = ""  # for the outcome


def new_text(block: Block | None, changes: list[Replace]) -> str:
    """Returns what a cell reads once these replacements are made in it."""
    if block is None:
        return changes[0].text
    pieces: list[str] = []
    done = 0
    for edit in sorted((edit for change in changes for edit in change.edits), key=lambda edit: edit.spans):
        pieces += (block.text[done : edit.spans[0].start], edit.text)
        done = max(done, edit.spans[-1].end)
    return "".join([*pieces, block.text[done:]])


def typed_value(text: str, old: Cell | None, display: Display, *, whole: bool = True) -> Typed:
    """Returns what a cell holds once it reads `text`, or raises `Unwritable` where that would be a guess.

    `whole` is false where only some of its words were replaced.
    """
    was_text = bool(old and isinstance(old.value, str) and not old.error and not old.formula)
    if not text.strip():
        return Typed("empty")
    if was_text and not whole:
        return Typed("text", text)
    if text.startswith("=") and text.strip("= "):
        return Typed("formula", text)
    if old and old.formula and not whole:
        raise Unwritable(f"The words are part of a formula's result. Replace the whole cell, {old.formula}.")
    if text.startswith("'") and re.match(r"'(?:=|\W*\d|(?i:true|false)$)", text):
        return Typed("text", text[1:])
    if display.kind == "text" or (was_text and display.kind == "general"):
        is_new_figure = was_text and _FIGURE.fullmatch(text) and not _FIGURE.fullmatch(str(old and old.value))
        return Typed("text", text, remark="The cell held text, and so does now." if is_new_figure else "")
    return _not_text(text, old, display, lenient=was_text or old is None)


def _not_text(text: str, old: Cell | None, display: Display, *, lenient: bool) -> Typed:
    """Returns the value in a cell that may hold one. With `lenient`, whatever is no value is text."""
    typed = text.strip()
    if typed.upper() in {"TRUE", "FALSE"}:
        return Typed("truth", value=typed.upper() == "TRUE")
    if display.kind != "number":
        was = old.value if old and type(old.value) is float else None
        sample = (display.text, display.value) if display.kind == "date" else None
        if date := typed_dates.parsed(typed, sample, was, display.epoch):
            return Typed("date", value=date[0], code=date[1] if display.kind == "general" else "")
    if display.kind != "date" and (number := _number(typed, display)):
        return number
    is_figure = bool(_FIGURE.fullmatch(typed))
    if not any(map(str.isdigit, typed)) or (lenient and (display.kind == "general" or not is_figure)):
        return Typed("text", text, remark=_KEPT_AS_TEXT if is_figure else "")
    example = f"as the cell shows its values, such as {display.text}" if display.text else "as in 1250.5"
    raise Unwritable(f"“{typed[:60]}” is no value for this cell. Type one {example}, or begin a text with '.")


class _Amount(NamedTuple):
    number: Decimal
    before: str  # what stands around the digits, without signs and white space
    after: str
    grouped: bool


def _amount(text: str, point: str) -> _Amount | None:
    """Returns the one number in a text, given the sign that begins its decimals."""
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    whole, _, decimals = found["digits"].partition(point)
    grouped = re.fullmatch(r"[1-9][0-9]{0,2}(?:(\D)(?:[0-9]{2,3}\1)*[0-9]{3})", whole)
    if not (grouped or re.fullmatch("[0-9]*", whole)) or not re.fullmatch("[0-9]*", decimals):
        return None
    around = found["before"] + found["after"]
    sign = "-" if re.search(r"[-−]|\(.*\)", around) else ""
    number = Decimal(f"{sign}{re.sub('[^0-9]', '', whole)}.{decimals}E{found['power'] or 0}")
    return _Amount(number, _SIGNS.sub("", found["before"]), _SIGNS.sub("", found["after"]), bool(grouped))


def _conventions(display: Display) -> Iterator[tuple[str, int, _Amount]]:
    """Yields each decimal sign and power of ten by which the example reads as its value."""
    for point in ".,":
        if shown := _amount(display.text, point):
            precision = Decimal(10) ** int(shown.number.as_tuple().exponent)
            for power in (2,) if "%" in display.text else _SCALES:
                if abs(abs(shown.number) - abs(Decimal(display.value)).scaleb(power)) <= precision * Decimal(
                    "0.51"
                ):
                    yield point, power, shown


def _number(text: str, display: Display) -> Typed | None:
    if "/" in display.text:
        if not (found := _FRACTION.fullmatch(text)):
            return _number(text, Display("number"))
        return Typed(
            "number", value=(-1 if found[1] else 1) * (int(found[2] or 0) + int(found[3]) / int(found[4]))
        )
    point, power, shown = next(_conventions(display), (".", 0, None))
    if display.kind == "number" and display.text and not shown and not text.isdecimal():
        shown_alike = re.sub("[0-9]", "0", text) == re.sub("[0-9]", "0", display.text)
        digits = re.sub("[^0-9]", "", display.text)  # a telephone number, say
        if shown_alike and digits and Decimal(digits) == display.value:
            return Typed("number", value=float(re.sub("[^0-9]", "", text)))
    amount = _amount(text, point) or _amount(text, ".")
    if not amount or len(amount.number.normalize().as_tuple().digits) > _MAX_DIGITS:
        return None
    unit = amount.before, amount.after
    if shown and (unit == (shown.before, shown.after) or (not any(unit) and not power)):
        return Typed("number", value=float(amount.number.scaleb(-power)))
    if display.kind == "general":
        return _in_general_format(text, amount)
    if unit == ("", "%") and power == 2:
        return Typed("number", value=float(amount.number.scaleb(-2)))
    return None if any(unit) or power else Typed("number", value=float(amount.number))


def _in_general_format(text: str, amount: _Amount) -> Typed | None:
    """Returns a number with the format that it was typed in, as a spreadsheet program gives it one."""
    if re.match(r"0[0-9]|\+", text):  # a code or a telephone number
        return None
    decimals = max(-int(amount.number.as_tuple().exponent), 0)
    code = ("#,##0" if amount.grouped else "0") + ("." + "0" * decimals if decimals else "")
    unit = amount.before + amount.after
    if (amount.before, amount.after) == ("", "%"):
        return Typed("number", value=float(amount.number.scaleb(-2)), code=f"{code}%")
    if _CURRENCY.fullmatch(unit):
        code = f'"{unit}"{code}' if amount.before else f'{code} "{unit}"'
    elif unit:
        return None
    return Typed("number", value=float(amount.number), code=code if unit or amount.grouped else "")
