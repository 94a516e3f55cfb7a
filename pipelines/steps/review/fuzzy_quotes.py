"""Finds the words that a model meant, where it copied them not quite right."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, Indel

from apostil.pipelines.document import Block, Span, folding, markdown

_MIN_SIMILARITY = 88  # out of 100
_MIN_FUZZY_QUOTE = 12  # characters; a shorter quote may differ only in case
_WORD = re.compile(r"[\w\u00ad]+(?:['’.,]\w+)*")
_DECISIVE = re.compile(
    r"\d+(?:[.,]\d+)*|n't\b|\b(?:no|not|never|neither|nor|none|cannot|without|except|unless|shall|may|must"
    r"|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|hundred|thousand|million|billion|ne|pas|jamais|sans|aucune?|nicht|kein\w*|nie|ohne)\b"
)


def nearest(quote: str, blocks: Sequence[Block], candidates: Sequence[int]) -> Span | None:
    """Returns the words most like the quote with the same numbers and negations; of equals, the first."""
    wanted = _simple(markdown.plain(quote))
    least = _MIN_SIMILARITY if len(wanted) >= _MIN_FUZZY_QUOTE else 100
    best, found = 0.0, None
    for index in candidates:
        text = blocks[index].text
        lowered = text.replace("İ", "I").lower()  # of the same length
        rough = fuzz.partial_ratio_alignment(wanted, lowered, score_cutoff=_MIN_SIMILARITY - 10)
        for start, end in _edges(text, rough.dest_start, rough.dest_end) if rough else ():
            words = _simple(text[start:end])
            score = fuzz.ratio(wanted, words, score_cutoff=least)
            if score > best and _DECISIVE.findall(wanted) == _DECISIVE.findall(words):
                best, found = score, Span(index, start, end)
    return found


def carried_over(quote: str, replacement: str, words: str) -> str | None:
    """Returns `words` with the change from `quote` to `replacement` made in them; None if in doubt."""
    old, new, real = quote.split(), replacement.split(), words.split()
    if len(old) != len(real) or any(
        OSA.distance(_simple(ours), _simple(theirs)) > 1 for ours, theirs in zip(old, real, strict=True)
    ):
        return None
    result = []
    for tag, start, end, new_start, new_end in Indel.opcodes(old, new).as_list():
        if tag != "equal" and list(map(_simple, old[start:end])) != list(map(_simple, real[start:end])):
            return None
        result += real[start:end] if tag == "equal" else new[new_start:new_end]
    return " ".join(result) if result != real else None


def _edges(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Returns the stretches of whole words that begin and end within a few words of a rough match."""
    words = list(_WORD.finditer(text, max(start - 60, 0), end + 60))
    starts = sorted((word.start() for word in words), key=lambda at: abs(at - start))[:4]
    ends = sorted((word.end() for word in words), key=lambda at: abs(at - end))[:4]
    ends += [at + 1 for at in ends if text[at : at + 1].strip()]
    return [(first, last) for first in starts for last in ends if first < last]


def _simple(text: str) -> str:
    return " ".join(folding.plain(text).replace(folding.SOFT_HYPHEN, "").lower().split())
