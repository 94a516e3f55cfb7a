"""`apostil compare`."""

from pathlib import Path
from typing import Annotated

import typer

from apostil.app.doors.cli.command import AsJson
from apostil.app.doors.cli.run import run_in_place

app = typer.Typer()


@app.command()
def compare(
    old: Annotated[Path, typer.Argument(help="The earlier version.")],
    new: Annotated[Path, typer.Argument(help="The later version, in any format.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="Default: beside NEW.")
    ] = None,
    author: Annotated[str, typer.Option(help="The name on the changes or comments.")] = "",
    as_json: AsJson = False,
) -> None:
    """List what differs between two versions, and write a redline or commented copy, NEW.compared.EXT."""
    run_in_place("comment", [new], output, {"author": author}, [], as_json, earlier=old)
