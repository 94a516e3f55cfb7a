"""Compares documents that have real paragraphs: story by story, and in a table by rows and cells."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

from msgspec.structs import replace

from apostil.pipelines.document.comparison.difference import (
    Difference,
    Subject,
    gap_before,
    kind_of,
    outermost_cell,
    whole,
)
from apostil.pipelines.document.comparison.paragraphs import Pairing, align
from apostil.pipelines.document.comparison.words import word_diff
from apostil.pipelines.document.model import FURNITURE, Block, Cell, Document, Span, Story

_Unit = list[int]  # the blocks of a paragraph, a cell or a row
_PAGE_OF_ENTRY = re.compile(r"(?<=\t)\d+\s*$")
_REFERRING = re.compile(
    r"(?i:section|clause|article|paragraph|schedule|exhibit|annex|§)s?\s*"
    r"(?:[\d.()a-z]+(?:,|,? and|,? or)\s+)*$"
)
_PAGE_NUMBER = re.compile(
    r"(?i)((?:^|\t|\b(?:page|seite|of|von|sur)|(?<!\S)[/|–-])\s*)(?:\d{1,3}|[ivx]{1,6})"
    r"(?=\s*$|\t|\s+(?:of|von|sur|[/|–-])(?!\S))"
)
_MARKS = {"struck": "struck through", "raised": "raised", "lowered": "lowered"}


def differences(
    old: Document[object],
    new: Document[object],
    ours: Sequence[int],
    theirs: Sequence[int],
    *,
    by_hidden: bool = True,
) -> list[Difference]:
    """Returns the differences between some blocks of the old document and some of the new.

    With `by_hidden`, words that were hidden are deleted from the text and inserted among the hidden.
    """
    return _Comparison(old, new).stories(ours, theirs, by_hidden=by_hidden)


class _Version:
    """One of the two documents."""

    def __init__(self, document: Document[object]) -> None:
        self.document, self.blocks = document, document.blocks

    def stories(
        self, indexes: Sequence[int], *, exact: bool, by_hidden: bool
    ) -> dict[tuple[Story, bool], list[int]]:
        """Returns the blocks of each story. Only `exact` keeps empty lines."""
        found = defaultdict(list)
        for index in indexes:
            block = self.blocks[index]
            if block.deleted or not (block.text.strip() or block.cell or (exact and block.story == "body")):
                continue
            found[block.story, block.hidden and by_hidden].append(index)
        return found

    def start_of(self, story: Story, indexes: Sequence[int]) -> tuple[Span, ...]:
        """Returns the start of a story among some blocks. All of it may be pending deletions."""
        return tuple(Span(n, 0, 0) for n in indexes if self.blocks[n].story == story)[:1]

    def cell(self, index: int) -> Cell | None:
        return outermost_cell(self.document, index)

    def rows(self, blocks: Sequence[int]) -> list[_Unit]:
        """Returns the blocks in units of a paragraph, or of a table's row."""

        def row(index: int) -> object:
            return (cell.table, cell.row) if (cell := self.cell(index)) else index

        return [list(unit) for _, unit in groupby(blocks, row)]

    def cells(self, row: _Unit) -> list[_Unit]:
        return [list(unit) for _, unit in groupby(row, self.cell)]

    def text(self, unit: _Unit) -> str:
        if len(unit) == 1:
            return self.blocks[unit[0]].text
        return " | ".join("\n".join([self.blocks[n].text for n in cell]) for cell in self.cells(unit))

    def spans(self, blocks: Sequence[int], start: int, end: int) -> tuple[Span, ...]:
        """Returns the spans of a stretch of the blocks' text, which has a line feed between blocks."""
        found, offset = [], 0
        for index in blocks:
            length = len(self.blocks[index].text)
            if start <= offset + length and offset <= end:
                found.append(Span(index, max(start - offset, 0), min(end - offset, length)))
            offset += length + 1
        return tuple([span for span in found if span.start < span.end] or found[:1])


