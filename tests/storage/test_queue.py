"""The job record and the queue, on a real Redis with no worker."""

import random

import pytest

from apostil.storage.errors import Denied
from apostil.storage.jobs.records import Job
from apostil.storage.location import Location
from apostil.storage.redis.connection import new_id, now_ms
from apostil.storage.store import open_store
from tests.storage.stored import lose_the_lease


@pytest.fixture
async def store(tmp_path):
    async with open_store(Location(tmp_path)) as opened:
        yield opened


async def accept(store, org="a", owner="key", pipeline="comment", most=2000):
    job = Job(new_id("job"), org, owner, pipeline, "mcp", "document", "a.docx", now_ms(), "queued", "waiting")
    await store.jobs.accept(job, most)
    return job


async def test_one_organisations_backlog_does_not_hold_up_anothers_job(store):
    backlog = [await accept(store, "busy") for _ in range(1000)]
    served = [(await store.queue.claim()).job for _ in range(120)]
    single = await accept(store, "quiet")
    assert [job.id for job in served] == [job.id for job in backlog[:120]]
    assert single.id in {((await store.queue.claim()).job).id for _ in range(2)}


async def claims(store, count, **options):
    return [(await store.queue.claim(**options)).job for _ in range(count)]


async def test_organisations_take_turns_and_so_do_the_keys_of_each(store):
    for org, owner, count in (("a", "first", 50), ("a", "second", 2), ("a", "third", 1), ("b", "only", 3)):
        for _ in range(count):
            await accept(store, org, owner)
    owners = [job.owner for job in await claims(store, 9)]
    assert owners == ["first", "only", "second", "only", "third", "only", "first", "second", "first"]


async def test_whoever_has_the_fewest_parsers_goes_first_unless_passed_over(store):
    for org, owner in [("a", "x"), ("a", "y"), ("b", "x")] * 2:
        await accept(store, org, owner)
    jobs = await claims(store, 3, parsers={("a",): 2, ("a", "x"): 2, ("b",): 1, ("b", "x"): 1})
    assert [(job.org, job.owner) for job in jobs] == [("b", "x"), ("b", "x"), ("a", "y")]
    assert await store.queue.claim(passed_over=[("a",)]) == (None, True, "")
    assert await store.queue.claim(passed_over=[("a", "x"), ("a", "y")]) == (None, True, "")
    assert [job and job.owner for job in await claims(store, 2, passed_over=[("a", "x")])] == ["y", None]


async def test_a_job_that_is_handed_back_keeps_its_place(store):
    first, second = await accept(store), await accept(store)
    await store.queue.release(*await claims(store, 1), "waiting")
    assert [job.id for job in await claims(store, 2)] == [first.id, second.id]


async def test_a_late_renewal_keeps_a_job_that_nobody_else_has_taken(store):
    await accept(store)
    (job,) = await claims(store, 1)
    await lose_the_lease(store, job)
    assert await store.queue.claim("someone else") == (None, True, "")
    assert await store.queue.renew(job, {})
    assert await store.queue.claim() == (None, False, "")


async def test_no_order_of_events_loses_a_job_or_leaves_one_in_the_queue(store):
    chance, unfinished = random.Random(1), set()
    for _ in range(600):
        action = chance.choice(["accept", "claim", "cancel", "release", "expire", "renew"])
        if action == "accept" or not unfinished:
            unfinished.add((await accept(store, chance.choice("ab"), chance.choice("xyz"))).id)
            continue
        job = await store.jobs.get(chance.choice(sorted(unfinished)))
        if action == "cancel":
            unfinished.remove(job.id)
        await {
            "claim": lambda job: store.queue.claim(),
            "cancel": lambda job: store.jobs.cancel(job.id),
            "release": lambda job: store.queue.release(job, "waiting", chance.choice([0, 60])),
            "expire": lambda job: lose_the_lease(store, job),
            "renew": lambda job: store.queue.renew(job, {}),
        }[action](job)
        assert sorted(await store.queue.ids()) == sorted(unfinished)
    for job_id in unfinished:
        await store.jobs.cancel(job_id)
    assert await store.redis.keys("apostil:waiting*") == []


async def test_a_refund_is_made_once_and_only_of_a_credit_that_was_taken(store):
    await store.organisations.create("a", {})
    free = await accept(store)
    await store.organisations.change("a", {"credits": 5})
    for job in (free, paid := await accept(store), paid):
        await store.jobs.fail(job, "unreadable", "", refund=True)
    assert (await store.organisations.get("a")).credits == 5
    paid = await accept(store)
    await store.organisations.change("a", {"credits": None})
    await store.jobs.fail(paid, "unreadable", "", refund=True)
    assert (await store.organisations.get("a")).credits is None


async def test_an_attempt_that_lost_its_lease_can_change_nothing(store):
    await accept(store)
    stale = (await store.queue.claim()).job
    assert (await store.queue.claim()).job is None
    await lose_the_lease(store, stale)
    current = (await store.queue.claim()).job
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
    assert ((await store.queue.claim("operator")).job).id == own.id
    assert (await store.queue.claim("operator")).job is None
    assert ((await store.queue.claim()).job).id == others.id


async def test_progress_never_falls(store):
    await accept(store)
    job = (await store.queue.claim()).job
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
