"""Takes deleted records off the private Redis's disk.

Its append-only file keeps every value that was ever written, until Redis writes the file anew.
"""

import asyncio
import shutil
from pathlib import Path
from typing import Any

import redis.exceptions
from redis.asyncio import Redis

from apostil.storage.blobs.disk import RESERVE
from apostil.storage.errors import StorageError
from apostil.storage.redis.connection import PREFIX

_COUNTS = f"{PREFIX}erasure:counts"  # how many deletions there have been, and how many are off the disk
_PAUSE = f"{PREFIX}erasure:pause"
# A large file is rewritten less often, to spare the disk.
_PAUSE_MS_PER_MB, _MAX_PAUSE_MS = 10_000, 600_000


def note_deletion(client: Redis) -> Any:
    """Notes that there is something to erase, in the transaction that deletes. On a client, await it."""
    return client.hincrby(_COUNTS, "deleted")


async def erase(client: Redis, folder: Path, *, at_once: bool = False) -> None:
    """Has the Redis in `folder` rewrite its file, if anything was deleted since it last did."""
    deleted, erased = await client.hmget(_COUNTS, "deleted", "erased")
    if deleted == erased or (not at_once and await client.exists(_PAUSE)):
        return
    if shutil.disk_usage(folder).free < RESERVE + 2 * (await client.info("memory"))["used_memory"]:
        raise StorageError("The disk is too full for Redis to erase deleted records. Free some space.")
    leftovers = await asyncio.to_thread(lambda: list(folder.glob("temp-rewriteaof-*")))  # of a killed Redis
    await _rewritten(client)  # one that is under way may have begun before the deletion
    try:
        await client.bgrewriteaof()
    except redis.exceptions.ResponseError as error:
        if "in progress" not in str(error):  # else another process has just asked
            raise
    state = await _rewritten(client)
    # A Redis that was killed meanwhile says "ok" too, but has no time for its last rewrite.
    if state["aof_last_bgrewrite_status"] != "ok" or state["aof_last_rewrite_time_sec"] < 0:
        raise StorageError(f"Redis could not erase deleted records. See its log in {folder}.")
    for path in leftovers:
        path.unlink(missing_ok=True)
    pause = min(state["aof_base_size"] * _PAUSE_MS_PER_MB // 1024**2 + 1, _MAX_PAUSE_MS)
    async with client.pipeline() as batch:
        await batch.hset(_COUNTS, "erased", deleted).set(_PAUSE, 1, px=pause).execute()


async def _rewritten(client: Redis) -> dict[str, Any]:
    """Returns Redis's state once no rewrite is under way."""
    while True:
        state: dict[str, Any] = await client.info("persistence")
        if not (state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]):
            return state
        await asyncio.sleep(0.02)
