"""The search view: blocks that have a phrase, and then those that best match the stems of its words."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apostil.pipelines.document import Block, block_id, marks
from apostil.pipelines.document.places import Place
from apostil.pipelines.document.stems import FILLERS, stem
from apostil.pipelines.views.lists import Hit, Listing
from apostil.pipelines.views.stored import StoredDocument
from apostil.pipelines.views.word_index import KEY_LETTERS, WordIndex, fold

Numbers = NDArray[np.int64]
_HITS, _MAX_LOOKED_AT = 10, 120  # blocks for one page
_MAX_WORDS = 12  # of a query that are looked up
_MAX_RANKED = 3000  # occurrences whose blocks are ranked; those of the rarest words come first
_OPENING = 4  # words; a match this early in a block is likely its title, or the term that it defines
# Those that can take a short stem past the letters that the index keeps.
_ENDINGS = (
    b"ing ings ingly ation ations ement ements ment ments ness ively ities ility ance ances ence".split()
)
_EXCERPT, _BEFORE = 240, 70  # characters in all, and before the match


class _Term:
    """One word of a query, in all its forms."""

    def __init__(self, word: bytes) -> None:
        self._word = word
        self._stem = stem(word.decode()) if word.isalpha() else ""  # bytes are letters only in ASCII
        # "party" has the stem "parti", and "hoping" has "hope".
        shared = self._stem[:-1] if len(self._stem) > 3 and self._stem[-1] in "eil" else self._stem
        self._prefix = shared.encode() if self._stem and word.startswith(shared.encode()) else word
        self._pattern = re.compile(rb"(?<![^ ])%b[^ ]*" % re.escape(self._prefix))

    def places(self, index: WordIndex) -> Numbers:
        if len(self._stem) < 3:
            return index.places(self._word)
        found = [places for start, places in index.starting(self._prefix).items() if self._may_be(start)]
        return found[0] if len(found) == 1 else np.sort(np.concatenate([np.empty(0, np.int64), *found]))

    def first_in(self, folded: bytes) -> int | None:
        """Returns the offset of the first form of the word in a folded text."""
        return next((found.start() for found in self._pattern.finditer(folded) if self._is(found[0])), None)

    def _is(self, word: bytes) -> bool:
        return word == self._word or (word.isalpha() and stem(word.decode()) == self._stem)

    def _may_be(self, start: bytes) -> bool:
        """Returns whether a word with these first letters can be a form of this one."""
        if len(start) < KEY_LETTERS or self._is(start):
            return self._is(start)
        ending = start[len(self._prefix) :]
        return len(self._prefix) >= KEY_LETTERS - 2 or any(
            self._is(self._prefix + whole) for whole in _ENDINGS if whole.startswith(ending)
        )


class Match(NamedTuple):
    """A hit, and how well it matches."""

    hit: Hit
    has_phrase: bool
    words_lacking: int


class _Search:
    """One query on one document. Case, accents and punctuation do not count."""

    def __init__(self, document: StoredDocument, place: Place | None, query: str) -> None:
        words = fold(marks.TAG.sub("", query)).split()
        telling = [word for word in words if word.decode() not in FILLERS] or words
        self._document, self._place = document, place
        self._terms = [_Term(word) for word in list(dict.fromkeys(telling))[:_MAX_WORDS]]
        self._index = WordIndex(document.words)
        self._scope = place.blocks if place else range(len(document.blocks))
        self._phrase = re.compile(rb"(?<![^ ])%b(?![^ ])" % b" +".join(map(re.escape, words)))
        self._with_phrase = _with_phrase(self._index, words, self._scope)

    def candidates(self, start: int) -> Iterator[Match | None]:
        """Yields the blocks that may match, best first and from `start` on; None for one that does not."""
        yield from (self._match(int(block), exact=True) for block in self._with_phrase[start:])
        ranked = _ranked(self._index, self._terms, self._scope)[max(start - len(self._with_phrase), 0) :]
        yield from (self._match(int(block), exact=False) for block in ranked)

    def _match(self, number: int, *, exact: bool) -> Match | None:
        block = self._document.blocks[number]
        folded = fold(block.text)
        found = self._phrase.search(folded)
        if bool(found) != exact or (self._place and not self._place.has(block)):
            return None
        offsets = (
            [found.start()]
            if found
            else [at for one in self._terms if (at := one.first_in(folded)) is not None]
        )
        if not offsets:
            return None
        hit = Hit(block_id(number), block.location, _excerpt(block, folded, offsets))
        return Match(hit, exact, 0 if found else len(self._terms) - len(offsets))


def search(document: StoredDocument, place: Place | None, start: int, query: str) -> Listing[Hit]:
    """Lists the next few blocks that match."""
    hits: list[Hit] = []
    positions: list[int] = []
    for position, match in enumerate(_Search(document, place, query).candidates(start), start):
        if position == start + _MAX_LOOKED_AT or (match and len(hits) == _HITS):
            return Listing(hits, positions, position)
        if match:
            hits.append(match.hit)
            positions.append(position)
    return Listing(hits, positions, None)


def best_matches(document: StoredDocument, query: str, with_phrase: int, others: int) -> list[Match]:
    """Returns at most so many blocks that have the phrase, and then so many that have only its words."""
    matches: list[Match] = []
    for match in filter(
        None, islice(_Search(document, None, query).candidates(0), with_phrase + _MAX_LOOKED_AT)
    ):
        others -= not match.has_phrase
        if others < 0 or len(matches) == with_phrase:
            break
        matches.append(match)
    return matches


def _with_phrase(index: WordIndex, words: list[bytes], scope: range) -> Numbers:
    """Returns the blocks that may have the words in a row: first those that open with them."""
    last = (1 << index.bits) - 1  # positions start again after this one
    starts: Numbers | None = None
    for shift, word in sorted(enumerate(words), key=lambda pair: -len(pair[1]))[:_MAX_WORDS]:
        own = _inside(index, index.places(word), scope)
        if starts is None:
            starts = own & ~last | (own - shift) & last
        elif len(own):
            wanted = starts & ~last | (starts + shift) & last
            starts = starts[own[np.minimum(np.searchsorted(own, wanted), len(own) - 1)] == wanted]
        else:
            starts = own
    if starts is None:
        return np.empty(0, np.int64)
    blocks, first = _blocks(index, np.sort(starts, kind="stable"))
    return np.concatenate(
        [blocks[first == 0], blocks[(first > 0) & (first < _OPENING)], blocks[first >= _OPENING]]
    )


def _ranked(index: WordIndex, terms: list[_Term], scope: range) -> Numbers:
    """Returns the blocks that may have any of the words. Rare words count most, and then early or many."""
    found = sorted((_inside(index, term.places(index), scope) for term in terms), key=len)
    rarest = np.concatenate([np.empty(0, np.int64), *(places[:_MAX_RANKED] for places in found)])
    candidates, _ = _blocks(index, np.sort(rarest[:_MAX_RANKED]))
    starts, scores = candidates << index.bits, np.zeros(len(candidates))
    for places in filter(len, found):
        first, stop = (np.searchsorted(places, edges) for edges in (starts, starts + (1 << index.bits)))
        early = places[np.minimum(first, len(places) - 1)] - starts < _OPENING
        weights = 1.3 - 0.3 / np.maximum(stop - first, 1) + 0.4 * early
        scores += math.log(1 + len(scope) / len(places)) * weights * (stop > first)
    return candidates[np.argsort(-scores, kind="stable")]


def _inside(index: WordIndex, places: Numbers, scope: range) -> Numbers:
    first, stop = np.searchsorted(places, [scope.start << index.bits, scope.stop << index.bits])
    return places[first:stop]


def _blocks(index: WordIndex, places: Numbers) -> tuple[Numbers, Numbers]:
    """Returns the blocks of sorted places, and the first position in each."""
    blocks = places >> index.bits
    firsts = np.flatnonzero(np.diff(blocks, prepend=-1))
    return blocks[firsts], places[firsts] & ((1 << index.bits) - 1)


def _excerpt(block: Block, folded: bytes, offsets: list[int]) -> str:
    """Returns the stretch of a block with the most matches, which are at these offsets of its folded text."""
    text, start, end = block.text, 0, len(block.text)
    if len(text) > _EXCERPT:
        scaled = [offset * len(text) // len(folded) for offset in offsets]  # folding changes few lengths
        best = max(scaled, key=lambda at: sum(at <= other < at + _EXCERPT - _BEFORE for other in scaled))
        start = max(min(best - _BEFORE, len(text) - _EXCERPT), 0)
        start = text.find(" ", start, best) + 1 or start if start else 0
        end = start + _EXCERPT
        end = max(text.rfind(" ", best + 1, end), 0) or end if end < len(text) else len(text)
    words = marks.tagged(text[start:end], marks.within(block.marks, start, end))
    words = " ".join(words.replace("\u00ad\n", "").replace("\u00ad", "").split())
    tags = "(hidden) " * block.hidden + f"({block.story}) " * (block.story != "body")
    return f"{tags}{'…' * (start > 0)}{words}{'…' * (end < len(text))}"
