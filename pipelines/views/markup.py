"""The comments and pending changes that a document came with, as their views list them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from apostil.pipelines.document import Comment, Document, Revision, RevisionSubject, Span, block_id, revisions
from apostil.pipelines.document.revisions import PendingChange

_MAX_QUOTE = 500  # characters of the words under a comment


class CommentEntry(Struct, gc=False):
    """A comment or reply, as the view shows it."""

    id: str
    author: str
    date: str | None
    quote: str
    text: str
    resolved: bool
    reply_to: str | None
    location: str
    block: str | None


class QuotedComment(Struct, gc=False, array_like=True):
    """A comment, with the words that it is on."""

    comment: Comment
    quote: str

    def entry(self) -> CommentEntry:
        one = self.comment
        first = one.spans[0].block if one.spans else one.block
        block = block_id(first) if first >= 0 else None
        return CommentEntry(
            one.id,
            one.author,
            one.date or None,
            self.quote,
            one.text,
            one.resolved,
            one.parent,
            one.location,
            block,
        )


class ChangeEntry(Struct, gc=False, omit_defaults=True):
    """A pending change, as the view shows it. Its id is the one that edits take."""

    id: str
    kind: Literal["inserted", "deleted", "replaced", "moved", "formatted"]
    author: str
    date: str | None
    old: str
    new: str
    location: str
    block: str | None
    subject: RevisionSubject = "text"  # what changes, where that is more than words: "row", "paragraph"

    @property
    def index(self) -> int:
        """That of its block; -1 without one."""
        return int(self.block[1:]) - 1 if self.block else -1


def quoted_comments(document: Document[object]) -> list[QuotedComment]:
    """Returns the comments in the order of their blocks. A reply follows the comment that it answers."""
    found = []
    deleted: dict[Span, str] = defaultdict(str)  # by the empty span that is left of the words
    for one in document.revisions:
        if one.subject == "text" and one.deleted and one.spans:
            deleted[one.spans[0]] += one.deleted
    for comment in sorted(document.comments, key=lambda comment: comment.block):
        quote = document.words(comment.spans[:_MAX_QUOTE]).replace("\u00ad", "")
        if not quote and comment.spans:
            quote = deleted.get(comment.spans[0], "")
        found.append(QuotedComment(comment, quote if len(quote) <= _MAX_QUOTE else f"{quote[:_MAX_QUOTE]}…"))
    return found


def change_entries(document: Document[object]) -> list[ChangeEntry]:
    """Returns the pending changes in the order of their blocks. A move is where its text now stands."""
    entries = [_entry(document, change) for change in revisions.shown(document)]
    return sorted(entries, key=lambda entry: entry.index)


def _entry(document: Document[object], change: PendingChange) -> ChangeEntry:
    first, own, block = change.revisions[0], change.revisions, change.block
    if change.kind == "formatted":
        old = new = _words(document, [one for one in own if one.subject == "text"] or own[:1])
    else:
        worded = [one for one in own if one.subject in {"text", "paragraph"}] or own
        old = _deleted([one for one in worded if one.kind in {"deleted", "moved from"}])
        new = _words(document, [one for one in worded if one.kind in {"inserted", "moved to"}])
    subject = next((one.subject for one in own if one.subject not in {"text", "paragraph"}), None)
    if subject:
        old, new = old.strip("\n"), new.strip("\n")
    return ChangeEntry(
        change.id,
        change.kind,
        first.author,
        first.date or None,
        old,
        new,
        "the document" if block is None else document.blocks[block].location,
        None if block is None else block_id(block),
        subject or ("text" if any(one.subject == "text" for one in own) else "paragraph"),
    )


def _deleted(own: Sequence[Revision]) -> str:
    """Returns the text that revisions take away, with a line feed between cells."""
    pieces: list[str] = []
    for previous, one in zip([None, *own], own, strict=False):
        if previous and previous.subject == "text" and previous.spans and one.spans:
            pieces += ["\n"] * (previous.spans[0].block != one.spans[0].block)
        pieces.append(one.deleted or one.withdrawn)
    return "".join(pieces)


def _words(document: Document[object], own: Sequence[Revision]) -> str:
    """Returns the text that revisions insert or format, with a line feed between paragraphs."""
    pieces: list[str] = []
    latest = None
    for one in own:
        if one.subject == "paragraph" and one.kind != "formatted":
            pieces.append("\n")
            latest = None
        elif one.spans:
            pieces += ["\n"] * (latest not in {None, one.spans[0].block})
            pieces.append(document.words(one.spans) or one.withdrawn)
            latest = one.spans[-1].block
    return "".join(pieces)
