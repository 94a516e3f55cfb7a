"""Makes changes in a copy of a document. Repeats and conflicts are settled here, once for all formats."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from apostil.pipelines import formats
from apostil.pipelines.document import Document, resent, threads
from apostil.pipelines.document.changes import (
    Accept,
    AddComment,
    Change,
    Copy,
    Delete,
    Insert,
    Outcome,
    Reject,
    RemoveComments,
    Replace,
    Reply,
    Resolve,
)
from apostil.pipelines.document.comment_text import writable
from apostil.pipelines.document.conflicts import SAME_WORDS, Claims
from apostil.pipelines.document.neighbours import Rows, as_replacement, whole_spans
from apostil.pipelines.document.repeats import ExistingComments, already_made
from apostil.pipelines.formats.protocol import Capabilities, WriteOptions

_UNCHANGED = "The words already read so."
_ONLY_SUGGESTED = "The file already has this suggestion in a comment. The words are unchanged."
_WITHHELD = "The new words are left out of the comment, where they would show hidden text or speaker notes."
_UNSUPPORTED = {
    Insert: "Paragraphs and rows cannot be inserted in {} files.",
    Delete: "Paragraphs and rows cannot be deleted from {} files. An empty `replacement` deletes words.",
    Accept: "The pending changes of {} files cannot be settled.",
    Reject: "The pending changes of {} files cannot be settled.",
}


def apply(
    document: Document[Any], changes: Sequence[Change], author: str = "Apostil", *, track: bool = True
) -> Copy:
    """Returns a copy of the document with the changes, and an outcome for each. The document stays usable.

    With `track`, insertions, deletions and replacements are left pending for a person to accept.
    """
    options = WriteOptions(writable(author), track)
    plan = _Plan(document, changes, formats.implementation(document.format).CAPABILITIES, options)
    order = sorted(plan.to_write)
    copy = formats.write(document, [plan.to_write[index] for index in order], options)
    written = dict(zip(order, copy.outcomes, strict=True))
    return Copy(copy.data, [plan.outcome(index, written) for index in range(len(changes))], copy.warnings)


class _Plan:
    """Decides what the writer gets for each change: the change, a lesser one, or nothing.

    Its tables go by the index of the change.
    """

    def __init__(
        self,
        document: Document[object],
        changes: Sequence[Change],
        capabilities: Capabilities,
        options: WriteOptions,
    ) -> None:
        self._document, self._changes, self._capabilities = document, changes, capabilities
        self._track = options.track
        self._existing, self._claims = ExistingComments(document), Claims(document)
        self._threads, self._rows = threads.Threads(document), Rows(document)
        self.to_write: dict[int, Change] = {}
        self._known = {
            n: Outcome("not_found", why) for n, c in enumerate(changes) if (why := self._unknown(c))
        }
        sound = {n: change for n, change in enumerate(changes) if n not in self._known}
        self._known |= resent.known_outcomes(document, sound, options.author, track=options.track)
        self._reasons: dict[int, str] = {}  # why less is written than was asked
        self._made_by: dict[int, int] = {}  # the change that does this one's work too
        self._first: dict[Change, int] = {}
        for index in self._claims.in_turn({n: c for n, c in sound.items() if n not in self._known}):
            self._add(index, self._threads.normalised(changes[index]))

    def _add(self, index: int, change: Change) -> None:
        if not isinstance(change, Insert) and self._first.setdefault(change, index) != index:
            self._made_by[index] = self._first[change]  # but two like insertions are both meant
        elif isinstance(decided := self._decide(index, change), Outcome):
            self._known[index] = decided
        elif decided is not None:
            self.to_write[index] = decided

    def outcome(self, index: int, written: dict[int, Outcome]) -> Outcome:
        """Returns the outcome of a change, given those of all that was written."""
        if index in self._made_by:
            return self.outcome(self._made_by[index], written)
        if index in self._known:
            return self._known[index]
        change, outcome, stand_in = self._changes[index], written[index], self.to_write[index]
        if not isinstance(change, Replace):
            reasons = filter(None, [self._reasons.get(index), outcome.reason])
            return Outcome(outcome.kind, " ".join(reasons)) if index in self._reasons else outcome
        if outcome.kind == "refused" and change.comment.discreet and isinstance(stand_in, Replace):
            # Its comment is all that such a change can get, and the file may have that already.
            return Outcome("present") if stand_in.comment.text != change.comment.text else outcome
        if outcome.kind not in {"commented", "suggested"}:
            return outcome
        if isinstance(stand_in, AddComment) and stand_in.comment.suggestion is None:
            return Outcome(outcome.kind, _UNCHANGED)
        if change.comment.discreet:
            return Outcome("commented", _WITHHELD)
        return Outcome("suggested", self._reasons.get(index) or outcome.reason)

    def _decide(self, index: int, change: Change) -> Change | Outcome | None:
        """Returns what is to be written, the outcome if nothing is, or None if another change decides."""
        if isinstance(change, Replace):
            return self._decide_replacement(index, change)
        if self._is_written(change):
            return Outcome("present", "" if isinstance(change, AddComment) else _ONLY_SUGGESTED)
        if reason := self._unsupported(change):
            return Outcome("refused", reason)
        left, reason, covered_by = self._claims.claim(change)
        if covered_by is not None:
            self._made_by[index] = self._first[covered_by]
            if isinstance(change, Delete) and change.comment.text:
                return AddComment(whole_spans(self._document, self._rows.deleted_by(change)), change.comment)
            return None
        if left is None:
            return Outcome("refused", reason)
        if reason:
            self._reasons[index] = reason
        return self._threads.still_to_do(left) or Outcome("present")

    def _decide_replacement(self, index: int, change: Replace) -> Change | Outcome:
        comment, suggestion = AddComment(change.spans, change.comment, change.cell), change.as_suggestion()
        if already_made(self._document, change):
            if not change.comment.text:
                return Outcome("present", _UNCHANGED)
            return Outcome("present") if self._existing.take(comment) else comment
        unsupported = self._unsupported(change)
        suggesting = self._track or bool(unsupported)
        if suggesting and not change.comment.discreet and self._existing.take(suggestion):
            return Outcome("present", _ONLY_SUGGESTED)
        commented = bool(change.comment.text) and self._existing.take(comment)
        if suggesting and change.edits and self._existing.take_edits(change.edits):
            return Outcome("present", _ONLY_SUGGESTED) if commented or not change.comment.text else suggestion
        if reason := unsupported or self._claims.claim(change).reason:
            if not unsupported and reason != SAME_WORDS:
                return Outcome("refused", reason)
            self._reasons[index] = reason
            if change.comment.discreet and commented:
                return Outcome("present")
            return suggestion if suggestion.comment.wording() else Outcome("refused", reason)
        return replace(change, comment=replace(change.comment, text="")) if commented else change

    def _is_written(self, change: Change) -> bool:
        """Returns whether the file has the change as a comment, or as markup on a PDF's page."""
        if isinstance(change, Insert | Delete) and self._document.format == "pdf":
            marked = as_replacement(self._document, change, self._rows)
            return self._existing.take_edits(marked.edits) or self._existing.take(marked.as_suggestion())
        return isinstance(change, AddComment) and self._existing.take(change)

    def _unsupported(self, change: Change) -> str:
        """Returns why the format cannot take the change; nothing if it can."""
        tracked, direct = (type(change) in kinds for kinds in self._capabilities)
        if tracked if self._track else direct:
            return ""
        if direct:
            return "This format has no tracked changes. With `track: false` the change is made directly."
        if tracked and self._document.format == "pdf":
            return "The words of a PDF never change. Without `track: false` the change is marked on the page."
        if tracked:
            return "In this format the change can only be tracked. Leave out `track: false`."
        reason = _UNSUPPORTED.get(type(change), "{} files cannot take this change.")
        return reason.format(self._document.format.upper())

    def _unknown(self, change: Change) -> str:
        """Returns which block or id of the change the document lacks; nothing if it has them all."""
        match change:
            case Insert():
                missing = self._missing_blocks(change.block, change.like or 0)
            case Delete():
                missing = self._missing_blocks(change.first, change.last)
            case Accept() | Reject():
                missing = [one for one in change.revisions if one not in self._revisions]
            case Reply() | Resolve() | RemoveComments():
                missing = [one for one in threads.named(change) if one not in self._threads.by_id]
            case _:
                return ""
        return f"The document has no {missing[0]}." if missing else ""

    def _missing_blocks(self, *indexes: int) -> list[str]:
        return [f"block at index {n}" for n in indexes if not 0 <= n < len(self._document.blocks)]

    @cached_property
    def _revisions(self) -> set[str]:
        return {revision.id for revision in self._document.revisions}
