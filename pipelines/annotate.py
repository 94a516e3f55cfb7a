"""Puts findings into a copy of their document, and reports what became of each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Document, Span, block_id
from apostil.pipelines.document.changes import Outcome, Replace
from apostil.pipelines.document.words import cuts_word_in
from apostil.pipelines.finding import Annotation, Finding

if TYPE_CHECKING:
    from apostil.pipelines.placement import Placement


@dataclass(frozen=True)
class Annotated:
    data: bytes
    annotations: list[Annotation]  # in the order of the findings
    warnings: list[str]


def annotate(document: Document[Any], findings: Sequence[Finding], author: str) -> Annotated:
    """Returns a copy of the document with the findings as comments and tracked changes."""
    from apostil.pipelines.placement import place  # with its fuzzy matching, too slow to load for `--help`

    placements = place(
        document, findings, repeats=Replace in formats.implementation(document.format).CAPABILITIES.tracked
    )
    copy = apply(document, [change for placement in placements for change in placement.changes], author)
    outcomes = iter(copy.outcomes)
    annotations = [
        _annotation(document, finding, placement, [next(outcomes) for _ in placement.changes])
        for finding, placement in zip(findings, placements, strict=True)
    ]
    return Annotated(copy.data, annotations, [*document.warnings, *copy.warnings, *_warnings(annotations)])


def _annotation(
    document: Document[object], finding: Finding, placement: "Placement", outcomes: list[Outcome]
) -> Annotation:
    spans, outcome = placement.spans, placement.outcome(outcomes)
    written = outcome.kind not in {"not_found", "ambiguous", "refused"}
    return Annotation(
        quote=finding.quote or document.words(spans).replace("\u00ad", ""),
        comment=finding.comment,
        severity=finding.severity,
        rule=finding.rule,
        location=placement.location or "start of the document",
        block=block_id(spans[0].block) if spans else None,
        placed=written,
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


def _warnings(annotations: list[Annotation]) -> list[str]:
    counts, total = Counter(annotation.outcome for annotation in annotations), len(annotations)
    warnings = []
    if lost := counts["not_found"]:
        warnings.append(
            f"{lost} of {total} quotes are not in the document, so their comments are at its start. "
            "Copy quotes exactly from the text view."
        )
    if unwritten := counts["ambiguous"] + counts["refused"]:
        warnings.append(f"{unwritten} of {total} findings were not written. Each says why, in `reason`.")
    return warnings
