"""All that one caller may use, and what calling it costs. Each of the gateway's doors is a view of this."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import mcp_types as types

from apostil.app.access.callers import Caller
from apostil.app.access.library import LibraryReader, reader_for
from apostil.app.access.pipelines import obstacles, usable_pipelines
from apostil.app.access.rate import GatewaySession, charging
from apostil.app.doors.gateway import meta
from apostil.app.doors.gateway.mounts import MountedServer
from apostil.app.doors.gateway.tools import GatewayTool, is_in_domain, mcp_name
from apostil.app.doors.mcp import serving
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import table
from apostil.app.operations.library import tools as library
from apostil.app.operations.operation import (
    CallT,
    Channel,
    Json,
    Notify,
    Operation,
    OperationTable,
    PipelineCall,
    Result,
)
from apostil.app.services import Services
from apostil.pipelines.definition import Definition
from apostil.storage.accounts.organisations import DEFAULT
from apostil.workers.job_request import stored_definition

_NEEDS_KEY = "needs a key. Send one as `Authorization: Bearer apo_…`."
_NOT_ASSIGNED = (
    "belongs to a pipeline that is inactive, not exposed, or not assigned to you. "
    "See `apostil pipelines list` and `apostil keys list`."
)


@dataclass(frozen=True)
class Catalogue:
    """The tools of one caller: the gateway's own, the library's, the pipelines' and the mounted servers'."""

    services: Services
    mounts: Sequence[MountedServer]
    caller: Caller | None  # none without a key
    session: GatewaySession
    channel: Channel
    base_url: str
    address: str = ""
    local: bool = False

    async def all(self) -> list[GatewayTool]:
        """Returns the tools by id. A mounted one gives way to an earlier one of its name, as in `find`."""
        tools = self._meta() + await self._library()
        if self.caller:
            for pipeline in await usable_pipelines(self.services.store, self.caller):
                tools += self._pipeline(self.caller, pipeline)
            for mount in self.mounts:
                tools += await mount.listed()
        return sorted({tool.name: tool for tool in reversed(tools)}.values(), key=attrgetter("id"))

    async def find(self, name: str) -> GatewayTool:
        """Returns a tool by either spelling of its name, or refuses.

        It asks only the source that the name points to, so no other can delay it.
        """
        if tool := await self._own(name) or await self._mounted(name):
            return tool
        raise Refusal(
            RefusalCode.UNKNOWN_TOOL, f"There is no tool {name[:80]!r}. meta.tools lists those there are."
        )

    async def run(self, tool: GatewayTool, arguments: Json | None, notify: Notify) -> serving.ToolResult:
        """Checks the arguments, charges the session and runs the tool."""
        given = tool.parse(arguments or {})
        async with charging(self.services, self.session, tool.weight):
            return await tool.run(given, notify)

    async def tools(self) -> list[types.Tool]:
        return sorted((tool.listed for tool in await self.all()), key=attrgetter("name"))

    async def call(self, name: str, arguments: Json | None, notify: Notify) -> serving.ToolResult:
        return await self.run(await self.find(name), arguments, notify)

    @property
    def _org(self) -> str:
        return self.caller.org.name if self.caller else DEFAULT

    async def _own(self, name: str) -> GatewayTool | None:
        domain = re.split("[._]", name, maxsplit=1)[0]
        if domain == "meta":
            return _named(self._meta(), name)
        if domain == "docs" and (tool := _named(await self._library(), name)):
            return tool
        if (stored := await self.services.store.pipelines.get(self._org, domain)) is None:
            return None
        pipeline = stored_definition(stored)
        if self.caller and not obstacles(self.caller, pipeline):
            return _named(self._pipeline(self.caller, pipeline), name)
        if name[len(domain) + 1 :] in table.operations(pipeline):
            raise self._forbidden(name)
        return None

    async def _mounted(self, name: str) -> GatewayTool | None:
        mounts = [mount for mount in self.mounts if is_in_domain(mount.domain, name)]
        if mounts and self.caller is None:
            raise self._forbidden(name)
        if tool := _named((tool for mount in mounts for tool in mount.tools), name):
            return tool
        if mounts:  # its tools may be unknown only because it has not answered yet
            likeliest = max(mounts, key=lambda mount: len(mount.domain))
            await likeliest.connected()
            return _named(likeliest.tools, name)
        return None

    def _forbidden(self, name: str) -> Refusal:
        return Refusal(RefusalCode.FORBIDDEN, f"{name[:80]!r} {_NOT_ASSIGNED if self.caller else _NEEDS_KEY}")

    def _meta(self) -> list[GatewayTool]:
        return _tools("meta", meta.OPERATIONS, lambda notify: self)

    async def _library(self) -> list[GatewayTool]:
        reader = (
            await reader_for(self.services.store, self.caller)
            if self.caller
            else LibraryReader(DEFAULT, False)
        )
        call = library.LibraryCall(self.services, reader, self.address)
        return _tools("docs", await library.operations(call), lambda notify: call)

    def _pipeline(self, caller: Caller, pipeline: Definition) -> list[GatewayTool]:
        calling = partial(PipelineCall, self.services, caller, pipeline, self.channel, self.base_url)
        tools = _tools(pipeline.id, table.operations(pipeline, local=self.local), calling)
        if self.local and not self.services.settings.gateway_limits_given:  # the user's own machine
            return [replace(tool, weight=0) for tool in tools]
        return tools


def _tools(
    domain: str, operations: OperationTable[CallT], calling: Callable[[Notify], CallT]
) -> list[GatewayTool]:
    """Returns the operations as tools of the domain. `calling` makes the call that each is run with."""

    def tool(operation: Operation[CallT, Any, Result]) -> GatewayTool:
        id_ = f"{domain}.{operation.name}"
        return GatewayTool(
            id_,
            serving.mcp_tool(operation, mcp_name(id_)),
            operation.weight,
            operation.parse,
            lambda given, notify: operation(calling(notify), given),
        )

    return [tool(operation) for operation in operations.values()]


def _named(tools: Iterable[GatewayTool], name: str) -> GatewayTool | None:
    return next((tool for tool in tools if name in (tool.id, tool.name)), None)
