"""Accepts a document: checks what can be checked at once, stores it, and queues its job."""

import asyncio
import hashlib
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec
import pybase64

from apostil.app.errors import MAX_UNFINISHED_JOBS, Refusal, RefusalCode, invalid
from apostil.app.operations.jobs import idempotency, uploads
from apostil.app.operations.jobs.status import own_job
from apostil.app.operations.jobs.submission import (
    EarlierVersion,
    LocalEarlierVersion,
    LocalSubmission,
    Submission,
    SupportingDocument,
)
from apostil.app.operations.jobs.uploads import Receipt
from apostil.app.operations.operation import PipelineCall
from apostil.pipelines import limits, names
from apostil.pipelines.cleaning import CleanOptions
from apostil.pipelines.errors import PasswordProtected, PipelineError
from apostil.pipelines.finding import Finding
from apostil.pipelines.formats.sniff import container
from apostil.pipelines.runners import COPY, RunOptions
from apostil.storage.errors import Denied
from apostil.storage.jobs import records
from apostil.storage.jobs.records import MAIN_INPUT, REQUEST, AwaitedInput, Job
from apostil.storage.redis.connection import new_id, now_ms
from apostil.workers.fetch.addresses import Guard
from apostil.workers.job_request import EARLIER_INPUT, JobRequest, RequestedInput

_DATA_URL = re.compile(r"\s*data:[^,]{0,200},")
_FOR_A_COPY = ("annotations", "edits", "author", "from_copy", "clean", "compare_with")
_USE_UPLOAD = "Send the whole file, or pass filename alone and run the upload command."


class _EarlierFile(NamedTuple):
    """The document or the copy of one of the caller's jobs."""

    job: Job
    blob: str


@dataclass
class _Intake:
    """A job and its files, before anything is stored."""

    job: Job
    guard: Guard
    inputs: dict[str, RequestedInput] = field(default_factory=dict)
    contents: dict[str, bytes | Path] = field(default_factory=dict)  # by blob

    def add(
        self,
        name: str,
        given: Submission | SupportingDocument | EarlierVersion,
        argument: str,
        sha256: str | None = None,
    ) -> bytes | None:
        """Adds an input, whichever way it comes. Returns the file if it came with the call."""
        filename = names.base_name(given.filename) if given.filename else ""
        if given.content_base64 is not None:
            return self.add_content(name, filename, _decode(given.content_base64, argument), sha256)
        if given.url:
            self.guard.check(given.url)
        else:
            self.job.awaited[name] = AwaitedInput(given.filename or "", secrets.token_hex(16))
        self.inputs[name] = RequestedInput(filename, given.url, sha256)
        return None

    def add_content(self, name: str, filename: str, data: bytes, sha256: str | None) -> bytes:
        _check_sha256(data, sha256)
        self.contents[self.add_stored(name, filename)] = data
        return data

    def add_stored(self, name: str, filename: str) -> str:
        """Adds an input that is stored with the submission, and returns its blob."""
        blob = self.job.inputs[name] = self.job.blob(f"input-{name}")
        self.inputs[name] = RequestedInput(filename)
        return blob


async def submit_document(call: PipelineCall, given: Submission) -> Receipt:
    """Stores and queues a job. A repeat under the same idempotency key gets the first job."""
    store, account = call.store, call.account
    repeat_name = fingerprint = ""
    if given.idempotency_key:
        repeat_name = idempotency.name_of(account, given.idempotency_key)
        fingerprint = await asyncio.to_thread(idempotency.fingerprint, given, _content_of)
        if first := await store.jobs.by_idempotency(repeat_name):
            idempotency.check_repeat(first, fingerprint)
            return _receipt(call, first)
    call.pipeline.check_model(call.services.settings.model is not None)
    if not call.pipeline.traits.makes_copy and (writing := [n for n in _FOR_A_COPY if getattr(given, n)]):
        raise invalid((writing[0], "an extraction pipeline makes no copy of the document; leave this out"))
    source = earlier = None
    if given.source_job_id is not None:
        source = await _earlier_file(call, given.source_job_id, from_copy=bool(given.from_copy))
    if (version := given.compare_with) and version.job_id is not None:
        earlier = await _earlier_file(call, version.job_id, from_copy=bool(version.from_copy))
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
    await asyncio.to_thread(_store_files, call, given, job, source, earlier)
    if job.awaited:
        job.status, job.stage = "awaiting_upload", "waiting for the upload"
        job.upload_by = now_ms() + call.caller.org.link_ttl * 1000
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


