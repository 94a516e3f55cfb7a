"""The last pass of a document pipeline: local steps, then the copy, its text and its report."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from apostil.pipelines import formats, limits, markdown
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document import Document, Progress
from apostil.pipelines.finding import Annotation, Finding
from apostil.pipelines.job import COPY, REPORT, TEXT, Assignment, Outcome

_INCOMPLETE = " Parts of the document were not reviewed; see the warnings."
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
    ours = list(found)
    if any(not step.review for step in definition.steps):
        from apostil.pipelines.steps import local

        ours += local.findings(document, definition, lambda done: progress(_READ + done * (_CHECKED - _READ)))
    ours.sort(key=lambda finding: list(finding.spans[:1]))
    room = limits.ANNOTATIONS - len(assignment.annotations)
    if len(ours) > room:
        warnings = [
            *warnings,
            f"{len(ours) - room:,} findings past the limit of {limits.ANNOTATIONS:,} were not written.",
        ]
    progress(_CHECKED)
    copy = annotate(document, [*assignment.annotations, *ours[:room]], definition.author)
    (folder / COPY).write_bytes(copy.data)
    report = {
        "summary": _summary(copy.annotations) + (_INCOMPLETE if incomplete else ""),
        "warnings": [*copy.warnings, *warnings],
        "annotations": copy.annotations,
    }
    (folder / REPORT).write_bytes(msgspec.json.encode(report))
    return Outcome(document.format, document.pages, hashlib.sha256(copy.data).hexdigest(), document.extension)


def _summary(annotations: list[Annotation]) -> str:
    if not annotations:
        return "No findings. The copy is the same as the original."
    severities = Counter(annotation.severity for annotation in annotations)
    counts = ", ".join(
        f"{severities[name]} {name}" for name in ("error", "warning", "info") if severities[name]
    )
    unplaced = sum(not annotation.placed for annotation in annotations)
    noun = "finding" if len(annotations) == 1 else "findings"
    return f"{len(annotations):,} {noun} ({counts})" + (f"; {unplaced} not placed." if unplaced else ".")
