"""Common misspellings and doubled words."""

import re
from collections.abc import Iterator
from itertools import compress, islice
from operator import eq

from apostil.pipelines.steps.checks import misspellings
from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.languages import FUNCTION_WORDS
from apostil.pipelines.steps.checks.subject import Subject, wordset
from apostil.pipelines.steps.joined import LINE_BREAK
from apostil.pipelines.steps.match import cased_like

_CODE = re.compile(r"[@\\_=<>{}#]|://|\w\.\w|\w\(")
_SENTENCE_START = re.compile(r"(?:^|[.!?:] |\t|^\S{1,6} )[\s\"“„«(]*$")
_SHORT_BUT_SURE = wordset("teh adn hte taht thsi wiht nad yuo tehy waht wich tiem jsut")
_RIGHTLY_DOUBLED = {
    "en": wordset(
        "had that very so no bye ha blah many long far really much etc well there her can do bla yes now"
    ),
    "fr": wordset("nous vous très si non oui en faire bla etc"),
    "de": wordset("die der das den dem sie sehr ja nein ist sein ihr bla was essen nie"),
}


def spelling(subject: Subject) -> Iterator[Fault]:
    known = subject.vocabulary
    corrections = {
        "en": misspellings.english(known) if _may_hold_english(subject) else {},
        "fr": {word: [misspellings.FRENCH[word]] for word in misspellings.FRENCH.keys() & known.keys()},
        "de": {word: [misspellings.GERMAN[word]] for word in misspellings.GERMAN.keys() & known.keys()},
    }
    suspects = {word for listed in corrections.values() for word in listed if not subject.accepts(word)}
    for start, word in subject.occurrences(suspects):
        end = start + len(word)
        typed, language = subject.text[start:end], subject.language(start) or "en"
        if (right := corrections.get(language, {}).get(word)) and _is_a_word(subject, start, end, language):
            right = [cased_like(typed, option) for option in right[:3]]
            certain = len(right) == 1 and (typed.islower() or language != "en" or len(word) > 6)
            comment = (
                f"“{typed}” looks like a misspelling of {' or '.join(f'“{option}”' for option in right)}."
            )
            yield Fault(subject.spans(start, end), comment, right[0] if certain else None, key=word)


def _may_hold_english(subject: Subject) -> bool:
    return "the" in subject.vocabulary or bool(subject.words and subject.language(0) in {"en", None})


def _is_a_word(subject: Subject, start: int, end: int, language: str) -> bool:
    """Rather than a name, an abbreviation, code, or a piece of a word."""
    typed, before, after = subject.text[start:end], subject.before(start, 30), subject.after(end, 30)
    if _CODE.search(f"{before.rpartition(' ')[2]}{typed}{after.partition(' ')[0]}") or after.startswith(
        (" [sic", " (sic")
    ):
        return False
    if language != "en":
        return typed.islower() or typed.istitle()
    if len(typed) < 5 and typed.lower() not in _SHORT_BUT_SURE:
        return False
    if after.startswith("-") or before.endswith(("- ", "'")) or (after[:1] == "'" and after[:2] != "'s"):
        return False
    if typed.islower():
        return True
    if typed.istitle() and len(typed) < 8:
        return bool(_SENTENCE_START.search(before)) and not after[1:2].isupper() and after[:1] != ","
    return len(typed) >= 8 and (typed.istitle() or typed.isupper())


def doubled_words(subject: Subject) -> Iterator[Fault]:
    words, text = subject.words, subject.text
    doubled = {word for word in compress(words, map(eq, words, islice(words, 1, None))) if word.isalpha()}
    for start, pair in subject.occurrences(f"{word}{gap}{word}" for word in doubled for gap in (" ", "  ")):
        end, word = start + len(pair), pair.partition(" ")[0]
        first, *others = text[start:end].split(" ")
        if not others or first.lower() != word or others[-1] != word or (len(word) == 1 and word not in "aà"):
            continue
        before, after = subject.before(start, 40), subject.after(end, 40)
        around = (
            subject.letters[start - len(before) : start].split()[-1:]
            + subject.letters[end : end + len(after)].split()[:1]
        )
        joined_on = before.endswith(("-", "'", "/", ".", "@")) or re.match(r"[-'/(@]|\.\w", after)
        if word in around or not around or joined_on or subject.accepts(f"{word} {word}"):
            continue
        if subject.document.format != "pdf" and LINE_BREAK in subject.as_typed(start, end):
            continue
        language = subject.language(start) or "en"
        if language == "other" or (
            word in _RIGHTLY_DOUBLED[language] and (language != "de" or _may_be_relative(word, before))
        ):
            continue
        # "The Services services" and "der Antrag stellen" can be meant; "The the" cannot.
        if word in FUNCTION_WORDS or (first == word and not _CODE.search(before + after)):
            sure = word in FUNCTION_WORDS and word not in {"in", "on", "is", "to", "it", "an", "was", "will"}
            yield Fault(subject.spans(start, end), f"“{word}” is typed twice.", first if sure else None)


def _may_be_relative(word: str, before: str) -> bool:
    """ "Die Frau, die die Zeitung liest": a German article doubles only at the start of a clause."""
    return word not in {"die", "der", "das", "den", "dem"} or "," in before[-12:]
