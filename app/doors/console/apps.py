"""Connected apps: one's own, and for a manager everyone's."""

from starlette.responses import Response

from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.operations.admin import connections


async def _own(request: SignedInRequest) -> Response:
    found = await connections.listing(request.store, request.caller, own=True)
    return request.page("own_apps.html", connections=found)


async def _everyones(request: SignedInRequest) -> Response:
    found = await connections.listing(request.store, request.caller)
    return request.page("apps.html", connections=found, everyones=True)


async def _end(request: SignedInRequest) -> Response:
    await connections.end(request.store, request.caller, request.text("connection"))
    return redirect(request.link(), "disconnected")


routes = [
    screen("/account/apps", "reader", _own, end=_end),
    screen("/organisation/apps", "manager", _everyones, end=_end),
]
