"""Puts routes together as one application, with the checks and the error handling that all of them share."""

import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Protocol, runtime_checkable

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from apostil.app.doors.http import hosts, refused, resources
from apostil.app.errors import Refusal
from apostil.app.services import Services


@runtime_checkable
class LongRunning(Protocol):
    """An endpoint that has tasks of its own for as long as the server runs."""

    def running(self) -> AbstractAsyncContextManager[None]: ...


def create_application(services: Services, listener: socket.socket, routes: Sequence[BaseRoute]) -> Starlette:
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
        routes=routes, middleware=guards, exception_handlers={Refusal: _refuse}, lifespan=lifespan
    )
    app.state.services = services
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, Refusal)
    response = refused(error)
    if error.status == 401 and (challenge := resources.challenge(request)):
        response.headers["WWW-Authenticate"] = challenge
    return response
