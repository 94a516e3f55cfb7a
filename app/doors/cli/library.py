"""`apostil library`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from apostil.app.doors.cli.command import AsJson, Org, group, run_as_operator, show, warn

app = group("Keep the documentation library equal to a folder.")
_LINE_EVERY = 5  # seconds between lines of progress in a log


@app.command()
def sync(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    public: Annotated[
        bool, typer.Option("--public", help="Let anyone read the pages that do not say otherwise.")
    ] = False,
    allow_empty: Annotated[
        bool, typer.Option("--allow-empty", help="Empty the library if the folder has no pages.")
    ] = False,
    org: Org = "default",
    as_json: AsJson = False,
) -> None:
    """Make the library equal to the folder. Only changed files are read again."""
    from apostil.app.operations.library.sync import sync_folder

    with _progress() as report:
        done = run_as_operator(
            org,
            as_json,
            lambda services, caller: sync_folder(
                services, caller, folder, public=public, allow_empty=allow_empty, report=report
            ),
        )
    for warned in done.warnings:
        warn(f"{warned.path}: {warned.warning}")
    for unread in done.unreadable:
        warn(f"{unread.path} is not in the library. {unread.reason}")
    if done.notice:
        warn(done.notice)
    summary = (
        f"Pages: {done.pages:,} ({done.public:,} public). Added {done.added:,}, changed {done.changed:,}, "
        f"removed {done.removed:,}, left out {done.left_out:,}, could not read {len(done.unreadable):,}."
    )
    show(done, as_json, summary)


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function that shows progress: as a bar in a terminal, and as lines in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("starting", total=None)
            yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
        return
    printed = time.monotonic()

    def line(stage: str, done: int, total: int) -> None:
        nonlocal printed
        if done == total or time.monotonic() - printed > _LINE_EVERY:
            printed = time.monotonic()
            warn(f"{stage}: {done:,} of {total:,}")

    yield line
