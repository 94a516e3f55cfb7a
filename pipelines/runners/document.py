"""The last pass of a document pipeline: local steps, then the copy, its text and its report."""

import hashlib
import heapq
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any

import msgspec

from apostil.pipelines import formats, limits
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document import Document, Progress, Span, markdown
from apostil.pipelines.finding import SEVERITIES, Finding
from apostil.pipelines.runners import summary
from apostil.pipelines.runners.job import COPY, REPORT, TEXT, Assignment, Outcome

_READ, _CHECKED = 0.6, 0.85  # of a pass


def read(progress: Progress, assignment: Assignment) -> Document[Any]:
    data = assignment.document.path.read_bytes()
    return formats.read(data, lambda done: progress(done * _READ), spare_cores=assignment.spare_cores)


def deliver(
    progress: Progress,
    assignment: Assignment,
    document: Document[Any],
    found: Sequence[Finding] = (),
    warnings: Sequence[str] = (),
    *,
    incomplete: bool = False,
) -> Outcome:
    """`found`, with spans, and `warnings` come from the steps that ran outside this pass."""
    definition, folder = assignment.definition, assignment.folder
    (folder / TEXT).write_bytes(markdown.render(document).encode(errors="replace"))
    ours: Iterable[Finding] = found
    foreign_share = 0.0
    if any(not step.review for step in definition.steps):
        from apostil.pipelines.steps import local

        foreign_share = local.unchecked_share(document, definition)
        ours = chain(
            found,
            local.findings(document, definition, lambda done: progress(_READ + done * (_CHECKED - _READ))),
        )
    kept, dropped = _gravest(ours, limits.ANNOTATIONS - len(assignment.annotations))
    has_steps = bool(definition.steps)
    gaps = summary.gaps(document, has_steps=has_steps, foreign_share=foreign_share, dropped=dropped)
    progress(_CHECKED)
    copy = annotate(document, [*assignment.annotations, *kept], definition.author)
    (folder / COPY).write_bytes(copy.data)
    report = {
        "summary": summary.of(
            copy.annotations, gaps, has_steps=has_steps, warned=bool(document.warnings), incomplete=incomplete
        ),
        "warnings": [*gaps, *copy.warnings, *warnings],
        "annotations": copy.annotations,
    }
    (folder / REPORT).write_bytes(msgspec.json.encode(report))
    return Outcome(document.format, document.pages, hashlib.sha256(copy.data).hexdigest(), document.extension)


def _gravest(findings: Iterable[Finding], room: int) -> tuple[list[Finding], int]:
    """Returns the gravest that there is room for, in the document's order, and how many are left over."""
    counter = count()
    counted = (finding for finding, _ in zip(findings, counter, strict=False))
    kept = heapq.nsmallest(room + 1, counted, key=lambda f: (SEVERITIES.index(f.severity), _position(f)))[
        :room
    ]
    return sorted(kept, key=_position), next(counter) - len(kept)


def _position(finding: Finding) -> list[Span]:
    return list(finding.spans[:1])
