"""The record of each job, which alone says what state the job is in."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

import msgspec
from redis.asyncio import Redis

from apostil.storage.accounts.usage import Account
from apostil.storage.errors import Denied
from apostil.storage.jobs.events import Events, until
from apostil.storage.redis.connection import PREFIX, Script, new_id

Status = Literal["awaiting_upload", "queued", "running", "succeeded", "failed", "cancelled"]
MAIN_INPUT = "document"  # the name of the input that every job but a batch has
MODEL_FINDINGS_INPUT = "model-findings"  # of an earlier job on the same document, so that none is asked again
REQUEST = "request.json"  # the file that holds what the caller asked for
_HEAD_START = 0.05  # seconds
_SWEPT = f"{PREFIX}swept"  # for each organisation, the end of the last job whose files may be gone


class AwaitedInput(msgspec.Struct, frozen=True):
    """An input that the caller is still to send."""

    filename: str  # as the caller gave it, perhaps with its folders
    token: str  # the secret in its address


class StoredArtefact(msgspec.Struct, frozen=True, omit_defaults=True):
    """A file that a job made."""

    blob: str  # its name in the file store
    download_name: str = ""  # empty for one that is not handed out
    sha256: str = ""


class Job(msgspec.Struct, omit_defaults=True):
    """A job's record. Times are in milliseconds since 1970."""

    id: str
    org: str
    owner: str  # a key's id or a user's
    pipeline: str
    channel: str
    kind: str
    filename: str
    created: int
    status: Status
    stage: str
    progress: float = 0
    parent: str = ""  # the id of the batch that this job is a document of
    inputs: dict[str, str] = {}  # the blob of each that has arrived, by a name such as `MAIN_INPUT`
    awaited: dict[str, AwaitedInput] = {}  # by the input's name
    artefacts: dict[str, StoredArtefact] = {}  # by name, once it has succeeded, or lacked only a model
    outdated: bool = False  # its artefacts are of format version 1; `workers.upgrade` replaces them
    upload_by: int = 0
    idempotency: str = ""
    fingerprint: str = ""  # of the arguments that came with the idempotency key; version 1 kept none
    paid: bool = False  # whether it took a credit, which it does not where they are unlimited
    refunded: bool = False
    origin: str = ""  # the caller's own path to the document, or to a batch's folder, over stdio
    attempt: int = 0
    crashes: int = 0  # attempts that killed their parser
    abandoned: int = 0  # attempts whose worker vanished
    started: int = 0
    ended: int = 0
    error_code: str = ""
    error_message: str = ""
    format: str = ""
    pages: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # A batch's alone. Its `inputs` are those that its documents share.
    documents: int = 0
    awaited_documents: int = 0
    ended_documents: int = 0
    dispatched: bool = False  # its own inputs are all there, so its documents may run
    upload_token: str = ""  # the secret in the address that takes any of its files by name

    @property
    def account(self) -> Account:
        return Account(self.org, self.owner, self.pipeline, self.channel)

    @property
    def document_ids(self) -> list[str]:
        """The jobs of a batch's documents, in their order."""
        return [document_id(self.id, number) for number in range(1, self.documents + 1)]

    @property
    def number(self) -> int:
        """Which of its batch's documents this is, from 1; 0 for any other job."""
        return int(self.id[-3:]) if self.parent else 0

    @property
    def request_blob(self) -> str:
        """The file with what the caller asked for. A batch has one for all its documents."""
        return f"{folder(self.parent or self.id)}{REQUEST}"

    def blob(self, name: str) -> str:
        """Returns the name in the file store for one of the job's files."""
        return f"{folder(self.id)}{name}"

    def attempt_blob(self, name: str) -> str:
        """Returns a `blob` of this attempt alone, so that one which was given up overwrites no result."""
        return self.blob(f"{self.attempt}-{name}")


def new_batch_id() -> str:
    """Returns an id that leaves room for those of a batch's documents, so that no list of them is kept."""
    return document_id(new_id("job"), 0)


def document_id(batch_id: str, number: int) -> str:
    """Returns the id of the job for a batch's document, as `lifecycle.lua` makes it too."""
    return f"{batch_id[:-3]}{number:03}"


def folder(job_id: str) -> str:
    """Returns what the names of all a job's files start with."""
    return f"jobs/{job_id}/"


def supporting_input(number: int) -> str:
    """Returns the name of a job's supporting document. They are numbered from 1."""
    return f"supporting-{number}"


def decode(record: Mapping[str, str]) -> Job:
    """Returns the job in a Redis hash."""
    values: dict[str, Any] = {}
    for field, value in record.items():
        *path, name = field.split(":")
        inner = values
        for step in path:
            inner = inner.setdefault(step, {})
        inner[name] = value
    return msgspec.convert(values, Job, strict=False)


def encode(values: object, prefix: str = "") -> dict[str, str]:
    """Returns a job, or some of its fields, as those of a Redis hash, such as "artefacts:copy:blob".

    Each is a short text: a script would round a large number, and one long value would take the whole
    hash out of Redis's compact form.
    """
    record: dict[str, str] = {}
    for field, value in msgspec.to_builtins(values).items():
        if isinstance(value, dict):
            record |= encode(value, f"{prefix}{field}:")
        else:
            record[f"{prefix}{field}"] = str(value)
    return record


async def read(redis: Redis, ids: Sequence[str]) -> list[dict[str, str]]:
    """Returns the Redis hashes of those of the jobs that exist, as of one instant."""
    async with redis.pipeline() as commands:
        for job_id in ids:
            commands.hgetall(f"{PREFIX}job:{job_id}")
        return [record for record in await commands.execute() if record]


