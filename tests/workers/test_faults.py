"""Cancelling, crashing and stopping. A parser is frozen with SIGSTOP to stand for a long document."""

import anyio
import pytest

from tests.support.deployment import Deployment, connect, eventually, kill, parsers_of
from tests.support.samples import word

DOCUMENT = word()
# As sitecustomize.py, Python runs this as it starts, in the parser too.
DEADLY_READER = """
import os, signal
from apostil.pipelines import formats
read = formats.read
def deadly(data, *args, **kwargs):
    if data.endswith(b"poison"):
        os.kill(os.getpid(), signal.SIGKILL)
    return read(data, *args, **kwargs)
formats.read = deadly
"""


@pytest.fixture
def deployment():
    with Deployment() as fresh:
        yield fresh


def parser_of(process, other_than=None):
    return eventually(lambda: next((parser for parser in parsers_of(process) if parser != other_than), None))


async def reaches(agent, job_id, status):
    with anyio.fail_after(30):
        while (await agent.status(job_id))["status"] != status:
            await anyio.sleep(0.02)


async def test_cancel_ends_a_queued_job_and_kills_a_running_parser(deployment):
    parser = parser_of(deployment.serve("--workers", "1"))
    parser.suspend()
    async with deployment.organisation() as org, org.agent() as agent:
        running, queued, last = [await agent.submit("a.docx", DOCUMENT) for _ in range(3)]
        await reaches(agent, running, "running")
        assert (await agent.status(queued, 0.2))["status"] == "queued"
        for job_id in (queued, running):
            assert (await agent.call("cancel_job", job_id=job_id))["status"] == "cancelled"
        assert (await agent.ended(last))["status"] == "succeeded"
        assert not parser.is_running()
        assert (await agent.status(running))["status"] == "cancelled"


async def test_a_document_that_kills_its_parser_three_times_fails_alone(deployment, monkeypatch):
    (deployment.folder / "sitecustomize.py").write_text(DEADLY_READER)
    monkeypatch.setenv("PYTHONPATH", str(deployment.folder))
    deployment.serve("--workers", "1")
    async with deployment.organisation() as org, org.agent() as agent:
        await org.set(credits=2)
        poison = await agent.submit("a.docx", DOCUMENT + b"poison")
        assert (await agent.ended(poison))["error"]["code"] == "crashed"
        assert (await org.store.jobs.get(poison)).attempt == 3
        assert (await agent.process("a.docx", DOCUMENT))[1] == DOCUMENT
        assert (await org.show())["credits"] == 1


@pytest.mark.parametrize("stop", [kill, lambda worker: worker.terminate()], ids=["SIGKILL", "SIGTERM"])
async def test_a_stopped_workers_job_is_finished_by_another(deployment, stop):
    deployment.serve("--workers", "0")
    worker = deployment.start("worker", "--workers", "1")
    eventually(lambda: "worker ready" in deployment.log)
    parser_of(worker).suspend()
    async with deployment.organisation() as org, org.agent() as agent:
        job_id = await agent.submit("a.docx", DOCUMENT)
        await reaches(agent, job_id, "running")
        stop(worker)
        deployment.start("worker", "--workers", "1")
        assert await agent.download((await agent.result(job_id))["download_url"]) == DOCUMENT
        assert (await org.store.jobs.get(job_id)).abandoned == (stop is kill)


async def test_an_accepted_job_survives_the_death_of_everything(deployment):
    server = deployment.serve("--workers", "0")
    key = deployment.cli("keys", "create", "k", "--scope", "mcp", "--pipeline", "comment")["key"]
    async with connect(deployment.endpoint("comment"), key) as agent:
        job_id = await agent.submit("a.docx", DOCUMENT)
    for process in [*server.children(recursive=True), server]:
        kill(process)
    deployment.serve("--workers", "1")
    async with connect(deployment.endpoint("comment"), key) as agent:
        assert await agent.download((await agent.result(job_id))["download_url"]) == DOCUMENT
