"""The connection to Redis, its scripts, and the clock and ids of its records."""

import hashlib
import secrets
import socket
import time
from importlib import resources
from typing import Any

import msgspec
import redis.exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import ExponentialBackoff

from apostil.storage.errors import StorageError

PREFIX = "apostil:"
OUTAGES: tuple[type[Exception], ...] = (StorageError, redis.exceptions.RedisError, OSError)
# A Redis whose machine vanishes closes no connection. Without these, a command would wait for it for hours.
_PATIENCE = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 5, "TCP_USER_TIMEOUT": 15_000}
_TCP = {
    "socket_keepalive": True,
    "socket_keepalive_options": {
        getattr(socket, name): value for name, value in _PATIENCE.items() if hasattr(socket, name)
    },
}


def connect(url: str) -> Redis:
    """Returns a client. It repeats a command that is cut off, so every write must be safe to repeat."""
    pool = BlockingConnectionPool.from_url(
        url,
        max_connections=64,
        timeout=None,
        decode_responses=True,
        socket_connect_timeout=3,
        retry=Retry(ExponentialBackoff(cap=1, base=0.025), 9),
        retry_on_error=[redis.exceptions.ConnectionError, redis.exceptions.TimeoutError],
        **({} if url.startswith("unix:") else _TCP),
    )
    if url.startswith("rediss:"):
        # redis-py would take any certificate that a known authority has signed, for whatever name.
        options = pool.connection_kwargs
        options.setdefault("ssl_check_hostname", options.get("ssl_cert_reqs") != "none")
    return Redis.from_pool(pool)


def lua(name: str) -> str:
    return (resources.files("apostil.storage.redis") / "lua" / f"{name}.lua").read_text()


class Script:
    """A script of `lua/`, after the two that all share. Its `args` are its keywords, the time and the day."""

    def __init__(self, client: Redis, name: str) -> None:
        self._script = client.register_script("".join(map(lua, ("shared", "lifecycle", name))))

    async def __call__(self, **arguments: object) -> Any:
        given = {name: value for name, value in arguments.items() if value is not None}
        day = time.strftime("%Y-%m-%d", time.gmtime())
        return await self._script(args=[msgspec.json.encode(given | {"now": now_ms(), "day": day})])


def fields(flat: list[str]) -> dict[str, str]:
    """Returns the hash that a script gave as a flat list."""
    return dict(zip(flat[::2], flat[1::2], strict=True))


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """Returns the hash under which a secret is stored. Ours are random, so a fast one is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
