"""Tells the comments and replacements that a file already has, so that none is written twice."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from apostil.pipelines.document.cell_names import cell_location
from apostil.pipelines.document.changes import AddComment, Edit, Replace
from apostil.pipelines.document.comment_text import Lead, NewComment, lead, quoted
from apostil.pipelines.document.folding import squeezed
from apostil.pipelines.document.marks import without_struck
from apostil.pipelines.document.model import Comment, Document, Span
from apostil.pipelines.document.neighbours import beside
from apostil.pipelines.document.words import cuts_word_in

_MAX_LINES = 40  # of one new comment that is looked for inside a longer one
_MAX_LETTERS = 10_000  # of a line that are compared, since a note cuts a very long comment short
_MARGINS = {"header", "footer"}


class ExistingComments:
    """A document's comments, by what they say.

    A cell's note may hold several of ours, one after another, so any run of whole lines can be one.
    """

    def __init__(self, document: Document[object]) -> None:
        self._document = document
        self._part_starts = [part.start for part in document.parts]
        # By the first line, without any lead: the comment, its lines from there on, and that lead.
        self._by_line: dict[str, list[tuple[Comment, list[str], Lead]]] = defaultdict(list)
        for comment in document.comments:
            written = comment.text.split("\n")
            for number, line in enumerate(written):
                for found in {Lead("", "", 0), lead(line)}:
                    lines = _lines(
                        "\n".join([line[found.length :], *written[number + 1 : number + _MAX_LINES]])
                    )
                    if lines and line.strip():
                        self._by_line[lines[0]].append((comment, lines, found))

    def take(self, change: AddComment) -> bool:
        """Returns whether the file has this comment in this place. Each stands for one new comment only."""
        if not self._by_line or not (wanted := _lines(change.comment.wording())):
            return False
        candidates = self._by_line.get(wanted[0], [])
        for number, (comment, lines, found) in enumerate(candidates):
            same = all(ours == theirs for ours, theirs in zip(wanted, lines, strict=False))
            if (
                same
                and len(lines) >= min(len(wanted), _MAX_LINES // 2)
                and self._there(comment, found, change)
            ):
                del candidates[number]
                return True
        return False

    def take_edits(self, edits: Sequence[Edit]) -> bool:
        """Returns whether each edit is suggested by a comment of its own, as a PDF's carets do."""
        return all(self.take(AddComment(edit.spans, NewComment(suggestion=edit.text))) for edit in edits)

    def _there(self, comment: Comment, found: Lead, change: AddComment) -> bool:
        """Returns whether the comment is on the change's words, or stands in for one that cannot be."""
        if found.quote and squeezed(found.quote) != squeezed(quoted(change.comment.words)):
            return False
        if change.cell:
            return comment.location == cell_location(self._document, change.cell)
        if not change.spans:
            return not found.where
        first = change.spans[0].block
        block = self._document.blocks[first]
        if any(_meet(ours, theirs) for ours in change.spans for theirs in comment.spans):
            return True
        if (found.where or found.quote) and not self._part_starts:
            return block.story in _MARGINS or self._beside(comment.block, first)
        if found.where.startswith(("the sheet ", "the hidden sheet")):  # of charts; its notes are on another
            return block.cell is None
        if found.where or (found.quote and not comment.spans):
            return comment.location == block.location or self._part(comment.block) == self._part(first)
        is_page = bool(self._part_starts) and self._document.parts[0].kind == "page"  # too wide a place
        return not (comment.spans or is_page) and comment.location == block.location

    def _part(self, block: int) -> int:
        return bisect_right(self._part_starts, block)

    def _beside(self, one: int, other: int) -> bool:
        """Returns whether no paragraph of the body lies between two blocks, but in the second's own place."""
        blocks = self._document.blocks
        between = (blocks[n] for n in range(min(one, other) + 1, max(one, other)))
        return not any(
            block.story == "body"
            and block.text
            and not block.hidden
            and block.location != blocks[other].location
            for block in between
        )


def _lines(text: str) -> list[str]:
    return [line[:_MAX_LETTERS] for line in map(squeezed, text.split("\n")) if line]


def _meet(one: Span, other: Span) -> bool:
    if one.block != other.block:
        return False
    start, end = max(one.start, other.start), min(one.end, other.end)
    return start < end or (start == end and (one.start == one.end or other.start == other.end))


def already_made(document: Document[object], change: Replace) -> bool:
    """Returns whether a replacement changes nothing, or only adds words at its ends that stand there."""
    spans, edits = change.spans, change.edits
    if not spans:
        return False
    first, last = spans[0], spans[-1]
    opening, closing = document.blocks[first.block], document.blocks[last.block]
    if not edits or (opening.cell and opening.cell.formula == change.text):
        return True
    before, after = (
        "".join(edit.text for edit in edits if list(edit.spans) == [(block, at, at)])
        for block, at in ((first.block, first.start), (last.block, last.end))
    )
    if not all(edit.text for edit in edits) or len(before + after) != sum(len(edit.text) for edit in edits):
        return False
    above = _live_texts(document, first.block, before.count("\n"), before=True)
    below = _live_texts(document, last.block, after.count("\n"), before=False)
    return (
        "\n".join([*above[:0:-1], above[0][: first.start]]).endswith(before)
        and "\n".join([below[0][last.end :], *below[1:]]).startswith(after)
        and ("\n" in before or not cuts_word_in(opening, first.start - len(before)))
        and ("\n" in after or not cuts_word_in(closing, last.end + len(after)))
    )


def _live_texts(document: Document[object], block: int, count: int, *, before: bool) -> list[str]:
    """Returns the text of a block and of so many beside it, nearest first, without what is struck."""
    blocks = (document.blocks[n] for n in (block, *islice(beside(document, block, before=before), count)))
    return [without_struck(one.text, one.marks) for one in blocks]
