"""Terms that look defined, and are not."""

import re
from collections import Counter
from collections.abc import Iterator

from apostil.pipelines.calendar_names import ENGLISH_MONTHS, ENGLISH_WEEKDAYS
from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.outline import KINDS
from apostil.pipelines.steps.checks.term_definitions import LABEL, definitions, relies_on_definitions
from apostil.pipelines.steps.languages import FUNCTION_WORDS, english_words

_IMPORTED = re.compile(
    r"(?i)capitali[sz]ed (?:terms|words)[^.\n]{0,120}(?:meanings?|defined)[^.\n]{0,80}\bin (?:the|that) "
    r"|terms defined in the |termes[^.\n]{0,60}majuscule[^.\n]{0,160}dans l"
)
_PHRASE = r"(?:[A-Z]{1,4} [A-Z])?[a-zà-ÿ]++(?:[ -][A-ZÀ-Ý][a-zà-ÿ]++){0,5}+"
_CAPITALISED = re.compile(rf"[A-ZÀ-Ý](?<=[\w)][ '].){_PHRASE}(?![\w-])")
# Contracts that define in bold type have no quotation marks: "Business Day: a day …", "Acme Ltd (Supplier)".
_SET_APART = re.compile(
    rf"\n{LABEL}([A-ZÀ-Ý]{_PHRASE})(?: or [^:\n]{{1,30}})? ?(?::|\t(?!\d+\n))"
    rf"|\n{LABEL}(?:An?|The) ([A-ZÀ-Ý]{_PHRASE}) (?:is|are|refers to) (?:an?|any|the) "
    rf"|(?:\((?<![\d)] \()(?:the |le |la |les |l')?|referred to (?:\w+ )?as (?:the |an? )?)"
    rf"([A-ZÀ-Ý]{_PHRASE})[),.]"
)
_GOES_ON = re.compile(r" (?:(?:of|for|in|de|du|des|&) (?:the )?)?[A-Z\d]|,? (?:Inc|Ltd|LLC|GmbH)\b|[+/*]")
_GLOSSED = re.compile(
    r",? (?:\(?(?:as defined|as (?:that|such) term|within the meaning)|\(meaning )"
    r"(?![^).]{0,30}(?:herein|below|above))"
)
_PRONOUNS = re.compile(r"^(?:(?:The|All|Any|Each|No|Your|Our|Such|Le|La|Les) )+| (?:You|We)$")
_SENTENCE_END = re.compile(r"[.:;] ")
_NOUN_FOLLOWS = re.compile(r" ([a-z]+)")
_ARTICLES = wordset(
    """the any each such all a an its their every no other applicable relevant
    le la les l au aux tout toute tous toutes chaque un une ses leurs"""
)
_PREPOSITIONS = wordset("of for on by with within du des")
_IN_TITLES = wordset("an and as at by for from in of on or the to with de des du et la le les")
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
    postal revenue uniform reserved"""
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
    chairman internet web english french german euro dollar sterling"""
).union(map(str.lower, ENGLISH_MONTHS + ENGLISH_WEEKDAYS))
_TITLES = wordset("policy addendum terms conditions principles clauses guidelines")  # of other documents
_TRADEMARKS = re.compile(r"(?:is|are)(?: \w+){0,4} trade ?marks? of")
_RECURS = 2


