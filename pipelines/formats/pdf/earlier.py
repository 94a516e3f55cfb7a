"""Tells whether a page already has a comment."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence

from apostil.pipelines.document import Document
from apostil.pipelines.document.folding import squeezed
from apostil.pipelines.formats.pdf.geometry import Box, Strip
from apostil.pipelines.formats.pdf.reading.reader import Source

_Said = tuple[int, str]  # a page, and a comment's text without its white space


class EarlierComments:
    def __init__(self, document: Document[Source]) -> None:
        self.icons: Counter[int] = Counter()  # by page: the comments that mark no text
        marking: dict[_Said, list[Box]] = defaultdict(list)
        apart: dict[_Said, list[Box]] = defaultdict(list)
        for block in document.blocks:
            if block.story == "comment":
                said, remark = (block.place.page, squeezed(block.text)), block.place.remark
                (marking if remark.lines else apart)[said] += remark.lines or [remark.box]
                self.icons[block.place.page] += not remark.lines
        self._marking = {said: _Boxes(boxes) for said, boxes in marking.items()}
        self._apart = {said: _Boxes(boxes) for said, boxes in apart.items()}

    def has(self, page: int, text: str, glyphs: Sequence[Strip]) -> bool:
        """Whether this comment marks any of the glyphs; without glyphs, whether it is on the page."""
        if not glyphs:
            return (page, squeezed(text)) in self._apart
        boxes = self._marking.get((page, squeezed(text)))
        return boxes is not None and any(map(boxes.hold, glyphs))

    def has_at(self, page: int, text: str, place: Strip) -> bool:
        """Whether this comment, such as a caret, lies over the centre of the place."""
        boxes = self._apart.get((page, squeezed(text)))
        return boxes is not None and boxes.hold(place)


class _Boxes:
    """Boxes in order of height on the page, since one comment may be repeated on every line."""

    def __init__(self, boxes: list[Box]) -> None:
        self._boxes = sorted(boxes, key=lambda box: box.bottom)
        self._bottoms = [box.bottom for box in self._boxes]
        self._tallest = max(box.top - box.bottom for box in boxes)

    def hold(self, strip: Strip) -> bool:
        first, end = bisect_left(self._bottoms, strip.y - self._tallest), bisect_right(self._bottoms, strip.y)
        return any(box.holds(strip.x, strip.y) for box in self._boxes[first:end])
