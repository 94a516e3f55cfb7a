"""An operation: one async function with typed arguments, from which every door makes its tool."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from apostil.app.access.callers import Caller
from apostil.app.errors import invalid, refusing
from apostil.app.services import Services
from apostil.pipelines.definition import Definition, mistakes_in
from apostil.storage.accounts.usage import Account
from apostil.storage.store import Store

Json = dict[str, Any]
Channel = Literal["mcp", "json", "console"]
Notify = Callable[[float, str], Awaitable[None]]  # progress, which only grows, and what is happening
# A result is under 20,000 tokens, and text full of numbers and markup has one for every 1.6 bytes or so.
MAX_RESULT_BYTES = 30_000
_MAX_MISTAKES_READ = 20_000  # pydantic lists all or none, at a kilobyte each


async def ignore_progress(progress: float, message: str) -> None:
    """The `Notify` of a door that cannot pass progress on."""


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


Parsed = TypeVar("Parsed", bound=Arguments)


def parse(arguments: type[Parsed], given: object) -> Parsed:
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
class Operation:
    name: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Any, Any], Awaitable[Json]]  # (the call, its arguments)
    weight: int = 2  # against the gateway's rate and budget
    read_only: bool = False
    destructive: bool = False  # it ends or removes something for good

    @property
    def schema(self) -> Json:
        return _schema(self.arguments)

    def parse(self, given: object) -> Arguments:
        return parse(self.arguments, {} if given is None else given)

    async def __call__(self, call: object, arguments: Arguments) -> Json:
        """Raises only `Refusal`."""
        with refusing():
            return await self.run(call, arguments)


class _Plain(GenerateJsonSchema):
    """Without the titles, null branches and null defaults that cost a model tokens and tell it nothing."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        generated = super().default_schema(schema)
        if generated.get("default") in (None, [], ""):
            generated.pop("default", None)
        return generated


@cache
def _schema(arguments: type[Arguments]) -> Json:
    schema = arguments.model_json_schema(schema_generator=_Plain)
    definitions = schema.pop("$defs", {})

    def inlined(node: Any) -> Any:
        """Some clients do not follow references."""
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
