"""Numbers that are skipped or used twice."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.outline import CLAUSE, Entry, canonical, outline
from apostil.pipelines.steps.checks.subject import Subject

_TITLE = re.compile(r"""\s+[\[("“„«']? ?[^\W\d_]""")
_CONTINUED = re.compile(r"(?i)\bcont(?:inued|'d|’d|d?\.|\))|suite|fortsetzung")
_MONTH = re.compile(
    r"\s+(?:Januar|Februar|März|April|Mai|Ju[nl]i|August|September|Oktober|November|Dezember)\b"
)
_WIDEST_GAP = 3  # a wider one is more likely an excerpt, or a quantity


class _Step(NamedTuple):
    value: int
    entry: Entry


def numbering(subject: Subject) -> Iterator[Fault]:
    series: dict[tuple[object, ...], list[_Step]] = defaultdict(list)
    seen: dict[tuple[str, str], list[int]] = defaultdict(list)  # (kind, number): blocks
    clause = None
    for entry in subject.shared(outline):
        seen[entry.kind, canonical(entry.number)].append(entry.span.block)
        if not _is_heading(subject, entry):
            continue
        if entry.kind == "item":
            for style, value in _item_values(entry.number):
                series[clause, style, entry.number[0] == "(", entry.number[-1], entry.automatic].append(
                    _Step(value, entry)
                )
            continue
        clause = entry.span if entry.kind == CLAUSE else clause
        parent, _, last = canonical(entry.number).rpartition(".")
        if last.isdecimal() or (entry.name and len(last) == 1):
            style = entry.kind, entry.name.lower(), parent, entry.number.isalpha(), entry.automatic
            depth = subject.document.blocks[entry.span.block].depth
            series[*style, depth].append(_Step(int(last) if last.isdecimal() else ord(last) - 64, entry))
    for steps in series.values():
        yield from _faults(subject, steps)


def _is_heading(subject: Subject, entry: Entry) -> bool:
    """Whether the number is surely one of a series, rather than a quantity, a date or a line of contents."""
    block = subject.document.blocks[entry.span.block]
    if block.story != "body" or block.hidden:
        return False
    if entry.automatic:
        return True
    if not entry.opens_paragraph and subject.document.format != "pdf":
        return entry.kind == "item"
    if entry.name:
        return entry.opens_paragraph and not _CONTINUED.search(entry.rest)
    title = _TITLE.match(entry.rest)
    if entry.kind == "item" or not title:
        return bool(title)
    marked = entry.mark in {".", ")"} or "." in entry.number or block.heading or entry.rest[0] == "\t"
    return bool(marked) and not (title[0][-1].islower() and not entry.mark) and not _MONTH.match(entry.rest)


def _item_values(number: str) -> Iterator[tuple[str, int]]:
    """ "(i)" is both the ninth letter and the first numeral."""
    bare = number.strip("().")
    if bare.isdecimal():
        yield "digit", int(bare)
        return
    if len(bare) == 1:
        yield "letter", ord(bare) - 96
    if not bare.strip("ivx"):
        yield "numeral", int(canonical(bare.upper()))


def _faults(subject: Subject, steps: list[_Step]) -> Iterator[Fault]:
    rooted = False  # whether the series has counted up from its start
    for position, (previous, step) in enumerate(pairwise(steps), 1):
        rooted = rooted or previous.value == 1
        jump, entry = step.value - previous.value, step.entry
        following = [later.value for later in steps[position + 1 : position + 2]]
        if not rooted or jump == 1 or step.value == 1:
            continue
        if 1 < jump <= _WIDEST_GAP + 1 and _is_missing(subject, previous, step):
            if following != [previous.value + 1]:
                yield Fault(
                    [entry.span], f"The numbering jumps from {_name(previous.entry)} to {_name(entry)}."
                )
        elif jump == 0 and entry.rest.split()[:3] != previous.entry.rest.split()[:3]:
            if following != [step.value] and not _is_contents(previous.entry):
                yield Fault([entry.span], f"{_name(entry)} is used twice in a row.")
        else:
            rooted = False


def _is_missing(subject: Subject, previous: _Step, step: _Step) -> bool:
    """Whether the number after `previous` is nowhere between the two, in any form."""
    number = previous.entry.number.strip("().")
    if number.isalpha():
        wanted = r"\w{1,4}" if len(number) > 1 or number in "IVXivx" else chr(ord(number) + 1)
        pattern = (
            rf"\({wanted}\)"
            if previous.entry.kind == "item"
            else rf"(?i:{re.escape(previous.entry.name)})\s{wanted}\b"
        )
    else:
        wanted = re.escape(f"{number[: number.rfind('.') + 1]}{previous.value + 1}")
        pattern = rf"(?:^|[\t(]|[.:;] |  )(?:(?i:{re.escape(previous.entry.name)})\s*)?{wanted}(?!\d)"
    first, last = previous.entry.span, step.entry.span
    texts = [
        f"{block.label} {block.text}".lstrip()
        for block in subject.document.blocks[first.block : last.block + 1]
    ]
    texts[-1] = subject.document.blocks[last.block].text[: last.start]
    texts[0] = subject.document.blocks[first.block].text[
        first.end : last.start if first.block == last.block else None
    ]
    return not re.search(pattern, "\n".join(texts), re.MULTILINE)


def _is_contents(entry: Entry) -> bool:
    return bool(re.search(r"(?:\t|\.\.)\s*\d+$", entry.rest))


def _name(entry: Entry) -> str:
    return f"{entry.name} {entry.number}".strip()
