"""Each feature through each door, on a small and a large input, in milliseconds.

python -m benchmarks.doors [--processor] [GROUP…]
"""

import argparse
import asyncio
import base64
import itertools
import time
from contextlib import AsyncExitStack
from functools import partial

import httpx

from benchmarks.editing import edit, odt_contract, word_contract
from benchmarks.library import write_pages
from benchmarks.processor_clock import processor_clock
from benchmarks.tasks import SIZES
from benchmarks.views import requests
from tests.app.doors.console.people import SCRIPTED, member
from tests.app.doors.gateway.doors import plain, stdio
from tests.pipelines.formats.samples import LARGE
from tests.pipelines.steps.extract.test_invoice import VERSIONS, embedded, pdf
from tests.support.deployment import Deployment, connect
from tests.support.stand_ins.model import StandIn, findings

DOORS = ("HTTP", "stdio", "JSON", "CLI", "console")
PIPELINES = ("review", "comment", "proofread", "invoice", "docs")
QUESTION = "Who approves the backup budget?"
LONG_SECONDS = 0.3
UNLIMITED = dict.fromkeys(("gateway_rate", "gateway_burst", "gateway_budget"), 10**7)


class Caller:
    """One pipeline's tools through one door. Over stdio, which has no `http`, a file is only named."""

    def __init__(self, door, prefix, http=None):
        self.door, self.prefix, self.http = door, prefix, http

    async def call(self, tool, /, **arguments):
        return await self.door.call(self.prefix + tool, **arguments)

    async def result(self, job_id, **arguments):
        return await self.call("get_job_result", job_id=job_id, **arguments)

    def given(self, path):
        if not self.http:
            return {"path": str(path)}
        return {"filename": path.name, "content_base64": base64.b64encode(path.read_bytes()).decode()}

    async def job(self, *paths, earlier=None, **arguments):
        """Runs a job, or a batch of several files, up to its result and copy. Returns its id."""
        documents = [self.given(path) for path in paths]
        arguments |= documents[0] if len(paths) == 1 else {"documents": documents}
        if earlier:
            arguments["compare_with"] = self.given(earlier)
        receipt = await self.call("submit_document", wait_seconds=45, **arguments)
        result = receipt.get("result") or await self.result(receipt["job_id"], wait_seconds=45)
        if self.http and "download_url" in result:
            (await self.http.get(result["download_url"])).raise_for_status()
        return receipt["job_id"]


