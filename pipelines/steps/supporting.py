"""Chooses what of the supporting documents goes to a model with each piece."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from apostil.pipelines.document import Document
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.steps import concealed, pieces
from apostil.pipelines.steps.config import Included
from apostil.pipelines.steps.model_query import SupportingDocument

MAX_CHARACTERS = 100_000  # in each request, for all supporting documents together
_PASSAGE = 2_000
_WORD = re.compile(r"\w{3,}")
_COMMON = 200  # passages; a word in more of them tells nothing


class SupportingFile(NamedTuple):
    """A supporting document that is not yet read."""

    filename: str
    read: Callable[[], Document[object]]


def prepare(
    files: Sequence[SupportingFile], document: Sequence[pieces.Piece], include: Collection[Included]
) -> tuple[list[SupportingDocument], list[str]]:
    """Returns the supporting documents as the model is shown them, and warnings.

    An unreadable file fails the job: a review without its playbook would mislead.
    """
    found, warnings = [], []
    for file in files:
        try:
            read = file.read()
            passages = [piece.text for piece in pieces.cut(read, ids=False, include=include, size=_PASSAGE)]
        except PipelineError as error:
            raise type(error)(f"Supporting document {file.filename}: {error}") from None
        found.append(SupportingDocument(file.filename, passages))
        unread = [*read.warnings, *concealed.warnings(read, include)]
        warnings += [f"Supporting document {file.filename}: {warning}" for warning in unread]
    room = MAX_CHARACTERS
    for done, supporting in enumerate(sorted(found, key=_length)):
        share = room // (len(found) - done)
        if _length(supporting) > share:
            supporting.chosen = _closest(supporting.passages, document, share // _PASSAGE)
            warnings.append(
                f"Supporting document {supporting.filename} is too long to send whole. "
                "The model saw its passages that are closest to each part of the document."
            )
        room -= min(share, _length(supporting))
    return found, warnings


def _length(supporting: SupportingDocument) -> int:
    return sum(map(len, supporting.passages))


def _closest(passages: list[str], document: Sequence[pieces.Piece], count: int) -> list[list[int]]:
    """Returns for each piece the passages that share the most rare words with it, and then the earliest."""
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
