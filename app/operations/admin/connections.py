"""The apps that people have let in through OAuth. A person has their own, and a manager everyone's."""

from urllib.parse import urlsplit

from pydantic import AnyUrl

from apostil.app.access import redirects
from apostil.app.access.callers import Caller
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import audit
from apostil.app.operations.admin.client_setup import PIPELINES
from apostil.app.operations.operation import Result
from apostil.app.operations.timestamps import timestamp
from apostil.storage.accounts.oauth import PIPELINES_SCOPE, Consent, Grant
from apostil.storage.accounts.users import User
from apostil.storage.store import Store


class Connection(Result):
    """One sign-in of an app, with all the tokens that came of it."""

    id: str
    email: str
    app: str  # as it names itself
    returns_to: str
    may_use: str
    connected: str | None  # release 0.1.0 did not note it
    renewed: str


async def listing(store: Store, caller: Caller, *, own: bool = False) -> list[Connection]:
    """Returns the connections that the caller may see, or only their own, the latest renewed first."""
    caller.require("reader")
    everyone = caller.has("manager") and not own
    users = [user for user in await store.users.all(caller.org.name) if everyone or user.id == caller.id]
    found = []
    for user in users:
        stamp = await store.users.password_stamp(user.id)
        for grant, renewed in await store.grants.of_user(user.id):
            if grant.consent and grant.consent.password_stamp == stamp:
                found.append(await _connection(store, user, grant, grant.consent, renewed))
    return sorted(found, key=lambda connection: connection.renewed, reverse=True)


async def end(store: Store, caller: Caller, connection_id: str) -> Connection:
    """Ends a connection. Its tokens stop working at once."""
    for connection in await listing(store, caller):
        if connection.id == connection_id:
            await store.grants.end(connection.id)
            await audit.record(store, caller, "app.revoke", connection.app, person=connection.email)
            return connection
    raise Refusal(RefusalCode.NOT_FOUND, "There is no such connected app. It may have ended already.")


async def _connection(store: Store, user: User, grant: Grant, consent: Consent, renewed: int) -> Connection:
    client, uri = await store.clients.get(grant.client_id), AnyUrl(consent.redirect_uri)
    pipeline = urlsplit(grant.audience).path.partition(f"{PIPELINES}/")[2]
    pipelines = f"pipeline {pipeline}" if pipeline else "every exposed pipeline"
    return Connection(
        grant.id,
        user.email,
        consent.client_name or (client.name if client else "") or "An app with no name",
        "a personal computer" if redirects.is_loopback(uri) else redirects.entry_for(uri),
        pipelines if PIPELINES_SCOPE in grant.scopes else "the library",
        timestamp(consent.given) if consent.given else None,
        timestamp(renewed),
    )
