"""Downloads a document from a caller's URL."""

import asyncio
import hashlib
import ssl
from collections.abc import AsyncIterator
from contextlib import aclosing
from email.message import Message
from email.utils import collapse_rfc2231_value
from functools import cache
from pathlib import Path

import httpx

from apostil.pipelines import limits
from apostil.pipelines.errors import PipelineError
from apostil.storage.errors import disk_trouble
from apostil.workers.addresses import Guard, export_link

_REDIRECTS = 10
_LONGEST_DOWNLOAD = 600  # seconds
_TIMEOUT = httpx.Timeout(60, connect=10)
_WRITE_AT = 1024**2
_SHARE = "Share it with anyone who has the link, or download it and upload the file."


class FetchFailed(PipelineError):
    code = "fetch_failed"


async def fetch(text: str, target: Path, guard: Guard, sha256: str | None = None) -> str:
    """Returns the name that the other server gives the file."""
    url = guard.check(text)
    google = export_link(url)
    url = google or url
    tls = await asyncio.to_thread(_tls)
    try:
        async with asyncio.timeout(_LONGEST_DOWNLOAD):
            for _ in range(_REDIRECTS + 1):
                # A client for each hop: connections are pooled by address, and two hosts may share one.
                async with (
                    httpx.AsyncClient(verify=tls, trust_env=False, timeout=_TIMEOUT) as client,
                    aclosing(await _request(client, url, guard)) as response,
                ):
                    if response.has_redirect_location:
                        url = guard.check(str(url.join(response.headers["location"])))
                        continue
                    _check(response, url, google=google is not None)
                    digest = await receive(response.aiter_bytes(), target)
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
    raise FetchFailed(f"The link redirects more than {_REDIRECTS} times. Give the file's own address.")


async def receive(chunks: AsyncIterator[bytes], target: Path) -> str:
    """Streams a document to a file, within the size limit, and returns its SHA-256."""
    digest, size, pending = hashlib.sha256(), 0, bytearray()

    def write() -> None:
        digest.update(pending)
        try:
            with target.open("ab") as file:
                file.write(pending)
        except OSError as error:
            raise disk_trouble(error) from error
        pending.clear()

    async for chunk in chunks:
        limits.check_size(size := size + len(chunk))
        pending += chunk
        if len(pending) >= _WRITE_AT:
            await asyncio.to_thread(write)
    await asyncio.to_thread(write)
    return digest.hexdigest()


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _request(client: httpx.AsyncClient, url: httpx.URL, guard: Guard) -> httpx.Response:
    async def send(address: str) -> httpx.Response:
        request = client.build_request(
            "GET",
            url.copy_with(host=address),
            headers={"Host": url.netloc.decode(), "Accept-Encoding": "identity", "User-Agent": "Apostil"},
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


def _check(response: httpx.Response, url: httpx.URL, *, google: bool) -> None:
    web_page = response.headers.get("content-type", "").startswith("text/html")
    if google and (web_page or not response.is_success):
        raise FetchFailed(f"Google did not give the file, so it is private or gone. {_SHARE}")
    if not response.is_success:
        raise FetchFailed(
            f"{url.host} answered HTTP {response.status_code}. Check that the link works without signing in, "
            "or upload the file."
        )
    # What arrives is unpacked before it is counted, and only one layer of these keeps that within bounds.
    if response.headers.get("content-encoding", "").lower() not in {"", "identity", "gzip", "deflate"}:
        raise FetchFailed(f"{url.host} sent the file packed, though asked not to. Download it and upload it.")
    if (length := response.headers.get("content-length", "")).isdecimal():
        limits.check_size(int(length))


def _filename(response: httpx.Response, url: httpx.URL) -> str:
    header = Message()
    header["content-disposition"] = response.headers.get("content-disposition", "")
    # Where a server gives the name twice, the encoded one, which comes as a tuple, has the accents.
    names = [
        value for name, value in header.get_params([], header="content-disposition") if name == "filename"
    ]
    encoded = next((collapse_rfc2231_value(name) for name in names if isinstance(name, tuple)), None)
    return encoded or header.get_filename() or url.path
