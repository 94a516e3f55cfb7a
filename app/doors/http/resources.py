"""The addresses that an OAuth token can open, and whether a request's token opens the one that it is for."""

import re
from dataclasses import dataclass

from pydantic import AnyHttpUrl, ValidationError
from starlette.requests import Request

from apostil.app.access import tokens
from apostil.app.access.callers import Caller
from apostil.app.doors.http import address_of, base_url_of, bearer_of, services_of
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.admin.client_setup import PIPELINES
from apostil.storage.accounts.oauth import PIPELINES_SCOPE, SEARCH_SCOPE, Grant

LIBRARY, GATEWAY = "/authed/mcp", "/gateway/mcp"
AUTHED_GATEWAY = "/authed/gateway/mcp"  # for clients that sign in only once they have been refused
METADATA = "/.well-known/oauth-protected-resource"
_PIPELINE = re.compile(f"{PIPELINES}/([a-z0-9-]+)")


@dataclass(frozen=True)
class Resource:
    """A protected resource: the library, the gateway or one pipeline."""

    path: str
    scope: str
    pipeline: str = ""

    @property
    def name(self) -> str:
        if self.pipeline:
            return f"Apostil pipeline {self.pipeline}"
        return "Apostil documentation library" if self.scope == SEARCH_SCOPE else "Apostil gateway"


def resource_at(path: str) -> Resource | None:
    """Returns the resource that a path belongs to. It does not tell whether such a pipeline exists."""
    if path == LIBRARY:
        return Resource(LIBRARY, SEARCH_SCOPE)
    if path in {GATEWAY, AUTHED_GATEWAY, "/tools"} or path.startswith("/tool/"):
        return Resource(GATEWAY, PIPELINES_SCOPE)
    found = _PIPELINE.fullmatch(path)
    return Resource(path, PIPELINES_SCOPE, found[1]) if found else None


def issuer_of(request: Request) -> str:
    try:
        return str(AnyHttpUrl(base_url_of(request))).rstrip("/")
    except ValidationError:
        raise Refusal(
            RefusalCode.INVALID_ARGUMENTS, "The Host header is not a host. Send the server's name."
        ) from None


def challenge(request: Request) -> str | None:
    """Returns the `WWW-Authenticate` header that tells a refused client where to sign in, if it can."""
    path = request.scope["path"]
    if (resource := resource_at(path)) is None:
        return None
    document = issuer_of(request) + METADATA + (path if path == AUTHED_GATEWAY else resource.path)
    error = 'error="invalid_token", ' if bearer_of(request) else ""
    return f'Bearer {error}resource_metadata="{document}", scope="{resource.scope}"'


async def grant_of(request: Request) -> Grant:
    """Returns the grant of the request's token, or refuses a token that was not given for this address."""
    token, resource = bearer_of(request), resource_at(request.scope["path"])
    grant = await services_of(request).store.grants.find("access", token) if token else None
    if grant is None:
        raise unauthorized(request)
    issuer = issuer_of(request)
    if not (
        resource and resource.scope in grant.scopes and grant.audience in {issuer, issuer + resource.path}
    ):
        raise Refusal(
            RefusalCode.UNAUTHORIZED, "The token was given for another address. Sign in at this one."
        )
    return grant


async def editor_of(request: Request) -> Caller:
    """Returns the editor or manager whose token the request has, or refuses it."""
    store, consent = services_of(request).store, (await grant_of(request)).consent
    caller = await tokens.user_of(store, consent, address_of(request)) if consent else None
    if caller is None:
        raise unauthorized(request)
    caller.require("editor")
    return caller


def unauthorized(request: Request) -> Refusal:
    cause = "The token is unknown, expired or revoked." if bearer_of(request) else "No token was sent."
    return Refusal(RefusalCode.UNAUTHORIZED, f"{cause} Sign in with OAuth.")
