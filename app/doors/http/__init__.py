"""What every HTTP door reads from a request, and how it answers in JSON."""

from collections.abc import Mapping

import msgspec
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response

from apostil.app.errors import Refusal, RefusalCode
from apostil.app.services import Services


def services_of(request: HTTPConnection) -> Services:
    services: Services = request.app.state.services
    return services


def address_of(request: HTTPConnection) -> str:
    """Returns the client's address. uvicorn has already put a trusted proxy's client in its place."""
    return request.client.host if request.client else ""


def base_url_of(request: HTTPConnection) -> str:
    """Returns the address at which this client reaches the server, for links."""
    return services_of(request).settings.public_url or f"{request.url.scheme}://{request.url.netloc}"


def bearer_of(request: HTTPConnection) -> str | None:
    """Returns the bearer token: None without an Authorization header, and empty if it holds anything else."""
    if (header := request.headers.get("authorization")) is None:
        return None
    scheme, _, token = header.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def json_response(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def refused(refusal: Refusal) -> Response:
    """Returns the refusal as a JSON response, with its status and headers."""
    headers = {"WWW-Authenticate": 'Bearer realm="apostil"'} if refusal.status == 401 else {}
    if refusal.retry_after is not None:
        headers["Retry-After"] = str(refusal.retry_after)
    return json_response(refusal.body, refusal.status, headers)


def too_large(max_bytes: int) -> Refusal:
    return Refusal(RefusalCode.TOO_LARGE, f"This request may have at most {max_bytes >> 10:,} KB. Send less.")


async def body_of(request: Request, max_bytes: int) -> bytes:
    """Reads the whole body, or refuses one that is too large or breaks off."""
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large(max_bytes)
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > max_bytes:
                raise too_large(max_bytes)
    except ClientDisconnect:
        raise Refusal(RefusalCode.INVALID_ARGUMENTS, "The request broke off. Send it again.") from None
    return bytes(body)
