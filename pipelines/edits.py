"""Cuts a replacement down to the words that differ."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Indel

from apostil.pipelines import folding, markdown
from apostil.pipelines.document import Document, MarkKind, Span

# Scripts that are written without spaces change by the character.
_TOKEN = re.compile(r"[\u2e80-\u9fff]|[\w\u00ad\u0300-\u036f]+(?:['’.,][\w]+)*|\s+|.", re.DOTALL)


class Edit(NamedTuple):
    """Delete `spans`, then insert `text` at the end of the last. A pure insertion has one empty span."""

    spans: Sequence[Span]
    text: str
    marks: frozenset[MarkKind] = frozenset()  # exactly those that `text` has, whatever its neighbours have


def edits(document: Document[object], spans: Sequence[Span], quote: str, replacement: str) -> list[Edit]:
    replacement = _without_markup(document, spans[0], quote, replacement)
    spans, replacement = _with_outer_space(document, list(spans), quote, replacement)
    old, new = _TOKEN.findall(document.words(spans)), _TOKEN.findall(replacement)
    # A mark that the caller typed otherwise than the document has it is not one that they ask to change.
    ours, theirs = (old, new) if "".join(old) == quote else (_as_typed(old), _as_typed(new))
    changes: list[list[int]] = []
    for change in Indel.opcodes(ours, theirs):
        if change.tag == "equal":
            continue
        if changes and not "".join(old[changes[-1][1] : change.src_start]).strip(" "):
            changes[-1][1::2] = change.src_end, change.dest_end
        else:
            changes.append([change.src_start, change.src_end, change.dest_start, change.dest_end])
    offsets = [0, *accumulate(map(len, old))]
    return [Edit(_within(spans, offsets[a], offsets[b]), "".join(new[c:d])) for a, b, c, d in changes]


def _as_typed(tokens: list[str]) -> list[str]:
    return [
        " " if token.isspace() else folding.plain(token).replace(folding.SOFT_HYPHEN, "") for token in tokens
    ]


def _without_markup(document: Document[object], first: Span, quote: str, replacement: str) -> str:
    """A block id or clause number that came along with the quote is no part of the new text."""
    replacement, quote = markdown.MARKUP.sub("", replacement), markdown.MARKUP.sub("", quote)
    label = document.blocks[first.block].label
    if label and first.start == 0 and quote.lstrip().startswith(label):
        replacement = replacement.lstrip().removeprefix(label).lstrip()
    return replacement


def _with_outer_space(
    document: Document[object], spans: list[Span], quote: str, replacement: str
) -> tuple[list[Span], str]:
    """A span stops at its words, but a quote that takes a space along may mean to delete it."""
    words = document.words(spans)
    if quote[:1].isspace() and not words[0].isspace():
        block, start, end = spans[0]
        if start and document.blocks[block].text[start - 1].isspace():
            spans[0] = Span(block, start - 1, end)
        else:
            replacement = replacement.lstrip()
    if quote[-1:].isspace() and not words[-1].isspace():
        block, start, end = spans[-1]
        if document.blocks[block].text[end : end + 1].isspace():
            spans[-1] = Span(block, start, end + 1)
        else:
            replacement = replacement.rstrip()
    return spans, replacement


def _within(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """The spans of `Document.words(spans)[start:end]`."""
    found = []
    offset = 0
    for block, first, last in spans:
        if start <= offset + last - first and end >= offset:
            found.append(Span(block, first + max(start - offset, 0), min(first + end - offset, last)))
        offset += last - first + 1
    return found
