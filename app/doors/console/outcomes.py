"""A finished job's result, made ready for one page of the console. These functions block."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from apostil.app.doors.console.review_layout import Item, layout
from apostil.pipelines.finding import Annotation
from apostil.pipelines.json_pointer import pointer
from apostil.pipelines.runners import DocumentReport, ExtractionReport
from apostil.pipelines.steps.extract.results import Evidence
from apostil.pipelines.views.stored import StoredDocument

_PAGE_BYTES = 56_000  # of stored blocks
_VALUES_ON_A_PAGE = 300


class Review(NamedTuple):
    """One page of a document, with its findings."""

    findings: dict[int, Annotation]  # by number, those that pass the filters
    total: int
    severities: Counter[str]  # each count is under the other filter
    rules: Counter[str]
    summary: str
    warnings: list[str]
    content: list[Item] | None  # none where the job has no blocks
    loose: list[int]  # the findings on this page that are on no words
    number: int
    findings_by_page: list[list[int]]

    def beyond(self, step: int) -> tuple[int, int] | None:
        """Returns the page and number of the next (1) or previous (-1) finding on another page."""
        count = len(self.findings_by_page)
        for distance in range(1, count):
            index = (self.number - 1 + step * distance) % count
            if numbers := self.findings_by_page[index]:
                return index + 1, numbers[0 if step > 0 else -1]
        return None


class Value(NamedTuple):
    """One extracted value, with its evidence."""

    group: str  # the object or row that it is in
    name: str
    value: object
    source: Evidence | None
    errors: list[str]


class Extraction(NamedTuple):
    """One page of extracted values."""

    values: list[Value]
    valid: bool
    remarks: list[str]
    number: int
    pages: int


def review(
    report: DocumentReport, document: StoredDocument | None, severity: str, rule: str, number: int
) -> Review:
    """Returns one page of the document. Without a number, a filtered view opens at its first finding."""
    everything = report.annotations
    findings = {
        n: found
        for n, found in enumerate(everything, 1)
        if severity in {"", found.severity} and rule in {"", found.rule}
    }
    starts = document.blocks.page_starts(_PAGE_BYTES) if document else [0]
    by_page: list[list[int]] = [[] for _ in starts]
    for n, found in findings.items():
        by_page[bisect_right(starts, found.spans[0].block) - 1 if found.spans else 0].append(n)
    first = next((n for n, numbers in enumerate(by_page, 1) if numbers), 1) if severity or rule else 1
    number = min(number or first, len(starts))
    content = None
    if document:
        shown = range(*[*starts, len(document.blocks)][number - 1 : number + 1])
        content = layout(document, shown, {n: findings[n].spans for n in by_page[number - 1]})
    return Review(
        findings,
        len(everything),
        Counter(found.severity for found in everything if rule in {"", found.rule}),
        Counter(found.rule for found in everything if severity in {"", found.severity}),
        report.summary,
        report.warnings,
        content,
        [n for n in by_page[number - 1] if not findings[n].spans],
        number,
        by_page,
    )


def extraction(report: ExtractionReport, number: int) -> Extraction:
    """Returns one page of the extracted values."""
    leaves = dict(_leaves(report.extraction, "", ()))
    errors: dict[str, list[str]] = {}
    remarks = []
    for error in report.errors:
        if error.path in leaves:
            errors.setdefault(error.path, []).append(error.message)
        else:
            remarks.append(f"{error.path}: {error.message}".removeprefix(": "))
    pages = -(-len(leaves) // _VALUES_ON_A_PAGE)
    number = min(number or 1, pages)
    shown = list(leaves.items())[(number - 1) * _VALUES_ON_A_PAGE : number * _VALUES_ON_A_PAGE]
    values = [
        Value(
            " ".join(trail[:-1]),
            "".join(trail[-1:]),
            value,
            report.sources.get(path),
            errors.get(path, []),
        )
        for path, (trail, value) in shown
    ]
    return Extraction(values, report.valid, [*remarks, *report.warnings], number, pages)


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
