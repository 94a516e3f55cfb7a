"""What a direct change to a slide comes to, in either format of presentation."""

from collections.abc import Callable

from msgspec.structs import replace

from apostil.pipelines.document import Document, Span
from apostil.pipelines.document.changes import AddComment, Delete, Insert, Outcome, Replace
from apostil.pipelines.document.marks import TAG
from apostil.pipelines.document.neighbours import Extent, whole_spans
from apostil.pipelines.formats.protocol import Unwritable


def planned(
    document: Document[object],
    plan: Callable[[Replace | Insert | Delete], str],
    change: Replace | Insert | Delete,
) -> tuple[Outcome, AddComment | None]:
    """Returns the outcome of a direct change, and the comment that goes with it or stands for it.

    `plan` takes the change and returns a remark for its outcome, or raises `Unwritable`.
    """
    try:
        outcome = Outcome("changed", plan(change))
    except Unwritable as obstacle:
        if isinstance(change, Replace) and (suggestion := change.as_suggestion()).comment.wording():
            return Outcome("suggested", str(obstacle)), suggestion
        return Outcome("refused", str(obstacle)), None
    if not change.comment.text:
        return outcome, None
    if isinstance(change, Delete):
        return outcome, AddComment(whole_spans(document, Extent(change.first, change.last)), change.comment)
    spans: tuple[Span, ...]
    if isinstance(change, Insert):
        spans, words = (Span(change.block, 0, 0),), " ".join(change.lines)
    else:
        spans, words = change.spans, TAG.sub("", change.text) or change.comment.words
    return outcome, AddComment(spans, replace(change.comment, words=words))
