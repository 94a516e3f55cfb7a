"""Finds an author as people type names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

Spellings = frozenset[str]  # of one person's name in the file


class Authors:
    """The people who have comments or changes in a document."""

    def __init__(self, names: Iterable[str]) -> None:
        by_words: dict[frozenset[str], set[str]] = defaultdict(set)
        for name in dict.fromkeys(names):
            by_words[_words(name)].add(name)
        self._by_words = {words: frozenset(spellings) for words, spellings in by_words.items()}
        self._with_word: dict[str, list[frozenset[str]]] = defaultdict(list)
        for words in self._by_words:
            for word in words:
                self._with_word[word].append(words)

    def find(self, typed: str) -> list[Spellings]:
        """Returns the person of this name, in any case and order; else all whose name has its words."""
        if (words := _words(typed)) in self._by_words:
            return [self._by_words[words]]
        candidates = min((self._with_word.get(word, []) for word in words), key=len, default=[])
        return [self._by_words[own] for own in candidates if words < own]


def _words(name: str) -> frozenset[str]:
    """Returns the words of a name, so that "Müller, Eva" is "eva muller"."""
    folded = unicodedata.normalize("NFKD", name.casefold())
    letters = "".join(character for character in folded if not unicodedata.combining(character))
    return frozenset(re.findall(r"\w+", letters) or letters.split())
