"""The differences that only a redline knows of, since the blocks of a document do not hold them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile

from apostil.pipelines.document import revisions
from apostil.pipelines.document.comparison.difference import (
    Difference,
    DifferenceKind,
    is_of_an_object,
    whole,
)
from apostil.pipelines.document.comparison.sequences import equal_pairs
from apostil.pipelines.document.model import Document, Span

_HANGING = {"footnote", "endnote", "text box"}
_FORMATTED = {
    "text": "The formatting of these words differs.",
    "style": "A style's definition differs.",
    "section": "The page setup differs.",
}


def beyond_words(
    redline: Document[object], new: Document[object], worded: Sequence[Difference]
) -> Iterator[Difference]:
    """Yields the formatting, pictures and other objects that a redline marks, as differences in `new`.

    An equation, note or text box is left out where its words are among the `worded` differences.
    """
    live = [[n for n, block in enumerate(one.blocks) if not block.deleted] for one in (redline, new)]
    texts = [[one.blocks[n].text for n in own] for one, own in zip((redline, new), live, strict=True)]
    pairs = [(live[0][a], live[1][c]) for a, c in equal_pairs(*texts)]

    def in_new(spans: Sequence[Span]) -> tuple[Span, ...]:
        found = []
        for block, start, end in spans if pairs else ():
            own, other = pairs[max(bisect_right(pairs, block, key=lambda pair: pair[0]) - 1, 0)]
            found.append(Span(other, start, end) if own == block else Span(other, 0, 0))
        return tuple(found)

    edges = {(span.block, edge) for one in worded for span in one.spans for edge in span[1:]}
    revised = {span.block for revision in redline.revisions for span in revision.spans}

    @cache
    def with_changed_equations() -> set[int]:
        """Returns the blocks whose new words the redline does not mark as words, but as an object."""
        added = (one for one in redline.revisions if one.kind in {"inserted", "moved to"})
        spans = in_new([span for one in added for span in one.spans])
        marked = {(block, at) for block, start, end in spans for at in range(start, end)}
        return {
            one.block
            for one in worded
            if one.kind in {"inserted", "replaced"}
            and one.subject == "text"
            and marked.isdisjoint((block, at) for block, start, end in one.spans for at in range(start, end))
        }

    for change in revisions.grouped(redline):
        own, spans = change.revisions, in_new(change.spans)
        if change.kind == "formatted":
            words = [span for one in own if one.subject == "text" for span in one.spans]
            spans = in_new(words) or whole(new, [span.block for span in spans[:1]])
            subject = "text" if words else own[0].subject
            note = _FORMATTED.get(subject, f"The formatting of the {subject} differs.")
            yield Difference("formatted", new.words(spans), new.words(spans), (), spans, subject, note)
        elif not any(one.deleted.strip() or redline.words(one.spans).strip() for one in own):
            kinds = {one.kind for one in own if is_of_an_object(one)} & {"inserted", "deleted"}
            if (
                kinds
                and not (spans and spans[0][:2] in edges)
                and not (spans and spans[0].block in with_changed_equations())
                and not _has_a_revised_note(redline, change.spans, revised)
            ):
                kind: DifferenceKind = (
                    "replaced" if len(kinds) > 1 else "inserted" if "inserted" in kinds else "deleted"
                )
                yield Difference(kind, "", "", (), spans[:1], "object", "A picture or another object.")


def _has_a_revised_note(redline: Document[object], spans: Sequence[Span], revised: set[int]) -> bool:
    """Returns whether a note or text box that hangs on a paragraph has revisions. They follow it."""
    following = range(spans[0].block + 1, len(redline.blocks)) if spans else range(0)
    hanging = takewhile(lambda index: redline.blocks[index].story in _HANGING, following)
    return not revised.isdisjoint(hanging)
