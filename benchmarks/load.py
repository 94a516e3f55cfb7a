"""Measures a real server under load. Each scenario prints its figures beside their targets.

    python -m benchmarks.load {polls,large,scaling,memory,capacity} [--size N]

Each takes under three minutes, and wants a machine that is doing nothing else.
"""

import argparse
import asyncio
import gc
import json
import sys
import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager
from statistics import median, quantiles

import psutil
import uvloop

from apostil.storage.redis.connection import connect
from tests.pipelines.formats.docx import build as docx
from tests.support.deployment import Deployment, eventually, parsers_of
from tests.support.rpc_client import RpcClient, inline, message
from tests.support.samples import MB, SMALL, heavy_docx
from tests.support.stand_ins.compose import Stack

NOTES = [{"quote": "best endeavours", "comment": "Too strong."}]
_ENDS_A_SECOND = 50
_TURNS = 6
_MAX_RUN_SECONDS = 150  # seconds, after which a scenario reports on the jobs that it got through


def judged(what, figure, unit, *, at_most=None, at_least=None):
    met = figure <= at_most if at_least is None else figure >= at_least
    target = f"at most {at_most}" if at_least is None else f"at least {at_least}"
    print(f"{what}: {figure:.2f} {unit} (target: {target}): {'met' if met else 'MISSED'}")
    return met


def p99(values):
    return quantiles(values, n=100, method="inclusive")[98]


def spread(values):
    return (
        f"median {median(values):.1f}, p99 {p99(values):.1f}, worst {max(values):.1f} ms of {len(values):,}"
    )


@asynccontextmanager
async def served(parsers, pipeline="comment"):
    """Yields an organisation on a server of its own, and a function that opens connections to it."""
    with Deployment() as deployment:
        deployment.serve("--workers", parsers)
        async with deployment.organisation() as org, AsyncExitStack() as lines:
            key = (await org.key(pipeline))["key"]

            def line():
                lines.push_async_callback((made := RpcClient(deployment.endpoint(pipeline), key)).aclose)
                return made

            yield org, line


async def process_many(line, count, after_each=lambda done: None):
    """Submits, follows and downloads jobs, eight at a time. Returns how many were done."""
    waiting, done, deadline = iter(range(count)), 0, time.monotonic() + _MAX_RUN_SECONDS

    async def client(own):
        nonlocal done
        while time.monotonic() < deadline and next(waiting, None) is not None:
            job_id = await own.submit("a.docx", SMALL, annotations=NOTES)
            await own.ended(job_id)
            await own.download((await own.call("get_job_result", job_id=job_id))["download_url"])
            after_each(done := done + 1)

    await asyncio.gather(*(client(line()) for _ in range(8)))
    return done


async def polls(size=1000):
    """Times wake-ups while `size` polls stay open and as many jobs end. A woken client polls for another.

    A delay runs from before the job's end is sent to Redis until the client has read the answer.
    """
    async with served(0) as (org, line):
        first, woken, ends = line(), {}, {}
        jobs = [await first.submit("a.docx", SMALL) for _ in range(2 * size)]

        async def client(own, own_jobs):
            for job_id in own_jobs:
                await own.ended(job_id)
                woken[job_id] = time.perf_counter()

        clients = []
        for n in range(size):
            clients.append(asyncio.create_task(client(line(), jobs[n::size])))
            await asyncio.sleep(0.005)
        await asyncio.sleep(2)
        gc.disable()  # the clients' own pauses are not the server's
        started = time.perf_counter()
        for n, job_id in enumerate(jobs[:size]):
            job = (await org.store.queue.claim()).job
            assert job.id == job_id
            await asyncio.sleep(max(started + n / _ENDS_A_SECOND - time.perf_counter(), 0))
            ends[job_id] = time.perf_counter()
            await org.store.jobs.succeed(job)
        while not woken.keys() >= ends.keys():
            await asyncio.sleep(0.05)
        for task in clients:
            task.cancel()
        await asyncio.gather(*clients, return_exceptions=True)
    delays = [(woken[job_id] - ended) * 1000 for job_id, ended in ends.items()]
    print(f"{size:,} open polls, {_ENDS_A_SECOND} jobs ending a second: {spread(delays)}")
    return judged("Wake-up at the 99th percentile", p99(delays), "ms", at_most=50)


async def large(size=100):
    """Times status calls, 5 ms apart, while curl sends a file of `size` megabytes and a worker reviews it."""

    async def latencies(until):
        taken = []
        while not until.done():
            started = time.perf_counter()
            await watcher.call("get_job_status", job_id=watched)
            taken.append((time.perf_counter() - started) * 1000)
            await asyncio.sleep(0.005)
        await until
        return taken

    async def curl(*arguments):
        process = await asyncio.create_subprocess_exec(
            "curl", "-sSf", *arguments, stdout=asyncio.subprocess.PIPE
        )
        return (await process.communicate())[0].decode()

    async def upload():
        receipt = await sender.call("submit_document", filename="a.docx")
        await curl("-T", file, receipt["uploads"][0]["url"])
        assert (await sender.ended(receipt["job_id"]))["status"] == "succeeded"

    async def as_base64():
        headers = [f"-H{name}: {value}" for name, value in sender.keyed.items()]
        answer = await curl(
            *headers, "-HContent-Type: application/json", "-XPOST", "-T", body, sender.endpoint
        )
        job_id = json.loads(answer[answer.index("{") :])["result"]["structuredContent"]["job_id"]
        assert (await sender.ended(job_id))["status"] == "succeeded"

    async with served(1, "review") as (org, line):
        watcher, sender, met = line(), line(), []
        (file := org.deployment.folder / "a.docx").write_bytes(heavy_docx(size))
        body = org.deployment.folder / "body.json"
        body.write_text(json.dumps(message("submit_document", **inline("a.docx", file.read_bytes()))))
        watched = (await watcher.call("submit_document", filename="a.docx"))["job_id"]
        idle = await latencies(asyncio.create_task(asyncio.sleep(5)))
        print(f"Idle: {spread(idle)}")
        for name, send in (("by upload", upload), ("as base64", as_base64)):
            busy = await latencies(asyncio.create_task(send()))
            print(f"With {size} MB {name}: {spread(busy)}")
            for label, figure in (("  median", median), ("  p99", p99)):
                met.append(judged(label, figure(busy) / figure(idle), "times idle", at_most=3))
    return all(met)


