"""The history of chat pipelines. Each turn is deleted when it passes the organisation's retention."""

import msgspec
from redis.asyncio import Redis

from apostil.storage.accounts.usage import Account
from apostil.storage.redis.connection import PREFIX, new_id, now_ms
from apostil.storage.redis.erasure import note_deletion

MAX_TURNS = 50
_BATCH = 500


class CitedPassage(msgspec.Struct, frozen=True):
    """Where in the library a source of an answer stood."""

    path: str
    section: str
    start: int  # an offset in the page


class Turn(msgspec.Struct, frozen=True):
    """A question and its answer."""

    question: str
    answer: str
    id: str = msgspec.field(default_factory=lambda: new_id("turn"))  # so that a repeated write adds nothing
    sources: tuple[CitedPassage, ...] = ()


class Conversations:
    """The turns of all conversations."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def turns(self, account: Account, conversation: str) -> list[Turn]:
        """Returns the turns, oldest first. There are none for any but the conversation's own account."""
        stored = await self._redis.zrange(_key(account, conversation), 0, -1)
        return [msgspec.json.decode(turn, type=Turn) for turn in stored]

    async def add(self, account: Account, conversation: str, turn: Turn) -> None:
        key, now = _key(account, conversation), now_ms()
        async with self._redis.pipeline() as batch:
            batch.zadd(key, {msgspec.json.encode(turn): now})
            batch.zremrangebyrank(key, 0, -MAX_TURNS - 1)
            batch.zadd(_ages(account.org), {f"{turn.id} {key}": now})
            await batch.execute()

    async def count(self, org: str, before: int) -> int:
        """Returns how many of an organisation's turns are from before this time."""
        return int(await self._redis.zcount(_ages(org), "-inf", before))

    async def forget(self, org: str, before: int) -> None:
        """Deletes an organisation's turns from before this time."""
        while old := await self._redis.zrangebyscore(_ages(org), "-inf", before, 0, _BATCH):
            async with self._redis.pipeline() as batch:
                for entry in old:
                    batch.zremrangebyscore(entry.partition(" ")[2], "-inf", before)
                note_deletion(batch)
                await batch.zrem(_ages(org), *old).execute()


def _key(account: Account, conversation: str) -> str:
    return f"{PREFIX}conversation:{account.org}:{account.owner}:{account.pipeline}:{conversation}"


def _ages(org: str) -> str:
    return f"{PREFIX}conversations:{org}"
