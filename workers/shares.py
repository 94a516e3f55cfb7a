"""How a worker's places for jobs and its parsers are shared among organisations, and then among owners."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

MAX_JOBS = 200  # at once on a worker, nearly all of them waiting on a model or a download
# Parsers beyond a worker's own number, so that long documents hold up nobody but their owner.
_EXTRA_FOR_ORGANISATIONS, _EXTRA_FOR_OWNERS = 8, 2

Tenant = tuple[str, ...]  # (organisation,) or (organisation, owner)


@dataclass(frozen=True, eq=False)
class Ticket:
    """Stands for one attempt at a job. The owner is a key or a user."""

    org: str = ""
    owner: str = ""


def tally(tickets: Iterable[Ticket]) -> Counter[Tenant]:
    """Returns how many of the tickets each organisation and each owner has."""
    return Counter(tenant for ticket in tickets for tenant in ((ticket.org,), (ticket.org, ticket.owner)))


def extra_parsers(ticket: Ticket, busy: Counter[Tenant]) -> int:
    """Returns by how many parsers the worker may exceed its number for this ticket's sake."""
    if not busy[ticket.org,]:
        return _EXTRA_FOR_ORGANISATIONS
    return 0 if busy[ticket.org, ticket.owner] else _EXTRA_FOR_OWNERS


def has_room_in_line(wanting: Collection[Ticket], parsers: int) -> bool:
    """Says whether a worker with no spare parser should still take a job, for an extra one."""
    return len({ticket.org for ticket in wanting}) < parsers + _EXTRA_FOR_ORGANISATIONS


def in_line_for_parsers(wanting: Collection[Ticket], parsers: int) -> set[Tenant]:
    """Returns whom a worker with no spare parser passes over: those whom no extra one would serve."""
    owners = {(ticket.org, ticket.owner) for ticket in wanting}
    per_org = Counter(org for org, _ in owners)
    return {*owners, *((org,) for org, count in per_org.items() if count >= parsers + _EXTRA_FOR_OWNERS)}


def at_their_share_of_jobs(running: Collection[Ticket]) -> set[Tenant]:
    """Returns whom a full worker passes over. It goes past `MAX_JOBS` for those below an equal share."""
    if len(running) < MAX_JOBS:
        return set()
    held = Counter((ticket.org, ticket.owner) for ticket in running)
    per_org = Counter(org for org, _ in held)
    share = MAX_JOBS // len(per_org)
    return {
        *((org, owner) for (org, owner), count in held.items() if count >= share // per_org[org]),
        *((org,) for org, owners in per_org.items() if owners >= share),
    }
