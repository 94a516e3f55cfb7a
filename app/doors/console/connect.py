"""The Connect tab: a pipeline's configuration for each client, and what would keep it from working."""

from starlette.responses import Response

from apostil.app.access.callers import MCP_SCOPE
from apostil.app.doors.console.visit import UserVisit, redirect, screen
from apostil.app.operations.admin import client_setup, keys, pipelines
from apostil.app.operations.operation import Json

_PLACEHOLDER = "YOUR_KEY"  # the page's script puts a pasted key in its place


async def _show(visit: UserVisit, created: Json | None = None) -> Response:
    pipeline = await pipelines.show(visit.store, visit.caller, visit.part("id"))
    usable = await _usable_keys(visit) if visit.caller.has("manager") else {}
    secret = created["key"] if created else _PLACEHOLDER
    return visit.page(
        "connect.html",
        pipeline=pipeline,
        keys=usable,
        key=created or usable.get(visit.query("key")),
        created=created,
        scope=MCP_SCOPE,
        placeholder=_PLACEHOLDER,
        endpoint=client_setup.endpoint(visit.base_url, pipeline.id),
        setups={
            name: client_setup.setup(client, visit.base_url, pipeline.id, secret)
            for client, name in client_setup.CLIENTS.items()
        },
    )


async def _create_key(visit: UserVisit) -> Response:
    pipeline = await pipelines.show(visit.store, visit.caller, visit.part("id"))
    created = await keys.create(visit.store, visit.caller, visit.text("name"), [MCP_SCOPE], [pipeline.id])
    return await _show(visit, created)


async def _allow_key(visit: UserVisit) -> Response:
    key = (await _usable_keys(visit)).get(visit.query("key"), {})
    assigned = [*key.get("pipelines", ()), visit.part("id")]
    await keys.update(visit.store, visit.caller, visit.query("key"), scopes=[MCP_SCOPE], pipelines=assigned)
    return redirect(visit.link(), "saved")


async def _expose(visit: UserVisit) -> Response:
    pipeline = await pipelines.show(visit.store, visit.caller, visit.part("id"))
    exposed = pipeline.model_copy(update={"active": True, "exposed": True})
    await pipelines.apply(visit.store, visit.caller, [exposed])
    return redirect(visit.link(), "saved")


async def _usable_keys(visit: UserVisit) -> dict[str, Json]:
    return {key["id"]: key for key in await keys.listing(visit.store, visit.caller) if not key["revoked"]}


routes = [
    screen("/pipelines/{id}/connect", "editor", _show, create=_create_key, allow=_allow_key, expose=_expose)
]
