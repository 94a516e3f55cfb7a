"""What a person does with a job that has ended: runs it again with other choices, or accepts a word."""

import hashlib
from typing import Any

import msgspec
from starlette.responses import Response

from apostil.app.access.pipelines import usable_pipeline
from apostil.app.doors.console.request import SignedInRequest, redirect
from apostil.app.doors.http import json_response
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.admin import job_admin, pipelines
from apostil.app.operations.jobs import artefacts, submit
from apostil.app.operations.jobs.submission import CallerAnnotation, Submission
from apostil.app.operations.operation import parse
from apostil.pipelines.definition import from_data
from apostil.pipelines.finding import Annotation, is_id
from apostil.pipelines.runners import DocumentReport, RunOptions
from apostil.storage.blobs import Blobs
from apostil.storage.errors import MissingFile
from apostil.storage.jobs.records import Job
from apostil.workers.job_request import JobRequest, decode_request, stored_definition

# The checks whose finding no longer comes once its quote is among the pipeline's `accept_words`.
RULES_THAT_ACCEPT_WORDS = frozenset(
    {"spelling", "consistency", "abbreviations", "name-drift", "undefined-terms", "defined-terms"}
)


def request_of(blobs: Blobs, job: Job) -> JobRequest:
    """Returns what was asked of the job. This blocks."""
    try:
        return decode_request(blobs.read(job.request_blob))
    except MissingFile:  # a job that ended under format version 1 has none
        return JobRequest("", {}, outdated=True)


async def keep(request: SignedInRequest) -> Response:
    """Submits the job again without the dismissed findings. The same choice is paid for only once."""
    job, asked = await _job(request)
    dismissed = {finding.id for finding in await _findings(request, job, request.words("dismissed"))}
    own = [one for n, one in enumerate(asked.options.annotations, 1) if f"a{n}" not in dismissed]
    omit = [*asked.options.omit, *sorted(filter(is_id, dismissed))]
    options = msgspec.structs.replace(asked.options, annotations=own, omit=omit)
    key = hashlib.sha256(" ".join([job.id, *sorted(dismissed)]).encode()).hexdigest()
    submitted = await _submit_again(request, job, asked, _arguments(options) | {"idempotency_key": key})
    if submitted.status in {"failed", "cancelled"}:
        submitted = await _submit_again(request, job, asked, _arguments(options))
    return json_response(submitted)


async def settle(request: SignedInRequest) -> Response:
    """Cleans the document again, now that the form says what becomes of its tracked changes."""
    job, asked = await _job(request)
    arguments = _arguments(asked.options)
    arguments["clean"] = arguments.get("clean", {}) | {"changes": request.text("changes")}
    return redirect(f"/jobs/{(await _submit_again(request, job, asked, arguments)).job_id}")


async def accept_word(request: SignedInRequest) -> Response:
    """Adds a finding's words to those that its pipeline's checks leave alone."""
    job, _ = await _job(request)
    [finding] = await _findings(request, job, [request.text("finding")])
    words = " ".join(finding.quote.split())
    while True:  # until no colleague has saved the pipeline in between
        old = await pipelines.show(request.store, request.caller, job.pipeline)
        new = from_data(old.as_data() | {"accept_words": [*dict.fromkeys([*old.accept_words, words])]})
        if new == old or await pipelines.replace(request.store, request.caller, old, new):
            return Response(status_code=204)


async def _job(request: SignedInRequest) -> tuple[Job, JobRequest]:
    job = await job_admin.show(request.store, request.caller, request.path_param("job_id"))
    return job, await request.store.reading(lambda: request_of(request.store.blobs, job))


async def _findings(request: SignedInRequest, job: Job, numbers: list[str]) -> list[Annotation]:
    """Returns the job's findings that have these numbers on its page."""
    if job.status == "succeeded" and not job.documents and not job.outdated:
        report = await request.store.reading(lambda: artefacts.report(request.store.blobs, job))
        found = report.annotations if isinstance(report, DocumentReport) else []
        by_number = {str(n): finding for n, finding in enumerate(found, 1)}
        if by_number.keys() >= set(numbers):
            return [by_number[number] for number in numbers]
    raise Refusal(RefusalCode.INVALID_ARGUMENTS, "This job has no such finding. Load the page again.")


def _arguments(options: RunOptions) -> dict[str, Any]:
    """Returns the arguments that ask for the same again. With `omit`, no model is asked a second time."""
    stored = msgspec.to_builtins(options)
    annotations = [
        {name: getattr(one, name) for name in CallerAnnotation.model_fields}
        | {"quote": one.quote or None, "comment": one.comment or None}
        for one in options.annotations
    ]
    carried = {name: stored[name] for name in ("edits", "author", "track", "clean") if name in stored}
    return carried | {"annotations": annotations, "omit": list(options.omit)}


async def _submit_again(
    request: SignedInRequest, job: Job, asked: JobRequest, arguments: dict[str, Any]
) -> submit.Submitted:
    """Runs the pipeline as it was for this job, since today's might add findings that nobody has seen."""
    if asked.outdated:
        raise Refusal(RefusalCode.NOT_FOUND, "This job cannot be run again. Send the document itself.")
    await usable_pipeline(request.store, request.caller, job.pipeline)
    call = request.call_to(stored_definition(asked.definition))
    return await submit.submit_document(call, parse(Submission, arguments | {"source_job_id": job.id}))
