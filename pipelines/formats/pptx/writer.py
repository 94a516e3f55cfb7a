"""Writes a copy of a presentation: comments, changes to threads, and direct changes to the text."""

from collections.abc import Sequence

from msgspec.structs import replace

from apostil.pipelines.document import Document, Span
from apostil.pipelines.document.changes import (
    AddComment,
    Change,
    Copy,
    Delete,
    Insert,
    Outcome,
    RemoveComments,
    Replace,
    Reply,
    Resolve,
)
from apostil.pipelines.document.marks import TAG
from apostil.pipelines.document.neighbours import Extent, whole_spans
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.pptx.deck import Deck
from apostil.pipelines.formats.pptx.editor import Editor
from apostil.pipelines.formats.pptx.threads import ThreadWriter
from apostil.pipelines.formats.protocol import Capabilities, Unwritable, WriteOptions

_ON_COMMENTS: frozenset[type[Change]] = frozenset({AddComment, Reply, Resolve, RemoveComments})
CAPABILITIES = Capabilities(_ON_COMMENTS, _ON_COMMENTS | {Replace, Insert, Delete})
_NO_SLIDES = "The presentation has no slide to hold a comment."


def write(document: Document[Deck], changes: Sequence[Change], options: WriteOptions) -> Copy:
    """Returns a copy of the presentation with the changes."""
    deck = document.source
    if not changes:
        return Copy(deck.package.data, [])
    if not deck.slides:
        warning = f"{_NO_SLIDES} None was written. Add a slide and submit it again."
        return Copy(deck.package.data, [Outcome("refused", _NO_SLIDES)] * len(changes), [warning])
    package = deck.package.working_copy()
    editor, threads = Editor(document), ThreadWriter(deck, package, options.author)
    outcomes: dict[int, Outcome] = {}
    comments: dict[int, AddComment] = {}
    for number, change in enumerate(changes):
        if isinstance(change, AddComment):
            comments[number] = change
        elif isinstance(change, Reply | Resolve | RemoveComments):
            outcomes[number] = threads.change(change)
        elif isinstance(change, Replace | Insert | Delete):
            outcomes[number], comment = _planned(document, editor, change)
            comments |= {number: comment} if comment else {}
    editor.write(package)
    for number, comment in comments.items():
        is_gone = comment.spans and editor.removes(deck.places[comment.spans[0].block].shape)
        outcomes.setdefault(number, threads.add(comment, on_shape=not is_gone))
    threads.finish(editor.shapes)
    data = package.save()
    warnings = [] if data is deck.package.data else opc.signature_warnings(deck.package)
    return Copy(data, [outcomes[number] for number in range(len(changes))], warnings)


def _planned(
    document: Document[Deck], editor: Editor, change: Replace | Insert | Delete
) -> tuple[Outcome, AddComment | None]:
    """Returns the outcome of a direct change, and the comment that goes with it or stands for it."""
    try:
        outcome = Outcome("changed", editor.plan(change))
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
