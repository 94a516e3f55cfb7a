"""`apostil connect`."""

from typing import TYPE_CHECKING, Annotated

import typer

from apostil.app.doors.cli.command import AsJson, Org, run_as_operator, show, warn
from apostil.app.operations.admin import client_setup

if TYPE_CHECKING:
    from apostil.app.access.callers import Caller
    from apostil.app.services import Services
    from apostil.pipelines.definition import Definition

app = typer.Typer()


@app.command()
def connect(
    client: Annotated[str, typer.Argument(help=f"One of {', '.join(client_setup.CLIENTS)}.")],
    pipeline: str,
    key: Annotated[str | None, typer.Option(help="Without it, a key is created for the pipeline.")] = None,
    org: Org = "default",
    as_json: AsJson = False,
) -> None:
    """Print the configuration that connects an MCP client to a pipeline."""
    from apostil.app.access.pipelines import Obstacle, pipeline_obstacles
    from apostil.app.errors import invalid
    from apostil.app.operations.admin import pipelines

    async def connecting(services: "Services", caller: "Caller") -> client_setup.ClientSetup:
        if client not in client_setup.CLIENTS:
            raise invalid(("client", f"use one of {', '.join(client_setup.CLIENTS)}"))
        definition = await pipelines.show(services.store, caller, pipeline)
        for obstacle in pipeline_obstacles(definition):
            field = {Obstacle.INACTIVE: "active", Obstacle.NOT_EXPOSED: "exposed"}[obstacle]
            warn(f"{pipeline} is not {field}, so clients are refused. Apply it with `{field}: true`.")
        if key is None:
            secret = await _new_key(services, caller, client, pipeline)
        elif cause := await _why_unusable(services, caller, secret := key.strip(), definition):
            warn(f"This key cannot use {pipeline}: {cause}. Leave out --key for a new one.")
        return client_setup.setup(client, await services.base_url(), pipeline, secret)

    setup = run_as_operator(org, as_json, connecting)
    if not as_json:
        warn(setup.where)  # apart, so that the output can be sent to a file or a shell as it is
    show(setup.configuration, as_json, setup.text)


async def _new_key(services: "Services", caller: "Caller", client: str, pipeline: str) -> str:
    from apostil.app.access.callers import MCP_SCOPE
    from apostil.app.operations.admin import keys

    created = await keys.create(services.store, caller, f"{client} for {pipeline}", [MCP_SCOPE], [pipeline])
    warn(f"Created the key {created.id} for {pipeline}. It is shown only now, in this configuration.")
    return created.key


async def _why_unusable(
    services: "Services", caller: "Caller", secret: str, pipeline: "Definition"
) -> str | None:
    """Returns the first thing about the key that keeps it from the pipeline, if there is any."""
    from apostil.app.access.pipelines import Obstacle, key_obstacles

    if (identity := await services.store.keys.identify(secret)) is None:
        return "it is unknown or revoked"
    if identity.key.org != caller.org.name:
        return f"it belongs to the organisation {identity.key.org}"
    causes = {
        Obstacle.NO_SCOPE: "it lacks the mcp scope",
        Obstacle.NOT_ASSIGNED: "the pipeline is not assigned to it",
    }
    return next((causes[obstacle] for obstacle in key_obstacles(identity.key, pipeline)), None)