class _Comparison:
    def __init__(self, old: Document[object], new: Document[object]) -> None:
        self._old, self._new = _Version(old), _Version(new)
        self._exact = old.format == new.format  # a conversion has its own white space
        self._paired: list[tuple[Block, Block]] = []

    def stories(self, ours: Sequence[int], theirs: Sequence[int], *, by_hidden: bool) -> list[Difference]:
        old = self._old.stories(ours, exact=self._exact, by_hidden=by_hidden)
        new = self._new.stories(theirs, exact=self._exact, by_hidden=by_hidden)
        found: list[Difference] = []
        for story, hidden in dict.fromkeys([*old, *new]):
            before, after = old[story, hidden], new[story, hidden]
            if story in FURNITURE:
                before, after = self._changed_lines(before, after)
            elif story == "chart" and not self._exact:  # not every format's charts are read
                continue
            own = list(self._units(self._old.rows(before), self._new.rows(after), rows=True))
            if own and not after:
                gap = self._new.start_of(story, theirs)
                own = [replace(one, spans=gap) for one in own]
            elif own and not before:
                gap = self._old.start_of(story, ours)
                own = [replace(one, old_spans=gap) for one in own]
            found += (one for one in own if one.kind != "moved" or story not in FURNITURE)
        return [self._renumbered(one) if one.kind == "replaced" else one for one in found]

    def _changed_lines(self, old: list[int], new: list[int]) -> tuple[list[int], list[int]]:
        """Returns the lines of headers or footers that only one version has, each once.

        A page number counts for nothing, since a file stores that of whichever page was last shown.
        """
        ours = {_PAGE_NUMBER.sub(r"\1#", self._old.blocks[n].text): n for n in old[::-1]}
        theirs = {_PAGE_NUMBER.sub(r"\1#", self._new.blocks[n].text): n for n in new[::-1]}
        return sorted(ours[line] for line in ours.keys() - theirs), sorted(
            theirs[line] for line in theirs.keys() - ours
        )

    def _units(self, old: list[_Unit], new: list[_Unit], *, rows: bool) -> Iterator[Difference]:
        """Yields the differences of a story's paragraphs and rows, or of the paragraphs in a cell."""
        pairings = align([*map(self._old.text, old)], [*map(self._new.text, new)])
        starts = [[unit[0] for unit in side[:-1]] + side[-1] if side else [] for side in (old, new)]

        def gap(side: int, position: int) -> tuple[Span, ...]:
            units, version = (old, self._old) if side == 0 else (new, self._new)
            at = position if position < len(units) else len(starts[side])
            return gap_before(version.document, starts[side], at)

        left = [0] * len(old)  # for each moved unit, the new one before which it stood
        done = 0
        for kind, ours, theirs in pairings:
            if kind == "moved from":
                left[ours[0]] = done
            elif kind != "deleted":
                done = theirs.stop
        for kind, ours, theirs in _with_moves_joined(pairings):
            if kind == "deleted":
                yield from (self._deleted(old[n], gap(1, theirs.start), rows=rows) for n in ours)
            elif kind == "inserted":
                yield from (self._inserted(gap(0, ours.start), new[n], rows=rows) for n in theirs)
            elif kind != "moved from":
                if kind == "moved to":
                    yield self._moved(
                        old[ours.start : ours.stop], new[theirs.start : theirs.stop], gap(1, left[ours[0]])
                    )
                if len(ours) == len(theirs):
                    for one, other in zip(ours, theirs, strict=True):
                        yield from self._pair(old[one], new[other])
                else:
                    yield from self._words(
                        [b for n in ours for b in old[n]], [b for n in theirs for b in new[n]]
                    )

    def _deleted(self, unit: _Unit, gap: tuple[Span, ...], *, rows: bool) -> Difference:
        text, block = self._old.text(unit), self._old.blocks[unit[0]]
        spans = whole(self._old.document, unit)
        if not (text.strip() or (rows and block.cell)):
            return Difference("formatted", "\n", "", spans, gap, "spacing", "An empty paragraph is gone.")
        subject: Subject = "row" if rows and block.cell else "paragraph"
        return Difference("deleted", text, "", spans, gap, subject, old_location=block.location)

    def _inserted(self, gap: tuple[Span, ...], unit: _Unit, *, rows: bool) -> Difference:
        text, block = self._new.text(unit), self._new.blocks[unit[0]]
        spans = whole(self._new.document, unit)
        if not (text.strip() or (rows and block.cell)):
            return Difference("formatted", "", "\n", gap, spans, "spacing", "An empty paragraph is new.")
        return Difference("inserted", "", text, gap, spans, "row" if rows and block.cell else "paragraph")

    def _moved(self, old: list[_Unit], new: list[_Unit], gap: tuple[Span, ...]) -> Difference:
        first = self._old.blocks[old[0][0]]
        return Difference(
            "moved",
            "\n".join(map(self._old.text, old)),
            "\n".join(map(self._new.text, new)),
            whole(self._old.document, [block for unit in old for block in unit]),
            whole(self._new.document, [block for unit in new for block in unit]),
            "row" if first.cell else "paragraph",
            old_location=first.location,
            gap=gap[0],
        )

    def _pair(self, old: _Unit, new: _Unit) -> Iterator[Difference]:
        """Yields the differences inside a paragraph or row."""
        if len(old) == 1 == len(new) or not (self._old.cell(old[0]) and self._new.cell(new[0])):
            yield from self._words(old, new)
            return
        ours, theirs = self._old.cells(old), self._new.cells(new)
        pairings = [Pairing("changed", range(len(ours)), range(len(theirs)))]
        if len(ours) != len(theirs):
            texts = [*map(self._old.text, ours)], [*map(self._new.text, theirs)]
            pairings = align(*texts, moves=False, splits=False)
        for kind, one, other in pairings:
            if kind == "deleted":
                gap = gap_before(self._new.document, new, sum(map(len, theirs[: other.start])))
                yield from (replace(self._deleted(ours[n], gap, rows=True), subject="cell") for n in one)
            elif kind == "inserted":
                gap = gap_before(self._old.document, old, sum(map(len, ours[: one.start])))
                yield from (replace(self._inserted(gap, theirs[n], rows=True), subject="cell") for n in other)
            else:
                for a, c in zip(one, other, strict=True):
                    if len(ours[a]) == 1 == len(theirs[c]):
                        yield from self._words(ours[a], theirs[c])
                    else:
                        yield from self._units([[n] for n in ours[a]], [[n] for n in theirs[c]], rows=False)

    def _words(self, old: Sequence[int], new: Sequence[int]) -> Iterator[Difference]:
        """Yields the differences in a paragraph, which one version may have in several."""
        first, other = self._old.blocks[old[0]], self._new.blocks[new[0]]
        if first.label != other.label:
            self._paired.append((first, other))
        if len(old) == 1 == len(new):
            if first.links or other.links or first.marks or other.marks:
                yield from self._links_and_marks(old[0], new[0])
            if first.text == other.text:
                return
        ours = "\n".join([self._old.blocks[n].text for n in old])
        theirs = "\n".join([self._new.blocks[n].text for n in new])
        for a, b, c, d in word_diff(ours, theirs):
            was, now = ours[a:b], theirs[c:d]
            where = self._old.spans(old, a, b), self._new.spans(new, c, d)
            if _seen(was) != _seen(now):
                yield Difference(kind_of(was.strip(), now.strip()), was.strip(), now.strip(), *where)
            elif self._exact:
                ends = now.count("\n") - was.count("\n")
                note = "A line ends here." if ends > 0 else "Two lines are joined." if ends else ""
                yield Difference("formatted", was, now, *where, "spacing", note or "Only spacing differs.")

    def _links_and_marks(self, old: int, new: int) -> Iterator[Difference]:
        """Yields the words that stay, but lead to another address or are struck, raised or lowered."""
        ours, theirs = self._old.blocks[old], self._new.blocks[new]
        everything = whole(self._old.document, [old])
        targets: dict[str, list[str]] = defaultdict(list)
        for link in ours.links[::-1]:
            targets[ours.text[link.start : link.end]].append(link.target)
        for link in theirs.links:
            if (had := targets[theirs.text[link.start : link.end]]) and (was := had.pop()) != link.target:
                here = (Span(new, link.start, link.end),)
                yield Difference("replaced", was, link.target, everything, here, "link", "A link's address.")
        if ours.text == theirs.text:
            for mark in sorted({*ours.marks} ^ {*theirs.marks}, key=lambda mark: mark.start):
                words, state = (
                    ours.text[mark.start : mark.end],
                    "Now" if mark in theirs.marks else "No longer",
                )
                where = (Span(old, mark.start, mark.end),), (Span(new, mark.start, mark.end),)
                if words.strip():
                    yield Difference("formatted", words, words, *where, note=f"{state} {_MARKS[mark.kind]}.")

    def _renumbered(self, one: Difference) -> Difference:
        """Returns a replacement as formatting, if it is a number that only follows the document's own."""
        if len(one.spans) != 1 or one.subject != "text":
            return one
        block, start, _ = one.spans[0]
        text = self._new.blocks[block].text
        if (one.old, one.new) in self._numbers and _REFERRING.search(text[max(start - 60, 0) : start]):
            note = "A cross-reference follows the new number of its clause."
        elif one.old.isdigit() and self._is_contents_entry(block, start):
            note = "A page number in the table of contents."
        else:
            return one
        return replace(one, kind="formatted", subject="numbering", note=note)

    def _is_contents_entry(self, index: int, start: int) -> bool:
        """Returns whether a block is the title of a heading, with a number after a tab at `start`."""
        block = self._new.blocks[index]
        if not _PAGE_OF_ENTRY.match(block.text, start):
            return False
        title = block.text[:start].strip().rpartition("\t")[2]
        return block.story == "contents" or _title(title) in self._titles

    @cached_property
    def _titles(self) -> set[str]:
        return {_title(block.text) for block in self._new.blocks if block.heading}

    @cached_property
    def _numbers(self) -> set[tuple[str, str]]:
        """The automatic numbers that changed, each with its new one."""
        return {(old.label.rstrip("."), new.label.rstrip(".")) for old, new in self._paired}


def _seen(text: str) -> list[str]:
    return text.replace("\u00ad", "").split()


def _title(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")


def _with_moves_joined(pairings: list[Pairing]) -> list[Pairing]:
    """Returns the pairings with the paragraphs that arrive together as one move."""
    joined: list[Pairing] = []
    for one in pairings:
        last = joined[-1] if joined else None
        if last and one.kind == last.kind == "moved to" and one.old.start == last.old.stop:
            old, new = range(last.old.start, one.old.stop), range(last.new.start, one.new.stop)
            joined[-1] = Pairing("moved to", old, new)
        else:
            joined.append(one)
    return joined
