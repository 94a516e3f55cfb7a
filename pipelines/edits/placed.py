"""An edit as changes, and its result."""

from collections.abc import Sequence
from typing import NamedTuple

from apostil.pipelines.document import Document, Span
from apostil.pipelines.document.changes import Change, Outcome, OutcomeKind
from apostil.pipelines.document.comment_text import NewComment, writable
from apostil.pipelines.edit_request import EditResult

_MADE = {"commented", "tracked", "changed", "suggested", "present"}


class PlacedEdit(NamedTuple):
    """The changes that make one edit: its own, and then any comment on that."""

    location: str = ""
    changes: Sequence[Change] = ()
    known: Outcome | None = None  # its outcome, where it has no changes
    note: str = ""  # how it was understood, if not to the letter
    named: int = 1  # changes or comments

    def result(self, outcomes: Sequence[Outcome]) -> EditResult:
        """Returns what the copy got, given the outcomes of the changes."""
        own, *comments = outcomes or [self.known or Outcome("present")]
        unwritten = [
            f"Its comment was not written. {one.reason}" for one in comments if one.kind not in _MADE
        ]
        reason = " ".join(filter(None, [own.reason, self.note * (own.kind in _MADE), *unwritten]))
        return EditResult(own.kind, self.location, reason or None, self.named)


class Unplaced(Exception):
    """An edit names nothing that it could be made to."""

    def __init__(self, kind: OutcomeKind, reason: str) -> None:
        self.outcome = Outcome(kind, reason)


def comment_on(document: Document[object], spans: Sequence[Span], text: str) -> NewComment:
    """Returns the comment for these words."""
    discreet = any(document.blocks[span.block].concealed for span in spans)
    return NewComment(writable(text), writable(document.words(spans)), discreet=discreet)
