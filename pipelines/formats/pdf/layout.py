"""Groups lines into paragraphs, and tells headings and running heads from the rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from apostil.pipelines.document import Block, Story
from apostil.pipelines.folding import SOFT_HYPHEN

_ITEM = re.compile(
    r"[•◦▪■●‣\uf000-\uf0ff]|(?:[-–*]|\(?(?:\d{1,3}|[a-z]|[ivx]+)\)|\d{1,2}(?:\.\d+)*\.|\d\.\d+) "
)
_SENTENCE_ENDS = tuple(".:;!?。")
_DIGITS = re.compile(r"\d+")
_MARGIN = 0.12  # of the page's height
_HEADING_SIZE = 1.15  # of the body's type
_LONGEST_HEADING = 150


class Line(Struct, gc=False):
    """A line of text, measured with the page turned so that it reads upright."""

    text: str
    start: int  # the index of its first glyph on the page
    left: float
    bottom: float
    right: float
    top: float
    hidden: bool = False


def paragraphs(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    steps = sorted(step for a, b in pairwise(lines) if (step := a.bottom - b.bottom) > 4)
    leading = steps[len(steps) // 4] if len(steps) > 3 else 0
    start = 0
    for index in range(1, len(lines)):
        if _ends_paragraph(lines[index - 1], lines[index], leading):
            yield lines[start:index]
            start = index
    if lines:
        yield lines[start:]


def wording(paragraph: Sequence[Line]) -> str:
    return "\n".join([line.text for line in paragraph]).replace(f"{SOFT_HYPHEN}\n", SOFT_HYPHEN)


def _ends_paragraph(line: Line, following: Line, leading: float) -> bool:
    """`leading` is the usual step from one line of this page to the next."""
    height, next_height = line.top - line.bottom, following.top - following.bottom
    step = line.bottom - following.bottom
    if line.hidden != following.hidden or step < -height:
        return True
    if step > 2.6 * height or step > 1.25 * max(min(leading, 2 * height), height * 1.1):
        return True
    if step < height / 2 or line.text[-1] == SOFT_HYPHEN:  # raised or lowered glyphs, or a broken word
        return False
    if following.text[0].islower():
        return following.text[1:2] == ")"
    if not 0.8 * height <= next_height <= 1.25 * height:
        return True
    ended = line.text.endswith(_SENTENCE_ENDS)
    if _ITEM.match(following.text) and (ended or not following.text[0].isalnum()):
        return True
    room = following.right - line.right  # a line that only wrapped leaves no room for the next word
    return room > (4 if ended else 10) * height or (ended and following.left - line.left > height)


class Outline:
    """Collects the blocks of all pages, since only the whole document shows what is usual in it."""

    def __init__(self) -> None:
        self._characters: Counter[int] = Counter()  # by type size, in half points
        self._short: list[tuple[Block, int]] = []
        self._marginal: dict[tuple[Story, str, int], list[Block]] = defaultdict(list)

    def add(self, block: Block, size: float, level: float) -> None:
        """`level` is how far up its page the block is, from 0 to 1. A `size` of 0 is not known."""
        text, half_points = block.text, round(2 * size)
        self._characters[half_points] += len(text) if size else 0
        if len(text) > _LONGEST_HEADING:
            return
        self._short.append((block, half_points))
        if not _MARGIN < level < 1 - _MARGIN:
            story: Story = "footer" if level < 0.5 else "header"
            self._marginal[story, _DIGITS.sub("0", text), round(level * 100)].append(block)

    def mark(self, pages: int) -> None:
        body = max(self._characters, key=self._characters.__getitem__, default=0)
        large = [(block, size) for block, size in self._short if size >= _HEADING_SIZE * body > 0]
        titles = {id(block) for block, _ in large}
        for (story, _, _), blocks in self._marginal.items():
            if len({block.location for block in blocks}) >= max(2, min(pages // 3, 6)):
                # "Article 1" and "Article 2" may each open a page.
                numbered_titles = id(blocks[0]) in titles and blocks[0].text != blocks[1].text
                for block in () if numbered_titles else blocks:
                    block.story = story
        headings = [(block, size) for block, size in large if block.story == "body" and _titular(block.text)]
        sizes = sorted({size for _, size in headings}, reverse=True)
        for block, size in headings:
            block.heading = min(sizes.index(size) + 1, 6)


def _titular(text: str) -> bool:
    return text.count("\n") < 3 and not text.endswith((".", ",", ";")) and sum(map(str.isalpha, text)) > 1
