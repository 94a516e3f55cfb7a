"""One attempt at a batch's own work: before its documents run, and after they have ended."""

import asyncio
from pathlib import Path

from apostil.pipelines.runners import COPY, DOCUMENT, REPORT, EndedDocument, InputFile, RunResult
from apostil.storage.blobs.disk import check_room
from apostil.storage.jobs.records import Job, Status
from apostil.workers.attempt import Attempt
from apostil.workers.job_request import EARLIER_INPUT, decode_request, stored_definition
from apostil.workers.parsers.executor import ParserExecutor

_AT_ONCE = 8  # documents whose files are on their way from S3


class BatchAttempt(Attempt):
    """Fetches the files that a batch's documents share, or else collects their results."""

    async def _run_in(self, folder: Path) -> RunResult:
        if not self.job.dispatched:
            await self._inputs(folder)
            return RunResult("", 0, ())
        from apostil.pipelines.runners.batch import collect  # loads what only workers need

        request = decode_request(
            await self._store.reading(lambda: self._store.blobs.read(self.job.request_blob))
        )
        jobs = await self._store.jobs.documents(self.job)
        shares = await asyncio.gather(
            *(asyncio.to_thread(self._ended, jobs[start::_AT_ONCE], folder) for start in range(_AT_ONCE))
        )
        ended = sorted((one for share in shares for one in share), key=lambda one: one.job_id)
        size = sum(file.stat().st_size for one in ended for file in one.files)
        check_room(folder, size)  # for the ZIP, which could otherwise take the room that is kept for Redis
        executor = ParserExecutor(self._context.parsers, self.ticket, size, self._note)
        return await collect(stored_definition(request.definition), ended, folder, executor)

    async def _succeed(self, result: RunResult) -> Status | None:
        if self.job.dispatched:
            return await super()._succeed(result)
        await self._store.jobs.dispatch(self.job)
        return "running"

    def _ended(self, jobs: list[Job], folder: Path) -> list[EndedDocument]:
        """Returns how these documents ended, with their files at hand."""

        def local(job: Job, name: str) -> Path | None:
            made = job.artefacts.get(name)
            return self._store.blobs.local(made.blob, folder) if made else None

        return [
            EndedDocument(
                job.id,
                job.filename,
                job.status,
                job.error_code,
                job.error_message,
                report=local(job, REPORT),
                copy=InputFile(job.artefacts[COPY].download_name, copy)
                if (copy := local(job, COPY))
                else None,
                compared=local(job, DOCUMENT) if EARLIER_INPUT in job.inputs else None,
            )
            for job in jobs
        ]
