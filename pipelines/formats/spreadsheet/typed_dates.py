"""Dates and times that are typed into a cell: as it shows them, or in a form that cannot be misread."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice, product

from apostil.pipelines import calendar_names

_MONTHS, _WEEKDAYS = calendar_names.months(), calendar_names.weekdays()
_FIELD = re.compile(r"[0-9]{1,4}|[^\W\d_]+")
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2})?)?")
_TIME = re.compile(r"([0-9]{1,5}):([0-5][0-9])(?::([0-5][0-9]))?")
_SPELLED = (
    (re.compile(r"(?P<day>[0-9]{1,2})\.? (?P<month>\w+)\.?,? (?P<year>[0-9]{4})"), "d mmmm yyyy"),
    (re.compile(r"(?P<month>\w+)\.? (?P<day>[0-9]{1,2}),? (?P<year>[0-9]{4})"), "mmmm d, yyyy"),
)
_DATE, _CLOCK = ("year", "month", "day"), ("hour", "minute", "second")
_MAX_FIELDS, _MAX_READINGS = 12, 5_000
_CENTURY_TURN = 30  # a year typed as 29 is 2029, and 30 is 1930, as in Excel


def parsed(
    text: str, sample: tuple[str, float] | None, old: float | None, epoch: datetime
) -> tuple[float, str] | None:
    """Returns the serial number of a date or time, and a format that shows it; None if it is none or unclear.

    `sample` is a text that the cell's format shows, with its serial number. What that format leaves out, such
    as the year, stays as it is in the `old` value.
    """
    with suppress(ValueError, OverflowError):
        if _ISO.fullmatch(text):
            code = "yyyy-mm-dd" + " hh:mm:ss"[: len(text) - 10]
            return _serial(datetime.fromisoformat(text), epoch), code
        if sample and len(found := set(_as_shown(text, sample, old, epoch))) == 1:
            return found.pop(), ""
        if time := _TIME.fullmatch(text):
            hours, minutes, seconds = (int(field or 0) for field in time.groups())
            code = ("[h]" if hours > 23 else "h") + (":mm:ss" if time[3] else ":mm")
            return (hours * 3600 + minutes * 60 + seconds) / 86400, code
        for pattern, code in _SPELLED:
            if (date := pattern.fullmatch(text)) and (month := _MONTHS.get(date["month"].lower())):
                return _serial(datetime(int(date["year"]), month, int(date["day"])), epoch), code  # noqa: DTZ001
    return None


def _serial(moment: datetime, epoch: datetime) -> float:
    if moment < max(epoch, datetime(1900, 3, 1)):  # noqa: DTZ001 - programs count earlier days differently
        raise ValueError
    return (moment - epoch) / timedelta(1)


def _as_shown(text: str, sample: tuple[str, float], old: float | None, epoch: datetime) -> Iterator[float]:
    """Yields the text's value by each way in which the sample's fields can be read."""
    example, ours, theirs = (
        _moment(sample[1], epoch),
        _FIELD.findall(text.lower()),
        _FIELD.findall(sample[0].lower()),
    )
    if len(ours) != len(theirs) or len(theirs) > _MAX_FIELDS:
        return
    parts = _CLOCK if sample[1] < 1 else (*_DATE, *_CLOCK)
    for roles in islice(product(*(_roles(field, example, parts) for field in theirs)), _MAX_READINGS):
        if len(named := [role for role in roles if role in (*_DATE, *_CLOCK)]) > len(set(named)) or not named:
            continue
        dated = set(named) & set(_DATE)
        if dated and "year" not in dated and old is None:
            continue
        with suppress(ValueError, KeyError):
            fields = _fields(list(zip(roles, ours, theirs, strict=True)))
            base = _moment(old or 0, epoch) if old or not dated else datetime(2000, 1, 1)  # noqa: DTZ001
            if dated and "day" not in dated:
                base = base.replace(day=1)
            yield (base.replace(**fields, tzinfo=None) - epoch) / timedelta(1)


def _moment(serial: float, epoch: datetime) -> datetime:
    return epoch + timedelta(seconds=round(serial * 86400))


def _roles(field: str, example: datetime, parts: tuple[str, ...]) -> list[str]:
    """Returns which parts of the example a field of its text may stand for."""
    if not field.isdecimal():
        if _MONTHS.get(field) == example.month:
            return ["month"]
        return ["weekday" if field in _WEEKDAYS else "half" if field in {"am", "pm"} else "literal"]
    shown = {"year": {example.year, example.year % 100}, "hour": {example.hour, (example.hour - 1) % 12 + 1}}
    return [role for role in parts if int(field) in shown.get(role, {getattr(example, role)})]


def _fields(triples: list[tuple[str, str, str]]) -> dict[str, int]:
    """Returns the parts of a date, given each field's role, its typed text and that of the sample."""
    fields = {}
    for role, typed, shown in triples:
        if role == "literal" and typed != shown:
            raise ValueError
        if role in (*_DATE, *_CLOCK):
            fields[role] = _MONTHS[typed] if role == "month" and not shown.isdecimal() else int(typed)
        if role == "year" and len(typed) <= 2:
            fields[role] += 2000 if fields[role] < _CENTURY_TURN else 1900
    if fields.get("year", 1901) <= 1900:
        raise ValueError
    for role, typed, _ in triples:
        if role == "half" and "hour" in fields:
            fields["hour"] = fields["hour"] % 12 + {"am": 0, "pm": 12}[typed]
    return fields
