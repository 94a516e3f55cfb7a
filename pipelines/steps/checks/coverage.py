"""Estimates how much of a document is in a language that the checks do not know."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from apostil.pipelines.document import Document
from apostil.pipelines.steps import languages

_LATIN_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-\u024f\u1e00-\u1eff]+")
_OTHER_SCRIPT = re.compile(r"[\u0370-\u1dff\u1f00-\u1fff\u3040-\ud7ff\ufb1d-\ufdff\ufe70-\ufefc]{2,}")
_PLAINLY_ENGLISH = re.compile(r" (?:the|and|with|that|shall) ")
_MAX_PASSAGES, _PASSAGE = 100, 200  # how many are judged; characters in each
_MIN_WORDS = 3  # in lower case, to call a passage foreign; names and labels tell nothing
_MIN_ENGLISH = 0.6  # of a passage's words
_ENGLISH_SIGNS = 2
_WORDS_FOR_A_SIGN, _ENOUGH_SIGNS = 15, 12


def foreign_share(document: Document[object]) -> float:
    """Returns a share from 0 to 1, of the passages that have enough words to tell."""
    english = other_script = 0
    latin: list[list[str]] = []  # the words of each passage that is neither
    for passage in _passages(document):
        if len(_PLAINLY_ENGLISH.findall(passage)) > 1:
            english += 1
            continue
        words = _LATIN_WORD.findall(passage)
        lower = [word for word in words if word.islower()]
        if 2 * sum(map(len, _OTHER_SCRIPT.findall(passage))) > sum(map(len, words)):
            other_script += 1
        elif _are_english(lower if len(lower) > len(words) / 2 else words):
            english += 1
        elif len({word for word in lower if len(word) > 2}) >= _MIN_WORDS and not _are_english(lower):
            latin.append(lower)
    # One passage is too short to tell French from Italian every time, so these are judged together.
    is_known = _are_french_or_german([word for words in latin for word in words])
    return (other_script + (0 if is_known else len(latin))) / max(english + other_script + len(latin), 1)


def _are_english(words: list[str]) -> bool:
    telling = {word.lower() for word in words if len(word) > 2}
    if languages.signs(telling)["en"] >= _ENGLISH_SIGNS:  # however many of the others are misspelt
        return True
    return bool(telling) and len(languages.english_words() & telling) >= _MIN_ENGLISH * len(telling)


def _are_french_or_german(words: list[str]) -> bool:
    """Counts each word once, since other languages use one or two of the same words all the time."""
    signs = languages.signs(set(words))
    known = signs["fr"] + signs["de"]
    return known > 2 * signs["other"] and known >= min(len(set(words)) / _WORDS_FOR_A_SIGN, _ENOUGH_SIGNS)


def _passages(document: Document[object]) -> Iterator[str]:
    """Yields passages at even distances. Each is from one block, or from several short ones in a row."""
    texts = [block.text for block in document.blocks if block.text]
    ends = list(accumulate(map(len, texts)))
    length = ends[-1] if ends else 0
    for offset in range(0, length, max(length // _MAX_PASSAGES, _PASSAGE // 4)):
        index = bisect_right(ends, offset)
        start = max(min(offset - ends[index], -_PASSAGE) + len(texts[index]), 0)
        passage = texts[index][start : start + _PASSAGE]
        while len(passage) < _PASSAGE // 4 and (index := index + 1) < len(texts):
            passage += f" {texts[index][:_PASSAGE]}"
        yield passage
