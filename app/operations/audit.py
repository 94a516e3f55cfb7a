"""An organisation's audit log: who changed what, and when."""

from collections.abc import Iterable

from apostil.app.access.callers import Caller
from apostil.app.operations.operation import Result
from apostil.app.operations.timestamps import timestamp
from apostil.storage.store import Store


class AuditEntry(Result):
    time: str
    actor: str
    action: str  # such as "key.create"
    subject: str
    details: dict[str, object]  # whatever the action changed


async def record(store: Store, caller: Caller, action: str, subject: str, **details: object) -> None:
    """Adds what the caller has just done to their organisation's log."""
    await store.audit.add(caller.org.name, caller.name, action, subject, details)


async def record_change(
    store: Store, caller: Caller, action: str, subject: str, old: object, new: object, fields: Iterable[str]
) -> None:
    """Records these fields of a changed record and, under `was`, the old value of each that differs."""
    values = {name: getattr(new, name) for name in fields}
    was = {name: getattr(old, name) for name, value in values.items() if getattr(old, name) != value}
    await record(store, caller, action, subject, **values, was=was)


async def listing(store: Store, caller: Caller, start: int = 0, limit: int = 100) -> list[AuditEntry]:
    """Returns entries of the log, newest first."""
    caller.require("manager")
    return [
        AuditEntry(timestamp(entry.time), entry.actor, entry.action, entry.subject, entry.details)
        for entry in await store.audit.newest(caller.org.name, start, limit)
    ]
