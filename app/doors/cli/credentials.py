"""`apostil credentials`."""

from typing import Annotated

import typer

from apostil.app.doors.cli.command import AsJson, Org, group, run_as_operator, show, show_table

app = group("Create and revoke client credentials, with which programs read the library.")


@app.command()
def create(label: str, org: Org = "default", as_json: AsJson = False) -> None:
    """Create client credentials. The secret is shown once."""
    from apostil.app.operations.admin import credentials

    made = run_as_operator(
        org, as_json, lambda services, caller: credentials.create(services.store, caller, label)
    )
    show(
        made,
        as_json,
        f"client_id      {made.client_id}\nclient_secret  {made.client_secret}  (shown only now)",
    )


@app.command("list")
def listing(org: Org = "default", as_json: AsJson = False) -> None:
    """List the client credentials."""
    from apostil.app.operations.admin import credentials

    rows = run_as_operator(org, as_json, lambda services, caller: credentials.listing(services.store, caller))
    show_table(rows, as_json, ("client_id", "label", "created"), "There are no client credentials.")


@app.command()
def revoke(
    client_id: Annotated[str, typer.Argument(metavar="ID")], org: Org = "default", as_json: AsJson = False
) -> None:
    """Revoke client credentials, and the tokens that they got."""
    from apostil.app.operations.admin import credentials

    revoked = run_as_operator(
        org, as_json, lambda services, caller: credentials.revoke(services.store, caller, client_id)
    )
    show(revoked, as_json, f"Revoked {client_id}.")
