"""The `match` step: a comment on every occurrence of a pattern."""

import re
from collections.abc import Iterator

from apostil.pipelines.document import Document
from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.finding import Finding
from apostil.pipelines.steps.capitals import cased_in_context
from apostil.pipelines.steps.concealed import on_concealed
from apostil.pipelines.steps.config import Match
from apostil.pipelines.steps.joined import JoinedText
from apostil.pipelines.steps.live import LiveText
from apostil.pipelines.steps.patterns import BadPattern, Groups, Pattern

_GROUP = re.compile(r"\\(\d)|\\g<(\w+)>|\\\\")
_DISCREET = "A wording rule applies to these words."


def mistakes(step: Match) -> Iterator[tuple[str, str]]:
    """Yields the field and the mistake for each thing that is wrong with a rule."""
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


class Matcher:
    """Runs `match` steps on a document's live text."""

    def __init__(self, document: Document[object]) -> None:
        self._live = LiveText(document)
        blocks = enumerate(document.blocks)
        self._joined = JoinedText(self._live.document, [n for n, block in blocks if block.text])

    def findings(self, step: Match) -> Iterator[Finding]:
        """Yields a finding for each match of the rule."""
        live, pattern = self._live, _pattern(step)
        for groups in pattern.matches(self._joined.text):
            if not (spans := self._joined.spans(*groups[0])):
                continue
            finding = Finding(step.comment, "", live.spans(spans), step.name, step.severity)
            if step.replacement is not None:
                finding.replacement = self._replacement(step, step.replacement, pattern, groups)
            if live.is_marked(spans):
                finding.quote = live.quote(spans)
            if on_concealed(live.original, spans):
                # A rule's comment often names the very words that it is about.
                named = self._words(*groups[0]).strip().casefold() in step.comment.casefold()
                finding.discreet = _DISCREET if named else step.comment
            yield finding

    def _replacement(self, step: Match, template: str, pattern: Pattern, groups: Groups) -> str:
        def group(reference: re.Match[str]) -> str:
            return self._words(*groups[_group(pattern, reference)]) if reference.lastindex else "\\"

        new = _GROUP.sub(group, template)
        if step.ignore_case and template.islower() and new.casefold() != self._words(*groups[0]).casefold():
            return cased_in_context(self._joined.text, *groups[0], new, step.pattern)
        return new

    def _words(self, start: int, end: int) -> str:
        """Returns the words of a group, on one line."""
        words = self._live.quote(self._joined.spans(start, end)) if start < end else ""
        return words.replace(SOFT_HYPHEN + "\n", "").replace(SOFT_HYPHEN, "").replace("\n", " ")


def _pattern(step: Match) -> Pattern:
    return Pattern(
        step.pattern, ignore_case=step.ignore_case, by_paragraph=True, whole_words=step.whole_words
    )


def _group(pattern: Pattern, reference: re.Match[str]) -> int:
    name = reference[1] or reference[2]
    return int(name[:9]) if name.isdecimal() else pattern.names.get(name, pattern.groups + 1)
