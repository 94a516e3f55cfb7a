"""An organisation's jobs in the order of time: for listing them, and for forgetting old ones."""

from typing import cast

from redis.asyncio import Redis

from apostil.storage.jobs import renderings
from apostil.storage.jobs.records import Job, load
from apostil.storage.redis.connection import PREFIX
from apostil.storage.redis.erasure import note_deletion

_AT_ONCE = 1000


class History:
    """The indexes of each organisation's jobs. They have a batch, and not its documents."""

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
            some = await self._redis.zrevrange(smallest, start, start + _AT_ONCE - 1, withscores=True)
            ids = [job_id for job_id, score in some if not created or (score, job_id) < (created, after)]
            for index in others:
                scores = await self._redis.zmscore(index, ids) if ids else []
                ids = [job_id for job_id, score in zip(ids, scores, strict=True) if score is not None]
            found += ids
            start += _AT_ONCE
        return await load(self._redis, found[:limit])

    async def count(self, org: str, status: str) -> int:
        return cast(int, await self._redis.zcard(_index(org, "status", status)))

    async def count_ended(self, org: str, before: int) -> int:
        return cast(int, await self._redis.zcount(f"{PREFIX}ended:{org}", "-inf", before))

    async def ended_before(self, org: str, time: int) -> list[Job]:
        """Returns the oldest few jobs that ended before this time."""
        ids = await self._redis.zrangebyscore(f"{PREFIX}ended:{org}", 0, time, start=0, num=200)
        return await load(self._redis, ids)

    async def forget(self, job: Job) -> None:
        """Deletes a job's record, or those of a batch and its documents, and takes it out of every index."""
        async with self._redis.pipeline() as commands:
            for job_id in (job.id, *job.document_ids):
                commands.delete(f"{PREFIX}job:{job_id}", renderings.index_key(job_id))
            commands.delete(f"{PREFIX}idempotency:{job.idempotency}")
            commands.zrem(f"{PREFIX}ended:{job.org}", job.id).zrem(_index(job.org), job.id)
            for facet in ("status", "pipeline", "owner"):
                commands.zrem(_index(job.org, facet, getattr(job, facet)), job.id)
            note_deletion(commands)
            await commands.execute()


def _index(org: str, *facet: str) -> str:
    return ":".join((f"{PREFIX}jobs", org, *facet))
