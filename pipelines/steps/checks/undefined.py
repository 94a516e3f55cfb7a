"""Terms that look defined, and are not.

Contracts capitalise names, places, titles and much else, so a capital alone tells little. Reported are the
terms that contracts commonly define, near misses of this one's own terms, and recurring terms in a contract
that is otherwise careful to define them.
"""

import re
from collections import Counter
from collections.abc import Iterator

from apostil.pipelines.steps.checks import instrument
from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.outline import heading_of, outline
from apostil.pipelines.steps.checks.term_definitions import (
    PHRASE,
    Stems,
    definitions,
    has_definable_noun,
    is_usual,
    loosely_defined,
    relies_on_definitions,
    stems,
    without_article,
)
from apostil.pipelines.steps.checks.word_lists import listed
from apostil.pipelines.steps.languages import FUNCTION_WORDS, english_words

_CAPITALISED = re.compile(rf"[A-ZÀ-Ý](?<=[\w)][ '].){PHRASE}(?![\w-])")
_GOES_ON = re.compile(
    r"(?:\(s\))? (?:(?:of|for|in|to|and|de|du|des|&) (?:the )?)?[A-Z\d“\"]|,? (?:Inc|Ltd|LLC|GmbH)\b|[+/*\n]"
)
_OF_THE_CONTRACT = re.compile(r" (?:of|in|to|for) the [A-Z]")
_GLOSSED = re.compile(
    r",? (?:\(?(?:as defined|as (?:that|such) term|within the meaning)|\(meaning )"
    r"(?![^).]{0,30}(?:herein|below|above))"
    r"|(?: \w+)? (?:set (?:forth|out)|listed|described|specified|identified|defined|shown|attached|detailed)"
    r" (?:[io]n|as|hereto|therein|below)"
    r"| (?:is|shall be|will be) (?:[a-z-]+ \()?\d"
    r"|: (?:[A-Z][a-z]+ )?\d|(?: \w+)? herein as | (?:includes|does not include) "
    r"| \((?:hereinafter|the [“\"]|[“\"])"
)
_DEFINED_BELOW = re.compile(r",? \(?as (?:defined|described) (?:below|herein)")
_SENTENCE_END = re.compile(r"[.:;] ")
_NOUN_FOLLOWS = re.compile(r" ([a-z]+)")
_ARTICLES = wordset(
    """the any each such all a an its their every no other applicable relevant
    le la les l au aux tout toute tous toutes chaque un une ses leurs"""
)
_PREPOSITIONS = wordset("of for on by with within du des")
_IN_TITLES = wordset("an and as at by for from in of on or the to with de des du et la le les")
_NOT_THE_CONTRACT = re.compile(r"(?:is|are)(?: \w+){0,4} trade ?marks? of|competitive(?:ly)? harm")
_MAX_USES = 25  # a term that is used more often is defined in some way that we did not see
_MAX_MISSES = 3  # a near miss that recurs more often is a term of its own
_MIN_USES, _MIN_DEFINITIONS = 2, 10  # for any other term, and for the contract that it is in
_SHARED_START = 5  # letters, in "Sponsor" and "Sponsorship"


