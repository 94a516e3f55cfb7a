"""A document's comments as threads, for the changes that act on them."""

from functools import cached_property

from apostil.pipelines.document.changes import Change, RemoveComments, Reply, Resolve
from apostil.pipelines.document.model import Comment, Document


def named(change: Reply | Resolve | RemoveComments) -> tuple[str, ...]:
    """Returns the ids of the comments that the change names."""
    if isinstance(change, Reply):
        return (change.thread,)
    return change.threads if isinstance(change, Resolve) else change.comments


class Threads:
    """The comments of one document."""

    def __init__(self, document: Document[object]) -> None:
        self._comments = document.comments

    @cached_property
    def by_id(self) -> dict[str, Comment]:
        return {comment.id: comment for comment in self._comments}

    def first(self, comment: str) -> Comment:
        """Returns the comment that starts the thread of the one with this id."""
        return self.by_id[self.by_id[comment].parent or comment]

    def normalised(self, change: Change) -> Change:
        """Returns the change as writers take it: a thread goes by its first comment, and with its replies."""
        match change:
            case Reply():
                return Reply(self.first(change.thread).id, change.text)
            case Resolve():
                firsts = dict.fromkeys(self.first(one).id for one in change.threads)
                return Resolve(tuple(firsts), change.resolved)
            case RemoveComments():
                whole = (one for first in change.comments for one in (first, *self._replies.get(first, ())))
                return RemoveComments(tuple(dict.fromkeys(whole)))
        return change

    def still_to_do(self, change: Change) -> Change | None:
        """Returns the change without the threads that are in its state already; None if all are."""
        if not isinstance(change, Resolve):
            return change
        left = tuple(one for one in change.threads if self.by_id[one].resolved != change.resolved)
        return Resolve(left, change.resolved) if left else None

    @cached_property
    def _replies(self) -> dict[str, list[str]]:
        replies: dict[str, list[str]] = {}
        for comment in self._comments:
            if comment.parent:
                replies.setdefault(comment.parent, []).append(comment.id)
        return replies
