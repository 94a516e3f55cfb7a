"""Puts routes together as one application, with the checks and the error handling that all of them share."""

import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Protocol, runtime_checkable

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from apostil.app.doors.http import hosts, refused, resources
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.services import Services

AsPage = Callable[[Request, Refusal], Response]  # a refusal for a person who followed a link
_NOTHING_HERE = "There is nothing at this address. Check that the link is whole."


@runtime_checkable
class LongRunning(Protocol):
    """An endpoint that has tasks of its own for as long as the server runs."""

    def running(self) -> AbstractAsyncContextManager[None]: ...


def create_application(
    services: Services, listener: socket.socket, routes: Sequence[BaseRoute], as_page: AsPage
) -> Starlette:
    """Returns the application for these routes. Its lifespan runs the `LongRunning` ones."""

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for endpoint in dict.fromkeys(route.endpoint for route in routes if isinstance(route, Route)):
                if isinstance(endpoint, LongRunning):
                    await stack.enter_async_context(endpoint.running())
            yield

    security = hosts.security_settings(services.settings.public_url, listener)
    guards = [Middleware(hosts.HostGuard, security.allowed_hosts)] if security.validate_host else []
    app = Starlette(
        routes=routes,
        middleware=guards,
        exception_handlers=dict.fromkeys((Refusal, 404), partial(_refuse, as_page)),
        lifespan=lifespan,
    )
    app.state.services = services
    return app


async def _refuse(as_page: AsPage, request: Request, error: Exception) -> Response:
    refusal = error if isinstance(error, Refusal) else Refusal(RefusalCode.NOT_FOUND, _NOTHING_HERE)
    is_browser = request.headers.get("accept", "").startswith("text/html")
    response = as_page(request, refusal) if is_browser and request.method == "GET" else refused(refusal)
    if refusal.status == 401 and (challenge := resources.challenge(request)):
        response.headers["WWW-Authenticate"] = challenge
    return response
