"""Who is signed in to the console. Only the hash of a session's secret is stored."""

from redis.asyncio import Redis

from apostil.storage.accounts.users import User, Users
from apostil.storage.redis.connection import PREFIX, digest, new_secret

LIFETIME = 7 * 86400  # seconds


class Sessions:
    """The console's sessions."""

    def __init__(self, redis: Redis, users: Users) -> None:
        self._redis, self._users = redis, users

    async def start(self, user: User) -> str:
        secret = new_secret()
        await self._redis.set(_record(secret), await self._stamp(user), ex=LIFETIME)
        return secret

    async def user(self, secret: str) -> User | None:
        """Returns a session's user, or None once it has ended, the user is gone or the password changed."""
        stamp = await self._redis.get(_record(secret))
        user = await self._users.get(stamp.partition(" ")[0]) if stamp else None
        return user if user and stamp == await self._stamp(user) else None

    async def end(self, secret: str) -> None:
        await self._redis.delete(_record(secret))

    async def _stamp(self, user: User) -> str:
        return f"{user.id} {await self._users.password_stamp(user.id)}"


def _record(secret: str) -> str:
    return f"{PREFIX}session:{digest(secret)}"
