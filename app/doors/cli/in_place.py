"""Runs a pipeline on files here, with a parser process as a worker has, and shows what it found."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table
from rich.text import Text

from apostil.app.doors.cli.command import printable, warn
from apostil.app.doors.cli.pipelines import read_definition
from apostil.app.errors import ErrorDetail, Refusal, RefusalCode
from apostil.app.operations.jobs import outputs, paging
from apostil.app.operations.operation import Result
from apostil.app.settings import Settings, model_of
from apostil.pipelines import limits
from apostil.pipelines.cleaning import Remaining, Removed
from apostil.pipelines.definition import Definition, shipped
from apostil.pipelines.errors import PipelineError, Unreadable
from apostil.pipelines.finding import Annotation
from apostil.pipelines.llm import Model
from apostil.pipelines.runners import (
    COPY,
    REPORT,
    Artefact,
    ExtractionReport,
    InputFile,
    RunInput,
    RunOptions,
    artefacts,
    decode_report,
    run,
)
from apostil.pipelines.steps.extract.results import Evidence, FieldError
from apostil.pipelines.views.differences import DifferenceEntry
from apostil.workers import failures
from apostil.workers.parsers.executor import ParserExecutor
from apostil.workers.parsers.fork_server import ForkServer
from apostil.workers.parsers.parser import ParserDied
from apostil.workers.parsers.pool import Parsers
from apostil.workers.shares import Ticket

_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}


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


class _FailedFile(Result):
    file: str
    error: ErrorDetail


class _CopiedFile(Result):
    file: str
    output_path: str
    summary: str
    warnings: list[str]
    annotations: list[Annotation]
    removed: list[Removed] | None = None
    remaining: list[Remaining] | None = None
    differences: list[DifferenceEntry] | None = None


class _ExtractedFile(Result):
    file: str
    extraction: Any
    valid: bool
    errors: list[FieldError]
    sources: dict[str, Evidence]
    warnings: list[str]


@dataclass
class Batch:
    """One pipeline on some files. Each copy goes into `folder`, or else beside its original."""

    definition: Definition
    files: list[Path]
    folder: Path | None
    options: Mapping[str, object]  # fields of `RunOptions`
    supporting: list[Path]
    as_json: bool
    earlier: Path | None = None  # the version to compare with

    async def run(self, settings: Settings, server: ForkServer) -> bool:
        """Runs the pipeline on each file, and returns whether all succeeded. A failure stops no other."""
        model = model_of(settings)
        self.definition.check_model(model is not None)
        results: list[_FailedFile | _CopiedFile | _ExtractedFile] = []
        async with Parsers(server, 1) as parsers:
            for file in self.files:
                try:
                    result = await self._process(file, parsers, model)
                except Exception as error:
                    code, message = _failure(error)
                    results.append(_FailedFile(str(file), ErrorDetail(code, message)))
                    warn(f"{file}: [{code}] {message}")
                else:
                    results.append(result)
                    if not self.as_json:
                        _show(result)
        if model:
            await model.aclose()
        if self.as_json:
            print(json.dumps(msgspec.to_builtins(results), indent=2))
        return not any(isinstance(result, _FailedFile) for result in results)

    async def _process(
        self, file: Path, parsers: Parsers, model: Model | None
    ) -> _CopiedFile | _ExtractedFile:
        size = sum(map(_size_of, filter(None, (file, self.earlier, *self.supporting)))) + len(
            self.definition.as_json()
        )
        console = Console(stderr=True)
        columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
        with (
            Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
            tempfile.TemporaryDirectory() as scratch,
        ):
            task = bar.add_task("", total=1)

            def show(stage: str, done: float) -> None:
                bar.update(task, completed=done, description=printable(f"{file.name}: {stage}"))

            run_input = RunInput(
                self.definition,
                InputFile(file.name, file),
                Path(scratch),
                supporting=[InputFile(path.name, path) for path in self.supporting],
                options=msgspec.convert(self.options, RunOptions),
                spare_cores=limits.CORES - 1,
                earlier=InputFile(self.earlier.name, self.earlier) if self.earlier else None,
            )
            result = await run(run_input, ParserExecutor(parsers, Ticket(), size, show), model)
            return self._delivered(file, {made.name: made for made in result.artefacts}, Path(scratch))

    def _delivered(
        self, file: Path, made: dict[str, Artefact], scratch: Path
    ) -> _CopiedFile | _ExtractedFile:
        """Saves the copy, if the run made one, and returns what the run found."""
        report = decode_report((scratch / made[REPORT].file).read_bytes())
        if isinstance(report, ExtractionReport):
            return _ExtractedFile(str(file), **msgspec.structs.asdict(report))
        target = (self.folder or file.parent) / made[COPY].download_name
        target.parent.mkdir(parents=True, exist_ok=True)
        saved = outputs.save_as_new(target, (scratch / made[COPY].file).read_bytes(), reuse_identical=False)
        annotations = [paging.public(annotation) for annotation in report.annotations]
        return _CopiedFile(
            str(file),
            str(saved),
            report.summary,
            report.warnings,
            annotations,
            report.removed,
            report.remaining,
            artefacts.read_differences(scratch) if self.earlier else None,
        )


def _size_of(file: Path) -> int:
    try:
        with file.open("rb"):
            size = file.stat().st_size
    except OSError as error:
        raise Unreadable(f"{file.name} cannot be opened ({error.strerror}).") from None
    limits.check_size(size)
    return size


def _failure(error: Exception) -> tuple[str, str]:
    """Returns the code and message for a file that failed. A bug's traceback is printed."""
    if isinstance(error, PipelineError):
        return error.code, str(error)
    if isinstance(error, OSError):
        return (
            "unavailable",
            f"The result cannot be written ({error.strerror}). Check the folder and its disk.",
        )
    if isinstance(error, ParserDied):
        return "crashed", failures.PARSER_DIED
    warn(failures.traceback_for_log(error))
    return "crashed", failures.OUR_BUG


