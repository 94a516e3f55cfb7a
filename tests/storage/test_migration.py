"""From format version 1 to 2, on data laid out as version 1 laid it out."""

import asyncio
from contextlib import AsyncExitStack

import msgspec
import pytest

from apostil.pipelines.definition import shipped
from apostil.storage import backup, migration
from apostil.storage.backup import archive
from apostil.storage.errors import StorageError
from apostil.storage.jobs.queue import CALL
from apostil.storage.location import Location
from apostil.storage.migration import FORMAT_KEY
from apostil.storage.store import open_store
from tests.storage.stored import records
from tests.support.deployment import Deployment
from tests.support.samples import comments, word

STATUSES = ["running", "queued", "queued", "queued"]
IDS = [f"job_{number:020x}" for number in (7, 3, 9, 1)]  # in the order of the queue


async def write_version_1(store):
    """An organisation with 10 credits left, and its unfinished jobs."""
    order = {
        "definition": shipped()["comment"].as_json(),
        "inputs": [{"filename": "a.docx", "url": None, "sha256": None}],
        "annotations": [{"quote": "goods", "comment": "Which?"}],
        "instructions": "",
    }
    await store.organisations.create("default", {"comment": order["definition"]})
    await store.organisations.change("default", {"credits": 10})
    for turn, (job_id, status) in enumerate(zip(IDS, STATUSES, strict=True), 1):
        record = {"id": job_id, "org": "default", "owner": "key", "pipeline": "comment", "channel": "mcp"}
        record |= {"kind": "document", "filename": "a.docx", "created": turn, "status": status, "stage": "-"}
        record["file:0"] = f"jobs/{job_id}/input-0"
        store.blobs.put({record["file:0"]: word(), f"jobs/{job_id}/order.json": msgspec.json.encode(order)})
        await store.redis.hset(f"apostil:job:{job_id}", mapping=record)
        await store.redis.zadd(f"apostil:jobs:default:status:{status}", {job_id: turn})
        await store.redis.zadd("apostil:queue", {job_id: turn})
        await store.redis.set(f"arq:job:{job_id}", CALL)
    await store.redis.set(f"arq:in-progress:{IDS[0]}", 1, ex=10)
    await store.redis.hset("apostil:turns", mapping={"": 1, "default": 4})
    await store.redis.set(FORMAT_KEY, 1)
    (store.location.data_dir / "format").write_text("1\n")


@pytest.fixture
async def old(tmp_path):
    async with open_store(Location(tmp_path / "old")) as store:
        await write_version_1(store)
        yield store


async def assert_whole(store, ids=IDS):
    """Every job is queued once, in order, and gets its credit back if it fails."""
    assert await store.redis.get(FORMAT_KEY) == "2"
    assert await store.queue.ids() == ids
    assert not await store.redis.exists("apostil:queue", "apostil:turns", f"arq:in-progress:{IDS[0]}")
    await store.jobs.fail((await store.queue.claim()).job, "unreadable", "", refund=True)
    assert (await store.organisations.get("default")).credits == 11


async def test_jobs_that_version_1_left_unfinished_run():
    with Deployment() as deployment:
        async with open_store(Location(deployment.folder / "data")) as store:
            await write_version_1(store)
        deployment.serve("--workers", "1")
        async with deployment.organisation("default") as org:
            for job_id in IDS:
                job = await org.store.jobs.wait(job_id, 30, (await org.store.jobs.get(job_id)).account)
                assert comments(org.store.blobs.read(job.artefacts["copy"].blob)) == ["Which?"]
            assert (await org.show())["credits"] == 10
        assert (deployment.folder / "data/format").read_text() == "2\n"


async def test_of_several_that_start_at_once_one_migrates_and_the_others_wait(old, monkeypatch):
    seen = []

    async def slow(redis, blobs, job):
        await asyncio.sleep(0.05)
        seen.append(job["id"])

    async def start():
        store = await stack.enter_async_context(open_store(old.location))
        assert sorted(seen) == sorted(IDS)
        return store

    monkeypatch.setattr(migration, "JOB_STEPS", [*migration.JOB_STEPS, slow])
    async with AsyncExitStack() as stack:
        await assert_whole((await asyncio.gather(*(start() for _ in range(4))))[0])


@pytest.mark.parametrize("steps", ["STORE_STEPS", "JOB_STEPS"])
async def test_an_interrupted_migration_is_finished_by_the_next_start(old, monkeypatch, steps):
    async def die(*_):
        raise InterruptedError

    with monkeypatch.context() as patch:
        patch.setattr(migration, steps, [*getattr(migration, steps), die])
        with pytest.raises(InterruptedError):
            await open_store(old.location).__aenter__()
    assert await old.redis.get(FORMAT_KEY) == "2"  # which version 1 refuses
    async with open_store(old.location) as store:
        await assert_whole(store)


async def test_a_process_that_stalled_and_lost_the_migration_writes_no_record(old, monkeypatch):
    async def stall(redis, blobs, job):
        await redis.set("apostil:migration:lock", "another process")

    monkeypatch.setattr(migration, "JOB_STEPS", [*migration.JOB_STEPS, stall])
    with pytest.raises(StorageError, match="stalled"):
        await open_store(old.location).__aenter__()
    assert not (await old.jobs.get(IDS[0])).paid


async def test_nothing_is_migrated_under_a_running_version_1(old):
    before = await records(old)
    async with old.redis.pubsub() as listening:
        await listening.subscribe("apostil:events")
        await listening.get_message(timeout=5)
        with pytest.raises(StorageError, match="older Apostil is still using it"):
            await open_store(old.location).__aenter__()
    assert await records(old) == before
    assert (old.location.data_dir / "format").read_text() == "1\n"


async def test_a_backup_of_version_1_is_migrated_as_it_is_restored(old, tmp_path, monkeypatch):
    await old.redis.delete("apostil:queue", "apostil:turns")  # which its backups left out
    monkeypatch.setattr(archive, "FORMAT_VERSION", 1)
    await backup.export(old, tmp_path / "backup")
    async with open_store(Location(tmp_path / "new")) as store:
        await backup.restore(store, tmp_path / "backup", replace=False)
        await assert_whole(store, sorted(IDS, key=(await store.queue.ids()).index))


async def test_newer_data_is_refused_untouched(tmp_path):
    async with open_store(Location(tmp_path)) as store:
        await store.redis.set(FORMAT_KEY, 3)
        with pytest.raises(StorageError, match="format version 3"):
            await open_store(Location(tmp_path)).__aenter__()
        assert await store.redis.keys() == [FORMAT_KEY]
    (tmp_path / "format").write_text("3\n")
    with pytest.raises(StorageError, match=r"data folder .* format version 3"):
        await open_store(Location(tmp_path)).__aenter__()
