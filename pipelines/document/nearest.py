"""Finds the words of a document that are most like a quote that is not in it."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process

from apostil.pipelines.document.model import Block, Span

_MIN_LIKENESS = 60  # out of 100
_MAX_QUOTE = 200  # characters; the start of a longer one stands for it
_MAX_WORK = 20_000_000  # characters compared in one job, so that many lost quotes cost no more than a few
_WORD_END = re.compile(r"\S{0,30}")


def nearest(blocks: Sequence[Block], quotes: Sequence[str]) -> list[Span | None]:
    """Returns the closest whole words for each quote; None where nothing is close."""
    texts = [block.text.replace("İ", "I").lower() for block in blocks] if quotes else []  # of the same length
    affordable = max(_MAX_WORK // (sum(map(len, texts)) + 20 * len(texts) + 1), 1)
    found = [_closest(texts, quote.strip()[:_MAX_QUOTE].lower()) for quote in quotes[:affordable]]
    return found + [None] * (len(quotes) - len(found))


def _closest(texts: list[str], quote: str) -> Span | None:
    # A much shorter text would match as a part of the quote.
    candidates = {n: text for n, text in enumerate(texts) if 3 * len(text) >= 2 * len(quote)}
    if not (
        best := process.extractOne(quote, candidates, scorer=fuzz.partial_ratio, score_cutoff=_MIN_LIKENESS)
    ):
        return None
    text, _, block = best
    if not (aligned := fuzz.partial_ratio_alignment(quote, text)):
        return None
    words = text[aligned.dest_start : aligned.dest_end]
    start = aligned.dest_end - len(words.lstrip())
    end = start + len(words.strip())
    before, after = _WORD_END.match(text[max(start - 30, 0) : start][::-1]), _WORD_END.match(text, end)
    return Span(block, start - (before.end() if before else 0), after.end() if after else end)
