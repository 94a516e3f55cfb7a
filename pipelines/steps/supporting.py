"""Reads supporting documents, and chooses what of them goes with each piece."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import charset_normalizer

from apostil.pipelines import formats
from apostil.pipelines.definition import Included
from apostil.pipelines.document import Block, Document
from apostil.pipelines.errors import PipelineError, UnsupportedFormat
from apostil.pipelines.runners.job import Source
from apostil.pipelines.steps import concealed, pieces
from apostil.pipelines.steps.consult import Reference

ROOM = 100_000  # characters in each request, for all supporting documents together
_PASSAGE = 2_000
_WORD = re.compile(r"\w{3,}")
_COMMON = 200  # passages; a word in more of them tells nothing


def references(
    sources: Sequence[Source], document: Sequence[pieces.Piece], include: Collection[Included]
) -> tuple[list[Reference], list[str]]:
    """With warnings. An unreadable file fails the job: a review without its playbook would mislead."""
    found, warnings = [], []
    for source in sources:
        try:
            read = _read(source.path)
            passages = [piece.text for piece in pieces.cut(read, ids=False, include=include, size=_PASSAGE)]
        except PipelineError as error:
            raise type(error)(f"Supporting document {source.filename}: {error}") from None
        found.append(Reference(source.filename, passages))
        unread = [*read.warnings, *concealed.warnings(read, include)]
        warnings += [f"Supporting document {source.filename}: {warning}" for warning in unread]
    room = ROOM
    for done, reference in enumerate(sorted(found, key=_length)):
        share = room // (len(found) - done)
        if _length(reference) > share:
            reference.chosen = _closest(reference.passages, document, share // _PASSAGE)
            warnings.append(
                f"Supporting document {reference.filename} is too long to send whole. "
                "The model saw its passages that are closest to each part of the document."
            )
        room -= min(share, _length(reference))
    return found, warnings


def _read(path: Path) -> Document[object]:
    data = path.read_bytes()
    try:
        return formats.read(data, images=True)
    except UnsupportedFormat:
        text = charset_normalizer.from_bytes(data).best()
        if text is None or "\0" in str(text):
            raise
    return Document("txt", [Block(str(text).replace("\r\n", "\n"), "")], None)


def _length(reference: Reference) -> int:
    return sum(map(len, reference.passages))


def _closest(passages: list[str], document: Sequence[pieces.Piece], count: int) -> list[list[int]]:
    """For each piece, the passages that share the most rare words with it, and then the earliest."""
    holders = defaultdict(list)
    for number, passage in enumerate(passages):
        for word in set(_WORD.findall(passage.casefold())):
            holders[word].append(number)
    chosen = []
    for piece in document:
        scores = Counter(dict.fromkeys(range(min(count, len(passages))), 0))
        for word in sorted(set(_WORD.findall(piece.text.casefold()))):
            if 0 < len(numbers := holders.get(word, [])) <= _COMMON:
                scores.update(dict.fromkeys(numbers, round(100 * math.log(len(passages) / len(numbers)))))
        chosen.append(sorted(number for number, _ in scores.most_common(count)))
    return chosen
