"""Compares documents by their words alone, as where one is a PDF, whose paragraphs are only a guess.

The running texts are matched in order. What is left is then matched wherever it stands, since notes, text
boxes and the lines of a table's cells are printed elsewhere than they are stored. The rest differs.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from apostil.pipelines.document.comparison.difference import Difference, kind_of
from apostil.pipelines.document.comparison.paragraphs import features
from apostil.pipelines.document.comparison.printed_columns import match_columns
from apostil.pipelines.document.comparison.printed_version import FREE, Version
from apostil.pipelines.document.comparison.printed_words import Word, key, spans_of
from apostil.pipelines.document.comparison.sequences import Hunk, between
from apostil.pipelines.document.comparison.similarity import best_pairs
from apostil.pipelines.document.comparison.words import changed_words, join_nearby
from apostil.pipelines.document.folding import SOFT_HYPHEN, plain, squeezed
from apostil.pipelines.document.model import Document, Span

_LENGTHS = (8, 3, 1)  # words in a row that are looked for out of order, the surest first
_MIN_MOVED, _MIN_MOVED_BLOCK = 12, 4  # words of running text; fewer are deleted and inserted
_MAX_TRIED = 4  # places on each side of the likeliest
_MAX_WRAPPED = 150  # words by which the rest of a cell can be out of place
_MAX_SLIDE = 12  # words
_MIN_LIKENESS = 0.3
_MISREAD = str.maketrans("il|o", "1110")  # what OCR cannot tell apart by shape
_SPECK = re.compile(r"(?<!\d)[.,']|[.,'](?!\d)")


def differences(old: Document[object], new: Document[object]) -> list[Difference]:
    """Returns the differences in the printed words; on a scanned page, without those that OCR makes up."""
    return _Comparison(Version(old, new), Version(new, old)).run()


class _Comparison:
    def __init__(self, old: Version, new: Version) -> None:
        self._old, self._new = old, new
        self._found: list[Difference] = []

    def run(self) -> list[Difference]:
        self._match_in_order()
        match_columns(self._old, self._new)
        match_columns(self._new, self._old)
        for length in _LENGTHS:
            self._match_anywhere(length)
        self._match_broken_words()
        for ours, theirs, gaps in self._leftovers():
            self._found += self._differences(ours, theirs, *gaps)
        return [*self._found, *self._letter_case()]

    def _link(self, one: int, other: int, count: int) -> None:
        self._old.partners[one : one + count] = range(other, other + count)
        self._new.partners[other : other + count] = range(one, one + count)

    def _match_in_order(self) -> None:
        old, new = self._old, self._new
        hunks = changed_words(old.keys[: old.running], new.keys[: new.running])
        same = list(between(hunks, old.running, new.running))
        for index, (a, b, c, d) in enumerate(hunks):
            # A note that is printed in the text is known by its edges, which are those of blocks.
            side, start, end = (old, a, b) if c == d else (new, c, d)
            if (a == b or c == d) and not (side.is_edge(start) and side.is_edge(end)):
                behind = a - (hunks[index - 1].old_end if index else 0)
                step = _step_to_edges(side, start, end, behind, same[index + 1].old_end - b)
                hunks[index] = Hunk(a + step, b + step, c + step, d + step)
        for a, b, c, _ in between(hunks, old.running, new.running):
            self._link(a, c, b - a)

    def _match_anywhere(self, length: int) -> None:
        """Links the free words that start with `length` equal ones, as far as they agree."""
        old, new = self._old, self._new
        places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for run in new.free_runs():
            for at in range(run.start, run.stop - length + 1):
                places[tuple(new.keys[at : at + length])].append(at)
        for run in old.free_runs() if places else ():
            at = run.start
            while at <= run.stop - length:
                others = places.get(tuple(old.keys[at : at + length]))
                at += self._link_best(at, run, others, length) if others else 1

    def _link_best(self, at: int, run: range, others: list[int], length: int) -> int:
        """Links the words from `at` to the best of these places. Returns how many words are dealt with."""
        old, new = self._old, self._new
        expected = max(old.neighbours(run))
        middle = bisect_left(others, expected)
        tried = []
        for other in others[max(middle - _MAX_TRIED, 0) : middle + _MAX_TRIED]:
            count, room = 0, min(run.stop - at, len(new.words) - other)
            while (
                count < room
                and new.partners[other + count] == FREE
                and old.keys[at + count] == new.keys[other + count]
            ):
                count += 1
            if count >= length:
                tried.append((-count, abs(other - expected), other))
        for negative, distance, other in sorted(tried):
            count = -negative
            elsewhere = self._is_printed_elsewhere(at, other, count, distance)
            whole = old.is_whole(at, at + count) and new.is_whole(other, other + count)
            if elsewhere or count >= (_MIN_MOVED_BLOCK if whole else _MIN_MOVED):
                self._link(at, other, count)
                others.remove(other)
                if not elsewhere:
                    self._found.append(
                        self._moved(old.words[at : at + count], new.words[other : other + count])
                    )
                return count
        return 1

    def _is_printed_elsewhere(self, one: int, other: int, count: int, distance: int) -> bool:
        """Returns whether the layout explains why equal words are out of order."""
        old, new = self._old, self._new
        ours, theirs = old.words[one], new.words[other]
        whole = old.is_whole(one, one + count), new.is_whole(other, other + count)
        floating = ours.flow >= 0, theirs.flow >= 0
        spare = floating[0] and ours.role == "spare", floating[1] and theirs.role == "spare"
        opens_a_note = all(floating) and "label" in (ours.role, theirs.role)
        if spare[0] != spare[1] and count < _LENGTHS[0] and not opens_a_note:
            # A header must not answer for words in a sentence, nor a page's number for a cell.
            beside = old.is_beside(one, new, other) if spare[1] else new.is_beside(other, old, one)
            return whole[spare[0]] and (beside or not ours.text.isdigit())
        if any(floating):
            return count >= _LENGTHS[1] or (floating[0] and whole[0]) or (floating[1] and whole[1])
        # A table inside a cell is printed beside the other cells.
        nested = old.is_by_a_nested_table(one, count) or new.is_by_a_nested_table(other, count)
        if old.row(one) and new.row(other) and all(whole) and not nested:
            return False  # cells that changed places do differ
        return distance <= _MAX_WRAPPED and (
            old.wraps_to(one, count, other) or new.wraps_to(other, count, one)
        )

    def _match_broken_words(self) -> None:
        """Links the text of a box or cell that is so narrow that its words are printed in pieces."""
        old, new = self._old, self._new
        waiting: dict[str, list[range]] = defaultdict(list)
        for run in new.free_pieces():
            waiting["".join(new.keys[run.start : run.stop])].append(run)
        for run in old.free_pieces() if waiting else ():
            if others := waiting.get("".join(old.keys[run.start : run.stop])):
                apart = old.is_apart(run.start) or new.is_apart(others[-1].start)
                if apart and len(run) != len(others[-1]):
                    other = others.pop()
                    old.partners[run.start : run.stop] = [other.start] * (len(run) - 1) + [other[-1]]
                    new.partners[other.start : other.stop] = [run.start] * (len(other) - 1) + [run[-1]]

    def _moved(self, ours: list[Word], theirs: list[Word]) -> Difference:
        spans = spans_of(ours)
        texts, was = (self._old.text(ours), self._new.text(theirs)), self._old.document.blocks[spans[0].block]
        return Difference("moved", *texts, spans, spans_of(theirs), old_location=was.location)

    def _leftovers(
        self,
    ) -> Iterator[tuple[list[Word], list[Word], tuple[tuple[Span, ...], tuple[Span, ...]]]]:
        """Yields free words of each version that stand in each other's place, and the gap in each."""
        old, new = self._old, self._new
        free = {run.start: run for run in new.free_runs()}
        ends = {run.stop: run.start for run in free.values()}
        lone: list[range] = []
        for run in old.free_runs():
            before, after = old.neighbours(run)
            first = before + 1 if before != FREE or run.start == 0 else FREE
            last = after if after != FREE else new.running if run.stop == old.running else FREE
            own = [free.pop(start) for start in dict.fromkeys([first, ends.get(last)]) if start in free]
            if own:
                gaps = old.gap(run.start - 1, run.start), new.gap(before, after)
                yield old.words[run.start : run.stop], [new.words[at] for one in own for at in one], gaps
            else:
                lone.append(run)
        # A short note with one change has too few equal words to have been linked.
        notes = [run for run in lone if old.words[run.start].flow >= 0 and old.words[run[-1]].role != "spare"]
        rest = list(free.values())
        texts = [
            [features(" ".join(side.keys[run.start : run.stop])) for run in runs]
            for side, runs in ((old, notes), (new, rest if notes else []))
        ]
        partners = {notes[a]: rest[c] for a, c in best_pairs(texts[0], texts[1], _MIN_LIKENESS)}
        for run in lone:
            other = free.pop(partners[run].start) if run in partners else range(0)
            gap = new.gap(FREE, other.start) if other else new.gap(*self._near(old, run))
            yield (
                old.words[run.start : run.stop],
                new.words[other.start : other.stop],
                (old.gap(FREE, run.start), gap),
            )
        for run in free.values():
            yield [], new.words[run.start : run.stop], (old.gap(*new.neighbours(run)), ())

    def _near(self, side: Version, run: range) -> tuple[int, int]:
        """Returns the partners of a run's neighbours; for a whole note, that of the text before it."""
        before, after = side.neighbours(run)
        if before == after == FREE and side.words[run.start].flow >= 0:
            at = bisect_left(
                side.words, side.words[run.start].block, hi=side.running, key=lambda word: word.block
            )
            before = side.partners[at - 1] if at else FREE
        return before, after

    def _differences(
        self, ours: list[Word], theirs: list[Word], old_gap: tuple[Span, ...], new_gap: tuple[Span, ...]
    ) -> Iterator[Difference]:
        """Yields the differences between free words, but for those that printing makes."""
        keys = [key(word.text) for word in ours], [key(word.text) for word in theirs]
        hunks = changed_words(*keys, joined=False)
        scanned = any(one.block in self._old.scanned for one in ours or old_gap) or any(
            one.block in self._new.scanned for one in theirs or new_gap
        )
        real = [one for one in hunks if self._differ(ours[slice(*one[:2])], theirs[slice(*one[2:])], scanned)]
        if not (real and self._differ(ours, theirs, scanned)):
            return
        for a, b, c, d in join_nearby(*keys, real):
            was, now = _worded(ours[a:b], theirs[c:d])
            before, after = self._old.text(was), self._new.text(now)
            old_spans = spans_of(was) or (_behind(ours[a - 1]) if a else old_gap)
            spans = spans_of(now) or (_behind(theirs[c - 1]) if c else new_gap)
            if before + after == "-" and (self._old if after else self._new).breaks_at(
                old_spans if after else spans
            ):
                continue
            if self._is_renumbered(was, now):
                note = "Only the number of the paragraph differs."
                yield Difference("formatted", before, after, old_spans, spans, "numbering", note)
            else:
                yield Difference(kind_of(before, after), before, after, old_spans, spans)

    def _is_renumbered(self, ours: list[Word], theirs: list[Word]) -> bool:
        """Returns whether one number stands for another at the start of a clause."""
        for side, words in ((self._old, ours), (self._new, theirs)):
            if not words or any(word.role != "number" for word in words):
                return False
            block = side.document.blocks[words[-1].block]
            dotted = "." in block.text[: words[-1].end + 1] or ")" in block.text[: words[-1].end + 1]
            if (
                block.cell
                or block.text[: words[0].start].strip("( \t")
                or block.continued
                or not (dotted and block.text[words[-1].end :].lstrip(".) \t")[:1].isupper())
            ):
                return False
        return True

    def _differ(self, ours: list[Word], theirs: list[Word], scanned: bool) -> bool:
        """Returns whether words differ both with and without their numbers, which may touch the next word."""
        return not (
            self._read_alike(ours, theirs, scanned) or self._read_alike(*_worded(ours, theirs), scanned)
        )

    def _read_alike(self, ours: list[Word], theirs: list[Word], scanned: bool) -> bool:
        """Returns whether some words differ only in spaces, and in hyphens where a line may have ended."""
        old, new = (squeezed("".join([key(word.text) for word in words])) for words in (ours, theirs))
        if any(self._is_broken(side, words) for side, words in ((self._old, ours), (self._new, theirs))):
            old, new = old.replace("-", ""), new.replace("-", "")
        if scanned:
            old, new = (_SPECK.sub("", text).translate(_MISREAD) for text in (old, new))
        return old == new

    def _is_broken(self, side: Version, words: list[Word]) -> bool:
        blocks = side.document.blocks
        return any(SOFT_HYPHEN in blocks[word.block].text[word.start : word.end + 1] for word in words)

    def _letter_case(self) -> Iterator[Difference]:
        """Yields the linked words whose capitals differ, but for the capitals that a style prints."""
        old, new = self._old, self._new
        for ours, partner in zip(old.words, old.partners, strict=True):
            if partner != FREE and ours.text != (theirs := new.words[partner]).text:
                was, now = (plain(word.text).replace(SOFT_HYPHEN, "") for word in (ours, theirs))
                if (
                    was != now
                    and was.casefold() == now.casefold()
                    and not (was.isupper() or now.isupper())
                    and ours.role == theirs.role == "text"
                    and not (ours.block in old.scanned or theirs.block in new.scanned)
                ):
                    yield Difference(
                        "replaced", old.text([ours]), new.text([theirs]), spans_of([ours]), spans_of([theirs])
                    )


def _step_to_edges(side: Version, start: int, end: int, behind: int, ahead: int) -> int:
    """Returns how far some words must slide along equal ones to fill their blocks; 0 if they cannot."""
    for direction, room in ((-1, behind), (1, ahead)):
        for step in range(direction, direction * (min(room, _MAX_SLIDE) + 1), direction):
            passed = step if direction < 0 else step - 1
            if side.keys[start + passed] != side.keys[end + passed]:
                break
            if side.is_edge(start + step) and side.is_edge(end + step):
                return step
    return 0


def _worded(ours: list[Word], theirs: list[Word]) -> tuple[list[Word], list[Word]]:
    """Returns the words that count. The number that is printed for an automatic one does not."""

    def own(words: list[Word], others: list[Word]) -> list[Word]:
        labelled = any(word.role == "label" for word in others)
        return [word for word in words if word.role == "text" or (word.role == "number" and not labelled)]

    return own(ours, theirs), own(theirs, ours)


def _behind(word: Word) -> tuple[Span, ...]:
    return (Span(word.block, word.end, word.end),)
