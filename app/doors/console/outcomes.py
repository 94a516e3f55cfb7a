"""A finished job's files, made ready for one page. These functions block."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from apostil.app.operations.jobs.results import read_report
from apostil.app.operations.operation import Json
from apostil.pipelines.finding import Annotation
from apostil.pipelines.runners.job import TEXT
from apostil.storage.blobs import Blobs
from apostil.storage.jobs.records import Job

if TYPE_CHECKING:
    from apostil.pipelines.reading import Page

_VALUES_ON_A_PAGE = 300


class Review(NamedTuple):
    findings: dict[int, Annotation]  # by number, those that pass the filters
    total: int
    severities: Counter[str]  # each count is under the other filter
    rules: Counter[str]
    summary: str
    warnings: list[str]
    page: "Page"
    number: int
    findings_by_page: list[list[int]]

    def beyond(self, step: int) -> tuple[int, int] | None:
        """The page and number of the nearest finding on another page, forwards (1) or backwards (-1)."""
        count = len(self.findings_by_page)
        for distance in range(1, count):
            index = (self.number - 1 + step * distance) % count
            if numbers := self.findings_by_page[index]:
                return index + 1, numbers[0 if step > 0 else -1]
        return None


class Value(NamedTuple):
    group: str  # the object or row that it is in
    name: str
    value: object
    source: Json | None
    errors: list[str]


class Extraction(NamedTuple):
    values: list[Value]
    valid: bool
    remarks: list[str]
    number: int
    pages: int


def review(blobs: Blobs, job: Job, severity: str, rule: str, number: int) -> Review:
    """Without a page's number, a filtered view opens at its first finding."""
    from apostil.pipelines.reading import Reading

    report = read_report(blobs, job)
    everything = msgspec.convert(report["annotations"], list[Annotation])
    findings = {
        n: found
        for n, found in enumerate(everything, 1)
        if severity in {"", found.severity} and rule in {"", found.rule}
    }
    reading = Reading(blobs.read(job.result(TEXT)), findings)
    first = (
        next((n for n, numbers in enumerate(reading.findings, 1) if numbers), 1) if severity or rule else 1
    )
    number = min(number or first, len(reading.findings))
    return Review(
        findings,
        len(everything),
        Counter(found.severity for found in everything if rule in {"", found.rule}),
        Counter(found.rule for found in everything if severity in {"", found.severity}),
        report["summary"],
        report["warnings"],
        reading.page(number - 1, reflow=job.format == "pdf"),
        number,
        reading.findings,
    )


def extraction(blobs: Blobs, job: Job, number: int) -> Extraction:
    report = read_report(blobs, job)
    leaves = dict(_leaves(report["extraction"], "", ()))
    errors: dict[str, list[str]] = {}
    remarks = []
    for error in report["errors"]:
        if error["path"] in leaves:
            errors.setdefault(error["path"], []).append(error["message"])
        else:
            remarks.append(f"{error['path']}: {error['message']}".removeprefix(": "))
    pages = -(-len(leaves) // _VALUES_ON_A_PAGE)
    number = min(number or 1, pages)
    shown = list(leaves.items())[(number - 1) * _VALUES_ON_A_PAGE : number * _VALUES_ON_A_PAGE]
    values = [
        Value(
            " ".join(trail[:-1]),
            "".join(trail[-1:]),
            value,
            report["sources"].get(path),
            errors.get(path, []),
        )
        for path, (trail, value) in shown
    ]
    return Extraction(values, report["valid"], [*remarks, *report["warnings"]], number, pages)


def _leaves(
    node: Any, path: str, trail: tuple[str, ...]
) -> Iterator[tuple[str, tuple[tuple[str, ...], object]]]:
    """Each JSON Pointer, with the names that lead to it and its value. Items are counted from 1."""
    if isinstance(node, dict) and node:
        for name, child in node.items():
            yield from _leaves(child, f"{path}/{name.replace('~', '~0').replace('/', '~1')}", (*trail, name))
    elif isinstance(node, list) and node:
        for index, child in enumerate(node):
            yield from _leaves(child, f"{path}/{index}", (*trail, str(index + 1)))
    else:
        yield path, (trail, None if isinstance(node, dict | list) else node)
