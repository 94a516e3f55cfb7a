"""Each organisation's library: one immutable file, and a pointer to it that a sync swaps."""

import asyncio

from apostil.storage.redis.connection import PREFIX, Script, new_id, now_ms
from apostil.storage.store import Store

_SPARE = f"{PREFIX}library-snapshots:spare"  # those that no pointer names, by since when


class Snapshots:
    """The files that hold the organisations' libraries."""

    def __init__(self, store: Store) -> None:
        self._store, self._redis = store, store.redis

    async def current(self, org: str) -> str | None:
        """Returns the name of the file that holds the organisation's library."""
        name: str | None = await self._redis.get(f"{PREFIX}library:{org}")
        return name

    async def read(self, name: str) -> bytes:
        return await asyncio.to_thread(self._store.blobs.read, name)

    async def publish(self, org: str, snapshot: bytes) -> None:
        """Makes a snapshot the organisation's library. If two are published at once, the later one stays."""
        name = f"library/{org}/{new_id('snapshot')}"
        await self._redis.zadd(_SPARE, {name: now_ms()})
        await asyncio.to_thread(self._store.blobs.put, {name: snapshot})
        await Script(self._redis, "swap_library")(org=org, name=name)

    async def remove_spare(self, since_before: int) -> None:
        """Deletes the snapshots that have been no library since before this time."""
        for name in await self._redis.zrangebyscore(_SPARE, "-inf", since_before):
            await asyncio.to_thread(self._store.blobs.delete, name)
            await self._redis.zrem(_SPARE, name)
