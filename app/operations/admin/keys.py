"""Managing an organisation's keys."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from apostil.app.access.callers import MCP_SCOPE, Caller
from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations import audit
from apostil.app.operations.admin.labels import checked_label
from apostil.app.operations.admin.list_edit import ListEdit
from apostil.app.operations.operation import Result
from apostil.app.operations.timestamps import timestamp
from apostil.storage.accounts.keys import Key
from apostil.storage.store import Store


class KeyInfo(Result, kw_only=True):
    """A key as managers see it."""

    id: str
    key: str = ""  # the secret, which only `create` can give
    org: str
    name: str
    hint: str  # the secret's last characters
    scopes: tuple[str, ...]
    pipelines: tuple[str, ...]
    created: str
    revoked: bool
    last_used: str | None


async def create(
    store: Store, caller: Caller, name: str, scopes: Sequence[str], pipelines: Sequence[str]
) -> KeyInfo:
    """Creates a key. The result has its secret, which can never be shown again."""
    caller.require("manager")
    key, secret = await store.keys.create(
        caller.org.name, checked_label(name), _scopes(scopes), _distinct(pipelines)
    )
    await audit.record(
        store, caller, "key.create", key.id, name=key.name, scopes=key.scopes, pipelines=key.pipelines
    )
    return _info(key, secret=secret)


async def listing(store: Store, caller: Caller) -> list[KeyInfo]:
    caller.require("manager")
    keys = await store.keys.all(caller.org.name)
    return [_info(key, used) for key, used in zip(keys, await store.keys.last_uses(keys), strict=True)]


async def update(
    store: Store,
    caller: Caller,
    key_id: str,
    name: str | None = None,
    scopes: Sequence[str] | ListEdit | None = None,
    pipelines: Sequence[str] | ListEdit | None = None,
) -> KeyInfo:
    """Replaces or edits those of the key's name, scopes and pipelines that are given."""
    before = await _find(store, caller, key_id)
    if before.revoked:
        raise invalid(("id", "the key is revoked; create a new one"))

    def changed(key: Key) -> Key:
        return replace(
            key,
            name=key.name if name is None else checked_label(name),
            scopes=_scopes(_after(scopes, key.scopes)),
            pipelines=_distinct(_after(pipelines, key.pipelines)),
        )

    key = await store.keys.change(before, changed)
    await audit.record_change(
        store, caller, "key.update", key.id, before, key, ("name", "scopes", "pipelines")
    )
    return _info(key)


async def revoke(store: Store, caller: Caller, key_id: str) -> KeyInfo:
    key = await store.keys.change(await _find(store, caller, key_id), partial(replace, revoked=True))
    await audit.record(store, caller, "key.revoke", key.id, name=key.name)
    return _info(key)


def _after(change: Sequence[str] | ListEdit | None, current: Sequence[str]) -> Sequence[str]:
    if isinstance(change, ListEdit):
        return change.applied(current)
    return current if change is None else change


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


def _info(key: Key, used: int | None = None, secret: str = "") -> KeyInfo:
    return KeyInfo(
        id=key.id,
        key=secret,
        org=key.org,
        name=key.name,
        hint=key.hint,
        scopes=key.scopes,
        pipelines=key.pipelines,
        created=timestamp(key.created),
        revoked=key.revoked,
        last_used=timestamp(used) if used else None,
    )
