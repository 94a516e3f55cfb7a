"""Ranks passages by keywords (BM25) and by meaning, in arrays that are built once for each snapshot."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apostil.pipelines.library import terms
from apostil.pipelines.library.snapshot import Page, Passage, Snapshot

Mask = NDArray[np.bool_]
Scores = NDArray[np.float32]
_K1, _B = 1.2, 0.75  # BM25's usual constants
_UNRELATED = 0.2  # a cosine below which two texts have nothing to do with each other
_EXCERPT = 500  # characters
_STRETCH = re.compile(r"\S.{0,200}?(?:[.!?](?=\s)|。|$)|\S.{0,200}(?=\s)|\S.{0,200}", re.MULTILINE)


class SearchQuery(NamedTuple):
    """The words to search for, and their embedding if there is a model."""

    text: str
    vector: Scores | None = None


class RankedPassage(NamedTuple):
    """A passage that a search found."""

    page: Page
    passage: Passage
    score: float  # from 0 to 1, within one search

    def excerpt(self, query: str) -> str:
        """Returns the passage, or its part from the sentence with most of the query's words."""
        text = self.page.text(self.passage).strip()
        if len(text) <= _EXCERPT:
            return text or self.passage.section
        asked = terms.query_terms(query).keys()
        best = max(
            _STRETCH.finditer(text), key=lambda s: len(asked & set(map(terms.term, terms.words(s[0]))))
        )
        start = best.start() if best.end() > _EXCERPT else 0
        shown = text[start : start + _EXCERPT]
        if start + _EXCERPT < len(text):
            shown = f"{shown[: max(shown.rfind(' '), _EXCERPT - 40)]}…"
        return f"…{shown}" if start else shown


class SearchIndex:
    """The terms and vectors of all of a snapshot's passages."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._pages = snapshot.pages
        self._passages = passages = [passage for page in self._pages for passage in page.passages]
        self._page_of = np.repeat(np.arange(len(self._pages)), [len(page.passages) for page in self._pages])
        entries = np.frombuffer(b"".join(passage.terms for passage in passages), terms.PACKING)
        sizes = [len(passage.terms) // entries.itemsize for passage in passages]
        holders = np.repeat(np.arange(len(passages), dtype=np.int32), sizes)
        self._lengths = np.bincount(holders, entries["count"], len(passages)).astype(np.float32)
        order = np.argsort(entries["term"])
        self._terms, self._counts, self._holders = (
            entries["term"][order],
            entries["count"][order],
            holders[order],
        )
        self._vectors = None
        if passages and snapshot.embedded:
            halves = np.frombuffer(b"".join(passage.vector for passage in passages), "<f2")
            self._vectors = halves.reshape(len(passages), -1).astype(np.float32)

    def search(self, queries: Sequence[SearchQuery], pages: Mask, limit: int) -> list[RankedPassage]:
        """Returns the best passage of each of the best sections, as if there were only `pages`."""
        allowed = pages[self._page_of]
        if not allowed.any():
            return []
        signals = [_scaled(signal) for query in queries for signal in self._signals(query, allowed)]
        scores: Scores = np.mean(signals, axis=0)
        hits: dict[tuple[str, str], RankedPassage] = {}
        for found in _best_first(scores):
            page, passage = self._pages[self._page_of[found]], self._passages[found]
            hits.setdefault(
                (page.path, passage.section), RankedPassage(page, passage, round(float(scores[found]), 4))
            )
            if len(hits) == limit:
                break
        return list(hits.values())

    def _signals(self, query: SearchQuery, allowed: Mask) -> Iterator[Scores]:
        yield self._keywords(query.text, allowed)
        if query.vector is not None and self._vectors is not None:
            # Not `@`, whose threads spin on every core and whose rounding depends on a row's neighbours.
            cosines = np.einsum("ij,j->i", self._vectors, query.vector)
            yield np.maximum(cosines - _UNRELATED, 0) * allowed

    def _keywords(self, text: str, allowed: Mask) -> Scores:
        """Returns each passage's BM25 score.

        A word's rarity is counted among the allowed passages alone, or scores would tell of the others.
        """
        scores = np.zeros(len(allowed), np.float32)
        total, usual_length = np.count_nonzero(allowed), self._lengths[allowed].mean()
        for number, weight in terms.query_terms(text).items():
            term = np.uint64(number)
            span = slice(self._terms.searchsorted(term), self._terms.searchsorted(term, "right"))
            kept = allowed[self._holders[span]]
            holders, counts = self._holders[span][kept], self._counts[span][kept].astype(np.float32)
            rarity = weight * np.log1p((total - len(holders) + 0.5) / (len(holders) + 0.5))
            scores[holders] += (
                rarity * counts / (counts + _K1 * (1 - _B + _B * self._lengths[holders] / usual_length))
            )
        return scores


def _scaled(scores: Scores) -> Scores:
    return scores / (scores.max() or 1)


def _best_first(scores: Scores) -> Iterator[int]:
    """Yields the indexes of scores above zero, with ties in order. The tail is sorted on demand."""
    found = np.flatnonzero(scores)
    bar = np.partition(scores[found], -200)[-200] if len(found) > 200 else 0
    for batch in (found[scores[found] >= bar], found[scores[found] < bar]):
        yield from batch[np.argsort(-scores[batch], kind="stable")].tolist()
