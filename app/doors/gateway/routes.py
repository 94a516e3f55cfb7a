"""The gateway's two doors over HTTP: MCP, and plain JSON."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

import mcp_types as types
import msgspec
from mcp.server.transport_security import (
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from apostil.app.access import callers
from apostil.app.access.rate import GatewaySession
from apostil.app.doors.gateway.catalogue import Catalogue
from apostil.app.doors.gateway.mcp_server import gateway_server
from apostil.app.doors.gateway.mounts import MountedServer, configured, running
from apostil.app.doors.gateway.tools import ToolList
from apostil.app.doors.http import (
    address_of,
    base_url_of,
    bearer_of,
    body_of,
    hosts,
    json_bodies,
    json_response,
    resources,
    services_of,
)
from apostil.app.doors.mcp.serving import MAX_REQUEST_BYTES, Endpoint, ToolResult
from apostil.app.errors import Refusal, RefusalCode, refusing
from apostil.app.operations.operation import Channel, Json, ignore_progress
from apostil.app.services import Services
from apostil.storage.accounts.oauth import is_access_token

_MAX_ANONYMOUS_BYTES = 256 * 1024


class McpDoor(Endpoint):
    """The gateway over MCP. The mounted servers stay connected for as long as it runs."""

    def __init__(self, mounts: Sequence[MountedServer], security: TransportSecuritySettings) -> None:
        super().__init__(gateway_server(), partial(_admit, mounts, "mcp"), security)
        self._mounts = mounts

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with running(self._mounts), super().running():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if bearer_of(Request(scope)) is None:
            await RequestBodyLimitMiddleware(super().__call__, _MAX_ANONYMOUS_BYTES)(scope, receive, send)
        else:
            await super().__call__(scope, receive, send)


class JsonDoor:
    """The gateway as plain JSON: `GET /tools` and `POST /tool/<id>`."""

    def __init__(self, mounts: Sequence[MountedServer], security: TransportSecuritySettings) -> None:
        self._mounts, self._security = mounts, TransportSecurityMiddleware(security)

    async def tools(self, request: Request) -> Response:
        with refusing():
            catalogue = await self._admit(request)
            return json_response(ToolList([tool.full() for tool in await catalogue.all()]))

    async def call(self, request: Request) -> Response:
        with refusing():
            catalogue = await self._admit(request)
            tool = await catalogue.find(request.path_params["id"])
            max_bytes = MAX_REQUEST_BYTES if catalogue.caller else _MAX_ANONYMOUS_BYTES
            counted = Request(request.scope, json_bodies.limited(request, request.receive, max_bytes))
            arguments = json_bodies.with_files(request, _arguments(await body_of(counted, max_bytes)))
            return json_response(_plain(await catalogue.run(tool, arguments, ignore_progress)))

    async def _admit(self, request: Request) -> Catalogue:
        if await self._security.validate_request(request):
            raise Refusal(RefusalCode.FORBIDDEN, hosts.FOREIGN)
        return await _admit(self._mounts, "json", request)


def gateway_routes(services: Services, security: TransportSecuritySettings) -> list[BaseRoute]:
    mounted = configured(services.settings)
    over_mcp, plain = McpDoor(mounted, security), JsonDoor(mounted, security)
    return [
        Route(resources.GATEWAY, over_mcp),
        Route(resources.AUTHED_GATEWAY, over_mcp),
        Route("/tools", plain.tools),
        Route("/tool/{id:path}", plain.call, methods=["POST"]),
    ]


async def _admit(mounts: Sequence[MountedServer], channel: Channel, request: Request) -> Catalogue:
    """Returns the catalogue of the key or token. Only a request with no Authorization header is anonymous."""
    services, secret, address = services_of(request), bearer_of(request), address_of(request)
    if is_access_token(secret):
        caller = await resources.editor_of(request)
    elif secret is not None or request.scope["path"] == resources.AUTHED_GATEWAY:
        caller = await callers.of_key(services.store, secret, address)
    else:
        caller = None
    request.state.org = caller.org.name if caller else ""
    session = GatewaySession(caller.id if caller else address)
    return Catalogue(services, mounts, caller, session, channel, base_url_of(request), address)


def _arguments(body: bytes) -> Json | None:
    try:
        return msgspec.json.decode(body or b"null", type=Json | None)
    except (ValueError, RecursionError):
        raise Refusal(
            RefusalCode.INVALID_ARGUMENTS, "The body is not a JSON object. Send the arguments as one."
        ) from None


def _plain(result: ToolResult) -> object:
    """Returns a mounted server's result without its MCP envelope where it can, and any other as it is."""
    if not isinstance(result, types.CallToolResult):
        return result
    if result.structured_content is None or result.is_error:
        wanted = {"content", "structured_content", "is_error"}
        return result.model_dump(mode="json", by_alias=True, exclude_none=True, include=wanted)
    return result.structured_content
