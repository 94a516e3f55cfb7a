"""Defined terms that are never used, or defined twice."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product

from apostil.pipelines.steps.checks import instrument
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.term_definitions import (
    TermDefinition,
    definitions,
    is_usual,
    relies_on_definitions,
)

_ENDINGS = ("", "s", "es", "e", "en", "n", "er", "ies", "y", "x", "aux", "al", "d", "ed", "red", "ied", "ing")
_ENDING = re.compile(r"(?:ies|aux|al|e[dnrs]?|ing|[nsxy])$")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
# It has a second name, or belongs to a schedule that may be in another file.
_ELSEWHERE = re.compile(
    r"[”\"] (?:or [“\"]|(?:shall )?ha\w+ the meaning[^.\n]{0,40} (?:Schedule|Exhibit|Annex))"
)
_IN_PART = re.compile(r"in relation to|(?:with|in) respect (?:to|of)|in the case of|for (?:the )?purposes of")
_POINTS_BACK = re.compile(r"(?i)above|preamble|first|set (?:forth|out)|specified|section|clause")
_VALUES = ("Date", "Period", "Term", "Price", "Fee", "Rate", "Territory")
_MAX_NAMING_DISTANCE, _MAX_DISTANCE = 10_000, 50_000  # characters; further on is another instrument


def defined_terms(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each term that is never used, or is defined twice."""
    by_term: dict[str, list[TermDefinition]] = defaultdict(list)
    for found in context.shared(definitions):
        is_own = found.style != "mentions" and not context.accepts(found.term)
        if is_own and context.block(found.start).story != "contents":
            by_term[found.term].append(found)
    # An amendment's terms are used, and first defined, in the contract that it amends.
    if not by_term or not relies_on_definitions(context) or context.shared(instrument.amends_another):
        return
    used, in_lower_case = _used(context, by_term)
    for term, places in by_term.items():
        proper = [place for place in places if place.style != "points"]
        if term not in used and _should_be_used(context, places):
            how = "is only used in lower case" if term in in_lower_case else "never used"
            faulty, comment = places[0], f"“{term}” is defined but {how}."
        elif len(proper) > 1 and _may_conflict(context, *proper[:2]):
            first = context.block(proper[0].start).location
            faulty, comment = proper[1], f"“{term}” is defined twice: here and at {first}."
        else:
            continue
        if context.language(faulty.start) != "other":
            yield CheckHit(context.spans(faulty.start, faulty.start + len(term)), comment)


def _should_be_used(context: CheckContext, places: list[TermDefinition]) -> bool:
    """Returns whether it is a fault that a term has no use, unlike a statute's acronym or a thing's name."""
    term, start, _ = places[0]
    styles = {place.style for place in places}
    if context.shared(instrument.omits_passages) or instrument.is_in_a_form(context, start):
        return False
    if _ELSEWHERE.match(context.text, start + len(term)) or context.before(start, 6).endswith(
        ("” or “", '" or "')
    ):
        return False
    if styles == {"points"}:
        return len(context.before(start, 30)) <= 20  # not: is a “Toy” as defined in …
    if styles != {"names"}:
        return True
    # A party that is named and never used is called something else. An unused label does no harm.
    return (
        is_usual(term) and not term.endswith("Date")
        if context.language(start) == "en"
        else not term.isupper()
    )


def _may_conflict(context: CheckContext, first: TermDefinition, second: TermDefinition) -> bool:
    """Returns whether a second definition may give another meaning. Most only name the same thing again."""
    block, texts = context.block(first.start), [context.after(one.start, 120) for one in (first, second)]
    if block is context.block(second.start) or block.story != "body" or texts[0] == texts[1]:
        return False
    if instrument.annex_of(context, first.start) != instrument.annex_of(context, second.start):
        return False
    if any(_IN_PART.search(text[: len(first.term) + 40]) for text in texts):
        return False
    if "names" not in (first.style, second.style):
        return second.start - first.start < _MAX_DISTANCE
    # A party is often named twice, but a date or a sum that is fixed twice may differ.
    is_near = second.start - first.start < _MAX_NAMING_DISTANCE
    is_fixed_twice = first.style != second.style and first.term.endswith(_VALUES)
    return is_near and is_fixed_twice and not _POINTS_BACK.search(texts[second.style == "means"])


def _used(context: CheckContext, by_term: dict[str, list[TermDefinition]]) -> tuple[set[str], set[str]]:
    """Returns the terms that are used, and those that occur in lower case."""
    terms_of: dict[str, list[str]] = defaultdict(list)
    for term, places in by_term.items():
        words = context.letters[places[0].start : places[0].start + len(term)].strip().split(" ")
        for inflected in islice(product(*[_inflections(context, word) for word in words]), 200):
            terms_of[" ".join(inflected)].append(term)
    # "Service(s)" and the like have no one spelling to look for.
    used = {term for term in by_term if re.search(r"[(\[/]", term)}
    # A term that lost a space where it is defined is used with it.
    used |= {term for term in by_term if (apart := _HUMP.sub(" ", term)) != term and apart in context.text}
    defining, text = {place.start for places in by_term.values() for place in places}, context.text
    capitalised, in_lower_case = set[str](), set[str]()
    for start, form in context.occurrences(terms_of):
        if start not in defining:
            (in_lower_case if text[start].islower() else capitalised).add(form)
    used.update(term for form in capitalised for term in terms_of[form])
    # “Copy” and “Object code” may have their capital only because they open the definition.
    lowered = {term for form in in_lower_case for term in terms_of[form]}
    return used | {term for term in lowered if " " not in term or term.split()[-1].islower()}, lowered


def _inflections(context: CheckContext, word: str) -> list[str]:
    """Returns a word's singular, plural and cases, as far as the document has them."""
    forms = {stem + ending for stem in (word, _ENDING.sub("", word)) for ending in _ENDINGS}
    return [word, *sorted(filter(context.vocabulary.get, forms - {word}))] if len(word) > 2 else [word]
