"""Gives a replacement the capitals of the words that it replaces."""

import re

from apostil.pipelines.steps.languages import english_words

_WORD = re.compile(r"(?:[A-Z]\.){2,}|(?=\d*[^\W\d_])[^\W_]{2,}")  # "U.S." and "Q3" too
SENTENCE_START = re.compile(r"(?:^|[.!?:] |\t|^[\d.()]{1,8} )[\s\"“„«(]*$")
_REACH = 40  # characters on either side that show how a passage is written
_MAX_ABBREVIATION = 5  # letters


def cased_like(old: str, new: str) -> str:
    """Returns `new` in capitals, in title case or with a first capital, as `old` is."""
    if old.isupper() and len(old) > 1:
        return new.upper()
    if old.istitle() and " " in old:
        return " ".join(map(_capitalised, new.split(" ")))
    return _capitalised(new) if old[:1].isupper() else new


def cased_in_context(text: str, start: int, end: int, new: str, pattern: str) -> str:
    """Returns `cased_like` for `text[start:end]`, unless its capitals are only those of an abbreviation."""
    old = text[start:end]
    first = _WORD.search(old)
    if not first or not _is_abbreviation(first[0], pattern):
        return cased_like(old, new)
    before = text[max(start - _REACH, 0) : start].rpartition("\n")[2]
    others = _WORD.findall(before + old[first.end() :] + text[end : end + _REACH].partition("\n")[0])
    if others and all(map(str.isupper, others)) and not all(_is_abbreviation(w, pattern) for w in others):
        return new.upper()
    return _capitalised(new) if SENTENCE_START.search(before) else new


def _is_abbreviation(word: str, pattern: str) -> bool:
    """Returns whether a word is always in capitals: the rule spells it so, or it is short and no word."""
    word = word.removesuffix("s")
    if not word.isupper():
        return False
    return word in pattern or (len(word) <= _MAX_ABBREVIATION and word.lower() not in english_words())


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
