"""Cuts a document into pieces that a model can read with care."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from apostil.pipelines.document import Block, Comment, Document, markdown, marks
from apostil.pipelines.errors import TooLarge
from apostil.pipelines.steps import concealed
from apostil.pipelines.steps.config import Included

PIECE_SIZE = 12_000  # characters
MAX_TEXT = 10_000_000
MARKS = (  # for a model's instructions
    "Text in ~~tildes~~ is struck out and no longer counts. Text in <sup> or <sub> is raised or lowered, "
    "as a note mark, a power or an index is, and is no part of the word or number beside it."
)
_MAX_LINE = 1_500
_MAX_OUTLINE = 3_000
_MAX_HEADING = 100
# Where a piece is best cut, from the worst place up. A heading of level n ranks `_SECTION - n`.
_INSIDE, _PARAGRAPH, _PAGE, _CLAUSE, _SECTION = 0, 1, 2, 3, 20
_BREAKS = (re.compile(r".*\n", re.DOTALL), re.compile(r".*[.!?。]\s"), re.compile(r".*\s"))


class Line(NamedTuple):
    """A paragraph, a table's row, a comment, or a stretch of a long one."""

    text: str  # Markdown
    first: int  # block
    last: int
    location: str
    rank: int
    header: str = ""  # the first row of its table
    comment: Comment | None = None  # the one that it shows


