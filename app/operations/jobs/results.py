"""Reading a job's result."""

import asyncio
import re
from pathlib import Path
from typing import Any, Literal, Self, cast

from msgspec.structs import replace
from pydantic import Field, model_validator

from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations.jobs import artefacts, batch_results, images, outputs, paging, views
from apostil.app.operations.jobs.batch_results import BatchResult, BatchSearchResult
from apostil.app.operations.jobs.status import StatusArguments, own_job
from apostil.app.operations.jobs.views import ListView, ViewResult
from apostil.app.operations.operation import PipelineCall, Result
from apostil.app.operations.paging import MAX_RESULT_BYTES, PAGE_BYTES, encoded_size, lists_page, text_page
from apostil.app.operations.timestamps import timestamp
from apostil.pipelines.cleaning import Remaining, Removed
from apostil.pipelines.edit_request import EditResult
from apostil.pipelines.finding import CALLER, Annotation
from apostil.pipelines.runners import COPY, DOCUMENT, REPORT, TEXT, DocumentReport, ExtractionReport
from apostil.pipelines.steps.extract.results import Evidence, FieldError
from apostil.pipelines.views.text import Position
from apostil.storage.jobs.records import Job
from apostil.storage.redis.connection import now_ms

_MAX_TASK_BYTES = {"schema": 16_000, "instructions": 4_000}  # so that a page has room for text too
_AS_SUBMITTED = (
    "This view shows the document as submitted, without your changes. To read the copy, submit this job as "
    "`source_job_id` with `from_copy`."
)


