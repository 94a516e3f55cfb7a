"""Finds the words that a slide's comments are on: by their range, their opening quote or their shape."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby, islice

from apostil.pipelines.document import Block, Span
from apostil.pipelines.document.comment_text import lead
from apostil.pipelines.formats.pptx import ranges
from apostil.pipelines.formats.pptx.deck import Deck, Shape, Slide, Thread
from apostil.pipelines.formats.pptx.markers import Markers

_MAX_OCCURRENCES = 50  # of a quote on one slide, among which a marker can choose
_LETTER = re.compile(r"[^\s\u00ad]")
Spans = tuple[Span, ...]


class CommentSpans:
    """The blocks of one slide, from `first` to the end of `blocks`."""

    def __init__(self, deck: Deck, slide: Slide, blocks: Sequence[Block], first: int) -> None:
        self._deck, self._slide, self._blocks = deck, slide, blocks
        self._own = [n for n in range(first, len(blocks)) if not deck.places[n].where]
        self._shape_text = cache(ranges.shape_text)

    def of(self, thread: Thread) -> Spans:
        """Returns the thread's words; none where it is on the whole slide, or they cannot be told."""
        shape = self._slide.shapes.get(thread.shape_id or "")
        if shape and (spans := self._in_range(shape, thread)):
            return spans
        opening = lead(thread.posts[0].text)
        if opening.quote and not opening.where:
            return self._quoted(opening.quote[1:-1], thread, shape)
        filled = [n for n in shape.blocks if self._blocks[n].text] if shape else []
        return tuple(Span(n, 0, len(self._blocks[n].text)) for n in filled)

    def _in_range(self, shape: Shape, thread: Thread) -> Spans:
        if not (thread.words and (text := self._shape_text(shape.element))):
            return ()
        indexes = {self._deck.places[n].line: n for n in shape.blocks if self._blocks[n].text}
        covered = text.covered(thread.words)
        return tuple(Span(indexes[line], start, end) for line, start, end in covered if line in indexes)

    def _quoted(self, quote: str, thread: Thread, shape: Shape | None) -> Spans:
        """Returns the only place of the quote, or else the only one that the thread's marker is beside."""
        found = list(
            islice(self._occurrences("".join(_LETTER.findall(quote.removesuffix("…")))), _MAX_OCCURRENCES)
        )
        if len(found) == _MAX_OCCURRENCES:
            return ()
        found = [spans for spans in found if not shape or spans[0].block in shape.blocks]
        if len(found) > 1:
            places = self._deck.places
            found = [spans for spans in found if self._markers.is_beside(thread, places[spans[0].block])]
        return found[0] if len(found) == 1 else ()

    def _occurrences(self, letters: str) -> Iterator[Spans]:
        text, origins = self._letters
        at = text.find(letters) if letters else -1
        while at >= 0:
            stretches = (list(run) for _, run in groupby(origins[at : at + len(letters)], lambda o: o[0]))
            yield tuple(Span(*run[0], run[-1][1] + 1) for run in stretches)
            at = text.find(letters, at + 1)

    @cached_property
    def _letters(self) -> tuple[str, list[tuple[int, int]]]:
        """The text that a comment may quote, without white space, and each letter's block and offset."""
        blocks = self._blocks
        shown = (n for n in self._own if not blocks[n].concealed)
        origins = [(n, letter.start()) for n in shown for letter in _LETTER.finditer(blocks[n].text)]
        return "".join([blocks[n].text[at] for n, at in origins]), origins

    @cached_property
    def _markers(self) -> Markers:
        return Markers(self._deck, self._slide)
