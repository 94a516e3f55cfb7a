"""The Redis of a data folder: started by whoever needs it, and stopped after the last of them."""

import asyncio
import fcntl
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self
from urllib.parse import quote

from redis.asyncio import Redis, UnixDomainSocketConnection

from apostil.storage.errors import StorageError
from apostil.storage.redis import connection
from apostil.storage.redis import keeper as redis_keeper

_SOCKET, _USERS, _KEEPER, _LOG = "redis.sock", "users.lock", "keeper.lock", "redis.log"
_MAX_SOCKET_PATH = 100
_MAX_START_SECONDS = 120  # most of them for loading a large file
_CONFIGURATION = (
    f"--port 0 --unixsocket {_SOCKET} --unixsocketperm 600 --dir . --appendonly yes --appendfsync always "
    "--maxmemory-policy noeviction --aof-use-rdb-preamble no --loglevel warning"
)
_INSTALLERS = {
    "apt-get": "sudo apt-get install redis-server",
    "dnf": "sudo dnf install valkey",
    "pacman": "sudo pacman -S valkey",
    "apk": "sudo apk add redis",
    "brew": "brew install redis",
}


class PrivateRedis:
    """A use of the data folder's Redis. Each holds a shared lock; a keeper stops Redis when none does."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.socket = folder / _SOCKET
        self._held = ExitStack()
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with ExitStack() as held:
            self._users = held.enter_context((self.folder / _USERS).open("a"))
            fcntl.flock(self._users, fcntl.LOCK_SH)
            if len(os.fsencode(self.socket)) > _MAX_SOCKET_PATH:
                shortcut = Path(held.enter_context(tempfile.TemporaryDirectory(dir="/tmp")), "redis")
                shortcut.symlink_to(self.folder)
                self.socket = shortcut / _SOCKET
            self.start()
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._held:
            try:
                fcntl.flock(self._users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                fcntl.flock(self._users, fcntl.LOCK_SH)  # waits only if the keeper was quicker to stop it
                return
            self._say(b"SHUTDOWN")
            with suppress(FileNotFoundError), (self.folder / _KEEPER).open() as keeper:
                fcntl.flock(keeper, fcntl.LOCK_EX)

    def connect(self) -> Redis:
        """Returns a client that starts Redis again if it has died."""
        private = self

        class Restarting(UnixDomainSocketConnection):  # type: ignore[misc]
            async def _connect(self) -> None:
                try:
                    await super()._connect()
                except (FileNotFoundError, ConnectionRefusedError):
                    try:
                        await asyncio.to_thread(private.start)
                    except StorageError as error:
                        # Not redis-py's own error, for which it would try again within each of its retries.
                        raise OSError(str(error)) from None
                    await super()._connect()

        client = connection.connect(f"unix://{quote(str(self.socket))}")
        client.connection_pool.connection_class = Restarting
        return client

    def start(self) -> None:
        with self._starting:
            keeper, deadline = None, time.monotonic() + _MAX_START_SECONDS
            while (answer := self._say(b"PING")) != b"+PONG":
                ended = keeper.poll() if keeper else redis_keeper.ALREADY_KEPT
                if ended not in {None, redis_keeper.ALREADY_KEPT} or time.monotonic() > deadline:
                    raise StorageError(f"The private Redis did not start. {self._cause()}")
                if ended is not None and not answer:
                    keeper = self._start_keeper()
                time.sleep(0.005)

    def _cause(self) -> str:
        if shutil.disk_usage(self.folder).free < 1024**2:  # then it cannot write its log either
            return f"The disk of {self.folder} is full. Free some space."
        return f"{self.folder / _LOG} ends:\n{(self.folder / _LOG).read_text()[-600:]}"

    def _start_keeper(self) -> subprocess.Popen[bytes]:
        command = [_program(), *_CONFIGURATION.split(), "--save", ""]
        with (self.folder / _LOG).open("ab") as log:
            keeper = subprocess.Popen(
                [sys.executable, "-IS", redis_keeper.__file__, _USERS, _KEEPER, *command],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # a command that gets Ctrl-C still needs Redis to hand back its jobs
                umask=0o077,
            )
        threading.Thread(target=keeper.wait, daemon=True).start()
        return keeper

    def _say(self, command: bytes) -> bytes:
        with suppress(OSError), socket.socket(socket.AF_UNIX) as line:
            line.settimeout(30)
            line.connect(str(self.socket))
            line.sendall(command + b"\r\n")
            return line.recv(100).strip()
        return b""


def _program() -> str:
    if found := shutil.which("redis-server") or shutil.which("valkey-server"):
        return found
    usual = _INSTALLERS["brew" if sys.platform == "darwin" else "apt-get"]
    install = next((line for manager, line in _INSTALLERS.items() if shutil.which(manager)), usual)
    raise StorageError(f"Redis is not installed. Install it with `{install}`, or set APOSTIL_REDIS_URL.")
