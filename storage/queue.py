"""A worker's hold on a job, kept in arq's own keys. Every write is fenced by the number of the attempt."""

import json
from collections.abc import Mapping
from typing import cast

from arq.jobs import serialize_job
from redis.asyncio import Redis

from apostil.storage.connection import PREFIX, Script, fields
from apostil.storage.jobs import Job, decode, encode

NAME = f"{PREFIX}queue"
FUNCTION = "run_job"
LEASE_SECONDS = 10
CALL = serialize_job(FUNCTION, (), {}, None, 0, serializer=lambda call: json.dumps(call).encode()).decode()


class Queue:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._claim, self._renew, self._release = (
            Script(redis, name) for name in ("claim", "renew", "release")
        )

    async def claim(self, owner: str | None = None) -> Job | None:
        record = await self._claim(lease=LEASE_SECONDS * 1000, owner=owner)
        return decode(fields(record)) if record else None

    async def renew(self, job: Job, values: Mapping[str, object]) -> bool:
        """False once the job has ended or passed to another worker."""
        lease = LEASE_SECONDS * 1000
        return bool(await self._renew(id=job.id, attempt=job.attempt, lease=lease, values=encode(values)))

    async def release(self, job: Job, stage: str, delay: float = 0, **values: object) -> None:
        await self._release(
            id=job.id, attempt=job.attempt, stage=stage, delay=int(delay * 1000), values=encode(values)
        )

    async def length(self) -> int:
        """Jobs that are queued or running."""
        return cast(int, await self._redis.zcard(NAME))
