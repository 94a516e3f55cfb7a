"""Wakes those who wait for a job to end or to be queued, over one subscription for the whole process."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis.asyncio import Redis

from apostil.storage.redis.connection import OUTAGES, PREFIX

_CHANNEL = f"{PREFIX}job-events"
QUEUED = "queued"  # every other topic is the id of a job that has ended


class Events:
    """Passes the events that Redis publishes to those who watch for them."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._watchers: dict[str, set[asyncio.Event]] = defaultdict(set)
        self.closing = False

    @contextmanager
    def watch(self, topic: str) -> Iterator[asyncio.Event]:
        """Gives an event that the topic sets, and at times nothing does. Read the state after watching."""
        event = asyncio.Event()
        self._watchers[topic].add(event)
        try:
            yield event
        finally:
            self._watchers[topic].discard(event)
            if not self._watchers[topic]:
                del self._watchers[topic]

    def close(self) -> None:
        """Ends the long polls of a process that is stopping."""
        self.closing = True
        self._wake(*self._watchers)

    async def listen(self) -> None:
        while True:
            with suppress(*OUTAGES):
                async with self._redis.pubsub() as subscription:
                    await subscription.subscribe(_CHANNEL)
                    async for message in subscription.listen():
                        # Each new subscription follows a gap in which anything may have happened.
                        self._wake(*([message["data"]] if message["type"] == "message" else self._watchers))
            await asyncio.sleep(0.2)

    def _wake(self, *topics: str) -> None:
        for topic in topics:
            for event in self._watchers.get(topic, ()):
                event.set()


async def until(event: asyncio.Event, seconds: float) -> bool:
    """Waits for the event, but no longer than this. Clears it, and says whether it came."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    came = event.is_set()
    event.clear()
    return came
