"""`apostil run`."""

from collections.abc import Coroutine, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from apostil.app.doors.cli.command import AsJson, run_async

if TYPE_CHECKING:
    from apostil.app.settings import Settings

app = typer.Typer()
Output = Annotated[
    Path | None, typer.Option("-o", "--output", metavar="DIR", help="Default: beside each file.")
]


@app.command()
def run(
    pipeline: Annotated[str, typer.Argument(help="A shipped pipeline, such as review, or a pipeline file.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, or folders of them.")],
    output: Output = None,
    instructions: Annotated[str, typer.Option(help="For the pipeline's model steps.")] = "",
    supporting: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A playbook or style guide for them."),
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(metavar="FILE.xlsx", help="Also write a workbook of all findings or extracted values."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a pipeline on files here, with no server, and write NAME.annotated.EXT."""
    run_in_place(
        pipeline, files, output, {"instructions": instructions}, supporting or [], as_json, table=table
    )


def run_in_place(
    pipeline: str,
    files: list[Path],
    output: Path | None,
    options: Mapping[str, object],
    supporting: list[Path],
    as_json: bool,
    earlier: Path | None = None,
    table: Path | None = None,
) -> None:
    """Runs a pipeline with these fields of `RunOptions`, and exits with 1 if any file fails."""
    from apostil.workers.parsers.fork_server import ForkServer

    with ForkServer(lazy=True) as server:  # first, so that it loads while we do
        from apostil.app.doors.cli.in_place import InPlaceRun, chosen

        def start(settings: "Settings") -> Coroutine[Any, Any, bool]:
            running = InPlaceRun(
                chosen(pipeline), files, output, options, supporting, as_json, earlier, table
            )
            return running.run(settings, server)

        if not run_async(start, as_json):
            raise typer.Exit(1)
