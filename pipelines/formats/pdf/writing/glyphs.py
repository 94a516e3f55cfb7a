"""From spans of text back to the glyphs on their page."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

from apostil.pipelines.document import Document, Span
from apostil.pipelines.formats.pdf.geometry import Strip
from apostil.pipelines.formats.pdf.reading import scans
from apostil.pipelines.formats.pdf.reading.reader import Source
from apostil.pipelines.formats.pdf.reading.text_layer import Layer

_WORD, _SPACE = re.compile(r"\S+"), re.compile(r"\s")


class Glyphs:
    """A block's text differs from its page's only in white space, so counting the rest matches the two."""

    def __init__(self, document: Document[Source], number: int) -> None:
        self._blocks, self._transcript = document.blocks, document.source.transcripts.get(number)
        self.page = document.source.pdf.readable_page(number)
        self._indexes: dict[int, list[int]] = {}  # by block, its glyphs' indexes on the page
        self._spaces: dict[int, list[int]] = {}  # by block, the offsets of its white space

    def under(self, spans: Iterable[Span]) -> list[Strip]:
        return [glyph for span in spans for glyph in self._under(span)]

    def before(self, span: Span) -> Strip:
        """The glyph that an insertion at the span's end follows, or the leading edge of the block's first."""
        if last := self._ink_before(span.block, span.end):
            return self._glyphs(span.block, last - 1, last)[0]
        first = self._glyphs(span.block, 0, 1)[0]
        return Strip(*first.point(-first.length / 2, 0), 0, first.height, first.angle)

    def content_id(self, span: Span) -> int | None:
        """Returns the id by which a tagged page's structure knows the span's first words."""
        if self._transcript or self._blocks[span.block].place.remark:
            return None
        indexes = self._indexes_in(span.block)
        return self.page.content_id(indexes[min(self._ink_before(span.block, span.start), len(indexes) - 1)])

    def _under(self, span: Span) -> list[Strip]:
        if remark := self._blocks[span.block].place.remark:
            return [remark.box.strip()]
        return self._glyphs(span.block, *(self._ink_before(span.block, at) for at in span[1:]))

    def _ink_before(self, number: int, offset: int) -> int:
        """Returns how many of a block's characters before this offset are not white space."""
        if number not in self._spaces:
            self._spaces[number] = [space.start() for space in _SPACE.finditer(self._blocks[number].text)]
        return offset - bisect_left(self._spaces[number], offset)

    def _glyphs(self, number: int, first: int, end: int) -> list[Strip]:
        block = self._blocks[number]
        if self._transcript:
            found = self._recognised[block.place.start + first : block.place.start + end]
            return [scans.on_page(self.page, self._transcript.size, glyph) for glyph in found]
        return [self.page.glyph(index) for index in self._indexes_in(number)[first:end]]

    def _indexes_in(self, number: int) -> list[int]:
        if number not in self._indexes:
            block = self._blocks[number]
            indexes = self._indexes[number] = []
            for word in _WORD.finditer(self._text, block.place.start):
                indexes += range(*word.span())
                if len(indexes) >= len(block.text):
                    break
        return self._indexes[number]

    @cached_property
    def _text(self) -> str:
        return Layer(self.page).text

    @cached_property
    def _recognised(self) -> list[Strip]:
        return list(self._transcript.glyphs()) if self._transcript else []
