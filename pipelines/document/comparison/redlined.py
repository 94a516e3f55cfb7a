"""The differences that only a redline knows of, since the blocks of a document do not hold them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from apostil.pipelines.document import revisions
from apostil.pipelines.document.comparison.difference import Difference, DifferenceKind, whole
from apostil.pipelines.document.comparison.sequences import equal_pairs
from apostil.pipelines.document.model import Document, Span


def beyond_words(redline: Document[object], new: Document[object]) -> Iterator[Difference]:
    """Yields the formatting, pictures and other objects that a redline marks, as differences in `new`."""
    live = [[n for n, block in enumerate(one.blocks) if not block.deleted] for one in (redline, new)]
    texts = [[one.blocks[n].text for n in own] for one, own in zip((redline, new), live, strict=True)]
    pairs = [(live[0][a], live[1][c]) for a, c in equal_pairs(*texts)]

    def in_new(spans: Sequence[Span]) -> tuple[Span, ...]:
        found = []
        for block, start, end in spans if pairs else ():
            own, other = pairs[max(bisect_right(pairs, block, key=lambda pair: pair[0]) - 1, 0)]
            found.append(Span(other, start, end) if own == block else Span(other, 0, 0))
        return tuple(found)

    for change in revisions.grouped(redline):
        own, spans = change.revisions, in_new(change.spans)
        if change.kind == "formatted":
            worded = [span for one in own if one.subject == "text" for span in one.spans]
            spans = in_new(worded) or whole(new, [span.block for span in spans[:1]])
            words = new.words(spans)
            yield Difference("formatted", words, words, (), spans, "text" if worded else own[0].subject)
            continue
        # A revision of text that has no words is one of an object.
        kinds = {
            one.kind
            for one in own
            if one.subject == "text" and not (one.deleted or any(span.start < span.end for span in one.spans))
        }
        if kinds & {"inserted", "deleted"} and not any(
            one.deleted.strip() or redline.words(one.spans).strip() for one in own
        ):
            kind: DifferenceKind = (
                "replaced" if len(kinds) > 1 else "inserted" if "inserted" in kinds else "deleted"
            )
            yield Difference(kind, "", "", (), spans[:1], "object", "A picture or another object.")
