"""The HTTP server: every door on one port."""

import asyncio
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from apostil.app.doors import console, gateway, oauth
from apostil.app.doors.http import files, refused, relay, services_of
from apostil.app.doors.http.hosts import HostGuard
from apostil.app.doors.mcp import library, pipeline
from apostil.app.doors.mcp.serving import Endpoint
from apostil.app.errors import Refusal, RefusalCode, refusing
from apostil.app.runtime import metrics
from apostil.app.services import Services

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_CLOSING_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((host, port), family=family, backlog=2048, dualstack_ipv6=host == "::")
    except OSError as error:
        message = (
            f"Cannot listen on {host}:{port} ({error.strerror}). Is Apostil running already? Try --port."
        )
        raise Refusal(RefusalCode.UNAVAILABLE, message) from None


def own_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "127.0.0.1" if ip_address(host).is_unspecified else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def all_routes(services: Services, listener: socket.socket, *, with_relay: bool) -> list[BaseRoute]:
    security = _security(services.settings.public_url, listener)
    return [
        *pipeline.routes(security),
        *files.routes,
        Route("/healthz", _health),
        *library.routes(security),
        *oauth.routes(security),
        *gateway.routes(services, security),
        *(relay.routes(services) if with_relay else ()),
        *metrics.routes(),
        *console.routes(),
    ]


@asynccontextmanager
async def serving(
    services: Services, listener: socket.socket, routes: Sequence[BaseRoute]
) -> AsyncIterator[None]:
    """Answers requests for as long as it is open, and then lets those under way finish."""
    security = _security(services.settings.public_url, listener)
    guards = [Middleware(HostGuard, security.allowed_hosts)] if security.validate_host else []
    app = Starlette(routes=routes, middleware=guards, exception_handlers={Refusal: _refuse})
    app.state.services = services
    proxies = [str(network) for network in services.settings.trusted_proxies]
    server = _EmbeddedServer(
        uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # paths hold signed links
            server_header=False,
            proxy_headers=bool(proxies),
            forwarded_allow_ips=proxies,
            timeout_keep_alive=75,  # longer than clients and proxies keep theirs, so that they close first
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
    )
    async with AsyncExitStack() as stack:
        for route in routes:
            if isinstance(route, Route) and isinstance(route.endpoint, Endpoint):
                await stack.enter_async_context(route.endpoint.running())
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            services.store.events.close()
            server.should_exit = True
            await running


class _EmbeddedServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Any:
        """The command stops the server, and only then the workers and Redis."""
        yield


def _security(public_url: str | None, listener: socket.socket) -> TransportSecuritySettings:
    """Returns the server's own hosts and origins. Hosts are checked only on loopback."""
    hosts = [*_LOOPBACK, *(f"{host}:*" for host in _LOOPBACK), urlsplit(own_url(listener)).netloc]
    hosts += [urlsplit(public_url).netloc] if public_url else []
    return TransportSecuritySettings(
        allowed_hosts=hosts,
        allowed_origins=[f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts],
        validate_host=ip_address(listener.getsockname()[0]).is_loopback,
    )


async def _health(request: Request) -> Response:
    with refusing():
        async with asyncio.timeout(2):
            await services_of(request).store.redis.ping()
    return JSONResponse({"status": "ok"})


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, Refusal)
    return refused(error)
