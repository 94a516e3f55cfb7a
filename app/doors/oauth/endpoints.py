"""The endpoints that a client calls by itself: registration, tokens and revocation."""

from collections.abc import Awaitable, Callable
from functools import wraps

from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.json_response import PydanticJSONResponse
from mcp.server.auth.middleware.client_auth import AuthenticationError
from mcp.server.auth.provider import TokenError
from mcp.server.auth.settings import ClientRegistrationOptions
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from apostil.app.access.library import count_request
from apostil.app.doors.http import address_of, services_of
from apostil.app.doors.oauth import clients, scopes
from apostil.app.doors.oauth.metadata import CREDENTIAL_GRANT
from apostil.app.doors.oauth.provider import Authenticator, Provider
from apostil.app.errors import Refusal, refusing
from apostil.storage.accounts.oauth import SEARCH_SCOPE

_ERRORS = {400: "invalid_request", 403: "access_denied"}
Handler = Callable[[Request], Awaitable[Response]]


def _with_oauth_errors(handle: Handler) -> Handler:
    """Wraps an endpoint: counts its requests, and gives its refusals in the form that OAuth clients know."""

    @wraps(handle)
    async def endpoint(request: Request) -> Response:
        try:
            with refusing():
                await count_request(services_of(request), address_of(request))
                response = await handle(request)
        except scopes.OAuthError as wrong:
            response = _error(wrong.error, wrong.description)
        except Refusal as refusal:
            error = _ERRORS.get(refusal.status, "temporarily_unavailable")
            response = _error(error, refusal.message, refusal.status)
            if refusal.retry_after:
                response.headers["Retry-After"] = str(refusal.retry_after)
        response.headers["Cache-Control"] = "no-store"
        return response

    return endpoint


@_with_oauth_errors
async def register(request: Request) -> Response:
    await clients.count_registration(request)
    return await RegistrationHandler(Provider(request), ClientRegistrationOptions()).handle(request)


@_with_oauth_errors
async def token(request: Request) -> Response:
    form, provider = await request.form(max_files=0), Provider(request)
    wanted = scopes.wanted(request, str(form.get("scope", "")), str(form.get("resource", "")))
    if form.get("grant_type") == CREDENTIAL_GRANT:
        if SEARCH_SCOPE not in wanted.scopes:
            return _error(
                "invalid_scope", "Client credentials open only the library. Use a key for pipelines."
            )
        return await _credential_token(provider, request)
    response: Response = await TokenHandler(provider, Authenticator(provider)).handle(request)
    return response


@_with_oauth_errors
async def revoke(request: Request) -> Response:
    provider = Provider(request)
    return await RevocationHandler(provider, Authenticator(provider)).handle(request)


async def _credential_token(provider: Provider, request: Request) -> Response:
    """Answers the client credentials grant, which the SDK's handler lacks."""
    try:
        client = await Authenticator(provider).authenticate_request(request)
        return PydanticJSONResponse(await provider.exchange_credential(client))
    except AuthenticationError as failure:
        response = _error("invalid_client", failure.message, 401)
        response.headers["WWW-Authenticate"] = 'Basic realm="apostil"'
        return response
    except TokenError as failure:
        return _error(failure.error, str(failure.error_description))


def _error(error: str, description: str, status: int = 400) -> Response:
    return JSONResponse({"error": error, "error_description": description}, status)
