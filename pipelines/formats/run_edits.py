"""Makes edits in a text that is cut into runs, so that each word keeps or takes a run's formatting."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from apostil.pipelines.document import Block, MarkKind, Span

Marks = frozenset[MarkKind]
RunKind = Literal["text", "link", "fixed"]


class OldRun(NamedTuple):
    """A run as the file has it. New words may go inside a "link", and never inside a "fixed" one."""

    length: int
    kind: RunKind = "text"


class TextEdit(NamedTuple):
    """Puts `text`, with exactly these marks, in the place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str = ""
    marks: Marks = frozenset()


class NewRun(NamedTuple):
    """A run of the edited text."""

    text: str
    source: int  # the index of the old run that it continues or looks like; -1 if there is none
    marks: Marks | None = None  # where they are not those of that run
    apart: bool = False  # it only looks like that run, and is no part of its link or field


PARAGRAPH_END = NewRun("\n", -2)


def edited_runs(
    block: Block, runs: Sequence[OldRun], edits: Iterable[TextEdit], *, split: bool = False
) -> list[NewRun]:
    """Returns the runs of a block's text after edits that do not overlap, with like neighbours joined.

    New words look like the first that they replace, or else like those before them. With `split`, a new
    line feed is a `PARAGRAPH_END`.
    """
    starts = [0, *accumulate(run.length for run in runs)]
    pieces: list[NewRun] = []
    done = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start)):
        pieces += _kept(block.text, starts, done, edit.start)
        done = max(done, edit.end)
        source, apart = _model(runs, starts, edit)
        usual = (
            {mark.kind for mark in block.marks if mark.start <= starts[source] < mark.end}
            if source >= 0
            else set()
        )
        for number, line in enumerate(edit.text.split("\n") if split else [edit.text]):
            pieces += [PARAGRAPH_END] * bool(number)
            pieces += [NewRun(line, source, None if edit.marks == usual else edit.marks, apart)] * bool(line)
    pieces += _kept(block.text, starts, done, starts[-1])
    joined: list[NewRun] = []
    for look, alike in groupby(pieces, lambda piece: piece[1:]):
        text = "".join(run.text for run in alike)
        joined += [PARAGRAPH_END] * len(text) if look == PARAGRAPH_END[1:] else [NewRun(text, *look)]
    return joined


def _kept(text: str, starts: list[int], start: int, end: int) -> Iterator[NewRun]:
    for index in range(bisect_right(starts, start) - 1, bisect_left(starts, end)):
        if words := text[max(start, starts[index]) : min(end, starts[index + 1])]:
            yield NewRun(words, index)


def _model(runs: Sequence[OldRun], starts: list[int], edit: TextEdit) -> tuple[int, bool]:
    """Returns the run that an edit's words look like, and whether they stay apart from it."""
    before, after = bisect_left(starts, edit.start) - 1, bisect_right(starts, edit.start) - 1
    if edit.end > edit.start:
        return after, runs[after].kind == "fixed"
    neighbours = [index for index in (before, after) if 0 <= index < len(runs)]
    kinds = [runs[index].kind for index in neighbours]
    if "text" in kinds:
        return neighbours[kinds.index("text")], False
    return (neighbours[0], kinds != ["link", "link"]) if neighbours else (-1, True)


def link_remark(block: Block, spans: Iterable[Span]) -> str:
    """Returns a remark for an outcome, if words change that spell out the address of their link."""
    for link in block.links:
        touched = any(span.start <= link.end and link.start <= span.end for span in spans)
        words = block.text[link.start : link.end].strip()
        if touched and words in link.target and any(sign in words for sign in ".@"):
            return f"The words still link to {link.target}."
    return ""
