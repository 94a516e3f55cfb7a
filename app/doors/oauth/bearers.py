"""Finds the grant behind a request's token, and the reader whom it stands for."""

from starlette.requests import Request

from apostil.app.access import tokens
from apostil.app.access.library import LibraryReader
from apostil.app.doors.http import address_of, bearer_of, services_of
from apostil.app.doors.oauth.metadata import audience_of
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.services import Services
from apostil.storage.accounts.oauth import Clients, Grant, Grants


def grants_of(request: Request) -> Grants:
    return services_of(request).shared(_grants)


def clients_of(request: Request) -> Clients:
    return services_of(request).shared(_clients)


async def admit(request: Request) -> LibraryReader:
    """Returns the reader whom the request's token stands for, or refuses the request."""
    token = bearer_of(request)
    grant = await grants_of(request).find("access", token) if token else None
    if grant and (reader := await reader_of(request, grant)):
        return reader
    cause = "The token is unknown, expired or revoked." if token else "No token was sent."
    raise Refusal(RefusalCode.UNAUTHORIZED, f"{cause} Sign in with OAuth, or use client credentials.")


async def reader_of(request: Request, grant: Grant) -> LibraryReader | None:
    """Returns whom the grant stands for, or None if it has ended or was made for another address of ours."""
    if grant.audience != audience_of(request):
        return None
    return await tokens.reader_of(services_of(request).store, grant, address_of(request))


def _grants(services: Services) -> Grants:
    return Grants(services.store.redis)


def _clients(services: Services) -> Clients:
    return Clients(services.store.redis)
