"""The library: its pages, its search, and the ways in for assistants."""

import asyncio
from contextlib import suppress

from starlette.responses import Response

from apostil.app.access.library import LibraryReader
from apostil.app.doors.console import markdown
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.doors.http import address_of
from apostil.app.operations.admin import credentials, organisations
from apostil.app.operations.library import tools
from apostil.app.operations.operation import parse
from apostil.pipelines.errors import Unreadable
from apostil.storage.accounts.organisations import DEFAULT

_ACCESS = "/library/access"
_PAGES_ON_A_PAGE, _HITS = 100, 20


async def _listing(request: SignedInRequest) -> Response:
    if query := request.query("q").strip():
        given = parse(tools.SearchArguments, {"query": query, "k": _HITS})
        hits = (await tools.search_docs(call_of(request), given)).hits
        for hit in hits:
            hit.excerpt = (await markdown.render(hit.excerpt)).striptags()
        return request.page("library.html", query=query, hits=hits)
    pages = list((await call_of(request).view()).pages.values())
    count = -(-len(pages) // _PAGES_ON_A_PAGE) or 1
    number = min(request.number("page"), count)
    shown = pages[(number - 1) * _PAGES_ON_A_PAGE : number * _PAGES_ON_A_PAGE]
    return request.page("library.html", pages=shown, total=len(pages), number=number, count=count)


async def _read(request: SignedInRequest) -> Response:
    part = await tools.read_doc(
        call_of(request), parse(tools.ReadArguments, {"path": request.path_param("path")})
    )
    body = await markdown.render(await asyncio.to_thread(_body, part))
    return request.page("library_page.html", part=part, body=body)


def _body(part: tools.PageText) -> str:
    """Returns the page without its front matter and its title, which the screen shows by itself."""
    from apostil.pipelines.library import front_matter

    text = part.content
    with suppress(Unreadable):  # a later part of a long page may start with a rule
        text = text[front_matter.read(text)[1] :]
    return text.lstrip().removeprefix(f"# {part.title}\n")


async def _access(request: SignedInRequest, created: credentials.CredentialInfo | None = None) -> Response:
    issued = await credentials.listing(request.store, request.caller) if request.caller.has("manager") else []
    public = request.caller.org.name == DEFAULT
    return request.page("library_access.html", credentials=issued, created=created, public=public)


async def _save_domains(request: SignedInRequest) -> Response:
    edit = request.list_edit("redirect_domains", request.words("redirect_domains"))
    domains = edit.applied(request.caller.org.redirect_domains)
    changes = parse(organisations.SettingChanges, {"redirect_domains": domains})
    await organisations.change(request.store, request.caller, changes)
    return redirect(_ACCESS, "saved")


async def _create_credential(request: SignedInRequest) -> Response:
    return await _access(
        request, await credentials.create(request.store, request.caller, request.text("label"))
    )


async def _revoke_credential(request: SignedInRequest) -> Response:
    await credentials.revoke(request.store, request.caller, request.text("client_id"))
    return redirect(_ACCESS, "revoked")


def call_of(request: SignedInRequest) -> tools.LibraryCall:
    """Returns the call with which this user reads the library. A manager sees every page."""
    caller = request.caller
    reader = LibraryReader(
        caller.org.name, signed_in=True, groups=caller.groups, sees_all=caller.has("manager")
    )
    return tools.LibraryCall(request.services, reader, address_of(request.http))


routes = [
    screen("/library", "reader", _listing),
    screen(f"{markdown.PAGES}/{{path:path}}", "reader", _read),
    screen(
        _ACCESS,
        "reader",
        _access,
        domains=_save_domains,
        create=_create_credential,
        revoke=_revoke_credential,
    ),
]
