"""From spans of text back to the glyphs on their page."""

import re
from collections.abc import Iterable
from functools import cached_property

from apostil.pipelines.document import Document, Span
from apostil.pipelines.folding import squeezed
from apostil.pipelines.formats.pdf import scans
from apostil.pipelines.formats.pdf.geometry import Strip
from apostil.pipelines.formats.pdf.reader import Source
from apostil.pipelines.formats.pdf.text import Layer

_WORD = re.compile(r"\S+")


class Glyphs:
    """A block's text differs from its page's only in white space, so counting the rest matches the two."""

    def __init__(self, document: Document[Source], number: int) -> None:
        self._blocks, self._transcript = document.blocks, document.source.transcripts.get(number)
        self.page = document.source.pdf.readable_page(number)
        self._indexes: dict[int, list[int]] = {}  # by block, its glyphs' indexes on the page

    def under(self, spans: Iterable[Span]) -> list[Strip]:
        return [glyph for span in spans for glyph in self._under(span)]

    def before(self, span: Span) -> Strip:
        """The glyph that an insertion at the span's end follows, or the leading edge of the block's first."""
        text = self._blocks[span.block].text
        if last := len(text[: span.end].rstrip()):
            return self._under(Span(span.block, last - 1, last))[0]
        first = self._under(Span(span.block, 0, 1))[0]
        return Strip(*first.point(-first.length / 2, 0), 0, first.height, first.angle)

    def _under(self, span: Span) -> list[Strip]:
        block = self._blocks[span.block]
        if block.place.remark:
            return [block.place.remark.box.strip()]
        first = _ink(block.text[: span.start])
        end = first + _ink(block.text[span.start : span.end])
        if self._transcript:
            found = self._recognised[block.place.start + first : block.place.start + end]
            return [scans.on_page(self.page, self._transcript.size, glyph) for glyph in found]
        return [self.page.glyph(index) for index in self._indexes_in(span.block)[first:end]]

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


def _ink(text: str) -> int:
    return len(squeezed(text))
