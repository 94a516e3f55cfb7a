"""Finds the differences between two documents, in the way that suits their formats."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from apostil.pipelines.document.comparison import printed, prose, sheets, slides
from apostil.pipelines.document.comparison.difference import Difference
from apostil.pipelines.document.model import Document

_FAMILIES = {
    "docx": "text",
    "odt": "text",
    "xlsx": "sheets",
    "ods": "sheets",
    "pptx": "slides",
    "odp": "slides",
}
_MIN_JUDGED = 200  # characters
_MAX_BY_CHANCE = 0.15


class Found(NamedTuple):
    """What differs between two documents."""

    differences: list[Difference]
    recalculated: int = 0  # formulas that stay, and have another result


def differences(old: Document[object], new: Document[object], *, scanned: bool = False) -> Found:
    """Returns the differences in what the documents say. `scanned` is for one that was read by OCR."""
    family = _FAMILIES.get(old.format)
    if family is None or family != _FAMILIES.get(new.format):
        return Found(printed.differences(old, new, scanned=scanned))
    if family == "sheets":
        return Found(*sheets.differences(old, new))
    if family == "slides":
        return Found(list(slides.differences(old, new)))
    return Found(prose.differences(old, new, range(len(old.blocks)), range(len(new.blocks))))


def are_unrelated(old: Document[object], new: Document[object], found: Sequence[Difference]) -> bool:
    """Returns whether two documents have hardly any two words in a row in common."""
    sizes = [sum([len(block.text) for block in document.blocks]) for document in (old, new)]
    changed = sum([len(one.old) + len(one.new) for one in found])
    sheets_differ = any(one.subject == "sheet" for one in found)  # these name no more than the sheet
    if min(sizes) < _MIN_JUDGED or (changed < sum(sizes) / 2 and not sheets_differ):
        return False
    ours, theirs = (
        set(pairwise(" ".join([block.text for block in document.blocks]).split())) for document in (old, new)
    )
    return len(ours & theirs) < _MAX_BY_CHANCE * min(len(ours), len(theirs))
