"""Try it: a file or a question for a pipeline, through the same operations as an assistant's."""

from starlette.responses import Response

from apostil.app.access.pipelines import usable_pipeline, usable_pipelines
from apostil.app.doors.console import conversation, sending
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import table
from apostil.app.operations.admin import job_admin
from apostil.app.operations.operation import PipelineCall
from apostil.pipelines.definition import Definition

_RECENT = 5


async def _home(request: SignedInRequest) -> Response:
    if not request.caller.has("editor"):
        return redirect("/library")
    pipelines = await usable_pipelines(request.store, request.caller)
    pipelines.sort(key=lambda p: (_is_of_little_use(request, p), not p.traits.takes_files, p.id))
    usable = {p.id: p for p in pipelines}
    recent = await job_admin.listing(
        request.store, request.caller, {"owner": request.caller.id}, None, _RECENT
    )
    wanted = (
        [request.query("pipeline")]
        if request.query("pipeline")
        else [*(job.pipeline for job in recent), "review"]
    )
    chosen = next((usable[id_] for id_ in [*wanted, *usable] if id_ in usable), None)
    answers = await conversation.earlier_answers(request, request.call_to(chosen)) if chosen else []
    return request.page(
        "try.html",
        pipelines=list(usable.values()),
        pipeline=chosen,
        recent=recent,
        answers=answers,
        **sending.LIMITS,
    )


def _is_of_little_use(request: SignedInRequest, pipeline: Definition) -> bool:
    """Returns whether the pipeline has no steps, or lacks the model that it needs for most files."""
    if pipeline.traits.makes_copy and not pipeline.steps:
        return True
    return request.lacks_model(pipeline) or (pipeline.invoice and not request.has_model)


async def _submit(request: SignedInRequest) -> Response:
    arguments = {
        "instructions": request.text("instructions"),
        "supporting_documents": [{"filename": name} for name in request.texts("supporting")],
    }
    return await sending.start(request, await _call(request, "submit_document"), arguments)


async def _ask(request: SignedInRequest) -> Response:
    return await conversation.ask(request, await _call(request, "ask"))


async def _call(request: SignedInRequest, tool: str) -> PipelineCall:
    """Returns a call to the form's pipeline, which must still have this tool."""
    pipeline = await usable_pipeline(request.store, request.caller, request.text("pipeline"))
    if tool not in table.operations(pipeline):
        raise Refusal(RefusalCode.UNKNOWN_TOOL, "The pipeline has changed its kind. Load the page again.")
    return request.call_to(pipeline)


routes = [screen("/", "reader", _home, submit=_submit, ask=_ask)]
