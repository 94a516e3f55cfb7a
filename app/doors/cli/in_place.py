"""Runs a pipeline on files here, with a parser process as a worker has, and shows what it found."""

import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table
from rich.text import Text

from apostil.app.doors.cli.command import printable, warn
from apostil.app.doors.cli.pipelines import read_definition
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.jobs import outputs
from apostil.app.settings import Settings, model_of
from apostil.pipelines import limits, names
from apostil.pipelines.definition import Definition, shipped
from apostil.pipelines.errors import PipelineError, Unreadable
from apostil.pipelines.llm import NO_MODEL, Model
from apostil.pipelines.runners import run
from apostil.pipelines.runners.job import COPY, REPORT, Assignment, Host, Result, Source, Tokens
from apostil.workers import failures
from apostil.workers.parsers.fork_server import ForkServer
from apostil.workers.parsers.parser import ParserCall, ParserDied
from apostil.workers.parsers.pool import Parsers
from apostil.workers.shares import Ticket

Json = dict[str, Any]
_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}


def chosen(name: str) -> Definition:
    pipelines = shipped()
    if name not in pipelines and not Path(name).exists():
        raise Refusal(
            RefusalCode.NOT_FOUND, f"{name} is neither a file nor one of the shipped {', '.join(pipelines)}."
        )
    definition = pipelines.get(name) or read_definition(Path(name))
    if definition.kind == "chat":
        raise Refusal(
            RefusalCode.INVALID_ARGUMENTS,
            f"{name} is a chat pipeline, which takes questions over MCP, not files.",
        )
    return definition


class _ParserHost(Host):
    """Works in a parser process, which has limits on time and memory, and which Ctrl-C can kill."""

    def __init__(self, parsers: Parsers, size: int, report: Callable[[str, float], None]) -> None:
        super().__init__(report)
        self._parsers, self._size = parsers, size

    async def call(
        self,
        work: Callable[..., Result],
        progress: Callable[[float], None],
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> Result:
        result: Result = await self._parsers.run(
            Ticket(), ParserCall(work, args, kwargs, self._size, progress)
        )
        return result


@dataclass
class Batch:
    definition: Definition
    files: list[Path]
    folder: Path | None
    instructions: str
    supporting: list[Path]
    as_json: bool

    async def run(self, settings: Settings, server: ForkServer) -> bool:
        """A file that fails does not stop the others. Returns whether all succeeded."""
        model = model_of(settings)
        if self.definition.needs_model and model is None:
            raise Refusal(RefusalCode.MODEL_NOT_CONFIGURED, NO_MODEL)
        results: list[Json] = []
        async with Parsers(server, 1) as parsers:
            for file in self.files:
                try:
                    result = await self._process(file, parsers, model)
                except Exception as error:
                    code, message = _failure(error)
                    result = {"error": {"code": code, "message": message}}
                    warn(f"{file}: [{code}] {message}")
                results.append({"file": str(file)} | result)
                if not self.as_json and "error" not in result:
                    _show(file, result)
        if model:
            await model.aclose()
        if self.as_json:
            print(json.dumps(results, indent=2))
        return not any("error" in result for result in results)

    async def _process(self, file: Path, parsers: Parsers, model: Model | None) -> Json:
        size = sum(map(_size_of, (file, *self.supporting))) + len(self.definition.as_json())
        console = Console(stderr=True)
        columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
        with (
            Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
            tempfile.TemporaryDirectory() as scratch,
        ):
            task = bar.add_task("", total=1)
            host = _ParserHost(
                parsers,
                size,
                lambda stage, done: bar.update(
                    task, completed=done, description=printable(f"{file.name}: {stage}")
                ),
            )
            supporting = [Source(path.name, path) for path in self.supporting]
            assignment = Assignment(
                self.definition,
                Source(file.name, file),
                Path(scratch),
                (),
                self.instructions,
                supporting,
                spare_cores=limits.CORES - 1,
            )
            outcome = await run(assignment, host, model, Tokens())
            report: Json = json.loads(Path(scratch, REPORT).read_bytes())
            if self.definition.kind == "extraction":
                return report
            target = (self.folder or file.parent) / names.annotated_name(file.name, outcome.extension)
            target.parent.mkdir(parents=True, exist_ok=True)
            saved = outputs.save_as_new(target, Path(scratch, COPY).read_bytes(), reuse_identical=False)
            return {"output_path": str(saved)} | report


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


def _show(file: Path, result: Json) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if "extraction" in result:
        print(printable(json.dumps(result["extraction"], indent=2, ensure_ascii=False)))
        for error in result["errors"]:
            warn(f"{file}: not valid at {error['path'] or '/'}: {error['message']}")
    else:
        if result["annotations"]:
            console.print(_findings(result["annotations"]))
        print(printable(f"{file}: {result['summary']} Wrote {result['output_path']}"))
    for warning in result["warnings"]:
        warn(f"{file}: {warning}")


def _findings(annotations: list[Json]) -> Table:
    table = Table(box=None, pad_edge=False)
    for title in ("Where", "Rule", "Words", "Comment"):
        table.add_column(title, overflow="fold")
    for entry in annotations:
        words = " ".join(entry["quote"].split())[:120]
        cells = [
            Text(printable(text)) for text in (entry["location"], entry["rule"], words, entry["comment"])
        ]
        cells[1].stylize(_COLOURS[entry["severity"]])
        table.add_row(*cells)
    return table
