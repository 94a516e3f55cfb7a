"""Impossible dates, wrong weekdays, and periods that disagree with their dates."""

import calendar
import re
from collections.abc import Iterator
from datetime import date

from apostil.pipelines.calendar_names import ENGLISH_MONTHS, ENGLISH_WEEKDAYS, months, weekdays
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.periods import periods

_MONTHS, _WEEKDAYS = months("en", "fr", "de", "abbreviated"), weekdays()
_YEAR = r"(?P<year>(?:1[6-9]|2[01])\d\d)(?!\d)"
_DAY_BEFORE = re.compile(
    r"(?<![\w.,:/$£€§#])(?P<day>[0-3]?\d)(?P<ordinal>st|nd|rd|th|er|\.)?(?: day)?(?: of)?(?: {1,2}|-)$"
)
_YEAR_AFTER = re.compile(rf"\.?,?[ -]{{1,2}}{_YEAR}")
_DAY_AFTER = re.compile(
    rf"\.? {{1,2}}(?P<day>[0-3]?\d)(?P<ordinal>st|nd|rd|th)?(?![\w%]|[.,:]\d\d?\b)(?:,? {{0,2}}{_YEAR})?"
)
_NUMERIC = re.compile(r"[0-9](?<![\w./-].)[0-9]{0,3}([./-])[0-9][0-9]?\1[0-9]{1,4}(?![\w/-]|\.\d)")
_WEEKDAY = re.compile(r"\b([^\W\d]{3,10})\.?,? (?:the |le |de[nmr] )?$")
_PREPOSITION = re.compile(
    r"(?i)\b(?:on|by|until|before|after|from|dated|due|of|le|du|au|am|vom|zum|bis|den) (?:the )?$"
)
_NOT_A_DATE = re.compile(
    r"(?i)\b(?:version|v|no|nr|n°|ref|section|clause|article|tel|build|code|page)\b[.:]? ?$"
)


def dates(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each date that does not exist, has the wrong weekday, or ends a period wrongly."""
    whole = []
    for start, end, readings in sorted([*_in_words(context), *_in_digits(context)]):
        possible = [(y, m, d) for y, m, d in readings if 1 <= m <= 12 and 1 <= d <= _length(y, m)]
        if possible and possible[0][0]:
            whole.append((start, end, [date(*reading) for reading in possible]))
        if not possible:
            comment = f"“{context.text[start:end]}” is not a date: {_why_not(*readings[0])}."
        else:
            before = context.before(start, 20)
            named = _WEEKDAY.search(before)
            weekday = (
                _WEEKDAYS.get(named[1].lower())
                if named and named[1] not in {"sat", "sun", "mon", "wed"}
                else None
            )
            actual = [calendar.weekday(*reading) for reading in possible if reading[0]]
            if not named or weekday is None or not actual or weekday in actual:
                continue
            right, wrong = ENGLISH_WEEKDAYS[actual[0]], ENGLISH_WEEKDAYS[weekday]
            comment = f"{context.text[start:end]} is a {right}, not a {wrong}."
            start -= len(before) - named.start()
        if context.language(start) != "other":
            yield CheckHit(context.spans(start, end), comment)
    yield from periods(context, whole)


_Found = tuple[int, int, list[tuple[int, int, int]]]  # start, end, readings as (year or 0, month, day)


def _in_words(context: CheckContext) -> Iterator[_Found]:
    text = context.text
    for start, name in context.occurrences(_MONTHS):
        end, before = start + len(name), context.before(start, 16)
        if text[start].islower() and name in {"may", "march", "mar", "august", "sept", "dec", "sep"}:
            continue
        day, year = _DAY_BEFORE.search(before), _YEAR_AFTER.match(text, end)
        if day and (year or not _DAY_AFTER.match(text, end)):
            start, end = start - len(before) + day.start(), year.end() if year else end
        elif day := _DAY_AFTER.match(text, end):
            end, year = day.end(), day
        else:
            continue
        number = int(year["year"] or 0) if year else 0
        # Without a year, "35 March" may be a count in a table, and "June 35" a year.
        if number or (
            0 < int(day["day"]) <= 31 and (day["ordinal"] or _PREPOSITION.search(context.before(start, 12)))
        ):
            yield start, end, [(number, _MONTHS[name], int(day["day"]))]


def _in_digits(context: CheckContext) -> Iterator[_Found]:
    for match in _NUMERIC.finditer(context.text):
        first, second, third = map(int, match[0].split(match[1]))
        if 1900 <= first <= 2199 and match[1] == "-" and len(match[0]) == 10:
            readings = [(first, second, third), *([(first, third, second)] if second > 12 else [])]
        elif 1900 <= third <= 2199:
            readings = [(third, second, first)]
            if match[1] != "." or second > 12:
                readings.append((third, first, second))
        else:
            continue
        # Numbers that are far from any date are a code of some kind.
        near = sorted((r for r in readings if 0 < r[1] <= 13 and 0 < r[2] <= 32), key=lambda r: r[1] > 12)
        if near and not _NOT_A_DATE.search(context.before(match.start(), 12)):
            yield match.start(), match.end(), near


def _length(year: int, month: int) -> int:
    return calendar.monthrange(year or 2000, month)[1]


def _why_not(year: int, month: int, day: int) -> str:
    if month > 12 or not day:
        return "a year has 12 months" if day else "a month has no day 0"
    name, days = ENGLISH_MONTHS[month - 1], _length(year, month)
    if month != 2:
        return f"{name} has {days} days"
    return f"{name} {year} has {days} days" if year else f"{name} has at most {days} days"
