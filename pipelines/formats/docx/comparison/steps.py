"""Lays two lists of paragraphs, rows or cells side by side."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apostil.pipelines.document.comparison.paragraphs import Pairing
from apostil.pipelines.document.comparison.sequences import Hunk, between
from apostil.pipelines.formats.docx.comparison.gaps import Gap, fill
from apostil.pipelines.formats.docx.comparison.story import Story
from apostil.pipelines.formats.package import Element


class Step(NamedTuple):
    """Some old items and some new ones: either paired, or the ones deleted and the others inserted."""

    old: range
    new: range
    paired: bool


def pairs_of(pairings: Iterable[Pairing]) -> list[Hunk]:
    """Returns the items that are in both versions: one with one, or one with those that it was split into."""
    pairs: list[Hunk] = []
    for kind, old, new in pairings:
        if kind == "equal":
            pairs += [pair(*indexes) for indexes in zip(old, new, strict=True)]
        elif kind == "changed":
            pairs.append(Hunk(old.start, old.stop, new.start, new.stop))
    return pairs


def pair(old: int, new: int) -> Hunk:
    return Hunk(old, old + 1, new, new + 1)


def steps(pairs: Sequence[Hunk], old_length: int, new_length: int) -> list[Step]:
    """Returns the pairs, which are in order, and what lies between them."""
    found = []
    for gap, paired in zip(between(pairs, old_length, new_length), [*pairs, None], strict=True):
        if gap.old_start < gap.old_end or gap.new_start < gap.new_end:
            found.append(Step(range(*gap[:2]), range(*gap[2:]), paired=False))
        if paired:
            found.append(Step(range(*paired[:2]), range(*paired[2:]), paired=True))
    return found


def fill_gaps(
    story: Story, plan: Sequence[Step], old: Sequence[Element], new: Sequence[Element], holder: Element
) -> None:
    """Moves the old elements that are not paired to their places among the new."""
    for step in plan:
        if not step.paired:
            fill(story, _gap(old, step.old), _gap(new, step.new), holder)


def _gap(elements: Sequence[Element], own: range) -> Gap:
    before = elements[own.start - 1] if own.start else None
    return Gap(
        before, elements[own.start : own.stop], elements[own.stop] if own.stop < len(elements) else None
    )
