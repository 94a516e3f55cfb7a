"""Runs an extraction pipeline: read, find what needs no model, ask for the rest, verify.

A caller can stand in for the model. Its data is verified in the same way.
"""

import base64
from typing import Any, NamedTuple

from apostil.pipelines.document import Document, Progress
from apostil.pipelines.llm import Model, TokenUsage, ValidatedAnswer
from apostil.pipelines.runners import artefacts, inputs
from apostil.pipelines.runners.executor import ASKING, FINISHING, READING, Executor
from apostil.pipelines.runners.interface import REPORT, CallerExtraction, OnlyRead, RunInput, RunResult
from apostil.pipelines.steps import concealed
from apostil.pipelines.steps.config import ExtractionConfig
from apostil.pipelines.steps.extract import asking, known_fields, tree, verification
from apostil.pipelines.steps.extract.known_fields import KnownFields
from apostil.pipelines.steps.extract.results import ExtractionReport

_MAX_PICTURES = 10
_NO_EMBEDDED_DATA = "This document has no usable Factur-X or ZUGFeRD data. "
_NO_MODEL = (
    "Reading it needs a language model, and none is configured. An assistant can be the model: "
    'get_job_result(view="text") gives the text and the schema; then submit `extraction` and `sources` with '
    "this job as `source_job_id`. Or set APOSTIL_MODEL (anthropic:NAME or openai:NAME) on the server."
)


class _Unfinished(NamedTuple):
    """An extraction that waits for the model."""

    result: RunResult  # so far, without the report
    known: KnownFields
    prepared: asking.PreparedExtraction


async def run(run_input: RunInput, executor: Executor, model: Model | None, usage: TokenUsage) -> RunResult:
    """Extracts the data, and writes the report."""
    begun = await executor.execute("reading", READING, _begin, run_input, model is not None)
    if isinstance(begun, RunResult):
        if not begun.artefact(REPORT):
            raise OnlyRead(_NO_EMBEDDED_DATA * run_input.definition.invoice + _NO_MODEL, begun)
        return begun
    assert model is not None
    result, known, prepared = begun
    config, whole = run_input.definition, len(prepared.context.pieces) == 1

    async def validate(answer: Any) -> ValidatedAnswer:
        return await executor.call(_validate, lambda done: None, (config, answer, known, whole), {})

    progress = executor.progress("extracting", ASKING)
    answers = await asking.ask(
        prepared, config, run_input.options.instructions, validate, model, usage, progress
    )
    warnings = prepared.context.warnings
    return await executor.execute(
        "verifying", FINISHING, _finish, run_input, result, known, answers, warnings
    )


def _begin(progress: Progress, run_input: RunInput, has_model: bool) -> _Unfinished | RunResult:
    """Reads the document, and ends the run there if no model is asked. For want of one, it has no report."""
    config = run_input.definition
    schema = known_fields.schema_of(config)
    document = inputs.read_document(progress, run_input)
    made = artefacts.write_document(
        run_input.folder, document, run_input.document.filename, seldom_read=run_input.seldom_read
    )
    result, warnings = RunResult(document.format, document.pages, tuple(made)), list(document.warnings)
    known = known_fields.find(config, schema, document, run_input.document.path.read_bytes, warnings)
    left = [name for name in schema.fields if name not in known.fields]
    if claimed := run_input.options.extraction:
        return _with_report(run_input, result, _verified(config, document, known, claimed, warnings))
    if not has_model and not known.fields:
        return result
    if has_model and (left or not known.fields):
        if prepared := asking.prepare(config, schema, document, inputs.supporting_files(run_input), known):
            prepared.context.warnings[:0] = warnings
            prepared.context.pictures = _pictures(document) if config.send_images else []
            return _Unfinished(result, known, prepared)
        warnings.append("The document has no text.")
    elif left:
        warnings.append(f"No language model is configured, so these were not looked for: {', '.join(left)}.")
    return _with_report(run_input, result, verification.report(config, document, known, [], warnings))


def _verified(
    config: ExtractionConfig,
    document: Document[object],
    known: KnownFields,
    claimed: CallerExtraction,
    warnings: list[str],
) -> ExtractionReport:
    """Returns the report on a caller's data, as a model's answer on the whole document."""
    given = claimed.data if isinstance(claimed.data, dict) else {}
    if overruled := [n for n, found in known.fields.items() if given.get(n) not in (None, tree.plain(found))]:
        source = (
            "its embedded data or the pipeline's patterns" if known.embedded else "the pipeline's patterns"
        )
        warnings.append(
            f"For these, the document was read by {source}, and not by you: {', '.join(overruled)}."
        )
    comments = concealed.excerpt(document, config.include)[0].comments
    data = asking.ClaimedData(claimed.data, claimed.quotes)
    answer = asking.PieceAnswer(range(len(document.blocks)), comments, "the document", data, ())
    return verification.report(config, document, known, [answer], warnings)


def _pictures(document: Document[Any]) -> list[str]:
    """Returns the first scanned pages as JPEGs in base64."""
    from apostil.pipelines.formats.image import pictures  # loads Pillow and PDFium

    return [base64.b64encode(jpeg).decode() for jpeg in pictures(document, _MAX_PICTURES)]


def _validate(
    progress: Progress, config: ExtractionConfig, answer: Any, known: KnownFields, whole: bool
) -> ValidatedAnswer:
    """Validates an answer in a parser process, since a user's schema can take long."""
    return asking.validated(known_fields.schema_of(config), answer, known, whole=whole)


def _finish(
    progress: Progress,
    run_input: RunInput,
    result: RunResult,
    known: KnownFields,
    answers: list[asking.PieceAnswer],
    warnings: list[str],
) -> RunResult:
    """Verifies the model's answers against the stored document, which spares a scan a second OCR."""
    document = artefacts.read_document(run_input.folder)
    report = verification.report(run_input.definition, document, known, answers, warnings, progress)
    return _with_report(run_input, result, report)


def _with_report(run_input: RunInput, result: RunResult, report: ExtractionReport) -> RunResult:
    return result.adding(artefacts.write_report(run_input.folder, report))
