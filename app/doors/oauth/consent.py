"""The page on which a user signs in and lets an app read the library or use pipelines."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode

from pydantic import AnyUrl, ValidationError
from starlette.responses import RedirectResponse, Response

from apostil.app.access import passwords, redirects
from apostil.app.access.callers import Caller
from apostil.app.access.pipelines import usable_pipeline
from apostil.app.doors.console import rendering
from apostil.app.doors.console.request import ConsoleRequest, open_screen
from apostil.app.doors.http import address_of
from apostil.app.doors.http.resources import issuer_of
from apostil.app.doors.oauth import clients, metadata, scopes
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import audit
from apostil.storage.accounts.oauth import PIPELINES_SCOPE, SEARCH_SCOPE, Client, Consent, Grant
from apostil.storage.redis.connection import new_id, now_ms

_S256_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")


@dataclass(frozen=True)
class AuthorizationRequest:
    """An app's request for access: its client, and an address of its own that some organisation allows."""

    request: ConsoleRequest
    client: Client
    uri: AnyUrl
    allowed_by_all: bool  # then it is safe to go there before we know who the user is

    def wanted(self) -> scopes.Wanted:
        """Returns what the app asks for, or raises `OAuthError` if its request is wrong."""
        query = self.request.query
        if query("response_type") != "code":
            error = "unsupported_response_type" if query("response_type") else "invalid_request"
            raise scopes.OAuthError(error, "Send response_type=code.")
        if query("code_challenge_method") != "S256" or not _S256_CHALLENGE.fullmatch(query("code_challenge")):
            advice = "Use PKCE: send a code_challenge with code_challenge_method=S256."
            raise scopes.OAuthError("invalid_request", advice)
        return scopes.wanted(self.request.http, query("scope"), query("resource"))

    def answer(self, **parameters: str) -> Response:
        """Sends the browser back to the app, with these parameters."""
        parameters |= {"state": self.request.query("state"), "iss": issuer_of(self.request.http)}
        query = urlencode({name: value for name, value in parameters.items() if value})
        address = f"{self.uri}&{query}" if self.uri.query else f"{str(self.uri).removesuffix('?')}?{query}"
        return RedirectResponse(address, 303, {"Cache-Control": "no-store"})

    def reject(self, wrong: scopes.OAuthError) -> Response:
        """Tells the app of an error or, where it is not safe to go there, the user."""
        if not self.allowed_by_all:
            raise Refusal(RefusalCode.INVALID_ARGUMENTS, f"The app's request is wrong. {wrong.description}")
        return self.answer(error=wrong.error, error_description=wrong.description)


async def _show(request: ConsoleRequest) -> Response:
    authorization = await _authorization(request)
    try:
        wanted = authorization.wanted()
    except scopes.OAuthError as wrong:
        return authorization.reject(wrong)
    return rendering.page(
        "oauth/consent.html",
        request.refusal.status if request.refusal else 200,
        # Browsers hold every later redirect to this too, and a callback often leads on to another site.
        ("http:", "https:", f"{authorization.uri.scheme}:"),
        request=request,
        client=authorization.client,
        vouching_host=clients.metadata_host(authorization.client.id),
        uses_pipelines=PIPELINES_SCOPE in wanted.scopes,
        pipeline=wanted.pipeline,
        uri=authorization.uri,
        is_loopback=redirects.is_loopback(authorization.uri),
    )


async def _allow(request: ConsoleRequest) -> Response:
    authorization = await _authorization(request)
    try:
        wanted = authorization.wanted()
    except scopes.OAuthError as wrong:
        return authorization.reject(wrong)
    email, password = request.text("email"), request.text("password")
    caller = await passwords.sign_in(request.store, email, password, address_of(request.http))
    if not redirects.is_allowed(authorization.uri, caller.org.redirect_domains):
        raise _not_allowed(authorization.uri)
    wanted = await _allowed(request, caller, wanted)
    consent = Consent(
        caller.id,
        await request.store.users.password_stamp(caller.id),
        request.query("code_challenge"),
        str(authorization.uri),
        bool(request.query("redirect_uri")),
        authorization.client.name,
        now_ms(),
    )
    grant = Grant(new_id("grant"), authorization.client.id, wanted.audience, consent, wanted.scopes)
    await audit.record(
        request.store,
        caller,
        "app.allow",
        authorization.client.name or authorization.client.id,
        redirect=str(authorization.uri),
        resource=wanted.audience,
    )
    return authorization.answer(code=await request.store.grants.new_code(grant))


async def _allowed(request: ConsoleRequest, caller: Caller, wanted: scopes.Wanted) -> scopes.Wanted:
    """Returns as much of what the app wants as this user can give, or refuses if that is nothing."""
    if PIPELINES_SCOPE in wanted.scopes and not caller.has("editor"):
        if SEARCH_SCOPE in wanted.scopes:  # some apps ask for every scope there is
            return scopes.library(request.http)
        message = "Only editors and managers can use pipelines. Ask a manager to make you an editor."
        raise Refusal(RefusalCode.FORBIDDEN, message)
    if wanted.pipeline:
        try:
            await usable_pipeline(request.store, caller, wanted.pipeline)
        except Refusal:
            message = (
                f"Your organisation has no pipeline {wanted.pipeline} that is active and exposed. "
                "Check the address that you gave the app, and the pipeline's Connect page."
            )
            raise Refusal(RefusalCode.FORBIDDEN, message) from None
    return wanted


async def _deny(request: ConsoleRequest) -> Response:
    """Turns the app down. It takes no password, so the app is told only if all organisations allow that."""
    authorization = await _authorization(request)
    if authorization.allowed_by_all:
        return authorization.answer(error="access_denied", error_description="The user did not allow it.")
    return request.page("oauth/denied.html")


async def _authorization(request: ConsoleRequest) -> AuthorizationRequest:
    client = await clients.find(request.http, request.query("client_id"))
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
        RefusalCode.INVALID_ARGUMENTS, f"The app did not register this redirect_uri. {clients.REGISTER_AGAIN}"
    )


def _not_allowed(uri: AnyUrl) -> Refusal:
    entry = redirects.entry_for(uri)
    return Refusal(
        RefusalCode.INVALID_ARGUMENTS,
        f"Your organisation does not allow apps that return to {entry}. If you trust this app, "
        f"ask a manager to add {entry} to the redirect domains, under Library, Connect.",
    )


route = open_screen(metadata.AUTHORIZE, _show, allow=_allow, deny=_deny)
