"""Finds the page on which each block of a text document starts, from the words on the pages.

Pages also have numbering, headers, comments and deleted words, and a copy has new ones. So the body is
aligned with the pages as a whole, which also tells apart paragraphs that are alike. What floats beside
the body (notes, text boxes, headers) is looked for near its neighbour.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain

from rapidfuzz.distance import Levenshtein

from apostil.pipelines.document import Block

# Thai, Chinese and Japanese have no spaces, and a line can end anywhere: each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|[^\W\d_{_UNSPACED}]+")  # a note's number may touch a word
_IN_THE_FLOW = {"body", "contents"}
_RUN = 3  # words in a row that are taken as no coincidence
_OPENING = 8  # words by which a block is looked for


def of_blocks(blocks: Sequence[Block], texts: Sequence[str]) -> list[int]:
    """Returns each block's page, from 1. One that shows on none has that of the block before it."""
    pages = [_words(text) for text in texts]
    words = [[] if block.hidden else _words(block.text) for block in blocks]
    flowing = [own if block.story in _IN_THE_FLOW else [] for block, own in zip(blocks, words, strict=True)]
    aligned = _aligned(flowing, pages)
    joined = [f" {' '.join(page)} " for page in pages]
    found, near = [], 1
    for index, block in enumerate(blocks):
        if index in aligned:
            page = near = aligned[index]
        elif words[index]:
            start = 1 if block.story in {"header", "footer"} else near
            page = _searched(f" {' '.join(words[index][:_OPENING])} ", joined, start, block.story)
        else:
            page = near
        found.append(page)
    return found


def _words(text: str) -> list[str]:
    # PDFium gives U+FFFE for a hyphen at a line's end.
    text = text.replace("\xad", "").replace("\ufffe", "-")
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _aligned(blocks: list[list[str]], pages: list[list[str]]) -> dict[int, int]:
    """Returns the page of each block whose words were found in their turn, by the block's index."""
    block_starts = list(accumulate(map(len, blocks), initial=0))
    page_starts = list(accumulate(map(len, pages), initial=0))
    steps = Levenshtein.editops(list(chain(*blocks)), list(chain(*pages)), score_hint=1024)
    found: dict[int, int] = {}
    for run in steps.as_matching_blocks():
        at, end = run.a, run.a + run.size
        while at < end:
            index = bisect_right(block_starts, at) - 1
            if run.size >= min(_RUN, len(blocks[index])):
                found.setdefault(index, bisect_right(page_starts, run.b + at - run.a))
            at = block_starts[index + 1]
    return found


def _searched(phrase: str, pages: list[str], near: int, story: str) -> int:
    """Returns the nearest page that has the phrase, or else `near`."""
    reach = 2 if story in _IN_THE_FLOW else len(pages)
    numbers = (number for step in range(reach) for number in (near + step, near - step))
    return next((n for n in numbers if 0 < n <= len(pages) and phrase in pages[n - 1]), near)
