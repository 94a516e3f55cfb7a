"""One attempt at a rendering: lay a job's file out as pages, or draw one of them, and store that."""

import asyncio

import structlog

from apostil.pipelines.errors import PipelineError
from apostil.pipelines.page_images import NEEDS_NO_LAYOUT, write_layout, write_page
from apostil.pipelines.runners import COPY, DOCUMENT
from apostil.pipelines.runners.executor import WHOLE
from apostil.storage.errors import MissingFile
from apostil.storage.jobs import records
from apostil.storage.jobs.records import MAIN_INPUT
from apostil.storage.jobs.renderings import PAGE_MAP, PDF, Rendering
from apostil.storage.redis.connection import OUTAGES
from apostil.workers import failures
from apostil.workers.lease import MAX_JOB_SECONDS, RETRY_OUTAGE_AFTER, LeasedWork, WorkerContext
from apostil.workers.parsers.executor import ParserExecutor
from apostil.workers.parsers.parser import ParserDied

_MAX_ABANDONED = 3
log = structlog.get_logger()


class RenderingAttempt(LeasedWork[Rendering, dict[str, str]]):
    """One worker's try at a rendering. Its result is the blobs, by target."""

    def __init__(self, context: WorkerContext, rendering: Rendering) -> None:
        super().__init__(context, rendering, log.bind(job_id=rendering.job, rendering=rendering.target))

    async def _settle(self, working: asyncio.Task[dict[str, str]]) -> None:
        rendering, store = self.task, self._store
        try:
            blobs = await working
        except PipelineError as error:
            await store.renderings.fail(rendering, error.code, str(error))
        except MissingFile:
            await store.renderings.fail(rendering, "not_found", "The job's files have been deleted.")
        except (ParserDied, TimeoutError) as error:
            self._log.error("a parser died", cause=str(error))
            await store.renderings.fail(rendering, "crashed", "Apostil's parser crashed as it drew the page.")
        except OUTAGES as error:
            self._log.warning("rendering waits for storage", cause=str(error))
            await store.queue.release(rendering, "waiting for storage", RETRY_OUTAGE_AFTER)
        except Exception as error:
            self._log.error("rendering met a bug", exception=failures.traceback_for_log(error))
            await store.renderings.fail(rendering, "crashed", failures.OUR_BUG)
        else:
            if not await store.renderings.succeed(rendering, blobs):
                await asyncio.to_thread(store.blobs.delete, records.folder(rendering.job))

    async def _work(self) -> dict[str, str]:
        """Renders the target, and returns once its files are durable."""
        rendering, store = self.task, self._store
        if rendering.abandoned >= _MAX_ABANDONED:
            raise ParserDied("its workers keep vanishing")
        if (job := await store.jobs.get(rendering.job)) is None:
            raise MissingFile
        shown = job.artefacts[COPY].blob if COPY in job.artefacts else job.inputs[MAIN_INPUT]
        if rendering.target == PAGE_MAP:
            names = [shown, job.artefacts[DOCUMENT].blob]
        elif job.format in NEEDS_NO_LAYOUT:
            names = [shown]
        elif pdf := await store.renderings.blob(job.id, PDF):
            names = [pdf]
        else:
            raise MissingFile
        async with asyncio.timeout(MAX_JOB_SECONDS), store.scratch() as folder:
            files = await store.reading(lambda: [store.blobs.local(name, folder) for name in names])
            size = sum(file.stat().st_size for file in files)
            executor = ParserExecutor(self._context.parsers, self.ticket, size)
            if rendering.target == PAGE_MAP:
                paths = await executor.execute("", WHOLE, write_layout, files[0], files[1], folder)
                made = dict(zip((PAGE_MAP, PDF), paths, strict=True))
            else:
                page = int(rendering.target)
                path = await executor.execute("", WHOLE, write_page, files[0], page, job.format, folder)
                made = {rendering.target: path}
            blobs = {target: rendering.blob(path.name) for target, path in made.items()}
            await asyncio.to_thread(store.blobs.put, {blobs[target]: path for target, path in made.items()})
            return blobs
