"""Tells edits that are sent again, on the copy that they made.

New paragraphs and replies shift the ids after them. So once a job turns out to repeat one, its later ids may
be those of the file before. Such an edit is `present` if it has been made under that reading, and otherwise
`ambiguous`: making it could change the wrong paragraph or thread.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby, islice

from apostil.pipelines.document.changes import (
    Accept,
    AddComment,
    Change,
    Delete,
    Insert,
    Outcome,
    Reject,
    RemoveComments,
    Replace,
    Reply,
    Resolve,
)
from apostil.pipelines.document.folding import squeezed
from apostil.pipelines.document.model import Comment, Document
from apostil.pipelines.document.neighbours import Rows, beside
from apostil.pipelines.document.threads import named

_SIGNATURE = re.compile(r"\n\n(.{1,60}):\n")  # before an answer that was added to the text of a note
_PRESENT = Outcome("present")
_UNSURE = Outcome(
    "ambiguous",
    "The file already has other edits of this job, so this one may be meant for the file as it was before "
    "them, whose ids were others. If it is meant for this file, send it without those that are `present`.",
)


def known_outcomes(
    document: Document[object], changes: Mapping[int, Change], author: str, *, track: bool
) -> dict[int, Outcome]:
    """Returns, by index, the outcome of each change that is not to be made because it may have been."""
    outcomes = _Paragraphs(document, track).outcomes(changes)
    if document.comments:
        outcomes |= _threads(document, changes, author)
    if outcomes and document.revisions:
        added = any(isinstance(changes[n], Insert | Reply) and o == _PRESENT for n, o in outcomes.items())
        settling = (n for n, change in changes.items() if isinstance(change, Accept | Reject))
        outcomes |= dict.fromkeys(settling if added else (), _UNSURE)
    return outcomes


class _Paragraphs:
    """Finds the insertions and deletions that have been made."""

    def __init__(self, document: Document[object], track: bool) -> None:
        self._document, self._blocks, self._rows, self._track = (
            document,
            document.blocks,
            Rows(document),
            track,
        )
        self._taken: set[int] = set()  # each block stands for one new paragraph only

    def outcomes(self, changes: Mapping[int, Change]) -> dict[int, Outcome]:
        placed = [(n, change) for n, change in changes.items() if isinstance(change, Insert | Delete)]
        placed.sort(key=lambda entry: _position(entry[1]))
        outcomes, shift = {}, 0
        for _, together in groupby(placed, lambda entry: _position(entry[1])):
            added = 0  # blocks of the earlier insertions at this place
            for index, change in together:
                if isinstance(change, Delete):
                    made = self._is_deleted(change, shift)
                else:
                    count = self._inserted(change, shift, added) or self._inserted(change, 0, added)
                    made, added = count > 0, added + count
                if made or shift:
                    outcomes[index] = _PRESENT if made else _UNSURE
            shift += added
        return outcomes

    def _is_deleted(self, change: Delete, shift: int) -> bool:
        if change.last + shift >= len(self._blocks):
            return False
        story = self._blocks[change.first + shift].story
        blocks = map(self._blocks.__getitem__, range(change.first + shift, change.last + shift + 1))
        return all(block.deleted for block in blocks if block.story == story)

    def _inserted(self, change: Insert, shift: int, skipped: int) -> int:
        """Returns how many blocks beside the change's place are what it would add; 0 if they are not."""
        if (block := change.block + shift) >= len(self._blocks) or not any(change.lines):
            return 0
        if change.cells is not None and self._blocks[block].cell is None:
            return 0
        first, last = self._rows.around(block) if change.cells is not None else (block, block)
        if not change.before:
            return self._take(change, islice(beside(self._document, last), skipped, None))
        # In the copy, the id that the neighbour had is that of the first new block.
        return self._take(change, islice(self._from(first), skipped, None)) or self._take(
            change, self._before(change, first)
        )

    def _from(self, block: int) -> Iterator[int]:
        yield block
        yield from beside(self._document, block)

    def _before(self, change: Insert, block: int) -> Iterator[int]:
        """Yields the blocks that the change would be, if they stand just before this one."""
        count = 1 if change.cells is not None else len(change.paragraphs)
        yield from sorted(islice(beside(self._document, block, before=True), count))

    def _take(self, change: Insert, candidates: Iterator[int]) -> int:
        if change.cells is None:
            found = list(islice(candidates, len(change.paragraphs)))
            same = [squeezed(self._blocks[n].text) for n in found] == list(map(squeezed, change.lines))
        elif (start := next(candidates, None)) is not None and self._blocks[start].cell:
            first, last = self._rows.around(start)
            found = list(range(first, last + 1))
            same = squeezed("".join(self._blocks[n].text for n in found)) == squeezed("".join(change.lines))
        else:
            return 0
        # Without tracking nothing tells a new paragraph from an old one, unless it is the neighbour itself.
        is_new = self._pending.issuperset(n for n in found if self._blocks[n].text) if self._track else True
        if not (same and is_new and self._taken.isdisjoint(found)) or (
            not self._track and change.block in found
        ):
            return 0
        self._taken.update(found)
        return len(found)

    @cached_property
    def _pending(self) -> set[int]:
        """The blocks that hold a pending insertion."""
        inserted = (revision for revision in self._document.revisions if revision.kind == "inserted")
        return {span.block for revision in inserted for span in revision.spans}


