"""`apostil users`."""

from typing import TYPE_CHECKING, Annotated

import typer

from apostil.app.doors.cli.command import AsJson, Org, group, run_as_operator, show, show_table

if TYPE_CHECKING:
    from apostil.app.access.callers import Caller
    from apostil.app.operations.admin.users import UserInfo
    from apostil.app.services import Services

app = group("Add and remove the people who sign in.")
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

    async def adding(services: "Services", caller: "Caller") -> "UserInfo":
        return await users.add(services.store, caller, email, role, groups or (), await services.base_url())

    _show_link(run_as_operator(org, as_json, adding), as_json)


@app.command()
def invite(email: str, org: Org = "default", as_json: AsJson = False) -> None:
    """Print a new link for a user who has forgotten their password."""
    from apostil.app.operations.admin import users

    async def inviting(services: "Services", caller: "Caller") -> "UserInfo":
        return await users.invite(services.store, caller, email, await services.base_url())

    _show_link(run_as_operator(org, as_json, inviting), as_json)


@app.command()
def uninvite(email: str, org: Org = "default", as_json: AsJson = False) -> None:
    """Cancel a user's open link."""
    from apostil.app.operations.admin import users

    user = run_as_operator(
        org, as_json, lambda services, caller: users.cancel_invitation(services.store, caller, email)
    )
    show(user, as_json, f"{user.email} has no open link.")


@app.command("list")
def listing(org: Org = "default", as_json: AsJson = False) -> None:
    """List the users."""
    from apostil.app.operations.admin import users

    rows = run_as_operator(org, as_json, lambda services, caller: users.listing(services.store, caller))
    columns = ("email", "role", "groups", "invited_until")
    show_table(rows, as_json, columns, "There are no users. Add one with `apostil users add`.")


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
    show(user, as_json, f"Updated {user.email}.")


@app.command()
def remove(email: str, org: Org = "default", as_json: AsJson = False) -> None:
    """Remove a user. Their sessions and tokens stop working at once."""
    from apostil.app.operations.admin import users

    user = run_as_operator(org, as_json, lambda services, caller: users.remove(services.store, caller, email))
    show(user, as_json, f"Removed {user.email}.")


def _show_link(user: "UserInfo", as_json: bool) -> None:
    show(user, as_json, f"{user.email} sets a password at this one-time link:\n{user.link}")
