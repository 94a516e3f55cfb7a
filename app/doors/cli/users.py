"""`apostil users` and `apostil credentials`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from apostil.app.doors.cli.command import AsJson, Org, group, run_as_operator, show, show_table

if TYPE_CHECKING:
    from apostil.app.access.callers import Caller
    from apostil.app.services import Services

app = group("Add and remove the people who sign in.")
credentials_app = group("Create and revoke client credentials, with which programs read the library.")
Groups = Annotated[
    list[str] | None, typer.Option("--group", help="A group of the library's pages. Repeat it.")
]
_ROLES = "manager|editor|reader"


@app.command()
def add(
    email: str,
    role: Annotated[str, typer.Option(metavar=_ROLES)],
    groups: Groups = None,
    org: Org = "default",
    as_json: AsJson = False,
) -> None:
    """Add a user, and print the one-time link with which they set a password."""
    from apostil.app.operations.admin import users

    async def adding(services: "Services", caller: "Caller") -> dict[str, Any]:
        return await users.add(services.store, caller, email, role, groups or (), await services.base_url())

    _show_link(run_as_operator(org, as_json, adding), as_json)


@app.command()
def invite(email: str, org: Org = "default", as_json: AsJson = False) -> None:
    """Print a new link for a user who has forgotten their password."""
    from apostil.app.operations.admin import users

    async def inviting(services: "Services", caller: "Caller") -> dict[str, Any]:
        return await users.invite(services.store, caller, email, await services.base_url())

    _show_link(run_as_operator(org, as_json, inviting), as_json)


@app.command("list")
def listing(org: Org = "default", as_json: AsJson = False) -> None:
    """List the users."""
    from apostil.app.operations.admin import users

    rows = run_as_operator(org, as_json, lambda services, caller: users.listing(services.store, caller))
    show_table(
        rows, as_json, ("email", "role", "groups"), "There are no users. Add one with `apostil users add`."
    )


@app.command()
def update(
    email: str,
    role: Annotated[str | None, typer.Option(metavar=_ROLES)] = None,
    groups: Groups = None,
    org: Org = "default",
    as_json: AsJson = False,
) -> None:
    """Replace a user's role or groups. --group "" leaves none."""
    from apostil.app.operations.admin import users

    user = run_as_operator(
        org, as_json, lambda services, caller: users.update(services.store, caller, email, role, groups)
    )
    show(user, as_json, f"Updated {user['email']}.")


@app.command()
def remove(email: str, org: Org = "default", as_json: AsJson = False) -> None:
    """Remove a user. Their sessions and tokens stop working at once."""
    from apostil.app.operations.admin import users

    user = run_as_operator(org, as_json, lambda services, caller: users.remove(services.store, caller, email))
    show(user, as_json, f"Removed {user['email']}.")


@credentials_app.command()
def create(label: str, org: Org = "default", as_json: AsJson = False) -> None:
    """Create client credentials. The secret is shown once."""
    from apostil.app.operations.admin import credentials

    made = run_as_operator(
        org, as_json, lambda services, caller: credentials.create(services.store, caller, label)
    )
    show(
        made,
        as_json,
        f"client_id      {made['client_id']}\nclient_secret  {made['client_secret']}  (shown only now)",
    )


@credentials_app.command("list")
def list_credentials(org: Org = "default", as_json: AsJson = False) -> None:
    """List the client credentials."""
    from apostil.app.operations.admin import credentials

    rows = run_as_operator(org, as_json, lambda services, caller: credentials.listing(services.store, caller))
    show_table(rows, as_json, ("client_id", "label", "created"), "There are no client credentials.")


@credentials_app.command()
def revoke(
    client_id: Annotated[str, typer.Argument(metavar="ID")], org: Org = "default", as_json: AsJson = False
) -> None:
    """Revoke client credentials, and the tokens that they got."""
    from apostil.app.operations.admin import credentials

    revoked = run_as_operator(
        org, as_json, lambda services, caller: credentials.revoke(services.store, caller, client_id)
    )
    show(revoked, as_json, f"Revoked {client_id}.")


def _show_link(user: dict[str, Any], as_json: bool) -> None:
    show(user, as_json, f"{user['email']} sets a password at this one-time link:\n{user['link']}")
