"""The addresses of the OAuth door."""

from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.routing import BaseRoute, Route

from apostil.app.access import tokens
from apostil.app.access.library import LibraryReader
from apostil.app.doors.http import address_of, resources, services_of
from apostil.app.doors.mcp import library
from apostil.app.doors.oauth import clients, consent, endpoints, metadata
from apostil.app.operations.admin.client_setup import PIPELINES

_DOCUMENTS = {
    "oauth-protected-resource": metadata.protected_resource,
    "oauth-authorization-server": metadata.authorization_server,
    "openid-configuration": metadata.authorization_server,
}


def oauth_routes(security: TransportSecuritySettings) -> list[BaseRoute]:
    documents = {
        path: document for name, document in _DOCUMENTS.items() for path in metadata.well_known(name)
    }
    for path in (f"{PIPELINES}/{{pipeline}}", resources.GATEWAY, resources.AUTHED_GATEWAY):
        documents[resources.METADATA + path] = metadata.protected_resource
    return [
        Route(resources.LIBRARY, library.endpoint(_admit_reader, security)),
        consent.route,
        _for_any_origin("POST", metadata.REGISTER, endpoints.register),
        _for_any_origin("POST", metadata.TOKEN, endpoints.token),
        _for_any_origin("POST", metadata.REVOKE, endpoints.revoke),
        *(_for_any_origin("GET", path, document) for path, document in documents.items()),
    ]


async def _admit_reader(request: Request) -> LibraryReader:
    """Returns the reader whom the request's token stands for, or refuses the request."""
    grant = await resources.grant_of(request)
    if reader := await tokens.reader_of(services_of(request).store, grant, address_of(request)):
        return reader
    raise resources.unauthorized(request)


def _for_any_origin(method: str, path: str, endpoint: endpoints.Handler) -> Route:
    """Returns a route that clients in a browser may call. None of these endpoints reads a cookie."""
    cors = Middleware(CORSMiddleware, allow_origins=["*"], allow_methods=[method], allow_headers=["*"])
    return Route(
        path,
        endpoint,
        methods=[method, "OPTIONS"],
        middleware=[cors],
        max_body_size=clients.MAX_METADATA_BYTES,
    )
