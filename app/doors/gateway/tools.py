"""A tool of the gateway, wherever it comes from, and its two spellings."""

import hashlib
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

import mcp_types as types
import msgspec

from apostil.app.doors.mcp.serving import ToolResult
from apostil.app.operations.operation import Json, Notify, Result

_MAX_NAME_LENGTH = 64
_MAX_SUMMARY_LENGTH = 160
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n\s*\n")


class ToolSummary(Result):
    """A tool in one line."""

    id: str
    domain: str
    summary: str
    weight: int


class ToolDescription(ToolSummary):
    """A tool as the JSON door lists it."""

    description: str
    input_schema: Json = msgspec.field(name="inputSchema")


class ToolList(Result):
    tools: Sequence[ToolSummary]


@dataclass(frozen=True)
class GatewayTool:
    """A tool that the gateway can list and run, whether it is ours or a mounted server's."""

    id: str  # domain.tool
    listed: types.Tool  # under the name domain_tool
    weight: int
    parse: Callable[[Json], Any]
    run: Callable[[Any, Notify], Awaitable[ToolResult]]  # takes what `parse` returned

    @property
    def name(self) -> str:
        return self.listed.name

    @property
    def schema(self) -> Json:
        return canonical_schema(self.listed.input_schema)

    def brief(self) -> ToolSummary:
        sentence = _SENTENCE_END.split((self.listed.description or "").strip(), 1)[0]
        summary = shorten(sentence, _MAX_SUMMARY_LENGTH, placeholder="…") or self.id
        return ToolSummary(self.id, self.id.partition(".")[0], summary, self.weight)

    def full(self) -> ToolDescription:
        brief = msgspec.structs.asdict(self.brief())
        return ToolDescription(**brief, description=self.listed.description or "", input_schema=self.schema)


def canonical_schema(schema: Json) -> Json:
    """Returns the schema in the one form in which every door gives it."""
    return {keyword: schema[keyword] for keyword in sorted(schema) if schema[keyword] is not None}


def mcp_name(tool_id: str) -> str:
    """Returns a name that every client accepts. A digest keeps apart the names that had to be changed."""
    name = tool_id.replace(".", "_", 1)
    if (plain := re.sub("[^a-zA-Z0-9_-]", "_", name)[:_MAX_NAME_LENGTH]) == name:
        return name
    return f"{plain[: _MAX_NAME_LENGTH - 7]}_{hashlib.sha256(tool_id.encode()).hexdigest()[:6]}"


def is_in_domain(domain: str, name: str) -> bool:
    """Returns whether a name, in either spelling, can be that of one of the domain's tools."""
    return name.startswith((f"{domain}.", f"{domain}_"))
