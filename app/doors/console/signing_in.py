"""Signing in and out, invitations, and one's own password."""

import re

from starlette.responses import Response

from apostil.app.access import passwords
from apostil.app.access.callers import Caller
from apostil.app.doors.console.visit import SIGN_IN, UserVisit, Visit, open_screen, redirect, screen
from apostil.app.doors.http import address_of
from apostil.app.errors import invalid
from apostil.app.operations.admin import users
from apostil.storage.redis.connection import new_secret

_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")  # browsers read a backslash as a slash, and drop white space


async def _sign_in_page(visit: Visit) -> Response:
    return visit.page("sign_in.html")


async def _sign_in(visit: Visit) -> Response:
    email, password = visit.text("email"), visit.text("password")
    await _start_session(
        visit, await passwords.sign_in(visit.store, email, password, address_of(visit.request))
    )
    return redirect(visit.query("next") if _OWN_PATH.fullmatch(visit.query("next")) else "/")


async def _sign_out(visit: Visit) -> Response:
    await visit.sessions.end(visit.secret)
    visit.secret = new_secret()
    return redirect(SIGN_IN, "signed-out")


async def _invitation(visit: Visit) -> Response:
    user = await users.invited(visit.store, visit.part("token"))
    return visit.page("invitation.html", user=user, shortest=passwords.SHORTEST)


async def _accept(visit: Visit) -> Response:
    email, password, address = visit.text("email"), _new_password(visit), address_of(visit.request)
    await _start_session(
        visit, await users.accept(visit.store, visit.part("token"), email, password, address)
    )
    return redirect("/")


async def _account(visit: UserVisit) -> Response:
    return visit.page("account.html", shortest=passwords.SHORTEST)


async def _change_password(visit: UserVisit) -> Response:
    await users.change_password(visit.store, visit.caller, visit.text("current"), _new_password(visit))
    await _start_session(visit, visit.caller)
    return redirect("/account", "password")


def _new_password(visit: Visit) -> str:
    if visit.text("password") != visit.text("again"):
        raise invalid(("again", "the two passwords differ; type the same one twice"))
    return visit.text("password")


async def _start_session(visit: Visit, caller: Caller) -> None:
    """With a new secret, so that one which was known before signing in is worth nothing."""
    await visit.sessions.end(visit.secret)
    if user := await visit.store.users.get(caller.id):
        visit.secret = await visit.sessions.start(user)


routes = [
    open_screen(SIGN_IN, _sign_in_page, enter=_sign_in, leave=_sign_out),
    open_screen(f"{users.INVITATIONS}/{{token}}", _invitation, accept=_accept),
    screen("/account", "reader", _account, password=_change_password),
]
