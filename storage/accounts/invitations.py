"""One-time links with which a user sets a password. Only the hash of a link's token is stored."""

import msgspec
from redis.asyncio import Redis

from apostil.storage.accounts.audit import KEPT, Audit
from apostil.storage.accounts.users import User, Users
from apostil.storage.redis.connection import PREFIX, digest, new_secret, now_ms

INVITATION_DAYS = 7
FIRST_MANAGER = "first manager"  # the subject of the link that the first start prints
_RECORDS = f"{PREFIX}invitation:"


class Invitation(msgspec.Struct, frozen=True):
    """What a link stands for."""

    subject: str  # a user's id, or `FIRST_MANAGER`
    inviter: str | None  # a manager's id; none for the command line
    stamp: str  # of the passwords of both, when the link was made


class Invitations:
    """The links that are still to be used."""

    def __init__(self, redis: Redis) -> None:
        self._redis, self._users = redis, Users(redis)

    async def create(self, subject: str, inviter: str | None) -> str:
        """Returns a token that stands for `subject`. It replaces any earlier one."""
        token, seconds = new_secret(), INVITATION_DAYS * 86400
        record = await self._encoded(subject, inviter)
        earlier = await self._redis.set(_latest(subject), digest(token), ex=seconds, get=True)
        async with self._redis.pipeline() as batch:
            batch.delete(f"{_RECORDS}{earlier}")
            await batch.set(f"{_RECORDS}{digest(token)}", record, ex=seconds).execute()
        return token

    async def subject(self, token: str, *, use: bool = False) -> str | None:
        """Returns whom a token is for; none once either password changed or its maker is no manager."""
        read = self._redis.getdel if use else self._redis.get
        return await self._subject_of(await read(f"{_RECORDS}{digest(token)}"))

    async def expiry(self, subject: str) -> int | None:
        """Returns when the subject's link ends, or None if there is none that works."""
        name = f"{_RECORDS}{await self._redis.get(_latest(subject))}"
        record, left = await self._redis.pipeline().get(name).pttl(name).execute()
        return now_ms() + left if await self._subject_of(record) else None

    async def _subject_of(self, record: str | None) -> str | None:
        if record is None:
            return None
        subject, inviter, stamp = msgspec.structs.astuple(msgspec.json.decode(record, type=Invitation))
        if inviter and not ((maker := await self._users.get(inviter)) and maker.role == "manager"):
            return None
        return subject if stamp == await self._stamp(subject, inviter) else None

    async def cancel(self, subject: str) -> None:
        await self._redis.delete(f"{_RECORDS}{await self._redis.getdel(_latest(subject))}")

    async def migrate(self) -> None:
        """Gives each link of version 1, a bare subject, its maker from the audit log, or ends it."""
        async for name in self._redis.scan_iter(f"{_RECORDS}*", 1000):
            if (subject := await self._redis.get(name)) is None or subject.startswith("{"):
                continue
            user = await self._users.get(subject)
            if user and (record := await self._from_audit_log(user)):
                await self._redis.set(name, record, xx=True, keepttl=True)
            else:
                await self._redis.delete(name)

    async def _from_audit_log(self, user: User) -> bytes | None:
        new_passwords = set()
        for start in range(0, KEPT, 500):
            for entry in await Audit(self._redis).newest(user.org, start, 500):
                if entry.action == "user.password":
                    new_passwords.add(entry.subject)
                elif entry.action in {"user.add", "user.invite"} and entry.subject == user.email:
                    if new_passwords & {user.email, entry.actor}:
                        return None
                    if "@" not in entry.actor:
                        return await self._encoded(user.id, None)
                    maker = await self._users.by_email(entry.actor)
                    same = maker and maker.created <= entry.time and maker.role == "manager"
                    return await self._encoded(user.id, maker.id) if maker and same else None
        return None

    async def _encoded(self, subject: str, inviter: str | None) -> bytes:
        return msgspec.json.encode(Invitation(subject, inviter, await self._stamp(subject, inviter)))

    async def _stamp(self, subject: str, inviter: str | None) -> str:
        return " ".join([await self._users.password_stamp(user) for user in (subject, inviter) if user])


def _latest(subject: str) -> str:
    return f"{PREFIX}invited:{subject}"
