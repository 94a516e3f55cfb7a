"""Discovery in two steps: a line for each tool, then the schemas of the few that are wanted."""

from typing import Annotated, Protocol

from pydantic import Field

from apostil.app.doors.gateway.tools import GatewayTool, ToolList
from apostil.app.operations.operation import Arguments, Json, Operation, Result, by_name

_TOOLS = "Lists every tool that you may use, with a summary and its weight. Then call meta_schemas for some."
_SCHEMAS = "Gives the input schemas of the tools that you name."


class SchemaArguments(Arguments):
    names: list[Annotated[str, Field(max_length=300)]] = Field(
        max_length=1_000, description="Ids from meta_tools, such as docs.search_docs."
    )


class Schemas(Result):
    schemas: dict[str, Json]  # by the tool's id


class ToolIndex(Protocol):
    """The tools that one caller may use."""

    async def all(self) -> list[GatewayTool]: ...

    async def find(self, name: str) -> GatewayTool: ...


async def _tools(index: ToolIndex, given: Arguments) -> ToolList:
    return ToolList([tool.brief() for tool in await index.all()])


async def _schemas(index: ToolIndex, given: SchemaArguments) -> Schemas:
    tools = [await index.find(name) for name in dict.fromkeys(given.names)]
    return Schemas({tool.id: tool.schema for tool in tools})


OPERATIONS = by_name(
    Operation("tools", _TOOLS, Arguments, _tools, weight=1, read_only=True),
    Operation("schemas", _SCHEMAS, SchemaArguments, _schemas, weight=1, read_only=True),
)
