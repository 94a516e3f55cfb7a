"""The queue, in which organisations, owners and batches take turns, and a worker's lease on a job.

Each batch's documents wait in a line of their own, and so do each owner's other jobs; `lua/shared.lua` has
the layout. Every write by a worker is fenced by the number of its attempt. Renderings go through the queue
as jobs do.
"""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple, cast

import msgspec
from arq.jobs import serialize_job
from redis.asyncio import Redis

from apostil.storage.jobs.records import Job, decode, encode
from apostil.storage.jobs.renderings import Rendering
from apostil.storage.redis.connection import PREFIX, Script, fields

LEASES = f"{PREFIX}leases"
FUNCTION = "run_job"
LEASE_SECONDS = 10
CALL = serialize_job(FUNCTION, (), {}, None, 0, serializer=lambda call: json.dumps(call).encode()).decode()
Task = Job | Rendering


class Claim(NamedTuple):
    """The job that a worker got, if any, and whether others wait."""

    job: Task | None
    more_waiting: bool
    call: str = ""  # what arq is to run for the job


class Queue:
    """Hands out jobs to workers, and keeps their leases."""

    def __init__(self, redis: Redis) -> None:
        self._claim, self._renew, self._release, self._queued = (
            Script(redis, name) for name in ("claim", "renew", "release", "queued")
        )

    async def claim(
        self,
        owner: str | None = None,
        parsers: Mapping[tuple[str, ...], int] | None = None,
        passed_over: Iterable[tuple[str, ...]] = (),
    ) -> Claim:
        """Leases a job of the organisation, and then the owner, that has the fewest of a worker's `parsers`.

        Equals take turns. Each is named `(org,)` or `(org, owner)`. `owner` rules out all others' jobs.
        """
        more_waiting, *taken = await self._claim(
            lease=LEASE_SECONDS * 1000,
            owner=owner,
            call=CALL,
            parsers={" ".join(tenant): count for tenant, count in (parsers or {}).items()},
            passed_over={" ".join(tenant): True for tenant in passed_over},
        )
        if not taken:
            return Claim(None, bool(more_waiting))
        return Claim(_task(fields(taken[0])), bool(more_waiting), taken[1])

    async def renew(self, job: Task, values: Mapping[str, object]) -> bool:
        """Extends the lease and stores these fields. Returns False once the job is no longer ours."""
        lease = LEASE_SECONDS * 1000
        return bool(await self._renew(id=job.id, attempt=job.attempt, lease=lease, values=encode(values)))

    async def release(self, job: Task, stage: str, delay: float = 0, **values: object) -> None:
        """Hands a job back, to be claimed again after `delay` seconds."""
        await self._release(
            id=job.id, attempt=job.attempt, stage=stage, delay=int(delay * 1000), values=encode(values)
        )

    async def ids(self) -> list[str]:
        """Returns the jobs that are queued or running."""
        return cast(list[str], await self._queued())

    async def length(self) -> int:
        return len(await self.ids())


def _task(record: Mapping[str, str]) -> Task:
    return msgspec.convert(record, Rendering, strict=False) if "target" in record else decode(record)
