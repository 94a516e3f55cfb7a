"""The library: its pages, its search, and the ways in for assistants."""

import asyncio
from typing import TYPE_CHECKING, NamedTuple

from starlette.responses import Response

from apostil.app.access.library import SEARCH, LibraryReader
from apostil.app.doors.console import markdown
from apostil.app.doors.console.page_parts import PageParts
from apostil.app.doors.console.request import SignedInRequest, redirect, screen
from apostil.app.doors.http import address_of
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.admin import credentials, organisations
from apostil.app.operations.library import tools
from apostil.app.operations.operation import parse
from apostil.storage.accounts.organisations import DEFAULT

if TYPE_CHECKING:
    from apostil.pipelines.library.search import RankedPassage

_ACCESS = "/library/access"
_PAGES_ON_A_PAGE, _HITS = 100, 20


class _Hit(NamedTuple):
    path: str
    section: str
    excerpt: str
    address: str


async def _listing(request: SignedInRequest) -> Response:
    if query := request.query("q").strip():
        call, given = call_of(request), parse(tools.SearchArguments, {"query": query, "k": _HITS})
        await call.count(SEARCH)
        found = await call.cache.search(call.reader, [given.query], given.k)
        hits = await asyncio.to_thread(lambda: [_hit(ranked, given.query) for ranked in found.hits])
        return request.page("library.html", query=query, hits=hits)
    pages = list((await call_of(request).view()).pages.values())
    count = -(-len(pages) // _PAGES_ON_A_PAGE) or 1
    number = min(request.number("page"), count)
    shown = pages[(number - 1) * _PAGES_ON_A_PAGE : number * _PAGES_ON_A_PAGE]
    return request.page("library.html", pages=shown, total=len(pages), number=number, count=count)


def _hit(ranked: "RankedPassage", query: str) -> _Hit:
    page, passage = ranked.page, ranked.passage
    excerpt = markdown.render(ranked.excerpt(query), [page]).striptags()
    return _Hit(page.path, passage.section, excerpt, markdown.address_of(page.path, at=passage.start))


async def _read(request: SignedInRequest) -> Response:
    """Shows a part of a page, or redirects to the part and the heading that `at` or `section` means."""
    try:
        page = tools.page_at(await call_of(request).view(), request.path_param("path"))
    except Refusal as refusal:
        if refusal.code != RefusalCode.NOT_FOUND:
            raise
        raise Refusal(refusal.code, "The library has no such page, or none that you may see.") from None
    parts = await asyncio.to_thread(PageParts, page)
    if request.query("at") or request.query("section"):
        return redirect(
            parts.address_at(request.number("at", 0) or parts.offset_of(request.query("section")))
        )
    number = min(request.number("page"), parts.count)
    body = await asyncio.to_thread(parts.html, number)
    return request.page("library_page.html", page=page, body=body, number=number, count=parts.count)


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