class ResultArguments(StatusArguments):
    view: Literal["annotations", "text", ListView, "image"] = "annotations"
    at: str | None = Field(
        None,
        max_length=200,
        description="Only this place: 21.2, Schedule 1, a heading, b40-b60, page 3-5, slide 2, Costs!A1:F40.",
    )
    query: str | None = Field(None, max_length=1000, description='The words for view="search".')
    cursor: str | None = Field(
        None, description="The `next_cursor` of the page before, with the same arguments."
    )

    @model_validator(mode="before")
    @classmethod
    def _with_the_implied_view(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.get("view") and (given.get("query") or given.get("at")):
            return given | {"view": "search" if given.get("query") else "text"}
        return given

    @model_validator(mode="after")
    def _suits_the_view(self) -> Self:
        if (self.view == "search") != bool(self.query and self.query.strip()):
            raise ValueError('give view="search" and a query together')
        if self.at and self.view == "annotations":
            raise ValueError('at needs another view, such as view="text"')
        return self


class DocumentResult(Result):
    """The copy, and a page of the findings or of the text."""

    download_url: str
    expires_at: str
    filename: str
    sha256: str
    text_url: str
    summary: str
    warnings: list[str]
    edits: list[EditResult] | None = None
    removed: list[Removed] | None = None
    remaining: list[Remaining] | None = None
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
    """A page of the text of a job that has no copy. The first may say what a model would be asked."""

    warnings: list[str]
    text: str
    schema: dict[str, Any] | None = None
    instructions: str | None = None
    next_cursor: str | None = None


JobResult = DocumentResult | ExtractionResult | TextResult | ViewResult | BatchResult | BatchSearchResult


async def get_job_result(call: PipelineCall, given: ResultArguments) -> JobResult | images.PageImageResult:
    """Returns one page of a view of a job that has succeeded. One that lacked a model shows its document."""
    job = await own_job(call, given.job_id, given.wait_seconds)
    if job.status != "succeeded" and (given.view == "annotations" or DOCUMENT not in job.artefacts):
        raise Refusal(RefusalCode.NOT_READY, _why_not(job))
    start = _position(given)
    if given.view == "annotations":
        return await result_page(call, job, start.item)
    if job.documents:
        return await _batch_view(call, job, given, start)
    job = await artefacts.up_to_date(call.services, job)
    if given.view == "image" and DOCUMENT in job.artefacts:
        return await images.image_view(call, job, given.at)
    result, following = await call.store.reading(lambda: _view(call, job, given, start))
    may_check_work = given.view in {"text", "changes", "comments"} and start == Position()
    if may_check_work and await call.store.reading(lambda: _has_callers_work(call, job)):
        result.warnings = [_AS_SUBMITTED, *(result.warnings or ())]
    result.next_cursor = _cursor(given.view, following)
    return result


async def result_page(call: PipelineCall, job: Job, start: int = 0) -> JobResult:
    """Returns a page of what a job that has succeeded found and made."""
    result: JobResult
    if job.documents:
        result, following = await batch_results.page(call, job, start)
    else:
        job = await artefacts.up_to_date(call.services, job)
        result, following = await call.store.reading(lambda: _page(call, job, start))
    if job.origin and isinstance(result, DocumentResult) and not start:
        saving = call.store.blobs, job.artefacts[COPY], Path(job.origin).parent, result.warnings
        result.output_path = await asyncio.to_thread(outputs.deliver, *saving)
    result.next_cursor = _cursor("annotations", None if following is None else Position(following))
    return result


async def _batch_view(call: PipelineCall, batch: Job, given: ResultArguments, start: Position) -> JobResult:
    if not given.query or given.view != "search" or given.at:
        message = (
            'a batch has only view="search", with no `at`; for more, use the job_id of one of its documents'
        )
        raise invalid(("view", message))
    result, following = await batch_results.search(call, batch, given.query, start.item)
    result.next_cursor = _cursor(given.view, None if following is None else Position(following))
    return result


def _cursor(view: str, start: Position | None) -> str | None:
    return None if start is None else f"{view}-{start.item}{f'.{start.offset}' * bool(start.offset)}"


def _position(given: ResultArguments) -> Position:
    """Returns where the page starts that a cursor asks for."""
    if not given.cursor:
        return Position()
    if not (cursor := re.fullmatch(rf"{given.view}-([0-9]{{1,12}})(?:\.([0-9]{{1,12}}))?", given.cursor)):
        raise invalid(("cursor", "give the next_cursor of the page before, with the same view"))
    return Position(int(cursor[1]), int(cursor[2] or 0))


def _view(
    call: PipelineCall, job: Job, given: ResultArguments, start: Position
) -> tuple[JobResult, Position | None]:
    """Returns a page of a view of the document, and the start of the next."""
    blobs = call.store.blobs
    document = artefacts.document(blobs, job)
    task = _task_for_the_caller(call, job) if start == Position() and not given.at else {}
    if document and given.view != "text":
        return views.list_view(document, cast(ListView, given.view), given.at, given.query or "", start)
    if document:
        page, following = views.text_view(document, given.at, start, PAGE_BYTES - encoded_size(task))
        if given.at:
            return page, following
        text = page.text or ""
    elif given.view == "text" and not given.at:
        data = blobs.read(job.artefacts[TEXT].blob, start.item, MAX_RESULT_BYTES)
        shown = text_page(data)
        text, following = (
            shown.decode(errors="ignore"),
            Position(start.item + len(shown)) if shown != data else None,
        )
    else:
        raise Refusal(
            RefusalCode.NOT_FOUND,
            "This job is of an earlier version of Apostil, and has only its findings and its whole text.",
        )
    if document and REPORT not in job.artefacts:
        return TextResult(paging.first_warnings(document.warnings), text, **task), following
    report = artefacts.report(blobs, job)
    if isinstance(report, ExtractionReport):
        return TextResult(paging.first_warnings(report.warnings), text, **task), following
    return replace(_delivery(call, job, report), text=text), following


def _has_callers_work(call: PipelineCall, job: Job) -> bool:
    """Returns whether the job had annotations or edits of the caller's, or cleaned the document."""
    report = artefacts.report(call.store.blobs, job) if COPY in job.artefacts else None
    return isinstance(report, DocumentReport) and bool(
        report.edits or report.removed or any(one.rule == CALLER for one in report.annotations)
    )


def _task_for_the_caller(call: PipelineCall, job: Job) -> dict[str, Any]:
    """Returns what a model would be told, where the caller may have to extract the data in its place."""
    pipeline = call.pipeline
    if not pipeline.schema_ or (call.services.settings.model and job.status == "succeeded"):
        return {}
    task = {"schema": pipeline.schema_, "instructions": pipeline.instructions or None}
    return {name: part for name, part in task.items() if encoded_size(part) <= _MAX_TASK_BYTES[name]}


def _page(call: PipelineCall, job: Job, start: int) -> tuple[JobResult, int | None]:
    """Returns a page of what the job found, and the start of the next."""
    report = artefacts.report(call.store.blobs, job)
    warnings = paging.first_warnings(report.warnings)
    if isinstance(report, ExtractionReport):
        part, following = paging.extraction_page(report, start)
        return ExtractionResult(part.extraction, part.valid, part.errors, part.sources, warnings), following
    result, listed = _delivery(call, job, report), call.pipeline.json_annotations
    lists: list[list[Any]] = [report.edits, report.remaining or [], report.annotations * listed]
    (edits, remaining, annotations), following = lists_page(lists, start)
    if report.removed is not None:
        result.removed, result.remaining = [] if start else report.removed, remaining
    result.edits = edits if report.edits else None
    result.annotations = [paging.clipped(paging.public(one)) for one in annotations] if listed else None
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


def _why_not(job: Job) -> str:
    if job.documents and job.ended and job.dispatched:
        first, last = job.document_ids[0], job.document_ids[-1]
        return (
            f"The batch has no result: its status is {job.status}. Its documents are the jobs {first} to "
            f"{last}, and those that had succeeded have results of their own."
        )
    if job.status == "failed":
        return f"The job failed, so it has no result. {job.error_code}: {job.error_message}"
    if job.status == "cancelled":
        return "The job was cancelled, so it has no result. Submit the document again."
    if job.status == "awaiting_upload" and job.documents:
        return (
            "The batch is waiting for files; get_job_status lists them with their upload_command. "
            "To go on without one, cancel the job whose id is in its `url`."
        )
    if job.status == "awaiting_upload":
        return "The job is waiting for its file. Run the upload command that submit_document returned."
    return f"The job is {job.status}. Call again with wait_seconds=45."
