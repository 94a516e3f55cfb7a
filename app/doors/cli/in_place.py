"""Runs a pipeline on files here, with parser processes as a worker has, and shows what it found."""

import asyncio
import json
import sys
import tempfile
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

import msgspec
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from apostil.app.doors.cli.command import printable, warn
from apostil.app.doors.cli.file_results import CopiedFile, ExtractedFile, FailedFile, FileResult, show_result
from apostil.app.doors.cli.pipelines import read_definition
from apostil.app.errors import ErrorDetail, Refusal, RefusalCode
from apostil.app.operations.jobs import folders, outputs, paging
from apostil.app.settings import Settings, model_of
from apostil.pipelines import limits
from apostil.pipelines.definition import Definition, shipped
from apostil.pipelines.document import unreported
from apostil.pipelines.errors import PipelineError, Unreadable
from apostil.pipelines.llm import Model
from apostil.pipelines.runners import (
    COPY,
    REPORT,
    EndedDocument,
    ExtractionReport,
    InputFile,
    RunInput,
    RunOptions,
    RunResult,
    artefacts,
    decode_report,
    run,
)
from apostil.workers import failures
from apostil.workers.parsers.executor import ParserExecutor
from apostil.workers.parsers.fork_server import ForkServer
from apostil.workers.parsers.parser import ParserDied
from apostil.workers.parsers.pool import Parsers
from apostil.workers.shares import Ticket

_AT_ONCE_WITH_A_MODEL = max(16, limits.CORES)  # files, most of them waiting for it


def chosen(name: str) -> Definition:
    """Returns the shipped pipeline of this name, or the one in this file."""
    pipelines = shipped()
    if name not in pipelines and not Path(name).exists():
        raise Refusal(
            RefusalCode.NOT_FOUND, f"{name} is neither a file nor one of the shipped {', '.join(pipelines)}."
        )
    definition = pipelines.get(name) or read_definition(Path(name))
    if not definition.traits.takes_files:
        raise Refusal(
            RefusalCode.INVALID_ARGUMENTS,
            f"{name} is a chat pipeline, which takes questions over MCP, not files.",
        )
    return definition


