"""Signing in and out, invitations, and one's own password."""

import re

from starlette.responses import Response

from apostil.app.access import passwords
from apostil.app.access.callers import Caller
from apostil.app.doors.console.request import (
    SIGN_IN,
    ConsoleRequest,
    SignedInRequest,
    open_screen,
    redirect,
    screen,
)
from apostil.app.doors.http import address_of, json_response
from apostil.app.errors import invalid
from apostil.app.operations.admin import users
from apostil.storage.redis.connection import new_secret

_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")  # browsers read a backslash as a slash, and drop white space


async def _sign_in_page(request: ConsoleRequest) -> Response:
    return request.page("sign_in.html")


async def _sign_in(request: ConsoleRequest) -> Response:
    email, password = request.text("email"), request.text("password")
    await _start_session(
        request, await passwords.sign_in(request.store, email, password, address_of(request.http))
    )
    return redirect(request.query("next") if _OWN_PATH.fullmatch(request.query("next")) else "/")


async def _sign_out(request: ConsoleRequest) -> Response:
    await request.sessions.end(request.secret)
    request.secret = new_secret()
    return redirect(SIGN_IN, "signed-out")


async def _invitation(request: ConsoleRequest) -> Response:
    user = await users.invited(request.store, request.path_param("token"))
    return request.page("invitation.html", user=user, min_length=passwords.MIN_LENGTH)


async def _accept(request: ConsoleRequest) -> Response:
    email, password, address = request.text("email"), _new_password(request), address_of(request.http)
    await _start_session(
        request, await users.accept(request.store, request.path_param("token"), email, password, address)
    )
    return redirect("/")


async def _account(request: SignedInRequest) -> Response:
    return request.page("account.html", min_length=passwords.MIN_LENGTH)


async def _session(request: SignedInRequest) -> Response:
    """Tells a page's script that the session holds, and gives the token that its forms now need."""
    return json_response({"csrf": request.csrf}, headers={"Cache-Control": "no-store"})


async def _change_password(request: SignedInRequest) -> Response:
    await users.change_password(
        request.store, request.caller, request.text("current"), _new_password(request)
    )
    await _start_session(request, request.caller)
    return redirect("/account", "password")


def _new_password(request: ConsoleRequest) -> str:
    if request.text("password") != request.text("again"):
        raise invalid(("again", "the two passwords differ; type the same one twice"))
    return request.text("password")


async def _start_session(request: ConsoleRequest, caller: Caller) -> None:
    """Signs the user in under a new secret, so that one which was known before is worth nothing."""
    await request.sessions.end(request.secret)
    if user := await request.store.users.get(caller.id):
        request.secret = await request.sessions.start(user)


routes = [
    open_screen(SIGN_IN, _sign_in_page, enter=_sign_in, leave=_sign_out),
    open_screen(f"{users.INVITATIONS}/{{token}}", _invitation, accept=_accept),
    screen("/account", "reader", _account, password=_change_password),
    screen("/account/session", "reader", _session),
]
