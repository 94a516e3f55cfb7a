"""API keys. Only the hash of a key is stored."""

from typing import NamedTuple

import msgspec
from redis.asyncio import Redis

from apostil.storage import organisations
from apostil.storage.connection import PREFIX, digest, fields, lua, new_id, new_secret, now_ms
from apostil.storage.organisations import Organisation

_KEYS, _USES = f"{PREFIX}keys", f"{PREFIX}key-uses"
_USE_PRECISION = 60_000  # milliseconds; noting every use would make each read a write to disk


class Key(msgspec.Struct, frozen=True):
    id: str
    org: str
    name: str
    hint: str  # the key's last characters, to tell keys apart
    scopes: tuple[str, ...]
    pipelines: tuple[str, ...]
    created: int
    revoked: bool = False


class Identity(NamedTuple):
    key: Key
    org: Organisation
    pipeline: str | None  # the definition that was asked for, if the organisation has it


class Keys:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._identify = redis.register_script(lua("identify"))
        self._save = redis.register_script(lua("save_key"))
        self._noted: dict[str, int] = {}

    async def create(
        self, org: str, name: str, scopes: tuple[str, ...], pipelines: tuple[str, ...]
    ) -> tuple[Key, str]:
        secret = new_secret("apo_")
        key = Key(new_id("key"), org, name, secret[-4:], scopes, pipelines, now_ms())
        async with self._redis.pipeline() as batch:
            batch.hset(_KEYS, digest(secret), msgspec.json.encode(key))
            await batch.hset(f"{_KEYS}:{org}", key.id, digest(secret)).execute()
        return key, secret

    async def save(self, key: Key) -> None:
        """Never brings a revoked key back, even when an update races with the revocation."""
        await self._save(keys=[_KEYS, f"{_KEYS}:{key.org}"], args=[key.id, msgspec.json.encode(key)])

    async def all(self, org: str) -> list[Key]:
        digests = await self._redis.hvals(f"{_KEYS}:{org}")
        records = await self._redis.hmget(_KEYS, digests) if digests else []
        return sorted(
            (msgspec.json.decode(record, type=Key) for record in records), key=lambda key: key.created
        )

    async def last_uses(self, keys: list[Key]) -> list[int | None]:
        times = await self._redis.hmget(_USES, [key.id for key in keys]) if keys else []
        return [time and int(time) for time in times]

    async def identify(self, secret: str, pipeline: str = "") -> Identity | None:
        """None for an unknown or revoked key."""
        found = await self._identify(args=[digest(secret), pipeline])
        if not found or (key := msgspec.json.decode(found[0], type=Key)).revoked:
            return None
        if now_ms() - self._noted.get(key.id, 0) > _USE_PRECISION:
            self._noted[key.id] = now_ms()
            await self._redis.hset(_USES, key.id, now_ms())
        return Identity(key, organisations.decode(fields(found[1])), found[2])
