"""A document as the words that are printed of it, with no regard to its lines and paragraphs."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from apostil.pipelines.document.comparison.furniture import furniture_of
from apostil.pipelines.document.comparison.words import Words
from apostil.pipelines.document.folding import SOFT_HYPHEN, plain
from apostil.pipelines.document.model import FURNITURE, Block, Document, Span, Story

# `label` is an automatic number, and `number` is typed or printed where one could stand. The other version
# need not have a `label` or a `spare` word, such as a page's header or a note's mark.
Role = Literal["text", "label", "number", "spare"]
_IN_THE_FLOW: set[Story] = {"body", "contents"}
_NOT_PRINTED: set[Story] = {"alt text", "empty placeholder", "speaker notes", "validation message"}
_NOTES: set[Story] = {"footnote", "endnote"}
_DRAWN = re.compile(r"(?:[._·…] ?){4,}|[•◦▪■□☐●○‣∙·➢►\ue000-\uf8ff\ufffc]")  # leaders, bullets, empty boxes
_NUMBER = re.compile(  # or a bullet, which can be any character of a symbol font
    r"^[ \t]*(?:\d+(?:\.\d+)*\.?|\(?(?:\d+|[A-Za-z]{1,2}|[ivxlIVXL]+)[.)]|\S)(?=\s|$)", re.MULTILINE
)
_NOTE_MARK = re.compile(r"\d{1,6}|[ivxlc]{1,7}|[*†‡§]+|,")
_PAGE_OF_ENTRY = re.compile(r"(?<=[\s.])(?:\d+|[ivx]+)\s*$")


class Word(NamedTuple):
    """A word, a number or a sign."""

    text: str
    block: int
    start: int
    end: int
    role: Role
    flow: int  # -1 in the running text, else its block, which may be printed anywhere


def printed_words(document: Document[object], other: Document[object]) -> list[Word]:
    """Returns the words of the running text, and then those of notes, text boxes and furniture.

    `other` is the version that they are compared with, which may know its furniture and notes better.
    """
    furniture = furniture_of(document, other)
    marks_notes = document.format == "pdf" and any(block.story in _NOTES for block in other.blocks)
    running: list[Word] = []
    floating: list[Word] = []
    for index, block in enumerate(document.blocks):
        if block.hidden or block.deleted or block.story in _NOT_PRINTED:
            continue
        own = furniture.get(index, range(0))
        in_flow = block.story in _IN_THE_FLOW or (block.story in FURNITURE and index not in furniture)
        if label := block.label or _note_number(document, index):
            flow = -1 if in_flow else index
            (running if in_flow else floating).extend(
                Word(text, index, 0, 0, "label", flow) for text in Words(label).words
            )
        numbers = {at for number in _NUMBER.finditer(block.text) for at in range(*number.span())}
        page = _PAGE_OF_ENTRY.search(block.text) if block.story == "contents" else None
        for text, start, end, raised in _pieces(block):
            spare = start in own or block.story == "chart" or (page and start >= page.start())
            spare = spare or (raised and marks_notes and bool(_NOTE_MARK.fullmatch(text)))
            role: Role = "spare" if spare else "number" if end - 1 in numbers else "text"
            flow = -1 if in_flow and start not in own else index
            (running if flow < 0 else floating).append(Word(text, index, start, end, role, flow))
    return running + floating


@cache
def key(word: str) -> str:
    """Returns a word as it is matched. Letter case is looked at afterwards, since styles print capitals."""
    return plain(word).replace(SOFT_HYPHEN, "").casefold()


def spans_of(words: Sequence[Word]) -> tuple[Span, ...]:
    runs = (list(run) for _, run in groupby(words, lambda word: word.block))
    return tuple(Span(run[0].block, run[0].start, run[-1].end) for run in runs)


def _note_number(document: Document[object], index: int) -> str:
    """Returns the number that is printed before a block, if that begins a note."""
    block = document.blocks[index]
    if document.format == "pdf" or block.story not in _NOTES:
        return ""
    return "" if document.blocks[index - 1].location == block.location else block.location.rpartition(" ")[2]


def _pieces(block: Block) -> Iterator[tuple[str, int, int, bool]]:
    """Yields a block's words that are not struck, each with its place and whether it is raised."""
    text = _DRAWN.sub(lambda drawn: " " * len(drawn[0]), block.text)
    edges = sorted({0, len(text), *(edge for mark in block.marks for edge in (mark.start, mark.end))})
    kinds: dict[int, set[str]] = {edge: set() for edge in edges}
    for mark in block.marks:
        for edge in edges[bisect_left(edges, mark.start) : bisect_left(edges, mark.end)]:
            kinds[edge].add(mark.kind)
    for start, end in pairwise(edges):
        if "struck" not in kinds[start]:
            found, raised = Words(text[start:end]), "raised" in kinds[start]
            for word, first, last in zip(found.words, found.edges[1::2], found.edges[2::2], strict=False):
                if key(word):
                    yield word, start + first, start + last, raised