def _show(result: _CopiedFile | _ExtractedFile) -> None:
    if isinstance(result, _ExtractedFile):
        print(printable(json.dumps(result.extraction, indent=2, ensure_ascii=False)))
        for error in result.errors:
            warn(f"{result.file}: not valid at {error.path or '/'}: {error.message}")
    else:
        if result.annotations:
            Console(markup=False, emoji=False, highlight=False).print(_findings(result.annotations))
        if result.differences:
            Console(markup=False, emoji=False, highlight=False).print(_differences(result.differences))
        print(printable(f"{result.file}: {result.summary} Wrote {result.output_path}"))
        for left in result.remaining or ():
            print(printable(f"  {left.kind}: {left.location}"))
    for warning in result.warnings:
        warn(f"{result.file}: {warning}")


def _differences(entries: list[DifferenceEntry]) -> Table:
    table = Table(box=None, pad_edge=False)
    for title in ("Where", "Kind", "Old", "New", "Note"):
        table.add_column(title, overflow="fold")
    any_tracked = any(entry.tracked for entry in entries)
    for entry in entries:
        old, new = (" ".join(words.split()) for words in (entry.old, entry.new))
        old, new = (words if len(words) <= 120 else f"{words[:120]}…" for words in (old, new))
        notes = ["Not tracked." * (any_tracked and not entry.tracked), entry.note]
        notes.append(entry.old_location and f"Was {entry.old_location}.")
        texts = entry.location, entry.kind, old, new, " ".join(filter(None, notes))
        styles = "", "", "red", "green", "yellow"
        table.add_row(*(Text(printable(text), style) for text, style in zip(texts, styles, strict=True)))
    return table


def _findings(annotations: list[Annotation]) -> Table:
    table = Table(box=None, pad_edge=False)
    for title in ("Where", "Rule", "Words", "Comment"):
        table.add_column(title, overflow="fold")
    for entry in annotations:
        words = " ".join(entry.quote.split())[:120]
        cells = [Text(printable(text)) for text in (entry.location, entry.rule, words, entry.comment)]
        cells[1].stylize(_COLOURS[entry.severity])
        table.add_row(*cells)
    return table
