"""Managing an organisation's keys."""

from collections.abc import Sequence

import msgspec

from apostil.app.access.callers import MCP_SCOPE, Caller
from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations.admin.organisations import audit, timestamp
from apostil.app.operations.operation import Json
from apostil.storage.accounts.keys import Key
from apostil.storage.store import Store


async def create(
    store: Store, caller: Caller, name: str, scopes: Sequence[str], pipelines: Sequence[str]
) -> Json:
    """The result has the key itself, which can never be shown again."""
    caller.require("manager")
    key, secret = await store.keys.create(
        caller.org.name, checked_label(name), _scopes(scopes), _distinct(pipelines)
    )
    await audit(
        store, caller, "key.create", key.id, name=key.name, scopes=key.scopes, pipelines=key.pipelines
    )
    return {"id": key.id, "key": secret} | _shown(key)


async def listing(store: Store, caller: Caller) -> list[Json]:
    caller.require("manager")
    keys = await store.keys.all(caller.org.name)
    return [_shown(key, used) for key, used in zip(keys, await store.keys.last_uses(keys), strict=True)]


async def update(
    store: Store,
    caller: Caller,
    key_id: str,
    name: str | None = None,
    scopes: Sequence[str] | None = None,
    pipelines: Sequence[str] | None = None,
) -> Json:
    """Replaces what is given."""
    key = await _find(store, caller, key_id)
    if key.revoked:
        raise invalid(("id", "the key is revoked; create a new one"))
    changes = {
        "name": None if name is None else checked_label(name),
        "scopes": None if scopes is None else _scopes(scopes),
        "pipelines": None if pipelines is None else _distinct(pipelines),
    }
    key = await store.keys.change(key, **{field: new for field, new in changes.items() if new is not None})
    await audit(
        store, caller, "key.update", key.id, name=key.name, scopes=key.scopes, pipelines=key.pipelines
    )
    return _shown(key)


async def revoke(store: Store, caller: Caller, key_id: str) -> Json:
    key = await store.keys.change(await _find(store, caller, key_id), revoked=True)
    await audit(store, caller, "key.revoke", key.id, name=key.name)
    return _shown(key)


def checked_label(text: str, field: str = "name") -> str:
    if not 0 < len(text.strip()) <= 100 or not text.strip().isprintable():
        raise invalid((field, "use 1 to 100 printable characters"))
    return text.strip()


async def _find(store: Store, caller: Caller, key_id: str) -> Key:
    caller.require("manager")
    for key in await store.keys.all(caller.org.name):
        if key.id == key_id:
            return key
    raise Refusal(
        RefusalCode.NOT_FOUND, f"{caller.org.name} has no key with that id. Check the list of its keys."
    )


def _scopes(scopes: Sequence[str]) -> tuple[str, ...]:
    if unknown := set(_distinct(scopes)) - {MCP_SCOPE}:
        raise invalid(("scope", f"there is no scope {min(unknown)!r}; the only one is {MCP_SCOPE}"))
    return _distinct(scopes)


def _distinct(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(set(filter(None, words))))


def _shown(key: Key, used: int | None = None) -> Json:
    shown: Json = msgspec.to_builtins(key)
    return shown | {"created": timestamp(key.created), "last_used": timestamp(used)}
