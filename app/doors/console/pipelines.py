"""The list of pipelines, and each one's form and YAML."""

import asyncio
import re
import unicodedata

import yaml
from starlette.responses import Response

from apostil.app.doors.console.draft import Draft
from apostil.app.doors.console.visit import UserVisit, redirect, screen
from apostil.app.errors import Refusal, invalid
from apostil.app.operations.admin import pipelines
from apostil.app.operations.operation import Json
from apostil.pipelines.definition import Definition, from_data, from_yaml
from apostil.pipelines.errors import InvalidPipeline
from apostil.pipelines.steps.checks import CHECKS
from apostil.storage.redis.connection import digest

_STARTERS: dict[str, Json] = {
    "document": {"steps": [{"check": "all"}]},
    "extraction": {"schema": {"type": "object", "properties": {"title": {"type": ["string", "null"]}}}},
    "chat": {"library": True},
}


async def _listing(visit: UserVisit) -> Response:
    found = await pipelines.listing(visit.store, visit.caller)
    return visit.page("pipelines.html", pipelines=found, has_model=visit.services.settings.model is not None)


async def _new(visit: UserVisit) -> Response:
    return visit.page("new_pipeline.html", original=await _original(visit))


async def _create(visit: UserVisit) -> Response:
    plain = unicodedata.normalize("NFKD", visit.text("id").casefold()).encode("ascii", "ignore").decode()
    id_, kind = "-".join(re.findall("[a-z0-9]+", plain)), visit.text("kind")
    if not 0 < len(id_) <= 48:
        raise invalid(("id", "use up to 48 letters from a to z, digits and hyphens"))
    if any(other.id == id_ for other in await pipelines.listing(visit.store, visit.caller)):
        raise invalid(("id", f"there is a pipeline called {id_} already; choose another name"))
    original = await _original(visit)
    data = original.as_data() if original else {"kind": kind} | _STARTERS.get(kind, {})
    definition = await asyncio.to_thread(from_data, data | {"id": id_, "exposed": False})
    await pipelines.apply(visit.store, visit.caller, [definition])
    return redirect(f"/pipelines/{id_}", "created")


async def _original(visit: UserVisit) -> Definition | None:
    return (
        await pipelines.show(visit.store, visit.caller, visit.query("copy")) if visit.query("copy") else None
    )


async def _edit(visit: UserVisit) -> Response:
    """After a refusal, shows what was sent, in the view that it was sent from."""
    if "yaml" in visit.form:
        return await _editor(visit, "pipeline_yaml.html", source=visit.text("yaml"))
    return await _form(visit, _posted(visit) if "base" in visit.form else Draft.of(await _stored(visit)))


async def _rearrange(visit: UserVisit) -> Response:
    draft = _posted(visit)
    return await _form(visit, draft, focus=draft.rearrange(visit.text("do").partition(" ")[2]))


async def _as_yaml(visit: UserVisit) -> Response:
    """Changes that are not saved come along, mistakes included."""
    data = _posted(visit).data()
    try:
        source = (await asyncio.to_thread(from_data, data)).as_yaml()
    except InvalidPipeline:
        source = yaml.safe_dump(data, sort_keys=False, allow_unicode=True)
    return await _editor(visit, "pipeline_yaml.html", source=source)


async def _as_form(visit: UserVisit) -> Response:
    return await _form(visit, Draft.of(await _edited(visit)))


async def _save(visit: UserVisit) -> Response:
    definition = await _edited(visit)
    if visit.text("version") != _version(await _stored(visit)):
        message = (
            "Someone changed this pipeline while you were editing it. Save again to replace their changes."
        )
        raise Refusal("not_ready", message)
    await pipelines.apply(visit.store, visit.caller, [definition])
    return redirect(f"/pipelines/{definition.id}", "saved")


async def _remove(visit: UserVisit) -> Response:
    await pipelines.remove(visit.store, visit.caller, visit.part("id"))
    return redirect("/pipelines", "removed")


async def _edited(visit: UserVisit) -> Definition:
    if "yaml" in visit.form:
        definition = await asyncio.to_thread(from_yaml, visit.text("yaml"))
    else:
        draft = _posted(visit)
        try:
            definition = await asyncio.to_thread(from_data, draft.data())
        except InvalidPipeline as error:
            raise invalid(*((draft.control(path), mistake) for path, mistake in error.mistakes)) from None
    if definition.id != visit.part("id"):
        raise invalid(("id", "a pipeline keeps its id; to use another, duplicate the pipeline"))
    return definition


async def _form(visit: UserVisit, draft: Draft, focus: str = "") -> Response:
    return await _editor(visit, "pipeline_form.html", draft=draft, checks=CHECKS.values(), focus=focus)


async def _editor(visit: UserVisit, template: str, **values: object) -> Response:
    stored = await _stored(visit)
    warned = visit.refusal and visit.refusal.code == "not_ready"
    version = _version(stored) if warned else visit.text("version") or _version(stored)
    has_model = visit.services.settings.model is not None
    return visit.page(template, pipeline=stored, version=version, has_model=has_model, **values)


async def _stored(visit: UserVisit) -> Definition:
    return await pipelines.show(visit.store, visit.caller, visit.part("id"))


def _posted(visit: UserVisit) -> Draft:
    return Draft.posted({name: visit.text(name) for name in visit.form})


def _version(definition: Definition) -> str:
    return digest(definition.as_json())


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
