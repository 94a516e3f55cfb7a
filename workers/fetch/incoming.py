"""Writes an upload or a download to the scratch folder, within the limits on size and on disk space."""

import asyncio
import hashlib
import shutil
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path

from apostil.pipelines import limits
from apostil.storage.blobs.disk import RESERVE
from apostil.storage.errors import StorageError, disk_trouble

_WRITE_AT = 1024**2
_unfinished: Counter[str] = Counter()  # by organisation, the bytes of this process's transfers under way


async def receive(chunks: AsyncIterator[bytes], target: Path, org: str = "") -> str:
    """Streams a document to a file, and returns its SHA-256.

    An organisation's transfers may hold only as much of the disk as they leave free, so that slow ones
    crowd out neither Redis nor anyone else.
    """
    digest, size, held, pending = hashlib.sha256(), 0, 0, bytearray()

    def write() -> None:
        digest.update(pending)
        try:
            if shutil.disk_usage(target.parent).free - len(pending) < RESERVE + _unfinished[org]:
                raise StorageError("The disk of the data folder is too full for this file. Free some space.")
            with target.open("ab") as file:
                file.write(pending)
        except OSError as error:
            raise disk_trouble(error) from error
        pending.clear()

    async def flush() -> None:
        nonlocal held
        _unfinished[org] += size - held
        held = size
        await asyncio.to_thread(write)

    try:
        async for chunk in chunks:
            limits.check_size(size := size + len(chunk))
            pending += chunk
            if len(pending) >= _WRITE_AT:
                await flush()
        await flush()
    finally:
        _unfinished[org] -= held
    return digest.hexdigest()
