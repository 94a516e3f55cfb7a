"""Accepts a document or a batch: checks what can be checked at once, stores it, and queues its job."""

import asyncio
from contextlib import suppress
from difflib import get_close_matches

import msgspec
from msgspec.structs import asdict

from apostil.app.errors import MAX_UNFINISHED_JOBS, ErrorDetail, Refusal, RefusalCode, invalid, refusing
from apostil.app.operations.jobs import batch_intake, batch_uploads, idempotency, results, uploads
from apostil.app.operations.jobs.intake import EarlierFile, GivenFile, Intake
from apostil.app.operations.jobs.status import own_job, status_of
from apostil.app.operations.jobs.submission import BatchDocument, LocalSubmission, Submission, unsuited
from apostil.app.operations.jobs.uploads import AwaitingFiles
from apostil.app.operations.operation import PipelineCall
from apostil.pipelines.cleaning import CleanOptions
from apostil.pipelines.finding import Finding
from apostil.pipelines.runners import COPY, MODEL_FINDINGS, CallerExtraction, RunOptions
from apostil.pipelines.steps import omission
from apostil.storage.errors import Denied
from apostil.storage.jobs import records
from apostil.storage.jobs.records import MAIN_INPUT, MODEL_FINDINGS_INPUT, Job
from apostil.storage.redis.connection import new_id, now_ms
from apostil.workers.fetch.addresses import Guard
from apostil.workers.job_request import EARLIER_INPUT, JobRequest


class Submitted(AwaitingFiles):
    """The answer to a submission. A job that has ended while its caller waited has an error or a result."""

    job_id: str
    status: str
    error: ErrorDetail | None = None
    result: results.JobResult | None = None


async def submit_document(call: PipelineCall, given: Submission) -> Submitted:
    """Stores and queues a job, and waits for it if asked to. One that awaits an upload is not waited for."""
    job = await _accepted(call, given)
    if job.status == "awaiting_upload" and job.documents:
        return Submitted(
            job.id, job.status, **asdict(await batch_uploads.awaited_files(call.store, job, call.base_url))
        )
    if job.status == "awaiting_upload":
        return Submitted(job.id, job.status, uploads=uploads.addresses(job, call.base_url))
    result = None
    if given.wait_seconds:
        with suppress(Refusal), refusing():  # whatever fails now, the caller must learn the job's id
            if not job.ended:
                await call.store.jobs.head_start(job.id, given.wait_seconds)
            job = await own_job(call, job.id, given.wait_seconds)
            result = await results.result_page(call, job) if job.status == "succeeded" else None
    return Submitted(job.id, job.status, status_of(job).error, result)


async def _accepted(call: PipelineCall, given: Submission) -> Job:
    """Returns the job once it is durable. A repeat under the same idempotency key gets the first job."""
    store, account = call.store, call.account
    if given.documents and isinstance(given, LocalSubmission):
        images = call.pipeline.traits.takes_images
        opened = await asyncio.to_thread(batch_intake.with_folders_opened, given.documents, images=images)
        given = given.model_copy(update={"documents": opened})
    repeat_name = fingerprint = ""
    if given.idempotency_key:
        repeat_name = idempotency.name_of(account, given.idempotency_key)
        fingerprint = await asyncio.to_thread(idempotency.fingerprint, given)
        if first := await store.jobs.by_idempotency(repeat_name):
            idempotency.check_repeat(first, fingerprint)
            return first
    _check_arguments(call, given)
    files, further = await _documents(call, given), await _further_files(call, given)
    job = Job(
        records.new_batch_id() if given.documents else new_id("job"),
        **asdict(account),
        kind=call.pipeline.kind,
        filename="",
        created=now_ms(),
        status="queued",
        stage="waiting for a worker",
        idempotency=repeat_name,
        fingerprint=fingerprint,
    )
    documents = await asyncio.to_thread(_store_files, call, given, job, files, further)
    for one in (job, *documents):
        if one.awaited or one.awaited_documents:
            one.status, one.stage = "awaiting_upload", "waiting for the upload"
            one.upload_by = now_ms() + call.caller.org.link_ttl * 1000
    # After any other error the job may have been accepted all the same, so its files are left to the sweeper.
    try:
        accepted = await store.jobs.accept(job, MAX_UNFINISHED_JOBS, documents)
    except Denied:
        await asyncio.to_thread(store.blobs.delete, records.folder(job.id))
        raise
    if accepted != job.id:
        await asyncio.to_thread(store.blobs.delete, records.folder(job.id))
        job = await own_job(call, accepted)
        idempotency.check_repeat(job, fingerprint)
    return job


def _check_arguments(call: PipelineCall, given: Submission) -> None:
    """Refuses what this pipeline has no use for."""
    for name, reason in unsuited(call.pipeline.traits).items():
        if getattr(given, name):
            raise invalid((name, f"{reason}; leave this out"))
    if unknown := omission.unknown(call.pipeline, given.omit or ()):
        message = f"{unknown[0]!r} is not the id or the rule of one of the pipeline's findings"
        close = get_close_matches(unknown[0], omission.rules(call.pipeline), 1)
        raise invalid(("omit", f"{message}; the nearest rule is {close[0]!r}" if close else message))


