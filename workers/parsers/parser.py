"""One parser process as its worker sees it: calls, and the watch on what each call uses."""

import asyncio
import itertools
import pickle
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from apostil.pipelines import limits
from apostil.pipelines.document import Progress
from apostil.pipelines.errors import TooLarge
from apostil.workers.parsers.fork_server import ForkServer
from apostil.workers.parsers.process import NUMBER, frame

_MAX_IDLE_MEMORY = 768 * 1024**2  # a process that keeps more than this after a call is replaced
_LOOK_EVERY = 0.2  # seconds
_LOOKS_PER_SEARCH = 5  # finding a parser's own forks means reading the table of all processes


class ParserDied(Exception):
    """The process ended in the middle of a call. Another may fare better."""


class ParserBug(Exception):
    """Our code raised an error that it did not expect. The message is its traceback."""


class ParserCall(NamedTuple):
    """A call of `work(progress, *args, **kwargs)`, within the limits for an input of `size` bytes."""

    work: Callable[..., Any]
    args: Sequence[Any]
    kwargs: dict[str, Any]
    size: int
    progress: Progress


class Parser:
    """One parser process. It takes one call at a time."""

    def __init__(self, server: ForkServer) -> None:
        self._starting = asyncio.create_task(self._start(server))
        self._calling = False
        self._idle_memory = 0
        self._extra_seconds = 0
        self._excess: TooLarge | None = None

    async def ready(self) -> None:
        await asyncio.shield(self._starting)

    @property
    def usable(self) -> bool:
        """Whether it can take another call: not once it has died or grown large, or a call was cut off."""
        if not self._starting.done():
            return True
        if self._starting.exception() or self._calling or self._excess:
            return False
        return not self._reader.at_eof() and self._idle_memory <= _MAX_IDLE_MEMORY

    async def call(self, call: ParserCall) -> Any:
        """Returns the call's result, or raises its `PipelineError`, `ParserBug` or `ParserDied`."""
        await self.ready()
        self._calling, self._extra_seconds = True, 0
        self._writer.write(frame(call.work, call.args, call.kwargs))
        watching = asyncio.create_task(self._watch(call.size))
        try:
            kind, content = await self._receive()
            while kind in {"progress", "slow work"}:
                if kind == "progress":
                    call.progress(content)
                else:
                    self._extra_seconds += content
                kind, content = await self._receive()
        finally:
            watching.cancel()
        with suppress(psutil.Error):
            self._idle_memory, self._calling = self._process.memory_info().rss, False
        if kind == "result":
            return content
        raise content if kind == "error" else ParserBug(content)

    async def stop(self) -> None:
        with suppress(ParserDied):
            await self._starting
            if self._calling and sys.platform != "linux":  # there, its children die with it
                with suppress(psutil.Error):
                    _kill(*self._process.children(recursive=True))
            _kill(self._process)
            self._writer.transport.abort()

    async def _start(self, server: ForkServer) -> None:
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                self._process = psutil.Process(await server.fork(theirs))
        except (OSError, psutil.Error) as error:
            ours.close()
            raise ParserDied(f"it did not start: {error}") from None
        self._reader, self._writer = await asyncio.open_unix_connection(sock=ours)

    async def _receive(self) -> tuple[str, Any]:
        try:
            (length,) = NUMBER.unpack(await self._reader.readexactly(NUMBER.size))
            answer: tuple[str, Any] = pickle.loads(await self._reader.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            raise self._excess or ParserDied("it crashed or was killed") from None
        return answer

    async def _watch(self, size: int) -> None:
        """Kills the process once the call passes a limit. Most calls end before the first look."""
        await asyncio.sleep(_LOOK_EVERY)
        with suppress(psutil.Error):
            before, _ = _use_of([self._process])
            for look in itertools.count():
                if look % _LOOKS_PER_SEARCH == 0:
                    forks = await asyncio.to_thread(self._process.children)
                seconds, memory = _use_of([self._process, *forks])
                try:
                    limits.check_use(seconds - before, memory - self._idle_memory, size, self._extra_seconds)
                except TooLarge as excess:
                    self._excess = excess
                    _kill(*forks, self._process)
                    return
                await asyncio.sleep(_LOOK_EVERY)


def _kill(*processes: psutil.Process) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _use_of(processes: list[psutil.Process]) -> tuple[float, int]:
    """Returns the processor time of them all, and the memory of the largest: forks share most of theirs."""
    seconds, memory = 0.0, 0
    for process in processes:
        with suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])  # its own, and that of its children that have ended
            memory = max(memory, process.memory_info().rss)
    return seconds, memory
