"""The `image` view: a picture of the page that holds a place. Workers draw it; this only waits for them."""

import asyncio

import msgspec

from apostil.app.errors import MAX_UNFINISHED_JOBS, Refusal, RefusalCode, invalid
from apostil.app.operations.jobs import artefacts
from apostil.app.operations.jobs.status import MAX_WAIT_SECONDS
from apostil.app.operations.operation import Image, ImageResult, PipelineCall, Result
from apostil.app.operations.timestamps import timestamp
from apostil.pipelines import names
from apostil.pipelines.document.places import PlaceError
from apostil.pipelines.page_images import NEEDS_NO_LAYOUT, page_finder
from apostil.pipelines.page_images.page_map import PageMap
from apostil.storage.jobs.records import Job, StoredArtefact
from apostil.storage.jobs.renderings import PAGE_MAP
from apostil.storage.redis.connection import now_ms
from apostil.storage.store import Store

_CODES = {"too_large": RefusalCode.TOO_LARGE, "not_found": RefusalCode.NOT_FOUND}
_WAITING = {
    "queued": "The picture is waiting for a worker. Ask again; if this lasts, check that one is running.",
    "running": "The picture is still being made. Ask again.",
}


class ShownPage(Result):
    """Which page a picture shows."""

    page: int
    pages: int
    location: str  # "page 4", "slide 3" or "Costs!A1:P62"


class PageImageResult(ImageResult):
    image: ShownPage
    image_url: str
    expires_at: str


async def image_view(call: PipelineCall, job: Job, at: str | None) -> PageImageResult:
    """Returns the picture of the page that holds this place, or of the first."""
    store, deadline = call.store, asyncio.get_running_loop().time() + MAX_WAIT_SECONDS
    document = await store.reading(lambda: artefacts.document(store.blobs, job))
    assert document
    try:
        target = await store.reading(lambda: page_finder.target(document, at))  # before any conversion
        pages = await _page_map(store, job, deadline)
        page = await store.reading(lambda: page_finder.page_of(target, document, pages))
    except PlaceError as error:
        raise invalid(("at", str(error))) from None
    blob = await _rendered(store, job, str(page), deadline)
    filename = f"{names.stem(job.filename)}.page-{page}.{blob.rpartition('.')[2]}"
    seconds = call.caller.org.link_ttl

    def result() -> PageImageResult:
        return PageImageResult(
            [Image(store.blobs.read(blob), names.media_type(filename))],
            ShownPage(page, pages.pages, page_finder.location(page, pages)),
            artefacts.link(store.blobs, StoredArtefact(blob, filename), seconds, call.base_url),
            timestamp(now_ms() + seconds * 1000),
        )

    return await store.reading(result)


async def _page_map(store: Store, job: Job, deadline: float) -> PageMap:
    if job.format in NEEDS_NO_LAYOUT:
        return PageMap(job.pages)
    blob = await _rendered(store, job, PAGE_MAP, deadline)
    return msgspec.msgpack.decode(await store.reading(lambda: store.blobs.read(blob)), type=PageMap)


async def _rendered(store: Store, job: Job, target: str, deadline: float) -> str:
    """Returns the blob of a rendering. The work goes on after a refusal for want of time."""
    outcome = await store.renderings.wait(job, target, deadline, MAX_UNFINISHED_JOBS)
    if outcome.status in _WAITING:
        raise Refusal(RefusalCode.NOT_READY, _WAITING[outcome.status], retry_after=1)
    if outcome.error_code:
        code = _CODES.get(outcome.error_code, RefusalCode.UNAVAILABLE)
        raise Refusal(code, f"There is no picture of this document. {outcome.error_message}")
    return outcome.blob