def _position(change: Insert | Delete) -> tuple[int, int]:
    return (change.first, 1) if isinstance(change, Delete) else (change.block, 0 if change.before else 2)


def _threads(document: Document[object], changes: Mapping[int, Change], author: str) -> dict[int, Outcome]:
    """Finds the replies that have been made, and the changes to threads whose ids those have shifted."""
    acting = [(n, c) for n, c in changes.items() if isinstance(c, Reply | Resolve | RemoveComments)]
    if not acting:
        return {}
    today = {comment.id: comment for comment in document.comments}
    firsts = {comment.id for comment in document.comments if not comment.parent}
    answers = _last_answers(document.comments, author)
    earlier = _earlier_ids(document.comments, list(changes.values()), author, answers)
    outcomes = {}
    for index, change in acting:
        ids = named(change)
        now, then = ([known.get(one) for one in ids] for known in (today, earlier))
        if isinstance(change, Reply):
            threads = [comment.parent or comment.id for comment in (*now, *then) if comment]
            made = any(squeezed(change.text) in answers.get(thread, ()) for thread in threads)
        elif now == then or firsts.issubset(ids):
            continue
        else:
            made = isinstance(change, Resolve) and all(c and c.resolved == change.resolved for c in then)
        if made or now != then:
            outcomes[index] = _PRESENT if made else _UNSURE
    return outcomes


def _last_answers(comments: Sequence[Comment], author: str) -> dict[str, set[str]]:
    """Returns, by thread, what this author has replied since anyone else last did."""
    answers: dict[str, set[str]] = {}
    for comment in comments:
        if comment.parent and comment.author == author:
            answers.setdefault(comment.parent, set()).add(squeezed(comment.text))
        elif comment.parent:
            answers.pop(comment.parent, None)
        elif len(signed := _SIGNATURE.split(comment.text)) > 1 and signed[-2] == author:
            answers[comment.id] = set(map(squeezed, [signed[-1], *signed[-1].split("\n\n")]))
    return answers


def _earlier_ids(
    comments: Sequence[Comment], changes: Sequence[Change], author: str, answers: dict[str, set[str]]
) -> dict[str, Comment]:
    """Returns the comments by the ids that they had before those that these changes would add."""
    replies: dict[str, list[str]] = {}
    for change in changes:
        if isinstance(change, Reply):
            replies.setdefault(change.thread, []).append(squeezed(change.text))
    commenting = (change for change in changes if isinstance(change, AddComment | Replace | Insert | Delete))
    new_threads = {squeezed(change.comment.text) for change in commenting}
    answered = {comment.parent for comment in comments}
    earlier: dict[str, Comment] = {}
    expected = Counter[str]()  # the replies to the thread so far
    for comment in comments:
        said = squeezed(comment.text)
        if comment.parent is None:
            expected.clear()
        if comment.author == author:
            if comment.parent is None and said in new_threads and comment.id not in answered:
                continue
            if comment.parent and expected[said] and said in answers.get(comment.parent, ()):
                expected[said] -= 1
                continue
        earlier[own := comments[len(earlier)].id] = comment
        expected.update(replies.get(own, ()))
    return earlier
