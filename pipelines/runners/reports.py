"""What a run found, as its `REPORT` artefact holds it."""

import msgspec
from msgspec import Struct

from apostil.pipelines.cleaning import Remaining, Removed
from apostil.pipelines.edit_request import EditResult
from apostil.pipelines.finding import Annotation, Finding
from apostil.pipelines.steps.extract.results import ExtractionReport

__all__ = [
    "BatchEntry",
    "BatchReport",
    "DocumentReport",
    "ExtractionReport",
    "Failure",
    "ModelFindings",
    "Report",
    "decode_report",
]


class DocumentReport(Struct, tag_field="kind", tag="document", omit_defaults=True):
    """The findings of a document pipeline, and what the copy got for each."""

    summary: str
    warnings: list[str]
    annotations: list[Annotation]
    edits: list[EditResult] = []
    removed: list[Removed] | None = None  # like `remaining`, only with `clean`
    remaining: list[Remaining] | None = None


class ModelFindings(Struct):
    """All that a model found in a document, whatever was then omitted."""

    rules: list[str]  # of the steps that it was asked
    findings: list[Finding]
    warnings: list[str]
    incomplete: bool  # it left parts unreviewed


class Failure(Struct):
    code: str
    message: str


class BatchEntry(Struct, omit_defaults=True):
    """How one document of a batch ended."""

    job_id: str
    filename: str
    status: str
    summary: str | None = None
    warnings: list[str] = []  # the first few
    error: Failure | None = None


class BatchReport(Struct, tag_field="kind", tag="batch"):
    """The `REPORT` of a batch. Each of its documents has one of its own."""

    summary: str
    warnings: list[str]
    documents: list[BatchEntry]


Report = DocumentReport | ExtractionReport
_DECODER = msgspec.json.Decoder(Report)


def decode_report(data: bytes) -> Report:
    """Returns the report that a `REPORT` artefact holds."""
    report: Report = _DECODER.decode(data)
    return report
