"""Collects the results of a batch's documents: a report on the whole, a ZIP of the copies, and a workbook."""

import hashlib
import shutil
import time
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from apostil.pipelines import names
from apostil.pipelines.definition import Definition
from apostil.pipelines.document import Progress
from apostil.pipelines.errors import TooLarge
from apostil.pipelines.runners import artefacts
from apostil.pipelines.runners.batch_entries import copy_names, summary_of
from apostil.pipelines.runners.executor import Executor
from apostil.pipelines.runners.interface import COPY, TABLE, Artefact, EndedDocument, RunResult
from apostil.pipelines.runners.reports import (
    BatchEntry,
    BatchReport,
    DocumentReport,
    Failure,
    Report,
    decode_report,
)
from apostil.pipelines.runners.summary import counted

_MAX_WARNINGS, _MAX_WARNING_LENGTH = 3, 300  # for one document of the report; the workbook has all
_NO_TABLE = "There is no workbook, since it would be too large. Read each document's own result."


async def collect(
    definition: Definition, documents: Sequence[EndedDocument], folder: Path, executor: Executor
) -> RunResult:
    """Leaves the batch's artefacts in `folder`. A workbook that is past the limits costs it nothing else."""
    stage = "collecting the results"
    try:
        table = [await executor.execute(stage, (0.95, 0.97), _write_table, definition, documents, folder)]
    except TooLarge:
        table = []
    made = await executor.execute(stage, (0.97, 0.99), _pack, documents, folder, [] if table else [_NO_TABLE])
    return RunResult("", 0, (*made, *table))


def _write_table(
    progress: Progress, definition: Definition, documents: Sequence[EndedDocument], folder: Path
) -> Artefact:
    from apostil.pipelines.runners import batch_table  # only a parser need load openpyxl

    name = names.FINDINGS_TABLE if definition.traits.makes_copy else names.EXTRACTIONS_TABLE
    table = Artefact(TABLE, "table.xlsx", names.media_type(name), name)
    batch_table.write(folder / table.file, definition, documents, progress)
    return table


def _pack(
    progress: Progress, documents: Sequence[EndedDocument], folder: Path, warnings: list[str]
) -> list[Artefact]:
    """Writes the report, and the ZIP if there is any copy."""
    entries, counts = [], Counter[str]()
    for document in documents:
        report = decode_report(document.report.read_bytes()) if document.report else None
        entries.append(_entry(document, report))
        counts[document.status] += 1
        if isinstance(report, DocumentReport):
            counts.update({"findings": len(report.annotations), "with findings": bool(report.annotations)})
        elif report:
            counts["not valid"] += not report.valid
    made = [artefacts.write_report(folder, BatchReport(_summary(len(documents), counts), warnings, entries))]
    return [*made, _write_zip(documents, folder)] if any(one.copy for one in documents) else made


def _entry(document: EndedDocument, report: Report | None) -> BatchEntry:
    entry = BatchEntry(document.job_id, document.filename, document.status)
    if document.error_code:
        entry.error = Failure(document.error_code, document.error_message)
    if report:
        entry.summary = summary_of(report)
        entry.warnings = [warning[:_MAX_WARNING_LENGTH] for warning in report.warnings[:_MAX_WARNINGS]]
        if (more := len(report.warnings) - _MAX_WARNINGS) > 0:
            entry.warnings.append(f"Its own result has {counted(more, 'more warning')}.")
    return entry


def _summary(documents: int, counts: Counter[str]) -> str:
    ended = ", ".join(f"{counts[how]} {how}" for how in ("succeeded", "failed", "cancelled") if counts[how])
    said = [f"{counted(documents, 'document')}: {ended}."]
    if counts["findings"]:
        said.append(
            f"{counted(counts['findings'], 'finding')} in {counted(counts['with findings'], 'document')}."
        )
    if counts["not valid"]:
        said.append(f"Not valid under the schema: {counted(counts['not valid'], 'extraction')}.")
    return " ".join(said)


def _write_zip(documents: Sequence[EndedDocument], folder: Path) -> Artefact:
    """Writes the copies into a ZIP as they are, since all their formats are compressed already."""
    path, now = folder / "copies.zip", time.gmtime()[:6]
    with zipfile.ZipFile(path, "w") as archive:
        for document, name in zip(documents, copy_names(documents), strict=True):
            if document.copy:
                member = zipfile.ZipInfo(name, now)
                member.file_size, member.external_attr = document.copy.path.stat().st_size, 0o100644 << 16
                with document.copy.path.open("rb") as source, archive.open(member, "w") as target:
                    shutil.copyfileobj(source, target, 1024**2)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Artefact(COPY, path.name, names.media_type(names.COPIES), names.COPIES, digest)
