"""Runs a pipeline on files in this process, and shows what it found."""

import gc
import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table
from rich.text import Text

from apostil.app import outputs
from apostil.app.cli.command import printable, warn
from apostil.app.cli.pipelines import read_definition
from apostil.app.errors import Refusal
from apostil.app.settings import Settings, model_of
from apostil.pipelines import limits, names
from apostil.pipelines.definition import Definition, shipped
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.job import COPY, REPORT, Assignment, Host, Source, Tokens
from apostil.pipelines.model import NO_MODEL, Model
from apostil.pipelines.run import run

Json = dict[str, Any]
_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}


def chosen(name: str) -> Definition:
    pipelines = shipped()
    if name not in pipelines and not Path(name).exists():
        raise Refusal("not_found", f"{name} is neither a file nor one of the shipped {', '.join(pipelines)}.")
    definition = pipelines.get(name) or read_definition(Path(name))
    if definition.kind == "chat":
        raise Refusal(
            "invalid_arguments", f"{name} is a chat pipeline, which takes questions over MCP, not files."
        )
    return definition


@dataclass
class Batch:
    definition: Definition
    files: list[Path]
    folder: Path | None
    instructions: str
    supporting: list[Path]
    as_json: bool
    _written: set[Path] = field(default_factory=set)

    async def run(self, settings: Settings) -> bool:
        """A file that fails does not stop the others. Returns whether all succeeded."""
        model = model_of(settings)
        if self.definition.needs_model and model is None:
            raise Refusal("model_not_configured", NO_MODEL)
        results: list[Json] = []
        for file in self.files:
            if results:
                gc.collect()  # the last document
                gc.freeze()  # so that the next collection does not walk the modules again
            try:
                result = await self._process(file, model)
            except (PipelineError, OSError) as error:
                code = error.code if isinstance(error, PipelineError) else "unreadable"
                result = {"error": {"code": code, "message": str(error)}}
                warn(f"{file}: [{code}] {error}")
            results.append({"file": str(file)} | result)
            if not self.as_json and "error" not in result:
                _show(file, result)
        if model:
            await model.aclose()
        if self.as_json:
            print(json.dumps(results, indent=2))
        return not any("error" in result for result in results)

    async def _process(self, file: Path, model: Model | None) -> Json:
        limits.check_size(file.stat().st_size)
        console = Console(stderr=True)
        columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
        with (
            Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
            tempfile.TemporaryDirectory() as scratch,
        ):
            task = bar.add_task("", total=1)
            host = Host(
                lambda stage, done: bar.update(
                    task, completed=done, description=printable(f"{file.name}: {stage}")
                )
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
            return {"output_path": str(self._save(target, Path(scratch, COPY).read_bytes()))} | report

    def _save(self, target: Path, data: bytes) -> Path:
        """Replaces the copy of an earlier run, but never an input or a copy of this run."""
        target.parent.mkdir(parents=True, exist_ok=True)
        kept = [*self.files, *self.supporting, *self._written]
        taken = target.exists() and any(path.exists() and target.samefile(path) for path in kept)
        self._written.add(saved := (outputs.save_as_new if taken else outputs.save)(target, data))
        return saved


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
