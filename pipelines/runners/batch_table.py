"""A batch's workbook: a row for each finding or for each extraction, and how each document ended."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import astuple

from apostil.pipelines.definition import Definition
from apostil.pipelines.document import Progress
from apostil.pipelines.formats.xlsx.new_workbook import Column, NewWorkbook, Value
from apostil.pipelines.runners.batch_entries import copy_names, leaves, summary_of
from apostil.pipelines.runners.interface import EndedDocument
from apostil.pipelines.runners.reports import DocumentReport, ExtractionReport, Report, decode_report
from apostil.pipelines.runners.summary import counted
from apostil.pipelines.views.stored import StoredDocument

_FINDINGS = (
    "File",
    "Location",
    "Severity",
    "Rule",
    "Quote",
    "Comment",
    "Replacement",
    "Outcome",
    "Reason",
    "Finding",
    "Job",
)
_DIFFERENCES = ("File", "Location", "Kind", "Old", "New", "Tracked", "Job")
_EVIDENCE = ("File", "Field", "Value", "Quote", "Location", "Error", "Job")
_DOCUMENTS = ("File", "Status", "Summary", "Warnings", "Copy", "Job")
_WIDTHS = {  # in characters; any other column has `_WIDTH`
    **dict.fromkeys(("Comment", "Quote", "Summary", "Warnings", "Old", "New"), 55),
    **dict.fromkeys(("File", "Copy", "Job", "Field", "Value", "Replacement", "Reason", "Error"), 30),
    **dict.fromkeys(("Severity", "Outcome", "Finding", "Status", "Kind", "Tracked", "Valid", "Item"), 12),
    "Warning count": 16,
}
_WIDTH = 22
_MAX_FIELDS = 500  # columns of one sheet; the evidence has every value
_MAX_LISTS = 20  # that get a sheet of their own
Fields = dict[str, Value]
ReportT = TypeVar("ReportT", bound=Report)


def write(path: Path, definition: Definition, documents: Sequence[EndedDocument], progress: Progress) -> None:
    """Writes the workbook. The reports are read one at a time, as often as they are needed."""
    workbook = NewWorkbook()
    if definition.traits.makes_copy:
        workbook.add("Findings", _columns(_FINDINGS), _findings(documents))
        if any(document.compared for document in documents):
            workbook.add("Differences", _columns(_DIFFERENCES), _differences(documents))
    else:
        _add_extractions(workbook, documents)
        workbook.add("Evidence", _columns(_EVIDENCE), _evidence(documents))
    progress(0.8)
    workbook.add("Documents", _columns(_DOCUMENTS), _documents(documents))
    workbook.save(path)


def _columns(titles: Sequence[str]) -> list[Column]:
    return [(title, _WIDTHS.get(title, _WIDTH)) for title in titles]


def _reports(
    documents: Iterable[EndedDocument], kind: type[ReportT]
) -> Iterator[tuple[EndedDocument, ReportT]]:
    for document in documents:
        if document.report and isinstance(report := decode_report(document.report.read_bytes()), kind):
            yield document, report


def _findings(documents: Sequence[EndedDocument]) -> Iterator[Sequence[Value]]:
    for document, report in _reports(documents, DocumentReport):
        for one in report.annotations:
            said = one.location, one.severity, one.rule, one.quote, one.comment, one.replacement
            yield document.filename, *said, one.outcome, one.reason, one.id, document.job_id


def _differences(documents: Sequence[EndedDocument]) -> Iterator[Sequence[Value]]:
    for document in documents:
        stored = document.compared and StoredDocument.from_bytes(document.compared.read_bytes())
        for one in (stored and stored.differences) or ():
            yield document.filename, one.location, one.kind, one.old, one.new, one.tracked, document.job_id


def _documents(documents: Sequence[EndedDocument]) -> Iterator[Sequence[Value]]:
    for document, copy in zip(documents, copy_names(documents), strict=True):
        said, warnings = f"[{document.error_code}] {document.error_message}" * bool(document.error_code), ""
        if document.report:
            report = decode_report(document.report.read_bytes())
            said, warnings = summary_of(report), "\n".join(report.warnings)
        yield document.filename, document.status, said, warnings, copy, document.job_id


def _evidence(documents: Sequence[EndedDocument]) -> Iterator[Sequence[Value]]:
    """Yields each value with the words that state it, and each error."""
    for document, report in _reports(documents, ExtractionReport):
        errors: dict[str, str] = {}
        for error in report.errors:
            errors[error.path] = f"{errors.get(error.path, '')} {error.message}".strip()
        values = {path: value for path, value in leaves(report.extraction) if value is not None}
        for path in values | errors:
            quote, location = astuple(report.sources[path]) if path in report.sources else (None, None)
            yield (
                document.filename,
                path,
                values.get(path),
                quote,
                location,
                errors.get(path),
                document.job_id,
            )


def _add_extractions(workbook: NewWorkbook, documents: Sequence[EndedDocument]) -> None:
    """Adds a sheet with a row for each document, and for each list of records one with a row per item."""
    rows: list[tuple[Sequence[Value], Fields]] = []
    lists: dict[str, list[tuple[Sequence[Value], Fields]]] = {}
    for document, report in _reports(documents, ExtractionReport):
        fields, inner = _flattened(report.extraction)
        rows.append(((document.filename, report.valid, len(report.warnings)), fields))
        for name, items in inner.items():
            numbered = enumerate(items, 1)
            lists.setdefault(name, []).extend(
                ((document.filename, n), _flattened(one)[0]) for n, one in numbered
            )
    _add_records(workbook, "Extractions", ("File", "Valid", "Warning count"), rows)
    for name in list(lists)[:_MAX_LISTS]:
        _add_records(workbook, f"List {name}", ("File", "Item"), lists[name])


def _add_records(
    workbook: NewWorkbook, title: str, first: Sequence[str], rows: Sequence[tuple[Sequence[Value], Fields]]
) -> None:
    """Adds a sheet with these first columns, and then one for each field that any row has."""
    names = list(dict.fromkeys(name for _, fields in rows for name in fields))[:_MAX_FIELDS]
    workbook.add(
        title, _columns([*first, *names]), ((*cells, *map(fields.get, names)) for cells, fields in rows)
    )


def _flattened(data: Any, name: str = "") -> tuple[Fields, dict[str, list[Any]]]:
    """Returns the values by their dotted names, and the lists of records, for which those have a count."""
    if isinstance(data, dict):
        fields: Fields = {}
        lists: dict[str, list[Any]] = {}
        for key, value in data.items():
            own_fields, own_lists = _flattened(value, f"{name}.{key}" if name else key)
            fields |= own_fields
            lists |= own_lists
        return fields, lists
    name = name or "value"
    if not isinstance(data, list):
        return {name: data}, {}
    if any(isinstance(item, dict | list) for item in data):
        return {name: counted(len(data), "item")}, {name: data}
    return {name: "\n".join(str(item) for item in data if item is not None)}, {}