async def _documents(call: PipelineCall, given: Submission) -> list[GivenFile]:
    """Returns the document, or those of a batch. Refuses if any needs a model that is not there."""
    files = [
        GivenFile.of(
            one, f"documents.{index}." * (one is not given), await _earlier_document(call, given, one)
        )
        for index, one in enumerate[Submission | BatchDocument](given.documents or [given])
    ]
    if _asks_a_model(call, given) and not all(file.earlier and file.earlier.model_findings for file in files):
        call.pipeline.check_model(call.services.settings.model is not None)
    return files


def _asks_a_model(call: PipelineCall, given: Submission) -> bool:
    """Says whether a step is left that a model must answer. For an extraction the caller can do that."""
    return bool(omission.steps_left(call.pipeline, given.omit or ()).reviews)


async def _earlier_document(
    call: PipelineCall, given: Submission, document: Submission | BatchDocument
) -> EarlierFile | None:
    """Returns the file that `source_job_id` names. With `omit`, what the model said of it comes along."""
    if document.source_job_id is None:
        return None
    earlier = await _earlier_file(call, document.source_job_id, from_copy=bool(document.from_copy))
    if given.omit is None or document.from_copy:
        return earlier
    source = earlier.job
    if not source.ended and _asks_a_model(call, given):
        raise Refusal(RefusalCode.NOT_READY, "That job has no findings yet. Wait for it, then try again.")
    made = source.artefacts.get(MODEL_FINDINGS)
    return earlier._replace(model_findings=made.blob if made else source.inputs.get(MODEL_FINDINGS_INPUT))


async def _earlier_file(call: PipelineCall, job_id: str, *, from_copy: bool) -> EarlierFile:
    source = await call.store.jobs.get(job_id) if call.caller.in_console else None
    if not (source and call.caller.sees_jobs_of(source.org, source.owner)):
        source = await own_job(call, job_id)
    if source.documents:
        raise invalid(("job_id", f"{source.id} is a batch; name the job of one of its documents"))
    if from_copy:
        if COPY in source.artefacts:
            return EarlierFile(source, source.artefacts[COPY].blob)
        if source.ended:
            raise Refusal(RefusalCode.NOT_FOUND, f"That job made no copy: its status is {source.status}.")
        raise Refusal(RefusalCode.NOT_READY, "That job has no copy yet. Wait for the job, then try again.")
    if MAIN_INPUT in source.inputs:
        return EarlierFile(source, source.inputs[MAIN_INPUT])
    if source.ended:
        raise Refusal(
            RefusalCode.NOT_FOUND, "That job ended before its document arrived. Submit the document itself."
        )
    raise Refusal(
        RefusalCode.NOT_READY, "That job's document has not arrived yet. Wait for the job, then try again."
    )


async def _further_files(call: PipelineCall, given: Submission) -> dict[str, GivenFile]:
    """Returns the files beside the document, by the names of their inputs."""
    files = {}
    if version := given.compare_with:
        earlier = None
        if version.job_id is not None:
            earlier = await _earlier_file(call, version.job_id, from_copy=bool(version.from_copy))
        files[EARLIER_INPUT] = GivenFile.of(version, "compare_with.", earlier)
    for index, supporting in enumerate(given.supporting_documents or ()):
        files[records.supporting_input(index + 1)] = GivenFile.of(
            supporting, f"supporting_documents.{index}."
        )
    return files


def _store_files(
    call: PipelineCall, given: Submission, job: Job, files: list[GivenFile], further: dict[str, GivenFile]
) -> list[Job]:
    """Fills in the job's files, and returns once they are durable: for a batch, the jobs of its documents."""
    guard = Guard(call.services.settings.fetch_allow)
    intake = Intake(call.store.blobs, guard, takes_images=call.pipeline.traits.takes_images)
    request, documents = JobRequest(call.pipeline.as_json(), {}, _options(given)), list[Job]()
    if not given.documents:
        request.inputs[MAIN_INPUT] = intake.add_document(job, files[0])
    request.inputs |= {name: intake.add(job, name, file) for name, file in further.items()}
    if given.documents:
        job.dispatched = job.inputs.keys() == further.keys()
        documents, request.documents = batch_intake.add_documents(intake, job, files)
    intake.store(job.request_blob, msgspec.json.encode(request))
    return documents


def _options(given: Submission) -> RunOptions:
    return RunOptions(
        annotations=[Finding(**one.model_dump(exclude_none=True)) for one in given.annotations or ()],
        instructions=given.instructions or "",
        edits=[edit.request() for edit in given.edits or ()],
        author=" ".join((given.author or "").split()),
        track=given.track is not False,
        clean=CleanOptions(**vars(given.clean)) if given.clean else None,
        omit=given.omit or (),
        extraction=None
        if given.extraction is None
        else CallerExtraction(given.extraction, given.sources or {}),
    )
