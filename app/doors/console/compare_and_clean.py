"""The pages that compare two files, and that make clean copies. Neither runs a pipeline's steps."""

from typing import Any

from starlette.responses import Response

from apostil.app.access.pipelines import usable_pipelines
from apostil.app.doors.console import sending
from apostil.app.doors.console.request import SignedInRequest, screen
from apostil.app.errors import Refusal, RefusalCode
from apostil.pipelines.steps import omission


async def _show_compare(request: SignedInRequest) -> Response:
    return request.page("compare.html", **sending.LIMITS)


async def _show_clean(request: SignedInRequest) -> Response:
    return request.page("clean.html", **sending.LIMITS)


async def _compare(request: SignedInRequest) -> Response:
    return await _start(request, {"compare_with": {"filename": request.text("earlier")}})


async def _clean(request: SignedInRequest) -> Response:
    choices = {name: request.text(name) for name in ("changes", "comments", "hidden") if request.text(name)}
    return await _start(request, {"clean": choices})


async def _start(request: SignedInRequest, arguments: dict[str, Any]) -> Response:
    """Starts the job on `review`, or without that on any pipeline that makes copies."""
    usable = [one for one in await usable_pipelines(request.store, request.caller) if one.traits.makes_copy]
    if not usable:
        raise Refusal(RefusalCode.FORBIDDEN, "No review pipeline is active. Switch one on under Pipelines.")
    call = request.call_to(min(usable, key=lambda pipeline: (pipeline.id != "review", pipeline.id)))
    return await sending.start(request, call, arguments | {"omit": [omission.ALL]})


routes = [
    screen("/compare", "editor", _show_compare, submit=_compare),
    screen("/clean", "editor", _show_clean, submit=_clean),
]
