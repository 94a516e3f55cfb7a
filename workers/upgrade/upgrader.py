"""Gives finished jobs of format version 1 the artefacts that a run leaves today."""

import asyncio
import secrets
from contextlib import AsyncExitStack
from pathlib import Path

import structlog
from msgspec.structs import replace

from apostil.pipelines import names
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.runners import COPY, REPORT, TEXT, Artefact, InputFile
from apostil.storage.errors import MissingFile
from apostil.storage.jobs.records import MAIN_INPUT, Job
from apostil.storage.store import Store
from apostil.workers import artefacts, failures
from apostil.workers.parsers.executor import ParserExecutor
from apostil.workers.parsers.fork_server import ForkServer
from apostil.workers.parsers.parser import ParserBug, ParserDied
from apostil.workers.parsers.pool import Parsers
from apostil.workers.shares import Ticket
from apostil.workers.upgrade import reports

log = structlog.get_logger()


class Upgrader:
    """Replaces the artefacts of outdated jobs, in a parser that it starts when the first is asked for.

    The old files stay, and the record changes last, in one step. So an upgrade that is cut off just starts
    again, and of two at once one wins.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._running: dict[str, asyncio.Task[Job]] = {}
        self._closing = AsyncExitStack()
        self._server = self._closing.enter_context(ForkServer(lazy=True))
        self._parsers = Parsers(self._server, 1)
        self._closing.push_async_exit(self._parsers)

    async def upgraded(self, job: Job) -> Job:
        """Returns the job with today's artefacts. The work goes on if the caller stops waiting."""
        if job.id not in self._running:
            task = self._running[job.id] = asyncio.create_task(self._upgrade(job))
            task.add_done_callback(lambda _: self._running.pop(job.id))
        return await asyncio.shield(self._running[job.id])

    async def aclose(self) -> None:
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)
        await self._closing.aclose()

    async def _upgrade(self, job: Job) -> Job:
        store, prefix = self._store, job.blob(f"v2-{secrets.token_hex(3)}-")
        async with store.scratch() as folder:
            made = await self._new_artefacts(job, folder)
            await artefacts.store(store.blobs, made, folder, prefix.__add__)
        new = artefacts.listed(made, prefix.__add__)
        copy_name = names.annotated_name(job.filename, names.extension_in_name(job.format, job.filename))
        kept = {
            name: replace(job.artefacts[name], download_name=download_name)
            for name, download_name in ((COPY, copy_name), (TEXT, f"{names.stem(job.filename)}.md"))
            if name in job.artefacts
        }
        if not await store.jobs.replace_outdated(job.id, kept | new):
            for artefact in new.values():
                await asyncio.to_thread(store.blobs.delete, artefact.blob)
        if current := await store.jobs.get(job.id):
            return current
        raise MissingFile

    async def _new_artefacts(self, job: Job, folder: Path) -> list[Artefact]:
        """Writes the job's text, blocks and report; or, if its input cannot be read, its report alone."""

        def local(blob: str) -> Path:
            return self._store.blobs.local(blob, folder)

        def old_files() -> tuple[reports.OldFiles, int]:
            copy = local(job.artefacts[COPY].blob) if COPY in job.artefacts else None
            document = InputFile(job.filename, local(job.inputs[MAIN_INPUT]))
            paths = [path for path in (report, document.path, copy) if path]
            files = reports.OldFiles(report, local(job.artefacts[TEXT].blob), document, copy)
            return files, sum(path.stat().st_size for path in paths)

        report = await asyncio.to_thread(local, job.artefacts[REPORT].blob)
        try:
            files, size = await asyncio.to_thread(old_files)
            executor = ParserExecutor(self._parsers, Ticket(job.org, job.owner), size)
            try:
                return await executor.execute("", (0, 1), reports.upgrade, files, folder)
            except ParserDied:  # once more, since it may have been killed for another's sake
                return await executor.execute("", (0, 1), reports.upgrade, files, folder)
        except PipelineError as error:
            cause = str(error)
        except MissingFile:
            cause = "It is no longer stored."
        except (ParserBug, ParserDied) as error:
            log.error("an old job was not read", job_id=job.id, exception=failures.traceback_for_log(error))
            cause = "Its reader failed."
        return [await asyncio.to_thread(reports.upgrade_unread, report, folder, cause)]
