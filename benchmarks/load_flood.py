"""Times small jobs while one key floods a server of two parsers, in each of several ways.

    python -m benchmarks.load_flood [WAY…]

The small jobs come from another organisation and from another key of the flooding one. Each is timed from
its submission to its download.
"""

import argparse
import asyncio
import json
import sys
import threading
import time
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from statistics import median

import httpx
import uvloop

from tests.pipelines.formats.docx import build as docx
from tests.support.deployment import Deployment
from tests.support.rpc_client import RpcClient, message
from tests.support.samples import MB, SMALL, nested_forms
from tests.support.stand_ins.model import Reply, StandIn, findings
from tests.support.stand_ins.web import Web

TARGET = 2  # seconds
_WATCH, _GIVE_UP = 6, 20  # seconds for which small jobs are sent, and for which one is awaited
_FLOODED = ("comment", "review", "proofread")


class Flood:
    """The ways to flood a server. Each starts its flood and returns; its docstring is its row's title."""

    def __init__(self, deployment, key, stack, ended):
        self._stack, self._ended = stack, ended
        self.comment, self.review, self.proofread = (RpcClient(deployment.endpoint(p), key) for p in _FLOODED)
        for client in (self.comment, self.review, self.proofread):
            stack.push_async_callback(client.aclose)

    async def nothing(self):
        """No flood"""

    async def downloads(self):
        """300 URLs that never finish"""
        web = self._stack.enter_context(Web({"/": (200, {}, lambda: [b""] * self._ended.wait())}))
        for _ in range(300):
            await self.comment.call("submit_document", url=web.url)

    async def model(self):
        """300 jobs whose model never answers"""
        for _ in range(300):
            await self.proofread.submit("a.docx", SMALL)

    async def forms(self):
        """20 PDFs of 2 KB that each need gigabytes"""
        for _ in range(20):
            await self.comment.submit("a.pdf", nested_forms())

    async def long(self):
        """40 contracts of 30,000 paragraphs"""
        document = docx.large_docx(30_000, 1)
        for _ in range(40):
            await self.review.submit("a.docx", document)

    async def backlog(self):
        """500 contracts of 1,000 paragraphs"""
        document = docx.large_docx(1000, 1)
        for _ in range(25):
            await asyncio.gather(*(self.review.submit("a.docx", document) for _ in range(20)))

    async def uploads(self):
        """80 uploads to 20 addresses, paused after 5 MB"""

        async def paused():
            yield bytes(5 * MB)
            await asyncio.Future()

        for _ in range(20):
            (upload,) = (await self.comment.call("submit_document", filename="a.docx"))["uploads"]
            self._keep_sending(4, lambda url=upload["url"]: self.comment.put(url, content=paused()), pause=1)

    async def fields(self, count=10**6):
        """32 clients that repeat a request with a million unknown fields"""
        body = json.dumps(message("submit_document", **{f"f{n}": 0 for n in range(count)})).encode()
        headers = self.comment.keyed | {"Content-Type": "application/json"}
        self._keep_sending(
            32, lambda: self.comment.post(self.comment.endpoint, content=body, headers=headers)
        )

    async def fewer_fields(self):
        """The same with 99,000, which are parsed"""
        await self.fields(99_000)

    def _keep_sending(self, clients, send, pause=0):
        async def client():
            while True:
                with suppress(httpx.TransportError):
                    await send()
                await asyncio.sleep(pause)

        for _ in range(clients):
            self._stack.callback(asyncio.create_task(client()).cancel)


WAYS = {name: way for name, way in vars(Flood).items() if asyncio.iscoroutinefunction(way)}


@asynccontextmanager
async def caller(deployment, org):
    async with RpcClient(deployment.endpoint("review"), (await org.key("review"))["key"]) as client:
        yield client


async def small_jobs(client):
    """Returns the seconds that each took."""
    taken, deadline = [], time.monotonic() + _WATCH
    while (started := time.monotonic()) < deadline:
        with suppress(TimeoutError):
            async with asyncio.timeout(_GIVE_UP):
                await client.ended(job_id := await client.submit("a.docx", SMALL))
                await client.download((await client.call("get_job_result", job_id=job_id))["download_url"])
        taken.append(time.monotonic() - started)
        await asyncio.sleep(0.1)
    return taken


async def under(way):
    ended = threading.Event()
    with (
        StandIn(Reply(findings(), until=ended)) as model,
        Deployment(
            fetch_allow="127.0.0.1", model="openai:x", model_base_url=model.url("openai")
        ) as deployment,
    ):
        deployment.serve("--workers", 2)
        async with AsyncExitStack() as stack:
            loud, quiet = [await stack.enter_async_context(deployment.organisation()) for _ in range(2)]
            lines = [await stack.enter_async_context(caller(deployment, org)) for org in (quiet, loud)]
            await way(Flood(deployment, (await loud.key(*_FLOODED))["key"], stack, ended))
            stack.callback(ended.set)
            return await asyncio.gather(*map(small_jobs, lines))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("ways", nargs="*", metavar="WAY", help=f"of {', '.join(WAYS)}; default: all")
    worst = 0
    print("| Flood | Another organisation: median | worst | Another key: median | worst |")
    for name in parser.parse_args().ways or WAYS:
        timings = uvloop.run(under(WAYS[name]))
        figures = [f"{figure(taken):.2f}" for taken in timings for figure in (median, max)]
        print("|", " | ".join([WAYS[name].__doc__, *figures]), "|", flush=True)
        worst = max(worst, *map(max, timings))
    print(f"Slowest small job: {worst:.2f} s (target: at most {TARGET})")
    sys.exit(worst > TARGET)


if __name__ == "__main__":
    main()
