"""Makes an organisation's library equal to a folder. It runs in the command's process, not in a server."""

import asyncio
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import asdict

from apostil.app.access.callers import Caller
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import audit
from apostil.app.operations.operation import Result
from apostil.app.services import Services
from apostil.pipelines.document import unreported
from apostil.pipelines.errors import PipelineError, Unreadable
from apostil.pipelines.library.building import BuildProgress, LibraryBuild
from apostil.pipelines.library.pages import document_page
from apostil.pipelines.library.snapshot import Snapshot, decode
from apostil.pipelines.limits import CORES
from apostil.storage.errors import MissingFile
from apostil.storage.library import Snapshots
from apostil.workers.failures import OUR_BUG
from apostil.workers.parsers.fork_server import ForkServer
from apostil.workers.parsers.parser import ParserBug, ParserCall, ParserDied
from apostil.workers.parsers.pool import Parsers
from apostil.workers.shares import Ticket

_MAX_READ_SECONDS = 30 * 60  # seconds for one document


class PageCounts(Result):
    """The library's pages after a sync, and how they differ from those before."""

    pages: int
    public: int
    added: int
    changed: int
    unchanged: int
    removed: int


class UnreadFile(Result):
    path: str
    reason: str


class FileWarning(Result):
    path: str
    warning: str


class SyncReport(PageCounts):
    left_out: int  # files that are ignored, marked `noindex` or outside the navigation
    embedded: int  # passages that were embedded anew
    search: Literal["keyword", "hybrid"]
    notice: str | None
    unreadable: list[UnreadFile]
    warnings: list[FileWarning]


async def sync_folder(
    services: Services,
    caller: Caller,
    folder: Path,
    *,
    public: bool = False,
    allow_empty: bool = False,
    report: BuildProgress = lambda stage, done, total: None,
) -> SyncReport:
    """Publishes the folder's pages as the caller's library. Only changed files are read again."""
    caller.require("manager")
    snapshots, org = Snapshots(services.store), caller.org.name
    name = await snapshots.current(org)
    stored, old = await _previous(snapshots, name)
    before = {page.path: page.origin.sha256 for page in old.pages}
    try:
        build = LibraryBuild(folder, old, public=public, report=_interruptible(report))
        build.read_texts()
    except Unreadable as error:
        raise Refusal(RefusalCode.INVALID_ARGUMENTS, f"{error} The library was not changed.") from None
    await _read_documents(build)
    if before and not build.pages and not allow_empty:
        causes = "".join(f" {path}: {cause}" for path, cause in list(build.problems.items())[:5])
        raise Refusal(
            RefusalCode.INVALID_ARGUMENTS,
            f"{folder} gives no pages, so this would empty the library. Check the folder, or pass "
            f"--allow-empty.{causes}",
        )
    new, no_embeddings = build.finish(services.settings.embedding_model)
    counts = asdict(_count_pages(before, new))
    if (encoded := new.encode()) != stored or await snapshots.current(org) != name:
        await snapshots.publish(org, encoded)
        await audit.record(services.store, caller, "library.sync", str(folder), **counts)
    return SyncReport(
        **counts,
        left_out=build.left_out,
        embedded=build.embedded,
        search="keyword" if no_embeddings else "hybrid",
        notice=no_embeddings and f"Search is by keyword alone. {no_embeddings}",
        unreadable=[UnreadFile(*problem) for problem in sorted(build.problems.items())],
        warnings=[FileWarning(*warning) for warning in sorted(build.warnings)],
    )


def _interruptible(report: BuildProgress) -> BuildProgress:
    """Wraps `report` so that Ctrl-C also stops a stage that awaits nothing."""
    task = asyncio.current_task()

    def reporting(stage: str, done: int, total: int) -> None:
        if task and task.cancelling():
            raise asyncio.CancelledError
        report(stage, done, total)

    return reporting


async def _previous(snapshots: Snapshots, name: str | None) -> tuple[bytes, Snapshot]:
    """Returns the last snapshot, as stored and decoded. One that is lost or damaged counts as empty."""
    with suppress(MissingFile, Unreadable):
        if name:
            return (stored := await snapshots.read(name)), decode(stored)
    return b"", Snapshot()


async def _read_documents(build: LibraryBuild) -> None:
    """Reads documents in parser processes, so that one that crashes or hangs costs only its own page."""
    if not build.documents:
        return
    waiting = iter(build.documents)

    async def read_some(parsers: Parsers) -> None:
        for path in waiting:
            try:
                data, origin = build.contents(path)
                call = ParserCall(document_page, (path, data, Path(folder)), {}, len(data), unreported)
                async with asyncio.timeout(_MAX_READ_SECONDS):
                    page, warnings = await parsers.run(Ticket(), call)
                build.add(page, origin, warnings)
            except PipelineError as error:
                build.fail(path, str(error))
            except ParserBug as bug:
                print(bug, file=sys.stderr)
                build.fail(path, OUR_BUG)
            except (ParserDied, TimeoutError):
                build.fail(path, "Its reader crashed or took too long. Open it and save it again.")

    with tempfile.TemporaryDirectory() as folder, ForkServer(lazy=True) as server:
        async with Parsers(server, min(CORES, len(build.documents))) as parsers:
            await asyncio.gather(*(read_some(parsers) for _ in range(parsers.size)))


def _count_pages(before: dict[str, str], new: Snapshot) -> PageCounts:
    kept = [page for page in new.pages if page.path in before]
    unchanged = sum(page.origin.sha256 == before[page.path] for page in kept)
    return PageCounts(
        pages=len(new.pages),
        public=sum(page.audience.public for page in new.pages),
        added=len(new.pages) - len(kept),
        changed=len(kept) - unchanged,
        unchanged=unchanged,
        removed=len(before) - len(kept),
    )
