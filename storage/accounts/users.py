"""People who sign in. An email address names one user in one organisation."""

from typing import Literal, cast

import msgspec
from redis.asyncio import Redis

from apostil.storage.redis.connection import PREFIX, digest

Role = Literal["manager", "editor", "reader"]
_EMAILS = f"{PREFIX}emails"


class User(msgspec.Struct, frozen=True):
    """A person who may sign in."""

    id: str  # never used again, so that nothing of a removed user passes to a new one with the same address
    org: str
    email: str
    role: Role
    groups: tuple[str, ...]
    created: int


class Users:
    """The users of all organisations."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def create(self, user: User) -> bool:
        """Stores a new user. Returns False if the address has one."""
        await self._redis.set(_record(user.id), msgspec.json.encode(user))
        await self._redis.sadd(f"{PREFIX}users:{user.org}", user.id)
        await self._redis.hsetnx(_EMAILS, user.email, user.id)
        if await self._redis.hget(_EMAILS, user.email) == user.id:
            return True
        await (
            self._redis.pipeline()
            .delete(_record(user.id))
            .srem(f"{PREFIX}users:{user.org}", user.id)
            .execute()
        )
        return False

    async def save(self, user: User) -> None:
        await self._redis.set(_record(user.id), msgspec.json.encode(user), xx=True)

    async def get(self, user_id: str) -> User | None:
        record = await self._redis.get(_record(user_id))
        return msgspec.json.decode(record, type=User) if record else None

    async def by_email(self, email: str) -> User | None:
        user_id = await self._redis.hget(_EMAILS, email)
        return await self.get(user_id) if user_id else None

    async def all(self, org: str) -> list[User]:
        ids = await self._redis.smembers(f"{PREFIX}users:{org}")
        records = await self._redis.mget([_record(user_id) for user_id in ids]) if ids else []
        return sorted((msgspec.json.decode(r, type=User) for r in records if r), key=lambda user: user.email)

    async def remove(self, user: User) -> None:
        async with self._redis.pipeline() as batch:
            batch.delete(_record(user.id), f"{_record(user.id)}:password").hdel(_EMAILS, user.email)
            await batch.srem(f"{PREFIX}users:{user.org}", user.id).execute()

    async def password_hash(self, user: User) -> str | None:
        return cast(str | None, await self._redis.get(f"{_record(user.id)}:password"))

    async def set_password_hash(self, user_id: str, hashed: str) -> None:
        await self._redis.set(f"{_record(user_id)}:password", hashed)

    async def password_stamp(self, user_id: str) -> str:
        """Returns a value that changes with the password, so that a session or token can end with it."""
        return digest(await self._redis.get(f"{_record(user_id)}:password") or "")

    async def count_sign_in(self, who: str, seconds: int) -> int:
        """Counts an attempt, and returns how many `who` has made since the window began."""
        name = f"{PREFIX}sign-ins:{digest(who)}"
        _, attempts = await self._redis.pipeline().set(name, 0, nx=True, ex=seconds).incr(name).execute()
        return cast(int, attempts)

    async def excuse_sign_in(self, who: str, seconds: int) -> None:
        """Takes back the count of an attempt that proved right."""
        name = f"{PREFIX}sign-ins:{digest(who)}"
        await self._redis.pipeline().set(name, 1, nx=True, ex=seconds).decr(name).execute()


def _record(user_id: str) -> str:
    return f"{PREFIX}user:{user_id}"
