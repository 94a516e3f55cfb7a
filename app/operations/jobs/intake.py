"""Takes in the files of a submission, whichever way each comes, and makes them durable."""

import hashlib
import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import pybase64

from apostil.app.errors import invalid
from apostil.app.operations.operation import Arguments
from apostil.pipelines import limits, names
from apostil.pipelines.errors import PasswordProtected, PipelineError
from apostil.pipelines.formats.sniff import container
from apostil.storage.blobs import Blobs
from apostil.storage.jobs import records
from apostil.storage.jobs.records import MAIN_INPUT, MODEL_FINDINGS_INPUT, AwaitedInput, Job
from apostil.workers.fetch.addresses import Guard
from apostil.workers.job_request import EARLIER_INPUT, RequestedInput

_DATA_URL = re.compile(r"\s*data:[^,]{0,200},")
_USE_UPLOAD = "Send the whole file, or pass filename alone and run the upload command."
_DECODED_AT_ONCE = 1024**2  # characters
_MAX_HELD_BYTES = 64 * 1024**2  # of files that wait to be stored together


class EarlierFile(NamedTuple):
    """The document or the copy of one of the caller's jobs."""

    job: Job
    blob: str
    model_findings: str | None = None  # the blob of what a model said about it, if that is to be used again


class GivenFile(NamedTuple):
    """One file as a submission gives it. With no more than a `filename`, it is to be uploaded."""

    argument: str  # what the names of its arguments start with, such as "documents.3."
    filename: str | None = None
    content_base64: str | None = None
    url: str | None = None
    path: str | None = None
    sha256: str | None = None
    earlier: EarlierFile | None = None

    @classmethod
    def of(cls, given: Arguments, argument: str = "", earlier: EarlierFile | None = None) -> Self:
        """Returns the file that these arguments give, by whichever of the fields above they have."""
        fields = {name: getattr(given, name, None) for name in cls._fields[1:-1]}
        if attached := getattr(given, "file", None):
            fields |= {"url": attached.download_url, "filename": fields["filename"] or attached.file_name}
        return cls(argument, **fields, earlier=earlier)


class Intake:
    """The files of one submission. Its methods block."""

    def __init__(self, blobs: Blobs, guard: Guard, *, takes_images: bool) -> None:
        self._blobs, self._guard, self._takes_images = blobs, guard, takes_images
        self._held: dict[str, bytes] = {}  # by blob
        self._held_bytes = 0

    def add_document(self, job: Job, given: GivenFile) -> RequestedInput:
        """Adds the document that a job is about, and names the job after it."""
        if given.path:
            job.origin = str(_absolute(given.path))
        elif given.earlier and given.earlier.job.owner == job.owner:
            job.origin = given.earlier.job.origin
        job.filename = _filename(given) or "document"
        requested = self.add(job, MAIN_INPUT, given)
        if given.earlier and given.earlier.model_findings:
            self._copy(given.earlier.model_findings, job, MODEL_FINDINGS_INPUT)
        return requested

    def add(self, job: Job, name: str, given: GivenFile) -> RequestedInput:
        """Adds an input to the job's record. One that is refused leaves no trace there."""
        filename, sha256 = _filename(given), given.sha256 and given.sha256.lower()
        if given.earlier:
            if sha256:
                _check_sha256(self._blobs.read(given.earlier.blob), sha256, given.argument)
            self._copy(given.earlier.blob, job, name)
        elif given.path or given.content_base64 is not None:
            data = content_of(given)
            _check_sha256(data, sha256, given.argument)
            if name in {MAIN_INPUT, EARLIER_INPUT}:
                self._check_format(data, "compare_with: " * (name == EARLIER_INPUT))
            self._hold(_input_blob(job, name), data)
        else:
            if given.url:
                self._guard.check(given.url)
            else:
                job.awaited[name] = AwaitedInput(given.filename or "", secrets.token_hex(16))
            return RequestedInput(filename, given.url, sha256)
        return RequestedInput(filename)

    def store(self, request_blob: str, request: bytes) -> None:
        """Stores the request with the files that are still held, and returns once all are durable."""
        self._blobs.put(self._held | {request_blob: request})

    def _check_format(self, data: bytes, about: str) -> None:
        """Refuses a file of a format that we do not take. A locked one passes, and fails its job."""
        try:
            with suppress(PasswordProtected):
                container(data, images=self._takes_images)
        except PipelineError as error:
            raise type(error)(f"{about}{error}") from None

    def _hold(self, blob: str, data: bytes) -> None:
        if self._held_bytes > _MAX_HELD_BYTES:
            self._blobs.put(self._held)
            self._held, self._held_bytes = {}, 0
        self._held[blob] = data
        self._held_bytes += len(data)

    def _copy(self, source: str, job: Job, name: str) -> None:
        self._blobs.copy(source, _input_blob(job, name))


