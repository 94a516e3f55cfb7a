"""Keeps hidden text and speaker notes out of what a model is sent and of what a visible comment says."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from apostil.pipelines.document import Block, Comment, Document, Span
from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.steps.config import Included
from apostil.pipelines.steps.live import with_text

_NAMES: dict[Included, str] = {
    "hidden": "hidden text",
    "comments": "comments",
    "speaker-notes": "speaker notes",
}
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_PHRASE = 3  # words; fewer come together by chance


def on_concealed(document: Document[object], spans: Sequence[Span]) -> bool:
    """Returns whether any of the spans is on hidden text or speaker notes."""
    return any(document.blocks[span.block].concealed for span in spans)


def withheld(document: Document[object], include: Collection[Included]) -> dict[int, set[Included]]:
    """Returns the blocks that are concealed and not included, each with what it would take to include it."""
    blocks = document.blocks
    special = (n for n, block in enumerate(blocks) if block.hidden or block.story != "body")
    return {n: kinds for n in special if (kinds := _kinds(blocks[n]).difference(include))}


def excerpt(document: Document[object], include: Collection[Included]) -> tuple[Document[None], list[int]]:
    """Returns the document without what is withheld, and the indexes of its blocks in the whole."""
    left_out = withheld(document, include)
    indexes = [n for n in range(len(document.blocks)) if n not in left_out]
    parts = tuple(
        part._replace(start=bisect_left(indexes, part.start))
        for part in document.parts
        if not part.hidden or "hidden" in include
    )
    comments = tuple(
        replace(comment, block=bisect_left(indexes, comment.block + 1) - 1, spans=())
        for comment in document.comments
        if _kinds(comment).issubset(include)
    )
    blocks = tuple(document.blocks[n] for n in indexes)
    return Document(document.format, blocks, None, parts, document.tables, comments), indexes


def blanked(document: Document[object], include: Collection[Included]) -> Document[object]:
    """Returns the document with no text in its withheld blocks, which keep their indexes."""
    blocks = list(document.blocks)
    for index in withheld(document, include):
        blocks[index] = with_text(blocks[index], "")
    return replace(document, blocks=tuple(blocks))


def warnings(document: Document[object], include: Collection[Included]) -> list[str]:
    """Returns a warning that says what a model is not sent of this document, if there is any such text."""
    found = withheld(document, include)
    kinds = {kind for n, kinds in found.items() if document.blocks[n].text.strip() for kind in kinds}
    kinds.update(*(_kinds(comment).difference(include) for comment in document.comments))
    if not (names := " or ".join(name for kind, name in _NAMES.items() if kind in kinds)):
        return []
    wanted = ", ".join(kind for kind in _NAMES if kind in kinds or kind in include)
    return [f"The model was not sent the {names}. A pipeline asks for all of it with `include: [{wanted}]`."]


class ConcealedWords:
    """The phrases, names and figures that a document has only in its concealed blocks."""

    def __init__(self, document: Document[object]) -> None:
        self._blocks, self._comments = document.blocks, document.comments

    def repeated_in(self, text: str) -> bool:
        """Returns whether the text has any of them."""
        return bool(self._secrets) and not self._secrets.isdisjoint(_phrases([text], words=True))

    @cached_property
    def _secrets(self) -> set[tuple[str, ...]]:
        concealed = [block.text for block in self._blocks if block.concealed]
        concealed += [comment.text for comment in self._comments if comment.hidden]
        if not concealed:
            return set()
        visible = [f"{block.label} {block.text}" for block in self._blocks if not block.concealed]
        visible += [comment.text for comment in self._comments if not comment.hidden]
        return _phrases(concealed, words=False) - _phrases(visible, words=True)


def _kinds(item: Block | Comment) -> set[Included]:
    """Returns what a pipeline must include for a model to be sent this."""
    kinds: set[Included] = {"hidden"} if item.hidden else set()
    if isinstance(item, Comment):
        kinds.add("comments")
    elif item.story == "speaker notes":
        kinds.add("speaker-notes")
    return kinds


def _phrases(texts: Iterable[str], *, words: bool) -> set[tuple[str, ...]]:
    """Returns each run of three words, and single words: all with `words`, else those that tell enough."""
    found: set[tuple[str, ...]] = set()
    for text in texts:
        typed = _WORD.findall(text.replace(SOFT_HYPHEN, ""))
        folded = [word.casefold() for word in typed]
        found.update(zip(*(folded[n:] for n in range(_PHRASE)), strict=False))
        found.update(
            (folded[n],)
            for n, word in enumerate(typed)
            if words or len(typed) < _PHRASE or word[0].isdigit() or (n and word[0].isupper() and word[1:])
        )
    return found
