"""Runs a document pipeline: read, find, change, write.

Without a model that is one call to the executor. With one, the document is read a first time for the
prompts, so that no parser is held while the model answers.
"""

import heapq
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import Any, NamedTuple

from apostil.pipelines import formats, limits, names, ocr
from apostil.pipelines.annotate import Annotated, annotate, listed
from apostil.pipelines.apply import apply
from apostil.pipelines.cleaning import clean
from apostil.pipelines.comparing import compare
from apostil.pipelines.document import Document, Progress, Span
from apostil.pipelines.document.changes import Reject
from apostil.pipelines.finding import SEVERITIES, Finding
from apostil.pipelines.formats.protocol import SIGNATURE_HOLDS, SIGNATURE_VOID, STILL_INSIDE
from apostil.pipelines.llm import Model, TokenUsage
from apostil.pipelines.runners import artefacts, inputs, summary
from apostil.pipelines.runners.executor import ASKING, FINISHING, READING, WHOLE, Executor, part_of
from apostil.pipelines.runners.interface import RunInput, RunOptions, RunResult
from apostil.pipelines.runners.reports import DocumentReport, ModelFindings
from apostil.pipelines.steps import omission
from apostil.pipelines.steps.review import asking
from apostil.pipelines.steps.review.answers import ReviewAnswers
from apostil.pipelines.views.differences import DifferenceEntry

_READ, _CHECKED = 0.6, 0.85  # of the last call to the executor
_ONLY_LISTED = "A clean copy gets none of the pipeline's findings."
_NOT_IN_COMPARISON = "A compared copy gets none of the pipeline's findings."
_OUTDATED_BY_CLEANING = (SIGNATURE_HOLDS, SIGNATURE_VOID, STILL_INSIDE, "The document has pending")
_UNUSED = "This pipeline has no model step, so the instructions and supporting documents were not used."
_NOT_ASKED = "With `omit` no model was asked, so the instructions and supporting documents were not used."
_NOT_RUN = "The step “{}” did not run in the earlier job, and with `omit` the model is not asked again."


class _Found(NamedTuple):
    """What the pipeline's steps have to say."""

    findings: list[Finding]  # in the document's order
    gaps: list[str]  # what was not checked or not reported, which the summary repeats
    warnings: list[str]
    incomplete: bool  # a model left parts unreviewed


async def run(run_input: RunInput, executor: Executor, model: Model | None, usage: TokenUsage) -> RunResult:
    """Runs the pipeline's steps, and writes the copy and the report."""
    definition = omission.steps_left(run_input.definition, run_input.options.omit)
    run_input = replace(run_input, definition=definition)
    if run_input.model_findings or not definition.reviews:
        return await executor.execute("reviewing", WHOLE, _run_without_model, run_input)
    definition.check_model(model is not None)
    assert model
    prepared = await executor.execute("reading", READING, _prepare_review, run_input)
    progress = executor.progress("reviewing", ASKING)
    answers = await asking.ask(prepared, run_input.options.instructions, model, usage, progress)
    return await executor.execute("writing", FINISHING, _finish_review, run_input, answers)


def _run_without_model(progress: Progress, run_input: RunInput) -> RunResult:
    # A clean or compared copy may be read back, and a scan's pages need no second OCR for that.
    with ocr.remembering(run_input.folder) if run_input.options.clean or run_input.earlier else nullcontext():
        document = inputs.read_document(part_of(progress, 0, _READ), run_input)
        return _find_and_write(progress, run_input, document, _reviewed_earlier(run_input))


def _reviewed_earlier(run_input: RunInput) -> ModelFindings:
    """Returns what an earlier run's model found for the steps that are left; nothing if there was none."""
    wanted, options = [review.name for review in run_input.definition.reviews], run_input.options
    found = ModelFindings([], [], [], incomplete=False)
    if run_input.model_findings and wanted:
        found = artefacts.read_model_findings(run_input.model_findings)
        found.warnings += [_NOT_RUN.format(rule) for rule in wanted if rule not in found.rules]
    if options.instructions or run_input.supporting:
        found.warnings.append(_NOT_ASKED if options.omit or wanted else _UNUSED)
    return found


