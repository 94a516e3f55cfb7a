"""An organisation's users, their roles and groups, and their invitations."""

from starlette.responses import Response

from apostil.app.doors.console.visit import UserVisit, redirect, screen
from apostil.app.errors import Refusal
from apostil.app.operations.admin import users
from apostil.app.operations.operation import Json
from apostil.storage.accounts.invitations import INVITATION_DAYS

_PEOPLE = "/organisation/people"


async def _listing(visit: UserVisit, invited: Json | None = None) -> Response:
    found = await users.listing(visit.store, visit.caller)
    return visit.page("people.html", users=found, invited=invited, days=INVITATION_DAYS)


async def _new(visit: UserVisit) -> Response:
    return await _form(visit, {"role": "editor", "groups": ()})


async def _add(visit: UserVisit) -> Response:
    email, role = visit.text("email"), visit.text("role")
    return await _listing(
        visit, await users.add(visit.store, visit.caller, email, role, _groups(visit), visit.base_url)
    )


async def _edit(visit: UserVisit) -> Response:
    return await _form(visit, await _user(visit))


async def _update(visit: UserVisit) -> Response:
    email = (await _user(visit))["email"]
    await users.update(visit.store, visit.caller, email, visit.text("role") or None, _groups(visit))
    return redirect(_PEOPLE, "saved")


async def _invite(visit: UserVisit) -> Response:
    email = (await _user(visit))["email"]
    return await _listing(visit, await users.invite(visit.store, visit.caller, email, visit.base_url))


async def _remove(visit: UserVisit) -> Response:
    await users.remove(visit.store, visit.caller, (await _user(visit))["email"])
    return redirect(_PEOPLE, "removed")


async def _form(visit: UserVisit, user: Json) -> Response:
    groups = {group for other in await users.listing(visit.store, visit.caller) for group in other["groups"]}
    if visit.refusal:
        user = user | {"role": visit.text("role") or user["role"], "groups": visit.texts("group")}
    return visit.page("person.html", user=user, groups=sorted(groups))


async def _user(visit: UserVisit) -> Json:
    for user in await users.listing(visit.store, visit.caller):
        if user["id"] == visit.part("id"):
            return user
    raise Refusal("not_found", "There is no such person in your organisation.")


def _groups(visit: UserVisit) -> list[str]:
    return [*visit.texts("group"), *visit.text("groups").split(",")]


routes = [
    screen(_PEOPLE, "manager", _listing),
    screen(f"{_PEOPLE}/new", "manager", _new, save=_add),
    screen(f"{_PEOPLE}/{{id}}", "manager", _edit, save=_update, invite=_invite, remove=_remove),
]
