"""What `apostil run` says of each file, as JSON and as tables."""

import json
from typing import Any

from msgspec import Struct
from rich.console import Console
from rich.table import Table
from rich.text import Text

from apostil.app.doors.cli.command import printable, warn
from apostil.app.errors import ErrorDetail
from apostil.pipelines.cleaning import Remaining, Removed
from apostil.pipelines.finding import Annotation
from apostil.pipelines.steps.extract.results import Evidence, FieldError
from apostil.pipelines.views.differences import DifferenceEntry

_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}


class FailedFile(Struct):
    file: str
    error: ErrorDetail


class CopiedFile(Struct, omit_defaults=True):
    file: str
    output_path: str
    summary: str
    warnings: list[str]
    annotations: list[Annotation]
    removed: list[Removed] | None = None
    remaining: list[Remaining] | None = None
    differences: list[DifferenceEntry] | None = None


class ExtractedFile(Struct):
    file: str
    extraction: Any
    valid: bool
    errors: list[FieldError]
    sources: dict[str, Evidence]
    warnings: list[str]


FileResult = FailedFile | CopiedFile | ExtractedFile


def show_result(result: CopiedFile | ExtractedFile) -> None:
    """Prints what was found in a file, and its warnings on standard error."""
    if isinstance(result, ExtractedFile):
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
