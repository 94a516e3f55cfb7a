"""One attempt at a job: gather its files, run its pipeline, store the result, and settle the record."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import structlog

from apostil.pipelines import names
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.runners import InputFile, OnlyRead, RunInput, RunResult, TokenUsage, run
from apostil.storage.errors import MissingFile
from apostil.storage.jobs.queue import LEASE_SECONDS
from apostil.storage.jobs.records import MAIN_INPUT, MODEL_FINDINGS_INPUT, Job, Status
from apostil.storage.redis.connection import OUTAGES
from apostil.workers import artefacts, failures
from apostil.workers.fetch import fetch
from apostil.workers.job_request import (
    EARLIER_INPUT,
    JobRequest,
    RequestedInput,
    decode_request,
    stored_definition,
)
from apostil.workers.lease import MAX_JOB_SECONDS, REPORT_EVERY, RETRY_OUTAGE_AFTER, LeasedWork, WorkerContext
from apostil.workers.parsers.executor import ParserExecutor
from apostil.workers.parsers.parser import ParserDied
from apostil.workers.upgrade import block_ids

_MAX_CRASHES = 3
_MAX_ABANDONED = 20  # a worker that is killed is rarely the document's fault
log = structlog.get_logger()


class Attempt(LeasedWork[Job, RunResult]):
    """One worker's try at a job."""

    def __init__(self, context: WorkerContext, job: Job) -> None:
        logger = log.bind(job_id=job.id, org=job.org, pipeline=job.pipeline, attempt=job.attempt)
        super().__init__(context, job, logger)
        self.job = job
        self._tokens = TokenUsage()
        self._files_arrived = False

    def _note(self, stage: str, progress: float) -> None:
        self._state = {"stage": stage, "progress": round(min(max(progress, 0), 0.99), 3)}

    async def run(self) -> None:
        try:
            await super().run()
        finally:
            await self._count_tokens()

    async def _settle(self, working: asyncio.Task[RunResult]) -> None:
        job, started = self.job, time.monotonic()
        try:
            result = await working
        except OnlyRead as error:
            await self._fail(error.code, str(error), **self._made(error.result))
        except PipelineError as error:
            await self._fail(error.code, str(error))
        except TimeoutError:
            await self._fail(
                "timeout", f"The job took longer than {MAX_JOB_SECONDS // 60} minutes. Split the document."
            )
        except MissingFile:
            self._log.error("a job's files are missing from the file store")
            await self._fail("crashed", "The server no longer has the job's files. Submit them again.")
        except OUTAGES as error:
            self._log.warning("job waits for storage", cause=str(error))
            await self._store.queue.release(job, "waiting for storage", RETRY_OUTAGE_AFTER)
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
            status = await self._end(lambda: self._succeed(result))
            self._log.info("job ended", status=status, seconds=round(time.monotonic() - started, 3))

    async def _succeed(self, result: RunResult) -> Status | None:
        return await self._store.jobs.succeed(self.job, **self._made(result))

    def _made(self, result: RunResult) -> dict[str, Any]:
        """Returns the fields of the job's record that tell of the run."""
        made = artefacts.listed(result.artefacts, self.job.attempt_blob)
        return {"format": result.format, "pages": result.pages, "artefacts": made}

    async def _fail(self, code: str, message: str, **values: Any) -> None:
        refund = not self._files_arrived or failures.is_refunded(code, self._tokens)
        status = await self._end(
            lambda: self._store.jobs.fail(self.job, code, message, refund=refund, **values)
        )
        self._log.info("job ended", status=status, code=code)

    async def _end(self, settle: Callable[[], Awaitable[Status | None]]) -> Status | None:
        """Settles the job. Waits out a restart of Redis, or the work would be done a second time."""
        deadline = time.monotonic() + LEASE_SECONDS
        while True:
            try:
                await self._count_tokens()
                return await settle()
            except OUTAGES:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(REPORT_EVERY)

    async def _count_tokens(self) -> None:
        spent, self._tokens = self._tokens, TokenUsage()
        if spent.input or spent.output:
            try:
                await self._store.usage.count(self.job.account, spent.input, spent.output, self.job.id)
            except OUTAGES:
                self._tokens = spent
                raise

    async def _work(self) -> RunResult:
        """Runs the job, and returns once its artefacts are durable."""
        if self.job.abandoned >= _MAX_ABANDONED:
            raise ParserDied("its workers keep vanishing")
        async with asyncio.timeout(MAX_JOB_SECONDS), self._store.scratch() as folder:
            try:
                result = await self._run_in(folder)
            except OnlyRead as error:
                await self._keep(error.result, folder)
                raise
            await self._keep(result, folder)
            return result

    async def _run_in(self, folder: Path) -> RunResult:
        """Runs the pipeline, which leaves its artefacts in the folder."""
        request, size, inputs = await self._inputs(folder)
        parsers = self._context.parsers
        executor = ParserExecutor(parsers, self.ticket, size, self._note)
        document, options = inputs.pop(MAIN_INPUT), request.options
        earlier, found = inputs.pop(EARLIER_INPUT, None), inputs.pop(MODEL_FINDINGS_INPUT, None)
        if request.outdated:
            options = await block_ids.current_options(options, document, executor)
        run_input = RunInput(
            stored_definition(request.definition),
            document,
            folder,
            supporting=list(inputs.values()),
            options=options,
            spare_cores=min(parsers.spare, parsers.size - 1),
            earlier=earlier,
            one_of_many=bool(self.job.parent),
            model_findings=found.path if found else None,
        )
        return await run(run_input, executor, self._context.model, self._tokens)

    async def _keep(self, result: RunResult, folder: Path) -> None:
        self._note("storing the result", 0.97)
        await artefacts.store(self._store.blobs, result.artefacts, folder, self.job.attempt_blob)

    async def _inputs(self, folder: Path) -> tuple[JobRequest, int, dict[str, InputFile]]:
        """Returns the job's request, its size with all inputs, and the inputs, downloaded if need be."""
        blobs, job = self._store.blobs, self.job

        def read() -> tuple[bytes, dict[str, Path]]:
            return blobs.read(job.request_blob), {
                n: blobs.local(blob, folder) for n, blob in job.inputs.items()
            }

        encoded, stored = await self._store.reading(read)
        request, inputs = decode_request(encoded), {}
        for name, wanted in request.inputs_of(job).items():
            if name in stored:
                filename = wanted.filename or (job.filename if name == MAIN_INPUT else name)
                inputs[name] = InputFile(filename, stored.pop(name))
            else:
                inputs[name] = await self._download(name, wanted, folder)
        self._files_arrived = True
        inputs |= {name: InputFile(name, path) for name, path in stored.items()}  # not the caller's files
        return request, len(encoded) + sum(file.path.stat().st_size for file in inputs.values()), inputs

    async def _download(self, name: str, wanted: RequestedInput, folder: Path) -> InputFile:
        """Fetches an input and stores it, so that a later attempt or job has the same file."""
        assert wanted.url
        self._context.parsers.release(self.ticket)
        self._note("downloading", 0.02)
        path, blob = folder / f"download-{name}", self.job.attempt_blob(f"download-{name}")
        served_as = await fetch(wanted.url, path, self._context.guard, wanted.sha256, self.job.org)
        filename = wanted.filename or names.base_name(served_as)
        await asyncio.to_thread(self._store.blobs.put, {blob: path})
        renamed = {"filename": filename} if name == MAIN_INPUT else {}
        await self._store.queue.renew(self.job, {"inputs": {name: blob}, **renamed})
        return InputFile(filename, path)
