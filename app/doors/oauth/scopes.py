"""What a client asks for with `scope` and `resource`."""

from dataclasses import dataclass

from pydantic import AnyHttpUrl, ValidationError
from starlette.requests import Request

from apostil.app.doors.http.resources import LIBRARY, Resource, issuer_of, resource_at
from apostil.storage.accounts.oauth import SCOPES, SEARCH_SCOPE


class OAuthError(Exception):
    """A request that is wrong, as OAuth names and describes it."""

    def __init__(self, error: str, description: str) -> None:
        super().__init__(description)
        self.error, self.description = error, description


@dataclass(frozen=True)
class Wanted:
    """The scopes that a token is to have, and the address at which it is to hold."""

    scopes: tuple[str, ...]
    audience: str  # the issuer stands for every resource of these scopes
    pipeline: str = ""  # if the audience is one pipeline


def wanted(request: Request, scope: str, resource: str) -> Wanted:
    """Returns what is asked for, or raises `OAuthError`. A client that does not say gets the library."""
    issuer, scopes = issuer_of(request), tuple(known for known in SCOPES if known in scope.split())
    if scope and not scopes:
        raise OAuthError("invalid_scope", f"The scopes are {' and '.join(SCOPES)}.")
    if named := _named(issuer, resource):
        if scopes and named.scope not in scopes:
            raise OAuthError("invalid_scope", f"The scope of this resource is {named.scope}.")
        return Wanted((named.scope,), issuer + named.path, named.pipeline)
    return library(request) if scopes in {(), (SEARCH_SCOPE,)} else Wanted(scopes, issuer)


def library(request: Request) -> Wanted:
    return Wanted((SEARCH_SCOPE,), issuer_of(request) + LIBRARY)


def _named(issuer: str, resource: str) -> Resource | None:
    """Returns the resource at this address, or None for the whole server. Some clients add a slash."""
    try:
        address = str(AnyHttpUrl(resource or issuer)).rstrip("/")
    except ValidationError:
        address = ""
    if address == issuer:
        return None
    if address.startswith(issuer) and (found := resource_at(address.removeprefix(issuer))):
        return found
    raise OAuthError("invalid_target", f"The resource must be an MCP endpoint at {issuer}.")
