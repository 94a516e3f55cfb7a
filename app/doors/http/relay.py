"""Passes a web page's chat requests, with the visitor's own key, to one address, and keeps nothing."""

from contextlib import aclosing, suppress

import httpx
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import Receive, Scope, Send

from apostil.app.doors.http import bearer_of, body_of, refused
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.services import Services

_PATHS = {"/chat/completions": "POST", "/models": "GET"}
_MAX_REQUEST_BYTES = 20 * 1024**2  # a conversation may hold pictures
_TIMEOUT = httpx.Timeout(600, connect=10, pool=10)
_CONNECTIONS = httpx.Limits(max_connections=500, max_keepalive_connections=20)
_SENT_ON = (b"authorization", b"api-key", b"content-type", b"accept")
_SENT_BACK = (b"content-type", b"content-encoding", b"retry-after")
_OWN_HEADERS = {
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",
    # Whatever comes back must not run as a page of this site.
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "X-Content-Type-Options": "nosniff",
}


class _Relay:
    """Passes requests to one URL, and streams the answers back."""

    def __init__(self, transport: httpx.AsyncHTTPTransport, url: str) -> None:
        self._transport, self._url = transport, url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            answer = await self._answer(Request(scope, receive))
        except Refusal as refusal:  # rendered here, so that the page is allowed to read it
            await refused(refusal)(scope, receive, send)
            return
        async with aclosing(answer):
            response = StreamingResponse(answer.aiter_raw(), answer.status_code, _OWN_HEADERS)
            returned = ((name.lower(), value) for name, value in answer.headers.raw)
            response.raw_headers += [header for header in returned if header[0] in _SENT_BACK]
            with suppress(httpx.TransportError):  # the visitor's connection then breaks off too
                await response(scope, receive, send)

    async def _answer(self, request: Request) -> httpx.Response:
        if any(
            key.startswith("apo_") for key in (bearer_of(request) or "", *request.headers.getlist("api-key"))
        ):
            raise Refusal(
                RefusalCode.FORBIDDEN, "An Apostil key is not passed on. Send the model provider's key."
            )
        outgoing = httpx.Request(
            request.method,
            self._url,
            headers=[header for header in request.headers.raw if header[0] in _SENT_ON],
            content=await body_of(request, _MAX_REQUEST_BYTES),
            extensions={"timeout": _TIMEOUT.as_dict()},
        )
        try:
            answer = await self._transport.handle_async_request(outgoing)
        except httpx.TransportError:
            raise Refusal(
                RefusalCode.UPSTREAM_UNAVAILABLE, "The model provider did not answer. Try again."
            ) from None
        if answer.is_redirect:
            await answer.aclose()
            raise Refusal(
                RefusalCode.UPSTREAM_UNAVAILABLE, "The provider sent a redirect. Correct APOSTIL_RELAY_URL."
            )
        return answer


def routes(services: Services) -> list[BaseRoute]:
    if (url := services.settings.relay_url) is None:
        raise Refusal(
            RefusalCode.INVALID_ARGUMENTS,
            "--relay needs APOSTIL_RELAY_URL. Set it to the address before /chat/completions.",
        )
    # A bare transport, unlike a client, has no redirects, no proxies, and no cookies for visitors to share.
    transport = httpx.AsyncHTTPTransport(limits=_CONNECTIONS)
    services.closing.push_async_callback(transport.aclose)
    for_any_page = Middleware(
        CORSMiddleware,
        allow_origins=["*"],
        allow_methods=list(_PATHS.values()),
        allow_headers=["*"],
        expose_headers=["Retry-After"],
    )
    base, separator, query = url.partition("?")  # Azure's addresses end in ?api-version=
    relays = [
        Route(path, _Relay(transport, base.rstrip("/") + path + separator + query), methods=[method])
        for path, method in _PATHS.items()
    ]
    return [Mount("/relay", routes=relays, middleware=[for_any_page])]
