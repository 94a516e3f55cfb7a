"""Whom a token stands for. That is looked up on every call, so a change to them counts at once."""

from pydantic import AnyUrl
from starlette.requests import Request

from apostil.app.access import callers, redirects
from apostil.app.access.library import LibraryReader
from apostil.app.doors.http import address_of, bearer_of, services_of
from apostil.app.doors.oauth.metadata import audience_of
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.services import Services
from apostil.storage.accounts.oauth import Clients, Consent, Grant, Grants
from apostil.storage.store import Store


def grants_of(request: Request) -> Grants:
    return services_of(request).shared(_grants)


def clients_of(request: Request) -> Clients:
    return services_of(request).shared(_clients)


async def admit(request: Request) -> LibraryReader:
    token = bearer_of(request)
    grant = await grants_of(request).find("access", token) if token else None
    if grant and (reader := await reader_of(request, grant)):
        return reader
    cause = "The token is unknown, expired or revoked." if token else "No token was sent."
    raise Refusal(RefusalCode.UNAUTHORIZED, f"{cause} Sign in with OAuth, or use client credentials.")


async def reader_of(request: Request, grant: Grant) -> LibraryReader | None:
    """None if the grant no longer holds. Refuses an address outside the organisation's firewall."""
    store, address = services_of(request).store, address_of(request)
    if grant.audience != audience_of(request):
        return None
    if grant.consent:
        return await _user(store, grant.consent, address)
    if (credential := await store.credentials.get(grant.client_id)) is None:
        return None
    organisation = await store.organisations.get(credential.org)
    assert organisation
    callers.check_firewall(organisation, address)
    return LibraryReader(credential.org, signed_in=True)


async def _user(store: Store, consent: Consent, address: str) -> LibraryReader | None:
    user = await store.users.get(consent.user_id)
    if user is None or consent.password_stamp != await store.users.password_stamp(user.id):
        return None
    caller = await callers.of_user(store, user, address)
    if not redirects.is_allowed(AnyUrl(consent.redirect_uri), caller.org.redirect_domains):
        return None
    return LibraryReader(user.org, signed_in=True, groups=user.groups)


def _grants(services: Services) -> Grants:
    return Grants(services.store.redis)


def _clients(services: Services) -> Clients:
    return Clients(services.store.redis)
