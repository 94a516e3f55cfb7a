"""An organisation's usage, settings and audit log."""

import asyncio

from starlette.responses import Response

from apostil.app.doors.console import charts
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.doors.console.template_filters import counted
from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations import audit
from apostil.app.operations.admin import job_admin, organisations, usage
from apostil.app.operations.admin.list_edit import ListEdit
from apostil.app.operations.operation import Json, parse

_PERIODS = (1, 7, 30, 90)  # days
_SETTINGS = ("credits", "jobs_per_day", "link_ttl", "retention_days", "allow_ips")
_ENTRIES_ON_A_PAGE = 50


async def _usage(request: SignedInRequest) -> Response:
    days = request.number("days", 30) if request.number("days", 30) in _PERIODS else 30
    report = await usage.report(request.store, request.caller, days)
    drawn = await asyncio.to_thread(charts.of, report)
    priced = any(request.services.settings.location.prices)
    names = await job_admin.owners(request.store, request.caller)
    return request.page(
        "usage.html", usage=report, periods=_PERIODS, charts=drawn, priced=priced, names=names
    )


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
        edit = ListEdit(request.words("was.allow_ips"), request.words("allow_ips"))
        changes["allow_ips"] = edit.applied(request.caller.org.allow_ips)
    if "link_ttl" in changes:
        try:
            changes["link_ttl"] = round(float(request.text("link_ttl")) * 60)
        except (ValueError, OverflowError):
            raise invalid(("link_ttl", "give a number of minutes")) from None
    given = parse(organisations.SettingChanges, changes)
    if "retention_days" in changes and request.text("confirmed") != request.text("retention_days"):
        await _ask_before_deleting(request, given.retention_days)
    await organisations.change(request.store, request.caller, given)
    return redirect("/organisation/settings", "saved")


async def _ask_before_deleting(request: SignedInRequest, days: float) -> None:
    """Refuses a retention that would delete anything at once, so that the form asks whether it is meant."""
    jobs, messages = await organisations.past_retention(request.store, request.caller, days)
    if days < request.caller.org.retention_days and (jobs or messages or not days):
        lost = f"{counted(jobs, 'job')} with all files, and {counted(messages, 'chat message')}"
        later = "" if days else " Every later result would be deleted as soon as it is ready."
        message = f"Nothing was saved yet. This retention deletes {lost}, at once and for good.{later}"
        raise Refusal(
            RefusalCode.NOT_READY, f"{message} If you mean that, tick the box below it and save again."
        )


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
