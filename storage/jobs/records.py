"""The record of each job, which alone says what state the job is in."""

import asyncio
from collections.abc import Mapping
from typing import Literal, cast

import msgspec
from redis.asyncio import Redis

from apostil.storage.accounts.usage import Account
from apostil.storage.errors import Denied
from apostil.storage.jobs.events import Events, until
from apostil.storage.redis.connection import PREFIX, Script

Status = Literal["awaiting_upload", "queued", "running", "succeeded", "failed", "cancelled"]
_SWEPT = f"{PREFIX}swept"  # for each organisation, the end of the last job whose files may be gone


class Job(msgspec.Struct, omit_defaults=True):
    """Times are in milliseconds since 1970. Files are numbered: 0 is the document, the rest support it."""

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
    files: dict[int, str] = {}  # those that are stored, by their name in the file store
    awaited: dict[int, str] = {}  # those still to be uploaded, by the caller's name for them
    upload_secret: str = ""
    upload_by: int = 0
    idempotency: str = ""
    fingerprint: str = ""  # of the arguments that came with the idempotency key; version 1 kept none
    paid: bool = False  # whether it took a credit, which it does not where they are unlimited
    refunded: bool = False
    origin: str = ""  # the caller's own path to the document, over stdio
    attempt: int = 0
    crashes: int = 0  # attempts that killed their parser
    abandoned: int = 0  # attempts whose worker vanished
    started: int = 0
    ended: int = 0
    error_code: str = ""
    error_message: str = ""
    format: str = ""
    extension: str = ""  # of the copy; empty in a record of format version 1
    pages: int = 0
    sha256: str = ""
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def account(self) -> Account:
        return Account(self.org, self.owner, self.pipeline, self.channel)

    def blob(self, name: str) -> str:
        return f"{folder(self.id)}{name}"

    def result(self, name: str) -> str:
        """Each attempt has files of its own, so that one which was given up cannot overwrite the result."""
        return self.blob(f"{self.attempt}-{name}")


def folder(job_id: str) -> str:
    return f"jobs/{job_id}/"


def decode(record: Mapping[str, str]) -> Job:
    numbered: dict[str, dict[str, str]] = {"file": {}, "awaited": {}}
    for field, value in record.items():
        if ":" in field:
            kind, _, index = field.partition(":")
            numbered[kind][index] = value
    return msgspec.convert(
        {**record, "files": numbered["file"], "awaited": numbered["awaited"]}, Job, strict=False
    )


def encode(values: Mapping[str, object]) -> dict[str, str]:
    """As text, since a script would round a large number."""
    return {field: str(value) for field, value in values.items()}


class Jobs:
    def __init__(self, redis: Redis, events: Events, call: str) -> None:
        """`call` is what the queue stores to have a job run."""
        self._redis, self._events, self._call = redis, events, call
        self._accept, self._attach, self._settle = (
            Script(redis, name) for name in ("accept", "attach", "settle")
        )
        self._hold_upload, self._drop_upload = Script(redis, "hold_upload"), Script(redis, "drop_upload")

    async def accept(self, job: Job, max_unfinished: int) -> str:
        """Stores, charges and queues the job. Returns its id, or the first one with its idempotency key."""
        record = msgspec.to_builtins(job)
        for field, name in (("files", "file"), ("awaited", "awaited")):
            record |= {f"{name}:{index}": value for index, value in record.pop(field, {}).items()}
        verdict, detail = await self._accept(
            job=encode(record), max_unfinished=max_unfinished, call=self._call
        )
        if verdict == "denied":
            raise Denied(detail)
        return cast(str, detail)

    async def get(self, job_id: str) -> Job | None:
        record = await self._redis.hgetall(f"{PREFIX}job:{job_id}")
        return decode(record) if record else None

    async def by_idempotency(self, idempotency: str) -> Job | None:
        job_id = await self._redis.get(f"{PREFIX}idempotency:{idempotency}")
        return await self.get(job_id) if job_id else None

    async def wait(self, job_id: str, seconds: float, account: Account) -> Job | None:
        """The job when it has ended or the time is up; at once, none if it is not this account's."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        with self._events.watch(job_id) as ended:
            while (job := await self.get(job_id)) and account.owns(job.account):
                if job.ended or self._events.closing or clock() >= deadline:
                    return job
                await until(ended, deadline - clock())
        return None

    async def hold_upload(self, job_id: str, index: int, sender: str, seconds: float) -> bool:
        """Takes or renews the right to send one of a job's files. False while another sender has it."""
        return bool(await self._hold_upload(id=job_id, index=index, sender=sender, lease=int(seconds * 1000)))

    async def drop_upload(self, job_id: str, index: int, sender: str, stage: str) -> None:
        await self._drop_upload(id=job_id, index=index, sender=sender, stage=stage)

    async def overdue_uploads(self, now: int) -> list[str]:
        return cast(list[str], await self._redis.zrangebyscore(f"{PREFIX}uploads", 0, now, start=0, num=500))

    async def give_up_files(self, org: str, ended_by: int) -> None:
        """Comes before the files of expired jobs are deleted, so that no backup takes half of a job."""
        await self._redis.zadd(_SWEPT, {org: ended_by}, gt=True)

    async def has_its_files(self, job_id: str) -> bool:
        job = await self.get(job_id)
        return job is not None and not 0 < job.ended <= (await self._redis.zscore(_SWEPT, job.org) or 0)

    async def attach(self, job_id: str, index: int, name: str) -> Status | None:
        """None if the job does not wait for this file, or no longer."""
        return cast(Status | None, await self._attach(id=job_id, index=index, name=name, call=self._call))

    async def succeed(self, job: Job, **values: object) -> Status | None:
        return await self._end(job.id, "succeeded", "done", values | {"progress": 1}, attempt=job.attempt)

    async def fail(self, job: Job, code: str, message: str, *, refund: bool = False) -> Status | None:
        """Has no effect if the job has moved on from the state that the caller saw.

        However a job ends, its credit also comes back if its document or an upload never arrived.
        """
        values = {"error_code": code, "error_message": message}
        attempt = job.attempt if job.status == "running" else None
        return await self._end(
            job.id, "failed", "failed", values, attempt=attempt, only_if=job.status, refund=refund
        )

    async def cancel(self, job_id: str) -> Status | None:
        return await self._end(job_id, "cancelled", "cancelled", {})

    async def _end(
        self, job_id: str, status: Status, stage: str, values: Mapping[str, object], **options: object
    ) -> Status | None:
        ended = await self._settle(id=job_id, status=status, stage=stage, values=encode(values), **options)
        return cast(Status | None, ended)
