"""The workers that are alive. Each reports from the loop in which it takes jobs."""

import os
import socket
import time
from typing import NamedTuple

import msgspec
from redis.asyncio import Redis

from apostil.storage.redis.connection import PREFIX, now_ms

KEY = f"{PREFIX}workers"
_REPORT_EVERY, _MISSED_AFTER = 10, 30  # seconds


class LiveWorker(NamedTuple):
    """A process that takes jobs."""

    host: str
    pid: int
    parsers: int


async def live_workers(redis: Redis) -> list[LiveWorker]:
    entries = await redis.zrangebyscore(KEY, now_ms() - _MISSED_AFTER * 1000, "+inf")
    return [msgspec.json.decode(entry, type=LiveWorker) for entry in entries]


class Presence:
    """This process's entry among the live workers."""

    def __init__(self, redis: Redis, parsers: int) -> None:
        self._redis = redis
        self._entry = msgspec.json.encode(LiveWorker(socket.gethostname(), os.getpid(), parsers))
        self._due = 0.0

    async def report(self) -> None:
        """Says that this worker is alive, if a report is due."""
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _REPORT_EVERY
            async with self._redis.pipeline() as batch:
                batch.zremrangebyscore(KEY, "-inf", now_ms() - _MISSED_AFTER * 1000)
                await batch.zadd(KEY, {self._entry: now_ms()}).execute()

    async def leave(self) -> None:
        await self._redis.zrem(KEY, self._entry)
