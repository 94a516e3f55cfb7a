"""Where to send the files that a batch awaits, in as little of a result as will do."""

import hmac
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from apostil.app.operations.jobs import upload_commands, uploads
from apostil.app.operations.jobs.upload_commands import Transfer
from apostil.app.operations.jobs.uploads import AwaitingFiles, Upload
from apostil.app.operations.paging import MAX_RESULT_BYTES, encoded_size, page_end
from apostil.pipelines import names
from apostil.storage.jobs import records
from apostil.storage.jobs.records import MAIN_INPUT, Job
from apostil.storage.store import Store
from apostil.workers.job_request import decode_request

_ROOM = MAX_RESULT_BYTES - 1_000
_MIN_FOR_THE_LIST, _MAX_FOR_A_COMMAND = 3_000, 20_000  # bytes


async def awaited_files(store: Store, batch: Job, base_url: str) -> AwaitingFiles:
    """Returns the addresses and commands for as many of the awaited files as a result has room for."""
    own = uploads.addresses(batch, base_url)
    waiting = (job for job in await store.jobs.documents(batch) if job.status == "awaiting_upload")
    documents = [upload for job in waiting for upload in uploads.addresses(job, base_url)]
    if not (own or documents):
        return AwaitingFiles()
    by_name = f"{base_url}{uploads.PATH}/{batch.id}/{batch.upload_token}/"
    uses = Counter(names.base_name(upload.filename) for upload in documents)
    transfers = [Transfer(upload.filename, upload.url) for upload in own] + [
        Transfer(upload.filename, by_name if uses[names.base_name(upload.filename)] == 1 else upload.url)
        for upload in documents
    ]
    posix, covered = _fitting(upload_commands.many_for_posix, transfers, _MAX_FOR_A_COMMAND)
    room = _ROOM - encoded_size(posix)
    windows, on_windows = _fitting(upload_commands.many_for_windows, transfers, room - _MIN_FOR_THE_LIST)
    room -= encoded_size(windows)
    listed = [replace(upload, windows_command=None) for upload in own + documents]
    if encoded_size(listed) > room:
        listed = [Upload(upload.filename, upload.url) for upload in listed]
        del listed[page_end(listed, 0, room) :]
    awaited = AwaitingFiles(
        uploads=listed, upload_command=posix, windows_upload_command=windows, files_awaited=len(transfers)
    )
    shares = {"upload_command": covered, "windows_upload_command": on_windows, "uploads": len(listed)}
    if short := [
        f"`{name}` has the first {count}" for name, count in shares.items() if count < len(transfers)
    ]:
        awaited.note = f"{' and '.join(short)}. Once those have arrived, get_job_status gives the rest."
    return awaited


async def address_for(store: Store, batch_id: str, token: str, filename: str) -> tuple[str, str]:
    """Returns the job and the token for the one document of this name that a batch awaits."""
    batch = await store.jobs.get(batch_id)
    if not (
        batch and batch.upload_token and hmac.compare_digest(token.encode(), batch.upload_token.encode())
    ):
        raise uploads.gone()
    request = decode_request(await store.reading(partial(store.blobs.read, batch.request_blob)))
    name = names.base_name(filename)
    ids = [
        records.document_id(batch.id, n) for n, one in enumerate(request.documents, 1) if one.filename == name
    ]
    waiting = [job for job in await records.load(store.redis, ids) if job.awaited]
    if len(waiting) != 1:
        raise uploads.gone()
    return waiting[0].id, waiting[0].awaited[MAIN_INPUT].token


def _fitting(
    command: Callable[[Sequence[Transfer]], str], transfers: list[Transfer], room: int
) -> tuple[str, int]:
    """Returns the command for as many of the first transfers as fit in `room` bytes, and their number."""
    if encoded_size(whole := command(transfers)) <= room:
        return whole, len(transfers)
    counts = range(1, len(transfers))
    count = max(bisect_right(counts, room, key=lambda n: encoded_size(command(transfers[:n]))), 1)
    return command(transfers[:count]), count
