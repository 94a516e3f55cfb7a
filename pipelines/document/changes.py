"""The changes that can be asked of a document, and what becomes of each.

Findings, a caller's edits, comparison and cleaning yield these. Blocks, spans and ids are those of the
document as it was read, whatever the other changes do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from apostil.pipelines.document.comment_text import NewComment
from apostil.pipelines.document.model import Cell, MarkKind, Span


class Edit(NamedTuple):
    """Deletes `spans`, then inserts `text` at the end of the last. A pure insertion has one empty span.

    The paragraph ends between the spans are deleted too, and a line feed in `text` makes one.
    """

    spans: tuple[Span, ...]
    text: str
    marks: frozenset[MarkKind] = frozenset()  # exactly those that `text` has, whatever its neighbours have


class Run(NamedTuple):
    """A stretch of new text with one formatting."""

    text: str
    bold: bool = False
    italic: bool = False
    marks: frozenset[MarkKind] = frozenset()


Runs = tuple[Run, ...]  # of one paragraph


class _Change(Struct, frozen=True, tag=True):
    """Tags each kind of change with its name."""


class AddComment(_Change, frozen=True):
    """Starts a thread on some words; with no place at all, at the start of the document."""

    spans: tuple[Span, ...]  # in reading order; one empty span for an empty paragraph
    comment: NewComment
    cell: Cell | None = None  # in place of spans: an empty cell of a sheet
    revisions: tuple[str, ...] = ()  # pending ones that it is about, whose deleted text it takes in


class Replace(_Change, frozen=True):
    """Gives some words a new wording."""

    spans: tuple[Span, ...]
    text: str  # the whole new wording
    edits: tuple[Edit, ...]  # the same, cut down to the words that differ
    comment: NewComment = NewComment()
    cell: Cell | None = None  # in place of spans: an empty cell of a sheet

    def as_suggestion(self) -> AddComment:
        """Returns the comment that stands for this change where it cannot be made."""
        return AddComment(self.spans, replace(self.comment, suggestion=self.text), self.cell)


class Insert(_Change, frozen=True):
    """Adds paragraphs beside a block, or a row beside the row that holds it.

    Of several in one gap, those after a block come first, and each kind in the order given.
    """

    block: int
    before: bool = False
    paragraphs: tuple[Runs, ...] = ()
    cells: tuple[tuple[Runs, ...], ...] | None = None  # in place of paragraphs; missing cells stay empty
    like: int | None = None  # the block whose style and numbering they take; by default `block`
    comment: NewComment = NewComment()

    @property
    def lines(self) -> list[str]:
        """The text of each paragraph, or of each cell."""
        cells = [(runs,) for runs in self.paragraphs] if self.cells is None else self.cells
        return [" ".join("".join(run.text for run in runs) for runs in cell) for cell in cells]


class Delete(_Change, frozen=True):
    """Removes whole paragraphs of one story with their numbers, or the rows that hold them.

    Notes and text boxes go with the paragraphs that they hang on, and so does a table between two of those.
    """

    first: int
    last: int  # included
    rows: bool = False
    comment: NewComment = NewComment()


class Accept(_Change, frozen=True):
    """Makes pending revisions final."""

    revisions: tuple[str, ...]


class Reject(_Change, frozen=True):
    """Takes pending revisions back."""

    revisions: tuple[str, ...]


class Reply(_Change, frozen=True):
    """Answers in a thread."""

    thread: str  # the id of any of its comments; a writer gets that of the first
    text: str


class Resolve(_Change, frozen=True):
    """Marks threads as done, or opens them again."""

    threads: tuple[str, ...]  # as in `Reply`
    resolved: bool = True


class RemoveComments(_Change, frozen=True):
    """Deletes comments. A thread goes with its first comment, and a writer gets its replies named too."""

    comments: tuple[str, ...]


Change = AddComment | Replace | Insert | Delete | Accept | Reject | Reply | Resolve | RemoveComments
OutcomeKind = Literal[
    "commented", "tracked", "changed", "suggested", "present", "not_found", "ambiguous", "refused"
]


class Outcome(NamedTuple):
    """What the copy got for one change, and why, if that is less than was asked."""

    kind: OutcomeKind
    reason: str = ""


@dataclass(frozen=True)
class Copy:
    """A changed file."""

    data: bytes
    outcomes: Sequence[Outcome]  # one for each change, in order
    warnings: Sequence[str] = field(default_factory=list)
