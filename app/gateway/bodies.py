"""Reading a request's body, up to a limit."""

from starlette.requests import ClientDisconnect, Request

from apostil.app.errors import Refusal


async def body_of(request: Request, most: int) -> bytes:
    too_large = Refusal("too_large", f"This request may have at most {most >> 10:,} KB. Send less.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise too_large
    except ClientDisconnect:
        raise Refusal("invalid_arguments", "The request broke off. Send it again.") from None
    return bytes(body)
