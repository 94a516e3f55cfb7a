"""Finds the words and the thread of each comment in a text document."""

from msgspec.structs import replace

from apostil.pipelines.document import Comment, Span
from apostil.pipelines.formats.odf.annotations import Annotation, in_threads
from apostil.pipelines.formats.odf.contents import Contents, Position
from apostil.pipelines.formats.odf.names import ANNOTATION, ANNOTATION_END, NAME
from apostil.pipelines.formats.package import Element


def read_comments(contents: Contents) -> dict[str, Annotation]:
    """Returns the comments by their ids."""
    if not contents.annotations:
        return {}
    ends = {mark.get(NAME, ""): at for mark, at in contents.positions.items() if mark.tag == ANNOTATION_END}
    named = {one.element.get(NAME): one.element for one in contents.annotations}
    found = []
    for element, comment, _ in contents.annotations:
        start = contents.positions[element]
        spans = _spans(contents, comment, start, ends.get(element.get(NAME, "\0")))
        placed = replace(comment, spans=spans, block=spans[0].block if spans else comment.block)
        found.append(Annotation(element, placed, _touched(element, named)))
    return {one.comment.id: one for one in in_threads(found)}


def _spans(contents: Contents, comment: Comment, start: Position, end: Position | None) -> tuple[Span, ...]:
    """Returns the words of a comment, without the notes and shapes that are anchored among them."""
    if not start.offsets:
        return ()
    own = contents.blocks[comment.block]
    if end is None or end.following < start.following:
        return () if own.text else (Span(comment.block, 0, 0),)
    spans = [span for span in contents.spans(start, end) if contents.blocks[span.block].story == own.story]
    words = [span for span in spans if span.start < span.end]
    shown = [span for span in words if span.block not in contents.hidden_pieces]
    return tuple(shown or words or spans[:1])


def _touched(annotation: Element, named: dict[str | None, Element]) -> Element | None:
    """Returns the annotation that ends where one without a name stands.

    Before it named a reply's parent, LibreOffice took comments that touch for a thread.
    """
    previous = annotation.getprevious()
    if previous is None or previous.tail or annotation.get(NAME):
        return None
    if previous.tag == ANNOTATION_END:
        return named.get(previous.get(NAME, ""))
    return previous if previous.tag == ANNOTATION and not previous.get(NAME) else None
