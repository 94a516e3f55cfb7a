"""The Connect tab: a pipeline's configuration for each client, and what would keep it from working."""

from starlette.responses import Response

from apostil.app.access.callers import MCP_SCOPE
from apostil.app.access.pipelines import Obstacle, key_obstacles, pipeline_obstacles
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.operations.admin import client_setup, keys, pipelines
from apostil.app.operations.admin.keys import KeyInfo
from apostil.app.operations.admin.list_edit import ListEdit

_PLACEHOLDER = "YOUR_KEY"  # the page's script puts a pasted key in its place


async def _show(request: SignedInRequest, created: KeyInfo | None = None) -> Response:
    pipeline = await pipelines.show(request.store, request.caller, request.path_param("id"))
    usable = await _usable_keys(request) if request.caller.has("manager") else {}
    key = created or usable.get(request.query("key"))
    secret = created.key if created else _PLACEHOLDER
    return request.page(
        "connect.html",
        pipeline=pipeline,
        keys=usable,
        key=key,
        created=created,
        Obstacle=Obstacle,
        pipeline_obstacles=pipeline_obstacles(pipeline),
        key_obstacles=key_obstacles(key, pipeline) if key else [],
        placeholder=_PLACEHOLDER,
        endpoint=client_setup.endpoint(request.base_url, pipeline.id),
        setups={
            name: client_setup.setup(client, request.base_url, pipeline.id, secret)
            for client, name in client_setup.CLIENTS.items()
        },
    )


async def _create_key(request: SignedInRequest) -> Response:
    pipeline = await pipelines.show(request.store, request.caller, request.path_param("id"))
    created = await keys.create(
        request.store, request.caller, request.text("name"), [MCP_SCOPE], [pipeline.id]
    )
    return await _show(request, created)


async def _allow_key(request: SignedInRequest) -> Response:
    adding = ListEdit((), [request.path_param("id")])
    await keys.update(
        request.store, request.caller, request.query("key"), scopes=[MCP_SCOPE], pipelines=adding
    )
    return redirect(request.link(), "saved")


async def _expose(request: SignedInRequest) -> Response:
    while True:  # again if someone saved it in between, so that their change stays
        pipeline = await pipelines.show(request.store, request.caller, request.path_param("id"))
        exposed = pipeline.model_copy(update={"active": True, "exposed": True})
        if await pipelines.replace(request.store, request.caller, pipeline, exposed):
            return redirect(request.link(), "saved")


async def _usable_keys(request: SignedInRequest) -> dict[str, KeyInfo]:
    return {key.id: key for key in await keys.listing(request.store, request.caller) if not key.revoked}


routes = [
    screen("/pipelines/{id}/connect", "editor", _show, create=_create_key, allow=_allow_key, expose=_expose)
]