def content_of(given: GivenFile) -> bytes:
    """Returns a file that is given by `path` or as `content_base64`."""
    if given.path:
        return _read(_absolute(given.path), f"{given.argument}path")
    return _decode(given.content_base64 or "", f"{given.argument}content_base64")


def _input_blob(job: Job, name: str) -> str:
    """Enters an input in the job's record, and returns its blob. A batch's folder has its documents'."""
    file = f"input-{job.number}-{name}" if job.parent else f"input-{name}"
    blob = job.inputs[name] = f"{records.folder(job.parent or job.id)}{file}"
    return blob


def _absolute(path: str) -> Path:
    return Path(path).expanduser().absolute()


def _filename(given: GivenFile) -> str:
    """Returns the file's name without folders; an empty one where a download is to give it."""
    name = given.path or given.filename or (given.earlier and given.earlier.job.filename)
    return names.base_name(name) if name else ""


def _decode(text: str, argument: str) -> bytes:
    """Decodes a piece at a time, so that this thread never keeps the event loop from running for long."""
    first = prefix.end() if (prefix := _DATA_URL.match(text)) else 0
    pieces, left, size = [], "", 0
    try:
        for start in range(first, len(text), _DECODED_AT_ONCE):
            piece = left + text[start : start + _DECODED_AT_ONCE]
            if any(space in piece for space in "\n\r \t"):
                piece = "".join(piece.split())
            # The last four stay with the next piece, so that padding can come only at the very end.
            end = len(piece) if start + _DECODED_AT_ONCE >= len(text) else max(len(piece) - 4, 0) // 4 * 4
            if (left := piece[end:]) and piece[:end].endswith("="):
                raise ValueError
            pieces.append(pybase64.b64decode(piece[:end], validate=True))
            limits.check_size(size := size + len(pieces[-1]))
    except ValueError:
        raise invalid((argument, f"is not valid base64, or is cut short. {_USE_UPLOAD}")) from None
    data = b"".join(pieces)
    if not data:
        raise invalid((argument, f"is empty. {_USE_UPLOAD}"))
    return data


def _read(path: Path, argument: str) -> bytes:
    try:
        if path.is_dir():
            next(path.iterdir(), None)  # raises the reason why a batch could not open it
            raise invalid((argument, f"{path} is a folder; give it as the `path` of one of `documents`"))
        if not path.is_file() or not path.stat().st_size:
            raise invalid(
                (argument, f"{path} is missing, empty or not a file; give the document's absolute path")
            )
        limits.check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise invalid((argument, f"{path} cannot be read ({error.strerror})")) from None


def _check_sha256(data: bytes, expected: str | None, argument: str) -> None:
    if expected and (actual := hashlib.sha256(data).hexdigest()) != expected:
        mistake = f"the file that arrived has {actual}, so it is another or incomplete. {_USE_UPLOAD}"
        raise invalid((f"{argument}sha256", mistake))
