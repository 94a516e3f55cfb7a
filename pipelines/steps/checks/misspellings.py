"""Known English misspellings and their corrections, from the `typos` program."""

import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from functools import cache

import msgspec


class _Typo(msgspec.Struct):
    typo: str = ""
    corrections: list[str] | None = None


_waiting: list[subprocess.Popen[bytes]] = []


def english(words: Iterable[str]) -> dict[str, list[str]]:
    """Returns the corrections for those of these lower-case words that are known misspellings."""
    process = _waiting.pop() if _waiting and _waiting[-1].poll() is None else _start()
    found, complaint = process.communicate("\n".join(words).encode())
    if process.returncode not in {0, 2}:  # 2 is how it says that it found some
        raise subprocess.CalledProcessError(process.returncode, process.args, stderr=complaint)
    # Four fifths of its time is its start, which the next document need not wait for.
    _waiting[:] = [_start()]
    typos = msgspec.json.Decoder(_Typo).decode_lines(found)
    return {typo.typo: typo.corrections for typo in typos if typo.corrections}


def _start() -> subprocess.Popen[bytes]:
    """Starts `typos`, which ends with its input, and so with this process."""
    command, pipe = [_program(), "--isolated", "--threads", "1", "--format", "json", "-"], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)


@cache
def _program() -> str:
    """Returns the path of `typos`. It is installed beside the interpreter, perhaps off the PATH."""
    return shutil.which("typos", path=sysconfig.get_path("scripts")) or "typos"