def _prepare_review(progress: Progress, run_input: RunInput) -> list[asking.PreparedReview]:
    with ocr.remembering(run_input.folder):
        document = inputs.read_document(progress, run_input)
    return asking.prepare(document, run_input.definition.reviews, inputs.supporting_files(run_input))


def _finish_review(progress: Progress, run_input: RunInput, answers: ReviewAnswers) -> RunResult:
    from apostil.pipelines.steps.review import placing

    with ocr.remembering(run_input.folder):
        document = inputs.read_document(part_of(progress, 0, _READ), run_input)
        rules = [review.name for review in run_input.definition.reviews]
        reviewed = ModelFindings(rules, *placing.findings(document, answers), answers.incomplete)
        kept = artefacts.write_model_findings(run_input.folder, reviewed)
        return _find_and_write(progress, run_input, document, reviewed).adding(kept)


def _find_and_write(
    progress: Progress, run_input: RunInput, document: Document[Any], reviewed: ModelFindings
) -> RunResult:
    """Runs the steps on the document, makes the changes, and writes the artefacts."""
    folder, filename = run_input.folder, run_input.document.filename
    found = _find(part_of(progress, _READ, _CHECKED), run_input, document, reviewed)
    progress(_CHECKED)
    if run_input.earlier:
        kind, (data, report, differences) = "compared", _compare(run_input, document, found)
    else:
        kind, write = ("clean", _clean) if run_input.options.clean else ("annotated", _annotate)
        (data, report), differences = write(run_input, document, found), None
    made = (
        artefacts.write_copy(folder, data, names.copy_name(filename, kind, document.extension)),
        *artefacts.write_document(folder, document, filename, differences, seldom_read=run_input.seldom_read),
        artefacts.write_report(folder, report),
    )
    return RunResult(document.format, document.pages, made)


def _annotate(run_input: RunInput, document: Document[Any], found: _Found) -> tuple[bytes, DocumentReport]:
    """Returns the copy with the caller's edits and all findings, and its report."""
    definition = run_input.definition
    copy = _with_own(run_input, document, found.findings)
    said = summary.summarise(
        copy.annotations,
        copy.edits,
        found.gaps,
        has_steps=bool(definition.steps),
        warned=bool(document.warnings),
        incomplete=found.incomplete,
        omitting=bool(run_input.options.omit),
    )
    warnings = [*found.gaps, *copy.warnings, *found.warnings]
    if definition.runs_check("hidden-content"):
        warnings += summary.before_sending(len(document.comments), named=formats.names_anyone(document))
    return copy.data, DocumentReport(said, warnings, copy.annotations, copy.edits)


def _clean(run_input: RunInput, document: Document[Any], found: _Found) -> tuple[bytes, DocumentReport]:
    """Returns the copy that is cleaned after the caller's edits, and its report, which lists the findings."""
    options = run_input.options.clean
    assert options
    edited = _with_own(run_input, document, ())
    findings = listed(document, found.findings, _ONLY_LISTED)
    current = formats.read(edited.data) if edited.edits or edited.annotations else document
    copy = clean(current, options.changes, options.comments, options.hidden)
    said = summary.summarise_cleaning(
        copy, edited.annotations, edited.edits, findings, found.gaps, rejecting=options.changes == "reject"
    )
    written = [warning for warning in edited.warnings if not warning.startswith(_OUTDATED_BY_CLEANING)]
    written += summary.undone_by_cleaning(
        [one.outcome for one in edited.edits] + [one.outcome for one in edited.annotations], options
    )
    warnings = [*found.gaps, *written, *copy.warnings, *found.warnings]
    annotations = [*edited.annotations, *findings]
    return copy.data, DocumentReport(said, warnings, annotations, edited.edits, copy.removed, copy.remaining)


