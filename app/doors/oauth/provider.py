"""What the SDK's token, revocation and registration handlers ask of this server, for one request."""

import hmac
import math
from base64 import b64decode
from dataclasses import dataclass
from urllib.parse import unquote_plus

from mcp.server.auth.middleware.client_auth import AuthenticationError, ClientAuthenticator
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull as ClientInformation
from mcp.shared.auth import OAuthToken
from pydantic import AnyUrl
from starlette.requests import Request

from apostil.app.access import redirects, tokens
from apostil.app.doors.http import address_of, services_of
from apostil.app.doors.http.resources import issuer_of
from apostil.app.doors.oauth import clients, scopes
from apostil.app.doors.oauth.metadata import CREDENTIAL_GRANT, USER_GRANTS
from apostil.storage.accounts.oauth import LIFETIMES, SCOPES, Grant, Kind, Tokens
from apostil.storage.redis.connection import digest, new_id
from apostil.storage.store import Store

_ENDED = "The access that was granted has ended. Sign in again."


@dataclass
class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """The SDK's view of our clients and grants."""

    request: Request

    @property
    def store(self) -> Store:
        return services_of(self.request).store

    async def get_client(self, client_id: str) -> ClientInformation | None:
        """Returns an app or a credential. Its `client_secret` is the hash, for `Authenticator` alone."""
        if clients.metadata_host(client_id):  # it has no secret, and its document was read at sign-in
            return ClientInformation(client_id=client_id, grant_types=USER_GRANTS)
        if client := await self.store.clients.get(client_id):
            return ClientInformation(
                client_id=client_id, client_secret=client.secret_digest, grant_types=USER_GRANTS
            )
        if credential := await self.store.credentials.get(client_id):
            return ClientInformation(
                client_id=client_id,
                client_secret=credential.secret_digest,
                grant_types=[CREDENTIAL_GRANT, "refresh_token"],
            )
        return None

    async def register_client(self, client_info: ClientInformation) -> None:
        """Stores an app. Its redirects are judged at sign-in, when the organisation is known."""
        if not (uris := client_info.redirect_uris):
            raise RegistrationError("invalid_redirect_uri", "Give at least one redirect URI.")
        if why_unsafe := next(filter(None, map(redirects.why_unsafe, uris)), None):
            raise RegistrationError("invalid_redirect_uri", why_unsafe)
        # The handler answers with this record, which tells the client what it was really given.
        client_info.scope, client_info.grant_types = " ".join(SCOPES), USER_GRANTS
        name, secret = client_info.client_name or "", client_info.client_secret
        await self.store.clients.register(
            clients.new_client(client_info.client_id, name, uris, digest(secret) if secret else None)
        )

    async def authorize(self, client: ClientInformation, params: AuthorizationParams) -> str:
        raise NotImplementedError(
            "The SDK's handler would redirect errors anywhere, so `consent` replaces it."
        )

    async def load_authorization_code(
        self, client: ClientInformation, authorization_code: str
    ) -> AuthorizationCode | None:
        grant = await self.store.grants.find("code", authorization_code)
        if grant is None or grant.consent is None:
            return None
        return AuthorizationCode(
            code=authorization_code,
            scopes=list(grant.scopes),
            expires_at=math.inf,  # Redis expires it
            client_id=grant.client_id,
            code_challenge=grant.consent.code_challenge,
            redirect_uri=AnyUrl(grant.consent.redirect_uri),
            redirect_uri_provided_explicitly=grant.consent.redirect_uri_given,
        )

    async def exchange_authorization_code(
        self, client: ClientInformation, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return await self._exchange("code", authorization_code.code)

    async def load_refresh_token(self, client: ClientInformation, refresh_token: str) -> RefreshToken | None:
        grant = await self.store.grants.find("refresh", refresh_token)
        return (
            RefreshToken(token=refresh_token, client_id=grant.client_id, scopes=list(grant.scopes))
            if grant
            else None
        )

    async def exchange_refresh_token(
        self, client: ClientInformation, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange("refresh", refresh_token.token)

    async def exchange_credential(self, client: ClientInformation) -> OAuthToken:
        if CREDENTIAL_GRANT not in client.grant_types:
            raise TokenError("unauthorized_client", "Use credentials from `apostil credentials create`.")
        grant = Grant(new_id("grant"), client.client_id, scopes.library(self.request).audience)
        if not await self._holds(grant):
            raise TokenError("invalid_grant", _ENDED)
        return _issued(grant, await self.store.grants.issue(grant))

    async def load_access_token(self, token: str) -> AccessToken | None:
        grant = await self.store.grants.find("access", token)
        return (
            AccessToken(token=token, client_id=grant.client_id, scopes=list(grant.scopes)) if grant else None
        )

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        grants = self.store.grants
        if grant := await grants.find("access" if isinstance(token, AccessToken) else "refresh", token.token):
            await grants.end(grant.id)

    async def _exchange(self, kind: Kind, secret: str) -> OAuthToken:
        grants = self.store.grants
        grant = await grants.find(kind, secret)
        if grant is None or not await self._holds(grant):
            raise TokenError("invalid_grant", _ENDED)
        if (issued := await grants.exchange(grant, kind, secret)) is None:
            raise TokenError("invalid_grant", f"This was used before. {_ENDED}")
        return _issued(grant, issued)

    async def _holds(self, grant: Grant) -> bool:
        """Returns whether the grant was made at this address of ours, and still stands for someone."""
        is_ours = f"{grant.audience}/".startswith(f"{issuer_of(self.request)}/")
        return is_ours and await tokens.reader_of(self.store, grant, address_of(self.request)) is not None


class Authenticator(ClientAuthenticator):
    """Checks a client's secret, from the header or the form, against the stored hash."""

    async def authenticate_request(self, request: Request) -> ClientInformation:
        form = await request.form()
        client_id, secret = _basic(request) or (form.get("client_id", ""), form.get("client_secret", ""))
        client = await self.provider.get_client(str(client_id))
        if client is None or (
            client.client_secret and not hmac.compare_digest(client.client_secret, digest(str(secret)))
        ):
            raise AuthenticationError("The client is unknown, expired or revoked, or its secret is wrong.")
        return client


def _basic(request: Request) -> tuple[str, str] | None:
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        client_id, secret = b64decode(encoded).decode().split(":", 1)
    except ValueError:
        raise AuthenticationError("The Basic header is not base64 of client_id:client_secret.") from None
    return unquote_plus(client_id), unquote_plus(secret)


def _issued(grant: Grant, issued: Tokens) -> OAuthToken:
    return OAuthToken(
        access_token=issued.access,
        refresh_token=issued.refresh,
        expires_in=LIFETIMES["access"],
        scope=" ".join(grant.scopes),
    )
