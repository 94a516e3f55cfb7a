"""Try it: a file or a question for a pipeline, through the same operations as an assistant's."""

from starlette.responses import Response

from apostil.app.access.pipelines import usable_pipeline, usable_pipelines
from apostil.app.doors.console import conversation
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.doors.http import json_response
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import table
from apostil.app.operations.admin import job_admin
from apostil.app.operations.jobs import submit
from apostil.app.operations.jobs.submission import Submission
from apostil.app.operations.operation import PipelineCall, parse
from apostil.pipelines import limits
from apostil.pipelines.definition import Definition

_RECENT = 5


async def _home(request: SignedInRequest) -> Response:
    if not request.caller.has("editor"):
        return redirect("/library")
    usable = {p.id: p for p in await usable_pipelines(request.store, request.caller)}
    recent = await job_admin.listing(
        request.store, request.caller, {"owner": request.caller.id}, None, _RECENT
    )
    wanted = (
        [request.query("pipeline")]
        if request.query("pipeline")
        else [*(job.pipeline for job in recent), "review"]
    )
    chosen = next((usable[id_] for id_ in [*wanted, *usable] if id_ in usable), None)
    answers = await conversation.earlier_answers(request, _call_to(request, chosen)) if chosen else []
    return request.page(
        "try.html",
        pipelines=list(usable.values()),
        pipeline=chosen,
        recent=recent,
        answers=answers,
        max_bytes=limits.FILE_BYTES,
    )


async def _submit(request: SignedInRequest) -> Response:
    arguments = {
        "filename": request.text("filename"),
        "instructions": request.text("instructions"),
        "supporting_documents": [{"filename": name} for name in request.texts("supporting")],
    }
    call = await _call(request, "submit_document")
    return json_response(await submit.submit_document(call, parse(Submission, arguments)))


async def _ask(request: SignedInRequest) -> Response:
    return await conversation.ask(request, await _call(request, "ask"))


async def _call(request: SignedInRequest, tool: str) -> PipelineCall:
    """Returns a call to the form's pipeline, which must still have this tool."""
    pipeline = await usable_pipeline(request.store, request.caller, request.text("pipeline"))
    if tool not in table.operations(pipeline):
        raise Refusal(RefusalCode.UNKNOWN_TOOL, "The pipeline has changed its kind. Load the page again.")
    return _call_to(request, pipeline)


def _call_to(request: SignedInRequest, pipeline: Definition) -> PipelineCall:
    # Addresses without a host, since the page may talk only to the origin that it came from.
    return PipelineCall(request.services, request.caller, pipeline, "console", base_url="")


routes = [screen("/", "reader", _home, submit=_submit, ask=_ask)]
