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
    loosely_defined,
    relies_on_definitions,
    stems,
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
    r"| \((?:hereinafter|the [“\"]|[“\"])"
)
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
    phrases = Counter(_CAPITALISED.findall(context.text))
    uses = Counter[Stems]()
    for phrase, count in phrases.items():
        uses[stems(phrase)] += count
    defined = loosely_defined(context)
    usual = {_singular(term.replace("_", " ")) for term in listed("usual-terms", "en", "fr")}
    is_careful = len(own) >= _MIN_DEFINITIONS and not context.shared(instrument.omits_passages)
    by_noun: dict[str, list[Stems]] = {}
    for term in own:
        by_noun.setdefault("".join(term[-1:]), []).append(term)
    found = {}
    for phrase in phrases:
        term = stems(phrase)
        if not term or term in defined or uses[term] > _MAX_USES or context.accepts(phrase):
            continue
        near = [other for other in by_noun.get(term[-1], ()) if _is_a_near_miss(term, other)]
        if near and uses[term] <= _MAX_MISSES and not _is_made_of(term, defined):
            comment = f"is not defined, but “{own[near[0]]}” is."
        elif _singular(phrase) in usual or (
            is_careful and uses[term] >= _MIN_USES and _is_coined(context, phrase, defined)
        ):
            comment = "is capitalised like a defined term, but is not defined."
        else:
            continue
        found[phrase.lower().replace("-", " ")] = comment
    return found


def _singular(phrase: str) -> str:
    return re.sub("ies$", "y", phrase.lower().replace("-", " ")).removesuffix("s")


def _is_a_near_miss(term: Stems, defined: Stems) -> bool:
    """Returns whether a term is a defined one with an inner word left out, or a word in another form."""
    if len(term) == len(defined) > 1:
        differing = [pair for pair in zip(term, defined, strict=True) if pair[0] != pair[1]]
        return len(differing) == 1 and differing[0][0][:_SHARED_START] == differing[0][1][:_SHARED_START]
    return len(term) > 1 and any(
        defined[:at] + defined[at + 1 :] == term for at in range(1, len(defined) - 1)
    )


def _is_coined(context: CheckContext, phrase: str, defined: set[Stems]) -> bool:
    """Returns whether a phrase is common words around a noun that contracts define, and heads no clause."""
    words, term = phrase.lower().replace("-", " ").split(), stems(phrase)
    if len(words) < 2 or phrase[:2].isupper() or not has_definable_noun(phrase) or _is_made_of(term, defined):
        return False
    if not listed("in-names", "en").isdisjoint(words) or not all(word in english_words() for word in words):
        return False
    # "Contractor Confidential Information" is a defined term and its owner.
    if term[1:] in defined or term[:1] in defined:
        return False
    return f" {' '.join(term)} " not in context.shared(_headings)


def _headings(context: CheckContext) -> str:
    """Returns the stems of all headings, captions and defined terms, as one text to search."""
    titles = [heading_of(entry) for entry in context.shared(outline)]
    titles += [block.text for block in context.document.blocks if block.heading or len(block.text) < 60]
    titles += [found.term for found in context.shared(definitions)]
    return "|".join(f" {' '.join(stems(title))} " for title in titles)


def _is_made_of(term: Stems, defined: set[Stems]) -> bool:
    """Returns whether the phrase is a defined term, or several in a row."""
    return not term or any(
        term[:count] in defined and _is_made_of(term[count:], defined) for count in range(1, len(term) + 1)
    )


def _is_glossed(context: CheckContext, start: int, end: int) -> bool:
    """Returns whether the words after a term say what it is, or where to find that out."""
    return context.text[start].isupper() and bool(_GLOSSED.match(context.text, end))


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
    return in_prose and not in_a_name and context.language(start) in {"en", "fr"}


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
