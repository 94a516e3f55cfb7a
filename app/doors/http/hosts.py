"""Keeps a web page from reaching a server on loopback by pointing its own name at it (DNS rebinding)."""

import re
from collections.abc import Iterable

import msgspec
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from apostil.app.errors import Refusal, RefusalCode

FOREIGN = "The Host or Origin header names another site. If it is ours, set APOSTIL_PUBLIC_URL."
_PORT = re.compile(r":(\d+|\*)$")


class HostGuard:
    """Refuses each request whose `Host` is none of `hosts`, on any port, but for a health check."""

    def __init__(self, app: ASGIApp, hosts: Iterable[str]) -> None:
        self._app, self._names = app, set(map(_name, hosts))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if _name(Headers(scope=scope).get("host", "")) in self._names or scope["path"] == "/healthz":
            await self._app(scope, receive, send)
        else:
            status = 403 if scope["path"].startswith("/tool") else 421  # the JSON door's refusals are typed
            await JSONResponse(msgspec.to_builtins(Refusal(RefusalCode.FORBIDDEN, FOREIGN).body), status)(
                scope, receive, send
            )


def _name(host: str) -> str:
    return _PORT.sub("", host.lower())
