"""The library's MCP server, for `/mcp` and `/authed/mcp`."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import mcp_types as types
import msgspec
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.exceptions import MCPError
from starlette.requests import ClientDisconnect, Request
from starlette.routing import BaseRoute, Route
from starlette.types import Message, Receive, Scope, Send

from apostil.app.access.library import LibraryReader, count_request
from apostil.app.doors.http import address_of, services_of
from apostil.app.doors.mcp import discovery
from apostil.app.doors.mcp import library_resources as resources
from apostil.app.doors.mcp.serving import Endpoint, ToolResult, find_operation, mcp_tool, tool_server
from apostil.app.errors import Refusal, RefusalCode, refusing
from apostil.app.operations.library.tools import LibraryCall, operations
from apostil.app.operations.operation import Json, Notify

INSTRUCTIONS = (
    "This is the team's documentation. Search it with search_docs before you answer from memory, read whole "
    "pages with read_doc, and use query_docs_filesystem for exact words. Name the pages that you relied on."
)
_MAX_REQUEST_BYTES = 256 * 1024
Admit = Callable[[Request], Awaitable[LibraryReader]]


@dataclass(frozen=True)
class LibraryTools:
    """The toolbox of one reader."""

    library_call: LibraryCall

    async def tools(self) -> list[types.Tool]:
        try:
            return [mcp_tool(operation) for operation in (await operations(self.library_call)).values()]
        except Refusal as refusal:
            raise MCPError(types.INTERNAL_ERROR, str(refusal)) from None

    async def call(self, name: str, arguments: Json | None, notify: Notify) -> ToolResult:
        operation = find_operation(await operations(self.library_call), name)
        return await operation(self.library_call, operation.parse(arguments))


class LibraryEndpoint(Endpoint):
    """The library over HTTP.

    It counts a call against its tool's limit before the SDK sees it: that refusal is HTTP 429, and once the
    tool runs, the status has been sent.
    """

    def __init__(self, admit: Admit, security: TransportSecuritySettings) -> None:
        server = tool_server(
            INSTRUCTIONS,
            on_list_resources=resources.list_resources,
            on_read_resource=resources.read_resource,
            on_list_resource_templates=resources.list_templates,
            on_list_prompts=resources.list_prompts,
            on_get_prompt=resources.get_prompt,
            on_completion=resources.complete,
        )
        server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, _set_level)
        super().__init__(server, _already_admitted, security, _MAX_REQUEST_BYTES)
        self._reader_of = admit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        services, address = services_of(request), address_of(request)
        with refusing():
            await count_request(services, address)
            call = LibraryCall(services, await self._reader_of(request), address)
            try:
                body = await _body(request)
            except ClientDisconnect:
                return
            if name := _tool_called(body):
                await call.count(name)
        request.state.admitted = LibraryTools(replace(call, counted=name))
        unread = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        await super().__call__(scope, again, send)


def endpoint(admit: Admit, security: TransportSecuritySettings) -> Endpoint:
    """Returns an endpoint for the readers whom `admit` lets in before any of the body is read."""
    return LibraryEndpoint(admit, security)


def routes(security: TransportSecuritySettings) -> list[BaseRoute]:
    return [Route(discovery.PUBLIC, endpoint(_anyone, security)), *discovery.routes]


async def _anyone(request: Request) -> LibraryReader:
    return discovery.ANONYMOUS


async def _already_admitted(request: Request) -> object:
    return request.state.admitted


async def _set_level(context: object, request: object) -> types.EmptyResult:
    """Accepts the log level that older clients set as they connect. The library sends no log messages."""
    return types.EmptyResult()


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_REQUEST_BYTES:
            raise Refusal(
                RefusalCode.TOO_LARGE, f"A request to the library is at most {_MAX_REQUEST_BYTES >> 10} KB."
            )
    return bytes(body)


def _tool_called(body: bytes) -> str | None:
    """Returns the name of the tool that the body calls, or None if it cannot tell.

    A tool that runs without having been counted here counts the call itself.
    """
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        message = msgspec.json.decode(body)
        if message["method"] == "tools/call":
            return str(message["params"]["name"])
    return None
