"""`apostil clean`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from apostil.app.doors.cli.command import AsJson
from apostil.app.doors.cli.run import Output, run_in_place

app = typer.Typer()
Changes = StrEnum("Changes", ["accept", "reject", "keep"])
Choice = StrEnum("Choice", ["remove", "keep"])


@app.command()
def clean(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    changes: Annotated[
        Changes | None, typer.Option(help="What becomes of tracked changes; needed if a file has any.")
    ] = None,
    comments: Annotated[
        Choice, typer.Option(help="Comments that are kept lose their authors' names.")
    ] = Choice.remove,
    hidden: Annotated[
        Choice, typer.Option(help="Hidden text, shapes, slides and sheets, and speaker notes.")
    ] = Choice.remove,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Write NAME.clean.EXT, without comments, hidden content and personal metadata."""
    cleaning = {"changes": changes and changes.value, "comments": comments.value, "hidden": hidden.value}
    run_in_place("comment", files, output, {"clean": cleaning}, [], as_json)
