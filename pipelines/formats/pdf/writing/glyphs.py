"""From spans of text back to the glyphs on their page."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from apostil.pipelines.document import Document, Span
from apostil.pipelines.formats.pdf.geometry import Strip
from apostil.pipelines.formats.pdf.lines import Layer, glyph_indexes
from apostil.pipelines.formats.pdf.reading.text_layer import TextLayer
from apostil.pipelines.formats.pdf.source import PdfSource


class Glyphs:
    """Finds where the spans of one page's blocks are drawn, in the page's own coordinates."""

    def __init__(self, document: Document[PdfSource], number: int) -> None:
        self._blocks, self._sources = document.blocks, document.source.blocks
        self._transcript = document.source.transcripts.get(number)
        self._check_boxes = document.source.check_boxes.get(number, ())
        self.page = document.source.pdf.readable_page(number)
        self._indexes: dict[int, Sequence[int]] = {}  # by block, the glyph of each character

    def under(self, spans: Iterable[Span]) -> list[Strip]:
        """Returns a strip for each glyph of the spans, and one for each form field."""
        return [glyph for span in spans for glyph in self._under(span)]

    def before(self, span: Span) -> Strip:
        """Returns the glyph that text inserted at the span's end follows, or the block's leading edge."""
        if (last := self._last_inked(span.block, span.end)) >= 0:
            return self._layer.glyph_on_page(self._indexes_in(span.block)[last])
        first = self._layer.glyph_on_page(self._indexes_in(span.block)[0])
        return Strip(*first.point(-first.length / 2, 0), 0, first.height, first.angle)

    def content_id(self, span: Span) -> int | None:
        """Returns the id by which a tagged page's structure knows the span's first words."""
        if self._transcript or self._sources[span.block].field:
            return None
        near = max(self._last_inked(span.block, span.start + 1), 0)
        return self.page.content_id(self._indexes_in(span.block)[near])

    def _under(self, span: Span) -> list[Strip]:
        if field := self._sources[span.block].field:
            return [field.strip()]
        text, indexes = self._blocks[span.block].text, self._indexes_in(span.block)
        inked = [at for at in range(span.start, span.end) if not text[at].isspace()]
        return [self._layer.glyph_on_page(indexes[at]) for at in inked]

    def _last_inked(self, block: int, end: int) -> int:
        """Returns where the block's last character before `end` is that is no white space, or -1."""
        text = self._blocks[block].text
        return next((at for at in reversed(range(min(end, len(text)))) if not text[at].isspace()), -1)

    def _indexes_in(self, block: int) -> Sequence[int]:
        if block not in self._indexes:
            text, glyphs = self._blocks[block].text, self._sources[block].glyphs
            self._indexes[block] = glyph_indexes(self._layer, text, glyphs)
        return self._indexes[block]

    @cached_property
    def _layer(self) -> Layer:
        return self._transcript or TextLayer(self.page, self._check_boxes)
