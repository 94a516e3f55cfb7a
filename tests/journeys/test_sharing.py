"""One caller's flood leaves the others' jobs moving. `benchmarks/load_flood.py` times the same."""

import asyncio
import threading

import pytest

from apostil.workers.shares import MAX_JOBS
from tests.support.deployment import Deployment, parsers_of
from tests.support.rpc_client import RpcClient
from tests.support.samples import word
from tests.support.stand_ins.web import Web

DOCUMENT = word()


@pytest.fixture
def server():
    with Deployment(fetch_allow="127.0.0.1/32") as deployment:
        deployment.serve("--workers", "1")
        yield deployment


async def others_are_served(server, org):
    async with server.organisation() as other:
        for caller in (other, org):
            async with caller.agent() as agent:
                status = await agent.status(await agent.submit("a.docx", DOCUMENT), 20)
                assert status["status"] == "succeeded"


async def test_slow_downloads_that_fill_a_worker_stop_neither_another_organisation_nor_another_key(
    server, org
):
    ended = threading.Event()
    with Web({"/slow": (200, {}, lambda: [b""] * ended.wait(120))}) as web:
        async with RpcClient(server.endpoint("comment"), (await org.key("comment"))["key"]) as line:
            for _ in range(MAX_JOBS + 10):
                await line.call("submit_document", url=f"{web.url}/slow")
        while await org.store.history.count(org.name, "running") < MAX_JOBS:
            await asyncio.sleep(0.05)
        await others_are_served(server, org)
        assert await org.store.history.count(org.name, "queued") == 10
        for job_id in await org.store.queue.ids():
            await org.store.jobs.cancel(job_id)
        ended.set()


async def test_a_document_that_holds_the_only_parser_stops_nobody_else(server, org, agent):
    (parser,) = parsers_of(server.processes[0])
    parser.suspend()
    held = await agent.submit("a.docx", DOCUMENT)
    while (await agent.status(held, 0.3))["status"] == "queued":
        pass
    await others_are_served(server, org)
    assert (await agent.call("cancel_job", job_id=held))["status"] == "cancelled"