@dataclass
class InPlaceRun:
    """One pipeline on some files and folders. Each copy goes into `output`, or else beside its original."""

    definition: Definition
    paths: list[Path]
    output: Path | None
    options: Mapping[str, object]  # fields of `RunOptions`
    supporting: list[Path]
    as_json: bool
    earlier: Path | None = None  # the version to compare with
    table: Path | None = None  # where to write a batch's workbook

    async def run(self, settings: Settings, server: ForkServer) -> bool:
        """Runs the pipeline on each file, and returns whether all succeeded. A failure stops no other."""
        files, model = self._files(), model_of(settings)
        self.definition.check_model(model is not None)
        async with AsyncExitStack() as stack:
            if model:
                stack.push_async_callback(model.aclose)
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            parsers = await stack.enter_async_context(Parsers(server, min(len(files), limits.CORES)))
            results, ended = await self._run_all(files, scratch, parsers, model)
            if self.table:
                self._save_table(self.table, ended, scratch)
        if self.as_json:
            print(json.dumps(msgspec.to_builtins(results), indent=2))
        failed = sum(isinstance(result, FailedFile) for result in results)
        if len(files) > 1 and not self.as_json:
            print(f"{len(files):,} documents: {len(files) - failed:,} succeeded, {failed:,} failed.")
        return not failed

    def _files(self) -> list[tuple[Path, Path]]:
        """Returns each file with the folder for its copy. In `output`, a folder's own folders are kept."""
        files, images = [], self.definition.traits.takes_images
        for path in self.paths:
            if not folders.is_folder(path):
                files.append((path, self.output or path.parent))
            elif found := list(folders.documents_in(path, images=images, output=self.output)):
                files += [(file, (self.output or path) / file.relative_to(path).parent) for file in found]
            else:
                raise Refusal(RefusalCode.NOT_FOUND, f"{path} has no document that the pipeline takes.")
        return files

    async def _run_all(
        self, files: list[tuple[Path, Path]], scratch: Path, parsers: Parsers, model: Model | None
    ) -> tuple[list[FileResult], list[EndedDocument]]:
        """Works on several files at once, and saves and shows each in the order given."""
        turns = asyncio.Semaphore(
            _AT_ONCE_WITH_A_MODEL if model and self.definition.uses_model else parsers.size
        )
        results: list[FileResult] = []
        ended = []
        with _progress_bars() as bars:
            whole = bars.add_task(f"{len(files):,} documents", total=len(files), visible=len(files) > 1)

            async def process(file: Path, folder: Path) -> RunResult | ErrorDetail:
                async with turns:
                    outcome = await self._process(file, folder, parsers, model, bars)
                bars.advance(whole)
                return outcome

            tasks = [
                asyncio.create_task(process(file, scratch / str(n))) for n, (file, _) in enumerate(files)
            ]
            try:
                for number, (file, target) in enumerate(files):
                    folder = scratch / str(number)
                    results.append(result := self._delivered(file, await tasks[number], folder, target))
                    if isinstance(result, FailedFile):
                        warn(f"{file}: [{result.error.code}] {result.error.message}")
                    elif not self.as_json:
                        show_result(result)
                    ended.append(_ended(result, await tasks[number], folder))
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)
        return results, ended

    async def _process(
        self, file: Path, folder: Path, parsers: Parsers, model: Model | None, bars: Progress
    ) -> RunResult | ErrorDetail:
        """Runs the pipeline on one file, and leaves its artefacts in the folder."""
        bar = bars.add_task("", total=1)

        def show(stage: str, done: float) -> None:
            bars.update(bar, completed=done, description=printable(f"{file.name}: {stage}"))

        try:
            inputs = filter(None, (file, self.earlier, *self.supporting))
            size = sum(map(_size_of, inputs)) + len(self.definition.as_json())
            folder.mkdir()
            run_input = RunInput(
                self.definition,
                InputFile(file.name, file),
                folder,
                supporting=[InputFile(path.name, path) for path in self.supporting],
                options=msgspec.convert(self.options, RunOptions),
                spare_cores=limits.CORES - parsers.size,
                earlier=InputFile(self.earlier.name, self.earlier) if self.earlier else None,
                one_of_many=True,
            )
            return await run(run_input, ParserExecutor(parsers, Ticket(), size, show), model)
        except Exception as error:
            return _failure(error)
        finally:
            bars.remove_task(bar)

    def _delivered(
        self, file: Path, outcome: RunResult | ErrorDetail, folder: Path, target: Path
    ) -> FileResult:
        """Saves the copy, if there is one, and returns what was found. Only the report stays in `folder`."""
        if isinstance(outcome, ErrorDetail):
            return FailedFile(str(file), outcome)
        made = {artefact.name: artefact for artefact in outcome.artefacts}
        report = decode_report((folder / made[REPORT].file).read_bytes())
        try:
            if isinstance(report, ExtractionReport):
                return ExtractedFile(str(file), **msgspec.structs.asdict(report))
            target.mkdir(parents=True, exist_ok=True)
            copy = (folder / made[COPY].file).read_bytes()
            saved = outputs.save_as_new(target / made[COPY].download_name, copy, reuse_identical=False)
            return CopiedFile(
                str(file),
                str(saved),
                report.summary,
                report.warnings,
                [paging.public(annotation) for annotation in report.annotations],
                report.removed,
                report.remaining,
                artefacts.read_differences(folder) if self.earlier else None,
            )
        except OSError as error:
            return FailedFile(str(file), _failure(error))
        finally:
            for name in made.keys() - {REPORT}:
                (folder / made[name].file).unlink()

    def _save_table(self, target: Path, ended: list[EndedDocument], scratch: Path) -> None:
        from apostil.pipelines.runners import batch_table  # openpyxl would slow every run

        batch_table.write(written := scratch / "table.xlsx", self.definition, ended, unreported)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            saved = outputs.save_as_new(target, written.read_bytes(), reuse_identical=False)
        except OSError as error:
            raise Refusal(RefusalCode.UNAVAILABLE, f"{target}: {_failure(error).message}") from None
        (warn if self.as_json else print)(printable(f"Wrote {saved}"))


def _progress_bars() -> Progress:
    """Returns bars on standard error. What is printed meanwhile for the same screen goes above them."""
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )


def _ended(result: FileResult, outcome: RunResult | ErrorDetail, folder: Path) -> EndedDocument:
    """Returns a file's result as the workbook takes it."""
    if isinstance(result, FailedFile):
        return EndedDocument(
            "", result.file, "failed", result.error.code, result.error.message, None, None, None
        )
    assert isinstance(outcome, RunResult)
    report = next(folder / made.file for made in outcome.artefacts if made.name == REPORT)
    copy = InputFile(result.output_path, Path(result.output_path)) if isinstance(result, CopiedFile) else None
    return EndedDocument("", result.file, "succeeded", "", "", report, copy, None)


def _size_of(file: Path) -> int:
    try:
        with file.open("rb"):
            size = file.stat().st_size
    except OSError as error:
        raise Unreadable(f"{file.name} cannot be opened ({error.strerror}).") from None
    limits.check_size(size)
    return size


def _failure(error: Exception) -> ErrorDetail:
    """Returns the code and message for a file that failed. A bug's traceback is printed."""
    if isinstance(error, PipelineError):
        return ErrorDetail(error.code, str(error))
    if isinstance(error, OSError):
        message = f"The result cannot be written ({error.strerror}). Check the folder and its disk."
        return ErrorDetail("unavailable", message)
    if isinstance(error, ParserDied):
        return ErrorDetail("crashed", failures.PARSER_DIED)
    warn(failures.traceback_for_log(error))
    return ErrorDetail("crashed", failures.OUR_BUG)
