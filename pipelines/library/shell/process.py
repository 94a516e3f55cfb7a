"""What a command works with: its arguments, its streams, and the bounds on its time and output."""

import io
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from apostil.pipelines.library.shell.files import Files, joined

MAX_SECONDS = 5
MAX_BYTES = 32 * 1024**2  # in one stream
_MAX_ARGUMENT = 2_000
_TURN = 0.0005  # seconds
Item = TypeVar("Item")


class UsageError(Exception):
    """One command cannot do what it was asked. The line goes on."""


class LimitExceeded(Exception):
    """The line has met a bound, and ends."""


class Clock:
    """The time that one command line may take."""

    def __init__(self) -> None:
        self._rested = time.monotonic()
        self._deadline = self._rested + MAX_SECONDS

    def tick(self) -> None:
        """Stops a line that is out of time, and lets other threads run. Every loop must call it."""
        if (now := time.monotonic()) - self._rested > _TURN:
            if now > self._deadline:
                raise LimitExceeded(f"it took over {MAX_SECONDS} seconds")
            time.sleep(0)
            self._rested = time.monotonic()

    def each(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yields the items, with a tick before each."""
        for item in items:
            self.tick()
            yield item


class Stream(bytearray):
    """A command's output, of bounded size."""

    def write(self, data: bytes | str) -> None:
        if len(self) + len(data) > MAX_BYTES:
            raise LimitExceeded(f"a command wrote over {MAX_BYTES >> 20} MB")
        self.extend(data.encode(errors="replace") if isinstance(data, str) else data)


@dataclass
class Process:
    """One running command."""

    files: Files
    clock: Clock
    spawn: "Callable[[Process], int]"  # runs another command, and gives its status
    cwd: str
    argv: list[str]
    stdin: bytes | None  # None outside a pipe
    out: Stream
    err: Stream
    status: int = 0

    def complain(self, message: str, status: int = 1) -> None:
        """Writes an error message, and sets the exit status."""
        self.err.write(f"{self.argv[0]}: {message}\n")
        self.status = status

    def locate(self, name: str, status: int = 1) -> str | None:
        """Returns a name's full path, or complains and returns None."""
        self.clock.tick()
        if (path := self.files.resolve(self.cwd, name)) is None:
            self.complain(f"{name}: No such file or directory", status)
        return path

    def inputs(self, names: list[str], status: int = 1) -> Iterator[tuple[str, bytes]]:
        """Yields the name and bytes of each readable file, or else of the pipe, which is named "-"."""
        for name in names or ["-"]:
            if name == "-":
                data, self.stdin = self.stdin or b"", b""
                yield name, data
            elif (path := self.locate(name, status)) in self.files.folders:
                self.complain(f"{name}: Is a directory", status)
            elif path:
                yield name, self.files.read(path)

    def lines(self, data: bytes) -> Iterator[bytes]:
        """Yields the lines, with their ends."""
        return self.clock.each(io.BytesIO(data))

    def bare_lines(self, names: list[str], status: int = 1) -> Iterator[bytes]:
        """Yields the lines of all the inputs, without their ends."""
        return (
            line.removesuffix(b"\n") for _, data in self.inputs(names, status) for line in self.lines(data)
        )

    def children(self, shown: str, path: str) -> Iterator[tuple[str, str]]:
        """Yields what a folder holds, each as the user would write it and by its full path."""
        for name in self.clock.each(self.files.folders.get(path, ())):
            yield joined(shown, name), joined(path, name)


def check_words(words: list[str]) -> None:
    """Refuses a very long argument, since compiling a pattern or a glob cannot be interrupted."""
    if max(map(len, words)) > _MAX_ARGUMENT:
        raise LimitExceeded(f"an argument had over {_MAX_ARGUMENT:,} characters")


def base_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2] or "/"
