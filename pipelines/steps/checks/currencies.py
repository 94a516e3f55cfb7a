"""An amount in one currency among amounts in another."""

import re
from collections import defaultdict
from collections.abc import Iterator

from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.term_definitions import is_contract

_NAMES = {
    "$": wordset("dollar dollars usd cad aud"),
    "£": wordset("pound pounds sterling gbp"),
    "€": wordset("euro euros eur"),
}
_AMOUNT = re.compile(r"[$£€](?: ?\d(?:[\d,.]*\d)?|(?<=\d.)|(?<=\d .))")
_DIGITS_BEFORE = re.compile(r"\d[\d,. ]*$")
_CONVERTS = wordset("equivalent exchange converted conversion currency currencies devise währung umgerechnet")
_MAX_STRAYS = 2
_MIN_AMOUNTS = 3  # in the usual currency, for each stray one
_SHORT_DOCUMENT = 1500  # words; a longer one, unless it is a contract, may report on several markets


def currencies(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each of the few amounts in a currency that the document does not otherwise mention."""
    if sum(sign in context.text for sign in _NAMES) < 2:
        return
    amounts: dict[str, list[re.Match[str]]] = defaultdict(list)
    for match in _AMOUNT.finditer(context.text):
        amounts[match[0][0]].append(match)
    if len(amounts) != 2 or (len(context.words) > _SHORT_DOCUMENT and not context.shared(is_contract)):
        return
    stray, usual = sorted(amounts, key=lambda sign: len(amounts[sign]))
    count = len(amounts[stray])
    if count > _MAX_STRAYS or len(amounts[usual]) < _MIN_AMOUNTS * count:
        return
    if not _NAMES[stray].isdisjoint(context.vocabulary):
        return
    for match in amounts[stray]:
        before, after = context.before(match.start(), 200), context.after(match.end(), 200)
        words = context.letters[match.start() - len(before) : match.end() + len(after)].split()
        # "US$" is typed on purpose, and so is an amount in brackets after another.
        is_meant = before[-1:].isalpha() or (usual in before[-30:] and "(" in before[-16:])
        if not is_meant and _CONVERTS.isdisjoint(words):
            digits = _DIGITS_BEFORE.search(before) if match[0] == stray else None
            start = match.start() - (len(digits[0]) if digits else 0)
            comment = f"This amount is in {stray}, but {len(amounts[usual]):,} others are in {usual}."
            yield CheckHit(context.spans(start, match.end()), comment, key=start)
