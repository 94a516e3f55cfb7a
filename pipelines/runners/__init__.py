"""Runs a pipeline on one document: read, steps, changes, write, artefacts.

A runner only waits, for its `Executor` and for the model, so one process can run many.
"""

from apostil.pipelines.errors import InvalidPipeline
from apostil.pipelines.llm import Model, TokenUsage
from apostil.pipelines.runners.executor import Executor
from apostil.pipelines.runners.interface import (
    COPY,
    DOCUMENT,
    MODEL_FINDINGS,
    REPORT,
    TABLE,
    TEXT,
    Artefact,
    CallerExtraction,
    EndedDocument,
    InputFile,
    OnlyRead,
    RunInput,
    RunOptions,
    RunResult,
)
from apostil.pipelines.runners.reports import (
    BatchEntry,
    BatchReport,
    DocumentReport,
    ExtractionReport,
    Report,
    decode_report,
)

__all__ = [
    "COPY",
    "DOCUMENT",
    "MODEL_FINDINGS",
    "REPORT",
    "TABLE",
    "TEXT",
    "Artefact",
    "BatchEntry",
    "BatchReport",
    "CallerExtraction",
    "DocumentReport",
    "EndedDocument",
    "Executor",
    "ExtractionReport",
    "InputFile",
    "OnlyRead",
    "Report",
    "RunInput",
    "RunOptions",
    "RunResult",
    "TokenUsage",
    "decode_report",
    "run",
]


async def run(
    run_input: RunInput,
    executor: Executor | None = None,
    model: Model | None = None,
    usage: TokenUsage | None = None,
) -> RunResult:
    """Runs the pipeline and leaves its artefacts in `run_input.folder`, or raises a `PipelineError`."""
    # Each runner is imported on first use, so that reading a report loads no step.
    match run_input.definition.kind:
        case "document":
            from apostil.pipelines.runners.document import run as runner
        case "extraction":
            from apostil.pipelines.runners.extraction import run as runner
        case other:
            raise InvalidPipeline([("kind", f"a {other} pipeline takes no files")])
    return await runner(run_input, executor or Executor(), model, usage or TokenUsage())
