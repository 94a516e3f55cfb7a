"""`apostil orgs`."""

from typing import TYPE_CHECKING, Annotated

import typer

from apostil.app.doors.cli.command import AsJson, cell, group, run_as_operator, show, show_table, table

if TYPE_CHECKING:
    from apostil.app.access.callers import Caller
    from apostil.app.operations.admin.organisations import OrganisationReport
    from apostil.app.services import Services

app = group("Create organisations, and set their credits, quota, retention and firewall.")
Name = Annotated[str, typer.Argument(metavar="NAME")]
Allowance = Annotated[str | None, typer.Option(metavar="N|unlimited")]
_USAGE = (
    "day",
    "pipeline",
    "channel",
    "owner",
    "calls",
    "failures",
    "refunds",
    "pages",
    "input_tokens",
    "output_tokens",
    "cost",
)


@app.command()
def create(name: Name, as_json: AsJson = False) -> None:
    """Create an organisation, with the shipped pipelines."""
    from apostil.app.operations.admin import organisations

    show(
        run_as_operator("default", as_json, lambda services, _: organisations.create(services.store, name)),
        as_json,
        f"Created {name}.",
    )


@app.command("list")
def listing(as_json: AsJson = False) -> None:
    """List the organisations."""
    names = run_as_operator("default", as_json, lambda services, _: services.store.organisations.names())
    show([{"name": name} for name in names], as_json, "\n".join(["NAME", *names]))


@app.command("set")
def change(
    name: Name,
    allowance: Annotated[str | None, typer.Option("--credits", metavar="N|unlimited")] = None,
    jobs_per_day: Allowance = None,
    link_ttl: Annotated[int | None, typer.Option(metavar="SECONDS", help="How long a link lasts.")] = None,
    retention_days: Annotated[
        float | None, typer.Option(metavar="N", help="How long documents are kept.")
    ] = None,
    allow_ips: Annotated[
        list[str] | None,
        typer.Option("--allow-ip", metavar="CIDR", help='Replaces the firewall; "" opens it.'),
    ] = None,
    redirect_domains: Annotated[
        list[str] | None,
        typer.Option("--redirect-domain", help='Replaces where OAuth may redirect; "" for nowhere.'),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Change the settings that are given."""
    from apostil.app.operations.admin import organisations
    from apostil.app.operations.operation import parse

    limits = {
        "credits": allowance,
        "jobs_per_day": jobs_per_day,
        "link_ttl": link_ttl,
        "retention_days": retention_days,
    }
    lists = {"allow_ips": allow_ips, "redirect_domains": redirect_domains}
    changes: dict[str, object] = {
        setting: None if value == "unlimited" else value
        for setting, value in limits.items()
        if value is not None
    }
    changes |= {setting: list(filter(None, values)) for setting, values in lists.items() if values}

    async def changing(services: "Services", caller: "Caller") -> "OrganisationReport":
        await organisations.change(services.store, caller, parse(organisations.SettingChanges, changes))
        return await organisations.show(services.store, caller)

    org = run_as_operator(name, as_json, changing)
    show(org, as_json, _settings(org))


@app.command("show")
def show_one(
    name: Name,
    days: Annotated[int, typer.Option(min=1, max=3660, help="Days of usage.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Print an organisation's settings and usage."""
    from apostil.app.operations.admin import organisations

    org = run_as_operator(
        name, as_json, lambda services, caller: organisations.show(services.store, caller, days)
    )
    usage = table(org.usage.rows, _USAGE) if org.usage.rows else f"No usage in the last {days} days."
    show(org, as_json, f"{_settings(org)}\n\n{usage}")


@app.command("audit")
def audit_log(name: Name, limit: Annotated[int, typer.Option(min=1)] = 100, as_json: AsJson = False) -> None:
    """Print the latest changes to keys, pipelines, users and settings."""
    from apostil.app.operations import audit

    rows = run_as_operator(
        name, as_json, lambda services, caller: audit.listing(services.store, caller, 0, limit)
    )
    show_table(rows, as_json, ("time", "actor", "action", "subject"), "Nothing has been changed yet.")


def _settings(org: "OrganisationReport") -> str:
    settings = {name: getattr(org, name) for name in org.__struct_fields__ if name != "usage"}
    return "\n".join(
        f"{name.replace('_', ' '):18}{'unlimited' if value is None else cell(value)}"
        for name, value in settings.items()
    )
