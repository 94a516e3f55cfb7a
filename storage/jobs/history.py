"""An organisation's jobs in the order of time: for listing them, and for forgetting old ones."""

from typing import cast

from redis.asyncio import Redis

from apostil.storage.jobs import renderings
from apostil.storage.jobs.records import Job, decode
from apostil.storage.redis.connection import PREFIX
from apostil.storage.redis.erasure import note_deletion

_BATCH = 1000


class History:
    """The indexes of each organisation's jobs."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def newest(self, org: str, filters: dict[str, str], after: str | None, limit: int) -> list[Job]:
        """Returns the jobs after `after`, newest first, that match `filters` (status, pipeline, owner)."""
        indexes = [_index(org, facet, value) for facet, value in filters.items()] or [_index(org)]
        sizes = {index: await self._redis.zcard(index) for index in indexes}
        smallest, *others = sorted(indexes, key=sizes.__getitem__)
        created = after and await self._redis.zscore(_index(org), after)
        start = await self._redis.zcount(smallest, f"({created}", "+inf") if created else 0
        found: list[str] = []
        while len(found) < limit and start < sizes[smallest]:
            batch = await self._redis.zrevrange(smallest, start, start + _BATCH - 1, withscores=True)
            ids = [job_id for job_id, score in batch if not created or (score, job_id) < (created, after)]
            for index in others:
                scores = await self._redis.zmscore(index, ids) if ids else []
                ids = [job_id for job_id, score in zip(ids, scores, strict=True) if score is not None]
            found += ids
            start += _BATCH
        return await self._load(found[:limit])

    async def count(self, org: str, status: str) -> int:
        return cast(int, await self._redis.zcard(_index(org, "status", status)))

    async def ended_before(self, org: str, time: int) -> list[Job]:
        """Returns the oldest few jobs that ended before this time."""
        return await self._load(
            await self._redis.zrangebyscore(f"{PREFIX}ended:{org}", 0, time, start=0, num=200)
        )

    async def forget(self, job: Job) -> None:
        """Deletes a job's record, and takes it out of every index."""
        async with self._redis.pipeline() as batch:
            batch.delete(f"{PREFIX}job:{job.id}", f"{PREFIX}idempotency:{job.idempotency}")
            batch.delete(renderings.index_key(job.id))
            batch.zrem(f"{PREFIX}ended:{job.org}", job.id).zrem(_index(job.org), job.id)
            for facet in ("status", "pipeline", "owner"):
                batch.zrem(_index(job.org, facet, getattr(job, facet)), job.id)
            note_deletion(batch)
            await batch.execute()

    async def _load(self, ids: list[str]) -> list[Job]:
        async with self._redis.pipeline(transaction=False) as batch:
            for job_id in ids:
                batch.hgetall(f"{PREFIX}job:{job_id}")
            return [decode(record) for record in await batch.execute() if record]


def _index(org: str, *facet: str) -> str:
    return ":".join((f"{PREFIX}jobs", org, *facet))
