"""The page on which a person drops the file that an assistant with no shell is waiting for."""

from starlette.responses import Response

from apostil.app.doors.console.request import ConsoleRequest, open_screen
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.jobs import uploads
from apostil.pipelines import limits, names


async def _show(request: ConsoleRequest) -> Response:
    job_id, token = request.path_param("job_id"), request.path_param("token")
    try:
        job, name = await uploads.awaiting(request.store, job_id, token)
    except Refusal:
        request.refusal = Refusal(RefusalCode.NOT_FOUND, "This link has been used, or has expired.")
        return request.page("drop.html")
    return request.page(
        "drop.html",
        filename=names.base_name(job.awaited[name].filename),
        address=f"{uploads.PATH}/{job_id}/{token}",
        max_bytes=limits.FILE_BYTES,
    )


routes = [open_screen(f"{uploads.PAGE_PATH}/{{job_id}}/{{token}}", _show)]
