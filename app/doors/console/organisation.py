"""An organisation's usage, settings and audit log."""

import asyncio

from starlette.responses import Response

from apostil.app.doors.console import charts
from apostil.app.doors.console.visit import UserVisit, redirect, screen
from apostil.app.errors import invalid
from apostil.app.operations.admin import organisations
from apostil.app.operations.operation import Json

_PERIODS = (7, 30, 90)  # days
_SETTINGS = ("credits", "jobs_per_day", "link_ttl", "retention_days", "allow_ips")
_ENTRIES_ON_A_PAGE = 50


async def _usage(visit: UserVisit) -> Response:
    days = visit.number("days") if visit.number("days") in _PERIODS else 30
    usage = await organisations.usage(visit.store, visit.caller, days)
    drawn = await asyncio.to_thread(charts.of, usage["rows"], days)
    priced = any(visit.services.settings.location.prices)
    return visit.page("usage.html", usage=usage, periods=_PERIODS, charts=drawn, priced=priced)


async def _settings(visit: UserVisit) -> Response:
    org = visit.caller.org
    shown = {
        "credits": "" if org.credits is None else org.credits,
        "jobs_per_day": "" if org.jobs_per_day is None else org.jobs_per_day,
        "link_ttl": f"{org.link_ttl / 60:g}",
        "retention_days": f"{org.retention_days:g}",
        "allow_ips": "\n".join(org.allow_ips),
    }
    return visit.page("settings.html", shown=shown)


async def _save(visit: UserVisit) -> Response:
    """Sends only what the user changed: credits have been spent since the form was shown."""
    changes: Json = {
        name: visit.text(name).strip() or None
        for name in _SETTINGS
        if visit.text(name) != visit.text(f"was.{name}")
    }
    if "allow_ips" in changes:
        changes["allow_ips"] = visit.words("allow_ips")
    if "link_ttl" in changes:
        try:
            changes["link_ttl"] = round(float(visit.text("link_ttl")) * 60)
        except (ValueError, OverflowError):
            raise invalid(("link_ttl", "give a number of minutes")) from None
    await organisations.change(visit.store, visit.caller, changes)
    return redirect("/organisation/settings", "saved")


async def _audit(visit: UserVisit) -> Response:
    number = visit.number("page")
    start = (number - 1) * _ENTRIES_ON_A_PAGE
    entries = await organisations.audit_log(visit.store, visit.caller, start, _ENTRIES_ON_A_PAGE + 1)
    more = len(entries) > _ENTRIES_ON_A_PAGE
    return visit.page("audit.html", entries=entries[:_ENTRIES_ON_A_PAGE], number=number, more=more)


routes = [
    screen("/organisation", "manager", _usage),
    screen("/organisation/settings", "manager", _settings, save=_save),
    screen("/organisation/audit", "manager", _audit),
]