async def _earlier_file(call: PipelineCall, job_id: str, *, from_copy: bool) -> _EarlierFile:
    source = await own_job(call, job_id)
    if from_copy:
        if COPY in source.artefacts:
            return _EarlierFile(source, source.artefacts[COPY].blob)
        if source.ended:
            raise Refusal(RefusalCode.NOT_FOUND, f"That job made no copy: its status is {source.status}.")
        raise Refusal(RefusalCode.NOT_READY, "That job has no copy yet. Wait for the job, then try again.")
    if MAIN_INPUT in source.inputs:
        return _EarlierFile(source, source.inputs[MAIN_INPUT])
    if source.ended:
        raise Refusal(
            RefusalCode.NOT_FOUND, "That job ended before its document arrived. Submit the document itself."
        )
    raise Refusal(
        RefusalCode.NOT_READY, "That job's document has not arrived yet. Wait for the job, then try again."
    )


def _store_files(
    call: PipelineCall, given: Submission, job: Job, source: _EarlierFile | None, earlier: _EarlierFile | None
) -> None:
    """Fills in the job's files, and returns once they are durable."""
    blobs, intake = call.store.blobs, _Intake(job, Guard(call.services.settings.fetch_allow))
    sha256, data = given.sha256 and given.sha256.lower(), None
    if source:
        job.origin = source.job.origin
        intake.add_stored(MAIN_INPUT, names.base_name(given.filename or source.job.filename))
        if sha256:
            _check_sha256(blobs.read(source.blob), sha256)
    elif isinstance(given, LocalSubmission) and given.path:
        job.origin = str(path := Path(given.path).expanduser().absolute())
        data = intake.add_content(MAIN_INPUT, names.base_name(path.name), _read(path), sha256)
    else:
        data = intake.add(MAIN_INPUT, given, "content_base64", sha256)
    if data is not None:
        _check_format(data, images=call.pipeline.traits.takes_images)
    if given.compare_with:
        _add_earlier_version(intake, given.compare_with, earlier)
    for index, supporting in enumerate(given.supporting_documents or ()):
        argument = f"supporting_documents.{index}.content_base64"
        intake.add(records.supporting_input(index + 1), supporting, argument)
    job.filename = intake.inputs[MAIN_INPUT].filename or "document"
    request = JobRequest(call.pipeline.as_json(), intake.inputs, _options(given))
    if source:
        blobs.copy(source.blob, job.inputs[MAIN_INPUT])
    if earlier:
        blobs.copy(earlier.blob, job.inputs[EARLIER_INPUT])
    blobs.put(intake.contents | {job.blob(REQUEST): msgspec.json.encode(request)})


def _add_earlier_version(intake: _Intake, given: EarlierVersion, stored: _EarlierFile | None) -> None:
    data = None
    if stored:
        intake.add_stored(EARLIER_INPUT, names.base_name(given.filename or stored.job.filename))
    elif isinstance(given, LocalEarlierVersion) and given.path:
        path = Path(given.path).expanduser().absolute()
        data = intake.add_content(
            EARLIER_INPUT, names.base_name(path.name), _read(path, "compare_with.path"), None
        )
    else:
        data = intake.add(EARLIER_INPUT, given, "compare_with.content_base64")
    try:
        if data is not None:
            _check_format(data, images=False)
    except PipelineError as error:
        raise type(error)(f"compare_with: {error}") from None


def _options(given: Submission) -> RunOptions:
    return RunOptions(
        annotations=[Finding(**one.model_dump(exclude_none=True)) for one in given.annotations or ()],
        instructions=given.instructions or "",
        edits=[edit.request() for edit in given.edits or ()],
        author=" ".join((given.author or "").split()),
        track=given.track is not False,
        clean=CleanOptions(**vars(given.clean)) if given.clean else None,
    )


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


def _read(path: Path, argument: str = "path") -> bytes:
    try:
        if not path.is_file() or not path.stat().st_size:
            raise invalid(
                (argument, f"{path} is missing, empty or not a file; give the document's absolute path")
            )
        limits.check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise invalid((argument, f"{path} cannot be read ({error.strerror})")) from None


def _check_sha256(data: bytes, expected: str | None) -> None:
    if expected and (actual := hashlib.sha256(data).hexdigest()) != expected:
        raise invalid(
            ("sha256", f"the file that arrived has {actual}, so it is another or incomplete. {_USE_UPLOAD}")
        )


def _check_format(data: bytes, *, images: bool) -> None:
    """Refuses a file of a format that we do not take. A locked one passes, and fails its job."""
    with suppress(PasswordProtected):
        container(data, images=images)
