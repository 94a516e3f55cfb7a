"""One pipeline, or the gateway, over standard input and output, with all that its jobs need."""

import asyncio
import gc
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any

import anyio
import mcp_types as types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from apostil.app.access import callers
from apostil.app.access.pipelines import usable_pipeline
from apostil.app.access.rate import process_session
from apostil.app.doors.console import drop, rendering
from apostil.app.doors.gateway import mounts
from apostil.app.doors.gateway.catalogue import Catalogue
from apostil.app.doors.gateway.mcp_server import gateway_server
from apostil.app.doors.http import files
from apostil.app.doors.http.application import create_application
from apostil.app.doors.mcp import pipeline
from apostil.app.doors.mcp.serving import Context, Toolbox, ToolResult, tool_server
from apostil.app.operations.operation import Json, Notify, PipelineCall
from apostil.app.runtime import logs, server
from apostil.app.runtime.background import background, stop_signal
from apostil.app.services import Services, open_services
from apostil.app.settings import Settings


@dataclass(frozen=True)
class _FreshToolbox:
    """A toolbox that is opened anew for each request, so that a change to a pipeline counts at once."""

    opened: Callable[[], Awaitable[Toolbox]]

    async def tools(self) -> Sequence[types.Tool]:
        return await (await self.opened()).tools()

    async def call(self, name: str, arguments: Json | None, notify: Notify) -> ToolResult:
        return await (await self.opened()).call(name, arguments, notify)


class _ToolChanges:
    """Tells the client that the tools have changed, as when a mounted server was slow to start."""

    def __init__(self) -> None:
        self.bus = InMemorySubscriptionBus()
        self._session: ServerSession | None = None  # of a revision that has no subscriptions

    def note(self, context: Context) -> None:
        """Remembers the session of a client that cannot subscribe, so that it can be told directly."""
        if context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
            self._session = context.session

    async def announce(self) -> None:
        await self.bus.publish(ToolsListChanged())
        if self._session:
            await self._session.send_tool_list_changed()


class _StandardInput(anyio.AsyncFile[str]):
    """Standard input, read by a daemon thread: the SDK's own reader would keep a stopped process alive."""

    def __init__(self) -> None:
        super().__init__(os.fdopen(os.dup(0), encoding="utf-8", errors="replace"))
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()

    async def readline(self) -> str:
        return await self._lines.get()

    def end(self) -> None:
        self._lines.put_nowait("")

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError):
                for line in self.wrapped:
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            loop.call_soon_threadsafe(self.end)


async def serve(settings: Settings, org: str, pipeline_id: str | None, parsers: int) -> None:
    """Speaks MCP and runs the operator's jobs, until standard input ends or a signal says to stop."""
    logs.configure(settings.log_level)
    stop = stop_signal()
    async with open_services(settings) as services, AsyncExitStack() as stack:
        listener = stack.enter_context(server.listen("127.0.0.1", 0))
        base_url = server.own_url(listener)
        if pipeline_id is None:
            door = await _gateway(services, org, base_url, stack)
        else:
            door = await _pipeline(services, org, base_url, pipeline_id)
        gc.freeze()  # no collection, not even the last, need walk the imported modules
        lines = _StandardInput()
        # In a task, so that the client is answered while the parsers are still starting.
        working = asyncio.create_task(_work(services, parsers, stop, lines))
        try:
            routes = [*files.routes, *drop.routes, rendering.static_route]
            application = create_application(services, listener, routes, rendering.refusal_page)
            async with server.serving(services, listener, application):
                await _speak_mcp(door, lines)
        finally:
            stop.set()
            await working


async def _pipeline(services: Services, org: str, base_url: str, pipeline_id: str) -> Server[Any]:
    async def opened() -> Toolbox:
        caller = await callers.operator(services.store, org)
        definition = await usable_pipeline(services.store, caller, pipeline_id)
        return pipeline.PipelineTools(PipelineCall(services, caller, definition, "mcp", base_url), local=True)

    await opened()
    return tool_server(pipeline.INSTRUCTIONS, lambda context: _FreshToolbox(opened))


async def _gateway(services: Services, org: str, base_url: str, stack: AsyncExitStack) -> Server[Any]:
    mounted, changes = mounts.configured(services.settings), _ToolChanges()
    session = await stack.enter_async_context(process_session(services))

    async def opened() -> Toolbox:
        caller = await callers.operator(services.store, org)
        return Catalogue(services, mounted, caller, session, "mcp", base_url, local=True)

    def toolbox(context: Context) -> Toolbox:
        changes.note(context)
        return _FreshToolbox(opened)

    await opened()
    await stack.enter_async_context(mounts.running(mounted, changes.announce))
    return gateway_server(toolbox, on_subscriptions_listen=ListenHandler(changes.bus))


async def _work(services: Services, parsers: int, stop: asyncio.Event, lines: _StandardInput) -> None:
    async with AsyncExitStack() as stack:
        try:
            # A server on the same data folder may have another model, or none, and its jobs count on that.
            await stack.enter_async_context(background(services, parsers, callers.OPERATOR))
            await stop.wait()
        finally:
            lines.end()


async def _speak_mcp(door: Server[Any], lines: _StandardInput) -> None:
    changing = door.get_request_handler("subscriptions/listen") is not None
    options = door.create_initialization_options(NotificationOptions(tools_changed=changing))
    try:
        async with stdio_server(lines) as (reading, writing):
            await door.run(reading, writing, options)
    except* ConnectionError:
        pass  # the client has gone
