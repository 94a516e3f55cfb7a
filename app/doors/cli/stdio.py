"""`apostil stdio`."""

from typing import Annotated

import typer

from apostil.app.doors.cli.command import Org, run_async
from apostil.pipelines.limits import CORES

app = typer.Typer()


@app.command()
def stdio(
    pipeline: Annotated[str | None, typer.Argument(help="Leave it out for all tools: the gateway.")] = None,
    org: Org = "default",
) -> None:
    """Speak MCP on standard input and output. No server needs to be running."""
    from apostil.app.doors import stdio

    run_async(lambda settings: stdio.serve(settings, org, pipeline, min(CORES, 2)))