def undefined_terms(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each use of a capitalised term that has no definition."""
    if all(found.style == "mentions" for found in context.shared(definitions)) or not relies_on_definitions(
        context
    ):
        return
    text = context.text
    openings = context.occurrences(["capitalised", "capitalized", "termes", "terms defined"])
    if any(_IMPORTED.match(text, start) for start, _ in openings):
        return
    defined = _all_that_may_be_defined(context)
    uses = Counter(_PRONOUNS.sub("", found) for found in _CAPITALISED.findall(text))
    heads = {stems[-1] for stems in defined if stems}
    suspects = {
        phrase.lower().replace("-", " ")
        for phrase, count in uses.items()
        if _stems(phrase) not in defined and not context.accepts(phrase)
        if count > _RECURS or not _is_made_of(_stems(phrase), defined)
        if _is_definable(phrase, count, heads) and not _begins_with_a_name(context, phrase, uses)
    }
    places = context.occurrences(suspects)
    glossed = {_stems(form) for start, form in places if _GLOSSED.match(text, start + len(form))}
    for start, form in places:
        match = None if _stems(form) in glossed else _CAPITALISED.match(text, start)
        if match and len(match[0]) == len(form) and _is_used_as_term(context, *match.span()):
            comment = f"“{match[0]}” is capitalised like a defined term, but is not defined."
            yield CheckHit(context.spans(*match.span()), comment, key=_stems(form))


def _all_that_may_be_defined(context: CheckContext) -> set[tuple[str, ...]]:
    labels = [
        block.text.strip(" :") for block in context.document.blocks if block.cell and len(block.text) < 40
    ]
    set_apart = {_PRONOUNS.sub("", "".join(groups)) for groups in _SET_APART.findall("\n" + context.text)}
    return set(map(_stems, [*labels, *set_apart, *(found.term for found in context.shared(definitions))]))


def _stems(phrase: str) -> tuple[str, ...]:
    words = phrase.lower().replace("(s)", "").replace("-", " ").split()
    return tuple(re.sub("(?:ed)?(?:ing)?s?$", "", word).rstrip("seiy") for word in words)


def _nouns(phrase: str) -> set[str]:
    """Returns the word that the phrase is built on, and what its singular may be."""
    words = phrase.lower().replace("-", " ").split()
    is_french = not phrase.isascii() or words[-1].endswith(("ales", "els", "elles"))  # the noun comes first
    heads = {words[-1], words[0]} if is_french else {words[-1]}
    return {form for head in heads for form in (head, head.removesuffix("s"), re.sub("ies$", "y", head))}


def _is_definable(phrase: str, count: int, defined_heads: set[str]) -> bool:
    """Returns whether a phrase looks like a term, by its noun or as common words that recur."""
    words, singulars = phrase.lower().replace("-", " ").split(), _nouns(phrase)
    if not _PROPER.isdisjoint(words) or singulars & _INSTITUTIONS:
        return False
    if words[1:] and words[-1] in _TITLES and count <= _RECURS:
        return False
    if singulars & _DEFINABLE:
        return True
    if FUNCTION_WORDS.issuperset(words):
        return False
    if singulars & _SELF_EVIDENT or (len(words) == 1 and singulars & KINDS.keys()):
        return len(words) > 1 and count > 2 * _RECURS
    recurs = count >= _RECURS + (len(words) == 1)
    return (recurs or _stems(phrase)[-1] in defined_heads) and english_words() >= set(words[phrase[:2].isupper() :])


def _begins_with_a_name(context: CheckContext, phrase: str, uses: Counter[str]) -> bool:
    """Returns whether a phrase is like "Acme Software".

    Its first word is in capitals or also stands alone, and is never a common word.
    """
    first, _, rest = phrase.partition(" ")
    if not rest or first.lower() in _DEFINABLE:
        return False
    return (first.isupper() or uses[first] >= _RECURS) and first.lower() not in context.shared(_common_words)


def _common_words(context: CheckContext) -> set[str]:
    """Returns the words that the document defines, writes in lower case, or writes after "the"."""
    meant = [found.term for found in context.shared(definitions) if found.style == "means"]
    after_the = re.findall(r" the ([A-Z][a-z]++)(?! [A-Z])", context.text)
    return {*context.text.split(), *map(str.lower, after_the + meant)}


def _is_made_of(stems: tuple[str, ...], defined: set[tuple[str, ...]]) -> bool:
    """Returns whether the phrase is a defined term, or several in a row."""
    return not stems or any(
        stems[:count] in defined and _is_made_of(stems[count:], defined) for count in range(1, len(stems) + 1)
    )


def _is_used_as_term(context: CheckContext, start: int, end: int) -> bool:
    """Returns whether the phrase here is a term, and no part of a title or a name."""
    block, phrase, language = context.block(start), context.text[start:end], context.language(start)
    *_, earlier, previous = ["", "", *context.before(start, 60).replace("'", " ").split()]
    opens_sentence = not earlier or not (earlier[-1].isalpha() or earlier[-1] == ",")
    if previous[:1].isupper() and not (opens_sentence and previous.lower() in _ARTICLES):
        return False
    counted = earlier.islower() and (previous.strip("()").isdecimal() or previous in _PREPOSITIONS)
    introduced = previous.lower() in _ARTICLES
    is_usual = bool(_nouns(phrase) & _DEFINABLE)
    if not introduced and not (counted and is_usual):
        return False
    if (not is_usual or previous in {"a", "an"}) and _describes(context, end):
        return False
    first, *others = re.split("[ -]", phrase)
    if language == "en" and others and first.istitle() and not _is_english(first):
        return False
    in_prose = block.story == "body" and not (block.heading and len(block.text) < 60)
    in_a_name = (
        _GOES_ON.match(context.text, end)
        or (not is_usual and re.match("'s [A-Z]", context.after(end, 4)))
        or _TRADEMARKS.search(context.before(start, 60) + context.after(end, 120))
        or _is_in_a_title(context, start, end)
    )
    return in_prose and not in_a_name and language in {"en", "fr"}


def _describes(context: CheckContext, end: int) -> bool:
    """Returns whether a noun follows, as in "a Delaware company". A verb would end in s or ed."""
    after = context.after(end, 30)
    if re.match(" (?:and|or) [A-Z]", after):
        return True
    word = _NOUN_FOLLOWS.match(after)
    return bool(
        word and word[1] not in FUNCTION_WORDS and not word[1].endswith(("s", "ed", "ly", "ing", "by"))
    )


def _is_in_a_title(context: CheckContext, start: int, end: int) -> bool:
    """Returns whether all the words of its sentence that could have a capital have one."""
    before = _SENTENCE_END.split(context.before(start, 80))[-1]
    after = _SENTENCE_END.split(context.after(end, 80))[0]
    return _IN_TITLES.issuperset(re.findall(r"(?<![\w'(-])[a-zà-ÿ]{2,}", f"{before} {after}"))


def _is_english(word: str) -> bool:
    return word.lower() in english_words() or word.lower() in _DEFINABLE
