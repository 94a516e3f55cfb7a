"""Takes in the documents of a batch, each as a job of its own. The functions block."""

import itertools
import secrets
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from apostil.app.errors import Refusal, RefusalCode, invalid, refusing
from apostil.app.operations.jobs import folders
from apostil.app.operations.jobs.intake import GivenFile, Intake
from apostil.app.operations.jobs.submission import BatchDocument, LocalBatchDocument
from apostil.pipelines import limits
from apostil.storage.jobs import records
from apostil.storage.jobs.records import Job
from apostil.workers.job_request import RequestedInput

# The refusals that are one document's own, and the error that its job fails with.
_FAILURES = {
    RefusalCode.INVALID_ARGUMENTS: "unreadable",
    RefusalCode.UNSUPPORTED_FORMAT: "unreadable",
    RefusalCode.TOO_LARGE: "too_large",
    RefusalCode.URL_REFUSED: "url_refused",
}


def with_folders_opened(documents: Sequence[BatchDocument], *, images: bool) -> list[BatchDocument]:
    """Returns the documents with those in each folder in its place."""
    opened: list[BatchDocument] = []
    for document in documents:
        if folder := _folder(document):
            found = itertools.islice(folders.documents_in(folder, images=images), limits.BATCH_DOCUMENTS + 1)
            opened += (LocalBatchDocument.model_construct(path=str(path)) for path in found)
        else:
            opened.append(document)
        if len(opened) > limits.BATCH_DOCUMENTS:
            message = (
                f"A batch has at most {limits.BATCH_DOCUMENTS} documents. Name fewer folders, or smaller."
            )
            raise Refusal(RefusalCode.TOO_LARGE, message)
    if not opened:
        raise invalid(("documents", "there is no document in these folders that the pipeline takes"))
    return opened


def add_documents(
    intake: Intake, batch: Job, files: Sequence[GivenFile]
) -> tuple[list[Job], list[RequestedInput]]:
    """Returns a job and an input for each file, and completes the batch, which has its own inputs already.

    A file that would be refused alone gets a job with an error.
    """
    jobs, inputs = [], []
    for number, file in enumerate(files, 1):
        job = replace(
            batch,
            id=records.document_id(batch.id, number),
            parent=batch.id,
            inputs=dict(batch.inputs),
            awaited={},
            idempotency="",
            fingerprint="",
            dispatched=False,
        )
        try:
            with refusing():
                inputs.append(intake.add_document(job, file))
        except Refusal as refusal:
            if refusal.code not in _FAILURES:
                raise
            job.error_code, job.error_message = _FAILURES[refusal.code], refusal.message
            inputs.append(RequestedInput(job.filename))
        jobs.append(job)
    batch.documents, batch.awaited_documents = len(jobs), sum(bool(job.awaited) for job in jobs)
    batch.filename = f"{len(jobs)} document{'s' * (len(jobs) > 1)}"
    batch.upload_token = secrets.token_hex(16) if batch.awaited_documents else ""
    beside = [Path(job.origin).parent for job in jobs if job.origin and not job.error_code]
    batch.origin = str(min(beside, key=lambda folder: len(folder.parts), default=""))
    return jobs, inputs


def _folder(document: BatchDocument) -> Path | None:
    if isinstance(document, LocalBatchDocument) and document.path:
        path = Path(document.path).expanduser().absolute()
        return path if folders.is_folder(path) else None
    return None
