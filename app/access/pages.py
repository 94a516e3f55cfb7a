"""Who may see which pages of a library, and how often they may ask."""

from dataclasses import dataclass

from apostil.app.errors import Refusal
from apostil.app.services import Services
from apostil.pipelines.library.snapshot import Audience

SEARCH, QUERY = "search_docs", "query_docs_filesystem"


@dataclass(frozen=True)
class Reader:
    """A key or a client credential is signed in with no groups. Only a manager in the console sees all."""

    org: str
    signed_in: bool
    groups: tuple[str, ...] = ()
    sees_all: bool = False

    def may_see(self, audience: Audience) -> bool:
        """The one rule behind every tool, resource, count, filter and error."""
        if self.sees_all:
            return True
        if audience.groups:
            return self.signed_in and not set(audience.groups).isdisjoint(self.groups)
        return self.signed_in or audience.public


async def count_request(services: Services, address: str) -> None:
    limit = services.settings.library_requests_per_hour
    await _count(services, f"address:{address}", limit, "requests from this address")


async def count_call(services: Services, reader: Reader, tool: str) -> None:
    """Anonymous readers share one allowance for each tool, and those who are signed in another."""
    settings = services.settings
    limit = {
        (SEARCH, False): settings.library_searches_per_hour,
        (QUERY, False): settings.library_queries_per_hour,
        (SEARCH, True): settings.library_authed_searches_per_hour,
        (QUERY, True): settings.library_authed_queries_per_hour,
    }.get((tool, reader.signed_in))
    if limit:
        name = f"{tool}:{reader.org}:{'authed' if reader.signed_in else 'public'}"
        await _count(services, name, limit, f"calls of {tool}")


async def _count(services: Services, name: str, limit: int, what: str) -> None:
    if wait := await services.store.hourly.take(name, limit):
        message = f"The library takes {limit:,} {what} an hour. Try again in {wait:,} seconds."
        raise Refusal("rate_limited", message, retry_after=wait)
