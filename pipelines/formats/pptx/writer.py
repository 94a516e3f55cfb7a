"""Writes a copy of a presentation: comments, changes to threads, and direct changes to the text."""

from collections.abc import Sequence

from apostil.pipelines.document import Document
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
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.pptx.deck import Deck
from apostil.pipelines.formats.pptx.editor import Editor
from apostil.pipelines.formats.pptx.threads import ThreadWriter
from apostil.pipelines.formats.protocol import COMMENT_CHANGES, Capabilities, WriteOptions
from apostil.pipelines.formats.slide_edits import planned

CAPABILITIES = Capabilities(COMMENT_CHANGES, COMMENT_CHANGES | {Replace, Insert, Delete})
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
            outcomes[number], comment = planned(document, editor.plan, change)
            comments |= {number: comment} if comment else {}
    editor.write(package)
    for number, comment in comments.items():
        is_gone = comment.spans and editor.removes(deck.places[comment.spans[0].block].shape)
        outcomes.setdefault(number, threads.add(comment, on_shape=not is_gone))
    threads.finish(editor.shapes)
    data = package.save()
    warnings = [] if data is deck.package.data else opc.signature_warnings(deck.package)
    return Copy(data, [outcomes[number] for number in range(len(changes))], warnings)
