"""One-time addresses to which a caller sends a job's files."""

import asyncio
import hmac
import secrets
import shlex
from collections.abc import AsyncIterator

import msgspec

from apostil.app.errors import Refusal, invalid, refusing
from apostil.app.operations.operation import Json
from apostil.pipelines import limits
from apostil.pipelines.errors import TooLarge
from apostil.storage.connection import now_ms
from apostil.storage.jobs import Job
from apostil.storage.store import Store
from apostil.workers import fetch
from apostil.workers.attempt import LONGEST_JOB
from apostil.workers.order import ORDER, Order

PATH = "/uploads"


def addresses(job: Job, base_url: str) -> list[Json]:
    found = []
    for index, filename in sorted(job.awaited.items()):
        url = f"{base_url}{PATH}/{job.id}/{_token(job, index)}"
        # To curl, "-" and "." are its input, and without -g brackets in a name are a pattern.
        path = f"./{filename}" if filename.startswith("-") or filename == "." else filename
        command = shlex.join(["curl", "-gsS", "--fail-with-body", "-T", path, url])
        found.append({"filename": filename, "url": url, "command": command})
    return found


async def receive(store: Store, job_id: str, token: str, chunks: AsyncIterator[bytes], size: int = 0) -> Json:
    """Stores one awaited file. An upload that breaks off or fails its checksum can be tried again."""
    with refusing():
        job, index = await _awaiting(store, job_id, token)
        await store.jobs.allow_upload_until(job.id, now_ms() + LONGEST_JOB * 1000)
        name = job.blob(f"upload-{secrets.token_hex(6)}")
        try:
            limits.check_size(size)
            await _store(store, job, index, name, chunks)
        except TooLarge as error:
            await store.jobs.fail(job, error.code, str(error))
            raise
        finally:
            await store.jobs.allow_upload_until(job.id, max(job.upload_by, now_ms() + 5000))
        if (status := await store.jobs.attach(job.id, index, name)) is None:
            await asyncio.to_thread(store.blobs.delete, name)
            raise _gone()
        return {"job_id": job.id, "status": status}


async def _awaiting(store: Store, job_id: str, token: str) -> tuple[Job, int]:
    job = await store.jobs.get(job_id)
    if job and job.status == "awaiting_upload" and now_ms() < job.upload_by:
        for index in job.awaited:
            if hmac.compare_digest(token.encode(), _token(job, index).encode()):
                return job, index
    raise _gone()


async def _store(store: Store, job: Job, index: int, name: str, chunks: AsyncIterator[bytes]) -> None:
    order = msgspec.json.decode(await asyncio.to_thread(store.blobs.read, job.blob(ORDER)), type=Order)
    async with store.scratch() as folder:
        actual = await fetch.receive(chunks, folder / "upload")
        if order.inputs[index].sha256 not in {None, actual}:
            raise invalid(
                ("sha256", f"the upload has {actual}, not the one submitted; send the right file, whole")
            )
        await asyncio.to_thread(store.blobs.put, {name: folder / "upload"})


def _token(job: Job, index: int) -> str:
    return hmac.digest(job.upload_secret.encode(), str(index).encode(), "sha256")[:16].hex()


def _gone() -> Refusal:
    return Refusal("not_found", "This upload address is unknown, used or expired. Submit the document again.")
