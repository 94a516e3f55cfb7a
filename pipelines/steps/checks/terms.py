"""Defined terms that are never used, or defined twice."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product

from apostil.pipelines.steps.checks.definitions import Definition, defines_in_earnest, definitions
from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.subject import Subject

_ENDINGS = ("", "s", "es", "e", "en", "n", "er", "ies", "y", "x", "aux", "al", "d", "ed", "red", "ied", "ing")
_ENDING = re.compile(r"(?:ies|aux|al|e[dnrs]?|ing|[nsxy])$")
_FAR = 5000  # characters


def defined_terms(subject: Subject) -> Iterator[Fault]:
    by_term: dict[str, list[Definition]] = defaultdict(list)
    for found in subject.shared(definitions):
        if found.style != "mentions" and not subject.accepts(found.term):
            by_term[found.term].append(found)
    if not by_term or not defines_in_earnest(subject):
        return
    used, in_lower_case = _used(subject, by_term)
    for term, places in by_term.items():
        proper = [place for place in places if place.style != "points"]
        cited = not proper and len(subject.before(places[0].start, 30)) > 20  # is a “Toy” as defined in …
        if term not in used and not cited:
            how = "is only used in lower case" if term in in_lower_case else "never used"
            faulty, comment = places[0], f"“{term}” is defined but {how}."
        elif len(proper) > 1 and not _restates(subject, *proper[:2]):
            first = subject.block(proper[0].start).location
            faulty, comment = proper[1], f"“{term}” is defined twice: here and at {first}."
        else:
            continue
        if subject.language(faulty.start) != "other":
            yield Fault(subject.spans(faulty.start, faulty.start + len(term)), comment)


def _restates(subject: Subject, first: Definition, second: Definition) -> bool:
    """A form in a schedule names the parties again, and one paragraph may refine its own term."""
    block = subject.block(first.start)
    if block is subject.block(second.start) or block.story != "body":
        return True
    return "names" in (first.style, second.style) and second.start - first.start > _FAR


def _used(subject: Subject, by_term: dict[str, list[Definition]]) -> tuple[set[str], set[str]]:
    """The terms that are used, and those that occur in lower case."""
    terms_of: dict[str, list[str]] = defaultdict(list)
    for term, places in by_term.items():
        words = subject.letters[places[0].start : places[0].start + len(term)].strip().split(" ")
        for inflected in islice(product(*[_inflections(subject, word) for word in words]), 200):
            terms_of[" ".join(inflected)].append(term)
    # "Service(s)" and the like have no one spelling to look for.
    used = {term for term in by_term if re.search(r"[(\[/]", term)}
    defining, text = {place.start for places in by_term.values() for place in places}, subject.text
    capitalised, in_lower_case = set[str](), set[str]()
    for start, form in subject.occurrences(terms_of):
        if start not in defining:
            (in_lower_case if text[start].islower() else capitalised).add(form)
    used.update(term for form in capitalised for term in terms_of[form])
    # “Copy” and “Object code” may have their capital only because they open the definition.
    lowered = {term for form in in_lower_case for term in terms_of[form]}
    return used | {term for term in lowered if " " not in term or term.split()[-1].islower()}, lowered


def _inflections(subject: Subject, word: str) -> list[str]:
    """Its singular, plural and cases, as far as the document has them."""
    forms = {stem + ending for stem in (word, _ENDING.sub("", word)) for ending in _ENDINGS}
    return [word, *sorted(filter(subject.vocabulary.get, forms - {word}))] if len(word) > 2 else [word]