async def load(redis: Redis, ids: Sequence[str]) -> list[Job]:
    """Returns those of the jobs that exist."""
    return [*map(decode, await read(redis, ids))]


class Jobs:
    """Every change to a job's record but those of its lease, which are `Queue`'s."""

    def __init__(self, redis: Redis, events: Events, call: str) -> None:
        self._redis, self._events = redis, events
        self._call = call  # what the queue stores to have a job run
        self._accept, self._attach, self._settle = (
            Script(redis, name) for name in ("accept", "attach", "settle")
        )
        self._hold_upload, self._drop_upload = Script(redis, "hold_upload"), Script(redis, "drop_upload")

    async def accept(self, job: Job, max_unfinished: int, documents: Sequence[Job] = ()) -> str:
        """Stores, charges and queues the job. Returns its id, or the first one with its idempotency key.

        A batch comes with the jobs of its documents. Those that have an error fail at once.
        """
        verdict, detail = await self._accept(
            job=encode(job),
            documents=[*map(encode, documents)],
            max_unfinished=max_unfinished,
            call=self._call,
        )
        if verdict == "denied":
            raise Denied(detail)
        return cast(str, detail)

    async def get(self, job_id: str) -> Job | None:
        record = await self._redis.hgetall(f"{PREFIX}job:{job_id}")
        return decode(record) if record else None

    async def documents(self, batch: Job) -> list[Job]:
        """Returns the jobs of a batch's documents, in their order."""
        return await load(self._redis, batch.document_ids)

    async def dispatch(self, batch: Job) -> None:
        """Starts a batch's documents, if this attempt still holds the batch."""
        await Script(self._redis, "dispatch")(id=batch.id, attempt=batch.attempt, call=self._call)

    async def by_idempotency(self, idempotency: str) -> Job | None:
        job_id = await self._redis.get(f"{PREFIX}idempotency:{idempotency}")
        return await self.get(job_id) if job_id else None

    async def wait(self, job_id: str, seconds: float, account: Account) -> Job | None:
        """Returns the job once it has ended or the time is up; None, at once, if it is another account's."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        with self._events.watch(job_id) as ended:
            while (job := await self.get(job_id)) and account.owns(job.account):
                if job.ended or self._events.closing or clock() >= deadline:
                    return job
                await until(ended, deadline - clock())
        return None

    async def head_start(self, job_id: str, seconds: float) -> None:
        """Waits a moment for a job that was just accepted to end, which spares `wait` its first look."""
        with self._events.watch(job_id) as ended:
            await until(ended, min(seconds, _HEAD_START))

    async def hold_upload(self, job_id: str, name: str, sender: str, seconds: float) -> bool:
        """Takes or renews the right to send an input. Returns False if another has it."""
        return bool(await self._hold_upload(id=job_id, input=name, sender=sender, lease=int(seconds * 1000)))

    async def drop_upload(self, job_id: str, name: str, sender: str, stage: str) -> None:
        """Frees an input for another sender, and notes in the job's stage why this one failed."""
        await self._drop_upload(id=job_id, input=name, sender=sender, stage=stage)

    async def overdue_uploads(self, now: int) -> list[str]:
        return cast(list[str], await self._redis.zrangebyscore(f"{PREFIX}uploads", 0, now, start=0, num=500))

    async def give_up_files(self, org: str, ended_by: int) -> None:
        """Notes that the files of expired jobs are about to go, so that no backup takes half of a job."""
        await self._redis.zadd(_SWEPT, {org: ended_by}, gt=True)

    async def has_its_files(self, job_id: str) -> bool:
        """Says whether the sweeper has yet to begin on a job, or on a batch and its documents."""
        job = await self.get(job_id)
        return job is not None and not 0 < job.ended <= (await self._redis.zscore(_SWEPT, job.org) or 0)

    async def attach(self, job_id: str, name: str, blob: str) -> Status | None:
        """Makes an uploaded file this input. Returns the job's status, or None if it is not awaited."""
        return cast(Status | None, await self._attach(id=job_id, input=name, blob=blob, call=self._call))

    async def replace_outdated(self, job_id: str, artefacts: Mapping[str, StoredArtefact]) -> bool:
        """Gives an `outdated` job new artefacts. Returns False if the job is gone, or has others by now."""
        values = encode({"artefacts": artefacts})
        return bool(await Script(self._redis, "replace_outdated")(id=job_id, values=values))

    async def succeed(self, job: Job, **values: object) -> Status | None:
        """Ends the job with these fields, if this attempt still holds it. Returns its status."""
        return await self._end(job.id, "succeeded", "done", values | {"progress": 1}, attempt=job.attempt)

    async def fail(
        self, job: Job, code: str, message: str, *, refund: bool = False, **values: object
    ) -> Status | None:
        """Fails the job, unless it has moved on from the state that the caller saw. Returns its status.

        However a job ends, its credit also comes back if its document or an upload never arrived.
        """
        values |= {"error_code": code, "error_message": message}
        attempt = job.attempt if job.status == "running" else None
        return await self._end(
            job.id, "failed", "failed", values, attempt=attempt, only_if=job.status, refund=refund
        )

    async def cancel(self, job_id: str) -> Status | None:
        """Cancels a job, or a batch with its unfinished documents. Returns its status."""
        return await self._end(job_id, "cancelled", "cancelled", {})

    async def _end(
        self, job_id: str, status: Status, stage: str, values: Mapping[str, object], **options: object
    ) -> Status | None:
        ended = await self._settle(
            id=job_id, status=status, stage=stage, values=encode(values), call=self._call, **options
        )
        return cast(Status | None, ended)
