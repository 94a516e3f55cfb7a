"""An extraction's values, made ready for one page of the console."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from apostil.app.doors.console.plain_words import FieldWords, field_name
from apostil.app.doors.console.template_filters import counted
from apostil.pipelines.json_pointer import pointer
from apostil.pipelines.runners import ExtractionReport
from apostil.pipelines.steps.extract.results import Evidence

_VALUES_ON_A_PAGE = 300


class Value(NamedTuple):
    """One extracted value, with its evidence."""

    group: str  # the object or row that it is in
    name: str
    value: object
    source: Evidence | None
    doubt: str  # why it has no source
    errors: list[str]


class Extraction(NamedTuple):
    """One page of extracted values."""

    values: list[Value]
    valid: bool
    remarks: list[str]
    number: int
    pages: int


def extraction(report: ExtractionReport, number: int) -> Extraction:
    """Returns one page of the extracted values. What is said of one value stands beside it."""
    leaves = dict(_leaves(report.extraction, "", ()))
    words = FieldWords(leaves)
    errors: dict[str, list[str]] = {}
    doubts: dict[str, str] = {}
    remarks = []
    for error in report.errors:
        if error.path in leaves:
            errors.setdefault(error.path, []).append(words.plain(error.message))
        else:
            remarks.append(f"{field_name(error.path)}: {words.plain(error.message)}".removeprefix(": "))
    for warning in report.warnings:
        if listed := words.doubts(warning):
            doubts |= listed
        else:
            remarks.append(words.plain(warning))
    if doubts:
        remarks.append(f"No evidence was found for {counted(len(doubts), 'value')}. Each says why, below.")
    pages = -(-len(leaves) // _VALUES_ON_A_PAGE)
    number = min(number or 1, pages)
    shown = list(leaves.items())[(number - 1) * _VALUES_ON_A_PAGE : number * _VALUES_ON_A_PAGE]
    values = [
        Value(
            " ".join(trail[:-1]),
            "".join(trail[-1:]),
            value,
            report.sources.get(path),
            doubts.get(path, ""),
            errors.get(path, []),
        )
        for path, (trail, value) in shown
    ]
    return Extraction(values, report.valid, remarks, number, pages)


def _leaves(
    node: Any, path: str, trail: tuple[str, ...]
) -> Iterator[tuple[str, tuple[tuple[str, ...], object]]]:
    """Yields each JSON Pointer, with the names that lead to it and its value. Items count from 1."""
    if isinstance(node, dict) and node:
        for name, child in node.items():
            yield from _leaves(child, pointer(path, name), (*trail, name))
    elif isinstance(node, list) and node:
        for index, child in enumerate(node):
            yield from _leaves(child, pointer(path, index), (*trail, str(index + 1)))
    else:
        yield path, (trail, None if isinstance(node, dict | list) else node)
