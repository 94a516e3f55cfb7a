"""The `apostil` command. Each command imports what it needs when it runs, so that the others start fast."""

import atexit
import gc
from typing import Annotated

import typer

from apostil.app.doors.cli import (
    apps,
    clean,
    compare,
    connect,
    credentials,
    keys,
    library,
    maintenance,
    orgs,
    pipelines,
    run,
    serve,
    stdio,
    users,
)

app = typer.Typer(
    help="A document pipeline server for AI agents: the same file back, with comments on the exact words.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for ungrouped in (serve, stdio, connect, run, compare, clean, maintenance):
    app.add_typer(ungrouped.app)
app.add_typer(keys.app, name="keys")
app.add_typer(pipelines.app, name="pipelines")
app.add_typer(orgs.app, name="orgs")
app.add_typer(users.app, name="users")
app.add_typer(apps.app, name="apps")
app.add_typer(credentials.app, name="credentials")
app.add_typer(library.app, name="library")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"apostil {version('apostil')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Print the version and exit.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Declares the options that stand before any command."""


def main() -> None:
    # Modules, documents and pages all live to the end, so collecting as they come, or at exit, finds nothing.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    app(prog_name="apostil")