class Doors:
    """All the doors of one deployment, and a method for each group of rows."""

    def __init__(self, deployment, clock):
        self.deployment, self.clock = deployment, clock
        self.command = partial(asyncio.to_thread, deployment.cli)

    async def open(self, enter):
        deployment = self.deployment
        org = await enter(deployment.organisation("default"))
        key = (await org.key(*PIPELINES))["key"]
        local, json_door = await enter(stdio(deployment)), await enter(plain(deployment.url, key))
        http = await enter(httpx.AsyncClient(trust_env=False))
        self.person = await enter(member(org, "manager"))
        self.public = Caller(await enter(connect(f"{deployment.url}/mcp")), "")
        self.callers = {
            pipeline: {
                "HTTP": Caller(await enter(connect(deployment.endpoint(pipeline), key)), "", http),
                "stdio": Caller(local, f"{pipeline}_"),
                "JSON": Caller(json_door, f"{pipeline}.", http),
            }
            for pipeline in PIPELINES
        }

    async def best(self, action, runs):
        """Returns the least time of some runs. What takes long is run only once."""
        times = []
        while len(times) < runs and sum(times) < LONG_SECONDS:
            start = self.clock()
            await action()
            times.append(self.clock() - start)
        return f"{min(times) * 1000:,.0f}"

    async def row(self, feature, runs=3, **actions):
        cells = [await self.best(actions[door], runs) if door in actions else "" for door in DOORS]
        print(f"| {feature} | {' | '.join(cells)} |", flush=True)

    def file(self, name, data):
        (path := self.deployment.folder / name).write_bytes(data)
        return path

    def sample(self, kind, size, seed=1):
        return self.file(f"{size}.{kind}" if seed == 1 else f"{size}-{seed}.{kind}", LARGE[kind](size, seed))

    def samples(self, *kinds):
        """Returns a small and a large file of each format."""
        return [self.sample(kind, size) for kind in kinds for size in SIZES[kind][::2]]

    def jobs(self, pipeline, *paths, **arguments):
        return {door: partial(one.job, *paths, **arguments) for door, one in self.callers[pipeline].items()}

    async def show(self, page):
        (await self.person.http.get(page)).raise_for_status()

    async def in_console(self, at, *paths, earlier=None, **fields):
        """Sends files from the page at this address, and shows the job's page. Returns that address."""
        files = [("filename", path.name, path.read_bytes()) for path in paths]
        files += [("earlier", earlier.name, earlier.read_bytes())] if earlier else []
        await self.show(page := await self.person.send_files(at, *files, **fields))
        return page

    async def run(self, feature, pipeline, *paths):
        await self.row(
            feature,
            **self.jobs(pipeline, *paths),
            CLI=partial(self.command, "run", pipeline, *paths, "-o", "out"),
            console=partial(self.in_console, "/", *paths, pipeline=pipeline),
        )

    async def pipelines(self):
        for path in self.samples(*SIZES):
            await self.run(f"`review`, {path.name}", "review", path)
        # Many at once, so that every worker has loaded the model's client.
        warm_ups = self.jobs("proofread", self.sample("docx", 40)).values()
        await asyncio.gather(*(job() for job in warm_ups for _ in range(8)))
        for size in (40, 3000):
            await self.run(f"`proofread`, {size}.docx", "proofread", self.sample("docx", size))
        name = next(iter(VERSIONS))
        await self.run("`invoice`, Factur-X", "invoice", self.file("x.pdf", pdf({name: embedded(name)})))

    async def views(self):
        callers = self.callers["comment"]
        for path in self.samples("docx", "xlsx"):
            jobs = {door: await one.job(path) for door, one in callers.items()}
            asked = await requests(callers["HTTP"], jobs["HTTP"])

            async def all_views(door, jobs=jobs, asked=asked):
                for arguments in asked.values():
                    await callers[door].result(jobs[door], **arguments)

            await self.row(f"{len(asked)} views, {path.name}", **{d: partial(all_views, d) for d in callers})

    async def images(self):
        """Each call is for a page that has no picture yet. The first lays out all pages of an Office file."""
        for kind, size in (("pdf", 4), ("pdf", 300), ("docx", 200), ("pptx", 40)):
            path, actions = self.sample(kind, size), {}
            for door, one in self.callers["comment"].items():
                picture = partial(one.result, await one.job(path), view="image")
                actions[door] = _page_by_page(lambda n, picture=picture: picture(at=f"page {n}"))
            if kind == "pdf":
                job = await self.in_console("/", path, pipeline="comment")
                actions["console"] = _page_by_page(lambda n, job=job: self.show(f"{job}/picture?page={n}"))
            if kind != "pdf":
                await self.row(f"First page image, {path.name}", runs=1, **actions)
            await self.row(f"Page image, {path.name}", **actions)

    async def edits(self):
        for kind, contract in (("docx", word_contract), ("odt", odt_contract)):
            for size, count in ((40, 7), (3000, 7), (3000, 1000)):
                path = self.file(f"contract.{kind}", contract(size))
                edits = [_as_arguments(edit(n)) for n in range(1, count + 1)]
                await self.row(f"{count:,} edits, {size}.{kind}", **self.jobs("comment", path, edits=edits))

    async def clean(self):
        for path in self.samples("docx", "xlsx", "pptx", "pdf", "odt"):
            await self.row(
                f"Clean, {path.name}",
                **self.jobs("comment", path, clean={}),
                CLI=partial(self.command, "clean", path, "-o", "out"),
                console=partial(self.in_console, "/clean", path),
            )

    async def compare(self):
        """The newer version is the older with a twentieth more."""
        for kind in ("docx", "xlsx", "pdf"):
            for size in SIZES[kind][::2]:
                old, new = self.sample(kind, size), self.sample(kind, size + size // 20 + 1)
                await self.row(
                    f"Compare, {old.name}",
                    **self.jobs("comment", new, earlier=old),
                    CLI=partial(self.command, "compare", old, new, "-o", "out"),
                    console=partial(self.in_console, "/compare", new, earlier=old),
                )

    async def batches(self):
        for count in (5, 100):
            paths = [self.sample("docx", 40, seed) for seed in range(count)]
            await self.run(f"`review`, a batch of {count} of 40.docx", "review", *paths)

    async def library(self):
        shown = {
            "search_docs": partial(self.show, f"/library?q={QUESTION}"),
            "ask": partial(self.person.post, "/", "ask", SCRIPTED, pipeline="docs", message=QUESTION),
        }
        for count in (20, 5000):
            write_pages(pages := self.deployment.folder / f"pages-{count}", count, 3)
            sync = partial(self.command, "library", "sync", pages, "--public")
            await self.row(f"Sync, {count:,} pages unchanged", CLI=sync)
            for tool, arguments in (
                ("search_docs", {"query": QUESTION}),
                ("query_docs_filesystem", {"command": "grep -rl 'audit budget' / | wc -l"}),
                ("ask", {"message": QUESTION}),
            ):
                callers = self.callers["docs"] | ({} if tool == "ask" else {"HTTP": self.public})
                actions = {door: partial(one.call, tool, **arguments) for door, one in callers.items()}
                actions |= {"console": shown[tool]} if tool in shown else {}
                await self.row(f"`{tool}`, {count:,} pages", **actions)

    async def keys(self):
        listing = partial(self.command, "keys", "list")
        await self.row("Listing keys", CLI=listing, console=partial(self.show, "/keys"))


GROUPS = ("pipelines", "views", "images", "edits", "clean", "compare", "batches", "library", "keys")


def _page_by_page(show):
    numbers = itertools.count(1)
    return lambda: show(next(numbers))


def _as_arguments(request):
    names = ("action", "id", "after", "block", "text", "comment")
    return {name: value for name in names if (value := getattr(request, name))}


async def measure(deployment, clock, groups):
    doors = Doors(deployment, clock)
    async with AsyncExitStack() as stack:
        await doors.open(stack.enter_async_context)
        for group in groups:
            await getattr(doors, group)()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", default=GROUPS, help=", ".join(GROUPS))
    parser.add_argument("--processor", action="store_true", help="processor time of all processes together")
    given = parser.parse_args()
    clock = processor_clock() if given.processor else time.perf_counter
    print(f"| Feature | {' | '.join(DOORS)} |\n|---|{'--:|' * len(DOORS)}")
    with StandIn(lambda request: findings() if request.schema else "The auditor.") as provider:
        model = {
            name.removeprefix("APOSTIL_").lower(): value for name, value in provider.environment().items()
        }
        with Deployment(**model, **UNLIMITED) as deployment:
            deployment.serve()
            asyncio.run(measure(deployment, clock, given.groups))


if __name__ == "__main__":
    main()
