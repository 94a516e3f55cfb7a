"""What a batch's report, ZIP and workbook each say of one document."""

import itertools
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from apostil.pipelines import json_pointer
from apostil.pipelines.runners.interface import EndedDocument
from apostil.pipelines.runners.reports import DocumentReport, Report
from apostil.pipelines.runners.summary import counted


def summary_of(report: Report) -> str:
    """Returns one line on what was found in a document."""
    if isinstance(report, DocumentReport):
        return report.summary
    values = counted(sum(value is not None for _, value in leaves(report.extraction)), "value")
    verdict = "Valid." if report.valid else f"Not valid: {counted(len(report.errors), 'error')}."
    return f"{values}, {len(report.sources):,} with a source. {verdict}"


def copy_names(documents: Sequence[EndedDocument]) -> Iterator[str]:
    """Yields the name of each document's copy in the ZIP, with a number if it is taken; empty without one."""
    taken: set[str] = set()
    for document in documents:
        name = document.copy.filename if document.copy else ""
        stem, _, extension = name.rpartition(".")
        numbers = itertools.count(2)
        while name and _as_compared(name) in taken:
            name = f"{stem}-{next(numbers)}.{extension}"
        taken.add(_as_compared(name))
        yield name


def leaves(data: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each value with its JSON Pointer."""
    if isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(value, json_pointer.pointer(path, key))
    else:
        yield path, data


def _as_compared(name: str) -> str:
    """Returns a file's name as macOS and Windows tell it from others."""
    return unicodedata.normalize("NFD", name).casefold()
