"""Try it: a file or a question for a pipeline, through the same operations as an assistant's."""

from starlette.responses import JSONResponse, Response

from apostil.app.access import callers
from apostil.app.doors.console import prose
from apostil.app.doors.console.visit import UserVisit, redirect, screen
from apostil.app.errors import Refusal
from apostil.app.operations import table
from apostil.app.operations.admin import job_admin
from apostil.app.operations.operation import Call, Json
from apostil.pipelines import limits

_RECENT = 5


async def _home(visit: UserVisit) -> Response:
    if not visit.caller.has("editor"):
        return redirect("/library")
    usable = {p.id: p for p in await callers.usable_pipelines(visit.store, visit.caller)}
    recent = await job_admin.listing(visit.store, visit.caller, {"owner": visit.caller.id}, None, _RECENT)
    wanted = (
        [visit.query("pipeline")]
        if visit.query("pipeline")
        else [*(job.pipeline for job in recent), "review"]
    )
    chosen = next((usable[id_] for id_ in [*wanted, *usable] if id_ in usable), None)
    return visit.page(
        "try.html",
        pipelines=list(usable.values()),
        pipeline=chosen,
        has_model=visit.services.settings.model is not None,
        recent=recent,
        largest=limits.FILE_BYTES,
    )


async def _submit(visit: UserVisit) -> Response:
    arguments = {
        "filename": visit.text("filename"),
        "instructions": visit.text("instructions"),
        "supporting_documents": [{"filename": name} for name in visit.texts("supporting")],
    }
    return JSONResponse(await _call(visit, "submit_document", arguments))


async def _ask(visit: UserVisit) -> Response:
    arguments = {name: visit.text(name) for name in ("message", "conversation_id") if visit.text(name)}
    reply = await _call(visit, "ask", arguments)
    return visit.page("answer.html", reply=reply, answer=await prose.render(reply["answer"], keep_lines=True))


async def _call(visit: UserVisit, tool: str, arguments: Json) -> Json:
    pipeline = await callers.usable_pipeline(visit.store, visit.caller, visit.text("pipeline"))
    if (operation := table.operations(pipeline).get(tool)) is None:
        raise Refusal("unknown_tool", "The pipeline has changed its kind. Load the page again.")
    # Addresses without a host, since the page may talk only to the origin that it came from.
    call = Call(visit.services, visit.caller, pipeline, "console", base_url="")
    return await operation(call, operation.parse(arguments))


routes = [screen("/", "reader", _home, submit=_submit, ask=_ask)]
