"""The list of jobs, and each job's progress, result and files."""

import asyncio

from starlette.responses import Response

from apostil.app.doors.console import outcomes
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.doors.http import json_response
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.admin import job_admin, pipelines
from apostil.app.operations.jobs import artefacts
from apostil.app.operations.operation import Result
from apostil.pipelines import names
from apostil.pipelines.runners import COPY, REPORT, ExtractionReport
from apostil.storage.jobs.records import Job, StoredArtefact

_PAGE = 50
_PROGRESS_SECONDS = 0.5


class _Progress(Result):
    """What a job's page asks for while it waits."""

    ended: bool
    progress: float
    stage: str


async def _listing(request: SignedInRequest) -> Response:
    store, caller = request.store, request.caller
    filters = {name: request.query(name) for name in ("status", "pipeline", "owner") if request.query(name)}
    found = await job_admin.listing(store, caller, filters, request.query("after") or None, _PAGE + 1)
    return request.page(
        "jobs.html",
        jobs=found[:_PAGE],
        more=len(found) > _PAGE,
        filtered=bool(filters),
        owners=await job_admin.owners(store, caller),
        pipelines={pipeline.id: pipeline.id for pipeline in await pipelines.listing(store, caller)},
    )


async def _cancel(request: SignedInRequest) -> Response:
    await job_admin.cancel(request.store, request.caller, request.text("job"))
    return redirect(request.link())


async def _job(request: SignedInRequest) -> Response:
    job = await job_admin.show(request.store, request.caller, request.path_param("job_id"))
    owners = await job_admin.owners(request.store, request.caller)
    if job.status != "succeeded":
        return request.page("job.html", job=job, owners=owners)
    return await asyncio.to_thread(
        _outcome, request, await artefacts.up_to_date(request.services, job), owners
    )


def _outcome(request: SignedInRequest, job: Job, owners: dict[str, str]) -> Response:
    blobs, page = request.store.blobs, request.number("page", 0)
    report = artefacts.report(blobs, job)
    if isinstance(report, ExtractionReport):
        extraction = outcomes.extraction(report, page)
        return request.page("extraction.html", job=job, owners=owners, extraction=extraction)
    document = artefacts.document(blobs, job)
    review = outcomes.review(report, document, request.query("severity"), request.query("rule"), page)
    return request.page("review.html", job=job, owners=owners, review=review)


async def _progress(request: SignedInRequest) -> Response:
    job = await job_admin.show(request.store, request.caller, request.path_param("job_id"), _PROGRESS_SECONDS)
    return json_response(_Progress(bool(job.ended), job.progress, job.stage))


async def _download(request: SignedInRequest) -> Response:
    """Redirects to a link that is made now, so that a page which has been open for hours still works."""
    job = await job_admin.show(request.store, request.caller, request.path_param("job_id"))
    if job.status != "succeeded":
        raise Refusal(RefusalCode.NOT_READY, "This job has no result to download.")
    made = (await artefacts.up_to_date(request.services, job)).artefacts
    wanted = made.get(COPY) or StoredArtefact(made[REPORT].blob, f"{names.stem(job.filename)}.json")
    seconds = request.caller.org.link_ttl
    return redirect(await asyncio.to_thread(artefacts.link, request.store.blobs, wanted, seconds, ""))


routes = [
    screen("/jobs", "editor", _listing, cancel=_cancel),
    screen("/jobs/{job_id}", "editor", _job, cancel=_cancel),
    screen("/jobs/{job_id}/progress", "editor", _progress),
    screen("/jobs/{job_id}/download", "editor", _download),
]
