"""Finds every place where some pieces of text read as a quote, however the quote was typed."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from apostil.pipelines.document import folding
from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.document.model import Block, Span
from apostil.pipelines.document.multisearch import find_all
from apostil.pipelines.document.words import UNSPACED, cuts_word, cuts_word_in

MARKUP = -1  # the owner of a piece that belongs to no block
_LONG_DASH = re.compile("[–—]")
_REST_OF_WORD = re.compile(f"_+|[^\\W_{UNSPACED}²³¹⁰-₟]*")
_DENSE = 4  # bytes; a key that is no longer, or that repeats this soon, may match almost everywhere


class Match(NamedTuple):
    spans: list[Span]
    exact: bool  # its spaces and dashes are the quote's too, and it stays in one cell


class Haystack:
    """Pieces of text searched as one. Keys find the candidates; hyphens and spaces decide among them."""

    def __init__(
        self,
        blocks: Sequence[Block],
        pieces: list[str],
        owners: list[int],
        joint: str,
        places: Sequence[int] = (),
    ) -> None:
        """`owners` has the block of each piece, or `MARKUP`. `joint` is what stands between two pieces.

        Where pieces are parts of their blocks, `places` says where in its block each starts.
        """
        self._places = places or [0] * len(pieces)
        self._blocks, self._pieces, self._owners, self._joint = blocks, pieces, owners, joint
        keys = folding.keys(pieces)
        self._key = b"".join(keys)
        self._starts = [0, *accumulate(map(len, keys))]
        self._offsets: dict[int, list[int]] = {}
        self._keys: dict[str, bytes] = {}  # by quote
        self._candidates: dict[bytes, list[int]] = {}  # where each key starts, but for dense ones

    def holds(self, quote: str) -> bool:
        return folding.keys([quote])[0] in self._key

    def scan(self, quotes: list[str]) -> None:
        """Finds the candidates for all quotes in one pass. A quote is scanned before `matches` is asked."""
        quotes = [quote for quote in quotes if quote not in self._keys]
        self._keys.update(zip(quotes, folding.keys(quotes), strict=True))
        found: dict[bytes, list[int]] = {
            key: []
            for key in map(self._keys.__getitem__, quotes)
            if _DENSE < len(key) <= len(self._key) and key.find(key[:_DENSE], 1, 2 * _DENSE) < 0
        }
        if found:
            lists = list(found.values())
            for pattern, start in find_all(found, self._key):
                lists[pattern].append(start)
            self._candidates |= found

    def matches(self, quote: str, blocks: Sequence[int] | None, *, whole: bool) -> Iterator[Match]:
        """Yields the places in order: only those that touch `blocks`; with `whole`, none that cuts a word."""
        key = self._keys[quote]
        pieces = None if blocks is None else [piece for n in blocks for piece in self._pieces_of.get(n, ())]
        if not key:
            yield from self._dashes(quote.strip(), range(len(self._pieces)) if pieces is None else pieces)
            return
        wanted = folding.gaps(quote.strip())
        for position, stop in self._windows(pieces, len(key)):
            while (start := self._find(key, position, stop)) >= 0:
                position = start + 1
                if not (cuts := self._cuts(start, start + len(key), wanted[0], wanted[-1])):
                    continue
                if whole and (self._cuts_word(*cuts[0][:2]) or self._cuts_word(cuts[-1][0], cuts[-1][2])):
                    position = max(position, self._end_of_word(*cuts[0][:2]))
                elif match := self._judged(quote, wanted, cuts):
                    position = start + len(key) if match.exact else position
                    yield match

    @cached_property
    def _pieces_of(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for piece, owner in enumerate(self._owners):
            found[owner].append(piece)
        return found

    def _span(self, piece: int, start: int, end: int) -> Span:
        return Span(self._owners[piece], self._places[piece] + start, self._places[piece] + end)

    def _windows(self, pieces: list[int] | None, length: int) -> Iterator[tuple[int, int]]:
        """Yields the stretches of the key where a match may start: the pieces, then just before them."""
        if pieces is None:
            yield 0, len(self._key)
            return
        runs: list[list[int]] = []
        for piece in sorted(pieces):
            if runs and self._starts[piece] - length < runs[-1][1]:
                runs[-1][1] = self._starts[piece + 1]
            else:
                runs.append([self._starts[piece], self._starts[piece + 1]])
        yield from ((start, stop) for start, stop in runs)
        yield from ((max(start - length + 1, 0), start) for start, _ in runs)

    def _find(self, key: bytes, position: int, stop: int) -> int:
        """Returns the first candidate from `position` up to `stop`, or -1."""
        if (starts := self._candidates.get(key)) is None:
            return self._key.find(key, position, stop + len(key) - 1)
        index = bisect_left(starts, position)
        return starts[index] if index < len(starts) and starts[index] < stop else -1

    def _cuts_word(self, piece: int, offset: int) -> bool:
        owner = self._owners[piece]
        if owner == MARKUP:
            return cuts_word(self._pieces[piece], offset)
        return cuts_word_in(self._blocks[owner], self._places[piece] + offset)

    def _end_of_word(self, piece: int, offset: int) -> int:
        """Returns where in the key the word at this offset ends. No whole match starts sooner."""
        owner, rest = self._owners[piece], _REST_OF_WORD.match(self._pieces[piece], offset)
        if not rest or not rest[0] or (owner != MARKUP and self._blocks[owner].marks):
            return 0
        return self._starts[piece] + self._offsets_in(piece)[rest.end() - 1]

    def _judged(self, quote: str, wanted: list[str], cuts: list[tuple[int, int, int]]) -> Match | None:
        text = self._joint.join(self._pieces[piece][first:last] for piece, first, last in cuts)
        exact = text == quote or _compare(wanted, folding.gaps(text))
        spans = [self._span(p, a, b) for p, a, b in cuts if self._owners[p] != MARKUP and a < b]
        if exact is None or not spans:
            return None
        if exact and text != quote:
            cells = [self._blocks[span.block].cell for span in spans] if self._joint else []
            exact = _LONG_DASH.findall(text) == _LONG_DASH.findall(quote) and all(
                c == cells[0] for c in cells
            )
        return Match(spans, exact)

    def _dashes(self, quote: str, pieces: Sequence[int]) -> Iterator[Match]:
        """Finds a quote of dashes alone, which has no key, literally."""
        for piece in pieces:
            if self._owners[piece] != MARKUP:
                for found in re.finditer(re.escape(quote), self._pieces[piece]):
                    yield Match([self._span(piece, *found.span())], exact=True)

    def _cuts(self, start: int, end: int, before: str, after: str) -> list[tuple[int, int, int]]:
        """Returns (piece, from, to) for a stretch of the key; none if it parts a letter from its accent."""
        if b"\xcc\x80" <= self._key[end : end + 2] <= b"\xcd\xaf":
            return []
        pieces, starts = self._pieces, self._starts
        first, last = bisect_right(starts, start) - 1, bisect_left(starts, end) - 1
        opening = bisect_right(self._offsets_in(first), start - starts[first])
        closing = bisect_left(self._offsets_in(last), end - starts[last]) + 1
        opening -= _reach(pieces[first], range(opening - 1, -1, -1), before.count("-"))
        closing += _reach(pieces[last], range(closing, len(pieces[last])), after.count("-"))
        return [
            (piece, opening if piece == first else 0, closing if piece == last else len(pieces[piece]))
            for piece in range(first, last + 1)
        ]

    def _offsets_in(self, piece: int) -> list[int]:
        if piece not in self._offsets:
            self._offsets[piece] = folding.key_offsets(self._pieces[piece])
        return self._offsets[piece]


def _reach(text: str, positions: range, hyphens: int) -> int:
    """Returns how far a span must grow to take in the hyphens at the quote's edge."""
    reach = 0
    for distance, position in enumerate(positions, 1):
        character = folding.plain(text[position])
        if not hyphens or character.strip(f"- \n{SOFT_HYPHEN}"):
            break
        if character in {"-", SOFT_HYPHEN}:
            reach, hyphens = distance, hyphens - 1
    return reach


def _compare(wanted: list[str], found: list[str]) -> bool | None:
    """Returns whether the spaces agree; None where the hyphens differ, but for those at a line's end."""
    if len(wanted) != len(found):  # the quote stops inside a ligature
        return False
    spaced_alike = True
    for edge, attached in ((0, wanted[0].endswith("-")), (-1, wanted[-1].startswith("-"))):
        if "-" in wanted[edge] and not found[edge].strip():
            if attached:  # a minus sign, where one that stands apart may be a bullet or a cell of its own
                return None
            spaced_alike = False
    for ours, theirs in zip(wanted[1:-1], found[1:-1], strict=True):
        if ours == theirs or SOFT_HYPHEN in theirs or SOFT_HYPHEN in ours:
            continue
        if ("-" in ours) != ("-" in theirs):
            if not ours.startswith(("- ", "-\n")) and not theirs.replace(" ", "").startswith("-\n"):
                return None
            spaced_alike = False
        elif bool(ours.strip("-")) != bool(theirs.strip("-")) and not theirs.startswith("-\n"):
            spaced_alike = False
    return spaced_alike
