"""The list of jobs, and each job's progress, result and files."""

import asyncio

from starlette.responses import Response

from apostil.app.doors.console import follow_up, outcomes, rendering
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.doors.http import json_response
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.admin import job_admin, pipelines
from apostil.app.operations.jobs import artefacts, images
from apostil.app.operations.operation import Result
from apostil.pipelines import names
from apostil.pipelines.definition import Definition
from apostil.pipelines.runners import COPY, DOCUMENT, REPORT, TABLE
from apostil.storage.jobs.records import Job, StoredArtefact

_PAGE = 50
_PROGRESS_SECONDS = 0.5


class _Progress(Result):
    """What a job's page asks for while it waits."""

    ended: bool
    status: str
    progress: float
    stage: str


async def _listing(request: SignedInRequest) -> Response:
    store, caller = request.store, request.caller
    filters = {name: request.query(name) for name in ("status", "pipeline", "owner") if request.query(name)}
    found = await job_admin.listing(store, caller, filters, request.query("after") or None, _PAGE + 1)
    senders = await job_admin.senders(store, caller)
    owners = await job_admin.owners(store, caller)
    gone = sorted({row.owner for row in senders} - owners.keys())
    ids = {pipeline.id: pipeline.id for pipeline in await pipelines.listing(store, caller)}
    removed = sorted({row.pipeline for row in senders} - ids.keys())
    return request.page(
        "jobs.html",
        jobs=found[:_PAGE],
        more=len(found) > _PAGE,
        filtered=bool(filters),
        owners=owners,
        gone=gone,
        pipelines=ids | {id_: f"{id_} (removed)" for id_ in removed},
    )


async def _cancel(request: SignedInRequest) -> Response:
    await job_admin.cancel(request.store, request.caller, request.text("job"))
    return redirect(request.link())


async def _job(request: SignedInRequest) -> Response:
    store, caller = request.store, request.caller
    job = await job_admin.show(store, caller, request.path_param("job_id"))
    pipeline = next((one for one in await pipelines.listing(store, caller) if one.id == job.pipeline), None)
    values = {"owners": await job_admin.owners(store, caller), "removed": pipeline is None}
    if job.documents:
        report = None
        if job.status == "succeeded":
            report = await store.reading(lambda: artefacts.batch_report(store.blobs, job))
        documents = await store.jobs.documents(job)
        return request.page("batch.html", job=job, documents=documents, report=report, **values)
    if job.status != "succeeded":
        return request.page("job.html", job=job, **values)
    job = await artefacts.up_to_date(request.services, job)
    return await asyncio.to_thread(outcomes.page, request, job, pipeline, **values)


async def _progress(request: SignedInRequest) -> Response:
    job = await job_admin.show(request.store, request.caller, request.path_param("job_id"), _PROGRESS_SECONDS)
    return json_response(_Progress(bool(job.ended), job.status, job.progress, job.stage))


async def _download(request: SignedInRequest) -> Response:
    """Redirects to a link that is made now, so that a page which has been open for hours still works."""
    job = await _succeeded(request)
    wanted = job.artefacts.get(TABLE if request.query("file") == "table" else COPY)
    wanted = wanted or StoredArtefact(job.artefacts[REPORT].blob, f"{names.stem(job.filename)}.json")
    seconds = request.caller.org.link_ttl
    return redirect(await asyncio.to_thread(artefacts.link, request.store.blobs, wanted, seconds, ""))


async def _picture(request: SignedInRequest) -> Response:
    """Answers with a page of the copy. A link to it might lead to S3, from which the page loads nothing."""
    job = await _succeeded(request)
    if DOCUMENT not in job.artefacts:
        raise Refusal(RefusalCode.NOT_FOUND, "This job has no pages of its own.")
    call = request.call_to(Definition(id=job.pipeline))  # no step runs, and the pipeline may be gone
    shown = await images.image_view(call, job, f"page {request.number('page')}")
    assert shown.content
    return rendering.picture(shown.content[0].data, shown.content[0].media_type)


async def _succeeded(request: SignedInRequest) -> Job:
    job = await job_admin.show(request.store, request.caller, request.path_param("job_id"))
    if job.status != "succeeded":
        raise Refusal(RefusalCode.NOT_READY, "This job has no result.")
    return await artefacts.up_to_date(request.services, job)


routes = [
    screen("/jobs", "editor", _listing, cancel=_cancel),
    screen(
        "/jobs/{job_id}",
        "editor",
        _job,
        cancel=_cancel,
        keep=follow_up.keep,
        settle=follow_up.settle,
        accept=follow_up.accept_word,
    ),
    screen("/jobs/{job_id}/progress", "editor", _progress),
    screen("/jobs/{job_id}/download", "editor", _download),
    screen("/jobs/{job_id}/picture", "editor", _picture),
]
