"""Defined terms that are never used, or defined twice."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product

from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.term_definitions import TermDefinition, definitions, relies_on_definitions

_ENDINGS = ("", "s", "es", "e", "en", "n", "er", "ies", "y", "x", "aux", "al", "d", "ed", "red", "ied", "ing")
_ENDING = re.compile(r"(?:ies|aux|al|e[dnrs]?|ing|[nsxy])$")
_MAX_NAMING_DISTANCE = 5000  # characters


def defined_terms(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each term that is never used, or is defined twice."""
    by_term: dict[str, list[TermDefinition]] = defaultdict(list)
    for found in context.shared(definitions):
        if found.style != "mentions" and not context.accepts(found.term):
            by_term[found.term].append(found)
    if not by_term or not relies_on_definitions(context):
        return
    used, in_lower_case = _used(context, by_term)
    for term, places in by_term.items():
        proper = [place for place in places if place.style != "points"]
        cited = not proper and len(context.before(places[0].start, 30)) > 20  # is a “Toy” as defined in …
        if term not in used and not cited:
            how = "is only used in lower case" if term in in_lower_case else "never used"
            faulty, comment = places[0], f"“{term}” is defined but {how}."
        elif len(proper) > 1 and not _restates(context, *proper[:2]):
            first = context.block(proper[0].start).location
            faulty, comment = proper[1], f"“{term}” is defined twice: here and at {first}."
        else:
            continue
        if context.language(faulty.start) != "other":
            yield CheckHit(context.spans(faulty.start, faulty.start + len(term)), comment)


def _restates(context: CheckContext, first: TermDefinition, second: TermDefinition) -> bool:
    """Returns whether a second definition is meant: a form names the parties again, say."""
    block = context.block(first.start)
    if block is context.block(second.start) or block.story != "body":
        return True
    return "names" in (first.style, second.style) and second.start - first.start > _MAX_NAMING_DISTANCE


def _used(context: CheckContext, by_term: dict[str, list[TermDefinition]]) -> tuple[set[str], set[str]]:
    """Returns the terms that are used, and those that occur in lower case."""
    terms_of: dict[str, list[str]] = defaultdict(list)
    for term, places in by_term.items():
        words = context.letters[places[0].start : places[0].start + len(term)].strip().split(" ")
        for inflected in islice(product(*[_inflections(context, word) for word in words]), 200):
            terms_of[" ".join(inflected)].append(term)
    # "Service(s)" and the like have no one spelling to look for.
    used = {term for term in by_term if re.search(r"[(\[/]", term)}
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
