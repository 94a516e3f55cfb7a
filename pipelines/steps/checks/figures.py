"""Figures in prose that cannot be right: "$5,000,00", "sixty 90 days", instalments that make 110%."""

import re
from collections.abc import Iterator
from decimal import Decimal

from rapidfuzz.distance import OSA

from apostil.pipelines.steps.checks import number_words
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit

# Commas at every third digit, but for the last group. Lakhs and decimal commas look otherwise.
_MISGROUPED = re.compile(r"[$£€] ?\d{1,3}(?:(?:,\d{3})+,(?:\d\d?|\d{4})|,\d{4,5})(?!\d|,\d)")
_COUNTED = re.compile(
    r"\d(?:(?<=[a-z] \d)|(?<=[a-z] \(\d))"
    r"\d{0,2}(?:(?P<ordinal>st|nd|rd|th)\)"
    r"|\)? (?i:(?:business |calendar |working )?(?:day|week|month|year)s\b))"
)
_WORDS_BEFORE = re.compile(r"([A-Za-z]+(?:-[A-Za-z]+)?) \(?$")
SHARE = re.compile(r"(?<![\d.,])(\d{1,2}(?:\.\d\d?)?) ?%\)?")
DIVIDES = re.compile(
    r"(?i)\b(?:payable|paid|instal+ments|split|divided|allocated|apportioned|shared|borne)\b"
)
_TO_WHOM = re.compile(r" (?:of the \w+ )?(?:on|upon|at|to|by|in advance|within|after|when|before)\b")
NOT_ALL = re.compile(
    r"(?i)\b(?:balance|remain\w+|rest|interest|if|or|than|up to|exceed\w*"
    r"|thereafter|per|rate|royalt\w+|year)\b"
)
_SENTENCE_END = re.compile(r"\.(?: [A-Z]|$)")
NEAR_WHOLE = 80, 130  # per cent; shares that make much less or more are not meant as a whole


def misgrouped(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each amount of money whose last group has a digit too few or too many."""
    for match in _MISGROUPED.finditer(context.text):
        is_decimal = match[0].count(",") == 1 and (
            match[0][0] == "€" or context.language(match.start()) != "en"
        )
        if not is_decimal:
            comment = f"“{match[0]}” has a digit too many or too few, or a comma in the wrong place."
            yield CheckHit(context.spans(*match.span()), comment)


def wrong_number_words(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for "sixty 90 days", "fifth (10th)", and "tree (3) days"."""
    for match in _COUNTED.finditer(context.text):
        before = context.before(match.start(), 30)
        if not (words := _WORDS_BEFORE.search(before)):
            continue
        digits = match[0][: len(match[0]) - len(match[0].lstrip("0123456789"))]
        spelled, is_bracketed = words[1].lower().split("-"), before.endswith("(")
        start, end = match.start() - len(words[0]), match.start() + len(digits) + is_bracketed
        earlier = before[: words.start()].lower().split()[-2:]
        if match["ordinal"]:
            end, spelled[-1] = match.end(), number_words.cardinal(spelled[-1])
        count, value = number_words.ending([*earlier, *spelled])
        if count:
            # `amounts` has those in brackets, and "two 30 days' notices" is a count of periods.
            is_ours = is_bracketed if match["ordinal"] else not is_bracketed and value >= 10
            comment = f"The words say {value:,}, but the digits say {digits}."
            if is_ours and value != int(digits):
                yield CheckHit(context.spans(start, end), comment)
        elif is_bracketed and not match["ordinal"] and words[1] not in {"for", "to", "on", "the"}:
            right = number_words.english(int(digits))
            if right and OSA.distance(words[1].lower(), right) == 1:
                comment = f"“{words[1]}” should be “{right}”, as the digits say."
                yield CheckHit(context.spans(start, end), comment)


def wrong_shares(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each sentence that divides something into shares which do not make 100%."""
    done = 0
    for sign in re.finditer("%", context.text):
        if sign.start() < done:
            continue
        before = _SENTENCE_END.split(context.before(sign.start(), 200))[-1]
        after = _SENTENCE_END.split(context.after(sign.start(), 600))[0]
        start, done = sign.start() - len(before), sign.start() + len(after)
        if "%" not in after[1:] or not DIVIDES.search(before) or NOT_ALL.search(before + after):
            continue
        shares = list(SHARE.finditer(context.text, start, done))
        if len(shares) != after.count("%") or not all(_TO_WHOM.match(context.text, s.end()) for s in shares):
            continue
        total = sum((Decimal(share[1]) for share in shares), Decimal())
        if abs(total - 100) > 1 and NEAR_WHOLE[0] <= total <= NEAR_WHOLE[1]:
            added = " + ".join(f"{share[1]}%" for share in shares)
            comment = f"These shares make {total}%, not 100%: {added}."
            yield CheckHit(context.spans(shares[0].start(), shares[-1].end()), comment)
