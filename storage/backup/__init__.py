"""All that is stored, into one file and out of it again, while servers run or not."""

import asyncio
import os
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from apostil.storage import installation, migration
from apostil.storage.accounts.organisations import DEFAULT
from apostil.storage.backup import archive
from apostil.storage.backup.archive import File, Record, Records, Writer
from apostil.storage.errors import BadBackup, MissingFile
from apostil.storage.jobs import queue, renderings
from apostil.storage.jobs import records as jobs
from apostil.storage.redis import erasure
from apostil.storage.redis.connection import PREFIX, Script, fields, now_ms
from apostil.storage.store import Store

IMPORTING = f"{PREFIX}importing"  # there from an import's first change to its last
# Families of keys, by the word after the prefix. These are made anew from the jobs' records:
_INDEXES = (
    "jobs",
    "ended",
    "unfinished",
    "idempotency",
    "waiting",
    "leases",
    "uploads",
    "uploading",
    "swept",
)
_RENDERINGS = ("rendering", "rendered")  # made anew when they are asked for
# These describe an installation's processes and not its data, so they stay where they are:
_LOCAL = ("format", "migration", "erasure", "installation", "workers", "chore", "importing")
# What the first start of a server leaves behind.
_FRESH = {
    f"{PREFIX}{name}"
    for name in (
        "server",
        "orgs",
        "keys",
        *(f"{kind}:{DEFAULT}" for kind in ("org", "pipelines", "keys", "audit")),
    )
}
_SNAPSHOT = re.compile("library/[^/]+/snapshot_[0-9a-f]+")
_AT_ONCE = 8  # jobs, or files, on their way
_WRITE_AT_ONCE = 1000  # values in one command; even, since they may be pairs


@dataclass
class Contents:
    """How much a backup holds."""

    jobs: int = 0
    files: int = 0
    records: int = 0


async def export(store: Store, target: Path) -> Contents:
    """Writes a backup. Accounts and the list of jobs are of one instant; each job is whole or left out."""
    with archive.writing(target) as writer:
        taken = now_ms()
        left_out = dict.fromkeys(_INDEXES + _RENDERINGS + _LOCAL, 1)
        job_ids, found = await Script(store.redis, "snapshot")(left_out=left_out)
        contents = Contents(records=len(found))
        for name in await asyncio.to_thread(_files_of_no_job, store):
            async with store.scratch() as folder:
                contents.files += await _add(writer, await asyncio.to_thread(_fetch, store, [name], folder))
        records = [
            Record(name, kind, values, taken + lasts if lasts >= 0 else None)
            for name, kind, values, lasts in found
        ]
        await asyncio.to_thread(writer.add_records, records)
        for start in range(0, len(job_ids), _AT_ONCE):
            await _add_jobs(store, writer, job_ids[start : start + _AT_ONCE], contents)
    return contents


async def restore(store: Store, source: Path, *, replace: bool) -> Contents:
    """Loads a backup, and migrates it if it is older. Changes nothing unless all of it is sound."""
    outdated = await asyncio.to_thread(archive.verify, source) < migration.FORMAT_VERSION
    if not replace and await _has_data(store):
        raise BadBackup(
            "This installation has data of its own. Import into an empty one, or pass --replace to delete it."
        )
    shared = await installation.mark(store)  # another installation might need any of the files
    replaced = await _own_files(store) if replace and not shared else set()
    await store.redis.set(IMPORTING, 1)
    contents, enter = Contents(), Script(store.redis, "restore")
    entries = archive.entries(source)
    while True:
        async with store.scratch() as folder:
            files, following = await asyncio.to_thread(_unpack, entries, folder)
            await asyncio.to_thread(store.blobs.put, files)
        contents.files += len(files)
        replaced.difference_update(files)
        if following is None:
            break
        if isinstance(following, Records):
            await _replace_records(store, following.records)
            if outdated:
                await migration.migrate_store(store.redis, store.blobs)
            contents.records += len(following.records)
        else:
            records = following.records
            if outdated:
                records = [await migration.migrated_job(store.redis, store.blobs, job) for job in records]
            await enter(jobs=records, call=queue.CALL)
            contents.jobs += len(records)
            replaced.difference_update(jobs.folder(record["id"]) for record in records)
    for name in replaced:
        await asyncio.to_thread(store.blobs.delete, name)
    await store.redis.delete(IMPORTING)
    return contents


def _files_of_no_job(store: Store) -> list[str]:
    """Returns the library snapshots: only what we wrote, since a bucket may hold other things too."""
    return [name for name, _ in store.blobs.listing("library/") if _SNAPSHOT.fullmatch(name)]


