"""Unmatched brackets and quotation marks."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.languages import FUNCTION_WORDS

_SIGNS = '()[]"“”„«»'
_SIGN = re.compile(f"[{re.escape(_SIGNS)}]")
_NOT_SIGNS = bytes(set(range(256)) - set(f"{_SIGNS}\n".encode("cp1252")))
_PAIRS = [pair.encode("cp1252") for pair in ("()", "[]", "„“", "“”", "«»", '""')]
_ITEM = re.compile(
    r"(?:^|[\s,;:/()§])(?:\d{1,2}(?:[.-]\d+)*(?:\.[a-z])?|[A-Za-z]|[ivxIVX]{1,4})\.?$|[:;]-?$|\*$"
)
_FORMULA = re.compile(
    r"[={}<>|\\^_×α-ω←-⋿]|[A-Za-z]\((?!s\))| \( \w\b|://|,,|\[\d+(?:\.\d| ?%)(?![^\[]*\])"
    r"|[\[(\]]-?\w{1,3}[,;] ?-?\w{1,3}[)\[\]]"  # an interval
)
_NO_BRACKET = re.compile(r"""[:;]\(\s|["'‘“][()\[\]]["'”]""")  # a smiley, or the mark itself in quotes
_REACH = {"(": 3, "[": 40, '"': 3}  # paragraphs: square brackets put whole clauses in doubt
_LONG_QUOTATION = 20  # more paragraphs, for one that begins with its first
_PAGE_BREAK = 12  # paragraphs of footnotes, footers and headers between the halves of one in a PDF


class _Bracket(NamedTuple):
    """A bracket or a quotation mark."""

    offset: int
    kind: str  # a key of _REACH
    opens: bool
    paragraph: int


def brackets(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each bracket or quotation mark in prose that has no partner."""
    for bracket in _unmatched(context):
        before, after = context.before(bracket.offset, 120), context.after(bracket.offset, 120)
        words = context.letters[bracket.offset - len(before) : bracket.offset + len(after)].split()
        is_prose = (
            len(words) >= 4
            and not FUNCTION_WORDS.isdisjoint(words)
            and not _FORMULA.search(before[-24:] + after[:24])
        )
        closed_by_apostrophes = bracket.kind == '"' and bracket.opens and "''" in after
        is_a_brace = (
            bracket.kind == "(" and not bracket.opens and not before[-1:].strip()
        )  # of a signature block
        if (
            is_prose
            and not is_a_brace
            and not closed_by_apostrophes
            and context.language(bracket.offset) != "other"
        ):
            name = "quotation mark" if bracket.kind == '"' else "bracket"
            comment = (
                f"This {name} is never closed." if bracket.opens else f"This closing {name} was never opened."
            )
            # A comment on one character is hard to see, so it takes the next word along.
            word = re.match(r". ?\S{0,30}", after if bracket.opens else after[0] + before[::-1])
            length = len(word[0]) if word else 1
            start = bracket.offset if bracket.opens else bracket.offset + 1 - length
            yield CheckHit(context.spans(start, start + length), comment, key=(before[-20:], after[:20]))


def _unmatched(context: CheckContext) -> list[_Bracket]:
    signs = context.data.translate(None, _NOT_SIGNS)
    for pair in _PAIRS * 2:
        signs = signs.replace(pair, b"")
    doubtful = [number for number, left in enumerate(signs.split(b"\n")) if left]
    if not doubtful:
        return []
    starts = [0, *accumulate([len(paragraph) + 1 for paragraph in context.data.split(b"\n")])]
    extra = _PAGE_BREAK if context.document.format == "pdf" else 0
    unmatched: list[_Bracket] = []
    waiting: dict[str, list[_Bracket]] = {kind: [] for kind in _REACH}
    for number in doubtful:
        for bracket in _brackets_in(context, starts[number], starts[number + 1], number):
            stack = waiting[bracket.kind]
            is_long = stack and bracket.kind == '"' and stack[-1].offset == starts[stack[-1].paragraph]
            reach = _REACH[bracket.kind] + extra + (_LONG_QUOTATION if is_long else 0)
            near = bool(stack) and number - stack[-1].paragraph <= reach
            is_item = (
                bracket.kind == "(" and not bracket.opens and _ITEM.search(context.before(bracket.offset, 10))
            )
            is_label = is_item and bracket.offset - starts[number] < 6  # "a)" closes nothing from before it
            if bracket.opens:
                if near and bracket.kind == '"' and bracket.offset == starts[number]:
                    stack.pop()  # each paragraph of a long quotation opens it again
                stack.append(bracket)
            elif near and not (is_label and stack[-1].paragraph < number):
                stack.pop()
            elif not is_item:
                unmatched.append(bracket)
    return sorted(unmatched + [bracket for stack in waiting.values() for bracket in stack])


def _brackets_in(context: CheckContext, start: int, end: int, paragraph: int) -> Iterator[_Bracket]:
    text, quoting = context.text, False
    for match in _SIGN.finditer(text, start, end):
        offset, bracket = match.start(), match[0]
        if bracket in "()[]":
            if _NO_BRACKET.match(text, max(offset - 1, 0)):
                continue
            yield _Bracket(offset, "(" if bracket in "()" else "[", bracket in "([", paragraph)
            continue
        # Which mark opens differs between languages and typists, but the spaces around it do not.
        before, after = text[offset - 1] if offset > start else " ", text[offset + 1]
        if (before.isdigit() or (before.isspace() and after.isspace() and bracket != "«")) and not quoting:
            continue  # inches, or a ditto mark
        if before.isalpha() and after in "sS" and not quoting:
            continue  # typed for an apostrophe
        free_before, free_after = before in " \t([/—–-'", after in " \t\n.,;:!?)]/—–-'"
        quoting = free_before if free_before != free_after else not quoting
        yield _Bracket(offset, '"', quoting, paragraph)
