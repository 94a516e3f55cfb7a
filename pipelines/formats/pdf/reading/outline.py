"""Tells headings and running heads from the rest. Only the whole document shows what is usual in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from apostil.pipelines.document import Story
from apostil.pipelines.formats.pdf.reading.page import PageContent
from apostil.pipelines.formats.pdf.reading.paragraphs import Paragraph

_NUMBER = re.compile(r"\d+")
_MARGIN = 0.12  # of the page's height
_HEADING_SIZE = 1.15  # of the body's type
_MAX_HEADING = 150  # characters


def mark_outline(pages: Sequence[PageContent]) -> None:
    """Sets the paragraphs' `story` and `heading`."""
    characters: Counter[int] = Counter()  # by type size, in half points
    short: list[Paragraph] = []
    marginal: dict[tuple[Story, str, int], dict[int, Paragraph]] = defaultdict(dict)
    for number, page in enumerate(pages):
        for paragraph in page.paragraphs:
            if paragraph.size:
                characters[round(2 * paragraph.size)] += len(paragraph.text)
            if len(paragraph.text) > _MAX_HEADING or paragraph.cell or not paragraph.lines:
                continue
            short.append(paragraph)
            level = (paragraph.lines[0].bottom - page.box.bottom) / ((page.box.top - page.box.bottom) or 1)
            if (
                (level <= _MARGIN or level >= 1 - _MARGIN)
                and len(paragraph.lines) < 3
                and page.paragraphs[1:]
            ):
                story: Story = "footer" if level < 0.5 else "header"
                for pattern in _patterns(paragraph.text, number):
                    marginal[story, pattern, round(min(max(level, -1), 2) * 100)][number] = paragraph
    body = max(characters, key=characters.__getitem__, default=0)
    large = [p for p in short if round(2 * p.size) >= _HEADING_SIZE * body > 0 and _is_titular(p.text)]
    titles = set(map(id, large))
    for (story, pattern, _), repeated in marginal.items():
        if len(repeated) >= max(2, min(len(pages) // 3, 6)):
            for paragraph in repeated.values():
                if id(paragraph) not in titles or paragraph.text == pattern:  # "Article 2" may open page 2
                    paragraph.story = story
    headings = [paragraph for paragraph in large if paragraph.story == "body"]
    sizes = sorted({round(2 * paragraph.size) for paragraph in headings}, reverse=True)
    for paragraph in headings:
        paragraph.heading = min(sizes.index(round(2 * paragraph.size)) + 1, 6)


def _patterns(text: str, page: int) -> Iterator[str]:
    """Yields what may stay the same in a running head: all of it, or all but the page's number."""
    yield text
    for number in islice(_NUMBER.finditer(text), 8):
        yield f"{text[: number.start()]}\0{int(number[0]) - page}\0{text[number.end() :]}"


def _is_titular(text: str) -> bool:
    if text.count("\n") > 2 or text.endswith((".", ",", ";")):
        return False
    return (text[0].isalnum() or text[0] in '§(“"') and sum(map(str.isalpha, text)) > 1
