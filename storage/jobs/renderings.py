"""The pictures of a finished job's pages, which workers make when they are first asked for.

A rendering waits in the queue and is leased as a job is, but costs nothing and is in no list of jobs. What it
makes lies in its job's folder and goes with that. Backups leave it out, since it can be made again.
"""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from redis.asyncio import Redis

from apostil.storage.errors import Denied
from apostil.storage.jobs import records
from apostil.storage.jobs.events import Events, until
from apostil.storage.jobs.records import Job, encode
from apostil.storage.redis.connection import PREFIX, Script

# What is rendered of an Office file before any page: the map of its pages, and with that its PDF.
PAGE_MAP, PDF = "map", "pdf"
_FAILURE_KEPT_MS, _FAILURE_TOLD_MS = 600_000, 1_000  # until a caller hears of it, and from then on


class Rendering(msgspec.Struct, omit_defaults=True):
    """The record of a rendering that is queued or running."""

    id: str  # `shared.lua` tells it from a job's by its start
    org: str
    owner: str
    job: str
    target: str  # `PAGE_MAP`, or a page's number
    attempt: int = 0
    abandoned: int = 0  # attempts whose worker vanished

    def blob(self, name: str) -> str:
        """Returns the name in the file store for a file that this attempt made."""
        return f"{folder(self.job)}{self.attempt}-{name}"


class Outcome(NamedTuple):
    """How far a rendering is."""

    status: str  # queued, running, done or failed
    blob: str = ""
    error_code: str = ""
    error_message: str = ""


def folder(job_id: str) -> str:
    """Returns what the names of all that is rendered of a job start with."""
    return f"{records.folder(job_id)}rendered/"


def index_key(job_id: str) -> str:
    """Returns the key of the hash that has the blob of each target."""
    return f"{PREFIX}rendered:{job_id}"


class Renderings:
    """Asks for renderings, and settles them. Their leases are `Queue`'s."""

    def __init__(self, redis: Redis, events: Events, call: str) -> None:
        self._redis, self._events, self._call = redis, events, call
        self._ask, self._settle = Script(redis, "ask_rendering"), Script(redis, "settle_rendering")

    async def wait(self, job: Job, target: str, deadline: float, max_unfinished: int) -> Outcome:
        """Has the target rendered unless it is, and waits for that until the event loop's `deadline`."""
        clock = asyncio.get_running_loop().time
        wanted = Rendering(f"rendering_{job.id}_{target}", job.org, job.owner, job.id, target)
        with self._events.watch(wanted.id) as ended:
            while True:
                status, *details = await self._ask(
                    rendering=encode(wanted),
                    call=self._call,
                    max_unfinished=max_unfinished,
                    told_for=_FAILURE_TOLD_MS,
                )
                if status == "denied":
                    raise Denied("unfinished")
                if status == "failed":
                    return Outcome(status, "", *details)
                if status == "done" or self._events.closing or clock() >= deadline:
                    return Outcome(status, *details)
                await until(ended, deadline - clock())

    async def blob(self, job_id: str, target: str) -> str | None:
        blob: str | None = await self._redis.hget(index_key(job_id), target)
        return blob

    async def succeed(self, rendering: Rendering, blobs: Mapping[str, str]) -> bool:
        """Records the files by their targets. Returns False if the job has been deleted meanwhile."""
        return await self._end(rendering, blobs, {})

    async def fail(self, rendering: Rendering, code: str, message: str) -> None:
        await self._end(rendering, {}, {"id": rendering.id, "error_code": code, "error_message": message})

    async def _end(self, rendering: Rendering, blobs: Mapping[str, str], values: Mapping[str, str]) -> bool:
        kept = await self._settle(
            id=rendering.id,
            job=rendering.job,
            attempt=rendering.attempt,
            blobs=blobs,
            values=values,
            failure_kept_for=_FAILURE_KEPT_MS,
        )
        return bool(kept)
