"""`apostil apps`."""

from typing import Annotated

import typer

from apostil.app.doors.cli.command import AsJson, Org, group, run_as_operator, show, show_table

app = group("See and end the apps that people have connected through OAuth.")


@app.command("list")
def listing(org: Org = "default", as_json: AsJson = False) -> None:
    """List the connected apps."""
    from apostil.app.operations.admin import connections

    rows = run_as_operator(org, as_json, lambda services, caller: connections.listing(services.store, caller))
    columns = ("id", "email", "app", "returns_to", "may_use", "renewed")
    show_table(rows, as_json, columns, "No app is connected.")


@app.command()
def revoke(
    connection_id: Annotated[str, typer.Argument(metavar="ID")], org: Org = "default", as_json: AsJson = False
) -> None:
    """End a connection. Its tokens stop working at once."""
    from apostil.app.operations.admin import connections

    ended = run_as_operator(
        org, as_json, lambda services, caller: connections.end(services.store, caller, connection_id)
    )
    show(ended, as_json, f"Disconnected {ended.app} from {ended.email}.")
