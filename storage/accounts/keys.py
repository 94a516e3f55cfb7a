"""API keys. Only the hash of a key is stored."""

from collections.abc import Callable
from itertools import filterfalse
from typing import NamedTuple, cast

import msgspec
from msgspec.structs import replace
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from apostil.storage.accounts import organisations
from apostil.storage.accounts.organisations import Organisation
from apostil.storage.redis.connection import PREFIX, digest, fields, lua, new_id, new_secret, now_ms

_KEYS, _USES = f"{PREFIX}keys", f"{PREFIX}key-uses"
_USE_PRECISION = 60_000  # milliseconds; noting every use would make each read a write to disk


class Key(msgspec.Struct, frozen=True):
    """An API key, without its secret."""

    id: str
    org: str
    name: str
    hint: str  # the key's last characters, to tell keys apart
    scopes: tuple[str, ...]
    pipelines: tuple[str, ...]
    created: int
    revoked: bool = False


class Identity(NamedTuple):
    """All that a door needs to know about the sender of a key."""

    key: Key
    org: Organisation
    pipeline: str | None  # the definition that was asked for, if the organisation has it


class Keys:
    """The API keys of all organisations."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._identify = redis.register_script(lua("identify"))
        self._noted: dict[str, int] = {}

    async def create(
        self, org: str, name: str, scopes: tuple[str, ...], pipelines: tuple[str, ...]
    ) -> tuple[Key, str]:
        """Returns a new key and its secret, which is not stored."""
        secret = new_secret("apo_")
        key = Key(new_id("key"), org, name, secret[-4:], scopes, pipelines, now_ms())
        async with self._redis.pipeline() as batch:
            batch.hset(_KEYS, digest(secret), msgspec.json.encode(key))
            await batch.hset(f"{_KEYS}:{org}", key.id, digest(secret)).execute()
        return key, secret

    async def change(self, key: Key, change: Callable[[Key], Key]) -> Key:
        """Changes the key as it is stored now, so that this undoes no other change that it races with."""

        async def changing(batch: Pipeline) -> Key:
            name = await batch.hget(f"{_KEYS}:{key.org}", key.id)
            changed = change(msgspec.json.decode(await batch.hget(_KEYS, name), type=Key))
            batch.multi()
            batch.hset(_KEYS, name, msgspec.json.encode(changed))
            return changed

        return cast(Key, await self._redis.transaction(changing, _KEYS, value_from_callable=True))

    async def remove_pipeline(self, org: str, pipeline: str) -> list[Key]:
        """Removes a pipeline and takes it off its keys in one step. Returns those keys."""
        return await self._unassign(org, lambda assigned: assigned == pipeline, removing=pipeline)

    async def unassign_missing_pipelines(self, org: str) -> None:
        existing = await organisations.Pipelines(self._redis).all(org)
        await self._unassign(org, lambda assigned: assigned not in existing)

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
        """Returns whom a secret identifies, or None for an unknown or revoked key."""
        found = await self._identify(args=[digest(secret), pipeline])
        if not found or (key := msgspec.json.decode(found[0], type=Key)).revoked:
            return None
        if now_ms() - self._noted.get(key.id, 0) > _USE_PRECISION:
            self._noted[key.id] = now_ms()
            await self._redis.hset(_USES, key.id, now_ms())
        return Identity(key, organisations.decode(fields(found[1])), found[2])

    async def _unassign(self, org: str, is_gone: Callable[[str], bool], removing: str = "") -> list[Key]:
        async def unassigning(batch: Pipeline) -> list[Key]:
            names = await batch.hvals(f"{_KEYS}:{org}")
            records = await batch.hmget(_KEYS, names) if names else []
            batch.multi()
            batch.hdel(organisations.pipelines_key(org), removing)
            changed = []
            for name, record in zip(names, records, strict=True):
                key = msgspec.json.decode(record, type=Key)
                if (kept := tuple(filterfalse(is_gone, key.pipelines))) != key.pipelines:
                    changed.append(replace(key, pipelines=kept))
                    batch.hset(_KEYS, name, msgspec.json.encode(changed[-1]))
            return changed

        return cast(list[Key], await self._redis.transaction(unassigning, _KEYS, value_from_callable=True))
