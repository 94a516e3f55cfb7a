"""Blocks as one string, so that a pattern scans a document in one call."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from apostil.pipelines.document import Document, Span

LINE_BREAK = "\r"  # inside a paragraph; "\n" ends one


class JoinedText:
    """The text of the blocks at `indexes`, with the way back from an offset to a span."""

    def __init__(self, document: Document[object], indexes: Sequence[int]) -> None:
        blocks = document.blocks
        self.indexes = indexes
        texts = [blocks[index].text.replace("\n", LINE_BREAK) for index in indexes]
        self.starts = [0, *accumulate([len(text) + 1 for text in texts])]
        if document.format == "pdf":
            joints = [
                LINE_BREAK if _runs_on(*pair) else "\n" for pair in zip(texts, [*texts[1:], ""], strict=False)
            ]
            self.text = "".join(map(str.__add__, texts, joints))
        else:
            self.text = "\n".join(texts) + "\n"

    def position(self, offset: int) -> int:
        """Returns the position in `indexes` of the block that holds this offset."""
        return bisect_right(self.starts, offset) - 1

    def spans(self, start: int, end: int) -> list[Span]:
        """Returns the spans of `text[start:end]`."""
        found = []
        for position in range(self.position(start), self.position(end - 1) + 1):
            first, last = self.starts[position], self.starts[position + 1] - 1
            if max(start, first) < min(end, last):
                found.append(Span(self.indexes[position], max(start, first) - first, min(end, last) - first))
        return found


def _runs_on(text: str, following: str) -> bool:
    """Returns whether the end of a page or column has cut one sentence in two."""
    return following[:2].isalpha() and following[0].islower() and not text.endswith((".", ":", ";", "!", "?"))
