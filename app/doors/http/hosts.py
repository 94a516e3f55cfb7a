"""Keeps a web page from reaching a server on loopback by pointing its own name at it (DNS rebinding)."""

import re
import socket
from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit

from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from apostil.app.doors.http import json_response
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.runtime.server import own_url

FOREIGN = "The Host or Origin header names another site. If it is ours, set APOSTIL_PUBLIC_URL."
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_PORT = re.compile(r":(\d+|\*)$")


def security_settings(public_url: str | None, listener: socket.socket) -> TransportSecuritySettings:
    """Returns the server's own hosts and origins. Hosts are checked only on loopback."""
    hosts = [*_LOOPBACK, *(f"{host}:*" for host in _LOOPBACK), urlsplit(own_url(listener)).netloc]
    hosts += [urlsplit(public_url).netloc] if public_url else []
    return TransportSecuritySettings(
        allowed_hosts=hosts,
        allowed_origins=[f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts],
        validate_host=ip_address(listener.getsockname()[0]).is_loopback,
    )


class HostGuard:
    """Refuses each request whose `Host` is none of `hosts`, on any port, but for a health check."""

    def __init__(self, app: ASGIApp, hosts: Iterable[str]) -> None:
        self._app, self._names = app, set(map(_name, hosts))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if _name(Headers(scope=scope).get("host", "")) in self._names or scope["path"] == "/healthz":
            await self._app(scope, receive, send)
        else:
            status = 403 if scope["path"].startswith("/tool") else 421  # the JSON door's refusals are typed
            await json_response(Refusal(RefusalCode.FORBIDDEN, FOREIGN).body, status)(scope, receive, send)


def _name(host: str) -> str:
    return _PORT.sub("", host.lower())
