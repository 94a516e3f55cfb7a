"""Tells words from non-words, and finds the words that are one slip of the finger from a non-word."""

import gzip
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import resources
from itertools import filterfalse
from string import ascii_lowercase
from typing import Literal

from apostil.pipelines.steps.checks.word_lists import listed
from apostil.pipelines.steps.languages import english_ranks

Slip = Literal["dropped", "doubled", "swapped", "added", "replaced"]  # what happened to a letter

_PREFIX = re.compile("un|non|re|pre|post|sub|co|de|mis|over|under|inter|intra|multi|anti|auto|bio|micro|out")
# An ending, and what it may have taken the place of. A plural is left to `_singulars`.
_ENDINGS = {
    **dict.fromkeys(["ed", "er", "ee", "ing", "able"], ("", "e")),
    "ability": ("able",),
    "ably": ("able",),
    "ization": ("ize",),
    "isation": ("ise", "ize"),
    "ise": ("ize",),
    "ised": ("ized",),
    "ising": ("izing",),
    **dict.fromkeys(["ment", "ness", "less", "ship", "wise", "like"], ("",)),
}
_MIN_STEM = 4  # letters


def is_listed(word: str) -> bool:
    """Returns whether a dictionary has this word, which is in lower case."""
    return word in english_ranks() or word in _further_words()


def is_derived(word: str) -> bool:
    """Returns whether a word is regularly made from a listed one, as "unvested" and "disclosees" are."""
    forms = {word, *_singulars(word)}
    forms.update([stem for form in forms for stem in _stems(form)])
    forms.update([form[prefix.end() :] for form in forms if (prefix := _PREFIX.match(form))])
    return any(len(form) >= _MIN_STEM and is_listed(form) for form in forms)


def _singulars(word: str) -> list[str]:
    if word.endswith("ies"):
        return [f"{word[:-3]}y"]
    if word.endswith(("sses", "xes", "ches", "shes")):
        return [word[:-2]]
    # What ends like an inflected word, an adverb or an adjective has no plural.
    is_plural = word.endswith("s") and not re.search("(?:[sxh]|[^aeou]y|ed)s$", word)
    return [word[:-1]] if is_plural else []


def _stems(word: str) -> Iterator[str]:
    for ending, replaced in _ENDINGS.items():
        stem = word.removesuffix(ending)
        if stem != word and not (stem[-1:] in "ey" and ending[0] in "ei"):
            yield from (stem + letters for letters in replaced)


@lru_cache(maxsize=256)
def neighbours(typed: str) -> dict[str, Slip]:
    """Returns each string that one slip turns into `typed`, with the likeliest slip that does."""
    halves = [(typed[:at], typed[at:]) for at in range(len(typed) + 1)]
    found: dict[str, Slip] = {a + c + b[1:]: "replaced" for a, b in halves if b for c in ascii_lowercase}
    found.update({a + b[1:]: "added" for a, b in halves if b})
    found.update({a + c + b: "dropped" for a, b in halves for c in ascii_lowercase})
    found.update({a + b[1] + b[0] + b[2:]: "swapped" for a, b in halves if len(b) > 1})
    found.update({a + b[1:]: "doubled" for a, b in halves if b and a.endswith(b[0])})
    del found[typed]
    return found


@cache
def _further_words() -> frozenset[str]:
    """Returns what SymSpell lacks: pyspellchecker's American spellings and rare words, and our own."""
    words = re.findall(r'"([a-z]+)"', _counts("en"))
    return listed("trade-words", "en").union(filterfalse(english_ranks().__contains__, words))


def is_listed_in(language: str, word: str) -> bool:
    """Returns whether pyspellchecker's French or German list has a word. It suits a few look-ups only."""
    return f'"{word}"' in _kept_counts(language)


def _counts(language: str) -> str:
    """Returns pyspellchecker's list, which is a JSON object from words to their counts."""
    packed = resources.files("spellchecker").joinpath("resources", f"{language}.json.gz").read_bytes()
    return gzip.decompress(packed).decode()


_kept_counts = cache(_counts)
