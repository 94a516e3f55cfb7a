"""A batch's records in the queue, in backups and under retention, on a real Redis with no worker."""

import random

import pytest
from msgspec.structs import replace

from apostil.storage import backup
from apostil.storage.errors import Denied
from apostil.storage.jobs import records
from apostil.storage.jobs.records import AwaitedInput, Job
from apostil.storage.location import Location
from apostil.storage.redis.connection import now_ms
from apostil.storage.store import open_store
from apostil.workers import sweeper
from tests.storage import stored
from tests.storage.stored import accepted, lose_the_lease


@pytest.fixture
async def store(tmp_path):
    async with open_store(Location(tmp_path / "data")) as opened:
        await opened.redis.hset("apostil:org:default", "credits", 1000)
        yield opened


async def batch_of(store, count, awaited=0, most=2000, dispatched=True):
    batch = Job(
        records.new_batch_id(), "default", "key", "comment", "mcp", "document", "", now_ms(), "queued", ""
    )
    documents = [
        replace(batch, id=records.document_id(batch.id, n + 1), parent=batch.id) for n in range(count)
    ]
    batch.documents, batch.awaited_documents, batch.dispatched = count, awaited, dispatched
    for job in documents[:awaited]:
        job.awaited, job.status = {"document": AwaitedInput("a.docx", "secret")}, "awaiting_upload"
        batch.status, job.upload_by = job.status, now_ms() + 60_000
    for job in documents[awaited:]:
        job.inputs = {"document": batch.blob(f"input-{job.number}")}
    store.blobs.put(
        {blob: b"x" for job in documents for blob in job.inputs.values()} | {batch.request_blob: b"{}"}
    )
    await store.jobs.accept(batch, most, documents)
    return batch


async def claim(store):
    return (await store.queue.claim()).job


async def balance(store):
    return int(await store.redis.hget("apostil:org:default", "credits"))


async def test_a_keys_batches_and_its_single_jobs_take_turns(store):
    large, small = await batch_of(store, 100), await batch_of(store, 2)
    singles = [(await accepted(store)).id for _ in range(3)]
    order = [(await claim(store)).id for _ in range(9)]
    a, b = large.document_ids, small.document_ids
    assert order == [a[0], b[0], singles[0], a[1], b[1], singles[1], a[2], singles[2], a[3]]


async def test_documents_count_as_unfinished_jobs(store):
    await batch_of(store, 3, most=5)
    with pytest.raises(Denied):
        await batch_of(store, 3, most=5)
    await batch_of(store, 2, most=5)
    assert await balance(store) == 995


async def test_documents_wait_for_the_files_that_they_share(store):
    batch = await batch_of(store, 2, dispatched=False)
    fetching = await claim(store)
    assert (fetching.id, await claim(store)) == (batch.id, None)
    await store.queue.renew(fetching, {"inputs": {"supporting-1": "blob"}})
    await store.jobs.dispatch(fetching)
    await store.jobs.dispatch(fetching)
    assert not await store.queue.renew(fetching, {})
    assert sorted(await store.queue.ids()) == batch.document_ids
    assert (await claim(store)).inputs["supporting-1"] == "blob"


@pytest.mark.parametrize("seed", range(6))
async def test_whatever_befalls_its_documents_a_batch_is_collected_once_and_charged_exactly(store, seed):
    chance, held, collected = random.Random(seed), [], 0
    batch = await batch_of(store, 12, awaited=4, dispatched=seed % 2 == 0)
    while not (now := await store.jobs.get(batch.id)).ended:
        job = await store.jobs.get(chance.choice(batch.document_ids))
        if chance.random() < 0.3:
            await store.jobs.attach(job.id, "document", "blob")
        elif chance.random() < 0.1:
            await store.jobs.cancel(batch.id if seed > 3 and now.ended_documents > 5 else job.id)
        elif task := await claim(store):
            held.append(task)
        elif held and chance.random() < 0.3:
            await lose_the_lease(store, chance.choice(held))
        elif held and (task := held.pop(chance.randrange(len(held)))).parent:
            await chance.choice(
                [store.jobs.succeed, lambda job: store.jobs.fail(job, "unreadable", "", refund=True)]
            )(task)
        elif task and not task.dispatched:
            await store.jobs.dispatch(task)
        elif task:
            assert all(one.ended for one in await store.jobs.documents(batch))
            collected += await store.jobs.succeed(task) == "succeeded"
    documents = await store.jobs.documents(batch)
    assert (now.ended_documents, now.awaited_documents, collected) == (12, 0, now.status == "succeeded")
    assert await balance(store) == 1000 - sum(not job.refunded for job in documents)
    assert all(job.refunded == (job.status == "failed") for job in documents if job.status != "cancelled")
    left = [
        name
        for name in await store.redis.keys()
        if "waiting" in name or "unfinished" in name or "arq" in name
    ]
    assert (left, await store.redis.exists("apostil:leases", "apostil:uploads")) == ([], 0)


async def test_a_batch_in_the_middle_of_its_run_is_backed_up_and_goes_on(store, tmp_path):
    batch = await batch_of(store, 20, awaited=1)
    await store.jobs.succeed(await claim(store))
    await claim(store)
    assert (await backup.export(store, tmp_path / "backup")).jobs == 21
    async with open_store(Location(tmp_path / "other")) as other:
        await backup.restore(other, tmp_path / "backup", replace=True)
        assert stored.files(other) == stored.files(store)
        await other.jobs.attach(batch.document_ids[0], "document", "blob")
        while (job := await claim(other)).parent:
            await other.jobs.succeed(job)
        assert (job.id, job.ended_documents, await claim(other), await balance(other)) == (
            batch.id,
            20,
            None,
            980,
        )


async def test_documents_are_kept_as_long_as_their_batch_and_go_with_it(store, tmp_path):
    await store.redis.hset(
        "apostil:org:default", mapping={"retention_days": 0, "name": '"default"', "created": 1}
    )
    await store.redis.sadd("apostil:orgs", "default")
    batch = await batch_of(store, 2)
    await store.jobs.succeed(first := await claim(store))
    store.blobs.put({first.attempt_blob("copy"): b"copy"})
    await store.redis.hset(f"apostil:job:{first.id}", "ended", 1)
    await stored.ended(store, seconds_ago=100)
    await sweeper.expire_jobs(store)
    assert (await backup.export(store, tmp_path / "backup")).jobs == 3
    await store.jobs.cancel(batch.id)
    await store.redis.zadd("apostil:ended:default", {batch.id: 2})
    await sweeper.expire_jobs(store)
    assert (stored.files(store), await store.redis.keys("apostil:job*")) == ({}, [])
