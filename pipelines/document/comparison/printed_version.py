"""One of two versions that are compared by their printed words, and how far it has been matched."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap

from apostil.pipelines.document.comparison.difference import outermost_cell
from apostil.pipelines.document.comparison.printed_words import Word, key, printed_words, spans_of
from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.document.model import Cell, Document, Span

FREE = -1  # the partner of a word that has none
_MAX_BESIDE = 3  # blocks
_MAX_ROW = 150  # words on each side that are looked at


class Version:
    """The words of one document, and for each its partner in the other."""

    def __init__(self, document: Document[object], other: Document[object]) -> None:
        self.document = document
        self.words = printed_words(document, other)
        self.keys = [key(word.text) for word in self.words]
        self.running = sum(word.flow < 0 for word in self.words)
        self._cells = [outermost_cell(document, index) for index in range(len(document.blocks))]
        self._rows = [(cell.table, cell.row) if cell else None for cell in self._cells]
        self.partners = [FREE] * len(self.words)
        ends = [part.start for part in document.parts[1:]] + [len(document.blocks)]
        pages = zip(document.parts, ends, strict=False)
        self.scanned = {n for part, end in pages if part.scanned for n in range(part.start, end)}  # blocks

    def is_edge(self, at: int) -> bool:
        """Returns whether a block ends before this word."""
        return not 0 < at < len(self.words) or self.words[at - 1].block != self.words[at].block

    def is_whole(self, start: int, end: int) -> bool:
        """Returns whether some words fill their blocks, but for a number before them."""
        while not self.is_edge(start) and self.words[start - 1].role != "text":
            if self.words[start - 1].role == "spare" and not self.is_edge(
                start - 1
            ):  # more than a note's mark
                break
            start -= 1
        return self.is_edge(start) and self.is_edge(end)

    def free_runs(self) -> list[range]:
        """Returns the stretches of words that have no partner. None reaches from one flow into another."""
        runs: list[range] = []
        for at in [at for at, partner in enumerate(self.partners) if partner == FREE]:
            if runs and runs[-1].stop == at and self.words[at - 1].flow == self.words[at].flow:
                runs[-1] = range(runs[-1].start, at + 1)
            else:
                runs.append(range(at, at + 1))
        return runs

    def free_pieces(self) -> Iterator[range]:
        """Yields the free runs, cut where a block ends."""
        for run in self.free_runs():
            edges = [run.start, *filter(self.is_edge, run[1:]), run.stop]
            yield from starmap(range, pairwise(edges))

    def is_beside(self, at: int, other: "Version", word: int) -> bool:
        """Returns whether a word's neighbours have their partners near a word of the other version."""
        near = [self.partners[n] for n in range(max(at - 2, 0), min(at + 3, len(self.words)))]
        block = other.words[word].block
        return any(abs(other.words[n].block - block) <= _MAX_BESIDE for n in near if n != FREE)

    def is_by_a_nested_table(self, start: int, count: int) -> bool:
        """Returns whether some words are in a table inside another, or next to one."""
        blocks = {word.block for word in self.words[max(start - 1, 0) : start + count + 1]}
        return any(self.document.blocks[n].cell != outermost_cell(self.document, n) for n in blocks)

    def is_apart(self, at: int) -> bool:
        """Returns whether a word is in a note, box or cell."""
        return self.words[at].flow >= 0 or self.row(at) is not None

    def neighbours(self, run: range) -> tuple[int, int]:
        """Returns the partners of the words before and after a run, in its own flow."""
        flow = self.words[run.start].flow
        before, after = (
            self.partners[at] if 0 <= at < len(self.words) and self.words[at].flow == flow else FREE
            for at in (run.start - 1, run.stop)
        )
        return before, after

    def gap(self, before: int, after: int) -> tuple[Span, ...]:
        """Returns the empty span behind one word, or else before another."""
        if before != FREE:
            return (Span(self.words[before].block, self.words[before].end, self.words[before].end),)
        word = self.words[max(after, 0)] if self.words else None
        return (Span(word.block, word.start, word.start),) if word else ()

    def text(self, words: Sequence[Word]) -> str:
        return " ".join(self.document.words(spans_of(words)).replace(SOFT_HYPHEN, "").split())

    def breaks_at(self, gap: Sequence[Span]) -> bool:
        """Returns whether a line's end has a hyphen at this place."""
        return any(self.document.blocks[block].text.startswith(SOFT_HYPHEN, start) for block, start, _ in gap)

    def cell(self, at: int) -> Cell | None:
        return self._cells[self.words[at].block]

    def row(self, at: int) -> tuple[int, int] | None:
        return self._rows[self.words[at].block]

    def wraps_to(self, start: int, count: int, place: int) -> bool:
        """Returns whether words of a row could be at a place in the other version, read line by line.

        They must keep to their row and their cell's order, so that figures which changed places show.
        """
        if not (row := self.row(start)):
            return False
        end, partners, block = start + count, self.partners, self.words[start].block
        near = [
            n
            for n in range(max(start - _MAX_ROW, 0), min(end + _MAX_ROW, self.running))
            if partners[n] != FREE
        ]
        own = [n for n in near if self.row(n) == row]
        in_row = set(own)
        before = [partners[n] for n in near if n < start and n not in in_row][-1:]
        after = [partners[n] for n in near if n >= end and n not in in_row][:1]
        fixed = [n for n in own if self.words[n].block == block]
        if whole := self.is_whole(start, end):
            fixed = [n for n in own if self.is_whole(n, n + 1)] if count == 1 else []
        before += (partners[n] for n in fixed if n < start)
        after += (partners[n] for n in fixed if n > start)
        # A whole cell is out of order only where the lines of another lie around it.
        around = any(partners[n] < place for n in own) and any(partners[n] > place for n in own)
        return max(before, default=FREE) < place < min(after, default=place + 1) and (around or not whole)
