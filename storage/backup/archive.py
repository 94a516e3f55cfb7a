"""The file that a backup is: a tar in gzip, whose checksum covers all of it. The methods block.

In order: `apostil.json` (the format version), files of no job, `records.json`, and then in turn the files of
a few jobs and `jobs-N.json` with their records. So a record always comes after the files that it names.
"""

import io
import os
import shutil
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, Any, Literal, NamedTuple

import msgspec
from isal import igzip, isal_zlib

from apostil.storage.errors import BadBackup, StorageError
from apostil.storage.jobs import records as jobs
from apostil.storage.migration import FORMAT_VERSION, readable_version
from apostil.storage.redis.connection import PREFIX

_MANIFEST, _RECORDS, _JOBS, _FILES = "apostil.json", "records.json", "jobs-", "files/"
_CHUNK = 1024**2
_Gzip: Any = igzip.GzipFile  # isal has no types for it
_DAMAGE: Any = (tarfile.TarError, EOFError, igzip.BadGzipFile, isal_zlib.error, msgspec.DecodeError)


class Record(msgspec.Struct, array_like=True):
    """A Redis key. A hash has its fields and values in turn, and a sorted set its members and scores."""

    name: Annotated[str, msgspec.Meta(pattern=f"^{PREFIX}")]
    kind: Literal["string", "hash", "set", "list", "zset"]
    values: Annotated[list[str], msgspec.Meta(min_length=1)]
    expires: int | None  # in milliseconds since 1970


class File(NamedTuple):
    name: str
    content: IO[bytes]

    def save(self, target: Path) -> Path:
        with target.open("wb") as file:
            shutil.copyfileobj(self.content, file, _CHUNK)
        return target


class Records(NamedTuple):
    records: list[Record]


class JobRecords(NamedTuple):
    records: list[dict[str, str]]


class _Manifest(msgspec.Struct):
    format: int


class Writer:
    """Adds entries to a backup."""

    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar, self._batches = tar, 0
        self._add_json(_MANIFEST, _Manifest(FORMAT_VERSION))

    def add_file(self, name: str, path: Path) -> None:
        with path.open("rb") as file:
            self._add(f"{_FILES}{name}", file, os.fstat(file.fileno()).st_size)

    def add_records(self, records: list[Record]) -> None:
        self._add_json(_RECORDS, records)

    def add_jobs(self, records: list[dict[str, str]]) -> None:
        self._batches += 1
        self._add_json(f"{_JOBS}{self._batches}.json", records)

    def _add_json(self, name: str, value: object) -> None:
        data = msgspec.json.encode(value)
        self._add(name, io.BytesIO(data), len(data))

    def _add(self, name: str, content: IO[bytes], size: int) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = size, 0o600, int(time.time())
        self._tar.addfile(member, content)
        _forget_members(self._tar)


@contextmanager
def writing(target: Path) -> Iterator[Writer]:
    """Gives a writer. The file is private, and takes the place of an earlier one only when it is whole."""
    if (target.exists() and not target.is_file()) or not os.access(target.parent, os.W_OK):
        raise BadBackup(f"{target} cannot be written. Name a file in a folder that you may write to.")
    if target.exists() and target.stat().st_size and not _is_backup(target):
        raise BadBackup(
            f"{target} exists, and is no backup of Apostil. It was left alone. Name another file."
        )
    handle, partial = tempfile.mkstemp(prefix=".apostil-", dir=target.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            with _Gzip("", "wb", 1, file) as packed, tarfile.open(fileobj=packed, mode="w|") as tar:
                yield Writer(tar)
            file.flush()
            os.fsync(handle)
        Path(partial).replace(target)
    finally:
        Path(partial).unlink(missing_ok=True)


def entries(source: Path) -> Iterator[File | Records | JobRecords]:
    """Yields what a backup holds. Read each file before the next entry; damage may show only at the end."""
    if not (source.is_file() and os.access(source, os.R_OK)):
        raise BadBackup(f"{source} is not a file that you may read. Name one that `apostil export` wrote.")
    try:
        with _Gzip(source) as packed, tarfile.open(fileobj=packed, mode="r|") as tar:
            _check_version(_read_manifest(tar))
            has_records = False
            while member := tar.next():
                yield (entry := _entry(tar, member))
                has_records |= isinstance(entry, Records)
                _forget_members(tar)
            while packed.read(_CHUNK):  # the checksum is compared at the very end
                pass
            if not has_records:
                raise EOFError
    except _DAMAGE:
        raise BadBackup(
            f"{source} is damaged, cut short, or no backup of Apostil. Copy it again, or use another."
        ) from None


def verify(source: Path) -> int:
    """Reads the whole backup, and returns its format version."""
    for _ in entries(source):
        pass
    return _manifest_of(source).format


def _is_backup(path: Path) -> bool:
    try:
        return bool(_manifest_of(path))
    except _DAMAGE:
        return False


def _manifest_of(path: Path) -> _Manifest:
    with _Gzip(path) as packed, tarfile.open(fileobj=packed, mode="r|") as tar:
        return _read_manifest(tar)


def _read_manifest(tar: tarfile.TarFile) -> _Manifest:
    member = tar.next()
    if member is None or member.name != _MANIFEST:
        raise tarfile.ReadError
    return msgspec.json.decode(_content(tar, member).read(), type=_Manifest)


def _check_version(manifest: _Manifest) -> None:
    try:
        readable_version(manifest.format, "The backup")
    except StorageError as error:
        raise BadBackup(str(error)) from None


def _entry(tar: tarfile.TarFile, member: tarfile.TarInfo) -> File | Records | JobRecords:
    content = _content(tar, member)
    if member.name == _RECORDS:
        return Records(msgspec.json.decode(content.read(), type=list[Record]))
    if member.name.startswith(_JOBS):
        records = msgspec.json.decode(content.read(), type=list[dict[str, str]])
        for record in records:
            # These are all that has another form in version 1.
            jobs.decode({field: value for field, value in record.items() if not field.startswith("awaited:")})
        return JobRecords(records)
    if not member.name.startswith(_FILES) or {"", ".", ".."} & set(member.name.split("/")):
        raise tarfile.ReadError
    return File(member.name.removeprefix(_FILES), content)


def _content(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    if not member.isfile() or (content := tar.extractfile(member)) is None:
        raise tarfile.ReadError
    return content


def _forget_members(tar: tarfile.TarFile) -> None:
    """Frees the list of members, which tarfile keeps even for a stream."""
    tar.members.clear()  # type: ignore[attr-defined]