def undefined_terms(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each use of a capitalised term that has no definition."""
    own = {
        stems(found.term): found.term for found in context.shared(definitions) if found.style != "mentions"
    }
    if not own or not relies_on_definitions(context):
        return
    if context.shared(instrument.amends_another) or instrument.imports_definitions(context):
        return
    text, comments = context.text, _suspects(context, own)
    places = context.occurrences(comments)
    glossed = {stems(form) for start, form in places if _is_glossed(context, start, start + len(form))}
    for start, form in places:
        match = None if stems(form) in glossed else _CAPITALISED.match(text, start)
        if match and len(match[0]) == len(form) and _is_used_as_term(context, *match.span()):
            yield CheckHit(context.spans(*match.span()), f"“{match[0]}” {comments[form]}", key=stems(form))


def _suspects(context: CheckContext, own: dict[Stems, str]) -> dict[str, str]:
    """Returns the phrases that may lack a definition, spelled as in `letters`, and what to say of each."""
    capitalised = Counter(map(without_article, _CAPITALISED.findall(context.text)))
    uses = Counter[Stems]()
    for phrase, count in capitalised.items():
        uses[stems(phrase)] += count
    defined = loosely_defined(context)
    is_careful = len(own) >= _MIN_DEFINITIONS and not context.shared(instrument.omits_passages)
    misses = {key: typed for term, typed in own.items() for key in _near_misses(term)}
    found = {}
    for phrase in capitalised:
        term = stems(phrase)
        if (
            not term
            or term in defined
            or (uses[term] > _MAX_USES and not is_careful)
            or context.accepts(phrase)
        ):
            continue
        near = misses.get(_starts(term)) if len(term) > 1 else None
        if near and uses[term] <= _MAX_MISSES and not _is_made_of(term, defined):
            comment = f"is not defined, but “{near}” is."
        elif is_usual(phrase) or (is_careful and _is_coined(context, phrase, uses[term], defined)):
            comment = "is capitalised like a defined term, but is not defined."
        else:
            continue
        found[phrase.lower().replace("-", " ")] = comment
    return found


def _near_misses(defined: Stems) -> list[Stems]:
    """Returns the `_starts` of a term with its words in any form, and with an inner word left out."""
    shorter = [defined[:at] + defined[at + 1 :] for at in range(1, len(defined) - 1)]
    return [_starts(term) for term in (defined, *shorter)]


def _starts(term: Stems) -> Stems:
    """Returns a term's noun, after the first letters of each word before it."""
    return (*(word[:_SHARED_START] for word in term[:-1]), *term[-1:])


def _is_coined(context: CheckContext, phrase: str, uses: int, defined: set[Stems]) -> bool:
    """Returns whether a phrase is common words that recur as a term does, and heads no clause."""
    words, term = phrase.lower().replace("-", " ").split(), stems(phrase)
    if phrase[:2].isupper() or term in context.shared(_headings) or not english_words() >= set(words):
        return False
    if not listed("in-names", "en").isdisjoint(words) or _is_made_of(term, defined):
        return False
    if len(words) == 1 and term in context.shared(_defined_nouns):
        return False  # it is short for a longer term
    # The less it looks like a term, the more often it must recur. "Contractor Materials" may only say whose.
    doubts = [len(words) == 1, term[1:] in defined or term[:1] in defined]
    return has_definable_noun(phrase) and uses >= _MIN_USES + sum(doubts)


def _defined_nouns(context: CheckContext) -> set[Stems]:
    return {stems(found.term)[-1:] for found in context.shared(definitions)}


def _headings(context: CheckContext) -> set[Stems]:
    """Returns the headings and captions, and each run of words that opens or ends one."""
    titles = [heading_of(entry) for entry in context.shared(outline)]
    titles += [block.text for block in context.document.blocks if len(block.text) < 60]
    found = [stems(title) for title in set(titles)]
    found += [stems(each.term) for each in context.shared(definitions) if " and " in each.term]
    return {part for title in found for at in range(len(title)) for part in (title[at:], title[: at + 1])}


def _is_made_of(term: Stems, defined: set[Stems]) -> bool:
    """Returns whether the phrase is a defined term, or several in a row."""
    return not term or any(
        term[:count] in defined and _is_made_of(term[count:], defined) for count in range(1, len(term) + 1)
    )


def _is_glossed(context: CheckContext, start: int, end: int) -> bool:
    """Returns whether the words around a term say what it is, or where to find that out."""
    if _DEFINED_BELOW.match(context.text, end) and stems(context.text[start:end]) in context.shared(
        _headings
    ):
        return True
    is_named = context.before(start, 10).endswith((" is the ", " be the ", " as the "))
    return context.text[start].isupper() and (is_named or bool(_GLOSSED.match(context.text, end)))


def _is_used_as_term(context: CheckContext, start: int, end: int) -> bool:
    """Returns whether the phrase here is a term, and no part of a title or a name."""
    *_, earlier, previous = ["", "", *context.before(start, 60).replace("'", " ").split()]
    opens_sentence = not earlier or not (earlier[-1].isalpha() or earlier[-1] == ",")
    if previous[:1].isupper() and not (opens_sentence and previous.lower() in _ARTICLES):
        return False
    counted = earlier.islower() and (previous.strip("()").isdecimal() or previous in _PREPOSITIONS)
    if not (counted or previous.lower() in _ARTICLES) or (
        previous in {"a", "an"} and _describes(context, end)
    ):
        return False
    block = context.block(start)
    in_prose = block.story == "body" and not (block.heading and len(block.text) < 60)
    in_a_name = (
        (_GOES_ON.match(context.text, end) and not _OF_THE_CONTRACT.match(context.text, end))
        or _NOT_THE_CONTRACT.search(context.before(start, 60) + context.after(end, 120))
        or _is_in_a_title(context, start, end)
    )
    # A clause that is given again in translation uses terms that are defined in the main language.
    language = context.language(start)
    is_translated = language == "fr" and context.vocabulary["the"] > context.vocabulary["la"]
    return in_prose and not in_a_name and language in {"en", "fr"} and not is_translated


def _describes(context: CheckContext, end: int) -> bool:
    """Returns whether a noun follows, as in "a Company car". A verb would end in s or ed."""
    word = _NOUN_FOLLOWS.match(context.after(end, 30))
    return bool(
        word and word[1] not in FUNCTION_WORDS and not word[1].endswith(("s", "ed", "ly", "ing", "by"))
    )


def _is_in_a_title(context: CheckContext, start: int, end: int) -> bool:
    """Returns whether all the words of its sentence that could have a capital have one."""
    before = _SENTENCE_END.split(context.before(start, 80))[-1]
    after = _SENTENCE_END.split(context.after(end, 80))[0]
    return _IN_TITLES.issuperset(re.findall(r"(?<![\w'(-])[a-zà-ÿ]{2,}", f"{before} {after}"))
