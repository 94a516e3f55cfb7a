"""Writes a run's artefacts into its folder."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from apostil.pipelines import names
from apostil.pipelines.document import Document, markdown
from apostil.pipelines.runners.interface import COPY, DOCUMENT, MODEL_FINDINGS, REPORT, TEXT, Artefact
from apostil.pipelines.runners.reports import BatchReport, ModelFindings, Report
from apostil.pipelines.views import stored
from apostil.pipelines.views.differences import DifferenceEntry

_DOCUMENT_FILE = "document.msgpack"


def write_document(
    folder: Path,
    document: Document[object],
    filename: str,
    differences: Sequence[DifferenceEntry] | None = None,
    *,
    seldom_read: bool = False,
) -> list[Artefact]:
    """Writes the document's text, and the blocks from which every view is cut."""
    name = f"{names.stem(filename)}.md"
    text = Artefact(TEXT, "text.md", names.media_type(name), name)
    blocks = Artefact(DOCUMENT, _DOCUMENT_FILE, "application/vnd.msgpack")
    (folder / text.file).write_bytes(markdown.render(document).encode(errors="replace"))
    (folder / blocks.file).write_bytes(stored.encode(document, differences, seldom_read=seldom_read))
    return [text, blocks]


def read_document(folder: Path) -> Document[None]:
    """Returns the document that `write_document` wrote."""
    return stored.StoredDocument.from_bytes((folder / _DOCUMENT_FILE).read_bytes()).whole()


def read_differences(folder: Path) -> list[DifferenceEntry] | None:
    """Returns the differences that `write_document` wrote, if it was given any."""
    found = stored.StoredDocument.from_bytes((folder / _DOCUMENT_FILE).read_bytes()).differences
    return None if found is None else list(found)


def write_copy(folder: Path, data: bytes, download_name: str) -> Artefact:
    """Writes the changed copy of the document."""
    copy = Artefact(
        COPY, "copy", names.media_type(download_name), download_name, hashlib.sha256(data).hexdigest()
    )
    (folder / copy.file).write_bytes(data)
    return copy


def write_model_findings(folder: Path, found: ModelFindings) -> Artefact:
    """Writes what a later run on the same document can use in place of asking the model."""
    artefact = Artefact(MODEL_FINDINGS, "model-findings.json", "application/json")
    (folder / artefact.file).write_bytes(msgspec.json.encode(found))
    return artefact


def read_model_findings(path: Path) -> ModelFindings:
    return msgspec.json.decode(path.read_bytes(), type=ModelFindings)


def write_report(folder: Path, report: Report | BatchReport) -> Artefact:
    """Writes the report of a run, or of a batch."""
    artefact = Artefact(REPORT, "report.json", "application/json")
    (folder / artefact.file).write_bytes(msgspec.json.encode(report))
    return artefact
