"""How an attempt ends when its parser raises or dies, or when it runs out of time."""

import errno

import msgspec
import pytest
from structlog.testing import capture_logs

from apostil.pipelines.definition import shipped
from apostil.pipelines.errors import ModelFailed, ModelNotConfigured, NeedsOcr, PasswordProtected, TooLarge
from apostil.storage.jobs.records import REQUEST
from apostil.storage.location import Location
from apostil.storage.store import open_store
from apostil.workers import attempt
from apostil.workers.fetch.addresses import Guard
from apostil.workers.job_request import JobRequest, RequestedInput
from apostil.workers.parsers.pool import Parsers
from tests.storage.stored import accepted, lose_the_lease
from tests.workers import work


@pytest.fixture
def after_three_attempts(tmp_path, fork_server, monkeypatch):
    """Returns the job whose parser does this, and how many credits it has cost."""

    async def attempts(*call, tokens=0):
        async def run(run_input, executor, model, spent):
            spent.input = tokens
            await executor.execute("reading", (0, 1), *call)

        monkeypatch.setattr(attempt, "run", run)
        async with open_store(Location(tmp_path)) as store, Parsers(fork_server, 1) as parsers:
            await store.organisations.create("default", {})
            await store.organisations.change("default", {"credits": 1})
            job = await accepted(store)
            request = JobRequest(shipped()["comment"].as_json(), {"document": RequestedInput("a.docx")})
            store.blobs.put({job.blob(REQUEST): msgspec.json.encode(request)})
            for _ in range(3):
                await lose_the_lease(store, job)
                if claimed := (await store.queue.claim()).job:
                    await attempt.Attempt(attempt.WorkerContext(store, parsers, Guard(), None), claimed).run()
            return await store.jobs.get(job.id), 1 - (await store.organisations.get("default")).credits

    return attempts


async def test_a_job_waits_for_a_full_disk(after_three_attempts):
    job, _ = await after_three_attempts(work.throw, OSError(errno.ENOSPC, "No space left on device"))
    assert job.status == "queued"


@pytest.mark.parametrize(
    "error",
    [KeyError("secret words"), OSError("secret words"), FileNotFoundError(errno.ENOENT, "secret words")],
)
async def test_a_bug_of_ours_is_logged_and_fails_the_job_at_once_and_free(after_three_attempts, error):
    with capture_logs() as logged:
        job, cost = await after_three_attempts(work.throw, error)
    assert (job.error_code, job.attempt, cost) == ("crashed", 1, 0)
    assert "The file is not to blame" in job.error_message
    (traceback,) = (line["exception"] for line in logged if line["log_level"] == "error")
    assert "in throw" in traceback
    assert traceback.endswith(type(error).__name__)
    assert "secret" not in str(logged)


async def test_a_parser_that_dies_is_tried_three_times(after_three_attempts):
    job, cost = await after_three_attempts(work.die)
    assert (job.error_code, job.attempt, cost) == ("crashed", 3, 0)


@pytest.mark.parametrize(
    ("error", "tokens", "expected_cost"),
    [
        (PasswordProtected(), 0, 0),
        (NeedsOcr(""), 0, 0),
        (ModelNotConfigured(""), 0, 0),
        (ModelFailed("It is down."), 0, 0),
        (ModelFailed("It refused."), 500, 1),
        (TooLarge(""), 0, 1),
    ],
)
async def test_which_failures_cost_their_credit(after_three_attempts, error, tokens, expected_cost):
    job, cost = await after_three_attempts(work.throw, error, tokens=tokens)
    assert (job.error_code, cost) == (error.code, expected_cost)


async def test_a_job_that_takes_too_long_fails(after_three_attempts, monkeypatch):
    monkeypatch.setattr(attempt, "MAX_JOB_SECONDS", 0.2)
    job, cost = await after_three_attempts(work.sleep, 100)
    assert (job.error_code, cost) == ("timeout", 1)
