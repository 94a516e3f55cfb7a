"""A document as the words that are printed of it, with no regard to its lines and paragraphs."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from apostil.pipelines.document.comparison.words import Words
from apostil.pipelines.document.folding import SOFT_HYPHEN, plain, squeezed
from apostil.pipelines.document.model import FURNITURE, Block, Document, Span, Story

# `label` is an automatic number, and `number` is typed or printed where one could stand. The other version
# need not have a `label` or a `spare` word, such as a page's header or a note's mark.
Role = Literal["text", "label", "number", "spare"]
_IN_THE_FLOW: set[Story] = {"body", "contents"}
_NOT_PRINTED: set[Story] = {"alt text", "empty placeholder", "speaker notes", "validation message"}
_NOTES: set[Story] = {"footnote", "endnote"}
_DRAWN = re.compile(r"(?:[._·…] ?){4,}|[•◦▪■●○‣∙·➢►\ue000-\uf8ff\ufffc]")  # leaders, rules and bullets
_NUMBER = re.compile(r"\s*(?:\d+(?:\.\d+)*\.?|\(?(?:\d+|[A-Za-z]{1,2}|[ivxlIVXL]+)[.)]|[-–o§*])(?=\s|$)")
_NOTE_MARK = re.compile(r"\d{1,3}|[ivxlc]{1,7}|[*†‡§]+|,")
_PAGE_NUMBER = re.compile(r"\d+|\b[ivx]+\b")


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
    furniture = _furniture(document, other)
    marks_notes = document.format == "pdf" and any(block.story in _NOTES for block in other.blocks)
    running: list[Word] = []
    floating: list[Word] = []
    for index, block in enumerate(document.blocks):
        if block.hidden or block.deleted or block.story in _NOT_PRINTED:
            continue
        flow = -1 if block.story in _IN_THE_FLOW and index not in furniture else index
        words = running if flow < 0 else floating
        if block.label:
            words += (
                Word(text, index, 0, 0, "label", flow) for text in Words(_DRAWN.sub("", block.label)).words
            )
        number = _NUMBER.match(block.text)
        number_end = number.end() if number else 0
        for text, start, end, raised in _pieces(block):
            spare = index in furniture or (raised and marks_notes and _NOTE_MARK.fullmatch(text))
            role: Role = "spare" if spare else "number" if end <= number_end else "text"
            words.append(Word(text, index, start, end, role, flow))
    return running + floating


@cache
def key(word: str) -> str:
    """Returns a word as it is matched. Letter case is looked at afterwards, since styles print capitals."""
    return plain(word).replace(SOFT_HYPHEN, "").casefold()


def spans_of(words: Sequence[Word]) -> tuple[Span, ...]:
    runs = (list(run) for _, run in groupby(words, lambda word: word.block))
    return tuple(Span(run[0].block, run[0].start, run[-1].end) for run in runs)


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


def _furniture(document: Document[object], other: Document[object]) -> set[int]:
    """Returns the blocks that pages repeat. A PDF of few pages does not show which they are."""
    blocks = document.blocks
    found = {index for index, block in enumerate(blocks) if block.story in FURNITURE}
    if document.format != "pdf":
        return found
    repeated = "#" + "".join(_shape(block.text) for block in other.blocks if _is_repeated(other, block))
    for start, end in pairwise([*(part.start for part in document.parts), len(blocks)]):
        page = [n for n in range(start, end) if blocks[n].story in _IN_THE_FLOW]
        for edge in (page, page[::-1]):
            for index in edge:
                if _shape(blocks[index].text) not in repeated:
                    break
                found.add(index)
    return found


def _is_repeated(document: Document[object], block: Block) -> bool:
    cell = block.cell
    return block.story in FURNITURE or bool(cell and cell.row <= document.tables[cell.table].header_rows)


def _shape(text: str) -> str:
    return squeezed(_PAGE_NUMBER.sub("#", plain(text).casefold()))
