"""Runs checks on a document, and makes one finding of each fault however often it occurs."""

import importlib
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from apostil.pipelines.document import Document
from apostil.pipelines.finding import Finding, Repeat
from apostil.pipelines.steps import concealed
from apostil.pipelines.steps.checks import Check
from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.subject import Subject
from apostil.pipelines.steps.live import SEPARATOR

_PLACES_NAMED = 5


class Checker:
    def __init__(self, document: Document[object], accept_words: Sequence[str]) -> None:
        self._document, self._accept_words = document, accept_words
        self._whole = Subject(document, accept_words)

    def findings(self, check: Check) -> Iterator[Finding]:
        """Yields the findings on visible text, then those on concealed text. No finding is on both."""
        faults = _faults(check, self._whole)
        hidden = [fault for fault in faults if self._is_concealed(fault)]
        visible = [fault for fault in faults if not self._is_concealed(fault)]
        if visible and check.reads_wording and self._visible:
            # A comment may cite other places, so it must come from a run that never saw the concealed text.
            visible = _faults(check, self._visible)
        for group in _grouped(visible):
            yield self._finding(check, group)
        for group in _grouped(hidden):
            finding = self._finding(check, group)
            finding.discreet = check.discreet
            yield finding

    @cached_property
    def _visible(self) -> Subject | None:
        """The document without its concealed text; None if it has none."""
        if not any(block.concealed for block in self._document.blocks):
            return None
        return Subject(concealed.blanked(self._document, include=()), self._accept_words)

    def _is_concealed(self, fault: Fault) -> bool:
        return concealed.on_concealed(self._document, fault.spans)

    def _finding(self, check: Check, faults: list[Fault]) -> Finding:
        if check.reads_wording:
            faults = list(map(self._in_original, faults))
        first, *others = sorted(faults, key=lambda fault: fault.replacement is None)
        return Finding(
            first.comment + self._recurrence(first, others),
            spans=first.spans,
            rule=check.name,
            severity=check.severity,
            replacement=first.replacement,
            repeats=[Repeat(f.spans, f.replacement) for f in others if f.replacement is not None],
        )

    def _in_original(self, fault: Fault) -> Fault:
        """No correction is certain for words with something struck, raised or lowered in them."""
        live = self._whole.live
        replacement = None if live.is_marked(fault.spans) else fault.replacement
        return Fault(live.spans(fault.spans), fault.comment.replace(SEPARATOR, ""), replacement)

    def _recurrence(self, first: Fault, others: list[Fault]) -> str:
        if not others:
            return ""
        blocks, count = self._document.blocks, f" This occurs {len(others) + 1:,} times"
        here, *places = dict.fromkeys(blocks[fault.spans[0].block].location for fault in [first, *others])
        if not (named := places[:_PLACES_NAMED]):
            return f"{count} in {here}."
        listed = ("; " if any("," in place for place in named) else ", ").join(named)
        return f"{count}; see also {listed}{' and elsewhere' if len(places) > len(named) else ''}."


def _faults(check: Check, subject: Subject) -> list[Fault]:
    module = importlib.import_module(f"apostil.pipelines.steps.checks.{check.module}")
    return list(getattr(module, check.name.replace("-", "_"))(subject))


def _grouped(faults: list[Fault]) -> list[list[Fault]]:
    groups: dict[Hashable, list[Fault]] = {}
    for fault in faults:
        groups.setdefault(fault.comment if fault.key is None else fault.key, []).append(fault)
    return list(groups.values())
