"""Managing an organisation's pipelines."""

from collections.abc import Sequence

from apostil.app.access.callers import Caller
from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations import audit
from apostil.pipelines.definition import Definition
from apostil.storage.store import Store
from apostil.workers.job_request import stored_definition

_RESERVED = {"meta"}  # the gateway's own domain


async def apply(store: Store, caller: Caller, definitions: Sequence[Definition]) -> None:
    """Creates or replaces the pipelines, all at once. Accepted jobs keep the definition that they had."""
    caller.require("editor")
    ids = [definition.id for definition in definitions]
    _check_ids(ids)
    await store.pipelines.put(
        caller.org.name, {definition.id: definition.as_json() for definition in definitions}
    )
    for id_ in ids:
        await audit.record(store, caller, "pipeline.apply", id_)


async def replace(store: Store, caller: Caller, old: Definition | None, new: Definition) -> bool:
    """Saves a pipeline that is still as `old` has it, or missing for None. Returns whether it did."""
    caller.require("editor")
    _check_ids([new.id])
    stored = await store.pipelines.get(caller.org.name, new.id)
    if (stored_definition(stored) if stored else None) != old:
        return False
    if saved := await store.pipelines.swap(caller.org.name, new.id, stored, new.as_json()):
        await audit.record(store, caller, "pipeline.apply", new.id)
    return saved


async def listing(store: Store, caller: Caller) -> list[Definition]:
    caller.require("editor")
    return [stored_definition(stored) for stored in (await store.pipelines.all(caller.org.name)).values()]


async def show(store: Store, caller: Caller, pipeline_id: str) -> Definition:
    caller.require("editor")
    if (stored := await store.pipelines.get(caller.org.name, pipeline_id)) is None:
        message = f"{caller.org.name} has no pipeline {pipeline_id[:60]!r}. Check the list of its pipelines."
        raise Refusal(RefusalCode.NOT_FOUND, message)
    return stored_definition(stored)


async def remove(store: Store, caller: Caller, pipeline_id: str) -> list[str]:
    """Removes a pipeline, and returns the ids of the keys that lose it.

    A later pipeline of this name starts with no keys.
    """
    await show(store, caller, pipeline_id)
    keys = await store.keys.remove_pipeline(caller.org.name, pipeline_id)
    ids = sorted(key.id for key in keys if not key.revoked)
    await audit.record(store, caller, "pipeline.remove", pipeline_id, **({"keys": ids} if ids else {}))
    return ids


def _check_ids(ids: list[str]) -> None:
    for id_ in ids:
        if id_ in _RESERVED or ids.count(id_) > 1:
            mistake = "reserved" if id_ in _RESERVED else "given twice"
            raise invalid(("id", f"{id_!r} is {mistake}; choose another"))
