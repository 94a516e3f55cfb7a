"""Groups lines into paragraphs, and tells headings and running heads from the rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from msgspec import Struct

from apostil.pipelines.document import Block, Mark, Story, merged_marks
from apostil.pipelines.document.folding import SOFT_HYPHEN

_ITEM = re.compile(
    r"[•◦▪■●‣\uf000-\uf0ff]|(?:[-–*]|\(?(?:\d{1,3}|[a-z]|[ivx]+)\)|\d{1,2}(?:\.\d+)*\.|\d\.\d+) "
)
_SENTENCE_ENDS = tuple(".:;!?。")
_NUMBER = re.compile(r"\d+")
_FULL_LINE = 50  # characters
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
    marks: tuple[Mark, ...] = ()


def paragraphs(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    steps = sorted(step for a, b in pairwise(lines) if (step := a.bottom - b.bottom) > 4)
    leading = steps[len(steps) // 4] if len(steps) > 1 else 0
    start = 0
    for index in range(1, len(lines)):
        if _ends_paragraph(lines[index - 1], lines[index], leading):
            yield lines[start:index]
            start = index
    if lines:
        yield lines[start:]


def wording(paragraph: Sequence[Line]) -> str:
    return "\n".join([line.text for line in paragraph]).replace(f"{SOFT_HYPHEN}\n", SOFT_HYPHEN)


def marks(paragraph: Sequence[Line]) -> tuple[Mark, ...]:
    """Returns the marks over a paragraph's `wording`. A strike that goes on in the next line is one."""
    found: list[Mark] = []
    start, struck_to_end = 0, False
    for line in paragraph:
        for mark in line.marks:
            goes_on = struck_to_end and mark.kind == "struck" and mark.start == 0
            found.append(Mark(mark.kind, start + mark.start - goes_on, start + mark.end))
        struck_to_end = any(mark.kind == "struck" and mark.end == len(line.text) for mark in line.marks)
        start += len(line.text) + (line.text[-1] != SOFT_HYPHEN)
    return merged_marks(found)


def _ends_paragraph(line: Line, following: Line, leading: float) -> bool:
    """`leading` is the usual step from one line of this page to the next."""
    height, next_height = line.top - line.bottom, following.top - following.bottom
    step = line.bottom - following.bottom
    if line.hidden != following.hidden or step < -height:
        return True
    if step > 3 * height or step > 1.25 * max(leading, 1.1 * height):
        return True
    if step < height / 2 or line.text[-1] == SOFT_HYPHEN:  # raised or lowered glyphs, or a broken word
        return False
    ended = line.text.endswith(_SENTENCE_ENDS)
    if step > 1.75 * height and (ended or len(line.text) < _FULL_LINE):  # not double spacing, but a gap
        return True
    if following.text[0].islower():
        return following.text[1:2] == ")"
    if not 0.8 * height <= next_height <= 1.25 * height:
        return True
    if _ITEM.match(following.text) and (ended or not following.text[0].isalnum()):
        return True
    room = following.right - line.right  # a line that only wrapped leaves no room for the next word
    return room > (4 if ended else 10) * height or (ended and following.left - line.left > height)


class Outline:
    """Collects the blocks of all pages, since only the whole document shows what is usual in it."""

    def __init__(self) -> None:
        self._characters: Counter[int] = Counter()  # by type size, in half points
        self._short: list[tuple[Block, int]] = []
        self._marginal: dict[tuple[Story, str, int], dict[int, Block]] = defaultdict(dict)

    def add_type(self, block: Block, size: float) -> None:
        half_points = round(2 * size)
        self._characters[half_points] += len(block.text)
        if len(block.text) <= _LONGEST_HEADING:
            self._short.append((block, half_points))

    def add_position(self, block: Block, page: int, level: float) -> None:
        """`level` is how far up its page the block is, from 0 to 1."""
        if (
            not (level <= _MARGIN or level >= 1 - _MARGIN)
            or len(block.text) > _LONGEST_HEADING
            or block.text.count("\n") > 1
        ):
            return
        story: Story = "footer" if level < 0.5 else "header"
        for pattern in _patterns(block.text, page):
            self._marginal[story, pattern, round(min(max(level, -1), 2) * 100)][page] = block

    def mark(self, pages: int) -> None:
        body = max(self._characters, key=self._characters.__getitem__, default=0)
        large = [(block, size) for block, size in self._short if size >= _HEADING_SIZE * body > 0]
        titles = {id(block) for block, _ in large if _titular(block.text)}
        for (story, pattern, _), blocks in self._marginal.items():
            if len(blocks) >= max(2, min(pages // 3, 6)):
                for block in blocks.values():
                    if id(block) not in titles or block.text == pattern:  # "Article 2" may open page 2
                        block.story = story
        headings = [(block, size) for block, size in large if block.story == "body" and id(block) in titles]
        sizes = sorted({size for _, size in headings}, reverse=True)
        for block, size in headings:
            block.heading = min(sizes.index(size) + 1, 6)


def _patterns(text: str, page: int) -> Iterator[str]:
    """What stays the same from page to page in a running head: all of it, or all but the page's number."""
    yield text
    for number in islice(_NUMBER.finditer(text), 8):
        yield f"{text[: number.start()]}\0{int(number[0]) - page}\0{text[number.end() :]}"


def _titular(text: str) -> bool:
    if text.count("\n") > 2 or text.endswith((".", ",", ";")):
        return False
    return (text[0].isalnum() or text[0] in '§(“"') and sum(map(str.isalpha, text)) > 1
