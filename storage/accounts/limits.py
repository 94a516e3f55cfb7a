"""Hourly counters that all servers share."""

import asyncio
import math
import time
from collections import OrderedDict
from dataclasses import dataclass

from redis.asyncio import Redis

from apostil.storage.redis.connection import PREFIX

_HOUR = 3600
_SHARES = 200


@dataclass
class _Share:
    """The calls that this process may count without asking Redis."""

    left: int
    is_last: bool
    ends: float  # by the monotonic clock


class HourlyLimits:
    """Counts calls against a limit for each hour. An hour starts with its first call.

    Every write waits for the disk, so a process draws a two-hundredth of a limit at a time. No limit is ever
    passed; one is reached early by whatever other processes have drawn and not used.
    """

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._shares: OrderedDict[str, _Share] = OrderedDict()
        self._drawing = asyncio.Lock()

    async def take(self, name: str, limit: int) -> int:
        """Counts one call. Returns zero if it may go ahead, or else the seconds until it may."""
        if (share := self._held(name)) is None:
            async with self._drawing:
                share = self._held(name) or await self._draw(name, limit)
        if share.left <= 0:
            return max(math.ceil(share.ends - time.monotonic()), 1)
        share.left -= 1
        return 0

    def _held(self, name: str) -> _Share | None:
        share = self._shares.get(name)
        return share if share and share.ends > time.monotonic() and (share.left or share.is_last) else None

    async def _draw(self, name: str, limit: int) -> _Share:
        key, size = f"{PREFIX}hourly:{name}", math.ceil(limit / _SHARES)
        async with self._redis.pipeline() as batch:
            _, drawn, lasts = await batch.set(key, 0, nx=True, ex=_HOUR).incrby(key, size).pttl(key).execute()
        now = time.monotonic()
        while self._shares and next(iter(self._shares.values())).ends < now:
            self._shares.popitem(last=False)
        share = self._shares[name] = _Share(
            min(size, limit - drawn + size), drawn >= limit, now + lasts / 1000
        )
        self._shares.move_to_end(name)
        return share
