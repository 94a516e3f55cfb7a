"""Blocks as one string, so that a pattern scans a document in one call."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

from apostil.pipelines.document import Block, Document, Span

LINE_BREAK = "\r"  # inside a paragraph; "\n" ends one


class JoinedText:
    """The text of the blocks at `indexes`, with the way back from an offset to a span."""

    def __init__(self, document: Document[object], indexes: Sequence[int]) -> None:
        blocks = document.blocks
        self.indexes = indexes = _rejoined(blocks, indexes) if document.format == "pdf" else indexes
        texts = [blocks[index].text.replace("\n", LINE_BREAK) for index in indexes]
        self.starts = [0, *accumulate([len(text) + 1 for text in texts])]
        if document.format == "pdf":
            joints = [LINE_BREAK if _runs_on(blocks[a], blocks[b]) else "\n" for a, b in pairwise(indexes)]
            joints.append("\n")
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


def _rejoined(blocks: Sequence[Block], indexes: Sequence[int]) -> list[int]:
    """Returns the indexes with the rest of each cut paragraph before the notes and furniture that cut it."""
    ordered: list[int] = []
    between: list[int] = []
    for index in indexes:
        if blocks[index].story != "body":
            between.append(index)
        elif blocks[index].continued:
            ordered.append(index)
        else:
            ordered += [*between, index]
            between = []
    return ordered + between


def _runs_on(block: Block, following: Block) -> bool:
    """Returns whether two blocks of a PDF are the halves of one sentence."""
    if block.cell or following.cell or block.story != following.story:
        return False
    in_lower_case = following.text[:2].isalpha() and following.text[0].islower()
    return following.continued or (in_lower_case and not block.text.endswith((".", ":", ";", "!", "?")))
