"""The addresses of the OAuth door."""

from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from apostil.app.doors.http import refused
from apostil.app.doors.mcp import library
from apostil.app.doors.oauth import bearers, consent, endpoints, metadata
from apostil.app.errors import Refusal

_MAX_BODY_BYTES = 8 * 1024
_DOCUMENTS = {
    "oauth-protected-resource": metadata.protected_resource,
    "oauth-authorization-server": metadata.authorization_server,
    "openid-configuration": metadata.authorization_server,
}


def oauth_routes(security: TransportSecuritySettings) -> list[BaseRoute]:
    documents = [
        _for_any_origin("GET", path, document)
        for name, document in _DOCUMENTS.items()
        for path in metadata.well_known(name)
    ]
    return [
        Route(
            metadata.RESOURCE,
            library.endpoint(bearers.admit, security),
            middleware=[Middleware(_with_challenge)],
        ),
        consent.route,
        _for_any_origin("POST", metadata.REGISTER, endpoints.register),
        _for_any_origin("POST", metadata.TOKEN, endpoints.token),
        _for_any_origin("POST", metadata.REVOKE, endpoints.revoke),
        *documents,
    ]


def _for_any_origin(method: str, path: str, endpoint: endpoints.Handler) -> Route:
    """Returns a route that clients in a browser may call. None of these endpoints reads a cookie."""
    cors = Middleware(CORSMiddleware, allow_origins=["*"], allow_methods=[method], allow_headers=["*"])
    return Route(
        path, endpoint, methods=[method, "OPTIONS"], middleware=[cors], max_body_size=_MAX_BODY_BYTES
    )


def _with_challenge(app: ASGIApp) -> ASGIApp:
    """Wraps the app so that its 401 tells the client where to sign in."""

    async def challenge(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except Refusal as refusal:
            response = refused(refusal)
            if refusal.status == 401:
                response.headers["WWW-Authenticate"] = metadata.challenge(Request(scope))
            await response(scope, receive, send)

    return challenge
