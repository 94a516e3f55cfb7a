"""Finds the differences between two documents, in the way that suits their formats."""

import re
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import NamedTuple

from apostil.pipelines.document.comparison import printed, prose, sheets, slides
from apostil.pipelines.document.comparison.difference import Difference, whole
from apostil.pipelines.document.model import Document
from apostil.pipelines.document.words import UNSPACED

_FAMILIES = {
    **dict.fromkeys(("docx", "odt"), "text"),
    **dict.fromkeys(("xlsx", "ods"), "sheets"),
    **dict.fromkeys(("pptx", "odp"), "slides"),
}
_WORD = re.compile(f"[^\\W{UNSPACED}]+|\\w")
_MIN_JUDGED = 40  # words in each document, to call them unrelated
_MAX_SAMPLE = 10_000  # phrases; more tell nothing new, and outgrow the processor's cache
_MAX_BY_CHANCE = {5: 0.05, 3: 0.2}  # the share of the shorter one's phrases, by their number of words


class Found(NamedTuple):
    """What differs between two documents."""

    differences: list[Difference]
    recalculated: int = 0  # formulas that stay, and have another result
    unrelated: bool = False


def differences(old: Document[object], new: Document[object]) -> Found:
    """Returns the differences in what the documents say."""
    family, recalculated = _FAMILIES.get(old.format), 0
    if family is None or family != _FAMILIES.get(new.format):
        if _are_unrelated(old, new):  # a search would only find words that agree by chance
            ours, theirs = (
                whole(one, [n for n, block in enumerate(one.blocks) if block.text and not block.concealed])
                for one in (old, new)
            )
            return Found([Difference("replaced", old.words(ours), new.words(theirs), ours, theirs)], 0, True)
        return Found(printed.differences(old, new))
    if family == "sheets":
        found, recalculated = sheets.differences(old, new)
    elif family == "slides":
        found = list(slides.differences(old, new))
    else:
        found = prose.differences(old, new, range(len(old.blocks)), range(len(new.blocks)))
    return Found(found, recalculated, _is_mostly_new(new, found) and _are_unrelated(old, new))


def _is_mostly_new(new: Document[object], found: list[Difference]) -> bool:
    written = [one for one in found if one.kind in {"inserted", "replaced"}]
    if 0 < len(new.parts) == sum(one.subject == "sheet" and one.kind == "inserted" for one in written):
        return True
    return 2 * sum([len(one.new) for one in written]) > sum([len(block.text) for block in new.blocks])


def _are_unrelated(old: Document[object], new: Document[object]) -> bool:
    """Returns whether two documents share no more phrases than any two on a subject do."""
    numbers: dict[str, int] = {}
    counter = count()
    versions = [list(map(numbers.setdefault, _words(one), counter)) for one in (old, new)]
    if (shorter := min(map(len, versions))) < _MIN_JUDGED:
        return False
    for length, share in _MAX_BY_CHANCE.items():
        ours, theirs = (_phrases(words, length, one_in=shorter // _MAX_SAMPLE + 1) for words in versions)
        if len(ours & theirs) >= share * min(len(ours), len(theirs)):
            return False
    return True


def _words(document: Document[object]) -> Iterator[str]:
    return chain.from_iterable(_WORD.findall(block.text.casefold()) for block in document.blocks)


def _phrases(words: list[int], length: int, one_in: int) -> set[int]:
    """Returns a sample of the phrases' hashes. It goes by the hash, so both versions keep the same."""
    phrases = zip(*(islice(words, n, None) for n in range(length)), strict=False)
    return {phrase for phrase in map(hash, phrases) if not phrase % one_in}
