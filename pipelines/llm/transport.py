"""The HTTP client under both SDKs."""

import httpx2

RETRIES = 6  # the SDKs wait as long as Retry-After says, or else from half a second up to eight
TIMEOUT = httpx2.Timeout(600, connect=10)
NO_KEY = "none"  # given none at all, an SDK looks for credentials in the environment and on disk
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}


def client(own_headers: dict[str, str]) -> httpx2.AsyncClient:
    """Sends `own_headers` and those of HTTP itself: none that an SDK took from the environment."""

    async def vet(request: httpx2.Request) -> None:
        for name in set(request.headers) - _HEADERS:
            if not name.startswith("x-stainless-"):  # the SDKs' notes to themselves
                del request.headers[name]
        request.headers.update(own_headers)

    return httpx2.AsyncClient(
        timeout=TIMEOUT,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
        event_hooks={"request": [vet]},
    )


def split(base_url: str, *call_paths: str) -> tuple[httpx2.URL, dict[str, str]]:
    """Returns the address to which an SDK adds a call's path, and the query to send with each call.

    People paste the address of the call itself, so `call_paths` are taken off its end, in order.
    """
    url = httpx2.URL(base_url)
    path = url.raw_path.partition(b"?")[0].rstrip(b"/")
    for call_path in call_paths:
        path = path.removesuffix(call_path.encode())
    return url.copy_with(raw_path=path or b"/", fragment=None), dict(url.params)


def bearer(api_key: str | None) -> dict[str, str]:
    """Returns the header that carries an API key, if there is one."""
    return {"Authorization": f"Bearer {api_key}"} if api_key else {}
