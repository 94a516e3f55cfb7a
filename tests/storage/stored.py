"""Jobs put straight into a store, in any state and of any age."""

from apostil.storage.jobs.queue import LEASES
from apostil.storage.jobs.records import Job
from apostil.storage.redis.connection import PREFIX, new_id, now_ms


async def accepted(store, org="default", **values):
    job = Job(
        new_id("job"), org, "key", "comment", "mcp", "document", "a.docx", now_ms(), "queued", "waiting"
    )
    job.inputs = {"document": job.blob("input-document")}
    for name, value in values.items():
        setattr(job, name, value)
    store.blobs.put({job.inputs["document"]: job.id.encode(), job.blob("request.json"): b"{}"})
    await store.jobs.accept(job, 2000)
    return job


async def ended(store, org="default", seconds_ago=0, **values):
    job = await accepted(store, org, **values)
    await store.jobs.cancel(job.id)
    then = now_ms() - seconds_ago * 1000
    await store.redis.hset(f"{PREFIX}job:{job.id}", "ended", then)
    await store.redis.zadd(f"{PREFIX}ended:{org}", {job.id: then})
    return job


async def lose_the_lease(store, job):
    await store.redis.zadd(LEASES, {job.id: 0}, xx=True)


def files(store, prefix="jobs/"):
    return {name: store.blobs.read(name) for name, _ in store.blobs.listing(prefix)}


async def records(store):
    """Every key with its content, read without the code under test."""
    read = {
        "string": store.redis.get,
        "hash": store.redis.hgetall,
        "set": store.redis.smembers,
        "list": lambda name: store.redis.lrange(name, 0, -1),
        "zset": lambda name: store.redis.zrange(name, 0, -1, withscores=True),
    }
    return {name: await read[await store.redis.type(name)](name) for name in await store.redis.keys()}
