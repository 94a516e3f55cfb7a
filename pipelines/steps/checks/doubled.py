"""A word typed twice."""

import re
from collections.abc import Iterator
from itertools import compress, islice
from operator import eq

from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.spelling import CODE
from apostil.pipelines.steps.checks.subject import Subject, wordset
from apostil.pipelines.steps.joined import LINE_BREAK
from apostil.pipelines.steps.languages import FUNCTION_WORDS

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
_A_HABIT, _MANY = 3, 100
_SOMETIMES_MEANT = wordset("in on is to it an was will can you")  # "log in in time"


def doubled_words(subject: Subject) -> Iterator[Fault]:
    words = subject.words
    doubled = {word for word in compress(words, map(eq, words, islice(words, 1, None))) if word.isalpha()}
    slips = []
    for start, pair in subject.occurrences(f"{word}{gap}{word}" for word in doubled for gap in (" ", "  ")):
        end, word = start + len(pair), pair.partition(" ")[0]
        first, gap_and_second = subject.text[start : start + len(word)], subject.text[start + len(word) : end]
        # "The Services services" can be meant; "The the" cannot.
        alike = first == word or (first.istitle() and word in FUNCTION_WORDS and len(word) > 1)
        if alike and gap_and_second.lstrip(" ") == word and _is_a_slip(subject, start, end, word):
            slips.append((start, end, first))
    # A manual that names variables after their types writes "the array array".
    nouns = {
        word for start, _, word in slips if _INTRODUCED.search(subject.before(start, 24))
    } - FUNCTION_WORDS
    is_manual = nouns and (len(nouns) >= _A_HABIT or len(_IDENTIFIER.findall(subject.text)) > _MANY)
    for start, end, first in slips:
        word = first.lower()
        if word not in nouns or not is_manual:
            sure = word in FUNCTION_WORDS and word not in _SOMETIMES_MEANT
            yield Fault(subject.spans(start, end), f"“{word}” is typed twice.", first if sure else None)


def _is_a_slip(subject: Subject, start: int, end: int, word: str) -> bool:
    before, after = subject.before(start, 40), subject.after(end, 40)
    neighbours = subject.letters[start - len(before) : start].split()[-1:]
    neighbours += subject.letters[end : end + len(after)].split()[:1]
    is_filler = word in neighbours or not neighbours or (len(word) < 3 and word not in _SHORT_WORDS)
    joined_on = before.endswith(("-", "'", "/", ".", "@")) or re.match(r"[-'/(@]|\.\w", after)
    in_code = word not in FUNCTION_WORDS and CODE.search(f"{before[-10:]} {after[:10]}")
    runs_on = subject.document.format == "pdf" and word in FUNCTION_WORDS
    on_two_lines = not runs_on and LINE_BREAK in subject.as_typed(start, end)
    if is_filler or joined_on or in_code or on_two_lines or subject.accepts(f"{word} {word}"):
        return False
    language = subject.language(start) or "en"
    if language == "de" and word in _RELATIVE_PRONOUNS:
        return "," not in before[-12:]
    return language != "other" and word not in _RIGHTLY_DOUBLED[language]
