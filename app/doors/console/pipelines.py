"""The list of pipelines, and each one's form and YAML."""

import asyncio
import re
import unicodedata

import yaml
from pydantic import ValidationError
from starlette.responses import Response

from apostil.app.doors.console import conflict
from apostil.app.doors.console.draft import Draft
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations.admin import pipelines
from apostil.app.operations.operation import Json
from apostil.pipelines.definition import Definition, from_data, from_yaml
from apostil.pipelines.errors import InvalidPipeline
from apostil.pipelines.steps.checks import CHECKS

_STARTERS: dict[str, Json] = {
    "document": {"steps": [{"check": "all"}]},
    "extraction": {"schema": {"type": "object", "properties": {"title": {"type": ["string", "null"]}}}},
    "chat": {"library": True},
}


async def _listing(request: SignedInRequest) -> Response:
    found = await pipelines.listing(request.store, request.caller)
    return request.page("pipelines.html", pipelines=found)


async def _new(request: SignedInRequest) -> Response:
    return request.page("new_pipeline.html", original=await _original(request))


async def _create(request: SignedInRequest) -> Response:
    plain = unicodedata.normalize("NFKD", request.text("id").casefold()).encode("ascii", "ignore").decode()
    id_, kind = "-".join(re.findall("[a-z0-9]+", plain)), request.text("kind")
    if not 0 < len(id_) <= 48:
        raise invalid(("id", "use up to 48 letters from a to z, digits and hyphens"))
    original = await _original(request)
    data = original.as_data() if original else {"kind": kind} | _STARTERS.get(kind, {})
    definition = await asyncio.to_thread(from_data, data | {"id": id_, "exposed": False})
    if not await pipelines.replace(request.store, request.caller, None, definition):
        raise invalid(("id", f"there is a pipeline called {id_} already; choose another name"))
    return redirect(f"/pipelines/{id_}", "created")


async def _original(request: SignedInRequest) -> Definition | None:
    return (
        await pipelines.show(request.store, request.caller, request.query("copy"))
        if request.query("copy")
        else None
    )


async def _edit(request: SignedInRequest) -> Response:
    """Shows the editor: after a refusal, with what was sent and in the view that it was sent from."""
    if "yaml" in request.form:
        return await _editor(request, "pipeline_yaml.html", source=request.text("yaml"))
    return await _form(
        request, _posted(request) if "base" in request.form else Draft.of((await _versions(request))[0])
    )


async def _rearrange(request: SignedInRequest) -> Response:
    draft = _posted(request)
    return await _form(request, draft, focus=draft.rearrange(request.text("do").partition(" ")[2]))


async def _as_yaml(request: SignedInRequest) -> Response:
    """Switches to the YAML view. Changes that are not saved come along, mistakes included."""
    data = _posted(request).data()
    try:
        source = (await asyncio.to_thread(from_data, data)).as_yaml()
    except InvalidPipeline:
        source = yaml.safe_dump(data, sort_keys=False, allow_unicode=True)
    return await _editor(request, "pipeline_yaml.html", source=source)


async def _as_form(request: SignedInRequest) -> Response:
    """Switches to the form. A draft that is unfinished, or wrong where the form can show it, comes along."""
    draft = await asyncio.to_thread(Draft.of_yaml, request.text("yaml"))
    _check_id(request, draft.base["id"])
    return await _form(request, draft)


async def _save(request: SignedInRequest) -> Response:
    """Saves the draft, but over someone else's change only once the form has shown that change."""
    started, stored = await _versions(request)
    definition, found = await _edited(request), conflict.between(started, stored)
    is_told = found is None or found.version == request.text("told") or definition == stored
    if not (is_told and await pipelines.replace(request.store, request.caller, stored, definition)):
        raise Refusal(
            RefusalCode.NOT_READY, "Nothing was saved yet. Read the warning below, then save again."
        )
    return redirect(f"/pipelines/{definition.id}", "saved")


async def _remove(request: SignedInRequest) -> Response:
    await pipelines.remove(request.store, request.caller, request.path_param("id"))
    return redirect("/pipelines", "removed")


async def _edited(request: SignedInRequest) -> Definition:
    """Returns the definition that was sent from either view, or refuses it."""
    if "yaml" in request.form:
        definition = await asyncio.to_thread(from_yaml, request.text("yaml"))
    else:
        draft = _posted(request)
        try:
            definition = await asyncio.to_thread(from_data, draft.data())
        except InvalidPipeline as error:
            raise invalid(*((draft.control(path), mistake) for path, mistake in error.mistakes)) from None
    _check_id(request, definition.id)
    return definition


def _check_id(request: SignedInRequest, pipeline_id: str) -> None:
    if pipeline_id != request.path_param("id"):
        raise invalid(("id", "a pipeline keeps its id; to use another, duplicate the pipeline"))


async def _form(request: SignedInRequest, draft: Draft, focus: str = "") -> Response:
    return await _editor(request, "pipeline_form.html", draft=draft, checks=CHECKS.values(), focus=focus)


async def _editor(request: SignedInRequest, template: str, **values: object) -> Response:
    started, stored = await _versions(request)
    pipeline = stored or started
    return request.page(
        template,
        pipeline=pipeline,
        started=started.as_json(),
        conflict=conflict.between(started, stored),
        cut_after=pipeline.purpose[-40:] if pipeline.purpose_is_cut else "",
        **values,
    )


async def _versions(request: SignedInRequest) -> tuple[Definition, Definition | None]:
    """Returns the pipeline as it was when the editor was opened, and as it is now, if it still exists."""
    id_ = request.path_param("id")
    try:
        started = Definition.model_validate_json(request.text("started"))
    except (ValidationError, InvalidPipeline):
        started = await pipelines.show(request.store, request.caller, id_)
    existing = await pipelines.listing(request.store, request.caller)
    return started, next((pipeline for pipeline in existing if pipeline.id == id_), None)


def _posted(request: SignedInRequest) -> Draft:
    return Draft.posted({name: request.text(name) for name in request.form})


routes = [
    screen("/pipelines", "editor", _listing),
    screen("/new-pipeline", "editor", _new, create=_create),
    screen(
        "/pipelines/{id}",
        "editor",
        _edit,
        save=_save,
        rearrange=_rearrange,
        yaml=_as_yaml,
        form=_as_form,
        remove=_remove,
    ),
]
