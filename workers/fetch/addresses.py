"""Which addresses a job may fetch from."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

import httpx

from apostil.pipelines.errors import PipelineError

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network
_UNICAST = IPv6Network("2000::/3")  # leaves out NAT64, IPv4-compatible and site-local addresses
_TUNNELS = (IPv6Network("2002::/16"), IPv6Network("2001::/32"))  # 6to4 and Teredo, which hide an IPv4 address
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")
# A thread for each job: the event loop has so few that one caller's slow names would hold up all others.
_LOOK_UPS = ThreadPoolExecutor(1000)


class UrlRefused(PipelineError):
    """A URL leads to an address that jobs may not fetch from."""

    code = "url_refused"


async def resolve(host: str) -> list[str]:
    look_up = partial(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    found = await asyncio.get_running_loop().run_in_executor(_LOOK_UPS, look_up)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def parse_address(text: str) -> Address:
    """Returns the address in a text. An IPv4 address stays one, however a dual-stack socket spells it."""
    address = ip_address(text)
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


@dataclass(frozen=True)
class Guard:
    """Lets jobs reach public addresses, and the private networks that the operator allows."""

    allowed: Sequence[Network] = ()  # private networks that may be reached all the same
    resolver: Callable[[str], Awaitable[list[str]]] = resolve

    def check(self, text: str) -> httpx.URL:
        """Refuses what can be refused without asking a name server."""
        try:
            url = httpx.URL(text.strip())
            host = url.host.rstrip(".")
        except (httpx.InvalidURL, UnicodeError):
            raise UrlRefused("The URL is not well formed. Give a whole http or https address.") from None
        if url.scheme not in {"http", "https"} or not host or not 0 < (url.port or 80) < 65536:
            raise UrlRefused("Only http and https addresses are fetched. Upload a local file instead.")
        try:
            address = parse_address("127.0.0.1" if host.rpartition(".")[2] == "localhost" else host)
        except ValueError:
            return url
        if not self._permits(address):
            raise _private(url)
        return url

    async def addresses(self, url: httpx.URL) -> list[str]:
        """Returns a host's checked addresses. Connect to these: the name could resolve otherwise next."""
        found = await self.resolver(url.raw_host.decode())
        permitted = [address for address in found if self._permits(parse_address(address))]
        if not permitted:
            raise _private(url)
        return permitted

    def _permits(self, address: Address) -> bool:
        if any(address in network for network in self.allowed):
            return True
        if isinstance(address, IPv6Address):
            return address.is_global and address in _UNICAST and not any(address in net for net in _TUNNELS)
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def _private(url: httpx.URL) -> UrlRefused:
    return UrlRefused(
        f"{url.host} is a private or local address, which this server does not fetch from. "
        "Upload the file instead, or have its network added to APOSTIL_FETCH_ALLOW."
    )
