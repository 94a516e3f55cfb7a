"""Unmatched brackets and quotation marks."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.subject import Subject
from apostil.pipelines.steps.languages import FUNCTION_WORDS

_MARKS = '()[]"“”„«»'
_MARK = re.compile(f"[{re.escape(_MARKS)}]")
_NOT_MARKS = bytes(set(range(256)) - set(f"{_MARKS}\n".encode("cp1252")))
_PAIRS = [pair.encode("cp1252") for pair in ("()", "[]", "„“", "“”", "«»", '""')]
_ITEM = re.compile(
    r"(?:^|[\s,;:/(§])(?:\d{1,2}(?:[.-]\d+)*(?:\.[a-z])?|[A-Za-z]|[ivxIVX]{1,4})\.?$|[:;]-?$|\*$"
)
_FORMULA = re.compile(
    r"[={}<>|\\^_×α-ω←-⋿]|[A-Za-z]\((?!s\))| \( \w\b|://|,,|\[\d+(?:\.\d| ?%)(?![^\[]*\])"
    r"|[\[(\]]-?\w{1,3}[,;] ?-?\w{1,3}[)\[\]]"  # an interval
)
_NO_BRACKET = re.compile(r"""[:;]\(\s|["'‘“][()\[\]]["'”]""")  # a smiley, or the mark itself in quotes
_REACH = {"(": 3, "[": 40, '"': 3}  # paragraphs: square brackets put whole clauses in doubt
_LONG_QUOTATION = 20  # more paragraphs, for one that begins with its first
_PAGE_BREAK = 12  # paragraphs of footnotes, footers and headers between the halves of one in a PDF


class _Mark(NamedTuple):
    offset: int
    kind: str  # a key of _REACH
    opens: bool
    paragraph: int


def brackets(subject: Subject) -> Iterator[Fault]:
    for mark in _unmatched(subject):
        before, after = subject.before(mark.offset, 120), subject.after(mark.offset, 120)
        words = subject.letters[mark.offset - len(before) : mark.offset + len(after)].split()
        is_prose = (
            len(words) >= 4
            and not FUNCTION_WORDS.isdisjoint(words)
            and not _FORMULA.search(before[-24:] + after[:24])
        )
        closed_by_apostrophes = mark.kind == '"' and mark.opens and "''" in after
        if is_prose and not closed_by_apostrophes and subject.language(mark.offset) != "other":
            name = "quotation mark" if mark.kind == '"' else "bracket"
            comment = (
                f"This {name} is never closed." if mark.opens else f"This closing {name} was never opened."
            )
            # A comment on one character is hard to see, so it takes the next word along.
            word = re.match(r". ?\S{0,30}", after if mark.opens else after[0] + before[::-1])
            length = len(word[0]) if word else 1
            start = mark.offset if mark.opens else mark.offset + 1 - length
            yield Fault(subject.spans(start, start + length), comment, key=(before[-20:], after[:20]))


def _unmatched(subject: Subject) -> list[_Mark]:
    marks = subject.data.translate(None, _NOT_MARKS)
    for pair in _PAIRS * 2:
        marks = marks.replace(pair, b"")
    doubtful = [number for number, left in enumerate(marks.split(b"\n")) if left]
    if not doubtful:
        return []
    starts = [0, *accumulate([len(paragraph) + 1 for paragraph in subject.data.split(b"\n")])]
    extra = _PAGE_BREAK if subject.document.format == "pdf" else 0
    unmatched: list[_Mark] = []
    waiting: dict[str, list[_Mark]] = {kind: [] for kind in _REACH}
    for number in doubtful:
        for mark in _marks(subject, starts[number], starts[number + 1], number):
            stack = waiting[mark.kind]
            is_long = stack and mark.kind == '"' and stack[-1].offset == starts[stack[-1].paragraph]
            reach = _REACH[mark.kind] + extra + (_LONG_QUOTATION if is_long else 0)
            near = bool(stack) and number - stack[-1].paragraph <= reach
            is_item = mark.kind == "(" and not mark.opens and _ITEM.search(subject.before(mark.offset, 10))
            is_label = is_item and mark.offset - starts[number] < 6  # "a)" closes nothing from before it
            if mark.opens:
                if near and mark.kind == '"' and mark.offset == starts[number]:
                    stack.pop()  # each paragraph of a long quotation opens it again
                stack.append(mark)
            elif near and not (is_label and stack[-1].paragraph < number):
                stack.pop()
            elif not is_item:
                unmatched.append(mark)
    return sorted(unmatched + [mark for stack in waiting.values() for mark in stack])


def _marks(subject: Subject, start: int, end: int, paragraph: int) -> Iterator[_Mark]:
    text, quoting = subject.text, False
    for match in _MARK.finditer(text, start, end):
        offset, mark = match.start(), match[0]
        if mark in "()[]":
            if _NO_BRACKET.match(text, max(offset - 1, 0)):
                continue
            yield _Mark(offset, "(" if mark in "()" else "[", mark in "([", paragraph)
            continue
        # Which mark opens differs between languages and typists, but the spaces around it do not.
        before, after = text[offset - 1] if offset > start else " ", text[offset + 1]
        if (before.isdigit() or (before.isspace() and after.isspace() and mark != "«")) and not quoting:
            continue  # inches, or a ditto mark
        free_before, free_after = before in " \t([/—–-'", after in " \t\n.,;:!?)]/—–-'"
        quoting = free_before if free_before != free_after else not quoting
        yield _Mark(offset, '"', quoting, paragraph)
