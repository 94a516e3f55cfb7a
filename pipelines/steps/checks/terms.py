"""Defined terms: those unused or defined twice, and those that look defined but are not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, product

from apostil.pipelines.steps.checks.definitions import Definition, definitions, is_contract
from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.languages import english_words
from apostil.pipelines.steps.checks.outline import KINDS
from apostil.pipelines.steps.checks.subject import Subject, wordset

_ENDINGS = ("", "s", "es", "e", "en", "n", "er", "ies", "y", "x", "aux", "al", "ed", "red")
_ENDING = re.compile(r"(?:ies|aux|al|e[nrs]?|[nsxy])$")
_FAR = 5000  # characters
_IMPORTED = re.compile(
    r"(?i)capitali[sz]ed (?:terms|words)[^.\n]{0,120}(?:meanings?|defined)[^.\n]{0,80}\bin (?:the|that) "
    r"|terms defined in the |termes[^.\n]{0,60}majuscule[^.\n]{0,160}dans l"
)
_PHRASE = r"(?:[A-Z]{1,4} [A-Z])?[a-zà-ÿ]++(?:[ -][A-ZÀ-Ý][a-zà-ÿ]++){0,5}+"
_CAPITALISED = re.compile(rf"[A-ZÀ-Ý](?<=[\w)][ '].){_PHRASE}(?![\w-])")
# Contracts that define in bold type have no quotation marks: "Business Day: a day …", "Acme Ltd (Supplier)".
_SET_APART = re.compile(
    rf"\n(?:[\d.]{{1,8}}\s)?([A-ZÀ-Ý]{_PHRASE}) ?[:\t]|\((?:the |le |la |les |l')?([A-ZÀ-Ý]{_PHRASE})\)"
)
_GOES_ON = re.compile(
    r" (?:(?:of|for|in|de|du|des|&) (?:the )?)?[A-Z\d]| \(?(?:as defined|within the meaning)|, as defined"
)
_ARTICLES = wordset(
    """the any each such all a an its their every no other applicable relevant
    le la les l au aux tout toute tous toutes chaque un une ses leurs"""
)
_PREPOSITIONS = wordset("of for on by with within du des")
# Nouns that contracts like to define.
_DEFINABLE = wordset(
    """acceptance account adjustment affiliate agent allowance amount application approval asset auditor
    balance benefit bonus borrower breach budget business buyer cap certificate change charge claim client
    closing commitment company compensation completion component condition confirmation consent
    consideration consultant content contractor contribution cost credit criteria customer data date day
    deadline default defect deliverable deposit discount dispute distributor document documentation
    employee employer environment equipment event expense facility failure fee form goods guarantee
    guarantor hardware hour improvement incident indemnitee information interest inventory invoice item
    landlord lender level liability licensee licensor limit list loan location loss losses manager margin
    material milestone month notice obligation option order output payment penalty percentage period
    personnel plan platform policy portal premises price procedure proceeds process product project
    property proposal provider purchaser purpose quarter rate rebate recipient record rent report
    representative request requirement result right royalty salary seller service share site software
    solution specification staff statement subcontractor subscription subsidiary supplier support system
    target technology tenant term territory test threshold time timetable transaction user value vendor
    warranty window work year acheteur bien cahier commande délai donnée durée équipement fournisseur
    frais jour livrable locaux logiciel loyer matériel montant période prestataire prestation prix produit
    projet redevance résultat territoire travaux utilisateur vendeur"""
)
_PROPER = wordset(
    """united new national federal european international internal royal microsoft google amazon adobe
    public eastern pacific central greenwich christmas boxing labor memorial independence thanksgiving
    postal revenue"""
)

_INSTITUTIONS = wordset(
    """act code law statute convention treaty constitution directive court tribunal commission department
    ministry office authority congress parliament senate government state kingdom union republic island
    county city district street road avenue square university college school institute association
    foundation society chamber council exchange bank journal times reserve treasury corporation inc
    limited ltd"""
)
_SELF_EVIDENT = wordset(
    """agreement contract lease deed license licence party part recital board director president secretary
    chairman internet web english french german euro dollar sterling january february march april may june
    july august september october november december monday tuesday wednesday thursday friday saturday
    sunday"""
)
_RECURS = 2


def defined_terms(subject: Subject) -> Iterator[Fault]:
    by_term: dict[str, list[Definition]] = defaultdict(list)
    for found in subject.shared(definitions):
        if found.style != "mentions" and not subject.accepts(found.term):
            by_term[found.term].append(found)
    if not by_term or not _defines_in_earnest(subject):
        return
    used = _used(subject, by_term)
    for term, places in by_term.items():
        proper = [place for place in places if place.style != "points"]
        if term not in used:
            faulty, comment = places[0], f"“{term}” is defined but never used."
        elif len(proper) > 1 and not _restates(subject, *proper[:2]):
            faulty, comment = proper[1], ""
        else:
            continue
        if subject.language(faulty.start) != "other":
            comment = (
                comment
                or f"“{term}” is defined twice: here and at {subject.block(proper[0].start).location}."
            )
            yield Fault(subject.spans(faulty.start, faulty.start + len(term)), comment)


def _defines_in_earnest(subject: Subject) -> bool:
    """A report may say in passing what a word means."""
    count = sum(found.style != "mentions" for found in subject.shared(definitions))
    return subject.shared(is_contract) or count * 300 > len(subject.words)


def _restates(subject: Subject, first: Definition, second: Definition) -> bool:
    """A form in a schedule names the parties again, and one paragraph may refine its own term."""
    block = subject.block(first.start)
    if block is subject.block(second.start) or block.story != "body":
        return True
    return "names" in (first.style, second.style) and second.start - first.start > _FAR


def _used(subject: Subject, by_term: dict[str, list[Definition]]) -> set[str]:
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
    # “Object code” has its capital only because it opens the definition.
    return used | {term for form in in_lower_case for term in terms_of[form] if term.split()[-1].islower()}


def _inflections(subject: Subject, word: str) -> list[str]:
    """Its singular, plural and cases, as far as the document has them."""
    forms = {stem + ending for stem in (word, _ENDING.sub("", word)) for ending in _ENDINGS}
    return [word, *sorted(filter(subject.vocabulary.get, forms - {word}))] if len(word) > 2 else [word]


def undefined_terms(subject: Subject) -> Iterator[Fault]:
    if all(found.style == "mentions" for found in subject.shared(definitions)) or not _defines_in_earnest(
        subject
    ):
        return
    text = subject.text
    openings = subject.occurrences(["capitalised", "capitalized", "termes", "terms defined"])
    if any(_IMPORTED.match(text, start) for start, _ in openings):
        return
    defined = _all_that_may_be_defined(subject)
    uses = Counter(found.removeprefix("The ") for found in _CAPITALISED.findall(text))
    heads = {stems[-1] for stems in defined if stems}
    suspects = {
        phrase.lower().replace("-", " ")
        for phrase, count in uses.items()
        if _stems(phrase) not in defined and not subject.accepts(phrase)
        if count > _RECURS or not _is_made_of(_stems(phrase), defined)
        if _is_definable(phrase, count, heads)
    }
    for start, form in subject.occurrences(suspects):
        match = _CAPITALISED.match(text, start)
        if match and len(match[0]) == len(form) and _is_used_as_term(subject, *match.span()):
            comment = f"“{match[0]}” is capitalised like a defined term, but is not defined."
            yield Fault(subject.spans(*match.span()), comment, key=_stems(form))


def _all_that_may_be_defined(subject: Subject) -> set[tuple[str, ...]]:
    labels = [
        block.text.strip(" :") for block in subject.document.blocks if block.cell and len(block.text) < 40
    ]
    set_apart = {"".join(groups) for groups in _SET_APART.findall("\n" + subject.text)}
    return set(map(_stems, [*labels, *set_apart, *(found.term for found in subject.shared(definitions))]))


def _stems(phrase: str) -> tuple[str, ...]:
    words = phrase.lower().replace("(s)", "").replace("-", " ").split()
    return tuple(word.rstrip("seiy") for word in words)


def _nouns(phrase: str) -> set[str]:
    """The word that the phrase is built on, and what its singular may be."""
    words = phrase.lower().replace("-", " ").split()
    is_french = not phrase.isascii() or words[-1].endswith(("ales", "els", "elles"))  # the noun comes first
    heads = {words[-1], words[0]} if is_french else {words[-1]}
    return {form for head in heads for form in (head, head.removesuffix("s"), re.sub("ies$", "y", head))}


def _is_definable(phrase: str, count: int, defined_heads: set[str]) -> bool:
    """Rather than a name: by its noun, or because it is in common words and recurs."""
    words, singulars = phrase.lower().replace("-", " ").split(), _nouns(phrase)
    if not _PROPER.isdisjoint(words) or singulars & _INSTITUTIONS:
        return False
    if singulars & _DEFINABLE:
        return True
    if singulars & _SELF_EVIDENT or (len(words) == 1 and singulars & KINDS.keys()):
        return len(words) > 1 and count > 2 * _RECURS
    return (count >= _RECURS or _stems(phrase)[-1] in defined_heads) and english_words().issuperset(
        words[phrase[:2].isupper() :]
    )


def _is_made_of(stems: tuple[str, ...], defined: set[tuple[str, ...]]) -> bool:
    """Whether the phrase is a defined term, or several in a row."""
    return not stems or any(
        stems[:count] in defined and _is_made_of(stems[count:], defined) for count in range(1, len(stems) + 1)
    )


def _is_used_as_term(subject: Subject, start: int, end: int) -> bool:
    """Rather than as part of a title or a name."""
    block = subject.block(start)
    *_, earlier, previous = ["", "", *subject.before(start, 60).replace("'", " ").split()]
    opens_sentence = not earlier or not earlier[-1].isalpha()
    if previous[:1].isupper() and not (opens_sentence and previous.lower() in _ARTICLES):
        return False
    counted = (
        previous.endswith(")") or previous.isdecimal() or (previous in _PREPOSITIONS and earlier.islower())
    )
    introduced = previous.lower() in _ARTICLES
    if _nouns(subject.text[start:end]) & _DEFINABLE:
        if not introduced and not counted:
            return False
    elif not introduced or re.match(" and [A-Z]", subject.after(end, 6)):
        return False
    in_prose = block.story == "body" and not (block.heading and len(block.text) < 60)
    return in_prose and not _GOES_ON.match(subject.text, end) and subject.language(start) in {"en", "fr"}
