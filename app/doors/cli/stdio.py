"""`apostil stdio` and `apostil connect`."""

from typing import TYPE_CHECKING, Annotated

import typer

from apostil.app.doors.cli.command import AsJson, Org, run_as_operator, run_async, show, warn
from apostil.app.operations.admin import client_setup
from apostil.pipelines.limits import CORES

if TYPE_CHECKING:
    from apostil.app.access.callers import Caller
    from apostil.app.services import Services

app = typer.Typer()


@app.command()
def stdio(
    pipeline: Annotated[str | None, typer.Argument(help="Leave it out for all tools: the gateway.")] = None,
    org: Org = "default",
) -> None:
    """Speak MCP on standard input and output. No server needs to be running."""
    from apostil.app.doors import stdio

    run_async(lambda settings: stdio.serve(settings, org, pipeline, min(CORES, 2)))


@app.command()
def connect(
    client: Annotated[str, typer.Argument(help=f"One of {', '.join(client_setup.CLIENTS)}.")],
    pipeline: str,
    key: Annotated[str | None, typer.Option(help="Without it, a key is created for the pipeline.")] = None,
    org: Org = "default",
    as_json: AsJson = False,
) -> None:
    """Print the configuration that connects an MCP client to a pipeline."""
    from apostil.app.errors import invalid
    from apostil.app.operations.admin import pipelines

    async def connecting(services: "Services", caller: "Caller") -> client_setup.ClientSetup:
        if client not in client_setup.CLIENTS:
            raise invalid(("client", f"use one of {', '.join(client_setup.CLIENTS)}"))
        definition = await pipelines.show(services.store, caller, pipeline)
        for field in ("active", "exposed"):
            if not getattr(definition, field):
                warn(f"{pipeline} is not {field}, so clients are refused. Apply it with `{field}: true`.")
        if key is None:
            secret = await _new_key(services, caller, client, pipeline)
        elif gap := await _gap(services, caller, secret := key.strip(), pipeline):
            warn(f"This key cannot use {pipeline}: {gap}. Leave out --key for a new one.")
        return client_setup.setup(client, await services.base_url(), pipeline, secret)

    setup = run_as_operator(org, as_json, connecting)
    if not as_json:
        warn(setup.where)  # apart, so that the output can be sent to a file or a shell as it is
    show(setup.configuration, as_json, setup.text)


async def _new_key(services: "Services", caller: "Caller", client: str, pipeline: str) -> str:
    from apostil.app.access.callers import MCP_SCOPE
    from apostil.app.operations.admin import keys

    key = await keys.create(services.store, caller, f"{client} for {pipeline}", [MCP_SCOPE], [pipeline])
    warn(f"Created the key {key['id']} for {pipeline}. It is shown only now, in this configuration.")
    return str(key["key"])


async def _gap(services: "Services", caller: "Caller", secret: str, pipeline: str) -> str | None:
    from apostil.app.access.callers import MCP_SCOPE

    if (identity := await services.store.keys.identify(secret)) is None:
        return "it is unknown or revoked"
    if identity.key.org != caller.org.name:
        return f"it belongs to the organisation {identity.key.org}"
    if MCP_SCOPE not in identity.key.scopes:
        return "it lacks the mcp scope"
    return None if pipeline in identity.key.pipelines else "the pipeline is not assigned to it"
