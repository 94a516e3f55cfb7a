"""One attempt at a job: gather its files, run its pipeline, store the result, and settle the record."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import structlog

from apostil.pipelines import names
from apostil.pipelines.document import Progress
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.llm import Model
from apostil.pipelines.runners import run
from apostil.pipelines.runners.job import (
    COPY,
    REPORT,
    TEXT,
    Assignment,
    Host,
    Outcome,
    Result,
    Source,
    Tokens,
)
from apostil.storage.errors import MissingFile
from apostil.storage.jobs.events import until
from apostil.storage.jobs.queue import LEASE_SECONDS
from apostil.storage.jobs.records import Job, Status
from apostil.storage.redis.connection import OUTAGES
from apostil.storage.store import Store
from apostil.workers import failures
from apostil.workers.fetch import fetch
from apostil.workers.fetch.addresses import Guard
from apostil.workers.job_request import ORDER, Input, Order, stored_definition
from apostil.workers.parsers.parser import ParserCall, ParserDied
from apostil.workers.parsers.pool import Parsers
from apostil.workers.shares import Ticket

LONGEST_JOB = 30 * 60  # seconds
_MAX_CRASHES = 3
_MAX_ABANDONED = 20  # a worker that is killed is rarely the document's fault
_REPORT_EVERY, _RENEW_EVERY, _RETRY_OUTAGE_AFTER = 0.25, 2, 3  # seconds
log = structlog.get_logger()


@dataclass(frozen=True)
class Workshop:
    """What all of a worker's attempts share."""

    store: Store
    parsers: Parsers
    guard: Guard
    model: Model | None


