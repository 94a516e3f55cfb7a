"""arq's worker, taking its jobs by our record: woken by an event, and only for those whose turn it is."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from typing import Any, Self, cast

import structlog
from arq.worker import Worker, func

from apostil.storage.jobs import queue
from apostil.storage.jobs.events import QUEUED, until
from apostil.storage.jobs.presence import Presence
from apostil.storage.jobs.queue import Claim
from apostil.storage.jobs.records import Job
from apostil.storage.redis.connection import OUTAGES
from apostil.workers import shares
from apostil.workers.attempt import Attempt
from apostil.workers.batch_attempt import BatchAttempt
from apostil.workers.lease import MAX_JOB_SECONDS, LeasedWork, WorkerContext
from apostil.workers.rendering import RenderingAttempt

_HEAD_START = 0.05  # seconds that a worker with no spare parser leaves a job to others
_POLL = 1  # seconds; finds the jobs of a dead worker, whose lease runs out with no event
DRAIN_SECONDS = 5
_AnyAttempt = LeasedWork[Any, Any]
# By task and not by job id: a job that was handed back may be claimed again before its last attempt is gone.
_attempt: ContextVar[_AnyAttempt] = ContextVar("attempt")
_call: ContextVar[str] = ContextVar("call")
log = structlog.get_logger()


class _ClaimedCall:
    """Stands in for Redis where arq reads a job's call and counts its try, since our claim has done both.

    Asking again would cost every job one more synced write.
    """

    def pipeline(self, transaction: bool) -> Self:
        return self

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    def get(self, *_: object) -> None:
        pass

    incr = expire = get

    async def execute(self) -> tuple[str, int, None]:
        return _call.get(), _attempt.get().task.attempt, None


class Consumer(Worker):
    """Claims jobs and renderings, and runs an attempt at each."""

    def __init__(self, context: WorkerContext, owner: str | None) -> None:
        super().__init__(
            [func(_run_attempt, name=queue.FUNCTION)],
            queue_name=queue.LEASES,
            redis_pool=cast(Any, _ClaimedCall()),
            handle_signals=False,
            job_timeout=2
            * MAX_JOB_SECONDS,  # an attempt has its own limits, and the record counts its crashes
            max_tries=2**31,
            keep_result=0,
            job_serializer=lambda value: json.dumps(value, default=str).encode(),
            job_deserializer=json.loads,
        )
        self._context, self._owner = context, owner
        self._attempts: dict[asyncio.Task[None], _AnyAttempt] = {}
        self._look = asyncio.Event()  # the queue is worth a look
        self._released = asyncio.Event()
        self._jobs_waiting = False
        self._presence = Presence(context.store.redis, context.parsers.size)

    async def main(self) -> None:
        store, parsers = self._context.store, self._context.parsers
        with store.events.watch(QUEUED) as self._look:
            parsers.on_release = self._make_room
            while self.allow_pick_jobs:
                self._look.clear()
                self._jobs_waiting = True  # until the answer says otherwise
                try:
                    await self._presence.report()
                    job, self._jobs_waiting, call = await self._claim()
                except OUTAGES as error:
                    log.warning("the queue cannot be read", cause=str(error))
                    job = None
                if isinstance(job, Job):
                    self._start((BatchAttempt if job.documents else Attempt)(self._context, job), call)
                elif job:
                    self._start(RenderingAttempt(self._context, job), call)
                if not (job and self._jobs_waiting):
                    await until(self._look, _POLL)
                await self._spare_parser()

    async def _spare_parser(self) -> None:
        """Waits a moment for one. Should none come free, a job may still be taken for an extra parser."""
        deadline = time.monotonic() + _HEAD_START
        while not self._context.parsers.spare and (left := deadline - time.monotonic()) > 0:
            await until(self._released, left)

    async def _claim(self) -> Claim:
        parsers = self._context.parsers
        passed_over = shares.at_their_share_of_jobs([attempt.ticket for attempt in self._attempts.values()])
        if not parsers.spare:
            if not shares.has_room_in_line(parsers.wanting, parsers.size):
                return Claim(None, more_waiting=True)
            passed_over |= shares.in_line_for_parsers(parsers.wanting, parsers.size)
        return await self._context.store.queue.claim(self._owner, shares.tally(parsers.wanting), passed_over)

    def _make_room(self) -> None:
        self._released.set()
        if self._jobs_waiting:
            self._look.set()

    def stop_taking_jobs(self) -> None:
        self.allow_pick_jobs = False
        self._look.set()

    async def drain(self) -> None:
        """Lets short jobs end, and hands back the rest."""
        if self._attempts:
            await asyncio.wait(self._attempts, timeout=DRAIN_SECONDS)
        for task in self._attempts:
            task.cancel()
        await asyncio.gather(*self._attempts, return_exceptions=True)
        with suppress(*OUTAGES):
            async with asyncio.timeout(1):
                await self._presence.leave()

    async def finish_job(self, *_: Any, **__: Any) -> None:
        """Does nothing: our own script has settled the job."""

    def _start(self, attempt: _AnyAttempt, call: str) -> None:
        _attempt.set(attempt)  # the task takes a copy
        _call.set(call)
        task = asyncio.create_task(self.run_job(attempt.task.id, 0))
        self._attempts[task] = attempt
        task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        attempt = self._attempts.pop(task)
        self._context.parsers.release(attempt.ticket)
        self._make_room()
        if not task.cancelled() and (error := task.exception()):
            _leave(attempt, error)


async def _run_attempt(ctx: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
    attempt = _attempt.get()
    try:
        await attempt.run()
    except OUTAGES as error:
        _leave(attempt, error)


def _leave(attempt: _AnyAttempt, cause: BaseException) -> None:
    log.warning("job left to its lease", job_id=attempt.task.id, cause=str(cause))


@asynccontextmanager
async def consuming(context: WorkerContext, owner: str | None) -> AsyncIterator[None]:
    """Runs jobs, or one owner's alone, for as long as it is open."""
    async with context.parsers:
        consumer = Consumer(context, owner)
        taking = asyncio.create_task(consumer.main())
        try:
            yield
        finally:
            consumer.stop_taking_jobs()
            await taking
            await consumer.drain()
