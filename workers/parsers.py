"""A pool of parser processes, each of which can be killed at once without harm to the others."""

import asyncio
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

import psutil

from apostil.pipelines.document import Progress
from apostil.workers import parser_process
from apostil.workers.parser_process import LENGTH, frame

_MOST_IDLE_MEMORY = 768 * 1024**2  # a process that keeps more than this after a job is replaced


class ParserCrashed(Exception):
    """The process died, or met a fault that no reader expected."""


class _Parser:
    def __init__(self) -> None:
        self._starting = asyncio.create_task(self._start())

    async def _start(self) -> None:
        pipe = asyncio.subprocess.PIPE
        self._process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",
            "-m",
            parser_process.__name__,
            stdin=pipe,
            stdout=pipe,
            start_new_session=True,
        )
        try:
            await self._receive()
            self._watched = psutil.Process(self._process.pid)
        except BaseException:
            self._kill()
            raise

    async def ready(self) -> None:
        await asyncio.shield(self._starting)

    @property
    def dead(self) -> bool:
        if not self._starting.done():
            return False
        return bool(
            self._starting.cancelled() or self._starting.exception() or self._process.returncode is not None
        )

    @property
    def bloated(self) -> bool:
        with suppress(psutil.Error):
            return bool(self._watched.memory_info().rss > _MOST_IDLE_MEMORY)
        return True

    async def call(self, message: bytes, progress: Progress) -> tuple[str, Any]:
        await self.ready()
        assert self._process.stdin
        self._process.stdin.write(message)
        while (answer := await self._receive())[0] == "progress":
            progress(answer[1])
        return answer

    async def stop(self) -> None:
        self._starting.cancel()
        await asyncio.gather(self._starting, return_exceptions=True)
        if hasattr(self, "_process"):
            self._kill()
            await self._process.wait()

    def _kill(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()

    async def _receive(self) -> tuple[str, Any]:
        assert self._process.stdout
        try:
            (length,) = LENGTH.unpack(await self._process.stdout.readexactly(LENGTH.size))
            answer: tuple[str, Any] = pickle.loads(await self._process.stdout.readexactly(length))
        except asyncio.IncompleteReadError:
            raise ParserCrashed(f"exit status {await self._process.wait()}") from None
        return answer


class Parsers:
    def __init__(self, size: int) -> None:
        self.size = size
        self.on_spare: Callable[[], None] = lambda: None
        self._wanted = 0
        self._idle: asyncio.LifoQueue[_Parser] = asyncio.LifoQueue()  # the last one used has the warm caches
        self._stopping: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        parsers = [_Parser() for _ in range(self.size)]
        for parser in parsers:
            self._idle.put_nowait(parser)
        await asyncio.gather(*(parser.ready() for parser in parsers))
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(
            *self._stopping, *(self._idle.get_nowait().stop() for _ in range(self._idle.qsize()))
        )

    @property
    def spare(self) -> int:
        """How many more jobs would get a process without waiting."""
        return max(self.size - self._wanted, 0)

    @contextmanager
    def wanted(self) -> Iterator[None]:
        """Counts a job that has a process or is about to ask for one."""
        self._wanted += 1
        try:
            yield
        finally:
            self._wanted -= 1
            if self._wanted == self.size - 1:
                self.on_spare()

    async def run(self, work: Callable[..., Any], args: object, kwargs: object, progress: Progress) -> Any:
        """`work(progress, *args, **kwargs)` in a process. Cancelling this kills the process."""
        with self.wanted():
            parser = await self._idle.get()
            try:
                if parser.dead:
                    parser = self._replace(parser)
                kind, content = await parser.call(frame(work, args, kwargs), progress)
            except BaseException:
                self._idle.put_nowait(self._replace(parser))
                raise
            self._idle.put_nowait(self._replace(parser) if parser.bloated else parser)
        if kind == "result":
            return content
        raise content if kind == "error" else ParserCrashed(content)

    def _replace(self, parser: _Parser) -> _Parser:
        stopping = asyncio.create_task(parser.stop())
        self._stopping.add(stopping)
        stopping.add_done_callback(self._stopping.discard)
        return _Parser()
