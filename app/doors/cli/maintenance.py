"""Looking after an installation: backups, and finding out what is wrong."""

import socket
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from apostil.app.doors.cli.command import AsJson, T, run_async, show

if TYPE_CHECKING:
    from apostil.app.settings import Settings
    from apostil.storage.store import Store

app = typer.Typer()
Archive = Annotated[Path, typer.Argument(metavar="FILE")]


@app.command()
def export(file: Archive, as_json: AsJson = False) -> None:
    """Write all that is stored to one file. Servers may go on running."""
    from apostil.storage import backup

    contents = _on_store(lambda store: backup.export(store, file.resolve()), as_json)
    text = f"Wrote {file} (jobs: {contents.jobs:,}, files: {contents.files:,}). It is not encrypted."
    show({"file": str(file)} | asdict(contents), as_json, text)


@app.command("import")
def restore(
    file: Archive,
    replace: Annotated[bool, typer.Option("--replace", help="Delete all that is stored here now.")] = False,
    as_json: AsJson = False,
) -> None:
    """Restore a backup into an empty installation."""
    from apostil.storage import backup

    contents = _on_store(lambda store: backup.restore(store, file, replace=replace), as_json)
    text = f"Restored {file} (jobs: {contents.jobs:,}, files: {contents.files:,})."
    show({"file": str(file)} | asdict(contents), as_json, text)


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Check Redis, storage, links, workers, the model and OCR, and say how to mend each."""
    from apostil.app.operations.admin.doctor import examine

    found = run_async(examine, as_json)
    healthy = all(diagnosis.status != "fault" for diagnosis in found.values())
    lines = []
    for name, diagnosis in found.items():
        lines.append(f"{name:<9}{diagnosis.status:<9}{diagnosis.detail}")
        lines += [f"{'':<18}{diagnosis.remedy}"] if diagnosis.remedy else []
    show({"ok": healthy, "checks": found}, as_json, "\n".join(lines))
    raise typer.Exit(0 if healthy else 1)


@app.command()
def alive(as_json: AsJson = False) -> None:
    """Succeed if a worker on this host is taking jobs. For a container's health check."""
    from apostil.storage.jobs import presence

    workers = _on_store(lambda store: presence.live_workers(store.redis), as_json)
    here = sum(worker.host == socket.gethostname() for worker in workers)
    show({"workers": here}, as_json, f"Workers on this host: {here}.")
    raise typer.Exit(0 if here else 1)


@app.command()
def claim_files(as_json: AsJson = False) -> None:
    """Declare that no other installation uses this file store. Their documents are then deleted."""
    from apostil.storage import installation

    others = _on_store(installation.forget_others, as_json)
    text = f"Other installations forgotten: {others}. Files that belong to no job here will be deleted."
    show({"forgotten": others}, as_json, text)


def _on_store(action: "Callable[[Store], Awaitable[T]]", as_json: bool) -> T:
    """Runs an action on the store as it is, without creating the default organisation in an empty one."""
    from apostil.app.errors import Refusal, RefusalCode
    from apostil.storage.errors import BadBackup
    from apostil.storage.store import open_store

    async def start(settings: "Settings") -> T:
        async with open_store(settings.location) as store:
            try:
                return await action(store)
            except BadBackup as error:
                raise Refusal(RefusalCode.INVALID_ARGUMENTS, str(error)) from None
            except OSError as error:
                cause = f"A file cannot be read or written ({error.strerror})."
                raise Refusal(RefusalCode.UNAVAILABLE, f"{cause} Check its disk, and try again.") from None

    return run_async(start, as_json)
