"""An organisation's users, their roles and groups, and their invitations."""

from starlette.responses import Response

from apostil.app.access.library import group_key
from apostil.app.doors.console import library
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.admin import users
from apostil.app.operations.admin.users import UserInfo
from apostil.storage.accounts.invitations import INVITATION_DAYS

_PEOPLE = "/organisation/people"


async def _listing(request: SignedInRequest, invited: UserInfo | None = None) -> Response:
    found = await users.listing(request.store, request.caller)
    return request.page("people.html", users=found, invited=invited, days=INVITATION_DAYS)


async def _new(request: SignedInRequest) -> Response:
    return await _form(request, None)


async def _add(request: SignedInRequest) -> Response:
    email, role = request.text("email"), request.text("role")
    return await _listing(
        request,
        await users.add(request.store, request.caller, email, role, _groups(request), request.base_url),
    )


async def _edit(request: SignedInRequest) -> Response:
    return await _form(request, await _user(request))


async def _update(request: SignedInRequest) -> Response:
    user = await _user(request)
    groups = request.list_edit("group", _groups(request)).applied(user.groups)
    await users.update(request.store, request.caller, user.email, request.edited("role"), groups)
    return redirect(_PEOPLE, "saved")


async def _invite(request: SignedInRequest) -> Response:
    email = (await _user(request)).email
    return await _listing(request, await users.invite(request.store, request.caller, email, request.base_url))


async def _cancel_invitation(request: SignedInRequest) -> Response:
    await users.cancel_invitation(request.store, request.caller, (await _user(request)).email)
    return redirect(_PEOPLE, "withdrawn")


async def _remove(request: SignedInRequest) -> Response:
    await users.remove(request.store, request.caller, (await _user(request)).email)
    return redirect(_PEOPLE, "removed")


async def _form(request: SignedInRequest, user: UserInfo | None) -> Response:
    """Shows the form of a user, or of one who is to be invited."""
    pages = (await library.call_of(request).view()).pages.values()
    groups = [group for page in pages for group in page.audience.groups]
    groups += [
        group for other in await users.listing(request.store, request.caller) for group in other.groups
    ]
    role, member_of = (user.role, user.groups) if user else ("editor", ())
    return request.page(
        "person.html",
        user=user,
        groups=sorted({group_key(group): group for group in (*groups, *member_of)}.values(), key=group_key),
        chosen_role=request.text("role") or role,
        chosen_groups=request.texts("group") if request.refusal else member_of,
    )


async def _user(request: SignedInRequest) -> UserInfo:
    for user in await users.listing(request.store, request.caller):
        if user.id == request.path_param("id"):
            return user
    raise Refusal(RefusalCode.NOT_FOUND, "There is no such person in your organisation.")


def _groups(request: SignedInRequest) -> list[str]:
    return [*request.texts("group"), *request.text("groups").split(",")]


routes = [
    screen(_PEOPLE, "manager", _listing),
    screen(f"{_PEOPLE}/new", "manager", _new, save=_add),
    screen(
        f"{_PEOPLE}/{{id}}",
        "manager",
        _edit,
        save=_update,
        invite=_invite,
        uninvite=_cancel_invitation,
        remove=_remove,
    ),
]
