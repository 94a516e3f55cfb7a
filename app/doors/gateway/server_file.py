"""The file of MCP servers to mount, and how each is reached."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from subprocess import DEVNULL
from typing import Literal, Self, TextIO, cast

import httpx2
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, HttpUrl, ValidationError, model_validator

from apostil.app.doors.gateway import child_watchdog
from apostil.app.doors.mcp.serving import MAX_REQUEST_BYTES
from apostil.app.errors import Refusal, RefusalCode
from apostil.pipelines.definition import mistakes_in

_RESERVED = ("meta", "docs")
_MAX_DOMAIN_LENGTH = 48  # as for a pipeline's id


class ServerEntry(BaseModel):
    """One server in the file. Clients keep fields of their own there, so unknown ones are passed over."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: str | None = Field(None, min_length=1)
    args: list[str] = []
    env: dict[str, str] = Field({}, repr=False)
    cwd: str | None = None
    url: HttpUrl | None = Field(None, repr=False)
    headers: dict[str, str] = Field({}, repr=False)
    disabled: bool = False
    timeout_seconds: float = Field(45, gt=0)  # clients give up on a call that is silent for a minute

    @model_validator(mode="after")
    def _is_reached_one_way(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give either a command or a url")
        if self.type and (self.type == "stdio") != (self.url is None):
            raise ValueError(f"the type {self.type} needs a {'url' if self.command else 'command'}")
        return self

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Client]:
        async with AsyncExitStack() as stack:
            if self.command:
                # Its standard error is dropped, since it may hold a caller's text.
                transport = stdio_client(self._process(self.command), cast(TextIO, DEVNULL))
            elif self.type == "sse":
                http = await asyncio.to_thread(self._http)
                transport = sse_client(
                    str(self.url),
                    httpx_client_factory=lambda headers=None, timeout=None, auth=None: http,
                    max_sse_event_size=MAX_REQUEST_BYTES,
                )
            else:
                transport = streamable_http_client(
                    str(self.url),
                    http_client=await stack.enter_async_context(await asyncio.to_thread(self._http)),
                    max_sse_event_size=MAX_REQUEST_BYTES,
                    keep_open_on_network_error=True,
                )
            yield await stack.enter_async_context(Client(transport, validate_tool_results=False, cache=None))

    def _process(self, command: str) -> StdioServerParameters:
        """Returns how to start the command under its watchdog.

        Of our environment the SDK passes on only HOME, LOGNAME, PATH, SHELL, TERM and USER.
        """
        program = Path(self.cwd or "", command).absolute() if os.sep in command else command
        if shutil.which(program, path=self.env.get("PATH")) is None:
            raise FileNotFoundError(command)
        watched = ["-IS", child_watchdog.__file__, str(os.getpid()), command, *self.args]
        return StdioServerParameters(command=sys.executable, args=watched, env=self.env, cwd=self.cwd)

    def _http(self) -> httpx2.AsyncClient:
        """Returns a client that sends the entry's headers. It blocks while it loads certificates."""
        timeout = httpx2.Timeout(None, connect=5)  # each request is timed as a whole
        return httpx2.AsyncClient(headers=self.headers, timeout=timeout, trust_env=False)


class _ServerFile(BaseModel):
    servers: dict[str, ServerEntry] = Field(validation_alias=AliasChoices("mcpServers", "servers"))


def read(path: Path | None) -> dict[str, ServerEntry]:
    """Returns the servers that are not disabled, by the domain of their tools."""
    if path is None:
        return {}
    try:
        named = _ServerFile.model_validate_json(path.read_text("utf-8-sig", "replace")).servers
    except OSError as error:
        raise _mistake(path, f"it cannot be read ({error.strerror})") from None
    except ValidationError as error:
        found = (f"{field}: {wrong}" if field else wrong for field, wrong in mistakes_in(error))
        raise _mistake(path, "; ".join(found)) from None
    servers: dict[str, ServerEntry] = {}
    for name, server in named.items():
        if server.disabled:
            continue
        domain = re.sub("[^a-zA-Z0-9_-]+", "-", name)
        if domain in _RESERVED or domain in servers:
            raise _mistake(path, f"the name {name!r} is taken")
        if not 0 < len(domain) <= _MAX_DOMAIN_LENGTH:
            raise _mistake(path, f"the name {name!r} must have 1 to {_MAX_DOMAIN_LENGTH} characters")
        servers[domain] = server
    return servers


def _mistake(path: Path, what: str) -> Refusal:
    return Refusal(
        RefusalCode.INVALID_ARGUMENTS, f"Correct {path}, which APOSTIL_GATEWAY_SERVERS names: {what}."
    )
