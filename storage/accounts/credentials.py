"""Client credentials, with which a program reads an organisation's library. Secrets are stored hashed."""

import msgspec
from redis.asyncio import Redis

from apostil.storage.redis.connection import PREFIX, digest, new_id, new_secret, now_ms

_CREDENTIALS = f"{PREFIX}credentials"


class Credential(msgspec.Struct, frozen=True):
    """A client credential, without its secret."""

    client_id: str
    org: str
    label: str
    created: int
    secret_digest: str


class Credentials:
    """The client credentials of all organisations."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def create(self, org: str, label: str) -> tuple[Credential, str]:
        secret = new_secret("aps_")
        credential = Credential(new_id("client"), org, label, now_ms(), digest(secret))
        await self._redis.hset(_CREDENTIALS, credential.client_id, msgspec.json.encode(credential))
        return credential, secret

    async def get(self, client_id: str) -> Credential | None:
        record = await self._redis.hget(_CREDENTIALS, client_id)
        return msgspec.json.decode(record, type=Credential) if record else None

    async def all(self, org: str) -> list[Credential]:
        found = (
            msgspec.json.decode(record, type=Credential) for record in await self._redis.hvals(_CREDENTIALS)
        )
        return sorted((credential for credential in found if credential.org == org), key=lambda c: c.created)

    async def revoke(self, client_id: str) -> None:
        await self._redis.hdel(_CREDENTIALS, client_id)
