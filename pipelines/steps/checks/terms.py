"""Defined terms: those unused or defined twice, and those that look defined but are not."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from apostil.pipelines.document import Span
from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.languages import FUNCTION_WORDS
from apostil.pipelines.steps.checks.subject import Subject, wordset

_QUOTED = re.compile(r"""[“"„«‘'](?<!\w.) ?([A-ZÀ-Ý][^“”"„«»‘\n]{1,60}?)[ ,.]?[”"“»'](?!\w)""")
_VERB = (
    r"(?:(?P<points>(?:shall )?ha(?:s|ve) the (?:same |respective )?meanings?|(?:is|as) defined|a le sens"
    r"|a la signification|hat die (?:\w+ ){0,6}Bedeutung)|(?:shall )?means?|(?:shall )?refers? to|désignent|désigne"
    r"|signifie|s'entend|bedeutet|bezeichnet|bezeichnen|meint)\b"
)
_DEFINES = re.compile(rf"""(?: (?:and|or|et|ou|und|oder) [“"„«][^\n]{{1,40}}?[”"“»])?[:,]?\s{{1,4}}{_VERB}""")
_UNQUOTED = re.compile(
    rf"\n(?:[\d.]{{1,8}}\s|\(\w\)\s)?([A-Z][\w-]+(?: [A-Z][\w-]+){{0,4}}):?\s{{1,2}}{_VERB}"
)
_LEAD_IN = re.compile(
    r"(?i)(?:\(|\b(?:the|this|an?|each|together|collectively|as|hereinafter|hereafter|called|le|la|les|ci-après"
    r"|dénommée?s?|désignée?s?|nachfolgend|nachstehend|folgenden|der|die|das),?:? |\bl' ?)$"
)
_NAMING = re.compile(
    r"(?i)(?:referred to (?:\w+ )?as|hereinafter|ci-après|nachfolgend|nachstehend|im folgenden)\b"
)
_IMPORTED = re.compile(
    r"(?i)capitali[sz]ed (?:terms|words)[^.\n]{0,120}(?:meanings?|defined)[^.\n]{0,80}\bin (?:the|that) "
    r"|terms defined in the |termes[^.\n]{0,60}majuscule[^.\n]{0,160}dans l"
)
_CAPITALISED = re.compile(r"[A-ZÀ-Ý](?<=[a-zà-ÿ][ '].)[a-zà-ÿ]++(?:[ -][A-ZÀ-Ý][a-zà-ÿ]++){0,5}+(?![\w-])")
_INSTRUMENTS = wordset(
    "agreement contract lease deed licence contrat convention bail vertrag vertrags vertrages vereinbarung"
)
_UNDERTAKINGS = wordset("shall hereby parties party agrees clause partie engage parteien verpflichtet")
_DETERMINERS = wordset(
    """the any each such all a an its their every no other applicable relevant of for on by with within
    le la les l du des au aux tout toute tous toutes chaque un une ses leurs"""
)
# A name can be any word, so only phrases built on a noun that contracts like to define are reported.
_DEFINABLE = wordset(
    """acceptance account affiliate amount asset breach budget business buyer cap certificate change charge claim
    client commitment compensation completion component consideration consultant content contractor contribution
    cost credit criteria customer data date day default defect deliverable deposit discount dispute distributor
    document documentation employee equipment event expense facility failure fee goods guarantor hour incident
    indemnitee information interest invoice item landlord lender level liability licensee licensor limit location
    loss losses material milestone month notice obligation option order payment period personnel plan platform
    premises price product project property provider purchaser purpose quarter rate recipient record rent report
    representative request requirement result right seller service share site software solution specification
    subcontractor supplier system tenant term territory threshold time user value vendor warranty work year
    acheteur bien cahier client commande date délai documentation donnée durée équipement fournisseur frais
    jour livrable locaux logiciel loyer matériel montant période prestataire prestation prix produit projet
    redevance résultat territoire travaux utilisateur vendeur"""
)
_PROPER = wordset(
    """united new national federal european international internal revenue royal microsoft google amazon adobe
    standard eastern pacific central greenwich christmas boxing labor memorial independence thanksgiving"""
)


class Definition(NamedTuple):
    term: str
    start: int
    style: Literal["means", "points", "names", "quotes"]  # "points" to a definition; merely "quotes" the term


