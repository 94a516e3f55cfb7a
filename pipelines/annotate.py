"""Puts findings and edits into a copy of their document, and reports what became of each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Document, Span, block_id
from apostil.pipelines.document.changes import Change, Delete, Outcome, Replace
from apostil.pipelines.document.conflicts import Claims
from apostil.pipelines.document.words import cuts_word_in
from apostil.pipelines.edit_request import EditRequest, EditResult
from apostil.pipelines.finding import Annotation, Finding

if TYPE_CHECKING:
    from apostil.pipelines.placement import Placement

_OVERTAKEN = Outcome("refused", "Your own edits delete, replace or reject these words.")
_NOT_UNSEEN = "With `track: false` only your own changes are made. The comment suggests this one."
_UNWRITTEN = {"not_found", "ambiguous", "refused"}


@dataclass(frozen=True)
class Annotated:
    """A copy, and what it got for all that was asked."""

    data: bytes
    annotations: list[Annotation]  # in the order of the findings, and then of the proposals
    warnings: list[str]
    edits: list[EditResult] = field(default_factory=list)  # in the order of the edits


def annotate(
    document: Document[Any],
    findings: Sequence[Finding] = (),
    author: str = "Apostil",
    *,
    edits: Sequence[EditRequest] = (),
    track: bool = True,
    proposals: Sequence[Finding] = (),
) -> Annotated:
    """Returns a copy of the document with the findings as comments and tracked changes, and with the edits.

    Without `track`, insertions, deletions and replacements are made directly. `proposals` are findings that
    the caller has not seen, such as a check's: they give way to the others, and are never made directly.
    """
    # With their fuzzy matching these are too slow to load for `--help`.
    from apostil.pipelines.edits import place_edits
    from apostil.pipelines.placement import place

    placed_edits, everything = place_edits(document, edits), [*findings, *proposals]
    repeats = track and Replace in formats.implementation(document.format).CAPABILITIES.tracked
    placements = place(document, everything, repeats=repeats)
    changes = [change for one in placed_edits for change in one.changes]
    changes += [change for one in placements[: len(findings)] for change in one.changes]
    if proposals and (edits or not track):
        placements[len(findings) :] = _giving_way(document, changes, placements[len(findings) :], track)
    changes += [change for one in placements[len(findings) :] for change in one.changes]
    copy = apply(document, changes, author, track=track)
    outcomes = iter(copy.outcomes)
    results = [one.result([next(outcomes) for _ in one.changes]) for one in placed_edits]
    annotations = [
        _annotation(document, finding, placement, [next(outcomes) for _ in placement.changes], number)
        for number, (finding, placement) in enumerate(zip(everything, placements, strict=True), 1)
    ]
    warnings = [*document.warnings, *copy.warnings, *_warnings(annotations, results)]
    return Annotated(copy.data, annotations, warnings, results)


def listed(document: Document[object], findings: Sequence[Finding], reason: str) -> list[Annotation]:
    """Returns the findings as a result reports them, where none is to be written for this reason."""
    from apostil.pipelines.placement import place

    placements = (one._replace(known=Outcome("refused", reason)) for one in place(document, findings))
    return [
        _annotation(document, *pair, [], n)
        for n, pair in enumerate(zip(findings, placements, strict=True), 1)
    ]


def _giving_way(
    document: Document[object], own: Sequence[Change], proposed: Sequence["Placement"], track: bool
) -> list["Placement"]:
    """Returns the proposals without those on words that go, and with none that would be made unseen."""
    claims, capabilities = Claims(document), formats.implementation(document.format).CAPABILITIES
    possible = capabilities.tracked if track else capabilities.direct
    for index in claims.in_turn({n: change for n, change in enumerate(own) if type(change) in possible}):
        claims.claim(own[index])
    placements = []
    for placement in proposed:
        if placement.spans and all(map(claims.removes, placement.spans)):
            placement = placement._replace(changes=(), known=_OVERTAKEN)
        elif not track and any(isinstance(change, Replace | Delete) for change in placement.changes):
            suggestions = [_suggestion(placement, change) for change in placement.changes]
            placement = placement._replace(changes=suggestions, instead=Outcome("suggested", _NOT_UNSEEN))
        placements.append(placement)
    return placements


def _suggestion(placement: "Placement", change: Change) -> Change:
    if isinstance(change, Delete):
        change = Replace(tuple(placement.spans), "", (), change.comment)
    return change.as_suggestion() if isinstance(change, Replace) else change


def _annotation(
    document: Document[object], finding: Finding, placement: "Placement", outcomes: list[Outcome], number: int
) -> Annotation:
    """Returns what became of a finding. One with no id of its own, such as a caller's, goes by its number."""
    spans, outcome = placement.spans, placement.outcome(outcomes)
    return Annotation(
        id=finding.id or f"a{number}",
        quote=finding.quote or document.words(spans).replace("\u00ad", ""),
        comment=finding.comment,
        severity=finding.severity,
        rule=finding.rule,
        location=placement.location or "start of the document",
        block=block_id(spans[0].block) if spans else None,
        placed=outcome.kind not in _UNWRITTEN,
        outcome=outcome.kind,
        reason=outcome.reason or None,
        replacement=finding.replacement,
        occurrence=_occurrence(document, spans[0]) if len(spans) == 1 else 1,
        places=max(len(outcomes), 1),
        spans=tuple(spans),
    )


def _occurrence(document: Document[object], span: Span) -> int:
    """Returns which of its block's whole occurrences of these words the span is."""
    block = document.blocks[span.block]
    words = block.text[span.start : span.end]
    if not words or block.text.find(words) == span.start:
        return 1
    earlier = re.finditer(re.escape(words), block.text[: span.start])
    return 1 + sum(not any(cuts_word_in(block, edge) for edge in found.span()) for found in earlier)


def _warnings(annotations: list[Annotation], edits: list[EditResult]) -> list[str]:
    counts, total = Counter(annotation.outcome for annotation in annotations), len(annotations)
    warnings = []
    if lost := counts["not_found"]:
        warnings.append(
            f"{lost} of {total} quotes are not in the document, so their comments are at its start. "
            "Copy quotes exactly from the text view."
        )
    if unwritten := counts["ambiguous"] + counts["refused"]:
        warnings.append(f"{unwritten} of {total} findings were not written. Each says why, in `reason`.")
    if unmade := sum(edit.outcome in _UNWRITTEN for edit in edits):
        warnings.append(f"{unmade} of {len(edits)} edits were not made. Each says why, in `reason`.")
    return warnings
