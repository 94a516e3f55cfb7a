"""How an attempt ends when its parser raises, or when it runs out of time."""

import asyncio
import errno

import msgspec
import pytest

from apostil.pipelines.definition import shipped
from apostil.storage.location import Location
from apostil.storage.store import open_store
from apostil.workers import attempt
from apostil.workers.addresses import Guard
from apostil.workers.order import ORDER, Input, Order
from apostil.workers.parsers import Parsers
from tests.storage.stored import accepted, lose_the_lease


class Scripted(Parsers):
    def __init__(self, error):
        super().__init__(1)
        self.error = error

    async def run(self, *_):
        raise self.error or await asyncio.Future()


async def after_three_attempts(folder, error):
    async with open_store(Location(folder)) as store:
        job = await accepted(store)
        order = Order(shipped()["comment"].as_json(), [Input("a.docx")], [], "")
        store.blobs.put({job.blob(ORDER): msgspec.json.encode(order)})
        for _ in range(3):
            await lose_the_lease(store, job)
            if claimed := (await store.queue.claim()).job:
                await attempt.Attempt(attempt.Workshop(store, Scripted(error), Guard(), None), claimed).run()
        job = await store.jobs.get(job.id)
    return job.status, job.error_code


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), ("queued", "")),
        (OSError("image file is truncated"), ("failed", "crashed")),
        (OSError(errno.EINVAL, "Invalid argument"), ("failed", "crashed")),
    ],
)
async def test_a_job_waits_for_the_disk_but_not_for_its_own_content(tmp_path, error, expected):
    assert await after_three_attempts(tmp_path, error) == expected


async def test_a_job_that_takes_too_long_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(attempt, "LONGEST_JOB", 0.2)
    assert await after_three_attempts(tmp_path, None) == ("failed", "timeout")