def is_contract(subject: Subject) -> bool:
    known = subject.vocabulary
    if any(found.style == "means" for found in subject.shared(definitions)) and _INSTRUMENTS & known.keys():
        return True
    counts = [sum(known.get(word, 0) for word in words) for words in (_INSTRUMENTS, _UNDERTAKINGS)]
    return (
        not subject.is_workbook
        and counts[1] > 0
        and min(counts[0] * 1000, sum(counts) * 150) > len(subject.words)
    )


def definitions(subject: Subject) -> list[Definition]:
    text, found = subject.text, []
    for match in _QUOTED.finditer(text):
        style: Literal["means", "points", "names", "quotes"] = "quotes"
        before = subject.before(match.start(), 100)
        if verb := _DEFINES.match(text, match.end()):
            style = "points" if verb["points"] else "means"
        elif not before.strip("0123456789.()[ \t") and re.match(
            r" ?:| (?:ist|sind|is|includes) ", subject.after(match.end(), 12)
        ):
            style = "means"
        elif _LEAD_IN.search(before[-16:]) and (
            (
                before.rfind("(") > before.rfind(")")
                and re.match(r"\)|,? (?:and|or|genannt|et|und)\b", subject.after(match.end(), 12))
            )
            or _NAMING.search(before[-40:])
        ):
            style = "names"
        if len(match[1].split()) <= 6:
            found.append(Definition(match[1], match.start(1), style))
    if {"means", "mean", "meaning", "désigne", "bedeutet", "bezeichnet"} & subject.vocabulary.keys():
        found += [
            Definition(match[1], match.start(1) - 1, "points" if match["points"] else "means")
            for match in _UNQUOTED.finditer("\n" + text)
            if match[1].split()[0].lower() not in FUNCTION_WORDS and re.search("mean|dé|be", match[0][-20:])
        ]
    return sorted(found, key=lambda definition: definition.start)


def defined_terms(subject: Subject) -> Iterator[Fault]:
    if subject.is_workbook:
        return
    by_term: dict[str, list[Definition]] = defaultdict(list)
    for found in subject.shared(definitions):
        if found.style != "quotes" and not subject.accepts(found.term):
            by_term[found.term].append(found)
    if not by_term or not (subject.shared(is_contract) or _has_glossary(subject)):
        return
    used = _used(subject, by_term)
    for term, places in by_term.items():
        if subject.language(places[0].start) == "other":
            continue
        if term not in used:
            yield Fault(_spans(subject, places[0]), f"“{term}” is defined but never used.")
        proper = [place for place in places if place.style != "points"]
        if len(proper) > 1 and not _restates(subject, *proper[:2]):
            first = subject.block(proper[0].start).location
            yield Fault(_spans(subject, proper[1]), f"“{term}” is defined twice: here and at {first}.")


def _has_glossary(subject: Subject) -> bool:
    """Whether a term in quotation marks is said to mean something, or to be a name from there on."""
    return any(
        found.style in {"means", "names"}
        and subject.before(found.start, 2).strip()[-1:] in set('“"„«')
        and (
            found.style == "means"
            or re.search(r"\((?:the|le|la|ci-après|nachfolgend) ", subject.before(found.start, 20))
        )
        for found in subject.shared(definitions)
    )


def _spans(subject: Subject, definition: Definition) -> list[Span]:
    return subject.spans(definition.start, definition.start + len(definition.term))


def _restates(subject: Subject, first: Definition, second: Definition) -> bool:
    """A cover page, or a form in a schedule, names the parties again; one paragraph may refine its own term."""
    if (
        subject.block(first.start) is subject.block(second.start)
        or subject.block(first.start).story != "body"
    ):
        return True
    return "names" in (first.style, second.style) and second.start - first.start > 5000


def _used(subject: Subject, by_term: dict[str, list[Definition]]) -> set[str]:
    terms_of: dict[str, list[str]] = defaultdict(list)
    used = set()
    for term, places in by_term.items():
        spelled = subject.letters[places[0].start : places[0].start + len(term)].strip()
        if "(" in term or "[" in term or "/" in term:  # "Service(s)" and the like have no one spelling
            used.add(term)
        for form in _forms(spelled):
            terms_of[form].append(term)
    defining = {place.start for places in by_term.values() for place in places}
    text = subject.text
    for start, form in subject.occurrences(terms_of):
        if start not in defining and not text[start].islower():
            used.update(terms_of[form])
    return used


