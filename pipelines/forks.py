"""Shares a long run of independent work with forks of this process, for a library that threads cannot use."""

import ctypes
import os
import pickle
import signal
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn, TypeVar

Result = TypeVar("Result")
_SAMPLE = 4  # items that are timed before any fork is made
_WORTH_A_FORK = 0.04  # seconds of work
_MAX_FORKS = 7
_PR_SET_PDEATHSIG = 1


def shared(work: Callable[[int], Result], count: int, spare_cores: int) -> Generator[Result, None, None]:
    """`work(0)`, `work(1)` and so on, in order. Closing this ends the forks.

    What a fork does not deliver is done here, so an error or a crash shows as it would without one.
    """
    room = min(spare_cores, _MAX_FORKS) if sys.platform == "linux" else 0
    started, done, forks = time.perf_counter(), 0, 0
    while done < count and not forks:
        yield work(done)
        if (done := done + 1) >= _SAMPLE:
            remaining = (time.perf_counter() - started) / done * (count - done)
            forks = max(min(room, int(remaining / _WORTH_A_FORK) - 1, count - done - 1), 0)
    with ExitStack() as stack:
        shares: list[Iterator[Result]] = [iter(())]
        shares += [
            stack.enter_context(_fork(work, range(done + turn, count, forks + 1)))
            for turn in range(1, forks + 1)
        ]
        for number in range(done, count):
            try:
                result = next(shares[(number - done) % len(shares)])
            except StopIteration:
                result = work(number)
            yield result


def die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


@contextmanager
def _fork(work: Callable[[int], Result], numbers: range) -> Iterator[Iterator[Result]]:
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe, ExitStack() as ending:
        parent = os.getpid()
        with suppress(OSError):  # at a limit on processes, the pipe just stays empty
            if (child := os.fork()) == 0:
                _deliver(work, numbers, writing, parent)
            ending.callback(os.waitpid, child, 0)
            ending.callback(os.kill, child, signal.SIGKILL)
        os.close(writing)

        def results() -> Iterator[Result]:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    yield pickle.load(pipe)

        yield results()


def _deliver(work: Callable[[int], Result], numbers: range, writing: int, parent: int) -> NoReturn:
    try:
        die_with_parent()
        with os.fdopen(writing, "wb") as pipe:
            for number in numbers if os.getppid() == parent else ():
                pickle.dump(work(number), pipe, pickle.HIGHEST_PROTOCOL)
                pipe.flush()
    finally:
        os._exit(0)
