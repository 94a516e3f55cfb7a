"""The HTTP server: its socket, and uvicorn on our own event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, contextmanager
from ipaddress import ip_address
from typing import Any

import uvicorn
from starlette.applications import Starlette

from apostil.app.errors import Refusal, RefusalCode
from apostil.app.services import Services

_CLOSING_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
    """Returns a listening socket, or refuses with the reason why there can be none."""
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((host, port), family=family, backlog=2048, dualstack_ipv6=host == "::")
    except OSError as error:
        message = (
            f"Cannot listen on {host}:{port} ({error.strerror}). Is Apostil running already? Try --port."
        )
        raise Refusal(RefusalCode.UNAVAILABLE, message) from None


def own_url(listener: socket.socket) -> str:
    """Returns the address at which this machine reaches the socket."""
    host, port = listener.getsockname()[:2]
    host = "127.0.0.1" if ip_address(host).is_unspecified else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def serving(services: Services, listener: socket.socket, app: Starlette) -> AsyncIterator[None]:
    """Answers requests for as long as it is open, and then lets those under way finish."""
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
    async with app.router.lifespan_context(app):
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            services.store.events.close()
            server.should_exit = True
            await running


class _EmbeddedServer(uvicorn.Server):
    """A server that leaves signals to its process, which stops it first and the workers and Redis after."""

    @contextmanager
    def capture_signals(self) -> Any:
        """Captures none."""
        yield
