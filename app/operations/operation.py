"""An operation: an async function, typed in and out, from which every door makes its tool."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Literal, TypeVar

import msgspec
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from apostil.app.access.callers import Caller
from apostil.app.errors import invalid, refusing
from apostil.app.services import Services
from apostil.pipelines.definition import Definition, mistakes_in
from apostil.storage.accounts.usage import Account
from apostil.storage.store import Store

Json = dict[str, Any]  # an object whose shape is not ours: a call's arguments before parsing, or a schema
Channel = Literal["mcp", "json", "console"]
Notify = Callable[[float, str], Awaitable[None]]  # progress, which only grows, and what is happening
_MAX_MISTAKES_READ = 20_000  # pydantic lists all or none, at a kilobyte each


async def ignore_progress(progress: float, message: str) -> None:
    """Does nothing: the `Notify` of a door that cannot pass progress on."""


# The base of what an operation takes. A docstring here, or on a subclass, would go into a tool's schema.
class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Result(msgspec.Struct, omit_defaults=True):
    """The base of what an operation returns. Doors encode its fields in order.

    A field that has a default is left out while it holds that default.
    """


class Image(msgspec.Struct, tag="image"):
    """A picture, which encodes as MCP's image content."""

    data: bytes
    media_type: str = msgspec.field(name="mimeType")


class ImageResult(Result):
    """The base of a result with pictures. MCP doors send them beside its JSON, and not in it."""

    content: list[Image] | msgspec.UnsetType


CallT = TypeVar("CallT", contravariant=True)
ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)
ResultT = TypeVar("ResultT", bound=Result, covariant=True)


def parse(arguments: type[ArgumentsT], given: object) -> ArgumentsT:
    """Returns `given` as these arguments, or refuses it and names each wrong field."""
    try:
        return arguments.model_validate(given)
    except ValidationError as error:
        if (count := error.error_count()) > _MAX_MISTAKES_READ:
            raise invalid(
                ("arguments", f"have {count:,} unknown or wrong fields; see the tool's schema")
            ) from None
        raise invalid(*mistakes_in(error)) from None


@dataclass(frozen=True)
class PipelineCall:
    """One call to a pipeline, by a caller who may use it."""

    services: Services
    caller: Caller
    pipeline: Definition
    channel: Channel
    base_url: str  # where the caller reaches this server, for links
    notify: Notify = ignore_progress

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def account(self) -> Account:
        return Account(self.caller.org.name, self.caller.id, self.pipeline.id, self.channel)


@dataclass(frozen=True)
class Operation(Generic[CallT, ArgumentsT, ResultT]):
    """A function that callers see as a tool. Its call says who is asking, and of what."""

    name: str
    description: str
    arguments: type[ArgumentsT]
    run: Callable[[CallT, ArgumentsT], Awaitable[ResultT]]
    weight: int = 2  # against the gateway's rate and budget
    read_only: bool = False
    destructive: bool = False  # it ends or removes something for good
    unlisted: frozenset[str] = frozenset()  # arguments that are of no use here, so its schema leaves them out
    meta: Json | None = None  # its `_meta` in an MCP listing

    @property
    def schema(self) -> Json:
        return _schema(self.arguments, self.unlisted)

    def parse(self, given: object) -> ArgumentsT:
        return parse(self.arguments, {} if given is None else given)

    async def __call__(self, call: CallT, arguments: ArgumentsT) -> ResultT:
        """Runs the operation. Whatever is not a bug is raised as a `Refusal`."""
        with refusing():
            return await self.run(call, arguments)


# Operations by name. Each takes arguments of its own type, which its own `parse` returns.
OperationTable = Mapping[str, Operation[CallT, Any, Result]]


def by_name(*operations: Operation[CallT, Any, Result]) -> OperationTable[CallT]:
    return {operation.name: operation for operation in operations}


class _CompactSchema(GenerateJsonSchema):
    """Leaves out the titles, lengths and nulls that cost tokens and tell a model next to nothing."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return {k: v for k, v in super().str_schema(schema).items() if k not in {"minLength", "maxLength"}}

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        generated = super().default_schema(schema)
        if generated.get("default") in (None, [], ""):
            generated.pop("default", None)
        return generated


@cache
def _schema(arguments: type[Arguments], unlisted: frozenset[str]) -> Json:
    schema = arguments.model_json_schema(schema_generator=_CompactSchema)
    definitions = schema.pop("$defs", {})
    for name in unlisted:
        del schema["properties"][name]

    def inlined(node: Any) -> Any:
        """Replaces references with what they point to, since some clients do not follow them."""
        if isinstance(node, list):
            return [inlined(item) for item in node]
        if not isinstance(node, dict):
            return node
        node = definitions.get(node.get("$ref", "").rpartition("/")[2], {}) | node
        return {
            k: inlined(v)
            for k, v in node.items()
            if k != "$ref" and not (k == "title" and isinstance(v, str))
        }

    plain: Json = inlined(schema)
    return plain
