"""Discovery in two steps: a line for each tool, then the schemas of the few that are wanted."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from apostil.app.operations.operation import Arguments, Json, Operation

if TYPE_CHECKING:
    from apostil.app.doors.gateway.catalogue import Catalogue

_TOOLS = "Lists every tool that you may use, with a summary and its weight. Then call meta_schemas for some."
_SCHEMAS = "Gives the input schemas of the tools that you name."


class Names(Arguments):
    names: list[Annotated[str, Field(max_length=300)]] = Field(
        max_length=1_000, description="Ids from meta_tools, such as docs.search_docs."
    )


async def _tools(catalogue: "Catalogue", given: Arguments) -> Json:
    return {"tools": [tool.brief() for tool in await catalogue.all()]}


async def _schemas(catalogue: "Catalogue", given: Names) -> Json:
    tools = [await catalogue.find(name) for name in dict.fromkeys(given.names)]
    return {"schemas": {tool.id: tool.schema for tool in tools}}


OPERATIONS = [
    Operation("tools", _TOOLS, Arguments, _tools, weight=1, read_only=True),
    Operation("schemas", _SCHEMAS, Names, _schemas, weight=1, read_only=True),
]
