"""Compares two decks: their slides are matched first, also where they moved."""

from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from apostil.pipelines.document.comparison import prose
from apostil.pipelines.document.comparison.difference import Difference, gap_before, whole
from apostil.pipelines.document.comparison.matching import match
from apostil.pipelines.document.comparison.paragraphs import features
from apostil.pipelines.document.model import Document, Span, Story

# These follow from the layout and from the order of the slides.
_NOT_COMPARED: set[Story] = {"empty placeholder", "page number"}


class _Deck:
    def __init__(self, document: Document[object]) -> None:
        self.document, blocks = document, document.blocks
        starts = [*(part.start for part in document.parts), len(blocks)]
        self.slides = [
            [n for n in range(*ends) if blocks[n].story not in _NOT_COMPARED and not self._is_number(n)]
            for ends in pairwise(starts)
        ]
        self.texts = ["\n".join([blocks[n].text for n in slide]) for slide in self.slides]

    def _is_number(self, index: int) -> bool:
        block = self.document.blocks[index]
        return block.story in {"header", "footer"} and block.location == f"slide {block.text.strip()}"

    def name(self, slide: int) -> str:
        return f"slide {self.document.parts[slide].name}"

    def spans(self, slide: int) -> tuple[Span, ...]:
        """Returns the words that an audience sees on a slide."""
        blocks = self.document.blocks
        shown = [n for n in self.slides[slide] if blocks[n].story != "speaker notes" and blocks[n].text]
        return whole(self.document, shown)

    def gap(self, slide: int) -> tuple[Span, ...]:
        """Returns the start of a slide, or the end of the deck."""
        blocks, parts = range(len(self.document.blocks)), self.document.parts
        return gap_before(self.document, blocks, parts[slide].start if slide < len(parts) else len(blocks))


def differences(old: Document[object], new: Document[object]) -> Iterator[Difference]:
    """Yields each slide that came, went or moved, and the differences on those that both decks have."""
    ours, theirs = _Deck(old), _Deck(new)
    found = match(ours.texts, theirs.texts, features)
    for one, position in found.deleted:
        spans = ours.spans(one)
        where = f"before {theirs.name(position)}" if position < len(new.parts) else "after the last slide"
        gone = Difference("deleted", old.words(spans), "", spans, theirs.gap(position), "slide")
        yield replace(gone, location=where, old_location=ours.name(one))
    for other in found.inserted:
        spans = theirs.spans(other)
        here = spans or theirs.gap(other)
        yield Difference("inserted", "", new.words(spans), (), here, "slide", location=theirs.name(other))
    for one, other in sorted(found.pairs.items()):
        before, title = ours.spans(one)[:1], theirs.spans(other)[:1]
        here, where = title or theirs.gap(other), theirs.name(other)
        same = Difference("moved", old.words(before), new.words(title), before, here, "slide", location=where)
        if one in found.moved:
            yield replace(same, old_location=ours.name(one))
        hidden = new.parts[other].hidden
        if flipped := old.parts[one].hidden != hidden:
            yield replace(
                same, kind="formatted", note=f"The slide is {'now' if hidden else 'no longer'} hidden."
            )
        for inside in prose.differences(
            old, new, ours.slides[one], theirs.slides[other], by_hidden=not flipped
        ):
            # Shapes are read in the order of their places, so a nudge can change it.
            if inside.kind != "moved" or inside.subject == "row" or _in_a_list(new, inside):
                yield inside if inside.spans else replace(inside, spans=theirs.gap(other), location=where)


def _in_a_list(document: Document[object], difference: Difference) -> bool:
    block = document.blocks[difference.block]
    return bool(block.depth or block.label)