def _compare(
    run_input: RunInput, document: Document[Any], found: _Found
) -> tuple[bytes, DocumentReport, list[DifferenceEntry]]:
    """Returns the compared copy, its report, which lists the findings, and the differences."""
    own = _with_own(run_input, document, ())
    copy = compare(
        inputs.read_earlier(run_input),
        formats.read(own.data) if own.annotations else document,
        _author(run_input),
    )
    findings = listed(document, found.findings, _NOT_IN_COMPARISON)
    said = summary.summarise_comparison(copy.summary, own.annotations, findings, found.gaps)
    written = [warning for warning in own.warnings if warning not in (*document.warnings, *copy.warnings)]
    warnings = [*found.gaps, *copy.warnings, *written, *found.warnings]
    return copy.data, DocumentReport(said, warnings, [*own.annotations, *findings]), copy.differences


def _author(run_input: RunInput) -> str:
    return run_input.options.author or run_input.definition.author


def _with_own(run_input: RunInput, document: Document[Any], proposals: Sequence[Finding]) -> Annotated:
    """Returns the copy with the caller's annotations and edits, and with these findings of the pipeline."""
    options, author = run_input.options, _author(run_input)
    copy = annotate(
        document, options.annotations, author, edits=options.edits, track=options.track, proposals=proposals
    )
    if (
        document.format in {"docx", "odt"}
        and _may_renumber(options)
        and any(b.label for b in document.blocks)
    ):
        from apostil.pipelines.steps.checks.renumbering import stale_references

        # A rejection may bring back the numbers that the references were written for.
        rejecting = document.revisions and any(edit.action == "reject" for edit in options.edits)
        read_oldest = partial(_with_all_rejected, document) if rejecting else None
        copy.warnings.extend(stale_references(document, partial(formats.read, copy.data), read_oldest))
    return copy


def _with_all_rejected(document: Document[Any]) -> Document[Any]:
    return formats.read(apply(document, [Reject(tuple(one.id for one in document.revisions))]).data)


def _may_renumber(options: RunOptions) -> bool:
    """Returns whether the caller asks for anything that can add or remove a paragraph."""
    replacing = (one for one in options.annotations if one.replacement is not None)
    return any(edit.action in {"insert", "delete", "reject"} for edit in options.edits) or any(
        not one.quote or "\n" in f"{one.quote}{one.replacement}" for one in replacing
    )


def _find(
    progress: Progress, run_input: RunInput, document: Document[object], reviewed: ModelFindings
) -> _Found:
    """Returns the findings of the model and of the local steps, but for those that the caller omits."""
    definition, options = run_input.definition, run_input.options
    findings: Iterable[Finding] = reviewed.findings
    foreign_share = 0.0
    if any(not step.review for step in definition.steps):
        from apostil.pipelines.steps import local

        foreign_share = local.unchecked_share(document, definition)
        findings = chain(findings, local.findings(document, definition, progress))
    omitting = omission.Omission(options.omit)
    findings = omitting.kept(findings)
    if options.clean:  # `removed` and `remaining` say what these would
        findings = (one for one in findings if one.rule not in {"pending-revisions", "hidden-content"})
    elif any(edit.action in {"accept", "reject"} for edit in options.edits):  # its count would be out of date
        findings = (finding for finding in findings if finding.rule != "pending-revisions")
    kept, dropped = _gravest(findings, limits.ANNOTATIONS - len(options.annotations))
    has_steps = bool(definition.steps)
    gaps = summary.gaps(document, has_steps=has_steps, foreign_share=foreign_share, dropped=dropped)
    return _Found(kept, gaps, [*reviewed.warnings, *omitting.warnings()], reviewed.incomplete)


def _gravest(findings: Iterable[Finding], room: int) -> tuple[list[Finding], int]:
    """Returns the gravest that there is room for, in the document's order, and how many are left over."""
    counter = count()
    counted = (finding for finding, _ in zip(findings, counter, strict=False))
    # Asking for one more makes `nsmallest` go through them all, even where there is no room.
    gravest = heapq.nsmallest(room + 1, counted, key=lambda f: (SEVERITIES.index(f.severity), _position(f)))
    kept = gravest[:room]
    return sorted(kept, key=_position), next(counter) - len(kept)


def _position(finding: Finding) -> list[Span]:
    return list(finding.spans[:1])
