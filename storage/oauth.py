"""OAuth's registered clients, grants, codes and tokens. Only the hashes of secrets are stored."""

from typing import Literal, NamedTuple

import msgspec
from redis.asyncio import Redis

from apostil.storage.connection import PREFIX, Script, digest, new_secret

Kind = Literal["code", "access", "refresh"]
_DAY = 86400
LIFETIMES: dict[Kind, int] = {"code": 300, "access": 8 * 3600, "refresh": 30 * _DAY}  # seconds
_PREFIXES: dict[Kind, str] = {"code": "apc_", "access": "apa_", "refresh": "apr_"}
_UNUSED_CLIENT_LIFETIME, _CLIENT_LIFETIME = _DAY, 365 * _DAY
MOST_UNUSED_CLIENTS = 10_000


class Client(msgspec.Struct, frozen=True):
    """An app that registered itself. Nothing that it says of itself has been checked."""

    id: str
    name: str
    redirect_uris: tuple[str, ...]
    secret_digest: str | None


class Consent(msgspec.Struct, frozen=True):
    user_id: str
    password_stamp: str  # a new password ends the grant
    code_challenge: str
    redirect_uri: str
    redirect_uri_given: bool


class Grant(msgspec.Struct, frozen=True):
    """What a code and all the tokens that descend from it stand for. They end together."""

    id: str
    client_id: str
    audience: str
    consent: Consent | None = None  # none for a client credential


class Tokens(NamedTuple):
    access: str
    refresh: str | None = None


class Clients:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._register = Script(redis, "register_client")

    async def register(self, client: Client) -> None:
        record = msgspec.json.encode(client).decode()
        await self._register(
            client=client.id, record=record, lifetime=_UNUSED_CLIENT_LIFETIME, most=MOST_UNUSED_CLIENTS
        )

    async def get(self, client_id: str) -> Client | None:
        record = await self._redis.get(_key("client", client_id))
        return msgspec.json.decode(record, type=Client) if record else None


class Grants:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._exchange = Script(redis, "exchange_token")

    async def start(self, grant: Grant, kind: Kind) -> str:
        """The grant's first secret: a code, or a client credential's access token."""
        secret = new_secret(_PREFIXES[kind])
        record = _key(kind, digest(secret))
        async with self._redis.pipeline() as batch:
            batch.set(_key("grant", grant.id), msgspec.json.encode(grant), ex=LIFETIMES[kind])
            await batch.hset(record, "grant", grant.id).expire(record, LIFETIMES[kind]).execute()
        return secret

    async def find(self, kind: Kind, secret: str) -> Grant | None:
        """Also for a code or refresh token that is spent, so that `exchange` sees it used again."""
        grant_id = await self._redis.hget(_key(kind, digest(secret)), "grant")
        record = grant_id and await self._redis.get(_key("grant", grant_id))
        return msgspec.json.decode(record, type=Grant) if record else None

    async def exchange(self, grant: Grant, kind: Kind, secret: str) -> Tokens | None:
        """Spends a code or a refresh token. None if it was spent before, which ends the grant."""
        access, refresh = new_secret(_PREFIXES["access"]), new_secret(_PREFIXES["refresh"])
        exchanged = await self._exchange(
            grant=grant.id,
            client=grant.client_id,
            kind=kind,
            spent=digest(secret),
            issued={"access": digest(access), "refresh": digest(refresh)},
            lifetimes=LIFETIMES,
            client_lifetime=_CLIENT_LIFETIME,
        )
        return Tokens(access, refresh) if exchanged else None

    async def end(self, grant: Grant) -> None:
        await self._redis.delete(_key("grant", grant.id))


def _key(kind: str, name: str) -> str:
    return f"{PREFIX}oauth:{kind}:{name}"
