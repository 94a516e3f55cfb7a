"""IBANs that fail their checksum."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit

_CANDIDATE = re.compile(r"[A-Z](?<!\w.)[A-Z] ?[0-9]{2}(?:[ \xa0-]{0,2}[A-Z0-9]){10,32}(?!\w)")


class PrintedIban(NamedTuple):
    """An IBAN, and where it stands in the text."""

    start: int
    end: int
    number: str  # without spaces


def ibans(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each IBAN with a wrong length or checksum."""
    for start, end, number in find_ibans(context.text):
        from stdnum import iban

        if iban.is_valid(number, check_country=False):
            continue
        if len(number) == (length := _length(number[:2])):
            comment = "This IBAN fails its checksum: a character is wrong."
        else:
            comment = (
                f"This IBAN has the wrong length: one that starts with {number[:2]} has {length} characters."
            )
        yield CheckHit(context.spans(start, end), comment, key=number)


def find_ibans(text: str) -> Iterator[PrintedIban]:
    """Yields what has the length of its country's IBANs or is called one, whether it is valid or not."""
    for match in _CANDIDATE.finditer(text):
        from stdnum import iban  # slow to import, and few documents need it

        if not (length := _length(match[0][:2])):
            continue
        # The pattern may have run on into a BIC or an amount.
        ends = [match.start() + character.end() for character in re.finditer(r"\w", match[0])]
        fits = len(ends) >= length and not text[ends[length - 1] : ends[length - 1] + 1].isalnum()
        end = ends[length - 1] if fits else match.end()
        number = iban.compact(text[match.start() : end])
        is_named = "IBAN" in text[max(match.start() - 24, 0) : match.start()]
        is_masked = "XXX" in number
        if (fits or is_named) and not is_masked and sum(map(str.isdigit, number)) >= 10:
            yield PrintedIban(match.start(), end, number)


@cache
def _length(country: str) -> int:
    """Returns the length of a country's IBANs; 0 if it has none."""
    from stdnum import numdb

    layout = numdb.get("iban").info(country)[0][1].get("bban")
    return 4 + sum(map(int, re.findall(r"\d+", layout))) if layout else 0
