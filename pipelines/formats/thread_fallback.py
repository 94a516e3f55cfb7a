"""What stands in for replies and the resolved state, in a kind of comment that has neither."""

from apostil.pipelines.document.changes import Outcome, Resolve

_RESOLVED, _REOPENED = "Marked as resolved.", "Reopened."
ADDED_TO_NOTE = Outcome("commented", "A note has no replies, so the answer was added to its text.")


def state_text(change: Resolve) -> str:
    """Returns the answer that says that a thread is resolved, or open again."""
    return _RESOLVED if change.resolved else _REOPENED


def state_outcome(change: Resolve) -> Outcome:
    reason = f"This kind of comment has no resolved state, so it got the answer “{state_text(change)}”"
    return Outcome("commented", reason)


def reads_as_resolved(text: str) -> bool:
    """Returns whether a note, or the posts of a thread on a line each, was last marked as resolved."""
    states = [line for line in map(str.strip, text.split("\n")) if line in {_RESOLVED, _REOPENED}]
    return states[-1:] == [_RESOLVED]
