"""Finds what pages repeat around their text, with the help of the other version.

A PDF's reader knows a header only by its repeating, so it misses those of short files and short sections.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from apostil.pipelines.document.folding import plain, squeezed
from apostil.pipelines.document.model import FURNITURE, Block, Document

_PAGE_NUMBER = re.compile(r"\d+(?:-\d+)?|\b[ivx]+\b")
_LINE = re.compile(r"[^\n]+")
_LETTER = re.compile(r"[^\W\d]")
_MAX_LENGTH = 200  # characters
_MIN_BODY_LINE = 40  # characters
_MAX_MISTAKEN = 20  # lines that are looked for in the body
_MIN_JOINED = 12  # characters of a line that is known as furniture inside a paragraph


def furniture_of(document: Document[object], other: Document[object]) -> dict[int, range]:
    """Returns the characters that are furniture, by block."""
    blocks = document.blocks
    found = {n: range(len(block.text)) for n, block in enumerate(blocks) if block.story in FURNITURE}
    if document.format != "pdf":
        return found
    for index in _mistaken(document, other):
        del found[index]
    ends = pairwise([*(part.start for part in document.parts), len(blocks)])
    pages = [[n for n in range(start, end) if n not in found] for start, end in ends]
    known = dict.fromkeys(_shape(block.text) for block in other.blocks if _is_repeated(other, block))
    repeated = "".join(["#", *known])
    for page in pages:
        found.update(_at_the_edge(blocks, page, repeated, step=1))
        found.update(_at_the_edge(blocks, page, repeated, step=-1))
    if known:
        short = {
            n: _shape(blocks[n].text) for page in pages for n in page if len(blocks[n].text) < _MAX_LENGTH
        }
        worded = {n: shape for n, shape in short.items() if _LETTER.search(shape)}
        whole = [n for n, shape in worded.items() if shape in known]
        whole += _running_titles(
            worded, [page[0] for page in pages if page and not blocks[page[0]].cell], other
        )
        found.update((n, range(len(blocks[n].text))) for n in whole)
    return found


def _mistaken(document: Document[object], other: Document[object]) -> list[int]:
    """Returns the long headers and footers that are lines of the other version's body, which repeats them."""
    lines: dict[str, list[int]] = defaultdict(list)
    for index, block in enumerate(document.blocks if other.format != "pdf" else ()):
        if block.story in {"header", "footer"} and len(block.text) >= _MIN_BODY_LINE:
            lines[_letters(block.text)].append(index)
    if not (repeated := [line for line, indexes in lines.items() if len(indexes) > 1][:_MAX_MISTAKEN]):
        return []
    own = _letters("".join([block.text for block in other.blocks if block.story in FURNITURE]))
    body = _letters("".join([one.text for one in other.blocks if one.story == "body" and not one.heading]))
    return [
        n
        for line in repeated
        if line not in own and body.count(line) >= len(lines[line])
        for n in lines[line]
    ]


def _letters(text: str) -> str:
    return squeezed(plain(text).casefold())


def _at_the_edge(
    blocks: Sequence[Block], page: list[int], repeated: str, step: int
) -> Iterator[tuple[int, range]]:
    """Yields the repeated text from a page's top, or with a `step` of -1 from its bottom."""
    for index in page[::step]:
        text = blocks[index].text
        shape = _shape(text)
        if shape in repeated and (_LETTER.search(shape) or not blocks[index].cell):
            yield index, range(len(text))
            continue
        # Its reader may have joined the lines of a header or footer to the paragraph beside them.
        lines = [*takewhile(lambda line: _shape(line[0]) in repeated, [*_LINE.finditer(text)][::step])][
            ::step
        ]
        if any(len(_shape(line[0])) >= _MIN_JOINED for line in lines):
            yield index, range(lines[0].start(), lines[-1].end())
        return


def _running_titles(shapes: dict[int, str], tops: list[int], other: Document[object]) -> list[int]:
    """Returns the first blocks of pages that give their section's title, which a header's field can do."""
    if not any(block.story == "header" for block in other.blocks) or other.format == "pdf":
        return []
    headings = {_shape(block.text) for block in other.blocks if block.heading}
    printed, on_top = Counter(shapes.values()), Counter(map(shapes.get, tops))
    return [
        index
        for index in tops
        if (shape := shapes.get(index))
        and (on_top[shape] > 2 or (printed[shape] > 1 and shape.strip("#.") in headings))
    ]


def _is_repeated(document: Document[object], block: Block) -> bool:
    cell = block.cell
    return block.story in FURNITURE or bool(cell and cell.row <= document.tables[cell.table].header_rows)


def _shape(text: str) -> str:
    """Returns a text without what differs from page to page."""
    return squeezed(_PAGE_NUMBER.sub("#", plain(text).casefold()))
