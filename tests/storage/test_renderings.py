"""Renderings in the queue."""

import asyncio

import pytest

from apostil.storage.errors import Denied
from apostil.storage.jobs import renderings
from apostil.storage.jobs.renderings import Outcome
from apostil.storage.location import Location
from apostil.storage.store import open_store
from tests.storage.stored import accepted, ended, lose_the_lease


@pytest.fixture
async def store(tmp_path):
    async with open_store(Location(tmp_path)) as opened:
        for name in ("default", "other"):
            await opened.organisations.create(name, {})
        yield opened


async def ask(store, job, target="1", max_unfinished=2000):
    return await store.renderings.wait(job, target, 0, max_unfinished)


async def claimed(store):
    return (await store.queue.claim()).job


async def test_it_goes_before_its_owners_jobs_and_takes_turns_with_others(store):
    done = await ended(store)
    own, others = await accepted(store), await accepted(store, "other")
    for target in ("1", "2", "2"):
        assert await ask(store, done, target) == Outcome("queued")
    order = [await claimed(store) for _ in range(5)]
    assert [task and getattr(task, "target", task.id) for task in order] == [
        "2",
        others.id,
        "1",
        own.id,
        None,
    ]
    assert await store.jobs.get(order[0].id) is None


async def test_only_the_attempt_that_holds_it_can_settle_it(store):
    job = await ended(store)
    await ask(store, job)
    first = await claimed(store)
    await lose_the_lease(store, first)
    second = await claimed(store)
    assert (second.attempt, second.abandoned) == (2, 1)
    await store.renderings.succeed(first, {"1": "stale"})
    assert await ask(store, job) == Outcome("running")
    await store.renderings.succeed(second, {"1": "fresh"})
    assert await ask(store, job) == Outcome("done", "fresh")
    assert await store.queue.length() == 0


async def test_a_failure_waits_to_be_told_and_is_then_tried_anew(store, monkeypatch):
    monkeypatch.setattr(renderings, "_FAILURE_TOLD_MS", 20)
    job = await ended(store)
    await ask(store, job)
    await store.renderings.fail(await claimed(store), "too_large", "Split it.")
    await asyncio.sleep(0.05)
    assert await ask(store, job) == Outcome("failed", "", "too_large", "Split it.")
    await asyncio.sleep(0.05)
    assert await ask(store, job) == Outcome("queued")


async def test_nothing_is_recorded_for_a_job_that_is_being_deleted(store):
    job = await ended(store)
    await ask(store, job)
    rendering = await claimed(store)
    await store.jobs.give_up_files(job.org, (await store.jobs.get(job.id)).ended)
    assert not await store.renderings.succeed(rendering, {"1": "late"})
    assert await store.renderings.blob(job.id, "1") is None


async def test_renderings_count_as_unfinished_jobs(store):
    job = await ended(store)
    await ask(store, job, "1", 1)
    with pytest.raises(Denied, match="unfinished"):
        await ask(store, job, "2", 1)
