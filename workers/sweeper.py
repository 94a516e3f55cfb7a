"""Removes what nobody will come back for: abandoned uploads, expired jobs and files without a job."""

import asyncio
import re
import shutil
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import structlog

from apostil.storage import installation
from apostil.storage.accounts.organisations import retention_ms
from apostil.storage.jobs import records
from apostil.storage.redis.connection import PREFIX, now_ms
from apostil.storage.store import SCRATCH_NAME, Store
from apostil.workers.lease import MAX_JOB_SECONDS

Chore = Callable[[Store], Awaitable[None]]
_MIN_RETENTION_MS = 60_000  # or a result could be gone before its caller has fetched it
_AT_ONCE = 8  # jobs whose files are being deleted
_IN_USE = (
    2 * MAX_JOB_SECONDS
)  # seconds for which a file may belong to a job that is not yet recorded or settled
_JOB_FOLDER = re.compile("jobs/([a-z]+_[0-9a-f]{20})/")  # a bucket may hold other things too
log = structlog.get_logger()


async def expire_uploads(store: Store) -> None:
    """Fails the jobs whose uploads are overdue."""
    for job_id in await store.jobs.overdue_uploads(now_ms()):
        if (job := await store.jobs.get(job_id)) and job.status == "awaiting_upload":
            message = "A file was not uploaded in time. Submit again, and run each upload command at once."
            await store.jobs.fail(job, "upload_expired", message)


async def expire_jobs(store: Store) -> None:
    """Deletes the jobs that are past their organisation's retention."""
    for name in await store.organisations.names():
        while old := await _expired(store, name):
            await store.jobs.give_up_files(name, old[-1].ended)
            for start in range(0, len(old), _AT_ONCE):
                await asyncio.gather(*(_delete(store, job) for job in old[start : start + _AT_ONCE]))


async def mark_files(store: Store) -> None:
    await installation.mark(store)


async def remove_orphans(store: Store, older_than: float = _IN_USE) -> None:
    """Deletes old files that belong to no job."""
    if await installation.mark(store):
        log.warning("files without a job are kept, since another installation uses this file store")
        return
    cutoff = time.time() - older_than
    for job_id in await asyncio.to_thread(_jobs_with_old_files, store, cutoff):
        if await store.jobs.get(job_id) is None:
            await asyncio.to_thread(store.blobs.delete, records.folder(job_id))


async def clear_scratch(store: Store, older_than: float = _IN_USE) -> None:
    await asyncio.to_thread(_clear_scratch, store, time.time() - older_than)


async def sweep(store: Store, others: Sequence[Chore] = ()) -> None:
    """Does each chore in its rhythm, until cancelled. `others` delete more that is past its retention."""
    await asyncio.gather(
        _every(1, expire_uploads, store),
        _every(600, clear_scratch, store),
        _every(600, mark_files, store),
        _every(3600, remove_orphans, store, shared=True),
        _every(5, Store.erase_deleted, store),
        *(_every(10, chore, store) for chore in (expire_jobs, *others)),
    )


async def _every(seconds: int, chore: Chore, store: Store, *, shared: bool = False) -> None:
    """Repeats a chore, which must be safe to do twice at once. Only one process does a `shared` one."""
    while True:
        try:
            if not shared or await store.redis.set(f"{PREFIX}chore:{chore.__name__}", 1, nx=True, ex=seconds):
                await chore(store)
        except Exception as error:  # the next round may fare better, and no chore may end the others
            log.warning("sweeping failed", chore=chore.__name__, cause=str(error))
        await asyncio.sleep(seconds)


async def _expired(store: Store, name: str) -> list[records.Job]:
    if (org := await store.organisations.get(name)) is None:
        return []
    kept_for = max(retention_ms(org.retention_days), _MIN_RETENTION_MS)
    return await store.history.ended_before(name, now_ms() - kept_for)


async def _delete(store: Store, job: records.Job) -> None:
    """Deletes a job's files and then its record, so that a later round can finish what this began."""
    for job_id in (*job.document_ids, job.id):
        await asyncio.to_thread(store.blobs.delete, records.folder(job_id))
    await store.history.forget(job)


def _jobs_with_old_files(store: Store, cutoff: float) -> set[str]:
    old = (name for name, written in store.blobs.listing("jobs/") if written < cutoff)
    return {folder[1] for name in old if (folder := _JOB_FOLDER.match(name))}


def _clear_scratch(store: Store, cutoff: float) -> None:
    for path in store.scratch_dir.iterdir():
        with suppress(FileNotFoundError):
            if not SCRATCH_NAME.fullmatch(path.name) or path.stat().st_ctime >= cutoff:
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
