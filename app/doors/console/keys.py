"""Keys: creating, assigning and revoking them."""

from starlette.responses import Response

from apostil.app.access.callers import MCP_SCOPE
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.admin import keys, pipelines
from apostil.app.operations.admin.keys import KeyInfo


async def _listing(request: SignedInRequest, created: KeyInfo | None = None) -> Response:
    newest_first = (await keys.listing(request.store, request.caller))[::-1]
    shown = sorted(newest_first, key=lambda key: key.revoked)
    return request.page("keys.html", keys=shown, created=created, scope=MCP_SCOPE)


async def _new(request: SignedInRequest) -> Response:
    return await _form(request, None)


async def _create(request: SignedInRequest) -> Response:
    return await _listing(request, await keys.create(request.store, request.caller, *await _given(request)))


async def _edit(request: SignedInRequest) -> Response:
    for key in await keys.listing(request.store, request.caller):
        if key.id == request.path_param("id") and not key.revoked:
            return await _form(request, key)
    raise Refusal(RefusalCode.NOT_FOUND, "There is no such key, or it has been revoked.")


async def _update(request: SignedInRequest) -> Response:
    _, scopes, assigned = await _given(request)
    edits = (
        request.edited("name"),
        request.list_edit("scope", scopes),
        request.list_edit("pipelines", assigned),
    )
    await keys.update(request.store, request.caller, request.path_param("id"), *edits)
    return redirect("/keys", "saved")


async def _revoke(request: SignedInRequest) -> Response:
    await keys.revoke(request.store, request.caller, request.text("key"))
    return redirect("/keys", "revoked")


async def _form(request: SignedInRequest, key: KeyInfo | None) -> Response:
    """Shows the form of a key, or of a new one. It keeps a pipeline of the key's that does not exist yet."""
    existing = {pipeline.id: pipeline for pipeline in await pipelines.listing(request.store, request.caller)}
    scopes, assigned = (key.scopes, key.pipelines) if key else ((), ())
    return request.page(
        "key.html",
        key=key,
        pipelines=dict.fromkeys(assigned) | existing,
        scopes=request.texts("scope") if request.refusal else scopes,
        assigned=request.texts("pipelines") if request.refusal else assigned,
        scope=MCP_SCOPE,
    )


async def _given(request: SignedInRequest) -> tuple[str, list[str], list[str]]:
    """Returns the form's values, without a pipeline that was removed while the form was open."""
    offered = {pipeline.id for pipeline in await pipelines.listing(request.store, request.caller)}
    for key in await keys.listing(request.store, request.caller):
        if key.id == request.http.path_params.get("id"):
            offered.update(key.pipelines)
    return (
        request.text("name"),
        request.texts("scope"),
        [p for p in request.texts("pipelines") if p in offered],
    )


routes = [
    screen("/keys", "manager", _listing, revoke=_revoke),
    screen("/keys/new", "manager", _new, save=_create),
    screen("/keys/{id}", "manager", _edit, save=_update),
]
