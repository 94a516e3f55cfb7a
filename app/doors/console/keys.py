"""Keys: creating, assigning and revoking them."""

from starlette.responses import Response

from apostil.app.access.callers import MCP_SCOPE
from apostil.app.doors.console.visit import UserVisit, redirect, screen
from apostil.app.errors import Refusal
from apostil.app.operations.admin import keys, pipelines
from apostil.app.operations.operation import Json


async def _listing(visit: UserVisit, created: Json | None = None) -> Response:
    newest_first = (await keys.listing(visit.store, visit.caller))[::-1]
    shown = sorted(newest_first, key=lambda key: key["revoked"])
    return visit.page("keys.html", keys=shown, created=created, scope=MCP_SCOPE)


async def _new(visit: UserVisit) -> Response:
    return await _form(visit, {"name": "", "scopes": (), "pipelines": ()})


async def _create(visit: UserVisit) -> Response:
    return await _listing(visit, await keys.create(visit.store, visit.caller, *await _given(visit)))


async def _edit(visit: UserVisit) -> Response:
    for key in await keys.listing(visit.store, visit.caller):
        if key["id"] == visit.part("id") and not key["revoked"]:
            return await _form(visit, key)
    raise Refusal("not_found", "There is no such key, or it has been revoked.")


async def _update(visit: UserVisit) -> Response:
    await keys.update(visit.store, visit.caller, visit.part("id"), *await _given(visit))
    return redirect("/keys", "saved")


async def _revoke(visit: UserVisit) -> Response:
    await keys.revoke(visit.store, visit.caller, visit.text("key"))
    return redirect("/keys", "revoked")


async def _form(visit: UserVisit, key: Json) -> Response:
    """A key may name a pipeline that does not exist yet, and keeps it."""
    existing = {pipeline.id: pipeline for pipeline in await pipelines.listing(visit.store, visit.caller)}
    choices = dict.fromkeys(key["pipelines"]) | existing
    if visit.refusal:
        key = key | {"scopes": visit.texts("scope"), "pipelines": visit.texts("pipelines")}
    return visit.page("key.html", key=key, pipelines=choices, scope=MCP_SCOPE)


async def _given(visit: UserVisit) -> tuple[str, list[str], list[str]]:
    """Returns the form's values, without a pipeline that was removed while the form was open."""
    offered = {pipeline.id for pipeline in await pipelines.listing(visit.store, visit.caller)}
    for key in await keys.listing(visit.store, visit.caller):
        if key["id"] == visit.request.path_params.get("id"):
            offered.update(key["pipelines"])
    return visit.text("name"), visit.texts("scope"), [p for p in visit.texts("pipelines") if p in offered]


routes = [
    screen("/keys", "manager", _listing, revoke=_revoke),
    screen("/keys/new", "manager", _new, save=_create),
    screen("/keys/{id}", "manager", _edit, save=_update),
]
