"""IBANs that fail their checksum."""

import re
from collections.abc import Iterator
from functools import cache

from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.subject import Subject

_CANDIDATE = re.compile(r"[A-Z](?<!\w.)[A-Z] ?[0-9]{2}(?:[ -]{0,2}[A-Z0-9]){10,32}(?!\w)")


def ibans(subject: Subject) -> Iterator[Fault]:
    for match in _CANDIDATE.finditer(subject.text):
        from stdnum import iban  # slow to import, and few documents need it

        if not (length := _length(match[0][:2])) or "XXX" in match[0]:  # masked digits
            continue
        # The pattern may have run on into a BIC or an amount.
        ends = [match.start() + character.end() for character in re.finditer(r"\w", match[0])]
        fits = len(ends) >= length and not subject.text[ends[length - 1]].isalnum()
        end = ends[length - 1] if fits else match.end()
        number = iban.compact(subject.text[match.start() : end])
        if iban.is_valid(number, check_country=False) or sum(map(str.isdigit, number)) < 10:
            continue
        if fits:
            yield Fault(
                subject.spans(match.start(), end),
                "This IBAN fails its checksum: a character is wrong.",
                key=number,
            )
        elif "IBAN" in subject.text[max(match.start() - 24, 0) : match.start()]:
            comment = (
                f"This IBAN has the wrong length: one that starts with {number[:2]} has {length} characters."
            )
            yield Fault(subject.spans(match.start(), end), comment, key=number)


@cache
def _length(country: str) -> int:
    """0 for a country without IBANs."""
    from stdnum import numdb

    layout = numdb.get("iban").info(country)[0][1].get("bban")
    return 4 + sum(map(int, re.findall(r"\d+", layout))) if layout else 0
