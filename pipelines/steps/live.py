"""A document's live text: what a person reads, given what is struck, raised and lowered."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from apostil.pipelines.document import Block, Document, Mark, MarkKind, Span, marks, merged_marks

SEPARATOR = "\u2063"  # invisible, and no part of any word
SMALL = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾₀₁₂₃₄₅₆₇₈₉₊₋₍₎"  # Unicode's raised and lowered digits and signs
_AS_SMALL = {
    "raised": str.maketrans("0123456789+-()−", SMALL[:14] + "⁻"),
    "lowered": str.maketrans("0123456789+-()−", SMALL[14:] + "₋"),
}
_SMALL_RUN = re.compile(f"[{SMALL}]+")
# Endings that a word processor raises by itself, and that stay part of their word: 21st, 1er, XIXe, Mme, No.
_RAISED_ENDING = re.compile(
    r"(?i:(?<=\d)(?:st|nd|rd|th|e|er|re|[èe]re|[èe]me)s?)|(?<=[IVX])e|(?<=\bM)(?:me|lle)s?|(?<=\b[Nn])os?"
)


class LiveText:
    """A document as it is read. `document` has the original's blocks, at the same indexes.

    Struck words are gone. Raised and lowered digits are Unicode's small ones, and a `SEPARATOR` parts raised
    and lowered letters from their neighbours. With `apart`, it parts small digits from theirs too.
    """

    def __init__(self, original: Document[object], *, apart: bool = False) -> None:
        self.original = self.document = original
        self._origins: dict[int, list[int]] = {}  # by changed block, where each character came from
        changed = [
            index
            for index, block in enumerate(original.blocks)
            if block.marks or (apart and not block.text.isascii() and _SMALL_RUN.search(block.text))
        ]
        if changed:
            blocks = list(original.blocks)
            for index in changed:
                text, self._origins[index] = _read(blocks[index].text, blocks[index].marks, apart)
                blocks[index] = with_text(blocks[index], text)
            self.document = replace(original, blocks=tuple(blocks))

    def spans(self, spans: Sequence[Span]) -> list[Span]:
        """Returns the same words in the original, with any struck text that lies between them."""
        return list(map(self._span, spans))

    def offset(self, block: int, original: int) -> int:
        """Returns the place in a block's live text of an offset into its original text."""
        return bisect_left(self._origins[block], original) if block in self._origins else original

    def quote(self, spans: Sequence[Span]) -> str:
        """Returns the live words under these spans, with tags on those that are raised or lowered."""
        return "\n".join(map(self._quote, spans))

    def is_marked(self, spans: Sequence[Span]) -> bool:
        """Returns whether any of the original's text under these spans is struck, raised or lowered."""
        blocks = self.original.blocks
        return any(marks.within(blocks[block].marks, start, end) for block, start, end in self.spans(spans))

    def _span(self, span: Span) -> Span:
        if (origins := self._origins.get(span.block)) is None:
            return span
        if not (kept := self._characters(span)):
            at = origins[span.start] if span.start < len(origins) else 0
            return Span(span.block, at, at)
        return Span(span.block, kept[0], kept[-1] + 1)

    def _characters(self, span: Span) -> list[int]:
        """Returns the offsets in the original of a span's characters, but for separators."""
        text, origins = self.document.blocks[span.block].text, self._origins[span.block]
        return [origins[at] for at in range(span.start, span.end) if text[at] != SEPARATOR]

    def _quote(self, span: Span) -> str:
        block = self.original.blocks[span.block]
        if span.block not in self._origins:
            return block.text[span.start : span.end]
        kept = self._characters(span)
        found = [Mark(m.kind, bisect_left(kept, m.start), bisect_left(kept, m.end)) for m in block.marks]
        return marks.tagged("".join(block.text[at] for at in kept), merged_marks(found))


def as_read(typed: str) -> str:
    """Returns the live text of words that are typed with tags, as in `10<sup>6</sup>`."""
    return _read(*marks.untagged(typed), apart=False)[0] if marks.TAG.search(typed) else typed


def with_text(block: Block, text: str) -> Block:
    """Returns a copy of the block with other text and no marks. A sheet's cell gets it as its value too."""
    cell = block.cell
    if cell and cell.value is not None and (isinstance(cell.value, str) or not text.strip()):
        cell = replace(cell, value=text or None)
    return replace(block, text=text, cell=cell, marks=())


def _read(text: str, marked: Sequence[Mark], apart: bool) -> tuple[str, list[int]]:
    """Returns the live text, and for each of its characters the offset in `text`."""
    pieces: list[str] = []
    origins: list[int] = []
    was_parted = False
    for start, words, parted in _live_stretches(text, marked, apart):
        if (parted or was_parted) and pieces and not (pieces[-1][-1].isspace() or words[0].isspace()):
            pieces.append(SEPARATOR)
            origins.append(start)
        pieces.append(words)
        origins += range(start, start + len(words))
        was_parted = parted
    return "".join(pieces), origins


def _live_stretches(text: str, marked: Sequence[Mark], apart: bool) -> Iterator[tuple[int, str, bool]]:
    """Yields (offset, words, whether to part them from their neighbours)."""
    typed_small = [Mark("raised", *run.span()) for run in _SMALL_RUN.finditer(text)] if apart else []
    after_space, after_struck = True, False
    for start, end, kinds in marks.stretches(len(text), merged_marks([*marked, *typed_small])):
        if "struck" in kinds:
            after_struck = True
            continue
        if after_struck and after_space and text[start].isspace():
            start += 1  # of the two spaces around struck words, one is left
        after_struck = False
        if start < end:
            after_space = text[end - 1].isspace()
            yield start, *_stretch(text, start, end, kinds, apart)


def _stretch(text: str, start: int, end: int, kinds: frozenset[MarkKind], apart: bool) -> tuple[str, bool]:
    words = text[start:end]
    if not kinds or _RAISED_ENDING.fullmatch(text, start, start + len(words.rstrip(" .,"))):
        return words, False
    if any(map(str.isalpha, words)):
        return words, True
    return words.translate(_AS_SMALL["lowered" if "lowered" in kinds else "raised"]), apart