async def _own_files(store: Store) -> set[str]:
    """Returns the names of our files; of a job's, only their folder."""
    folders = {jobs.folder(key.rpartition(":")[2]) for key in await _keys(store, f"{PREFIX}job:*")}
    return folders.union(await asyncio.to_thread(_files_of_no_job, store))


async def _add_jobs(store: Store, writer: Writer, job_ids: list[str], contents: Contents) -> None:
    """Adds the files and then the records of those jobs that are whole, each batch with its documents.

    The records are read first and at one instant, so every file that they name is there.
    """
    ids = [one for job in await jobs.load(store.redis, job_ids) for one in (job.id, *job.document_ids)]
    records = await jobs.read(store.redis, ids)
    whole: list[dict[str, str]] = []
    for start in range(0, len(records), _AT_ONCE):
        some = records[start : start + _AT_ONCE]
        async with store.scratch() as folder:
            taken = await asyncio.gather(*(_take_files(store, record, folder) for record in some))
            for record, files in zip(some, taken, strict=True):
                if files is None:
                    whole = [kept for kept in whole if _kept_with(kept) != _kept_with(record)]
                else:
                    contents.files += await _add(writer, files)
                    whole.append(record)
    await asyncio.to_thread(writer.add_jobs, whole)
    contents.jobs += len(whole)


async def _take_files(store: Store, record: dict[str, str], folder: Path) -> dict[str, Path] | None:
    """Returns a job's files, or None if the sweeper has begun on them."""
    own, rendered = jobs.folder(record["id"]), renderings.folder(record["id"])
    names = (name for name, _ in store.blobs.listing(own) if not name.startswith(rendered))
    files = await asyncio.to_thread(_fetch, store, names, folder)
    return files if await store.jobs.has_its_files(_kept_with(record)) else None


def _kept_with(record: dict[str, str]) -> str:
    """Returns the id of the job whose retention is this one's: its batch's, or its own."""
    return record.get("parent", record["id"])


def _fetch(store: Store, names: Iterable[str], folder: Path) -> dict[str, Path]:
    """Returns the files that still exist, linked into `folder`, where no sweeper takes them away."""
    files = {}
    for name in names:
        with suppress(MissingFile, FileNotFoundError):
            os.link(store.blobs.local(name, folder), held := folder / secrets.token_hex(8))
            files[name] = held
    return files


async def _add(writer: Writer, files: dict[str, Path]) -> int:
    for name, path in files.items():
        await asyncio.to_thread(writer.add_file, name, path)
    return len(files)


def _unpack(
    entries: Iterable[File | Records | archive.JobRecords], folder: Path
) -> tuple[dict[str, Path], Records | archive.JobRecords | None]:
    """Returns the files up to the next records, and those records."""
    files: dict[str, Path] = {}
    for entry in entries:
        if not isinstance(entry, File):
            return files, entry
        files[entry.name] = entry.save(folder / secrets.token_hex(8))
    return files, None


async def _has_data(store: Store) -> bool:
    """Says whether anyone has changed anything. The audit log has that, and the first start's key."""
    if await store.redis.llen(f"{PREFIX}audit:{DEFAULT}") > bool(await store.server_url()):
        return True
    async for name in store.redis.scan_iter(f"{PREFIX}*", 1000):
        if name not in _FRESH and not _is_local(name) and await store.redis.ttl(name) == -1:
            return True
    return False


async def _replace_records(store: Store, records: list[Record]) -> None:
    """Swaps all records in one transaction, so that a running server sees the old accounts or the new."""
    address = await store.server_url()
    old = [name for name in await _keys(store, f"{PREFIX}*") if not _is_local(name)]
    for job_id in await store.queue.ids():
        old += (f"arq:job:{job_id}", f"arq:retry:{job_id}")
    async with store.redis.pipeline() as batch:
        for start in range(0, len(old), _WRITE_AT_ONCE):
            batch.delete(*old[start : start + _WRITE_AT_ONCE])
        for record in records:
            batch.delete(record.name)
            for start in range(0, len(record.values), _WRITE_AT_ONCE):
                batch.execute_command(*_command(record, record.values[start : start + _WRITE_AT_ONCE]))
            if record.expires:
                batch.pexpireat(record.name, record.expires)
        erasure.note_deletion(batch)
        await batch.execute()
    if address:
        await store.note_server(address)


def _command(record: Record, values: list[str]) -> list[str]:
    if record.kind == "zset":
        values = [word for member, score in fields(values).items() for word in (score, member)]
    verb = {"string": "SET", "hash": "HSET", "set": "SADD", "list": "RPUSH", "zset": "ZADD"}[record.kind]
    return [verb, record.name, *values]


async def _keys(store: Store, pattern: str) -> list[str]:
    return [name async for name in store.redis.scan_iter(pattern, 1000)]


def _is_local(name: str) -> bool:
    return name.split(":")[1] in _LOCAL
