"""Finds the app behind a `client_id`: one that has registered, or one that the id's own address describes."""

from collections.abc import Iterable

import msgspec
from pydantic import AnyUrl, ValidationError
from starlette.requests import Request

from apostil.app.doors.http import address_of, services_of
from apostil.app.errors import Refusal, RefusalCode
from apostil.pipelines.errors import PipelineError
from apostil.storage.accounts.oauth import Client
from apostil.workers.fetch import fetch_small
from apostil.workers.fetch.addresses import Guard

MAX_REGISTRATIONS_PER_HOUR = 200  # from one address; fetching a metadata document counts as one
MAX_METADATA_BYTES = 8 * 1024
REGISTER_AGAIN = "Remove this server from the app and add it again."
_MAX_NAME_LENGTH, _MAX_ID_LENGTH = 100, 512


class _MetadataDocument(msgspec.Struct):
    """What we read of a client ID metadata document."""

    client_id: str
    redirect_uris: list[str]
    client_name: str = ""
    token_endpoint_auth_method: str = "none"
    token_endpoint_auth_methods_supported: tuple[str, ...] = ()


def metadata_host(client_id: str) -> str | None:
    """Returns the host of an id that is the address of a metadata document, and None for any other id."""
    try:
        url = AnyUrl(client_id)
    except ValidationError:
        return None
    # An id that changes when it is normalised could show the user one host and mean another.
    is_plain = str(url) == client_id and not (url.username or url.password or url.fragment is not None)
    has_path = url.scheme == "https" and url.path != "/"
    return url.host if is_plain and has_path and len(client_id) <= _MAX_ID_LENGTH else None


def new_client(client_id: str, name: str, uris: Iterable[AnyUrl], secret_digest: str | None = None) -> Client:
    """Returns the record of an app, with its name as one short line."""
    words = "".join(c if c.isprintable() else " " for c in name).split()
    return Client(client_id, " ".join(words)[:_MAX_NAME_LENGTH], tuple(map(str, uris)), secret_digest)


async def count_registration(request: Request) -> None:
    """Counts a new client against its address's hourly limit, or refuses it."""
    limits = services_of(request).store.hourly
    if wait := await limits.take(f"registrations:{address_of(request)}", MAX_REGISTRATIONS_PER_HOUR):
        message = f"This address has registered too many clients. Try again in {wait:,} seconds."
        raise Refusal(RefusalCode.RATE_LIMITED, message, retry_after=wait)


async def find(request: Request, client_id: str) -> Client:
    """Returns the app, or refuses in words for its user."""
    if metadata_host(client_id):
        await count_registration(request)
        return await _described(client_id, Guard(services_of(request).settings.fetch_allow))
    if client := await services_of(request).store.clients.get(client_id):
        return client
    raise Refusal(
        RefusalCode.INVALID_ARGUMENTS, f"This app is not registered, or no longer. {REGISTER_AGAIN}"
    )


async def _described(client_id: str, guard: Guard) -> Client:
    try:
        body = await fetch_small(client_id, guard, MAX_METADATA_BYTES)
    except PipelineError:  # the cause is kept back, since anyone may ask and it would tell of our network
        raise _unusable(client_id, "could not be fetched from a public address") from None
    try:
        document = msgspec.json.decode(body, type=_MetadataDocument)
        uris = list(map(AnyUrl, document.redirect_uris))
    except (ValueError, RecursionError):
        raise _unusable(client_id, "is not JSON with a client_id and redirect_uris") from None
    if document.client_id != client_id:
        raise _unusable(client_id, "names another client_id")
    if "none" not in (document.token_endpoint_auth_method, *document.token_endpoint_auth_methods_supported):
        raise _unusable(client_id, "does not offer the token_endpoint_auth_method none")
    return new_client(client_id, document.client_name, uris)


def _unusable(client_id: str, cause: str) -> Refusal:
    message = f"The app's description at {client_id} {cause}. Try again later, or tell the app's makers."
    return Refusal(RefusalCode.INVALID_ARGUMENTS, message)
