"""The door's addresses, and the documents from which a client learns them."""

from mcp.server.auth.json_response import PydanticJSONResponse
from mcp.shared.auth import OAuthMetadata, ProtectedResourceMetadata
from mcp.shared.auth_utils import check_resource_allowed
from pydantic import AnyHttpUrl, ValidationError
from starlette.requests import Request
from starlette.responses import Response

from apostil.app.doors.http import base_url_of, bearer_of
from apostil.app.errors import Refusal, RefusalCode

SCOPE = "mcp:search"
RESOURCE = "/authed/mcp"
AUTHORIZE, TOKEN = f"{RESOURCE}/oauth/authorize", f"{RESOURCE}/oauth/token"
REGISTER, REVOKE = f"{RESOURCE}/oauth/register", f"{RESOURCE}/oauth/revoke"
USER_GRANTS, CREDENTIAL_GRANT = ["authorization_code", "refresh_token"], "client_credentials"
# "none" is last, since some clients take the first method even when they hold a secret.
_CLIENT_METHODS = ["client_secret_basic", "client_secret_post", "none"]


def well_known(name: str) -> list[str]:
    """Returns a document's paths. Clients put the endpoint's after the name, nowhere, or before it."""
    return [f"/.well-known/{name}{RESOURCE}", f"/.well-known/{name}", f"{RESOURCE}/.well-known/{name}"]


def issuer_of(request: Request) -> str:
    try:
        return str(AnyHttpUrl(base_url_of(request))).rstrip("/")
    except ValidationError:
        raise Refusal(
            RefusalCode.INVALID_ARGUMENTS, "The Host header is not a host. Send the server's name."
        ) from None


def audience_of(request: Request) -> str:
    return issuer_of(request) + RESOURCE


def oauth_error(request: Request, scope: str | None, resource: str | None) -> tuple[str, str] | None:
    """Returns OAuth's error and its description, if a client asks for what this server does not give."""
    if scope and SCOPE not in scope.split():
        return "invalid_scope", f"The only scope is {SCOPE}."
    if resource and not _covers(resource, audience_of(request)):
        return "invalid_target", f"The only resource is {audience_of(request)}."
    return None


def challenge(request: Request) -> str:
    """Returns the `WWW-Authenticate` header of a 401."""
    document = issuer_of(request) + well_known("oauth-protected-resource")[0]
    error = 'error="invalid_token", ' if bearer_of(request) else ""
    return f'Bearer {error}resource_metadata="{document}", scope="{SCOPE}"'


async def protected_resource(request: Request) -> Response:
    document = {
        "resource": audience_of(request),
        "resource_name": "Apostil documentation library",
        "authorization_servers": [issuer_of(request)],
        "scopes_supported": [SCOPE],
    }
    return PydanticJSONResponse(ProtectedResourceMetadata.model_validate(document))


async def authorization_server(request: Request) -> Response:
    issuer = issuer_of(request)
    document = {
        "issuer": issuer,
        "authorization_endpoint": issuer + AUTHORIZE,
        "token_endpoint": issuer + TOKEN,
        "registration_endpoint": issuer + REGISTER,
        "revocation_endpoint": issuer + REVOKE,
        "scopes_supported": [SCOPE],
        "response_modes_supported": ["query"],
        "grant_types_supported": [*USER_GRANTS, CREDENTIAL_GRANT],
        "token_endpoint_auth_methods_supported": _CLIENT_METHODS,
        "revocation_endpoint_auth_methods_supported": _CLIENT_METHODS,
        "code_challenge_methods_supported": ["S256"],
        "authorization_response_iss_parameter_supported": True,
    }
    return PydanticJSONResponse(OAuthMetadata.model_validate(document))


def _covers(resource: str, audience: str) -> bool:
    """Returns whether the resource means our audience. Some clients name the origin, or add a slash."""
    try:
        return check_resource_allowed(audience, str(AnyHttpUrl(resource)))
    except ValueError:
        return False
