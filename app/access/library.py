"""Who may see which pages of a library, and how often they may ask."""

import unicodedata
from dataclasses import dataclass

from apostil.app.access.callers import Caller
from apostil.app.access.pipelines import usable_pipelines
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.services import Services
from apostil.pipelines.library.snapshot import Audience
from apostil.storage.store import Store

SEARCH, QUERY = "search_docs", "query_docs_filesystem"


def group_key(name: str) -> str:
    """Returns what is compared of a group's name: not its case, its spacing or how its accents are stored."""
    return " ".join(unicodedata.normalize("NFC", name.casefold()).split())


@dataclass(frozen=True)
class LibraryReader:
    """Someone who reads an organisation's library.

    A client credential is signed in with no groups. Only a manager in the console sees all.
    """

    org: str
    signed_in: bool
    groups: tuple[str, ...] = ()
    sees_all: bool = False
    public_only: bool = False  # signed in, but not for the library

    def may_see(self, audience: Audience) -> bool:
        """Returns whether they see a page: the one rule behind every tool, resource, count and error."""
        if self.sees_all:
            return True
        if audience.groups:
            own = set(map(group_key, self.groups))
            return self.signed_in and not own.isdisjoint(map(group_key, audience.groups))
        return audience.public or (self.signed_in and not self.public_only)


async def reader_for(store: Store, caller: Caller) -> LibraryReader:
    """Returns the caller as a reader. A key sees private pages only if it could ask a chat about them."""
    admitted = caller.key is None or any(
        pipeline.library for pipeline in await usable_pipelines(store, caller)
    )
    return LibraryReader(caller.org.name, signed_in=True, groups=caller.groups, public_only=not admitted)


async def count_request(services: Services, address: str) -> None:
    """Counts a request against its address's hourly limit, or refuses it."""
    limit = services.settings.library_requests_per_hour
    await _count(services, f"address:{address}", limit, "requests from this address")


async def count_call(services: Services, reader: LibraryReader, tool: str) -> None:
    """Counts a call against its tool's hourly limit, or refuses it.

    Anonymous readers share one allowance for each tool, and those who are signed in another.
    """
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
        raise Refusal(RefusalCode.RATE_LIMITED, message, retry_after=wait)
