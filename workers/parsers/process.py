"""The processes that open documents: a fork server that loads the readers once, and the parsers it forks.

The fork server's standard input is a socket. For each socket that is sent over that, it forks a parser and
answers with its process id. A parser takes pickled calls on its own socket, and answers there.
"""

import errno
import faulthandler
import gc
import importlib
import os
import pickle
import resource
import signal
import socket
import struct
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from apostil.pipelines import limits
from apostil.pipelines.errors import PipelineError, out_of_memory
from apostil.pipelines.forks import die_with_parent

NUMBER = struct.Struct("<Q")  # a process id, or the length of a message
LAZY = "--lazy"  # load each format only when a document needs it
# The worker watches a parser's memory. This stops one that takes too much between two of its looks.
_MAX_ADDRESS_SPACE = 2 * limits.MAX_MEMORY_BYTES
_PROGRESS_EVERY = 0.1  # seconds
# Modules that are loaded once for all parsers, so that no job waits for them.
_ALWAYS_NEEDED = (
    ".runners.document",
    ".steps.local",
    ".placement",
    ".edits",
    ".formats.package_kind",
)
_OFTEN_NEEDED = (
    ".runners.extraction",
    ".steps.checks.checker",
    ".runners.batch",
    ".runners.batch_table",
    ".views.word_index",
    "pypdf",
)
_DISK_TROUBLE = {errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS}


def frame(*message: object) -> bytes:
    """Returns a message as it goes over a socket: its length, then its pickle."""
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return NUMBER.pack(len(data)) + data


def main() -> None:
    _confine()
    if sys.platform == "linux":  # macOS's own libraries do not survive a fork, so each parser loads its own
        _load()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that a parser that ends leaves no zombie
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as line:
                if (parser := os.fork()) == 0:
                    control.close()
                    _be_a_parser(line)
            control.sendall(NUMBER.pack(parser))
    except OSError as error:
        if not isinstance(error, ConnectionError):
            traceback.print_exc()
    os.killpg(os.getpid(), signal.SIGKILL)  # the worker has gone, and its parsers go with it


def _confine() -> None:
    os.nice(5)  # callers are answered before documents are parsed
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_ADDRESS_SPACE, _MAX_ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the document
    faulthandler.enable()  # says where a library crashed
    # A document is a great many objects that all live to the end, so collecting as they come finds nothing.
    gc.set_threshold(500_000)


def _load() -> None:
    from apostil.pipelines import formats

    for name in _ALWAYS_NEEDED + (() if LAZY in sys.argv else _OFTEN_NEEDED):
        importlib.import_module(name, "apostil.pipelines")
    for kind in () if LAZY in sys.argv else formats.NAMES:
        formats.implementation(kind)
    gc.freeze()


def _be_a_parser(line: socket.socket) -> NoReturn:
    def send(kind: str, content: object) -> None:
        line.sendall(frame(kind, content))

    try:
        die_with_parent()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        _load()
        limits.on_slow_work.set(lambda seconds: send("slow work", seconds))
        calls = line.makefile("rb")
        while header := calls.read(NUMBER.size):
            loaded = len(sys.modules)
            _answer(calls.read(*NUMBER.unpack(header)), send)
            gc.collect()
            if len(sys.modules) > loaded:
                gc.freeze()  # or every later collection would walk the new modules too
    finally:
        os._exit(0)


def _answer(call: bytes, send: Callable[[str, object], None]) -> None:
    reported = time.monotonic()

    def progress(fraction: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _PROGRESS_EVERY:
            reported = time.monotonic()
            send("progress", fraction)

    try:
        work, args, kwargs = pickle.loads(call)
        send("result", work(progress, *args, **kwargs))
    except Exception as error:
        number = error.errno if isinstance(error, OSError) else None
        if isinstance(error, MemoryError) or number == errno.ENOMEM:
            send("error", out_of_memory())
        elif isinstance(error, PipelineError) or number in _DISK_TROUBLE:
            send("error", error)
        else:
            send("bug", traceback_of(error))


def traceback_of(error: BaseException) -> str:
    """Returns where an error and its cause were raised, without their words, which may be a document's."""
    cause = f"{traceback_of(error.__cause__)}\n\n" if error.__cause__ else ""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{cause}Traceback (most recent call last):\n{frames}{type(error).__name__}"


if __name__ == "__main__":
    main()