def _forms(phrase: str) -> set[str]:
    """Singular, plural and German cases: of the last word, of the first, and of all."""
    words = phrase.split(" ")
    forms = {
        phrase,
        " ".join(word.removesuffix("s") for word in words),
        " ".join(f"{word}s" for word in words),
    }
    for position in {0, len(words) - 1}:
        word = words[position]
        stems = {
            word,
            re.sub("(?:ies|y)$", "", word),
            re.sub("(?:e[nrs]|aux|al)$", "", word),
            word[:-1] if word[-1:] in "sexn" else word,
        }
        for stem in stems:
            endings = ("", "s", "es", "e", "en", "n", "er", "ies", "y", "x", "aux", "al", "ed", "red")
            forms.update(" ".join([*words[:position], stem + end, *words[position + 1 :]]) for end in endings)
    if len(words) == 2:  # a German adjective changes with its noun
        forms.update(
            f"{words[0].rstrip('nrs')}{end} {words[1]}{also}"
            for end in ("", "n", "r")
            for also in ("", "en", "n", "s")
        )
    return forms


def _singular(phrase: str) -> str:
    return " ".join(
        re.sub("ies$", "y", word).rstrip("se") for word in phrase.lower().replace("-", " ").split()
    )


def undefined_terms(subject: Subject) -> Iterator[Fault]:
    known = subject.shared(definitions) if not subject.is_workbook else []
    if all(found.style == "quotes" for found in known) or not subject.shared(is_contract):
        return
    text = subject.text
    if {"capitalised", "capitalized", "majuscule", "defined"} & subject.vocabulary.keys() and _imports_terms(
        subject
    ):
        return
    defined = {_singular(found.term) for found in known}
    # A title, or a cell that labels a value, defines its words as well.
    defined |= {_singular(b.text.strip(" :")) for b in subject.document.blocks if b.cell and len(b.text) < 40}
    suspects = {
        phrase
        for phrase in set(_CAPITALISED.findall(text))
        if _is_definable(phrase)
        and not _is_made_of(_singular(phrase).split(), defined)
        and not subject.accepts(phrase)
    }
    spelled = {phrase.lower().replace("-", " "): phrase for phrase in suspects}
    for start, form in subject.occurrences(spelled):
        phrase = spelled[form]
        match = _CAPITALISED.match(text, start)
        if match and match[0] == phrase and _is_used_as_term(subject, start, match.end()):
            comment = f"“{phrase}” is capitalised like a defined term, but is not defined."
            yield Fault(subject.spans(start, match.end()), comment, key=_singular(phrase))


def _imports_terms(subject: Subject) -> bool:
    places = subject.occurrences(["capitalised", "capitalized", "termes", "terms defined"])
    return any(_IMPORTED.match(subject.text, start) for start, _ in places)


def _is_definable(phrase: str) -> bool:
    words = phrase.lower().replace("-", " ").split()
    heads = {words[-1], words[-1].removesuffix("s"), re.sub("ies$", "y", words[-1])}
    if not phrase.isascii() or words[-1].endswith(("ables", "els", "elles")):  # French puts the noun first
        heads |= {words[0], words[0].removesuffix("s")}
    return bool(heads & _DEFINABLE) and not _PROPER.intersection(words)


def _is_made_of(words: list[str], defined: set[str]) -> bool:
    """Whether the phrase is a defined term, several in a row, or the start or end of one."""
    return not words or any(
        " ".join(words[:count]) in defined and _is_made_of(words[count:], defined)
        for count in range(1, len(words) + 1)
    )


def _is_used_as_term(subject: Subject, start: int, end: int) -> bool:
    before, after = subject.before(start, 60), subject.after(end, 30)
    previous = before.replace("'", " ").split()[-2:]
    if not previous or previous[-1].lower() not in _DETERMINERS or subject.block(start).heading:
        return False
    in_title = (
        len(previous) > 1
        and previous[0].istitle()
        and previous[1] in {"of", "for", "on", "by", "with", "du", "des"}
    )
    goes_on = re.match(
        r" (?:(?:of|and|for|in|de|du|des|&) (?:the )?)?[A-Z\d]| \((?:as defined|within the meaning)|,? as defined",
        after,
    )
    return not in_title and not goes_on and subject.language(start) in {"en", "fr"}