class Attempt(Host):
    """It has a parser in reserve until it uses one or waits on the network."""

    def __init__(self, workshop: Workshop, job: Job) -> None:
        super().__init__(self._note)
        self.job, self._workshop, self._store = job, workshop, workshop.store
        self._log = log.bind(job_id=job.id, org=job.org, pipeline=job.pipeline, attempt=job.attempt)
        self._tokens = Tokens()
        self._state: dict[str, object] = {}
        self._size = 0  # of the input, which sets the limits on a parser's time and memory
        self._files_arrived = False
        self._parsing = asyncio.Lock()  # a job has one parser at a time
        self.ticket = Ticket(job.org, job.owner)
        workshop.parsers.reserve(self.ticket)

    async def call(
        self, work: Callable[..., Result], progress: Progress, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Result:
        call = ParserCall(work, args, kwargs, self._size, progress)
        async with self._parsing:
            result: Result = await self._workshop.parsers.run(self.ticket, call)
        return result

    def _note(self, stage: str, progress: float) -> None:
        self._state = {"stage": stage, "progress": round(min(max(progress, 0), 0.99), 3)}

    async def run(self) -> None:
        """Whatever happens, the job ends or is free for another attempt. Cancelling this hands it back."""
        working = asyncio.create_task(self._work())
        holding = asyncio.create_task(self._hold(working))
        try:
            await self._settle(working)
        except asyncio.CancelledError:
            if not holding.done():
                await self._store.queue.release(self.job, "waiting for a worker")
                self._log.info("job handed back")
        finally:
            holding.cancel()
            await self._count_tokens()

    async def _settle(self, working: asyncio.Task[Outcome]) -> None:
        job, started = self.job, time.monotonic()
        try:
            outcome = await working
        except PipelineError as error:
            await self._fail(error.code, str(error))
        except TimeoutError:
            await self._fail(
                "timeout", f"The job took longer than {LONGEST_JOB // 60} minutes. Split the document."
            )
        except MissingFile:
            self._log.error("a job's files are missing from the file store")
            await self._fail("crashed", "The server no longer has the job's files. Submit them again.")
        except OUTAGES as error:
            self._log.warning("job waits for storage", cause=str(error))
            await self._store.queue.release(job, "waiting for storage", _RETRY_OUTAGE_AFTER)
        except ParserDied as error:
            self._log.error("a parser died", cause=str(error))
            if job.crashes + 1 < _MAX_CRASHES and job.abandoned < _MAX_ABANDONED:
                await self._store.queue.release(job, "waiting to be tried again", crashes=job.crashes + 1)
            else:
                await self._fail("crashed", failures.PARSER_DIED)
        except Exception as error:
            self._log.error("job met a bug", exception=failures.traceback_for_log(error))
            await self._fail("crashed", failures.OUR_BUG)
        else:
            status = await self._end(lambda: self._store.jobs.succeed(job, **msgspec.structs.asdict(outcome)))
            self._log.info("job ended", status=status, seconds=round(time.monotonic() - started, 3))

    async def _fail(self, code: str, message: str) -> None:
        refund = not self._files_arrived or failures.is_refunded(code, self._tokens)
        status = await self._end(lambda: self._store.jobs.fail(self.job, code, message, refund=refund))
        self._log.info("job ended", status=status, code=code)

    async def _end(self, settle: Callable[[], Awaitable[Status | None]]) -> Status | None:
        """Waits out a restart of Redis, or the work and its tokens would be spent a second time."""
        deadline = time.monotonic() + LEASE_SECONDS
        while True:
            try:
                await self._count_tokens()
                return await settle()
            except OUTAGES:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(_REPORT_EVERY)

    async def _count_tokens(self) -> None:
        spent, self._tokens = self._tokens, Tokens()
        if spent.input or spent.output:
            try:
                await self._store.usage.count(self.job.account, spent.input, spent.output, self.job.id)
            except OUTAGES:
                self._tokens = spent
                raise

    async def _hold(self, working: asyncio.Task[Outcome]) -> None:
        """Renews the lease and reports progress. Stops the work once the job is no longer ours."""
        reported, renewed = self._state, time.monotonic()
        with self._store.events.watch(self.job.id) as ended:
            while True:
                news = await until(ended, _REPORT_EVERY) or self._state != reported
                if working.done() or not (news or time.monotonic() - renewed > _RENEW_EVERY):
                    continue
                with suppress(*OUTAGES):
                    reported, renewed = self._state, time.monotonic()
                    if not await self._store.queue.renew(self.job, reported):
                        self._log.info("job stopped")
                        working.cancel()
                        return

    async def _work(self) -> Outcome:
        if self.job.abandoned >= _MAX_ABANDONED:
            raise ParserDied("its workers keep vanishing")
        async with asyncio.timeout(LONGEST_JOB), self._store.scratch() as folder:
            order, stored = await self._store.reading(lambda: self._gather(folder))
            document, *supporting = [
                await self._download(index, wanted, folder) if index not in stored else stored[index]
                for index, wanted in enumerate(order.inputs)
            ]
            self._files_arrived = True
            self._size += sum(source.path.stat().st_size for source in (document, *supporting))
            definition = stored_definition(order.definition)
            parsers = self._workshop.parsers
            assignment = Assignment(
                definition,
                document,
                folder,
                order.annotations,
                order.instructions,
                supporting,
                spare_cores=min(parsers.spare, parsers.size - 1),
            )
            outcome = await run(assignment, self, self._workshop.model, self._tokens)
            self.report("storing the result", 0.97)
            made = {
                self.job.result(name): folder / name
                for name in (COPY, TEXT, REPORT)
                if (folder / name).exists()
            }
            await asyncio.to_thread(self._store.blobs.put, made)
            return outcome

    def _gather(self, folder: Path) -> tuple[Order, dict[int, Source]]:
        blobs = self._store.blobs
        encoded = blobs.read(self.job.blob(ORDER))
        order, self._size = msgspec.json.decode(encoded, type=Order), len(encoded)
        return order, {
            index: Source(order.inputs[index].filename or self.job.filename, blobs.local(name, folder))
            for index, name in self.job.files.items()
        }

    async def _download(self, index: int, wanted: Input, folder: Path) -> Source:
        """The file is kept, so that a later attempt or job has the same one."""
        assert wanted.url
        self._workshop.parsers.release(self.ticket)
        self.report("downloading", 0.02)
        path, name = folder / f"download-{index}", self.job.result(f"download-{index}")
        served_as = await fetch(wanted.url, path, self._workshop.guard, wanted.sha256, self.job.org)
        filename = wanted.filename or names.base_name(served_as)
        await asyncio.to_thread(self._store.blobs.put, {name: path})
        await self._store.queue.renew(
            self.job, {f"file:{index}": name} | ({} if index else {"filename": filename})
        )
        return Source(filename, path)
