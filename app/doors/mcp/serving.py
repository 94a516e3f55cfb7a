"""Serves tools through the official SDK, in both protocol eras. A door says only who gets which tools."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Any, Protocol

import mcp_types as types
import msgspec
import structlog
from mcp.server.context import HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.exceptions import MCPError
from msgspec.structs import replace
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from apostil.app.doors.http import json_bodies
from apostil.app.errors import Refusal, RefusalCode, refusing
from apostil.app.operations.operation import (
    CallT,
    ImageResult,
    Json,
    Notify,
    Operation,
    OperationTable,
    Result,
)
from apostil.pipelines import limits

MAX_REQUEST_BYTES = (
    limits.FILE_BYTES * 3 // 2
)  # the largest file as base64 with line breaks, and some to spare
Context = ServerRequestContext[Any]
ToolResult = Result | types.CallToolResult  # the second comes from a mounted server
log = structlog.get_logger()


class Toolbox(Protocol):
    """The tools of one caller."""

    async def tools(self) -> Sequence[types.Tool]: ...

    async def call(self, name: str, arguments: Json | None, notify: Notify) -> ToolResult:
        """Runs a tool and returns its result, or raises a `Refusal`."""


def mcp_tool(operation: Operation[Any, Any, Result], name: str | None = None) -> types.Tool:
    """Returns the operation as `tools/list` gives it."""
    return types.Tool(
        name=name or operation.name,
        description=operation.description,
        input_schema=operation.schema,
        _meta=operation.meta,
        annotations=types.ToolAnnotations(
            read_only_hint=operation.read_only, destructive_hint=operation.destructive
        ),
    )


def find_operation(operations: OperationTable[CallT], name: str) -> Operation[CallT, Any, Result]:
    """Returns the operation of this name, or refuses and names those there are."""
    if name not in operations:
        raise Refusal(
            RefusalCode.INVALID_ARGUMENTS,
            f"There is no tool {name[:80]!r} here. Use one of {', '.join(operations)}.",
        )
    return operations[name]


def admitted(context: Context) -> Any:
    """Returns what the door's `admit` returned for this request."""
    assert context.request
    return context.request.state.admitted


def tool_server(
    instructions: str, toolbox: Callable[[Context], Toolbox] = admitted, **handlers: Any
) -> Server[Any]:
    """Returns a server for each request's toolbox. `handlers` are the SDK's further `on_…` arguments."""

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        try:
            with refusing():
                return types.ListToolsResult(tools=list(await toolbox(context).tools()))
        except Refusal as refusal:
            raise MCPError(types.INTERNAL_ERROR, str(refusal)) from None

    async def call_tool(context: Context, request: types.CallToolRequestParams) -> HandlerResult:
        async def notify(progress: float, message: str) -> None:
            await context.session.report_progress(progress, message=message)

        try:
            with refusing():
                arguments = json_bodies.with_files(context.request, request.arguments)
                result = await toolbox(context).call(request.name, arguments, notify)
        except Refusal as refusal:
            return _refused(refusal)
        except Exception:
            log.exception("a tool failed")
            return _refused(
                Refusal(RefusalCode.UNAVAILABLE, "The server met a fault of its own, which it has logged.")
            )
        return result if isinstance(result, types.CallToolResult) else encode_result(result)

    server: Server[Any] = Server(
        "apostil",
        version=version("apostil"),
        instructions=instructions,
        get_tool_input_schema=lambda name: None,  # no argument of ours is mirrored in a header
        on_list_tools=list_tools,
        **handlers,
    )
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    server.middleware.clear()  # the SDK's tracing, which costs every call and has nowhere to go
    return server


def encode_result(result: Result) -> Json:
    """Returns a `CallToolResult` in its wire form, which saves the SDK one walk through the whole result."""
    images = []
    if isinstance(result, ImageResult):
        images, result = msgspec.to_builtins(result.content), replace(result, content=msgspec.UNSET)
    return {
        "content": [*images, {"type": "text", "text": msgspec.json.encode(result).decode()}],
        "structuredContent": msgspec.to_builtins(result),
        "isError": False,
        "resultType": "complete",
    }


def _refused(refusal: Refusal) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=str(refusal))], is_error=True)


class Endpoint:
    """An MCP server over HTTP. `admit` raises a `Refusal` before any of the body is read."""

    def __init__(
        self,
        server: Server[Any],
        admit: Callable[[Request], Awaitable[object]],
        security: TransportSecuritySettings,
        max_request_bytes: int = MAX_REQUEST_BYTES,
    ) -> None:
        self._admit, self._max_bytes = admit, max_request_bytes
        self._manager = StreamableHTTPSessionManager(
            server, stateless=True, security_settings=security, max_request_body_size=max_request_bytes
        )

    def running(self) -> AbstractAsyncContextManager[None]:
        """Returns the context in which the endpoint can take requests."""
        return self._manager.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        with refusing():
            request.state.admitted = await self._admit(request)
        await self._manager.handle_request(
            scope, json_bodies.limited(request, receive, self._max_bytes), send
        )