@dataclass(frozen=True)
class Piece:
    """What one call to a model is about."""

    lines: list[Line]
    outline: str = ""
    parties: str = ""  # a contract's opening words
    definitions: str = ""  # of the terms that the piece uses

    @property
    def text(self) -> str:
        return "".join(line.text for line in self.lines).strip()

    @property
    def blocks(self) -> range:
        return range(self.lines[0].first, self.lines[-1].last + 1)

    @property
    def comments(self) -> list[Comment]:
        return list(dict.fromkeys(line.comment for line in self.lines if line.comment))

    @property
    def location(self) -> str:
        first, last = self.lines[0].location, self.lines[-1].location
        return first if first == last else f"{first} to {last}"

    def halves(self) -> list["Piece"]:
        """Returns the piece cut in two; nothing if it is a single line."""
        if len(self.lines) < 2:
            return []
        ends = list(accumulate(len(line.text) for line in self.lines))
        at = _best_cut(self.lines, ends, 0, ends[-1] * 2 // 5, ends[-1] * 3 // 5)
        return [replace(self, lines=self.lines[:at]), replace(self, lines=self.lines[at:])]


def cut(
    document: Document[object], *, ids: bool, include: Collection[Included] = (), size: int = PIECE_SIZE
) -> list[Piece]:
    """Returns the pieces, with no hidden text, comments or speaker notes but for the kinds included."""
    document, indexes = concealed.excerpt(document, include)
    if not (document.comments or any(block.text for block in document.blocks)):
        return []
    lines = [part for line in _lines(document, indexes, ids) for part in _shortened(line)]
    ends = list(accumulate(len(line.text) for line in lines))
    if ends and ends[-1] > MAX_TEXT:
        raise TooLarge(
            f"The document has {ends[-1]:,} characters; a model is given at most {MAX_TEXT:,}. Split it."
        )
    groups, start = [], 0
    while start < len(lines):
        done = ends[start - 1] if start else 0
        last = ends[-1] - done <= size
        stop = len(lines) if last else _best_cut(lines, ends, start, done + size // 3, done + size)
        groups.append(lines[start:stop])
        start = stop
    outline = _Outline(document, indexes)
    return [Piece(group, outline.around(group[0].first) if len(groups) > 1 else "") for group in groups]


def _best_cut(lines: list[Line], ends: list[int], start: int, least: int, most: int) -> int:
    """Returns the line to start the next piece: the latest of the best rank, between two lengths."""
    latest = max(min(bisect_left(ends, most + 1), len(lines) - 1), start + 1)
    earliest = min(bisect_left(ends, least) + 1, latest)
    return max(range(earliest, latest + 1), key=lambda n: (lines[n].rank, n))


def _lines(document: Document[object], indexes: Sequence[int], ids: bool) -> Iterator[Line]:
    """Yields the document's Markdown in lines. A comment follows its paragraph, or its whole table."""
    blocks = document.blocks
    marked = markdown.pieces(document, ids=ids, comments=False, indexes=indexes)
    starts = [n for n in range(len(blocks)) if "\n" in marked[2 * n]]
    parts = {bisect_left(starts, p.start): _PAGE if p.kind == "page" else _SECTION for p in document.parts}
    comments = deque(sorted(document.comments, key=lambda comment: comment.block))
    headers: dict[int, str] = {}  # by table
    previous: Block | None = None
    for number, (first, stop) in enumerate(zip(starts, [*starts[1:], len(blocks)], strict=False)):
        # The markup between two lines closes the first up to its line break.
        opening = marked[2 * first].partition("\n")[2]
        closing = marked[2 * stop].partition("\n")[0] if stop < len(blocks) else marked[-1].rstrip("\n")
        text = f"\n{opening}{''.join(marked[2 * first + 1 : 2 * stop])}{closing}"
        block, header = blocks[first], ""
        if block.cell and block.cell.table in headers:
            rank, header = _INSIDE, headers[block.cell.table]
        else:
            rank = _CLAUSE if block.label and block.depth == 1 else _PARAGRAPH
            if block.cell:
                headers[block.cell.table] = text.strip()[:_MAX_LINE]
        if block.heading:
            rank = _SECTION - min(block.heading, 9)
        if previous and previous.heading:
            rank = _INSIDE
        previous = block
        rank = max(rank, parts.get(number, 0))
        yield (line := Line(text, indexes[first], indexes[stop - 1], block.location, rank, header))
        following = blocks[stop].cell if stop < len(blocks) else None
        while comments and comments[0].block < stop and not (following and following.table in headers):
            yield _comment_line(comments.popleft(), line.last, ids)
    yield from (_comment_line(comment, 0, ids) for comment in comments)  # the document has no other text


def _comment_line(comment: Comment, block: int, ids: bool) -> Line:
    return Line(markdown.comment_line(comment, ids), block, block, comment.location, _INSIDE, comment=comment)


def _shortened(line: Line) -> Iterator[Line]:
    """Yields a long line in stretches that end with a line, a sentence or a word."""
    at = 0
    while at < len(line.text):
        stop = at + _MAX_LINE
        if stop < len(line.text):
            breaks = (pattern.match(line.text, at + _MAX_LINE // 2, stop) for pattern in _BREAKS)
            stop = next((found.end() for found in breaks if found), stop)
        yield line._replace(text=line.text[at:stop], rank=_INSIDE - 1 if at else line.rank)
        at = stop


def _entry(heading: Block) -> str:
    words = " ".join(f"{heading.label} {marks.tagged(heading.text, heading.marks)}".split())
    return f"{'  ' * (min(heading.heading, 6) - 1)}- {words[:_MAX_HEADING]}"


class _Outline:
    """The document's headings: all of them, or as many as fit of those near a piece."""

    def __init__(self, document: Document[object], indexes: Sequence[int]) -> None:
        headings = {
            indexes[n]: _entry(block)
            for n, block in enumerate(document.blocks)
            if block.heading and block.text
        }
        self.blocks, self.entries = list(headings), list(headings.values())
        self.count = _MAX_OUTLINE * len(self.entries) // max(sum(map(len, self.entries)), 1)

    def around(self, block: int) -> str:
        """Returns the headings near a block, with a note of where that block is."""
        here = bisect_left(self.blocks, block)
        start = max(min(here - self.count // 2, len(self.entries) - self.count), 0)
        before, after = self.entries[start:here], self.entries[here : start + self.count]
        return "\n".join([*before, "(the passage starts about here)", *after]) if self.entries else ""
