"""What the sweeper removes, and above all what it leaves."""

import os
import secrets
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import pytest

from apostil.storage import installation
from apostil.storage.location import Location
from apostil.storage.redis.connection import new_id, now_ms
from apostil.storage.store import open_store
from apostil.workers import sweeper
from tests.storage.stored import accepted, ended, files, records
from tests.support.deployment import S3_ENVIRONMENT, Refused
from tests.support.samples import word

DAY = 86_400
LOST = new_id("job")
AT_ONCE = -5  # an age that every file has


@pytest.fixture(params=["disk", "s3"])
def place(request):
    os.environ.update(S3_ENVIRONMENT)
    return request.getfixturevalue("garage").bucket() if request.param == "s3" else {}


@asynccontextmanager
async def installed(folder, place):
    async with open_store(Location(folder, **place)) as store:
        await store.organisations.create("default", {})
        yield store


@pytest.fixture
async def store(tmp_path, place):
    async with installed(tmp_path, place) as opened:
        yield opened


def owners(store):
    return {name.split("/")[1] for name in files(store)}


async def test_an_expired_job_leaves_no_trace_and_others_stay(store):
    await store.organisations.create("patient", {})
    await store.organisations.change("patient", {"retention_days": 30})
    old = [await ended(store, seconds_ago=8 * DAY, idempotency=f"again-{n}") for n in range(11)]
    kept = [
        await ended(store, seconds_ago=6 * DAY),
        await ended(store, "patient", seconds_ago=8 * DAY),
        await accepted(store, created=now_ms() - 8000 * DAY),
    ]
    await sweeper.expire_jobs(store)
    assert owners(store) == {job.id for job in kept}
    left = repr(await records(store))
    assert not any(job.id in left for job in old)


async def test_with_no_retention_a_job_is_kept_for_a_minute(store):
    await store.organisations.change("default", {"retention_days": 0})
    fresh, _ = await ended(store, seconds_ago=30), await ended(store, seconds_ago=61)
    await sweeper.expire_jobs(store)
    assert owners(store) == {fresh.id}


async def test_only_old_files_without_a_job_are_orphans(store):
    job = await accepted(store)
    store.blobs.put(
        {f"jobs/{LOST}/input-0": b"x", "jobs/applications/cv": b"z", "library/default/pages": b"y"}
    )
    await sweeper.remove_orphans(store)
    assert owners(store) == {job.id, LOST, "applications"}
    await sweeper.remove_orphans(store, AT_ONCE)
    assert owners(store) == {job.id, "applications"}
    assert files(store, "library/")


async def test_after_a_lost_redis_files_stay_until_they_are_claimed(store):
    await sweeper.mark_files(store)
    job = await accepted(store)
    await store.redis.flushall()
    await sweeper.remove_orphans(store, AT_ONCE)
    assert owners(store) == {job.id}
    assert await installation.forget_others(store) == 1
    await sweeper.remove_orphans(store, AT_ONCE)
    assert owners(store) == set()


@pytest.mark.parametrize("place", ["s3"], indirect=True)
async def test_two_installations_on_one_bucket_leave_each_others_files(store, place, tmp_path_factory):
    async with installed(tmp_path_factory.mktemp("second"), place) as second:
        jobs = [await accepted(each) for each in (store, second)]
        async with anyio.create_task_group() as group:
            group.start_soon(sweeper.sweep, second)
            while not await installation.mark(store):
                await anyio.sleep(0.02)
            group.cancel_scope.cancel()
        for each in (store, second):
            await sweeper.remove_orphans(each, AT_ONCE)
        assert owners(store) == {job.id for job in jobs}


@pytest.mark.parametrize("place", ["disk"], indirect=True)
async def test_scratch_files_go_when_no_job_can_still_need_them(store):
    Path(tempfile.mkdtemp(dir=store.scratch_dir), "copy").touch()
    (store.scratch_dir / secrets.token_hex(12)).touch()
    (theirs := store.scratch_dir / "notes.txt").touch()
    await sweeper.clear_scratch(store)
    assert len(list(store.scratch_dir.iterdir())) == 3
    await sweeper.clear_scratch(store, AT_ONCE)
    assert list(store.scratch_dir.iterdir()) == [theirs]


async def test_an_abandoned_upload_fails_its_job_and_closes_its_address(org):
    await org.set(link_ttl=1)
    async with org.agent() as agent:
        waiting = await agent.call("submit_document", filename="a.docx")
        assert (await agent.status(waiting["job_id"], 45))["error"]["code"] == "upload_expired"
        assert (await agent.http.put(waiting["uploads"][0]["url"], content=word())).status_code == 404


async def test_a_result_can_be_fetched_with_no_retention_and_is_then_gone(org, monkeypatch):
    await org.set(retention_days=0)
    async with org.agent() as agent:
        job_id = await agent.submit("a.docx", document := word())
        link = (await agent.result(job_id))["download_url"]
        await sweeper.expire_jobs(org.store)
        assert await agent.download(link) == document
        monkeypatch.setattr(sweeper, "now_ms", lambda: now_ms() + 61_000)
        await sweeper.expire_jobs(org.store)
        assert (await agent.http.get(link)).status_code == 404
        with pytest.raises(Refused, match=r"^\[not_found\]"):
            await agent.status(job_id)
