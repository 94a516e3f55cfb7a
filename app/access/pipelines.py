"""Whether a caller may use a pipeline, and if not, why. Every door, command and screen asks here."""

from enum import StrEnum, auto
from typing import Protocol

from apostil.app.access import callers
from apostil.app.access.callers import MCP_SCOPE, Caller
from apostil.app.errors import Refusal, RefusalCode
from apostil.pipelines.definition import Definition
from apostil.storage.store import Store
from apostil.workers.job_request import stored_definition


class Obstacle(StrEnum):
    """One reason why a pipeline cannot be used."""

    INACTIVE = auto()
    NOT_EXPOSED = auto()
    NO_SCOPE = auto()
    NOT_ASSIGNED = auto()
    NOT_AN_EDITOR = auto()


class KeyRights(Protocol):
    """What a key was given, whether it is the stored record or its line in a list."""

    @property
    def scopes(self) -> tuple[str, ...]: ...

    @property
    def pipelines(self) -> tuple[str, ...]: ...


def obstacles(caller: Caller, pipeline: Definition) -> list[Obstacle]:
    """Returns all that keeps the caller from a pipeline of their organisation: nothing if they may use it."""
    found = pipeline_obstacles(pipeline, in_console=caller.in_console)
    if caller.key:
        return found + key_obstacles(caller.key, pipeline)
    return found if caller.has("editor") else [*found, Obstacle.NOT_AN_EDITOR]


def pipeline_obstacles(pipeline: Definition, *, in_console: bool = False) -> list[Obstacle]:
    """Returns the obstacles that lie in the pipeline itself, whoever calls it."""
    met = {Obstacle.INACTIVE: pipeline.active, Obstacle.NOT_EXPOSED: pipeline.exposed or in_console}
    return [obstacle for obstacle, cleared in met.items() if not cleared]


def key_obstacles(key: KeyRights, pipeline: Definition) -> list[Obstacle]:
    """Returns the obstacles that lie in the key."""
    met = {Obstacle.NO_SCOPE: MCP_SCOPE in key.scopes, Obstacle.NOT_ASSIGNED: pipeline.id in key.pipelines}
    return [obstacle for obstacle, cleared in met.items() if not cleared]


async def usable_pipelines(store: Store, caller: Caller) -> list[Definition]:
    pipelines = map(stored_definition, (await store.pipelines.all(caller.org.name)).values())
    return [pipeline for pipeline in pipelines if not obstacles(caller, pipeline)]


async def usable_pipeline(store: Store, caller: Caller, pipeline_id: str) -> Definition:
    """Returns the pipeline, or refuses a caller who may not use it."""
    return _usable(caller, pipeline_id, await store.pipelines.get(caller.org.name, pipeline_id))


async def admit_key(
    store: Store, secret: str | None, address: str, pipeline_id: str
) -> tuple[Caller, Definition]:
    """Returns the caller and the pipeline for a request to a pipeline's endpoint, or refuses it."""
    caller, stored = await callers.of_key_with_pipeline(store, secret, address, pipeline_id)
    return caller, _usable(caller, pipeline_id, stored)


def _usable(caller: Caller, pipeline_id: str, stored: str | None) -> Definition:
    # The refusal names no one obstacle, which would tell the caller what pipelines exist.
    if stored is None or obstacles(caller, pipeline := stored_definition(stored)):
        raise Refusal(
            RefusalCode.FORBIDDEN,
            f"The pipeline {pipeline_id[:60]!r} is unknown, inactive, not exposed, or not assigned to you. "
            "See `apostil pipelines list` and `apostil keys list`.",
        )
    return pipeline
