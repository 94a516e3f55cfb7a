"""What a long-running process does beside answering callers: listening for events, working and sweeping."""

import asyncio
import resource
import signal
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager

import structlog

from apostil.app.operations.library import chat, tools
from apostil.app.runtime import logs
from apostil.app.runtime.gc_tuning import collect_on_growth
from apostil.app.services import Services, open_services
from apostil.app.settings import Settings
from apostil.workers.consumer import consuming
from apostil.workers.fetch.addresses import Guard
from apostil.workers.lease import WorkerContext
from apostil.workers.parsers.fork_server import ForkServer
from apostil.workers.parsers.pool import Parsers
from apostil.workers.sweeper import sweep

_THREADS = 64  # they wait on disks and on S3, so their number has nothing to do with the cores
_OPEN_FILES = 10_240  # the most that macOS allows
log = structlog.get_logger()


@asynccontextmanager
async def background(services: Services, parsers: int, owner: str | None = None) -> AsyncIterator[None]:
    """Runs the tasks and parsers for as long as the context lasts. With an `owner`, only their jobs."""
    store = services.store
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    _allow_many_sockets()
    _ = store.blobs  # so that the first job does not wait for boto3 to load
    tasks = [
        asyncio.create_task(store.events.listen()),
        asyncio.create_task(collect_on_growth()),
        asyncio.create_task(sweep(store, [*chat.CHORES, *tools.CHORES])),
    ]
    try:
        async with AsyncExitStack() as stack:
            if parsers:
                pool = Parsers(stack.enter_context(ForkServer()), parsers)
                context = WorkerContext(store, pool, Guard(services.settings.fetch_allow), services.model)
                await stack.enter_async_context(consuming(context, owner))
            yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _allow_many_sockets() -> None:
    """Raises the limit on open files, since each poll, upload and download holds a socket."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < _OPEN_FILES else _OPEN_FILES, hard))


async def work(settings: Settings, parsers: int) -> None:
    """Runs jobs, and answers no requests, until a signal says to stop."""
    logs.configure(settings.log_level)
    stop = stop_signal()
    async with open_services(settings) as services, background(services, parsers):
        log.info("worker ready", parsers=parsers)
        await stop.wait()


def stop_signal() -> asyncio.Event:
    """Returns an event that SIGINT and SIGTERM set."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop
