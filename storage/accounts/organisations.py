"""Organisations, their settings and their pipelines."""

import json
from collections.abc import Mapping
from typing import cast

import msgspec
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from apostil.storage.redis.connection import PREFIX, lua

DEFAULT = "default"


class Organisation(msgspec.Struct, frozen=True):
    """An organisation's settings."""

    name: str
    credits: int | None = None  # None is unlimited
    jobs_per_day: int | None = None
    link_ttl: int = 3600  # seconds
    retention_days: float = 7
    allow_ips: tuple[str, ...] = ()  # none: any address
    redirect_domains: tuple[
        str, ...
    ] = ()  # where OAuth may redirect, beside loopback: "example.com", "cursor:"


def retention_ms(days: float) -> int:
    """Returns for how many milliseconds a retention of these days keeps things."""
    return int(days * 86_400_000)


def decode(record: Mapping[str, str]) -> Organisation:
    """Returns the organisation in a Redis hash. Each field is JSON, so a script can change one alone."""
    return msgspec.convert({name: msgspec.json.decode(value) for name, value in record.items()}, Organisation)


class Organisations:
    """All organisations."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._create = redis.register_script(lua("create_organisation"))

    async def create(self, name: str, pipelines: Mapping[str, str]) -> bool:
        """Creates an organisation with these pipelines. Returns False if it exists."""
        return bool(await self._create(args=[name, json.dumps(name), json.dumps(pipelines)]))

    async def get(self, name: str) -> Organisation | None:
        record = await self._redis.hgetall(f"{PREFIX}org:{name}")
        return decode(record) if record else None

    async def names(self) -> list[str]:
        return sorted(await self._redis.smembers(f"{PREFIX}orgs"))

    async def change(self, name: str, settings: Mapping[str, object]) -> None:
        async with self._redis.pipeline() as batch:
            for setting, value in settings.items():
                if value is None:
                    batch.hdel(f"{PREFIX}org:{name}", setting)
                else:
                    batch.hset(f"{PREFIX}org:{name}", setting, json.dumps(value))
            await batch.execute()


class Pipelines:
    """Definitions as JSON, by id. `Keys.remove_pipeline` removes one, since its keys change with it."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def put(self, org: str, definitions: Mapping[str, str]) -> None:
        await self._redis.hset(pipelines_key(org), mapping=definitions)

    async def swap(self, org: str, pipeline: str, old: str | None, new: str) -> bool:
        """Stores a definition if `old` is still the stored one, or None is and there is none."""

        async def swapping(batch: Pipeline) -> bool:
            unchanged: bool = await batch.hget(pipelines_key(org), pipeline) == old
            batch.multi()
            if unchanged:
                batch.hset(pipelines_key(org), pipeline, new)
            return unchanged

        return bool(await self._redis.transaction(swapping, pipelines_key(org), value_from_callable=True))

    async def get(self, org: str, pipeline: str) -> str | None:
        return cast(str | None, await self._redis.hget(pipelines_key(org), pipeline))

    async def all(self, org: str) -> dict[str, str]:
        return dict(sorted((await self._redis.hgetall(pipelines_key(org))).items()))


def pipelines_key(org: str) -> str:
    return f"{PREFIX}pipelines:{org}"
