"""Creating organisations, and showing and changing their settings."""

import re
from ipaddress import ip_network
from typing import Annotated

from msgspec.structs import asdict, replace
from pydantic import AfterValidator, Field

from apostil.app.access import callers, firewall, redirects
from apostil.app.access.callers import Caller
from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations import audit
from apostil.app.operations.admin import usage
from apostil.app.operations.admin.usage import UsageReport
from apostil.app.operations.operation import Arguments
from apostil.app.services import create_organisation
from apostil.storage.accounts.organisations import Organisation, retention_ms
from apostil.storage.conversations import Conversations
from apostil.storage.redis.connection import now_ms
from apostil.storage.store import Store

_MAX_LINK_SECONDS = 7 * 86400  # S3 signs for no longer


def _network(text: str) -> str:
    try:
        return str(ip_network(text.strip(), strict=False))
    except ValueError:
        raise ValueError(f"{text[:60]!r} is not an address or a network such as 203.0.113.0/24") from None


Allowance = Annotated[int, Field(ge=0, le=10**12)]


class SettingChanges(Arguments):
    """New values for the settings that are given; the others stay. None is unlimited."""

    credits: Allowance | None = None
    jobs_per_day: Allowance | None = None
    link_ttl: int = Field(1, ge=1, le=_MAX_LINK_SECONDS)
    retention_days: float = Field(1, ge=0, le=36_500)
    allow_ips: tuple[Annotated[str, AfterValidator(_network)], ...] = ()
    redirect_domains: tuple[Annotated[str, AfterValidator(redirects.parse_entry)], ...] = ()


class OrganisationReport(Organisation, frozen=True, kw_only=True):
    """An organisation's settings, followed by its usage."""

    usage: UsageReport


async def create(store: Store, name: str) -> OrganisationReport:
    """Creates an organisation. Only the command line calls it: no user or key is above their own."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}", name):
        raise invalid(("name", "use up to 63 letters, digits, dots, hyphens and underscores"))
    if not await create_organisation(store, name):
        raise invalid(("name", f"the organisation {name!r} exists already"))
    caller = await callers.operator(store, name)
    await audit.record(store, caller, "organisation.create", name)
    return await show(store, caller)


async def show(store: Store, caller: Caller, days: int = 30) -> OrganisationReport:
    """Returns the settings as they are now, and the usage of the last days."""
    caller.require("manager")
    org = await store.organisations.get(caller.org.name)
    assert org
    if float(org.retention_days).is_integer():
        org = replace(org, retention_days=int(org.retention_days))  # shown as 7, not 7.0
    return OrganisationReport(**asdict(org), usage=await usage.report(store, caller, days))


async def past_retention(store: Store, caller: Caller, days: float) -> tuple[int, int]:
    """Returns how many jobs and how many chat messages a retention of these days would delete at once."""
    caller.require("manager")
    org, before = caller.org.name, now_ms() - retention_ms(days)
    return await store.history.count_ended(org, before), await Conversations(store.redis).count(org, before)


async def change(store: Store, caller: Caller, given: SettingChanges) -> None:
    """Changes the settings that are given. Refuses firewall rules that would shut the caller out."""
    caller.require("manager")
    if given.model_fields_set & {"credits", "jobs_per_day"} and not caller.sets_allowances:
        message = "Credits and the daily quota are set by whoever runs this server. Ask them."
        raise Refusal(RefusalCode.FORBIDDEN, message)
    if caller.address and not firewall.allows(given.allow_ips, caller.address):
        raise invalid(
            ("allow_ips", f"these rules would lock you out; add your own address, {caller.address}")
        )
    # Credits fall by themselves, so the same number is a change too.
    changes = {
        name: value
        for name, value in given.model_dump(exclude_unset=True).items()
        if name == "credits" or value != getattr(caller.org, name)
    }
    if changes:
        await store.organisations.change(caller.org.name, changes)
        old, new = caller.org, replace(caller.org, **changes)
        await audit.record_change(store, caller, "organisation.change", old.name, old, new, changes)
