"""What a worker does for anything that it has claimed from the queue: hold its lease while the work runs."""

import asyncio
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from structlog.typing import FilteringBoundLogger

from apostil.pipelines.llm import Model
from apostil.storage.jobs.events import until
from apostil.storage.jobs.queue import Task
from apostil.storage.redis.connection import OUTAGES
from apostil.storage.store import Store
from apostil.workers.fetch.addresses import Guard
from apostil.workers.parsers.pool import Parsers
from apostil.workers.shares import Ticket

MAX_JOB_SECONDS = 30 * 60
REPORT_EVERY, _RENEW_EVERY, RETRY_OUTAGE_AFTER = 0.25, 2, 3  # seconds
TaskT = TypeVar("TaskT", bound=Task)
Result = TypeVar("Result")


@dataclass(frozen=True)
class WorkerContext:
    """What all of a worker's attempts share."""

    store: Store
    parsers: Parsers
    guard: Guard
    model: Model | None


class LeasedWork(ABC, Generic[TaskT, Result]):
    """One worker's try at a task. It has a parser in reserve until it uses one or waits on the network."""

    def __init__(self, context: WorkerContext, task: TaskT, log: FilteringBoundLogger) -> None:
        self.task, self._context, self._store, self._log = task, context, context.store, log
        self._state: dict[str, object] = {}  # to be written to the task's record
        self.ticket = Ticket(task.org, task.owner)
        context.parsers.reserve(self.ticket)

    async def run(self) -> None:
        """Runs the task until it ends or is free for another attempt. Cancelling this hands it back."""
        working = asyncio.create_task(self._work())
        holding = asyncio.create_task(self._hold(working))
        try:
            await self._settle(working)
        except asyncio.CancelledError:
            if not holding.done():
                await self._store.queue.release(self.task, "waiting for a worker")
                self._log.info("job handed back")
        finally:
            holding.cancel()

    @abstractmethod
    async def _work(self) -> Result: ...

    @abstractmethod
    async def _settle(self, working: asyncio.Task[Result]) -> None:
        """Waits for the work, and records how it ended."""

    async def _hold(self, working: asyncio.Task[Result]) -> None:
        """Renews the lease and reports progress. Stops the work once the task is no longer ours."""
        reported, renewed = self._state, time.monotonic()
        with self._store.events.watch(self.task.id) as ended:
            while True:
                news = await until(ended, REPORT_EVERY) or self._state != reported
                if working.done() or not (news or time.monotonic() - renewed > _RENEW_EVERY):
                    continue
                with suppress(*OUTAGES):
                    reported, renewed = self._state, time.monotonic()
                    if not await self._store.queue.renew(self.task, reported):
                        self._log.info("job stopped")
                        working.cancel()
                        return
