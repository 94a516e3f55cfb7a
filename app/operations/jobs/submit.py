"""Accepts a document: checks what can be checked at once, stores it, and queues its job."""

import asyncio
import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import pybase64

from apostil.app.errors import MAX_UNFINISHED_JOBS, Refusal, RefusalCode, invalid
from apostil.app.operations.jobs import idempotency, uploads
from apostil.app.operations.jobs.status import own_job
from apostil.app.operations.jobs.submission import LocalSubmission, Submission, SupportingDocument
from apostil.app.operations.jobs.uploads import Receipt
from apostil.app.operations.operation import PipelineCall
from apostil.pipelines import limits, names
from apostil.pipelines.errors import PasswordProtected
from apostil.pipelines.finding import Finding
from apostil.pipelines.formats.sniff import container
from apostil.pipelines.llm import NO_MODEL
from apostil.storage.errors import Denied
from apostil.storage.jobs import records
from apostil.storage.jobs.records import Job
from apostil.storage.redis.connection import new_id, new_secret, now_ms
from apostil.workers.fetch.addresses import Guard
from apostil.workers.job_request import ORDER, Input, Order

_DATA_URL = re.compile(r"\s*data:[^,]{0,200},")
_USE_UPLOAD = "Send the whole file, or pass filename alone and run the upload command."


@dataclass
class _Intake:
    """A job and its files, before anything is stored."""

    job: Job
    guard: Guard
    inputs: list[Input] = field(default_factory=list)
    contents: dict[str, bytes | Path] = field(default_factory=dict)

    def add(
        self, given: Submission | SupportingDocument, argument: str, sha256: str | None = None
    ) -> bytes | None:
        """Returns the file if it came with the call."""
        filename = names.base_name(given.filename) if given.filename else ""
        if given.content_base64 is not None:
            return self.add_content(filename, _decode(given.content_base64, argument), sha256)
        if given.url:
            self.guard.check(given.url)
        else:
            self.job.awaited[len(self.inputs)] = given.filename or ""
        self.inputs.append(Input(filename, given.url, sha256))
        return None

    def add_content(self, filename: str, data: bytes, sha256: str | None) -> bytes:
        _check_sha256(data, sha256)
        self.contents[self.add_stored(filename)] = data
        return data

    def add_stored(self, filename: str) -> str:
        name = self.job.files[len(self.inputs)] = self.job.blob(f"input-{len(self.inputs)}")
        self.inputs.append(Input(filename))
        return name


async def submit_document(call: PipelineCall, given: Submission) -> Receipt:
    store, account = call.store, call.account
    repeat_name = fingerprint = ""
    if given.idempotency_key:
        repeat_name = idempotency.name_of(account, given.idempotency_key)
        fingerprint = await asyncio.to_thread(idempotency.fingerprint, given, _content_of)
        if first := await store.jobs.by_idempotency(repeat_name):
            idempotency.check_repeat(first, fingerprint)
            return _receipt(call, first)
    if call.pipeline.needs_model and call.services.settings.model is None:
        raise Refusal(RefusalCode.MODEL_NOT_CONFIGURED, NO_MODEL)
    if given.annotations and call.pipeline.kind != "document":
        raise invalid(("annotations", "an extraction pipeline writes no comments; leave them out"))
    source = await _source_job(call, given.source_job_id) if given.source_job_id is not None else None
    job = Job(
        new_id("job"),
        **msgspec.structs.asdict(account),
        kind=call.pipeline.kind,
        filename="",
        created=now_ms(),
        status="queued",
        stage="waiting for a worker",
        idempotency=repeat_name,
        fingerprint=fingerprint,
    )
    await asyncio.to_thread(_store_files, call, given, job, source)
    if job.awaited:
        job.status, job.stage = "awaiting_upload", "waiting for the upload"
        job.upload_secret, job.upload_by = new_secret(), now_ms() + call.caller.org.link_ttl * 1000
    # After any other error the job may have been accepted all the same, so its files are left to the sweeper.
    try:
        accepted = await store.jobs.accept(job, MAX_UNFINISHED_JOBS)
    except Denied:
        await asyncio.to_thread(store.blobs.delete, records.folder(job.id))
        raise
    if accepted != job.id:
        await asyncio.to_thread(store.blobs.delete, records.folder(job.id))
        job = await own_job(call, accepted)
        idempotency.check_repeat(job, fingerprint)
    return _receipt(call, job)


