"""Who changed what in an organisation."""

import msgspec
from redis.asyncio import Redis

from apostil.storage.redis.connection import PREFIX, now_ms
from apostil.storage.redis.erasure import note_deletion

KEPT = 100_000


class AuditEntry(msgspec.Struct):
    """One change, and who made it."""

    time: int
    actor: str
    action: str  # "key.create"
    subject: str
    details: dict[str, object]


class Audit:
    """Each organisation's log of changes. It keeps the latest `KEPT` entries."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def add(self, org: str, actor: str, action: str, subject: str, details: dict[str, object]) -> None:
        entry = msgspec.json.encode(AuditEntry(now_ms(), actor, action, subject, details))
        async with self._redis.pipeline() as batch:
            if action.endswith((".remove", ".revoke")):
                note_deletion(batch)
            await (
                batch.lpush(f"{PREFIX}audit:{org}", entry)
                .ltrim(f"{PREFIX}audit:{org}", 0, KEPT - 1)
                .execute()
            )

    async def newest(self, org: str, start: int, limit: int) -> list[AuditEntry]:
        entries = await self._redis.lrange(f"{PREFIX}audit:{org}", start, start + limit - 1)
        return [msgspec.json.decode(entry, type=AuditEntry) for entry in entries]
