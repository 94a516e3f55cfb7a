"""Whose files are in the file store. Each Redis is one installation, and leaves its mark among the files.

A file that no record names may be deleted only where there is no other mark: another installation, or one
whose Redis was lost and may yet be restored, has the records of its own files.
"""

import asyncio

from apostil.storage.redis.connection import PREFIX, new_id
from apostil.storage.store import Store

KEY = f"{PREFIX}installation"
MARKS = "installations/"


async def mark(store: Store) -> list[str]:
    """Leaves this installation's mark if it is missing, and returns the marks of all others."""
    if (identity := await store.redis.get(KEY)) is None:
        await store.redis.set(KEY, new_id("installation"), nx=True)
        identity = await store.redis.get(KEY)
    own = f"{MARKS}{identity}"
    marks = await asyncio.to_thread(lambda: {name for name, _ in store.blobs.listing(MARKS)})
    if own not in marks:
        await asyncio.to_thread(store.blobs.put, {own: b""})
    return sorted(marks - {own})


async def forget_others(store: Store) -> int:
    """Deletes the marks of all other installations, and returns their number."""
    others = await mark(store)
    for name in others:
        await asyncio.to_thread(store.blobs.delete, name)
    return len(others)