def _receipt(call: PipelineCall, job: Job) -> Receipt:
    awaited = uploads.addresses(job, call.base_url) if job.status == "awaiting_upload" else None
    return Receipt(job.id, job.status, awaited)


async def _source_job(call: PipelineCall, job_id: str) -> Job:
    source = await own_job(call, job_id)
    if 0 in source.files:
        return source
    if source.ended:
        raise Refusal(
            RefusalCode.NOT_FOUND, "That job ended before its document arrived. Submit the document itself."
        )
    raise Refusal(
        RefusalCode.NOT_READY, "That job's document has not arrived yet. Wait for the job, then try again."
    )


def _store_files(call: PipelineCall, given: Submission, job: Job, source: Job | None) -> None:
    """Fills in the job's files, and returns once they are durable."""
    blobs, intake = call.store.blobs, _Intake(job, Guard(call.services.settings.fetch_allow))
    sha256, data = given.sha256 and given.sha256.lower(), None
    if source:
        job.origin = source.origin
        intake.add_stored(names.base_name(given.filename or source.filename))
        if sha256:
            _check_sha256(blobs.read(source.files[0]), sha256)
    elif isinstance(given, LocalSubmission) and given.path:
        job.origin = str(path := Path(given.path).expanduser().absolute())
        data = intake.add_content(names.base_name(path.name), _read(path), sha256)
    else:
        data = intake.add(given, "content_base64", sha256)
    if data is not None:
        _check_format(data, images=job.kind == "extraction")
    for index, supporting in enumerate(given.supporting_documents or ()):
        intake.add(supporting, f"supporting_documents.{index}.content_base64")
    job.filename = intake.inputs[0].filename or "document"
    findings = [Finding(**annotation.model_dump(exclude_none=True)) for annotation in given.annotations or ()]
    order = Order(call.pipeline.as_json(), intake.inputs, findings, given.instructions or "")
    if source:
        blobs.copy(source.files[0], job.files[0])
    blobs.put(intake.contents | {job.blob(ORDER): msgspec.json.encode(order)})


def _content_of(argument: str, value: str) -> bytes:
    return _read(Path(value).expanduser()) if argument == "path" else _decode(value, argument)


def _decode(text: str, argument: str) -> bytes:
    if prefix := _DATA_URL.match(text):
        text = text[prefix.end() :]
    if any(space in text for space in "\n\r \t"):
        text = "".join(text.split())
    limits.check_size(len(text) // 4 * 3 - text[-2:].count("="))
    try:
        data = pybase64.b64decode(text, validate=True)
    except ValueError:
        raise invalid((argument, f"is not valid base64, or is cut short. {_USE_UPLOAD}")) from None
    if not data:
        raise invalid((argument, f"is empty. {_USE_UPLOAD}"))
    return data


def _read(path: Path) -> bytes:
    try:
        if not path.is_file() or not path.stat().st_size:
            raise invalid(
                ("path", f"{path} is missing, empty or not a file; give the document's absolute path")
            )
        limits.check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise invalid(("path", f"{path} cannot be read ({error.strerror})")) from None


def _check_sha256(data: bytes, expected: str | None) -> None:
    if expected and (actual := hashlib.sha256(data).hexdigest()) != expected:
        raise invalid(
            ("sha256", f"the file that arrived has {actual}, so it is another or incomplete. {_USE_UPLOAD}")
        )


def _check_format(data: bytes, *, images: bool) -> None:
    """A locked file is of a format that we take, so it is its job that fails."""
    with suppress(PasswordProtected):
        container(data, images=images)
