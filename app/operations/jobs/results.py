"""Reading a job's result."""

import asyncio
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

import msgspec
from pydantic import Field

from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations.jobs import outputs, paging
from apostil.app.operations.jobs.status import JobArguments, own_job
from apostil.app.operations.operation import Json, PipelineCall
from apostil.app.operations.paging import MAX_RESULT_BYTES, page_end, text_page
from apostil.pipelines import names
from apostil.pipelines.runners.job import COPY, REPORT, TEXT
from apostil.storage.blobs import Blobs, Download
from apostil.storage.jobs.records import Job


class ResultArguments(JobArguments):
    view: Literal["annotations", "text"] = Field(
        "annotations", description="`text` is the document itself, as Markdown with block ids."
    )
    cursor: str | None = Field(None, description="The `next_cursor` of the page before, in the same view.")


async def get_job_result(call: PipelineCall, given: ResultArguments) -> Json:
    job = await own_job(call, given.job_id)
    if job.status != "succeeded":
        raise Refusal(RefusalCode.NOT_READY, _why_not(job))
    start = 0
    if given.cursor:
        if not (cursor := re.fullmatch(rf"{given.view}-([0-9]{{1,12}})", given.cursor)):
            raise invalid(("cursor", "give the next_cursor of the page before, with the same view"))
        start = int(cursor[1])
    result, following = await call.store.reading(lambda: _page(call, job, given.view, start))
    if job.origin and job.kind == "document" and given.view == "annotations" and not start:
        await asyncio.to_thread(_save_beside_the_original, call.store.blobs, job, result)
    if following is not None:
        result["next_cursor"] = f"{given.view}-{following}"
    return result


def read_report(blobs: Blobs, job: Job) -> Json:
    report: Json = msgspec.json.decode(blobs.read(job.result(REPORT)))
    return report


def links(blobs: Blobs, job: Job, seconds: int, base_url: str) -> Json:
    extension = job.extension or names.extension_in_name(job.format, job.filename)
    filename, markdown = names.annotated_name(job.filename, extension), f"{names.stem(job.filename)}.md"
    copy = Download(job.result(COPY), filename, names.media_type(filename))
    text = Download(job.result(TEXT), markdown, names.media_type(markdown))
    return {
        "download_url": blobs.link(copy, seconds, base_url),
        "expires_at": f"{datetime.now(UTC) + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}",
        "filename": filename,
        "sha256": job.sha256,
        "text_url": blobs.link(text, seconds, base_url),
    }


def _page(call: PipelineCall, job: Job, view: str, start: int) -> tuple[Json, int | None]:
    blobs = call.store.blobs
    report = read_report(blobs, job)
    result: Json = {"warnings": paging.few(report["warnings"])}
    if job.kind == "document":
        result = (
            links(blobs, job, call.caller.org.link_ttl, call.base_url)
            | {"summary": report["summary"]}
            | result
        )
    if view == "text":
        data = blobs.read(job.result(TEXT), start, MAX_RESULT_BYTES)
        page = text_page(data)
        return result | {"text": page.decode(errors="ignore")}, start + len(page) if page != data else None
    if job.kind == "extraction":
        extracted, following = paging.extraction_page(report, start)
        return extracted | result, following
    if not call.pipeline.json_annotations:
        return result, None
    annotations = report["annotations"]
    end = page_end(annotations, start)
    result["annotations"] = [paging.clipped(annotation) for annotation in annotations[start:end]]
    return result, end if end < len(annotations) else None


def _save_beside_the_original(blobs: Blobs, job: Job, result: Json) -> None:
    target = Path(job.origin).with_name(result["filename"])
    try:
        result["output_path"] = str(outputs.save_as_new(target, blobs.read(job.result(COPY))))
    except OSError as error:
        result["warnings"].append(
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
