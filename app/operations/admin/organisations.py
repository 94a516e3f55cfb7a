"""Managing organisations: their settings, usage and audit log."""

import re
from datetime import UTC, datetime, timedelta
from ipaddress import ip_network
from typing import Annotated

import msgspec
from pydantic import AfterValidator, Field

from apostil.app.access import callers
from apostil.app.access.callers import Caller
from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations.operation import Arguments, Json, parse
from apostil.app.services import create_organisation
from apostil.storage.store import Store

_MAX_LINK_SECONDS = 7 * 86400  # S3 signs for no longer
_DOMAIN = re.compile(r"(\*\.)?[a-z0-9]([a-z0-9.-]*[a-z0-9])?")
_SCHEME = re.compile(r"(?!(javascript|data|file|vbscript|blob|about|https?):)[a-z][a-z0-9+.-]*:")
_METRICS = ("calls", "failures", "refunds", "milliseconds", "pages", "input_tokens", "output_tokens")


def _network(text: str) -> str:
    try:
        return str(ip_network(text.strip(), strict=False))
    except ValueError:
        raise ValueError(f"{text[:60]!r} is not an address or a network such as 203.0.113.0/24") from None


def _redirect_target(text: str) -> str:
    target = text.strip().lower().removeprefix("https://").rstrip("/")
    if not (_DOMAIN.fullmatch(target) or _SCHEME.fullmatch(target)):
        raise ValueError(
            f"{text[:60]!r} is not a domain such as claude.ai, or an app's own scheme such as cursor:"
        )
    return target


Allowance = Annotated[int, Field(ge=0, le=10**12)]


class SettingChanges(Arguments):
    """Only the settings that are given change. None is unlimited."""

    credits: Allowance | None = None
    jobs_per_day: Allowance | None = None
    link_ttl: int = Field(1, ge=1, le=_MAX_LINK_SECONDS)
    retention_days: float = Field(1, ge=0, le=36_500)
    allow_ips: tuple[Annotated[str, AfterValidator(_network)], ...] = ()
    redirect_domains: tuple[Annotated[str, AfterValidator(_redirect_target)], ...] = ()


async def audit(store: Store, caller: Caller, action: str, subject: str, **details: object) -> None:
    await store.audit.add(caller.org.name, caller.name, action, subject, details)


def timestamp(milliseconds: int | None) -> str | None:
    return f"{datetime.fromtimestamp(milliseconds / 1000, UTC):%Y-%m-%dT%H:%M:%SZ}" if milliseconds else None


async def create(store: Store, name: str) -> Json:
    """For the operator alone: no user or key is above its own organisation."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}", name):
        raise invalid(("name", "use up to 63 letters, digits, dots, hyphens and underscores"))
    if not await create_organisation(store, name):
        raise invalid(("name", f"the organisation {name!r} exists already"))
    caller = await callers.operator(store, name)
    await audit(store, caller, "organisation.create", name)
    return await show(store, caller)


async def show(store: Store, caller: Caller, days: int = 30) -> Json:
    caller.require("manager")
    org = await store.organisations.get(caller.org.name)
    assert org
    settings: Json = msgspec.to_builtins(org)
    if float(org.retention_days).is_integer():
        settings["retention_days"] = int(org.retention_days)
    return settings | {"usage": await usage(store, caller, days)}


async def change(store: Store, caller: Caller, given: Json) -> None:
    caller.require("manager")
    changes = parse(SettingChanges, given).model_dump(exclude_unset=True)
    if changes.keys() & {"credits", "jobs_per_day"} and not caller.sets_allowances:
        raise Refusal(
            RefusalCode.FORBIDDEN,
            "Credits and the daily quota are set by whoever runs this server. Ask them.",
        )
    if caller.address and not callers.inside(changes.get("allow_ips", ()), caller.address):
        raise invalid(
            ("allow_ips", f"these rules would lock you out; add your own address, {caller.address}")
        )
    # Credits fall by themselves, so the same number is a change too.
    changes = {
        name: value
        for name, value in changes.items()
        if name == "credits" or value != getattr(caller.org, name)
    }
    if changes:
        await store.organisations.change(caller.org.name, changes)
        await audit(store, caller, "organisation.change", caller.org.name, **changes)


async def usage(store: Store, caller: Caller, days: int) -> Json:
    """Totals over the last days, and a row for each day, pipeline, channel and owner (a key or a user)."""
    caller.require("manager")
    today = datetime.now(UTC).date()
    rows = msgspec.to_builtins(
        await store.usage.rows(caller.org.name, [today - timedelta(n) for n in range(days)])
    )
    totals: Json = {metric: sum(row[metric] for row in rows) for metric in _METRICS}
    totals["cost"] = sum(row["cost_millionths"] for row in rows) / 1e6
    for row in rows:
        row["cost"] = row.pop("cost_millionths") / 1e6
    return {"days": days, **totals, "rows": rows}


async def audit_log(store: Store, caller: Caller, start: int = 0, limit: int = 100) -> list[Json]:
    caller.require("manager")
    entries = await store.audit.newest(caller.org.name, start, limit)
    return [msgspec.to_builtins(entry) | {"time": timestamp(entry.time)} for entry in entries]
