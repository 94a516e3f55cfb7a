"""Tells whether a slide already has a comment."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import takewhile

from apostil.pipelines.document import Block, Document
from apostil.pipelines.formats.pptx.deck import Comment, Deck, Place, Shape, Slide
from apostil.pipelines.formats.pptx.markers import Markers
from apostil.pipelines.formats.pptx.ranges import TextRange
from apostil.pipelines.note import Note

_QUOTING = re.compile(r"(?:In the [a-z ]+, )?“(.*?)”: (.*)")


class Repeats:
    def __init__(self, document: Document[Deck], slide: Slide, markers: Markers) -> None:
        self._blocks, self._slide, self._markers = document.blocks, slide, markers
        self._parts = document.parts
        self._by_text: dict[str, list[Comment]] = defaultdict(list)
        self._by_remark: dict[str, dict[str, Comment]] = defaultdict(dict)  # and then by what it quotes
        for comment in slide.comments:
            self._by_text[text := _spaced(comment.text)].append(comment)
            if match := _QUOTING.fullmatch(text):
                self._by_remark[match[2]][match[1]] = comment

    def holds(self, note: Note, text: str, place: Place, words: TextRange | None) -> bool:
        """`text` is the note as it would be written."""
        shape = place.shape
        if not self._by_text:
            return False
        same = self._by_text.get(_spaced(text), [])
        for index, comment in enumerate(same):
            if _may_be_on(comment, shape, words) and not self._is_on_other_words(comment, note, place):
                del same[index]  # it answers for one note: the same words may be on the slide twice
                return True
        remark = _spaced(note.text())
        if any(c.shape_id and _may_be_on(c, shape, words) for c in self._by_text.get(remark, ())):
            return True
        return any(
            self._overlaps(note, quote) and _may_be_on(comment, shape, words)
            for quote, comment in self._by_remark.get(remark, {}).items()
        )

    def _is_on_other_words(self, comment: Comment, note: Note, place: Place) -> bool:
        """Whether a classic comment's marker shows that it is on the same words elsewhere on the slide."""
        at = comment.position
        if comment.shape_id or at is None or note.discreet or not place.shape:
            return False
        if self._markers.is_beside(at, place):
            return False
        return any(
            note.words in block.text and self._markers.is_beside(at, block.place) for block in self._shown
        )

    @cached_property
    def _shown(self) -> list[Block]:
        """The blocks of the slide's own shapes."""
        first = next(part.start for part in self._parts if part.name == str(self._slide.number))
        own = takewhile(lambda block: block.place.slide is self._slide, self._blocks[first:])
        return [block for block in own if block.place.shape and not block.place.where]

    def _overlaps(self, note: Note, quote: str) -> bool:
        """Whether a different quote shares some of the note's characters."""
        return quote != _spaced(note.words) and any(
            self._blocks[block].text.find(quote, max(start - len(quote) + 1, 0), end + len(quote) - 1) >= 0
            for block, start, end in note.spans
        )


def _may_be_on(comment: Comment, shape: Shape | None, words: TextRange | None) -> bool:
    if comment.shape_id and comment.shape_id != (shape and shape.id):
        return False
    if comment.characters and words:
        return (
            comment.characters.start < words.characters.stop
            and words.characters.start < comment.characters.stop
        )
    return True


def _spaced(text: str) -> str:
    return " ".join(text.split())
