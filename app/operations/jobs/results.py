"""Reading a job's result."""

import asyncio
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations.jobs import artefacts, outputs, paging
from apostil.app.operations.jobs.status import JobArguments, own_job
from apostil.app.operations.operation import PipelineCall, Result
from apostil.app.operations.paging import MAX_RESULT_BYTES, text_page
from apostil.app.operations.timestamps import timestamp
from apostil.pipelines.finding import Annotation
from apostil.pipelines.runners import COPY, TEXT, DocumentReport, ExtractionReport
from apostil.pipelines.steps.extract.results import Evidence, FieldError
from apostil.storage.blobs import Blobs
from apostil.storage.jobs.records import Job
from apostil.storage.redis.connection import now_ms


class ResultArguments(JobArguments):
    view: Literal["annotations", "text"] = Field(
        "annotations", description="`text` is the document itself, as Markdown with block ids."
    )
    cursor: str | None = Field(None, description="The `next_cursor` of the page before, in the same view.")


class DocumentResult(Result):
    """The copy, and a page of the findings or of the text."""

    download_url: str
    expires_at: str
    filename: str
    sha256: str
    text_url: str
    summary: str
    warnings: list[str]
    annotations: list[Annotation] | None = None
    text: str | None = None
    output_path: str | None = None
    next_cursor: str | None = None


class ExtractionResult(Result):
    """A page of the extracted data."""

    extraction: Any
    valid: bool
    errors: list[FieldError]
    sources: dict[str, Evidence]
    warnings: list[str]
    next_cursor: str | None = None


class TextResult(Result):
    """A page of the text of a job that has no copy."""

    warnings: list[str]
    text: str
    next_cursor: str | None = None


JobResult = DocumentResult | ExtractionResult | TextResult


async def get_job_result(call: PipelineCall, given: ResultArguments) -> JobResult:
    """Returns one page of a view of a job that has succeeded."""
    job = await own_job(call, given.job_id)
    if job.status != "succeeded":
        raise Refusal(RefusalCode.NOT_READY, _why_not(job))
    start = 0
    if given.cursor:
        if not (cursor := re.fullmatch(rf"{given.view}-([0-9]{{1,12}})", given.cursor)):
            raise invalid(("cursor", "give the next_cursor of the page before, with the same view"))
        start = int(cursor[1])
    job = await artefacts.up_to_date(call.services, job)
    result, following = await call.store.reading(lambda: _page(call, job, given.view, start))
    if job.origin and isinstance(result, DocumentResult) and given.view == "annotations" and not start:
        await asyncio.to_thread(_save_beside_the_original, call.store.blobs, job, result)
    if following is not None:
        result.next_cursor = f"{given.view}-{following}"
    return result


def _page(call: PipelineCall, job: Job, view: str, start: int) -> tuple[JobResult, int | None]:
    """Returns a page of a view, and the start of the next."""
    report = artefacts.report(call.store.blobs, job)
    warnings = paging.first_warnings(report.warnings)
    if view == "text":
        data = call.store.blobs.read(job.artefacts[TEXT].blob, start, MAX_RESULT_BYTES)
        page = text_page(data)
        result = (
            _delivery(call, job, report) if isinstance(report, DocumentReport) else TextResult(warnings, "")
        )
        result.text = page.decode(errors="ignore")
        return result, start + len(page) if page != data else None
    if isinstance(report, ExtractionReport):
        part, following = paging.extraction_page(report, start)
        return ExtractionResult(part.extraction, part.valid, part.errors, part.sources, warnings), following
    result, following = _delivery(call, job, report), None
    if call.pipeline.json_annotations:
        result.annotations, following = paging.annotations_page(report.annotations, start)
    return result, following


def _delivery(call: PipelineCall, job: Job, report: DocumentReport) -> DocumentResult:
    """Returns a result with new links, and nothing of any view yet."""
    blobs, seconds, copy = call.store.blobs, call.caller.org.link_ttl, job.artefacts[COPY]
    return DocumentResult(
        download_url=artefacts.link(blobs, copy, seconds, call.base_url),
        expires_at=timestamp(now_ms() + seconds * 1000),
        filename=copy.download_name,
        sha256=copy.sha256,
        text_url=artefacts.link(blobs, job.artefacts[TEXT], seconds, call.base_url),
        summary=report.summary,
        warnings=paging.first_warnings(report.warnings),
    )


def _save_beside_the_original(blobs: Blobs, job: Job, result: DocumentResult) -> None:
    target = Path(job.origin).with_name(result.filename)
    try:
        result.output_path = str(outputs.save_as_new(target, blobs.read(job.artefacts[COPY].blob)))
    except OSError as error:
        result.warnings.append(
            f"The copy could not be saved as {target} ({error.strerror}). Use download_url."
        )


def _why_not(job: Job) -> str:
    if job.status == "failed":
        return f"The job failed, so it has no result. {job.error_code}: {job.error_message}"
    if job.status == "cancelled":
        return "The job was cancelled, so it has no result. Submit the document again."
    if job.status == "awaiting_upload":
        return "The job is waiting for its file. Run the upload command that submit_document returned."
    return f"The job is {job.status}. Call get_job_status with wait_seconds until it has succeeded."
