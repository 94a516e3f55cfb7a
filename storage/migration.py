"""The version of all that is stored, and the one way from version 1 to it, for Redis and for backups.

To change what is stored, add a step to `STORE_STEPS` or `JOB_STEPS`. A migration that is interrupted starts
over, so a step must be safe to repeat, and must not delete a file that the job's old record still names.
"""

import asyncio
import hmac
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeAlias

import msgspec
from redis.asyncio import Redis
from redis.asyncio.lock import Lock

from apostil.storage.accounts.invitations import Invitations
from apostil.storage.accounts.keys import Keys
from apostil.storage.accounts.oauth import Grants
from apostil.storage.accounts.organisations import Organisations
from apostil.storage.blobs import Blobs
from apostil.storage.errors import MissingFile, StorageError, UnusableData
from apostil.storage.jobs import queue, records
from apostil.storage.jobs.records import MAIN_INPUT, REQUEST, AwaitedInput, StoredArtefact, supporting_input
from apostil.storage.redis import erasure
from apostil.storage.redis.connection import PREFIX, Script, new_id

FORMAT_VERSION = 2
FORMAT_KEY = f"{PREFIX}format"
_UNFINISHED = f"{PREFIX}migration:unfinished"  # there from a migration's first change to its last
_LOCK = f"{PREFIX}migration:lock"
_LOCK_SECONDS = 10
_VERSION_1_CHANNEL = f"{PREFIX}events"  # every server, worker and stdio process of version 1 listens here
_JOBS_AT_ONCE = 100

JobRecord: TypeAlias = dict[str, str]


async def _split_the_queue(redis: Redis, blobs: Blobs) -> None:
    await Script(redis, "migrate_queue")(call=queue.CALL)


async def _erase_earlier_deletions(redis: Redis, blobs: Blobs) -> None:
    await erasure.note_deletion(redis)


async def _take_removed_pipelines_off_keys(redis: Redis, blobs: Blobs) -> None:
    for org in await Organisations(redis).names():
        await Keys(redis).unassign_missing_pipelines(org)


async def _tie_links_to_their_makers(redis: Redis, blobs: Blobs) -> None:
    await Invitations(redis).migrate()


async def _list_grants_by_user(redis: Redis, blobs: Blobs) -> None:
    await Grants(redis).migrate()


async def _note_the_credit(redis: Redis, blobs: Blobs, job: JobRecord) -> None:
    """Marks an unfinished job as paid if its organisation's credits are limited. Version 1 did not."""
    if "ended" not in job and await redis.hexists(f"{PREFIX}org:{job['org']}", "credits"):
        job["paid"] = "true"


def _input_name(number: int) -> str:
    return supporting_input(number) if number else MAIN_INPUT


async def _name_the_inputs(redis: Redis, blobs: Blobs, job: JobRecord) -> None:
    """Replaces the numbers of a job's files with names. Its upload addresses stay as they were given out."""
    secret = job.pop("upload_secret", "").encode()
    for field in list(job):
        kind, _, number = field.partition(":")
        if kind == "file":
            job[f"inputs:{_input_name(int(number))}"] = job.pop(field)
        elif kind == "awaited" and number.isdecimal():
            upload = AwaitedInput(job.pop(field), hmac.digest(secret, number.encode(), "sha256")[:16].hex())
            job |= records.encode({"awaited": {_input_name(int(number)): upload}})


async def _rewrite_the_request(redis: Redis, blobs: Blobs, job: JobRecord) -> None:
    """Writes the request of a job that is still to run. Without the old one, the job fails when it runs."""

    def rewrite(folder: str) -> None:
        order = msgspec.json.decode(blobs.read(f"{folder}order.json"))
        request = {
            "definition": order["definition"],
            "inputs": {_input_name(number): wanted for number, wanted in enumerate(order["inputs"])},
            "options": {"annotations": order["annotations"], "instructions": order["instructions"]},
            "outdated": True,
        }
        blobs.put({f"{folder}{REQUEST}": msgspec.json.encode(request)})

    if "ended" not in job:
        with suppress(MissingFile, msgspec.DecodeError):
            await asyncio.to_thread(rewrite, records.folder(job["id"]))


