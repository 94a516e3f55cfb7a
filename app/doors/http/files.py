"""The addresses that need no key: uploads, and downloads from the data folder."""

from collections.abc import AsyncIterator

from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from apostil.app.doors.http import json_response, refused, services_of
from apostil.app.errors import Refusal, RefusalCode, refusing
from apostil.app.operations.jobs import batch_uploads, uploads
from apostil.pipelines import names
from apostil.storage.blobs import Download
from apostil.storage.blobs.disk import LINKS, DiskBlobs


class _Attachment(FileResponse):
    chunk_size = 1024**2


async def _upload(request: Request) -> Response:
    store, given = services_of(request).store, request.path_params
    job_id, token, name = given["job_id"], given["token"], given.get("name")
    holds_back = request.headers.get("expect", "").lower() == "100-continue"  # the client, until we read

    async def body() -> AsyncIterator[bytes]:
        nonlocal holds_back
        holds_back = False
        async for chunk in request.stream():
            yield chunk

    try:
        with refusing():
            if name:
                job_id, token = await batch_uploads.address_for(store, job_id, token, name)
        size = int(request.headers.get("content-length", 0))
        receipt = await uploads.receive(store, job_id, token, body(), size)
    except ClientDisconnect:
        return Response(status_code=400)
    except Refusal as refusal:
        response = refused(refusal)
        if holds_back:  # a proxy would otherwise ask for the body all the same, to keep its connection
            response.headers["Connection"] = "close"
        return response
    return Response() if name else json_response(receipt)  # curl would print hundreds, for a model to read


async def _download(request: Request) -> Response:
    store = services_of(request).store
    blobs, name, filename = store.blobs, request.path_params["name"], request.path_params["filename"]
    if not (isinstance(blobs, DiskBlobs) and blobs.honours(name, request.path_params["token"], filename)):
        raise Refusal(
            RefusalCode.FORBIDDEN,
            "This link has expired or is not whole. The job's result has a new one: "
            "ask your assistant for it, or open the job in the console.",
        )
    download = Download(name, filename, names.media_type(filename))
    with refusing():
        path = blobs.local(download.name, store.scratch_dir)
        status = path.stat()
    headers = {
        "Content-Disposition": download.disposition,
        "Cache-Control": "private, no-store",
        "X-Content-Type-Options": "nosniff",
    }
    if status.st_size <= _Attachment.chunk_size:  # streaming takes four trips to a thread
        return Response(path.read_bytes(), headers=headers, media_type=download.media_type)
    return _Attachment(path, headers=headers, media_type=download.media_type, stat_result=status)


routes = [
    Route(f"{uploads.PATH}/{{job_id}}/{{token}}", _upload, methods=["PUT"]),
    Route(f"{uploads.PATH}/{{job_id}}/{{token}}/{{name}}", _upload, methods=["PUT"]),
    Route(f"{LINKS}/{{name:path}}/{{token}}/{{filename}}", _download),
]
