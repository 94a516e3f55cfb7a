"""Downloads a document from a caller's URL."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import aclosing
from email.message import Message
from email.utils import collapse_rfc2231_value
from functools import cache
from pathlib import Path

import httpx

from apostil.pipelines import limits
from apostil.workers.fetch import drive, links
from apostil.workers.fetch.addresses import Guard
from apostil.workers.fetch.cookies import Cookies
from apostil.workers.fetch.errors import FetchFailed
from apostil.workers.fetch.incoming import receive

__all__ = ["FetchFailed", "fetch", "fetch_small"]

_MAX_REDIRECTS = 10
_MAX_SECONDS = 600  # for a download
_MAX_SMALL_SECONDS = 10
_TIMEOUT = httpx.Timeout(60, connect=10)


async def fetch(text: str, target: Path, guard: Guard, sha256: str | None = None, org: str = "") -> str:
    """Writes the file at a URL to `target`, and returns the name that the other server gives it."""
    url = guard.check(text)
    tls = await asyncio.to_thread(_tls)
    cookies, service = Cookies(), None
    asked: set[httpx.URL] = set()
    try:
        async with asyncio.timeout(_MAX_SECONDS):
            for _ in range(_MAX_REDIRECTS + 1):
                # Any hop may be a sharing link, as behind a short link. But a service that sends us
                # from the file's address back to its page must not be asked in circles.
                service = links.service_of(url) or service
                if (direct := links.file_url(url)) not in asked:
                    url = direct
                asked.add(url)
                # A client for each hop: connections are pooled by address, and two hosts may share one.
                async with (
                    httpx.AsyncClient(verify=tls, trust_env=False, timeout=_TIMEOUT) as client,
                    aclosing(await _request(client, url, guard, cookies)) as response,
                ):
                    cookies.keep(url, response)
                    if following := await _next_hop(url, response):
                        url = guard.check(str(following))
                        continue
                    _check(response, url, service)
                    digest = await receive(_body(response, url), target, org)
                    if sha256 and digest != sha256:
                        raise FetchFailed(
                            f"The download's SHA-256 is {digest}, not the one given. Check the link."
                        )
                    return _filename(response, url)
    except (TimeoutError, httpx.TimeoutException):
        raise FetchFailed(f"{url.host} took too long to send the file. Try again, or upload it.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        cause = str(error) or type(error).__name__
        raise FetchFailed(
            f"The download from {url.host} failed ({cause}). Check the link, or upload the file."
        ) from None
    raise FetchFailed(f"The link redirects more than {_MAX_REDIRECTS} times. Give the file's own address.")


async def fetch_small(text: str, guard: Guard, max_bytes: int) -> bytes:
    """Returns the short body at exactly this URL, for a request that is waiting. It follows no redirect."""
    url, body = guard.check(text), b""
    tls = await asyncio.to_thread(_tls)
    try:
        async with (
            asyncio.timeout(_MAX_SMALL_SECONDS),
            httpx.AsyncClient(verify=tls, trust_env=False) as client,
            aclosing(await _request(client, url, guard, Cookies())) as response,
        ):
            if response.status_code != 200:
                raise FetchFailed(f"{url.host} answered HTTP {response.status_code}.")
            async for chunk in response.aiter_raw():
                if len(body := body + chunk) > max_bytes:
                    raise FetchFailed(f"{url.host} sent more than {max_bytes:,} bytes.")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        raise FetchFailed(f"The request to {url.host} failed ({type(error).__name__}).") from None
    return body


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _request(
    client: httpx.AsyncClient, url: httpx.URL, guard: Guard, cookies: Cookies
) -> httpx.Response:
    headers = {b"Host": url.netloc, b"Accept-Encoding": b"identity", b"User-Agent": b"Apostil"}

    async def send(address: str) -> httpx.Response:
        request = client.build_request(
            "GET",
            url.copy_with(host=address),
            headers=headers | cookies.headers(url),
            extensions={"sni_hostname": url.raw_host.decode()},
        )
        return await client.send(request, stream=True)

    *others, last = await guard.addresses(url)
    for address in others:
        try:
            return await send(address)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            continue
    return await send(last)


async def _next_hop(url: httpx.URL, response: httpx.Response) -> httpx.URL | None:
    if response.has_redirect_location:
        return url.join(response.headers["location"])
    if links.service_of(url) is links.GOOGLE and _is_web_page(response):
        return await drive.detour(url, response.status_code, _body(response, url))
    return None


def _check(response: httpx.Response, url: httpx.URL, service: links.Service | None) -> None:
    """Raises unless the response is the file. `service` is the last one that the link led through."""
    status = response.status_code
    if status == 429 or response.is_server_error:
        raise FetchFailed(
            f"{url.host} is busy or failing (HTTP {status}). Try again later, or upload the file."
        )
    if service and (_is_web_page(response) or not response.is_success):
        raise FetchFailed(
            f"{service.name} did not give the file, so it is private, gone, or not to be downloaded. "
            "Share it with anyone who has the link, or download it and upload the file."
        )
    if not response.is_success:
        raise FetchFailed(
            f"{url.host} answered HTTP {status}. Check that the link works without signing in, "
            "or upload the file."
        )
    if (length := response.headers.get("content-length", "")).isdecimal():
        limits.check_size(int(length))


def _is_web_page(response: httpx.Response) -> bool:
    is_attachment = response.headers.get("content-disposition", "").lower().startswith("attachment")
    return response.headers.get("content-type", "").lower().startswith("text/html") and not is_attachment


def _body(response: httpx.Response, url: httpx.URL) -> AsyncIterator[bytes]:
    # What arrives is unpacked before it is counted, and only one layer of these keeps that within bounds.
    if response.headers.get("content-encoding", "").lower() not in {"", "identity", "gzip", "deflate"}:
        raise FetchFailed(f"{url.host} sent the file packed, though asked not to. Download it and upload it.")
    return response.aiter_bytes()


def _filename(response: httpx.Response, url: httpx.URL) -> str:
    header = Message()
    header["content-disposition"] = response.headers.get("content-disposition", "")
    # Where a server gives the name twice, the encoded one, which comes as a tuple, has the accents.
    names = [
        value for name, value in header.get_params([], header="content-disposition") if name == "filename"
    ]
    encoded = next((collapse_rfc2231_value(name) for name in names if isinstance(name, tuple)), None)
    return encoded or header.get_filename() or url.path
