"""Reads and links to the files of a job that has succeeded. All but `up_to_date` block."""

import asyncio
from functools import partial

import msgspec

from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.jobs.status import MAX_WAIT_SECONDS
from apostil.app.services import Services
from apostil.pipelines import names
from apostil.pipelines.runners import DOCUMENT, REPORT, BatchReport, Report, decode_report
from apostil.pipelines.views.stored import StoredDocument
from apostil.storage.blobs import Blobs, Download
from apostil.storage.jobs.records import Job, StoredArtefact
from apostil.workers.upgrade.upgrader import Upgrader


async def up_to_date(services: Services, job: Job) -> Job:
    """Returns the job with artefacts that the functions here can read. Those of version 1 are made anew."""
    if not job.outdated:
        return job
    try:
        async with asyncio.timeout(MAX_WAIT_SECONDS):
            return await services.shared(_upgrader).upgraded(job)
    except TimeoutError:
        message = "This result is of an earlier version of Apostil, and is being upgraded. Ask again."
        raise Refusal(RefusalCode.NOT_READY, message, retry_after=1) from None


def report(blobs: Blobs, job: Job) -> Report:
    return decode_report(blobs.read(job.artefacts[REPORT].blob))


def batch_report(blobs: Blobs, batch: Job) -> BatchReport:
    return msgspec.json.decode(blobs.read(batch.artefacts[REPORT].blob), type=BatchReport)


def document(blobs: Blobs, job: Job) -> StoredDocument | None:
    """Returns the job's blocks. Only a job of version 1 whose input can no longer be read has none."""
    stored = job.artefacts.get(DOCUMENT)
    return StoredDocument(partial(blobs.read, stored.blob)) if stored else None


def link(blobs: Blobs, artefact: StoredArtefact, seconds: int, base_url: str) -> str:
    """Returns an address for the artefact that needs no key, and lasts this long."""
    filename = artefact.download_name
    return blobs.link(Download(artefact.blob, filename, names.media_type(filename)), seconds, base_url)


def _upgrader(services: Services) -> Upgrader:
    upgrader = Upgrader(services.store)
    services.closing.push_async_callback(upgrader.aclose)
    return upgrader