async def scaling(size=120):
    """Times `size` reviews of a 10,000-paragraph contract by one worker process, and as many by two.

    They take turns, since a shared machine's speed drifts.
    """
    document, seconds = docx.large_docx(10_000, 1), Counter()
    async with served(0, "review") as (org, line):
        own, deployment = line(), org.deployment

        async def review(count):
            jobs = [await own.submit("a.docx", document) for _ in range(count)]
            assert {(await own.ended(job_id))["status"] for job_id in jobs} == {"succeeded"}

        _, second = (deployment.start("worker", "--workers", 1) for _ in range(2))
        eventually(lambda: deployment.log.count("worker ready") == 2)
        await review(4)  # the first job of a parser loads its dictionaries
        for workers in (1, 2) * _TURNS:
            (second.suspend if workers == 1 else second.resume)()
            started = time.perf_counter()
            await review(size // _TURNS)
            seconds[workers] += time.perf_counter() - started
    for workers, taken in seconds.items():
        print(f"Workers: {workers}. {size / taken:.2f} jobs a second")
    return judged(
        f"Two against one, on {psutil.cpu_count()} cores", seconds[1] / seconds[2], "times", at_least=1.7
    )


async def memory(size=10_000):
    """Prints the resident memory of a server and its parser, after each tenth of `size` jobs."""
    async with served(1) as (org, line):
        (server,) = org.deployment.processes
        samples, started = [], time.perf_counter()

        def sample(done):
            if done % (size // 10) == 0:
                samples.append([process.memory_info().rss / MB for process in (server, *parsers_of(server))])
                print(f"{done:>7,} jobs: server {samples[-1][0]:.1f} MB, parser {samples[-1][1]:.1f} MB")

        done = await process_many(line, size, sample)
        print(f"{done / (time.perf_counter() - started):.0f} whole jobs a second")
    growth = 100 * (sum(samples[-1]) / sum(samples[0]) - 1)
    return judged("Jobs done", done, "jobs", at_least=size) & judged(
        "Growth after the first tenth", growth, "%", at_most=5
    )


async def capacity(size=1000):
    """Counts what Redis and S3 do for one job, over `size` jobs through the processes of compose.yaml."""
    stack = Stack(SERVERS=1, WORKERS=1, PARSERS=1)
    (s3,) = stack.named("s3")
    s3.overrides = {"RUST_LOG": "garage_api_common=info", "NO_COLOR": "1"}  # a line for each request
    with stack:
        async with connect(stack.redis_url) as redis, AsyncExitStack() as lines:
            key = stack.key("comment")

            def line():
                lines.push_async_callback((made := RpcClient(stack.endpoint("comment"), key)).aclose)
                return made

            async def work_so_far():
                info = await redis.info("all")
                requests = Counter(
                    word for word in s3.log.split() if word in {"GET", "PUT", "HEAD", "DELETE"}
                )
                return {
                    "Redis CPU, ms": (info["used_cpu_sys"] + info["used_cpu_user"]) * 1000,
                    "Redis round trips": info["total_reads_processed"],
                    "Redis commands, with those in scripts": info["total_commands_processed"],
                    "Redis memory, bytes": info["used_memory"],
                    "Redis append-only file, bytes": info["aof_current_size"],
                    "S3 CPU, ms": sum(s3.process.cpu_times()[:2]) * 1000,
                } | {f"S3 {method} requests": count for method, count in requests.items()}

            await process_many(line, 16)
            before, done = await work_so_far(), await process_many(line, size)
            each = {name: (total - before[name]) / done for name, total in (await work_so_far()).items()}
    print(
        f"For each of {done:,} jobs:", *(f"  {name}: {value:,.2f}" for name, value in each.items()), sep="\n"
    )
    print(f"One core of Redis is full at {1000 / each['Redis CPU, ms']:,.0f} jobs a second (no target)")
    print(f"One GB of Redis holds {1024 * MB / each['Redis memory, bytes']:,.0f} jobs within their retention")
    return True


def main():
    scenarios = {scenario.__name__: scenario for scenario in (polls, large, scaling, memory, capacity)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scenario", choices=scenarios)
    parser.add_argument("--size", type=int, help="polls, megabytes or jobs, in place of the default")
    given = parser.parse_args()
    sys.exit(not uvloop.run(scenarios[given.scenario](*filter(None, [given.size]))))


if __name__ == "__main__":
    main()
