"""Periods that disagree with their own first and last days."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise

from apostil.pipelines.steps.checks import number_words
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit

Dated = tuple[int, int, list[date]]  # where a date starts and ends, and the days that it may mean

_FROM = re.compile(
    r"(?i)\b(?:from|(?:commenc|begin|beginn|start)(?:es?|s|ing)?"
    r"(?: on| as of| from| with)?|du|vom)(?: the)? $"
)
_UNTIL = re.compile(
    r"(?i),?(?: \([^()]{1,40}\))?,? (?:to|through|thru|until|till|au|bis(?: zum)?|(?:up )?to and including"
    r"|(?:and )?(?:shall |will )?(?:end|expir|terminat|continu)(?:es?|s|ing)?"
    r"(?: on| through| until)?)(?: the)? "
)
_LENGTH = re.compile(
    r"(?i)(?:(?P<words>[^\W\d]+(?:-[^\W\d]+)?)[ -])?(?:\(?(?P<digits>\d{1,3})\)?[ -])?"
    r"(?:consecutive |calendar )?"
    r"(?P<unit>year|month|week|day|an|mois|jahr|monat)(?:s|en?)?"
    r"(?: (?:term|period))?,?(?: \([^()]{1,40}\))?,? (?:which shall |which will |running )?$"
)
_ONE_OF_SEVERAL = re.compile(
    r"(?i)\b(?:each|every|per|any|within|least|than|up to|first|last|successive|half)\b"
)
_DAYS = {"year": 365.25, "an": 365.25, "jahr": 365.25, "week": 7, "day": 1}
_MONTH = 365.25 / 12  # days
_SLACK = 0.04  # of the period, and at least the days that counting either end or short months make
_MIN_SLACK = 3.5


def periods(context: CheckContext, dates: Sequence[Dated]) -> Iterator[CheckHit]:
    """Yields a hit for each "from … to …" that ends before it starts, or is not as long as it says."""
    for (start, first_end, firsts), (last_start, end, lasts) in pairwise(dates):
        before = context.before(start, 160)
        opening = _FROM.search(before[-30:])
        if not opening or not _UNTIL.fullmatch(context.text, first_end, last_start):
            continue
        lengths = [(last - first).days + 1 for first in firsts for last in lasts]
        before = before[: -len(opening[0])]
        if max(lengths) < 1:
            # "Moved from 5 June to 3 May" is no period.
            if not re.search(r"(?i)\b(?:chang|mov|amend|brought|advanc|revis|reschedul|accelerat)", before):
                yield CheckHit(context.spans(start, end), "This period ends before it starts.")
        elif (stated := _LENGTH.search(before[-80:])) and (count := _count(stated)):
            unit = _DAYS.get(stated["unit"].lower(), _MONTH)
            slack = max(min(count * unit * _SLACK, _MONTH), _MIN_SLACK if unit > 1 else 1)
            lead = before[: len(before) - len(stated[0])][-16:] + stated[0]
            if all(abs(length - count * unit) > slack for length in lengths) and not _ONE_OF_SEVERAL.search(
                lead
            ):
                said = f"{count} {_unit_name(unit)}{'s' if count > 1 else ''}"
                comment = f"These dates are {_in_words(max(lengths))} apart, not {said}."
                yield CheckHit(context.spans(start, end), comment)


def _count(stated: re.Match[str]) -> int:
    if stated["digits"]:
        return int(stated["digits"])
    words = (stated["words"] or "").lower().split("-")
    used, value = number_words.ending(words)
    return value if used == len(words) else 0


def _unit_name(days: float) -> str:
    return next((name for name, length in _DAYS.items() if length == days), "month")


def _in_words(days: int) -> str:
    """Returns a length in the largest unit that fits it closely."""
    for unit in (_DAYS["year"], _MONTH):
        count = round(days / unit)
        if count and abs(days - count * unit) <= _MIN_SLACK:
            return f"{count} {_unit_name(unit)}{'s' if count > 1 else ''}"
    return f"{days:,} day{'s' if days > 1 else ''}"
