"""How much processor time the console's longest pages take: `python -m benchmarks.console`."""

import asyncio
import time

from apostil.storage.jobs.records import Job, encode
from apostil.storage.redis.connection import PREFIX, now_ms
from tests.app.doors.console.people import member
from tests.support import samples
from tests.support.deployment import Deployment

JOBS, REPEATS = 100_000, 30


async def record_jobs(org, owner):
    """Stores jobs, half failed in one pipeline and half done in another: the worst case for two filters."""
    now = now_ms()
    for start in range(0, JOBS, 5000):
        async with org.store.redis.pipeline() as batch:
            for n in range(start, start + 5000):
                pipeline, status = [("review", "succeeded"), ("comment", "failed")][n % 2]
                job = Job(
                    f"job_{n}",
                    org.name,
                    owner,
                    pipeline,
                    "mcp",
                    "document",
                    f"{n}.docx",
                    now - n,
                    status,
                    "done",
                    ended=now,
                )
                batch.hset(f"{PREFIX}job:{job.id}", mapping=encode(job))
                for facet in ("", f":status:{status}", f":pipeline:{pipeline}", f":owner:{owner}"):
                    batch.zadd(f"{PREFIX}jobs:{org.name}{facet}", {job.id: job.created})
            await batch.execute()


async def measure(processes, person, name, path):
    def spent():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    assert (await person.open(path)).status == 200
    before, started = spent(), time.monotonic()
    for _ in range(REPEATS):
        await person.http.get(path)
    each = 1000 / REPEATS
    print(
        f"{name:40} {(spent() - before) * each:6.1f} ms of CPU, {(time.monotonic() - started) * each:6.1f} ms"
    )


async def main():
    with Deployment() as deployment:
        processes = [deployment.serve("--workers", 1), *deployment.private_redis()]
        async with (
            deployment.organisation() as org,
            member(org, "manager") as manager,
            member(org, "editor") as editor,
        ):
            await org.apply(
                id="style", steps=[{"match": {"pattern": "endeavours", "comment": "House style."}}]
            )
            text = [
                f"{'The goods are sold as seen. ' * 20}{'Best endeavours.' * (n % 2)}" for n in range(10_000)
            ]
            review = await manager.process("style", "Long.docx", samples.word(*text))
            await record_jobs(org, (await org.store.users.by_email(editor.email)).id)
            for person, name, path in [
                (manager, "The newest jobs", "/jobs"),
                (manager, "The oldest jobs", f"/jobs?after=job_{JOBS - 60}"),
                (editor, "An editor's own, with two filters", "/jobs?status=failed&pipeline=comment"),
                (manager, "Two filters that share no job", "/jobs?status=failed&pipeline=review"),
                (editor, "Try it", "/"),
                (manager, "A part of 5.7 MB with 5,000 findings", f"{review}?page=60"),
            ]:
                await measure(processes, person, name, path)


if __name__ == "__main__":
    asyncio.run(main())
