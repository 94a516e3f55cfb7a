"""Makes changes in a copy of a document. Repeats and conflicts are settled here, once for all formats."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from apostil.pipelines import formats
from apostil.pipelines.document import Document
from apostil.pipelines.document.changes import AddComment, Change, Copy, Insert, Outcome, Replace
from apostil.pipelines.document.comment_text import writable
from apostil.pipelines.document.conflicts import Claims
from apostil.pipelines.document.repeats import ExistingComments, already_made
from apostil.pipelines.formats.protocol import Capabilities, WriteOptions

_UNCHANGED = "The words already read so."
_ONLY_SUGGESTED = "The file already has this suggestion in a comment. The words are unchanged."
_WITHHELD = "The new words are left out of the comment, where they would show hidden text or speaker notes."


def apply(
    document: Document[Any], changes: Sequence[Change], author: str = "Apostil", *, track: bool = True
) -> Copy:
    """Returns a copy of the document with the changes, and an outcome for each. The document stays usable.

    With `track`, insertions, deletions and replacements are left pending for a person to accept.
    """
    plan = _Plan(document, formats.implementation(document.format).CAPABILITIES, track)
    decisions = [plan.add(change) for change in changes]
    copy = formats.write(document, plan.to_write, WriteOptions(writable(author), track))
    outcomes = [
        decision if isinstance(decision, Outcome) else plan.outcome(change, decision, copy.outcomes[decision])
        for change, decision in zip(changes, decisions, strict=True)
    ]
    return Copy(copy.data, outcomes, copy.warnings)


class _Plan:
    """Decides what the writer gets for each change: the change, a lesser one, or nothing."""

    def __init__(self, document: Document[object], capabilities: Capabilities, track: bool) -> None:
        self._document, self._capabilities, self._track = document, capabilities, track
        self._existing, self._claims = ExistingComments(document), Claims()
        self._decided: dict[Change, int | Outcome] = {}
        self._reasons: dict[Change, str] = {}  # why a replacement is only suggested
        self.to_write: list[Change] = []

    def add(self, change: Change) -> int | Outcome:
        """Returns the index in `to_write` of what stands for the change, or its outcome if nothing does."""
        if isinstance(change, Insert) or change not in self._decided:  # two like insertions are both meant
            decided = self._decide(change)
            if not isinstance(decided, Outcome):
                self.to_write.append(decided)
            self._decided[change] = decided if isinstance(decided, Outcome) else len(self.to_write) - 1
        return self._decided[change]

    def outcome(self, change: Change, index: int, outcome: Outcome) -> Outcome:
        """Returns the outcome of a change, given that of what was written for it."""
        written = self.to_write[index]
        if not isinstance(change, Replace):
            return outcome
        if outcome.kind == "refused" and change.comment.discreet and isinstance(written, Replace):
            # Its comment is all that such a change can get, and the file may have that already.
            return Outcome("present") if written.comment.text != change.comment.text else outcome
        if outcome.kind not in {"commented", "suggested"}:
            return outcome
        if isinstance(written, AddComment) and written.comment.suggestion is None:
            return Outcome(outcome.kind, _UNCHANGED)
        if change.comment.discreet:
            return Outcome("commented", _WITHHELD)
        return Outcome("suggested", self._reasons.get(change) or outcome.reason)

    def _decide(self, change: Change) -> Change | Outcome:
        if isinstance(change, Replace):
            return self._decide_replacement(change)
        if isinstance(change, AddComment) and self._existing.take(change):
            return Outcome("present")
        if reason := self._unsupported(change) or self._claims.claim(change):
            return Outcome("refused", reason)
        return change

    def _decide_replacement(self, change: Replace) -> Change | Outcome:
        comment, suggestion = AddComment(change.spans, change.comment, change.cell), change.as_suggestion()
        if already_made(self._document, change.spans, change.edits):
            return self._decide(comment) if change.comment.text else Outcome("present", _UNCHANGED)
        if self._track and not change.comment.discreet and self._existing.take(suggestion):
            return Outcome("present", _ONLY_SUGGESTED)
        commented = bool(change.comment.text) and self._existing.take(comment)
        if self._track and self._existing.take_edits(change.edits):
            return Outcome("present", _ONLY_SUGGESTED) if commented or not change.comment.text else suggestion
        if reason := self._unsupported(change) or self._claims.claim(change):
            self._reasons[change] = reason
            if change.comment.discreet and commented:
                return Outcome("present")
            return suggestion if suggestion.comment.wording() else Outcome("refused", reason)
        return replace(change, comment=replace(change.comment, text="")) if commented else change

    def _unsupported(self, change: Change) -> str:
        """Returns why the format cannot take the change; nothing if it can."""
        tracked, direct = (type(change) in kinds for kinds in self._capabilities)
        if tracked if self._track else direct:
            return ""
        if direct:
            return "This format has no tracked changes. With `track: false` the change is made directly."
        if tracked:
            return "The words of this format are never changed. With `track: true` the change is marked."
        return f"{self._document.format.upper()} files cannot take this change."
