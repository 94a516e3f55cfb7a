"""The table of a pipeline's operations, which every door for pipelines lists and calls."""

from functools import lru_cache

from apostil.app.operations.jobs import descriptions, results, status, submit
from apostil.app.operations.jobs.submission import LocalSubmission, Submission, unsuited
from apostil.app.operations.library import chat
from apostil.app.operations.operation import Operation, OperationTable, PipelineCall, by_name
from apostil.pipelines.definition import Definition
from apostil.pipelines.definition.kinds import KINDS


def operations(pipeline: Definition, *, local: bool = False) -> OperationTable[PipelineCall]:
    """Returns the pipeline's tools. `local` is for a caller on this machine, who may name its files."""
    return _operations(pipeline.kind, pipeline.purpose, local)


@lru_cache(maxsize=512)
def _operations(kind: str, purpose: str, local: bool) -> OperationTable[PipelineCall]:
    if not (traits := KINDS[kind]).takes_files:
        return by_name(chat.operation(purpose))
    return by_name(
        Operation(
            "submit_document",
            descriptions.of_submit(kind, purpose, local=local),
            LocalSubmission if local else Submission,
            submit.submit_document,
            unlisted=frozenset([*unsuited(traits), *["file"] * local]),
            meta=None if local else {"openai/fileParams": ["file"]},
        ),
        Operation(
            "get_job_status",
            descriptions.STATUS,
            status.StatusArguments,
            status.get_job_status,
            weight=1,
            read_only=True,
        ),
        Operation(
            "get_job_result",
            descriptions.of_result(kind, local=local),
            results.ResultArguments,
            results.get_job_result,
            1,
            read_only=not local,
        ),
        Operation(
            "cancel_job",
            descriptions.CANCEL,
            status.JobArguments,
            status.cancel_job,
            weight=1,
            destructive=True,
        ),
    )
