"""The page on which a user signs in and lets an app read the library."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode

from pydantic import AnyUrl, ValidationError
from starlette.responses import RedirectResponse, Response

from apostil.app.access import passwords, redirects
from apostil.app.doors.console import rendering
from apostil.app.doors.console.request import ConsoleRequest, open_screen
from apostil.app.doors.http import address_of
from apostil.app.doors.oauth import metadata
from apostil.app.doors.oauth.bearers import clients_of, grants_of
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import audit
from apostil.storage.accounts.oauth import Client, Consent, Grant
from apostil.storage.redis.connection import new_id

_S256_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
_REGISTER_AGAIN = "Remove this server from the app and add it again."


@dataclass(frozen=True)
class AuthorizationRequest:
    """An app's request for access: its client, and an address of its own that some organisation allows."""

    request: ConsoleRequest
    client: Client
    uri: AnyUrl
    allowed_by_all: bool  # then it is safe to go there before we know who the user is

    def oauth_error(self) -> tuple[str, str] | None:
        """Returns OAuth's error and its description, if the request is wrong."""
        query = self.request.query
        if query("response_type") != "code":
            error = "unsupported_response_type" if query("response_type") else "invalid_request"
            return error, "Send response_type=code."
        if query("code_challenge_method") != "S256" or not _S256_CHALLENGE.fullmatch(query("code_challenge")):
            return "invalid_request", "Use PKCE: send a code_challenge with code_challenge_method=S256."
        return metadata.oauth_error(self.request.http, query("scope"), query("resource"))

    def answer(self, **parameters: str) -> Response:
        """Sends the browser back to the app, with these parameters."""
        parameters |= {"state": self.request.query("state"), "iss": metadata.issuer_of(self.request.http)}
        query = urlencode({name: value for name, value in parameters.items() if value})
        address = f"{self.uri}&{query}" if self.uri.query else f"{str(self.uri).removesuffix('?')}?{query}"
        return RedirectResponse(address, 303, {"Cache-Control": "no-store"})

    def reject(self, error: str, description: str) -> Response:
        """Tells the app of an error or, where it is not safe to go there, the user."""
        if not self.allowed_by_all:
            raise Refusal(RefusalCode.INVALID_ARGUMENTS, f"The app's request is wrong. {description}")
        return self.answer(error=error, error_description=description)


async def _show(request: ConsoleRequest) -> Response:
    authorization = await _authorization(request)
    if oauth_error := authorization.oauth_error():
        return authorization.reject(*oauth_error)
    return rendering.page(
        "oauth/consent.html",
        request.refusal.status if request.refusal else 200,
        # Browsers hold every later redirect to this too, and a callback often leads on to another site.
        ("http:", "https:", f"{authorization.uri.scheme}:"),
        request=request,
        client=authorization.client,
        uri=authorization.uri,
        is_loopback=redirects.is_loopback(authorization.uri),
    )


async def _allow(request: ConsoleRequest) -> Response:
    authorization = await _authorization(request)
    if oauth_error := authorization.oauth_error():
        return authorization.reject(*oauth_error)
    email, password = request.text("email"), request.text("password")
    caller = await passwords.sign_in(request.store, email, password, address_of(request.http))
    if not redirects.is_allowed(authorization.uri, caller.org.redirect_domains):
        raise _not_allowed(authorization.uri)
    consent = Consent(
        caller.id,
        await request.store.users.password_stamp(caller.id),
        request.query("code_challenge"),
        str(authorization.uri),
        bool(request.query("redirect_uri")),
    )
    grant = Grant(new_id("grant"), authorization.client.id, metadata.audience_of(request.http), consent)
    await audit.record(
        request.store,
        caller,
        "app.allow",
        authorization.client.name or authorization.client.id,
        redirect=str(authorization.uri),
    )
    return authorization.answer(code=await grants_of(request.http).new_code(grant))


async def _deny(request: ConsoleRequest) -> Response:
    """Turns the app down. It takes no password, so the app is told only if all organisations allow that."""
    authorization = await _authorization(request)
    if authorization.allowed_by_all:
        return authorization.answer(error="access_denied", error_description="The user did not allow it.")
    return request.page("oauth/denied.html")


async def _authorization(request: ConsoleRequest) -> AuthorizationRequest:
    if (client := await clients_of(request.http).get(request.query("client_id"))) is None:
        raise Refusal(
            RefusalCode.INVALID_ARGUMENTS, f"This app is not registered, or no longer. {_REGISTER_AGAIN}"
        )
    uri = _redirect_uri(client, request.query("redirect_uri"))
    if redirects.is_loopback(uri):
        return AuthorizationRequest(request, client, uri, allowed_by_all=True)
    organisations = request.store.organisations
    everyone = await asyncio.gather(*map(organisations.get, await organisations.names()))
    allowed = [redirects.is_allowed(uri, org.redirect_domains) for org in everyone if org]
    if not any(allowed):
        raise _not_allowed(uri)
    return AuthorizationRequest(request, client, uri, all(allowed))


def _redirect_uri(client: Client, given: str) -> AnyUrl:
    with suppress(ValidationError):
        uri = AnyUrl(client.redirect_uris[0] if not given and len(client.redirect_uris) == 1 else given)
        if redirects.is_registered(uri, client.redirect_uris):
            return uri
    raise Refusal(
        RefusalCode.INVALID_ARGUMENTS, f"The app did not register this redirect_uri. {_REGISTER_AGAIN}"
    )


def _not_allowed(uri: AnyUrl) -> Refusal:
    entry = redirects.entry_for(uri)
    return Refusal(
        RefusalCode.INVALID_ARGUMENTS,
        f"Your organisation does not allow apps that return to {entry}. If you trust this app, "
        f"ask a manager to add {entry} to the redirect domains, under Library, Connect.",
    )


route = open_screen(metadata.AUTHORIZE, _show, allow=_allow, deny=_deny)
