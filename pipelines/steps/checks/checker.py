"""Runs checks on a document, and makes one finding of each mistake however often it occurs."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from apostil.pipelines.document import Document
from apostil.pipelines.finding import Finding, Repeat
from apostil.pipelines.steps import concealed
from apostil.pipelines.steps.checks import Check
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.functions import function_of
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.live import SEPARATOR

_MAX_PLACES_NAMED = 5


class Checker:
    """Runs checks on one document. They share what they work out about it."""

    def __init__(self, document: Document[object], accept_words: Sequence[str]) -> None:
        self._document, self._accept_words = document, accept_words
        self._whole = CheckContext(document, accept_words)
        self._reported_cells: set[int] = set()

    def findings(self, check: Check) -> Iterator[Finding]:
        """Yields the findings on visible text, then those on concealed text. No finding is on both."""
        run = function_of(check)
        hits = list(run(self._whole))
        if check.scope == "workbooks":  # one fault in a cell can fail several checks
            hits = [hit for hit in hits if hit.spans[0].block not in self._reported_cells]
            self._reported_cells.update(hit.spans[0].block for hit in hits)
        hidden = [hit for hit in hits if self._is_concealed(hit)]
        visible = [hit for hit in hits if not self._is_concealed(hit)]
        if visible and check.reads != "structure" and self._visible:
            # A comment may cite other places, so it must come from a run that never saw the concealed text.
            visible = list(run(self._visible))
        for group in _grouped(visible):
            yield self._finding(check, group)
        for group in _grouped(hidden):
            finding = self._finding(check, group)
            finding.discreet = check.discreet
            yield finding

    @cached_property
    def _visible(self) -> CheckContext | None:
        """The document without its concealed text; None if it has none."""
        if not any(block.concealed for block in self._document.blocks):
            return None
        return CheckContext(concealed.blanked(self._document, include=()), self._accept_words)

    def _is_concealed(self, hit: CheckHit) -> bool:
        return concealed.on_concealed(self._document, hit.spans)

    def _finding(self, check: Check, hits: list[CheckHit]) -> Finding:
        if check.reads != "structure":
            hits = list(map(self._in_original, hits))
        first, *others = sorted(hits, key=lambda hit: hit.replacement is None)
        return Finding(
            first.comment + self._recurrence(first, others),
            spans=first.spans,
            rule=check.name,
            severity=check.severity,
            replacement=first.replacement,
            repeats=[Repeat(f.spans, f.replacement) for f in others if f.replacement is not None],
        )

    def _in_original(self, hit: CheckHit) -> CheckHit:
        """Returns the hit with its spans in the original text.

        It loses its correction if the words have something struck, raised or lowered in them.
        """
        live = self._whole.live
        replacement = None if live.is_marked(hit.spans) else hit.replacement
        return CheckHit(live.spans(hit.spans), hit.comment.replace(SEPARATOR, ""), replacement)

    def _recurrence(self, first: CheckHit, others: list[CheckHit]) -> str:
        if not others:
            return ""
        blocks, count = self._document.blocks, f" This occurs {len(others) + 1:,} times"
        here, *places = dict.fromkeys(blocks[hit.spans[0].block].location for hit in [first, *others])
        if not (named := places[:_MAX_PLACES_NAMED]):
            return f"{count} in {here}."
        listed = ("; " if any("," in place for place in named) else ", ").join(named)
        return f"{count}; see also {listed}{' and elsewhere' if len(places) > len(named) else ''}."


def _grouped(hits: list[CheckHit]) -> list[list[CheckHit]]:
    groups: dict[Hashable, list[CheckHit]] = {}
    for hit in hits:
        groups.setdefault(hit.comment if hit.key is None else hit.key, []).append(hit)
    return list(groups.values())
