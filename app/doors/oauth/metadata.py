"""The authorization server's addresses, and the documents from which a client learns them."""

from mcp.server.auth.json_response import PydanticJSONResponse
from mcp.shared.auth import OAuthMetadata, ProtectedResourceMetadata
from starlette.requests import Request
from starlette.responses import Response

from apostil.app.doors.http.resources import LIBRARY, METADATA, issuer_of, resource_at
from apostil.app.errors import Refusal, RefusalCode
from apostil.storage.accounts.oauth import SCOPES

AUTHORIZE, TOKEN = f"{LIBRARY}/oauth/authorize", f"{LIBRARY}/oauth/token"
REGISTER, REVOKE = f"{LIBRARY}/oauth/register", f"{LIBRARY}/oauth/revoke"
USER_GRANTS, CREDENTIAL_GRANT = ["authorization_code", "refresh_token"], "client_credentials"
# "none" is last, since some clients take the first method even when they hold a secret.
_CLIENT_METHODS = ["client_secret_basic", "client_secret_post", "none"]


def well_known(name: str) -> list[str]:
    """Returns a document's paths. Clients put the library's after the name, nowhere, or before it."""
    return [f"/.well-known/{name}{LIBRARY}", f"/.well-known/{name}", f"{LIBRARY}/.well-known/{name}"]


async def protected_resource(request: Request) -> Response:
    """Describes the resource whose path follows the document's name, or else the library."""
    _, _, path = request.scope["path"].partition(METADATA)
    if (resource := resource_at(path or LIBRARY)) is None:
        raise Refusal(RefusalCode.NOT_FOUND, "A pipeline's id has only a-z, 0-9 and -. Check the address.")
    document = {
        "resource": issuer_of(request) + (path or LIBRARY),
        "resource_name": resource.name,
        "authorization_servers": [issuer_of(request)],
        "scopes_supported": [resource.scope],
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
        "scopes_supported": SCOPES,
        "response_modes_supported": ["query"],
        "grant_types_supported": [*USER_GRANTS, CREDENTIAL_GRANT],
        "token_endpoint_auth_methods_supported": _CLIENT_METHODS,
        "revocation_endpoint_auth_methods_supported": _CLIENT_METHODS,
        "code_challenge_methods_supported": ["S256"],
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": True,
    }
    return PydanticJSONResponse(OAuthMetadata.model_validate(document))
