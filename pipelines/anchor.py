"""Turns quotes into spans: the one routine that decides which words a comment is on."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from ahocorasick_rs import BytesAhoCorasick, Implementation

from apostil.pipelines import folding, markdown
from apostil.pipelines.document import Document, Span
from apostil.pipelines.finding import Finding
from apostil.pipelines.folding import SOFT_HYPHEN

Spans = Sequence[Span]
_LONG_DASH = re.compile("[–—]")
_MARKUP = -1  # the owner of a piece that belongs to no block


def anchor(document: Document[object], findings: Sequence[Finding]) -> list[Spans]:
    """For each finding, the words that it is on; none where its quote is not in the document."""
    found = [finding.spans for finding in findings]
    haystacks = _haystacks(document)
    while wanted := [n for n, finding in enumerate(findings) if not found[n] and finding.quote.strip()]:
        if (haystack := next(haystacks, None)) is None:
            break
        haystack.scan([findings[n].quote for n in wanted])
        for n in wanted:
            found[n] = haystack.find(findings[n])
    return found


def _haystacks(document: Document[object]) -> Iterator["_Haystack"]:
    """The text itself, body first; then the text view, for a quote that took numbers or markup along."""
    blocks = document.blocks
    order = [n for n, block in enumerate(blocks) if block.story == "body" and not block.hidden]
    if len(order) < len(blocks):
        others = [n for n, block in enumerate(blocks) if block.story != "body" or block.hidden]
        order += sorted(others, key=lambda n: blocks[n].story == "comment")
    yield _Haystack(document, [blocks[n].text for n in order], order, "\n")
    # First without comments, which may have come between the quoted words since the view was read.
    yield _view(document, [n for n, block in enumerate(blocks) if block.story != "comment"], ids=False)
    yield _view(document, list(range(len(blocks))), ids=True)


def _view(document: Document[object], shown: list[int], *, ids: bool) -> "_Haystack":
    parts = [part._replace(start=bisect_left(shown, part.start)) for part in document.parts]
    owners = [_MARKUP] * (2 * len(shown) + 1)
    owners[1::2] = shown
    viewed = replace(document, blocks=[document.blocks[n] for n in shown], parts=parts)
    return _Haystack(document, markdown.pieces(viewed, ids=ids), owners, "")


class _Haystack:
    """Pieces of text searched as one. Keys find the candidates; hyphens and spaces decide among them."""

    def __init__(self, document: Document[object], pieces: list[str], owners: list[int], joint: str) -> None:
        self.blocks, self.pieces, self.owners, self.joint = document.blocks, pieces, owners, joint
        keys = folding.keys(pieces)
        self.key = b"".join(keys)
        self.starts = [0, *accumulate(map(len, keys))]
        self.offsets: dict[int, list[int]] = {}
        self.candidates: dict[str, tuple[int, list[int]]] = {}  # quote: its key's length, where that starts
        self.searches: dict[tuple[str, str | None], _Search] = {}

    def scan(self, quotes: list[str]) -> None:
        """Finds the candidates for all quotes in one pass."""
        keys = folding.keys(quotes)
        starts: dict[bytes, list[int]] = {key: [] for key in keys if 0 < len(key) <= len(self.key)}
        matcher = BytesAhoCorasick(starts, implementation=Implementation.ContiguousNFA)
        lists = list(starts.values())
        for pattern, start, _ in matcher.find_matches_as_indexes(self.key, overlapping=True):
            lists[pattern].append(start)
        for quote, key in zip(quotes, keys, strict=True):
            self.candidates[quote] = len(key), starts.get(key, [])

    def find(self, finding: Finding) -> Spans:
        search = (finding.quote, finding.block)
        if search not in self.searches:
            self.searches[search] = _Search(self._matches(*search))
        return self.searches[search].occurrence(finding.occurrence or 1)

    @cached_property
    def _pieces_by_location(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for piece, owner in enumerate(self.owners):
            if owner != _MARKUP:
                found[self.blocks[owner].location.casefold()].append(piece)
        return found

    @cached_property
    def _piece_by_block(self) -> dict[int, int]:
        return {owner: piece for piece, owner in enumerate(self.owners) if owner != _MARKUP}

    def _pieces_named(self, block: str) -> list[int]:
        name = block.strip("[] ").casefold()
        if (number := name.removeprefix("b")).isdecimal() and len(number) < 10:
            piece = self._piece_by_block.get(int(number) - 1)
            return [] if piece is None else [piece]
        return self._pieces_by_location.get(name, [])

    def _matches(self, quote: str, block: str | None) -> Iterator[tuple[Spans, bool]]:
        """Each place that reads as the quote, and whether its spaces and dashes are the quote's too."""
        length, starts = self.candidates[quote]
        pieces = None if block is None else self._pieces_named(block)
        if not length:
            yield from self._dashes(quote.strip(), range(len(self.pieces)) if pieces is None else pieces)
            return
        if pieces is not None:
            windows = [(self.starts[piece] - length + 1, self.starts[piece + 1]) for piece in pieces]
            near = {s for a, b in windows for s in starts[bisect_left(starts, a) : bisect_left(starts, b)]}
            starts = sorted(near, key=lambda start: (start < self.starts[pieces[0]], start))
        wanted, taken = folding.gaps(quote.strip()), range(0)
        for start in starts:
            if start in taken or not (cuts := self._cuts(start, start + length, wanted[0], wanted[-1])):
                continue
            text = self.joint.join(self.pieces[piece][first:last] for piece, first, last in cuts)
            spacing = text == quote or _compare(wanted, folding.gaps(text))
            spacing = spacing and _LONG_DASH.findall(text) == _LONG_DASH.findall(quote)
            spans = [Span(self.owners[p], a, b) for p, a, b in cuts if self.owners[p] != _MARKUP and a < b]
            if spacing and self.joint and text != quote and self._crosses_cells(spans):
                spacing = False  # a cell that has all of the quote comes first
            if spacing is not None and spans:
                taken = range(start, start + length) if spacing else taken
                yield spans, spacing

    def _crosses_cells(self, spans: Spans) -> bool:
        return any(self.blocks[span.block].cell != self.blocks[spans[0].block].cell for span in spans)

    def _dashes(self, quote: str, pieces: Sequence[int]) -> Iterator[tuple[Spans, bool]]:
        """A quote of dashes alone has no key, and is taken literally."""
        for piece in pieces:
            at = -len(quote)
            while (
                self.owners[piece] != _MARKUP and (at := self.pieces[piece].find(quote, at + len(quote))) >= 0
            ):
                yield [Span(self.owners[piece], at, at + len(quote))], True

    def _cuts(self, start: int, end: int, before: str, after: str) -> list[tuple[int, int, int]]:
        """(piece, from, to) for a stretch of the key; none if it stops between a letter and its accent."""
        if b"\xcc\x80" <= self.key[end : end + 2] <= b"\xcd\xaf":
            return []
        first, last = bisect_right(self.starts, start) - 1, bisect_left(self.starts, end) - 1
        opening = bisect_right(self._offsets(first), start - self.starts[first])
        closing = bisect_left(self._offsets(last), end - self.starts[last]) + 1
        opening -= _reach(self.pieces[first], range(opening - 1, -1, -1), before.count("-"))
        closing += _reach(self.pieces[last], range(closing, len(self.pieces[last])), after.count("-"))
        return [
            (piece, opening if piece == first else 0, closing if piece == last else len(self.pieces[piece]))
            for piece in range(first, last + 1)
        ]

    def _offsets(self, piece: int) -> list[int]:
        if piece not in self.offsets:
            self.offsets[piece] = folding.key_offsets(self.pieces[piece])
        return self.offsets[piece]


class _Search:
    """The occurrences of one quote, verified only as far as they are asked for."""

    def __init__(self, matches: Iterator[tuple[Spans, bool]]) -> None:
        self.matches = matches
        self.spaced_alike: list[Spans] = []
        self.all: list[Spans] = []

    def occurrence(self, number: int) -> Spans:
        # "in to" is not "into" while the document also says "in to".
        while len(self.spaced_alike) < number and (match := next(self.matches, None)):
            self.all.append(match[0])
            if match[1]:
                self.spaced_alike.append(match[0])
        return next(
            (found[number - 1] for found in (self.spaced_alike, self.all) if len(found) >= number), ()
        )


def _reach(text: str, positions: range, hyphens: int) -> int:
    """How far a span must grow to take in the hyphens at the quote's edge."""
    reach = 0
    for distance, position in enumerate(positions, 1):
        character = folding.plain(text[position])
        if not hyphens or character.strip(f"- \n{SOFT_HYPHEN}"):
            break
        if character in {"-", SOFT_HYPHEN}:
            reach, hyphens = distance, hyphens - 1
    return reach


def _compare(wanted: list[str], found: list[str]) -> bool | None:
    """None where the hyphens differ, but for those at a line's end; else whether the spaces agree."""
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
