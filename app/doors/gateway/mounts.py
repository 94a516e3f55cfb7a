"""Other MCP servers. Each is kept connected by a task of its own, so that none can hold up another."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import islice

import anyio
import jsonschema_rs
import mcp_types as types
import structlog
from mcp import Client
from mcp.shared.exceptions import MCPError
from mcp_types.methods import serialize_server_result
from mcp_types.version import LATEST_HANDSHAKE_VERSION

from apostil.app.doors.gateway import server_file
from apostil.app.doors.gateway.tools import GatewayTool, mcp_name
from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations.operation import Json, Notify
from apostil.app.settings import Settings
from apostil.storage.jobs.events import until

# All in seconds.
_LIST_WAIT_SECONDS = 4  # from the start, once, for servers that have not answered yet
_CALL_WAIT_SECONDS = 10  # for a server that is being connected
_MAX_START_SECONDS = 120  # npx and uvx may have to download it
_CHECK_SECONDS = 15
_RECONNECT_SECONDS = 0.5  # between attempts to connect

_WEIGHT = 2
_MAX_MISTAKE_LENGTH = 500
_CLIENT_LOGGERS = ("mcp.client", "client")  # they quote the messages that they cannot parse
OnChange = Callable[[], Awaitable[None]]
log = structlog.get_logger()


class MountedServer:
    """Another MCP server, whose tools the gateway offers under one domain."""

    def __init__(self, domain: str, server: server_file.ServerEntry) -> None:
        self.domain, self._server = domain, server
        self.tools: list[GatewayTool] = []  # as last heard; they stay while the server is down
        self._client: Client | None = None
        self._check_wanted = asyncio.Event()  # asks for a check, or a new connection, now
        self._checked = asyncio.Event()  # clear until that is done
        self._list_waits_until = 0.0
        self._was_listed = False

    async def listed(self) -> list[GatewayTool]:
        """Returns its tools as last heard. Just after the start, it waits a little for the first list."""
        if not self.tools:
            await self._wait_for_check(self._list_waits_until - anyio.current_time())
        self._was_listed = True
        return self.tools

    async def connected(self) -> Client:
        """Returns its client, once any check under way is done, or refuses if it cannot be reached."""
        if self._client is None:
            self._ask_for_check()
        await self._wait_for_check(min(_CALL_WAIT_SECONDS, self._server.timeout_seconds))
        if self._client is None:
            raise self._unavailable("cannot be reached")
        return self._client

    async def keep_connected(self, on_change: OnChange | None) -> None:
        """Connects, and connects again whenever the server is lost, until it is cancelled."""
        self._list_waits_until = anyio.current_time() + _LIST_WAIT_SECONDS
        was_down = False
        while True:
            try:
                await self._hold_connection(on_change)
            except Exception as error:
                if self._client or not was_down:
                    log.warning("a mounted server is down", server=self.domain, cause=_error_name(error))
            lost, was_down, self._client = self._client is not None, True, None
            if not lost:
                self._checked.set()
                self._check_wanted.clear()
            await asyncio.sleep(_RECONNECT_SECONDS)
            await until(self._check_wanted, 0 if lost else _CHECK_SECONDS)

    async def _hold_connection(self, on_change: OnChange | None) -> None:
        """Lists the tools from time to time, which also shows that the server still answers."""
        with anyio.fail_after(_MAX_START_SECONDS) as limit:
            async with self._server.connection() as client:
                while True:
                    listed, old = await _all_tools(client), self.tools
                    self.tools, self._client = [self._tool(tool) for tool in listed], client
                    self._checked.set()
                    changed = [tool.listed for tool in self.tools] != [tool.listed for tool in old]
                    if changed and self._was_listed and on_change:
                        await on_change()
                    # A server that does one thing at a time answers the next check after the call under way.
                    limit.deadline = anyio.current_time() + 2 * _CHECK_SECONDS + self._server.timeout_seconds
                    await until(self._check_wanted, _CHECK_SECONDS)

    def _tool(self, theirs: types.Tool) -> GatewayTool:
        id_ = f"{self.domain}.{theirs.name}"
        listed = types.Tool(
            name=mcp_name(id_),
            title=theirs.title,
            description=theirs.description,
            input_schema=theirs.input_schema,
            annotations=theirs.annotations,
        )
        parse = partial(_validate, theirs.input_schema)
        return GatewayTool(id_, listed, _WEIGHT, parse, partial(self._call, theirs.name))

    async def _call(self, name: str, arguments: Json, notify: Notify) -> types.CallToolResult:
        async def pass_on(progress: float, total: float | None, message: str | None) -> None:
            await notify(progress, message or "")

        client, seconds = await self.connected(), self._server.timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                result = await client.call_tool(name, arguments, progress_callback=pass_on)
        except TimeoutError:
            raise self._unavailable(f"did not answer within {seconds:g} s") from None
        except Exception as error:
            if isinstance(error, MCPError) and error.code == types.INVALID_PARAMS:
                raise invalid(("", error.message[:_MAX_MISTAKE_LENGTH])) from None
            self._ask_for_check()
            raise self._unavailable(f"failed during the call ({_error_name(error)})") from None
        # The protocol's earlier revisions allow only an object here.
        structured = result.structured_content if isinstance(result.structured_content, dict) else None
        return types.CallToolResult(
            content=result.content, structured_content=structured, is_error=result.is_error
        )

    def _ask_for_check(self) -> None:
        self._checked.clear()
        self._check_wanted.set()

    async def _wait_for_check(self, seconds: float) -> None:
        if not self._checked.is_set():
            with anyio.move_on_after(seconds):
                await self._checked.wait()

    def _unavailable(self, cause: str) -> Refusal:
        return Refusal(
            RefusalCode.UPSTREAM_UNAVAILABLE, f"The server {self.domain} {cause}. Try again later."
        )


def configured(settings: Settings) -> list[MountedServer]:
    """Returns the servers that `APOSTIL_GATEWAY_SERVERS` names, not yet connected."""
    return [
        MountedServer(domain, server) for domain, server in server_file.read(settings.gateway_servers).items()
    ]


@asynccontextmanager
async def running(mounts: Sequence[MountedServer], on_change: OnChange | None = None) -> AsyncIterator[None]:
    """Keeps the servers connected for as long as the context lasts.

    `on_change` is called when a list that a caller was given has gone out of date.
    """
    for name in _CLIENT_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL)
    # No task group: that would wrap a refusal which passes through here.
    scopes = [anyio.CancelScope() for _ in mounts]

    async def keep_connected(mount: MountedServer, scope: anyio.CancelScope) -> None:
        with scope:  # the SDK shields a server's shutdown from this, but not from a task's `cancel`
            await mount.keep_connected(on_change)

    keeping = asyncio.gather(*map(keep_connected, mounts, scopes))
    try:
        yield
    finally:
        for scope in scopes:
            scope.cancel()
        await keeping


async def _all_tools(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    while True:
        page = await client.list_tools(cursor=cursor)
        tools += [tool for tool in page.tools if _fits_every_revision(tool)]
        if not (cursor := page.next_cursor):
            return tools


def _fits_every_revision(tool: types.Tool) -> bool:
    """Returns whether every revision of the protocol allows the schema, which else fails a whole list."""
    page = {"tools": [{"name": tool.name, "inputSchema": tool.input_schema}]}
    with suppress(ValueError):
        serialize_server_result("tools/list", LATEST_HANDSHAKE_VERSION, page)
        return True
    return False


def _validate(schema: Json, arguments: Json) -> Json:
    """Returns the arguments, or refuses those that break the schema.

    Where a schema cannot be checked here, safely and with nothing fetched, its own server does it.
    """
    mistakes = []
    with suppress(ValueError, jsonschema_rs.ReferencingError):
        validator = jsonschema_rs.validator_for(
            schema,
            validate_formats=False,
            offline=True,
            mask="the value",
            pattern_options=jsonschema_rs.RegexOptions(),
        )
        mistakes = [
            (".".join(map(str, error.instance_path)), error.message[:_MAX_MISTAKE_LENGTH])
            for error in islice(validator.iter_errors(arguments), 10)
        ]
    if mistakes:
        raise invalid(*mistakes)
    return arguments


def _error_name(error: BaseException) -> str:
    """Returns the name of the error's type. Its message may hold a token or a caller's text."""
    if isinstance(error, BaseExceptionGroup):
        return _error_name(error.exceptions[0])
    return (
        _error_name(error.__cause__)
        if isinstance(error, MCPError) and error.__cause__
        else type(error).__name__
    )
