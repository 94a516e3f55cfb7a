"""The job record and the queue, on a real Redis with no worker."""

import pytest

from apostil.storage.connection import new_id, now_ms
from apostil.storage.errors import Denied
from apostil.storage.jobs import Job
from apostil.storage.location import Location
from apostil.storage.store import open_store


@pytest.fixture
async def store(tmp_path):
    async with open_store(Location(tmp_path)) as opened:
        yield opened


async def accept(store, org="a", owner="key", pipeline="comment", most=2000):
    job = Job(new_id("job"), org, owner, pipeline, "mcp", "document", "a.docx", now_ms(), "queued", "waiting")
    await store.jobs.accept(job, most)
    return job


async def lose_the_lease(store, job):
    await store.redis.delete(f"arq:in-progress:{job.id}")


async def test_one_organisations_backlog_does_not_hold_up_anothers_job(store):
    backlog = [await accept(store, "busy") for _ in range(1000)]
    served = [await store.queue.claim() for _ in range(120)]
    single = await accept(store, "quiet")
    assert [job.id for job in served] == [job.id for job in backlog[:120]]
    assert single.id in {(await store.queue.claim()).id for _ in range(2)}


async def test_an_attempt_that_lost_its_lease_can_change_nothing(store):
    await accept(store)
    stale = await store.queue.claim()
    assert await store.queue.claim() is None
    await lose_the_lease(store, stale)
    current = await store.queue.claim()
    assert (current.attempt, current.abandoned) == (2, 1)
    assert not await store.queue.renew(stale, {"progress": 0.5})
    await store.queue.release(stale, "waiting")
    assert await store.jobs.succeed(stale) == await store.jobs.fail(stale, "crashed", "") == "running"
    assert await store.jobs.succeed(current) == await store.jobs.cancel(current.id) == "succeeded"
    assert await store.queue.length() == 0
    assert await store.redis.keys("arq:*") == []


async def test_a_command_that_is_sent_twice_charges_once(store):
    await store.organisations.create("a", {})
    await store.organisations.change("a", {"credits": 2})
    job = await accept(store)
    assert await store.jobs.accept(job, 2000) == job.id
    assert (await store.organisations.get("a")).credits == 1


async def test_a_worker_for_one_owner_leaves_other_jobs_alone(store):
    others, own = await accept(store), await accept(store, owner="operator")
    assert (await store.queue.claim("operator")).id == own.id
    assert await store.queue.claim("operator") is None
    assert (await store.queue.claim()).id == others.id


async def test_progress_never_falls(store):
    await accept(store)
    job = await store.queue.claim()
    for progress in (0.6, 0.1):
        await store.queue.renew(job, {"progress": progress})
    assert (await store.jobs.get(job.id)).progress == 0.6


async def test_a_keys_unfinished_jobs_are_capped(store):
    first = await accept(store, most=1)
    with pytest.raises(Denied, match="unfinished"):
        await accept(store, most=1)
    await accept(store, owner="another", most=1)
    await store.jobs.cancel(first.id)
    await accept(store, most=1)


async def test_history_pages_through_filters_without_gaps(store):
    jobs = [await accept(store, owner=f"key{n % 2}", pipeline=f"p{n % 3}") for n in range(60)]
    await accept(store, org="b", owner="key0", pipeline="p0")
    seen, filters = [], {"owner": "key0", "pipeline": "p0", "status": "queued"}
    while page := await store.history.newest("a", filters, seen[-1] if seen else None, 3):
        seen += [job.id for job in page]
    assert sorted(seen) == sorted(job.id for job in jobs[::6])
