"""A word or phrase typed twice."""

import re
from collections.abc import Iterator
from itertools import compress, count, islice
from operator import eq

from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.spelling import CODE
from apostil.pipelines.steps.joined import LINE_BREAK
from apostil.pipelines.steps.languages import FUNCTION_WORDS, english_words

_RIGHTLY_DOUBLED = {
    "en": wordset(
        "had that very so no bye ha blah many long far really much etc well there her do bla yes now"
    ),
    "fr": wordset("nous vous très si non oui en faire bla etc"),
    "de": wordset("sie sehr ja nein ist sein ihr bla was essen nie das"),
}
_RELATIVE_PRONOUNS = wordset("die der den dem")  # "die Frau, die die Zeitung liest"
_SHORT_WORDS = FUNCTION_WORDS - {"y"} | wordset("a up us me my go")  # others are symbols
_INTRODUCED = re.compile(r"(?i)\b(?:the|in|on) ")
_IDENTIFIER = re.compile("_[a-z]")
_MIN_MANUAL_NOUNS, _MIN_MANUAL_IDENTIFIERS = 3, 100
_CONJUNCTIONS = wordset("and or et ou und oder")
_MAX_PHRASE = 6  # words
_RIGHTLY_REPEATED = {
    *("and on", "on and", "and over", "over and", "and again", "again and", "and more", "more and"),
    *("and so on", "may be", "time to", "to time", "day to", "by step", "step by", "as well", "as soon"),
}
_SOMETIMES_MEANT = wordset("in on is to it an was will can you")  # "log in in time"


def doubled_words(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each word or phrase that is typed twice by mistake."""
    yield from _words(context)
    yield from _phrases(context)


def _phrases(context: CheckContext) -> Iterator[CheckHit]:
    words, repeated = context.words, set()
    for length in range(2, _MAX_PHRASE + 1):
        for at in compress(count(), map(eq, words, islice(words, length, None))):
            if words[at + 1 : at + length] == words[at + length + 1 : at + 2 * length]:
                repeated.add(" ".join(words[at : at + length]))
    taken = 0
    wordy = [phrase for phrase in repeated if phrase.replace(" ", "").isalpha()]
    for start, both in sorted(context.occurrences(f"{phrase} {phrase}" for phrase in wordy)):
        end, middle = start + len(both), start + len(both) // 2
        first, second = context.text[start:middle], context.text[middle + 1 : end]
        alike = context.text[middle] == " " and first[1:] == second[1:] and second[0] == both[0]
        if start >= taken and alike and _is_a_slip_of_words(context, start, end, both.split()):
            taken = end
            # Two words can be rightly repeated where two clauses meet, but hardly more.
            certain = both.count(" ") > 3 and second.islower() and _CONJUNCTIONS.isdisjoint(both.split())
            yield CheckHit(
                context.spans(start, end), f"“{second}” is typed twice.", first if certain else None
            )


def _is_a_slip_of_words(context: CheckContext, start: int, end: int, words: list[str]) -> bool:
    """Returns whether a repeated phrase is in running text: no title before its text, filler or refrain."""
    phrase = context.text[start:end]
    before, after = context.before(start, 60), context.after(end, 60)
    half = " ".join(words[: len(words) // 2])
    if len(set(words)) < 2 or half in f"{before[-len(half) - 1 :]}|{after[: len(half) + 1]}".lower():
        return False
    # Commas are often left out: "us and our, and our affiliates", "if sent to the bank, the bank pays".
    if len(words) == 4 and (
        not _CONJUNCTIONS.isdisjoint(words) or (words[0] == "the" and words[1] not in FUNCTION_WORDS)
    ):
        return False
    is_formula = any(
        len(word) < 4 and word not in _SHORT_WORDS and word not in english_words() for word in words
    )
    if is_formula or not (before or phrase[0].isupper()) or len((before + after).split()) < 3:
        return False
    if before.endswith(("-", "'", "/")) or after.startswith(("-", "'", "/")) or CODE.search(phrase):
        return False
    on_two_lines = context.document.format != "pdf" and LINE_BREAK in context.as_typed(start, end)
    is_meant = half in _RIGHTLY_REPEATED or context.accepts(phrase)
    return not on_two_lines and not is_meant and context.language(start) in {"en", "fr", "de"}


def _words(context: CheckContext) -> Iterator[CheckHit]:
    words = context.words
    doubled = {word for word in compress(words, map(eq, words, islice(words, 1, None))) if word.isalpha()}
    slips = []
    for start, pair in context.occurrences(f"{word}{gap}{word}" for word in doubled for gap in (" ", "  ")):
        end, word = start + len(pair), pair.partition(" ")[0]
        first, gap_and_second = context.text[start : start + len(word)], context.text[start + len(word) : end]
        # "The Services services" can be meant; "The the" cannot.
        alike = first == word or (first.istitle() and word in FUNCTION_WORDS and len(word) > 1)
        if alike and gap_and_second.lstrip(" ") == word and _is_a_slip(context, start, end, word):
            slips.append((start, end, first))
    # A manual that names variables after their types writes "the array array".
    nouns = {
        word for start, _, word in slips if _INTRODUCED.search(context.before(start, 24))
    } - FUNCTION_WORDS
    is_manual = nouns and (
        len(nouns) >= _MIN_MANUAL_NOUNS or len(_IDENTIFIER.findall(context.text)) > _MIN_MANUAL_IDENTIFIERS
    )
    for start, end, first in slips:
        word = first.lower()
        if word not in nouns or not is_manual:
            sure = word in FUNCTION_WORDS and word not in _SOMETIMES_MEANT
            yield CheckHit(context.spans(start, end), f"“{word}” is typed twice.", first if sure else None)


def _is_a_slip(context: CheckContext, start: int, end: int, word: str) -> bool:
    before, after = context.before(start, 40), context.after(end, 40)
    neighbours = context.letters[start - len(before) : start].split()[-1:]
    neighbours += context.letters[end : end + len(after)].split()[:1]
    is_filler = word in neighbours or not neighbours or (len(word) < 3 and word not in _SHORT_WORDS)
    joined_on = before.endswith(("-", "'", "/", ".", "@")) or re.match(r"[-'/(@]|\.\w", after)
    in_code = word not in FUNCTION_WORDS and CODE.search(f"{before[-10:]} {after[:10]}")
    runs_on = context.document.format == "pdf" and word in FUNCTION_WORDS
    on_two_lines = not runs_on and LINE_BREAK in context.as_typed(start, end)
    if is_filler or joined_on or in_code or on_two_lines or context.accepts(f"{word} {word}"):
        return False
    language = context.language(start) or "en"
    if language == "de" and word in _RELATIVE_PRONOUNS:
        return "," not in before[-12:]
    return language != "other" and word not in _RIGHTLY_DOUBLED[language]
