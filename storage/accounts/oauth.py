"""OAuth's registered clients, grants, codes and tokens. Only the hashes of secrets are stored."""

from typing import Literal, NamedTuple

import msgspec
from redis.asyncio import Redis

from apostil.storage.redis.connection import PREFIX, Script, digest, new_secret, now_ms

Kind = Literal["code", "access", "refresh"]
SCOPES = SEARCH_SCOPE, PIPELINES_SCOPE = "mcp:search", "mcp:pipelines"
_DAY = 86400
LIFETIMES: dict[Kind, int] = {"code": 300, "access": 8 * 3600, "refresh": 30 * _DAY}  # seconds
_PREFIXES: dict[Kind, str] = {"code": "apc_", "access": "apa_", "refresh": "apr_"}
_UNUSED_CLIENT_LIFETIME, _CLIENT_LIFETIME = _DAY, 365 * _DAY
MAX_UNUSED_CLIENTS = 10_000
MAX_UNUSED_REFRESH_TOKENS = 1_000  # of one client credential


class Client(msgspec.Struct, frozen=True):
    """An app as it describes itself. Nothing that it says of itself has been checked."""

    id: str
    name: str
    redirect_uris: tuple[str, ...]
    secret_digest: str | None


class Consent(msgspec.Struct, frozen=True):
    """What a user allowed a client, and where its code is to go."""

    user_id: str
    password_stamp: str  # a new password ends the grant
    code_challenge: str
    redirect_uri: str
    redirect_uri_given: bool
    client_name: str = ""  # as the user saw it
    given: int = 0  # milliseconds since 1970


class Grant(msgspec.Struct, frozen=True):
    """What a code and all the tokens that descend from it stand for. They end together."""

    id: str
    client_id: str
    audience: str
    consent: Consent | None = None  # none for a client credential
    scopes: tuple[str, ...] = (SEARCH_SCOPE,)


class Tokens(NamedTuple):
    """The secrets that a client gets for a grant."""

    access: str
    refresh: str


class Clients:
    """The apps that have registered."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._register = Script(redis, "register_client")

    async def register(self, client: Client) -> None:
        record = msgspec.json.encode(client).decode()
        await self._register(
            client=client.id, record=record, lifetime=_UNUSED_CLIENT_LIFETIME, limit=MAX_UNUSED_CLIENTS
        )

    async def get(self, client_id: str) -> Client | None:
        record = await self._redis.get(_key("client", client_id))
        return msgspec.json.decode(record, type=Client) if record else None


class Grants:
    """The grants, with their codes and tokens."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._exchange = Script(redis, "exchange_token")
        self._cap = Script(redis, "cap_refresh_tokens")

    async def new_code(self, grant: Grant) -> str:
        (code,) = await self._start(grant, "code")
        return code

    async def issue(self, grant: Grant) -> Tokens:
        """Returns a client credential's tokens. Many programs ask anew each time and never refresh."""
        access, refresh = await self._start(grant, "access", "refresh")
        await self._cap(
            client=grant.client_id,
            refresh=digest(refresh),
            limit=MAX_UNUSED_REFRESH_TOKENS,
            lifetimes=LIFETIMES,
        )
        return Tokens(access, refresh)

    async def find(self, kind: Kind, secret: str) -> Grant | None:
        """Returns the grant of a secret, even of a spent one, so that `exchange` sees it used again."""
        grant_id = await self._redis.hget(_key(kind, digest(secret)), "grant")
        record = grant_id and await self._redis.get(_key("grant", grant_id))
        return msgspec.json.decode(record, type=Grant) if record else None

    async def exchange(self, grant: Grant, kind: Kind, secret: str) -> Tokens | None:
        """Spends a code or a refresh token. Returns None if it was spent before, which ends the grant."""
        access, refresh = new_secret(_PREFIXES["access"]), new_secret(_PREFIXES["refresh"])
        exchanged = await self._exchange(
            grant=grant.id,
            client=grant.client_id,
            user=grant.consent.user_id if grant.consent else "",
            kind=kind,
            spent=digest(secret),
            issued={"access": digest(access), "refresh": digest(refresh)},
            lifetimes=LIFETIMES,
            client_lifetime=_CLIENT_LIFETIME,
        )
        return Tokens(access, refresh) if exchanged else None

    async def end(self, grant_id: str) -> None:
        await self._redis.delete(_key("grant", grant_id))

    async def of_user(self, user_id: str) -> list[tuple[Grant, int]]:
        """Returns the user's grants that have had tokens, each with the time of its latest."""
        listed = await self._redis.zrange(_key("connections", user_id), 0, -1, withscores=True)
        records = (
            await self._redis.mget([_key("grant", grant_id) for grant_id, _ in listed]) if listed else []
        )
        return [
            (msgspec.json.decode(record, type=Grant), int(renewed))
            for record, (_, renewed) in zip(records, listed, strict=True)
            if record
        ]

    async def migrate(self) -> None:
        """Lists each grant of version 1 under its user."""
        async for name in self._redis.scan_iter(_key("grant", "*"), 1000):
            record, left = await self._redis.pipeline().get(name).ttl(name).execute()
            if record and (grant := msgspec.json.decode(record, type=Grant)).consent:
                index, age = _key("connections", grant.consent.user_id), LIFETIMES["refresh"] - left
                await self._redis.zadd(index, {grant.id: now_ms() - age * 1000})
                await self._redis.expire(index, LIFETIMES["refresh"])

    async def _start(self, grant: Grant, *kinds: Kind) -> list[str]:
        """Stores a new grant, and returns its first secrets."""
        secrets = [new_secret(_PREFIXES[kind]) for kind in kinds]
        async with self._redis.pipeline() as batch:
            lifetime = max(LIFETIMES[kind] for kind in kinds)
            batch.set(_key("grant", grant.id), msgspec.json.encode(grant), ex=lifetime)
            for kind, secret in zip(kinds, secrets, strict=True):
                record = _key(kind, digest(secret))
                batch.hset(record, "grant", grant.id).expire(record, LIFETIMES[kind])
            await batch.execute()
        return secrets


def is_access_token(secret: str | None) -> bool:
    """Returns whether a bearer secret has the form of an access token, and not of a key."""
    return secret is not None and secret.startswith(_PREFIXES["access"])


def _key(kind: str, name: str) -> str:
    return f"{PREFIX}oauth:{kind}:{name}"
