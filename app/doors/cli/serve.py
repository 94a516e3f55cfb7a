"""`apostil serve` and `apostil worker`."""

from functools import partial
from typing import Annotated

import typer

from apostil.app.doors.cli.command import run_async
from apostil.pipelines.limits import CORES

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8700,
    workers: Annotated[
        int, typer.Option(min=0, help="Parser processes; 0 leaves jobs to other workers.")
    ] = CORES,
    relay: Annotated[
        bool, typer.Option("--relay", help="Pass browsers' chat requests to APOSTIL_RELAY_URL.")
    ] = False,
) -> None:
    """Start the server, its workers and, without APOSTIL_REDIS_URL, a private Redis."""
    from apostil.app.doors.routes import all_doors
    from apostil.app.runtime import lifecycle

    create_app = partial(all_doors, with_relay=relay)
    run_async(lambda settings: lifecycle.serve(settings, host, port, workers, create_app))


@app.command()
def worker(workers: Annotated[int, typer.Option(min=1, help="Parser processes.")] = CORES) -> None:
    """Run more jobs, on the same data folder or on the same Redis and S3."""
    from apostil.app.runtime import background

    run_async(lambda settings: background.work(settings, workers))
