"""An organisation's usage, settings and audit log."""

import asyncio

from starlette.responses import Response

from apostil.app.doors.console import charts
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.errors import invalid
from apostil.app.operations import audit
from apostil.app.operations.admin import organisations, usage
from apostil.app.operations.operation import Json, parse

_PERIODS = (7, 30, 90)  # days
_SETTINGS = ("credits", "jobs_per_day", "link_ttl", "retention_days", "allow_ips")
_ENTRIES_ON_A_PAGE = 50


async def _usage(request: SignedInRequest) -> Response:
    days = request.number("days") if request.number("days") in _PERIODS else 30
    report = await usage.report(request.store, request.caller, days)
    drawn = await asyncio.to_thread(charts.of, report)
    priced = any(request.services.settings.location.prices)
    return request.page("usage.html", usage=report, periods=_PERIODS, charts=drawn, priced=priced)


async def _settings(request: SignedInRequest) -> Response:
    org = request.caller.org
    shown: dict[str, object] = {  # by the name of the control
        "credits": "" if org.credits is None else org.credits,
        "jobs_per_day": "" if org.jobs_per_day is None else org.jobs_per_day,
        "link_ttl": f"{org.link_ttl / 60:g}",
        "retention_days": f"{org.retention_days:g}",
        "allow_ips": "\n".join(org.allow_ips),
    }
    return request.page("settings.html", shown=shown)


async def _save(request: SignedInRequest) -> Response:
    """Saves only what the user changed, since credits have been spent while the form was open."""
    changes: Json = {
        name: request.text(name).strip() or None
        for name in _SETTINGS
        if request.text(name) != request.text(f"was.{name}")
    }
    if "allow_ips" in changes:
        changes["allow_ips"] = request.words("allow_ips")
    if "link_ttl" in changes:
        try:
            changes["link_ttl"] = round(float(request.text("link_ttl")) * 60)
        except (ValueError, OverflowError):
            raise invalid(("link_ttl", "give a number of minutes")) from None
    await organisations.change(request.store, request.caller, parse(organisations.SettingChanges, changes))
    return redirect("/organisation/settings", "saved")


async def _audit(request: SignedInRequest) -> Response:
    number = request.number("page")
    start = (number - 1) * _ENTRIES_ON_A_PAGE
    entries = await audit.listing(request.store, request.caller, start, _ENTRIES_ON_A_PAGE + 1)
    more = len(entries) > _ENTRIES_ON_A_PAGE
    return request.page("audit.html", entries=entries[:_ENTRIES_ON_A_PAGE], number=number, more=more)


routes = [
    screen("/organisation", "manager", _usage),
    screen("/organisation/settings", "manager", _settings, save=_save),
    screen("/organisation/audit", "manager", _audit),
]
