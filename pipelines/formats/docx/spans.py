"""Turns positions in a part's bytes into spans of the blocks' text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Span
from apostil.pipelines.formats.docx.layout import atom_offsets
from apostil.pipelines.formats.docx.source import Flow, Paragraph

_START = attrgetter("start")
_SPAN_WEIGHT = 20  # characters, against the limit of a document's text


class SpanFinder:
    """Finds what the bytes of a flow show."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self._offsets: dict[int, list[int]] = {}
        self._count = 0

    def words(self, flow: Flow, start: int, end: int) -> tuple[Span, ...]:
        """Returns the spans of the text between two positions, or one empty span if there is none."""
        found = [
            span
            for paragraph in self._between(flow, start, end)
            if (span := self._span(paragraph, start, end)).start < span.end
        ]
        return tuple(found) or self.point(flow, start)

    def point(self, flow: Flow, position: int, *, hidden: bool = False) -> tuple[Span, ...]:
        """Returns an empty span at a position, or at the next paragraph; none if the flow has no block."""
        if not flow.paragraphs:
            return ()
        paragraph = flow.paragraphs[min(self._first(flow, position), len(flow.paragraphs) - 1)]
        if hidden:
            concealed = flow.hidden_text.get(paragraph.start, ())
            paragraph = next((one for one in concealed if position <= one.close), paragraph)
        return (self._span(paragraph, position, position),)

    def whole(self, flow: Flow, start: int, end: int) -> tuple[Span, ...]:
        """Returns a span for each block between two positions, empty ones too."""
        return tuple(
            Span(paragraph.block, 0, len(self._blocks[paragraph.block].text))
            for paragraph in self._between(flow, start, end)
        ) or self.point(flow, start)

    def _first(self, flow: Flow, position: int) -> int:
        """Returns the index of the first paragraph that does not end before the position."""
        index = bisect_right(flow.paragraphs, position, key=_START)
        return index - 1 if index and position <= flow.paragraphs[index - 1].close else index

    def _between(self, flow: Flow, start: int, end: int) -> Iterator[Paragraph]:
        chosen = flow.paragraphs[self._first(flow, start) : bisect_left(flow.paragraphs, end, key=_START)]
        self._count += len(chosen)
        limits.check_text(self._count * _SPAN_WEIGHT)
        for paragraph in chosen:
            yield paragraph
            yield from flow.hidden_text.get(paragraph.start, ())

    def _span(self, paragraph: Paragraph, start: int, end: int) -> Span:
        if not self._blocks[paragraph.block].text:
            return Span(paragraph.block, 0, 0)
        if id(paragraph) not in self._offsets:
            self._offsets[id(paragraph)] = atom_offsets(paragraph)
        offsets = self._offsets[id(paragraph)]
        return Span(paragraph.block, *(offsets[bisect_left(paragraph.positions, at)] for at in (start, end)))
