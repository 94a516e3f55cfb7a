"""Files in the data folder, behind links that the server signs."""

# ruff: noqa: PTH101, PTH102, PTH105, PTH108, PTH112, PTH116, PTH123

import hmac
import math
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from apostil.storage.blobs import Download
from apostil.storage.errors import MissingFile, StorageError, disk_trouble

LINKS = "/files"
# Redis stops when it cannot write, so files leave it room to refuse jobs and to end those that it has.
RESERVE = 32 * 1024**2
_AT_ONCE, _THREADS = 6, 128  # that flush: for one `put`, and for all


class DiskBlobs:
    """`Blobs` in a folder."""

    def __init__(self, folder: Path, scratch: Path, secret: Path) -> None:
        self.folder, self._scratch = folder, scratch
        self._flushing = ThreadPoolExecutor(_THREADS, "flush")
        folder.mkdir(mode=0o700, exist_ok=True)
        if not secret.exists():
            with suppress(FileExistsError), tempfile.NamedTemporaryFile(dir=scratch, buffering=0) as staged:
                staged.write(secrets.token_bytes(32))
                os.fsync(staged.fileno())
                os.link(staged.name, secret)
        self._secret = secret.read_bytes()

    def put(self, files: Mapping[str, bytes | Path]) -> None:
        with _explained():
            check_room(self.folder, sum(len(one) for one in files.values() if isinstance(one, bytes)))
            changed = {folder for name in files for folder in self._make_folder(name.rpartition("/")[0])}
            for name, content in files.items():
                self._place(content, self._path(name))
            # Only now, so that the file system's journal is written once for all of them.
            self._flush_together([self._path(name) for name in (*files, *changed)])

    def read(self, name: str, start: int = 0, length: int | None = None) -> bytes:
        with _explained(), open(self._path(name), "rb") as file:
            file.seek(start)
            return file.read(length)

    def local(self, name: str, scratch: Path) -> Path:
        with _explained():
            os.stat(path := self._path(name))
        return Path(path)

    def copy(self, source: str, target: str) -> None:
        with _explained():
            self.put({target: self.local(source, self._scratch)})

    def delete(self, name: str) -> None:
        with suppress(MissingFile), _explained():
            if name.endswith("/"):
                shutil.rmtree(self.folder / name)
            else:
                (self.folder / name).unlink()

    def listing(self, prefix: str) -> Iterator[tuple[str, float]]:
        for folder, _, names in os.walk(self.folder / prefix):
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):
                    yield path.relative_to(self.folder).as_posix(), path.stat().st_ctime

    def link(self, download: Download, seconds: int, base_url: str) -> str:
        """Returns a signed address. It is short, since a model has to copy it into a command."""
        expiry, nonce = f"{math.ceil(time.time() + seconds):x}", secrets.token_hex(3)
        token = f"{expiry}-{nonce}-{self._signature(download.name, expiry, nonce, download.filename)}"
        return f"{base_url}{LINKS}/{download.name}/{token}/{quote(download.filename, safe='')}"

    def honours(self, name: str, token: str, filename: str) -> bool:
        """Says whether a link with these parts is one of ours, unaltered and not expired."""
        expiry, nonce, signature = [*token.split("-", 2), "", ""][:3]
        ours = hmac.compare_digest(
            signature.encode(), self._signature(name, expiry, nonce, filename).encode()
        )
        return ours and time.time() < int(expiry, 16)

    def _signature(self, *parts: str) -> str:
        return hmac.digest(self._secret, msgspec.json.encode(parts), "sha256")[:16].hex()

    def _path(self, name: str) -> str:
        """Returns a path as text: with pathlib, storing a small job takes markedly longer."""
        return f"{self.folder}/{name}"

    def _flush_together(self, paths: list[str]) -> None:
        """Flushes several at once, so that a job waits for the disk once and not for each file in turn."""
        others = [
            self._flushing.submit(_flush, paths[n::_AT_ONCE]) for n in range(1, min(len(paths), _AT_ONCE))
        ]
        _flush(paths[::_AT_ONCE])
        for flushed in others:
            flushed.result()

    def _make_folder(self, name: str) -> set[str]:
        """Creates a folder with its parents, and returns those whose entries change."""
        if not name or os.path.isdir(self._path(name)):
            return {name}
        changed = self._make_folder(name.rpartition("/")[0])
        with suppress(FileExistsError):
            os.mkdir(self._path(name), 0o700)
        return changed | {name}

    def _place(self, content: bytes | Path, target: str) -> None:
        """Writes a file. Nothing reads a new one before a record names it; an old one is replaced whole."""
        try:
            _create(content, target)
        except FileExistsError:
            _create(content, staged := f"{self._scratch}/{secrets.token_hex(12)}")
            os.replace(staged, target)


def check_room(folder: Path, needed: int) -> None:
    """Raises `StorageError` unless the folder's disk has so many bytes free beyond the `RESERVE`."""
    if shutil.disk_usage(folder).free < needed + RESERVE:
        raise StorageError("The disk of the data folder is full. Free some space and try again.")


def _create(content: bytes | Path, path: str) -> None:
    """Makes a new file that only we can read, or leaves none."""
    if not isinstance(content, bytes):
        os.link(content, path)
        os.chmod(path, 0o600)
        return
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
    except OSError:
        os.unlink(path)
        raise


def _flush(paths: list[str]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise MissingFile(error.filename) from None
    except OSError as error:
        raise disk_trouble(error) from error
