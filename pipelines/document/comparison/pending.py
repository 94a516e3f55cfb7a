"""Tells the differences that the new version shows as pending changes from those that it does not.

Both are edits of the new text: a difference would bring back the old words, and so would rejecting a
revision. A difference is tracked where rejecting some revisions does just what it does. The same test on the
old version finds the pending changes there which the new one has undone.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document.cell_names import is_workbook
from apostil.pipelines.document.comparison.difference import Difference, is_of_an_object
from apostil.pipelines.document.comparison.words import Words
from apostil.pipelines.document.folding import squeezed
from apostil.pipelines.document.model import Document, Revision, Span

_REACH = 80  # characters from a difference to its revision, since either may slide along equal words
_NEAR = 12  # characters between two differences that may be one
_MAX_READINGS = 64  # that are followed at once, of which revisions to reject
_MAX_EMPTY = 30  # blocks from an empty row to its revision; one empty block is as good as another
_OF_A_CELL = {"value", "formula", "formula to value", "value to formula"}
_PARTLY = "The newer file shows only a part of this as a pending change, or shows other words as deleted."


class _Edit(NamedTuple):
    """Puts `text` in the place of a stretch of a `_Text`."""

    start: int
    end: int
    text: str
    source: int  # the index of its difference or revision
    origin: tuple[Span, ...] = ()  # of its text in the other version, which orders the edits at one place


def with_tracking(old: Document[object], new: Document[object], found: list[Difference]) -> list[Difference]:
    """Returns the differences, each with `tracked` and `undoes`."""
    found = list(found)
    if new.revisions:
        shown, touched = _shown(new, found, other=old)
        for index in shown:
            found[index] = replace(found[index], tracked=True)
        for index in touched - shown.keys():
            found[index] = replace(found[index], note=found[index].note or _PARTLY)
    if old.revisions:
        for index, revision in _shown(old, [*map(_backwards, found)], other=new)[0].items():
            found[index] = replace(found[index], undoes=revision.author)
    return found


def doubted(new: Document[object], found: Sequence[Difference]) -> list[int]:
    """Returns the indexes of the untracked differences in words that have a revision in or by their block."""
    revised = {span.block + step for one in new.revisions for span in one.spans for step in (-1, 0, 1)}
    return [
        index
        for index, one in enumerate(found)
        if not one.tracked
        and one.kind != "formatted"
        and one.old_spans
        and one.spans
        and one.block in revised
    ]


def with_rejected(
    found: list[Difference], indexes: Sequence[int], left: Sequence[Difference]
) -> list[Difference]:
    """Returns the differences with some as tracked: those that have none of the `left` ones near them.

    `left` is what differs from the old version once the new one's pending changes are rejected.
    """
    worded = [one for one in left if one.kind != "formatted"]
    taken = {place for one in worded for place in _places(one, _NEAR)}
    words = {(one.old, one.new) for one in worded}  # among equal paragraphs, either can take the blame
    found = list(found)
    for index in indexes:
        one = found[index]
        if taken.isdisjoint(_places(one, 0)) and (one.old, one.new) not in words:
            found[index] = replace(one, tracked=True, note="" if one.note == _PARTLY else one.note)
    return found


def _places(difference: Difference, margin: int) -> Iterator[tuple[int, int]]:
    """Yields each block and offset that a difference covers in the old version."""
    for block, start, end in difference.old_spans:
        yield from ((block, at) for at in range(start - margin, end + margin + 1))


def _backwards(one: Difference) -> Difference:
    """Returns a difference as one from the new version to the old; with no place, if words cannot tell."""
    if one.kind in {"moved", "formatted"} or one.subject in {"link", "object"}:
        return replace(one, spans=(), old_spans=())
    return replace(one, old=one.new, new=one.old, spans=one.old_spans, old_spans=one.spans)


def _shown(
    document: Document[object], found: list[Difference], other: Document[object]
) -> tuple[dict[int, Revision], set[int]]:
    """Returns a revision for each difference that revisions show, and the differences that touch any."""
    shown: dict[int, Revision] = {}
    in_block: dict[int, list[Revision]] = defaultdict(list)
    for revision in document.revisions:
        for span in revision.spans:
            in_block[span.block].append(revision)
    text = _Text(document)
    edits: list[_Edit] = []
    for index, one in enumerate(found):
        was = other.words(one.old_spans)
        worded = one.kind != "formatted" or (one.subject == "numbering" and one.old != one.new)
        if not one.spans:
            continue
        if (
            is_workbook(document)
            or not worded
            or one.subject in {"link", "object"}
            or not squeezed(one.old + one.new).strip("|")
        ):
            if own := _in_its_block(one, was, in_block):
                shown[index] = own
        elif one.kind == "replaced" and squeezed(one.old) == squeezed(one.new):  # as "not able" and "notable"
            if inside := [own for own in in_block[one.block] if _is_inside(own, one.spans)]:
                shown[index] = inside[0]
        elif one.gap:
            edits += [
                _Edit(*text.extent(one.spans), "", index),
                _Edit(*text.extent([one.gap]), was, index, one.old_spans),
            ]
        else:
            edits.append(_Edit(*text.extent(one.spans), was, index, one.old_spans))
    touched = {edit.source for edit in edits if text.touching(edit.start, edit.end)}
    left = text.not_shown(text.not_shown(edits, 0), _REACH)
    left = text.not_shown([edit for edit in left if not text.covers(edit)], _REACH)
    moved = {span.block for one in found if one.kind == "moved" for span in one.spans}
    outer = [edit for edit in edits if found[edit.source].gap or found[edit.source].block not in moved]
    # Where paragraphs repeat, the differences and the revisions can tell the same story far apart.
    if left and not text.not_shown(outer, text.length):
        left = []
    unshown = {edit.source for edit in left}
    for edit in edits:
        near = (
            text.touching(edit.start, edit.end)
            or text.touching(edit.start - _REACH, edit.end + _REACH)
            or text.touching(0, text.length)
        )
        if near and edit.source not in unshown:
            shown[edit.source] = document.revisions[text.revisions[near[0]].source]
    # Where a move is shown with all its words, so is any change of them.
    moves = {span.block: shown[n] for n in shown if found[n].kind == "moved" for span in found[n].spans}
    shown |= {n: moves[found[n].block] for n in unshown if found[n].block in moves}
    return shown, touched


def _is_inside(revision: Revision, spans: Sequence[Span]) -> bool:
    """Returns whether a revision inserts or deletes anything among some words."""
    start, end = spans[0][:2], (spans[-1].block, spans[-1].end)
    overlaps = any(span[:2] < end and (span.block, span.end) > start for span in revision.spans)
    return overlaps and revision.kind != "formatted"


def _in_its_block(difference: Difference, was: str, in_block: dict[int, list[Revision]]) -> Revision | None:
    """Returns a revision that shows a difference without words, or one in a cell that showed `was`."""
    block, subject = difference.block, difference.subject
    # A paragraph without words comes and goes with its neighbour's end, or is no block any more.
    near = in_block[block] + in_block[block - 1] + in_block[block + 1]
    if subject == "object":
        fitting = [one for one in near if is_of_an_object(one) and one.kind != "formatted"]
    elif subject == "spacing":
        fitting = in_block[block] + [one for one in near if one.subject == "paragraph"]
    elif subject in _OF_A_CELL and (
        earlier := [one for one in in_block[block] if one.deleted or one.withdrawn]
    ):
        fitting = [one for one in earlier if (one.deleted or one.withdrawn) in {was, difference.old}]
    elif (
        subject in {"row", "cell"}
        and not (difference.old + difference.new).strip("| \n")
        and difference.kind != "formatted"
    ):
        around = (one for n in range(block - _MAX_EMPTY, block + _MAX_EMPTY) for one in in_block[n])
        fitting = [one for one in around if one.kind == difference.kind]
    elif subject == "link":
        fitting = [one for one in in_block[block] if one.kind == "inserted"]
    else:
        fitting = [
            one for one in in_block[block] if (one.kind == "formatted") == (difference.kind == "formatted")
        ]
    return next(iter(fitting), None)


class _Text:
    """A document's text without white space, story by story, and what rejecting each revision does."""

    def __init__(self, document: Document[object]) -> None:
        self._blocks = blocks = document.blocks
        order = sorted(range(len(blocks)), key=lambda n: (blocks[n].story, blocks[n].hidden))
        pieces = [squeezed(blocks[index].text) for index in order]
        self._text = "".join(pieces)
        self.length = len(self._text)
        self._starts = dict(zip(order, accumulate(map(len, pieces), initial=0), strict=False))
        self._offsets: dict[int, list[int]] = {}
        self._contents = cache(self._read_contents)
        edits = [edit for index, one in enumerate(document.revisions) for edit in self._rejecting(index, one)]
        self.revisions: list[_Edit] = []
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end, edit.source)):
            # Revisions can overlap, as an insertion inside moved words does.
            done = self.revisions[-1].end if self.revisions else 0
            if edit.text or edit.end > done:
                self.revisions.append(edit._replace(start=max(edit.start, done), end=max(edit.end, done)))

    def _rejecting(self, index: int, revision: Revision) -> Iterator[_Edit]:
        if revision.subject not in {"text", "paragraph"} or not revision.spans:
            return
        if revision.kind in {"inserted", "moved to"}:
            extents = (self.extent([span]) for span in revision.spans)
            yield from (_Edit(start, end, "", index) for start, end in extents if start < end)
        elif revision.kind != "formatted" and (words := revision.deleted or revision.withdrawn):
            yield _Edit(*self.extent(revision.spans[:1]), words, index)

    def extent(self, spans: Sequence[Span]) -> tuple[int, int]:
        start, end = self._at(spans[0].block, spans[0].start), self._at(spans[-1].block, spans[-1].end)
        return start, max(start, end)

    def _at(self, block: int, offset: int) -> int:
        text = self._blocks[block].text
        if len(text) < 500:
            return self._starts[block] + len(squeezed(text[:offset]))
        if block not in self._offsets:
            self._offsets[block] = list(accumulate((not one.isspace() for one in text), initial=0))
        return self._starts[block] + self._offsets[block][offset]

    def touching(self, start: int, end: int) -> range:
        """Returns the positions in `revisions` of those that touch a stretch."""
        first = bisect_left(self.revisions, start, key=lambda edit: edit.end)
        return range(first, bisect_right(self.revisions, end, key=lambda edit: edit.start))

    def covers(self, edit: _Edit) -> bool:
        """Returns whether all that an edit takes out is shown as inserted, and all it puts in as deleted."""
        inserted, deleted = self._contents(self.touching(edit.start, edit.end))
        if (
            sum(min(one.end, edit.end) - max(one.start, edit.start) for one in inserted)
            < edit.end - edit.start
        ):
            return False
        return not edit.text.strip() or _spaced(edit.text) in deleted

    def _read_contents(self, near: range) -> tuple[list[_Edit], str]:
        """Returns the insertions among some revisions, and the words of their deletions."""
        own = self.revisions[near.start : near.stop]
        return [one for one in own if not one.text], _spaced("".join([one.text for one in own]))

    def not_shown(self, edits: Sequence[_Edit], reach: int) -> list[_Edit]:
        """Returns the edits that revisions do not show. Those near the same revisions are tested together."""
        groups: list[list[_Edit]] = []
        reached = -1
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end, edit.origin)):
            start, end = self._widened([edit], reach)
            if start > reached:
                groups.append([])
            groups[-1].append(edit)
            reached = max(reached, end)
        return [edit for group in groups if not self._can_be_rejected_to(group, reach) for edit in group]

    def _widened(self, edits: Sequence[_Edit], reach: int) -> tuple[int, int]:
        """Returns the extent of some edits and of the revisions within reach of them."""
        start, end = edits[0].start, max(edit.end for edit in edits)
        if near := self.touching(start - reach, end + reach):
            return min(start, self.revisions[near[0]].start), max(end, self.revisions[near[-1]].end)
        return start, end

    def _can_be_rejected_to(self, edits: Sequence[_Edit], reach: int) -> bool:
        """Returns whether rejecting some of the revisions gives the text that the edits give."""
        start, end = self._widened(edits, reach)
        if any(left.end > right.start for left, right in pairwise(edits)):
            return False
        wanted, done = "", start
        for edit in edits:
            wanted, done = wanted + self._text[done : edit.start] + squeezed(edit.text), edit.end
        wanted += self._text[done:end]
        readings, done = {0}, start  # how much of the wanted text each choice so far has given
        for one in [*map(self.revisions.__getitem__, self.touching(start, end)), _Edit(end, end, "", 0)]:
            if start <= one.start and one.end <= end:
                fixed, either = (
                    self._text[done : one.start],
                    squeezed(one.text) or self._text[one.start : one.end],
                )
                readings = {at + len(fixed) for at in readings if wanted.startswith(fixed, at)}
                readings |= {at + len(either) for at in readings if wanted.startswith(either, at)}
                readings, done = set(sorted(readings)[-_MAX_READINGS:]), one.end
        return len(wanted) in readings


def _spaced(text: str) -> str:
    """Returns a text's words so that only whole ones can be found in it."""
    return f" {' '.join(Words(text).words)} "
