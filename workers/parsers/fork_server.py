"""Starts and stops the process that forks parsers; `process.py` is its other end."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Self

from apostil.workers.parsers import process
from apostil.workers.parsers.process import LAZY, NUMBER


class ForkServer:
    """The process that forks parsers. It starts loading at once, and needs no event loop until `fork`."""

    def __init__(self, *, lazy: bool = False) -> None:
        self._command = [sys.executable, "-P", "-m", process.__name__, *([LAZY] if lazy else [])]
        self._turn = asyncio.Lock()
        self._closed = False
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._stop()

    async def fork(self, line: socket.socket) -> int:
        """Returns the id of a new parser that serves the socket. Raises `OSError` if there is none."""
        async with self._turn:
            if self._process.poll() is not None and not self._closed:
                self._stop()
                self._start()
            socket.send_fds(self._control, [b"."], [line.fileno()])
            if not (answer := await asyncio.get_running_loop().sock_recv(self._control, NUMBER.size)):
                raise ConnectionResetError("the fork server has ended")
            return int(*NUMBER.unpack(answer))

    def _start(self) -> None:
        self._control, theirs = socket.socketpair()
        self._control.setblocking(False)
        with theirs:
            # Whatever a library prints goes to the log, since our own output may be JSON or MCP.
            self._process = subprocess.Popen(
                self._command, stdin=theirs.fileno(), stdout=2, start_new_session=True
            )

    def _stop(self) -> None:
        if self._process.poll() is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._control.close()