async def _list_the_artefacts(redis: Redis, blobs: Blobs, job: JobRecord) -> None:
    """Lists a finished job's files as outdated. New ones take a parser, so they are made when first read."""
    if job["status"] == "succeeded" and "artefacts:report:blob" not in job:
        start = records.decode(job).attempt_blob("")
        artefacts = {
            "text": StoredArtefact(f"{start}text.md"),
            "report": StoredArtefact(f"{start}report.json"),
        }
        if sha256 := job.pop("sha256", ""):
            artefacts["copy"] = StoredArtefact(f"{start}copy", sha256=sha256)
        job |= records.encode({"artefacts": artefacts, "outdated": True})


# These change anything but jobs. They run first; from a backup, before any of its jobs is there.
STORE_STEPS: list[Callable[[Redis, Blobs], Awaitable[None]]] = [
    _split_the_queue,
    _erase_earlier_deletions,
    _take_removed_pipelines_off_keys,
    _tie_links_to_their_makers,
    _list_grants_by_user,
]
# These change one job's record, in place, and its files. No worker sees the job until all have run.
JOB_STEPS: list[Callable[[Redis, Blobs, JobRecord], Awaitable[None]]] = [
    _note_the_credit,
    _name_the_inputs,
    _rewrite_the_request,
    _list_the_artefacts,
]


def readable_version(version: str | int, what: str) -> int:
    """Returns the version as a number, or raises `UnusableData` if it is newer than ours."""
    if (text := str(version).strip()) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise UnusableData(
            f"{what} has format version {text}, but this Apostil reads up to {FORMAT_VERSION}. "
            "Nothing was changed. Upgrade Apostil."
        )
    return int(text)


async def is_due(redis: Redis) -> bool:
    """Says whether Redis needs `migrate`, and stamps an empty one. Raises if it cannot be used as it is."""
    stored, unfinished = await redis.mget(FORMAT_KEY, _UNFINISHED)
    if stored is None:
        await redis.set(FORMAT_KEY, FORMAT_VERSION, nx=True)
        return await is_due(redis)
    if readable_version(stored, "The data in Redis") == FORMAT_VERSION:
        return unfinished is not None
    ((_, listeners),) = await redis.pubsub_numsub(_VERSION_1_CHANNEL)
    if listeners:
        raise UnusableData(
            f"The data must be upgraded, but an older Apostil is still using it (processes: {listeners}). "
            "Nothing was changed. Stop every `apostil serve`, `worker` and `stdio`, then try again."
        )
    return True


async def migrate(redis: Redis, blobs: Blobs) -> None:
    """Returns once Redis and the files are of our version. One process does the work, and others wait."""
    lock, token = redis.lock(_LOCK, timeout=_LOCK_SECONDS, thread_local=False), new_id("migration")
    await lock.acquire(token=token)
    renewing = asyncio.create_task(_renew(lock))
    try:
        if not await is_due(redis):
            return
        # The version comes first, so that an older Apostil refuses data that is half migrated.
        await redis.mset({FORMAT_KEY: FORMAT_VERSION, _UNFINISHED: 1})
        await migrate_store(redis, blobs)
        names = [name async for name in redis.scan_iter(f"{PREFIX}job:*", 1000)]
        for start in range(0, len(names), _JOBS_AT_ONCE):
            await _migrate_stored_jobs(redis, blobs, names[start : start + _JOBS_AT_ONCE], token)
        await redis.delete(_UNFINISHED)
    finally:
        renewing.cancel()
        await asyncio.gather(renewing, lock.release(), return_exceptions=True)


async def migrate_store(redis: Redis, blobs: Blobs) -> None:
    """Migrates all but the jobs."""
    for step in STORE_STEPS:
        await step(redis, blobs)


async def migrated_job(redis: Redis, blobs: Blobs, record: JobRecord) -> JobRecord:
    """Returns a job's new record, once the files that it needs are stored."""
    job = dict(record)
    for step in JOB_STEPS:
        await step(redis, blobs, job)
    return job


async def _migrate_stored_jobs(redis: Redis, blobs: Blobs, names: list[str], token: str) -> None:
    async with redis.pipeline(transaction=False) as batch:
        for name in names:
            batch.hgetall(name)
        stored = await batch.execute()
    changed = [job for old in stored if old and (job := await migrated_job(redis, blobs, old)) != old]
    if not await Script(redis, "migrate_jobs")(jobs=changed, lock=_LOCK, token=token):
        raise StorageError("The upgrade of the data stalled, and another process may have taken it over.")


async def _renew(lock: Lock) -> None:
    while True:
        await asyncio.sleep(_LOCK_SECONDS / 5)
        await lock.reacquire()
