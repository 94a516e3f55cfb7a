"""One-time addresses to which a caller sends a job's files."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from apostil.app.errors import Refusal, RefusalCode, invalid, refusing
from apostil.app.operations.jobs import upload_commands
from apostil.app.operations.operation import Result
from apostil.pipelines import limits
from apostil.pipelines.errors import TooLarge
from apostil.storage.jobs.records import MAIN_INPUT, Job
from apostil.storage.redis.connection import OUTAGES, now_ms
from apostil.storage.store import Store
from apostil.workers.fetch import incoming
from apostil.workers.job_request import decode_request

PATH, PAGE_PATH = "/uploads", "/drop"
MAX_IDLE_SECONDS, MAX_SECONDS = 30, 30 * 60
_LEASE_SECONDS = 10  # for which the address stays taken if this server is killed


class Upload(Result):
    """Where one awaited file is to be sent, and the commands that send it."""

    filename: str
    url: str
    command: str | None = None  # a large batch has room for none of these
    windows_command: str | None = None
    page_url: str | None = None  # where a person can drop it instead


class Receipt(Result):
    """The answer to an upload."""

    job_id: str
    status: str


class AwaitingFiles(Result, kw_only=True):
    """The base of a result that says where to send files. All but `uploads` are a batch's alone."""

    uploads: list[Upload] | None = None
    upload_command: str | None = None
    windows_upload_command: str | None = None
    files_awaited: int | None = None
    note: str | None = None


def addresses(job: Job, base_url: str) -> list[Upload]:
    """Returns where to send each awaited file: the document first, then the others in the order given."""
    uploads = []
    for name in sorted(job.awaited, key=lambda name: (name != MAIN_INPUT, len(name), name)):
        filename, token = job.awaited[name].filename, job.awaited[name].token
        url = f"{base_url}{PATH}/{job.id}/{token}"
        commands = upload_commands.for_posix(filename, url), upload_commands.for_windows(filename, url)
        uploads.append(Upload(filename, url, *commands, f"{base_url}{PAGE_PATH}/{job.id}/{token}"))
    return uploads


async def receive(
    store: Store, job_id: str, token: str, chunks: AsyncIterator[bytes], size: int = 0
) -> Receipt:
    """Stores one awaited file. An upload that breaks off or fails its checksum can be tried again."""
    with refusing():
        job, name = await awaiting(store, job_id, token)
        blob = job.blob(f"upload-{secrets.token_hex(6)}")
        async with _sending_alone(store, job, name, blob):
            try:
                limits.check_size(size)
                await _store(store, job, name, blob, _in_time(chunks))
            except TooLarge as error:
                await store.jobs.fail(job, error.code, str(error))
                raise
            if (status := await store.jobs.attach(job.id, name, blob)) is None:
                await asyncio.to_thread(store.blobs.delete, blob)
                raise gone()
        return Receipt(job.id, status)


@asynccontextmanager
async def _sending_alone(store: Store, job: Job, name: str, sender: str) -> AsyncIterator[None]:
    """Holds the address against all servers. A failure goes into the job's stage, since curl -f hides it."""

    async def renew() -> None:
        while True:
            await asyncio.sleep(_LEASE_SECONDS / 3)
            with suppress(*OUTAGES):
                await store.jobs.hold_upload(job.id, name, sender, _LEASE_SECONDS)

    if not await store.jobs.hold_upload(job.id, name, sender, _LEASE_SECONDS):
        message = "This file is being uploaded already. Wait for that upload, and try again if it fails."
        raise Refusal(RefusalCode.NOT_READY, message, retry_after=_LEASE_SECONDS)
    renewing = asyncio.create_task(renew())
    try:
        with refusing():
            yield
    except Exception as error:
        renewing.cancel()
        cause = error.message if isinstance(error, Refusal) else "It broke off."
        with suppress(*OUTAGES):
            await store.jobs.drop_upload(job.id, name, sender, f"the last upload failed: {cause}")
        raise
    finally:
        renewing.cancel()


async def _in_time(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    clock = asyncio.get_running_loop().time
    deadline = clock() + MAX_SECONDS
    while True:
        try:
            async with asyncio.timeout_at(min(clock() + MAX_IDLE_SECONDS, deadline)):
                chunk = await anext(chunks)
        except StopAsyncIteration:
            return
        except TimeoutError:
            limit = f"paused for {MAX_IDLE_SECONDS} seconds, or took {MAX_SECONDS // 60} minutes"
            raise Refusal(RefusalCode.TIMEOUT, f"The upload {limit}. Send the file again.") from None
        yield chunk


async def awaiting(store: Store, job_id: str, token: str) -> tuple[Job, str]:
    """Returns the job, and the name of the input that this address is for."""
    job = await store.jobs.get(job_id)
    if job and job.status == "awaiting_upload" and now_ms() < job.upload_by:
        for name, awaited in job.awaited.items():
            if hmac.compare_digest(token.encode(), awaited.token.encode()):
                return job, name
    raise gone()


async def _store(store: Store, job: Job, name: str, blob: str, chunks: AsyncIterator[bytes]) -> None:
    request = decode_request(await store.reading(lambda: store.blobs.read(job.request_blob)))
    async with store.scratch() as folder:
        actual = await incoming.receive(chunks, folder / "upload", job.org)
        if request.inputs_of(job)[name].sha256 not in {None, actual}:
            raise invalid(
                ("sha256", f"the upload has {actual}, not the one submitted; send the right file, whole")
            )
        await asyncio.to_thread(store.blobs.put, {blob: folder / "upload"})


def gone() -> Refusal:
    return Refusal(
        RefusalCode.NOT_FOUND, "This upload address is unknown, used or expired. Submit the document again."
    )
