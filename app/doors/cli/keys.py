"""`apostil keys`."""

from typing import TYPE_CHECKING, Annotated

import typer

from apostil.app.doors.cli.command import AsJson, Org, group, run_as_operator, show, show_table, warn

if TYPE_CHECKING:
    from apostil.app.access.callers import Caller
    from apostil.app.operations.admin.keys import KeyInfo
    from apostil.app.services import Services

app = group("Create, change and revoke API keys.")
Scopes = Annotated[list[str] | None, typer.Option("--scope", help='"mcp" lets the key call pipelines.')]
Pipelines = Annotated[
    list[str] | None, typer.Option("--pipeline", help="A pipeline that the key may use. Repeat it.")
]
KeyId = Annotated[str, typer.Argument(metavar="ID")]


@app.command()
def create(
    name: str,
    scopes: Scopes = None,
    pipelines: Pipelines = None,
    org: Org = "default",
    as_json: AsJson = False,
) -> None:
    """Create a key. It is shown once."""
    from apostil.app.operations.admin import keys

    async def creating(services: "Services", caller: "Caller") -> "KeyInfo":
        return await _warn_if_unusable(
            services, await keys.create(services.store, caller, name, scopes or (), pipelines or ())
        )

    key = run_as_operator(org, as_json, creating)
    show(key, as_json, f"Created {key.id}. Its key is shown only now:\n{key.key}")


@app.command("list")
def listing(org: Org = "default", as_json: AsJson = False) -> None:
    """List the keys."""
    from apostil.app.operations.admin import keys

    rows = run_as_operator(org, as_json, lambda services, caller: keys.listing(services.store, caller))
    columns = ("id", "name", "scopes", "pipelines", "last_used", "revoked")
    show_table(rows, as_json, columns, "There are no keys. Create one with `apostil keys create NAME`.")


@app.command()
def update(
    key_id: KeyId,
    name: Annotated[str | None, typer.Option()] = None,
    scopes: Scopes = None,
    pipelines: Pipelines = None,
    org: Org = "default",
    as_json: AsJson = False,
) -> None:
    """Replace a key's name, scopes or pipelines. An empty value, as in --scope "", leaves none."""
    from apostil.app.operations.admin import keys

    async def updating(services: "Services", caller: "Caller") -> "KeyInfo":
        return await _warn_if_unusable(
            services, await keys.update(services.store, caller, key_id, name, scopes, pipelines)
        )

    show(run_as_operator(org, as_json, updating), as_json, f"Updated {key_id}.")


@app.command()
def revoke(key_id: KeyId, org: Org = "default", as_json: AsJson = False) -> None:
    """Revoke a key, at once and for good."""
    from apostil.app.operations.admin import keys

    key = run_as_operator(org, as_json, lambda services, caller: keys.revoke(services.store, caller, key_id))
    show(key, as_json, f"Revoked {key_id}.")


async def _warn_if_unusable(services: "Services", key: "KeyInfo") -> "KeyInfo":
    if not (key.scopes and key.pipelines):
        warn("The key can call no pipeline until it has --scope mcp and a --pipeline.")
    for pipeline in sorted(set(key.pipelines) - set(await services.store.pipelines.all(key.org))):
        warn(f"There is no pipeline {pipeline!r} yet.")
    return key
