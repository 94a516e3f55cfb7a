"""The `match` step: a comment on every occurrence of a pattern."""

import re
from collections.abc import Iterator

from apostil.pipelines.definition import Match
from apostil.pipelines.document import Document
from apostil.pipelines.finding import Finding
from apostil.pipelines.folding import SOFT_HYPHEN
from apostil.pipelines.steps.joined import LINE_BREAK, Joined
from apostil.pipelines.steps.patterns import BadPattern, Groups, Pattern

_GROUP = re.compile(r"\\(\d)|\\g<(\w+)>|\\\\")


def mistakes(step: Match) -> Iterator[tuple[str, str]]:
    try:
        pattern = _pattern(step)
    except BadPattern as error:
        yield "pattern", str(error)
        return
    if pattern.matches_nothing():
        yield "pattern", "matches even where there is no text. Make some part of it required."
    for reference in _GROUP.finditer(step.replacement or ""):
        if reference.lastindex and _group(pattern, reference) > pattern.groups:
            yield "replacement", f"uses {reference[0]}, but the pattern has no such group"


def searchable(document: Document[object]) -> Joined:
    return Joined(document, [n for n, block in enumerate(document.blocks) if block.story != "comment"])


def findings(joined: Joined, step: Match) -> Iterator[Finding]:
    pattern = _pattern(step)
    for groups in pattern.matches(joined.text):
        if spans := joined.spans(*groups[0]):
            replacement = _replacement(step, pattern, joined.text, groups)
            yield Finding(step.comment, "", spans, step.name, step.severity, replacement)


def _pattern(step: Match) -> Pattern:
    return Pattern(step.pattern, ignore_case=step.ignore_case, by_paragraph=True)


def _group(pattern: Pattern, reference: re.Match[str]) -> int:
    name = reference[1] or reference[2]
    return int(name[:9]) if name.isdecimal() else pattern.names.get(name, pattern.groups + 1)


def _replacement(step: Match, pattern: Pattern, text: str, groups: Groups) -> str | None:
    if step.replacement is None:
        return None
    words = [
        text[a:b].replace(SOFT_HYPHEN + LINE_BREAK, "").replace(SOFT_HYPHEN, "").replace(LINE_BREAK, " ")
        for a, b in groups
    ]
    new = _GROUP.sub(
        lambda group: words[_group(pattern, group)] if group.lastindex else "\\", step.replacement
    )
    if step.ignore_case and step.replacement.islower() and new.casefold() != words[0].casefold():
        return cased_like(words[0], new)
    return new


def cased_like(old: str, new: str) -> str:
    """`new` with the capitals of the words that it replaces."""
    if old.isupper() and len(old) > 1:
        return new.upper()
    if old.istitle() and " " in old:
        return " ".join(word[:1].upper() + word[1:] for word in new.split(" "))
    return new[:1].upper() + new[1:] if old[:1].isupper() else new
