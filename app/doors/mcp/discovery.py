"""The documents under `/.well-known` by which a client finds the library's two addresses."""

from importlib.metadata import version

from msgspec.structs import asdict
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from apostil.app.access.library import LibraryReader
from apostil.app.doors.http import address_of, base_url_of, json_response, services_of
from apostil.app.doors.mcp.serving import mcp_tool
from apostil.app.operations.library import tools
from apostil.app.operations.operation import Json, Result
from apostil.storage.accounts.organisations import DEFAULT

PUBLIC = "/mcp"
ANONYMOUS = LibraryReader(DEFAULT, signed_in=False)
_SERVERS = (("public", PUBLIC, "none"), ("authenticated", "/authed/mcp", "oauth2"))
_VERSION = "1.0.0"  # of these documents
_RELEASE = version("apostil")


class _Address(Result):
    """One of the library's two addresses."""

    name: str
    url: str
    transport: str
    authentication: str


class _Card(_Address, rename="camel"):
    """An address, and what the server there offers."""

    version: str
    description: str
    server_info: Json
    capabilities: Json
    tools: list[Json]
    remotes: list[Json]


async def _directory(request: Request) -> Response:
    servers = _addresses(request)
    return _for_any_origin(
        {"version": _VERSION, "transport": "http", "url": servers[0].url, "servers": servers}
    )


async def _card(request: Request) -> Response:
    return _for_any_origin((await _server_cards(request))[0])


async def _cards(request: Request) -> Response:
    return _for_any_origin({"version": _VERSION, "servers": await _server_cards(request)})


def _addresses(request: Request) -> list[_Address]:
    return [
        _Address(name, base_url_of(request) + path, "http", authentication)
        for name, path, authentication in _SERVERS
    ]


async def _server_cards(request: Request) -> list[_Card]:
    """Returns the server cards. Anyone can read them, so both give the tools of an anonymous reader."""
    operations = await tools.operations(
        tools.LibraryCall(services_of(request), ANONYMOUS, address_of(request))
    )
    listed = [mcp_tool(each).model_dump(by_alias=True, exclude_none=True) for each in operations.values()]
    return [
        _Card(
            **asdict(address),
            version=_RELEASE,
            description="Lists, searches and reads the documentation.",
            server_info={"name": "apostil", "version": _RELEASE},
            capabilities={"tools": {}, "resources": {}, "prompts": {}},
            tools=listed,
            remotes=[{"type": "streamable-http", "url": address.url}],
        )
        for address in _addresses(request)
    ]


def _for_any_origin(document: object) -> Response:
    """Returns the document as a response that a page on any site may read."""
    return json_response(document, headers={"Access-Control-Allow-Origin": "*"})


routes = [
    Route("/.well-known/mcp", _directory),
    Route("/.well-known/mcp.json", _directory),
    Route("/.well-known/mcp/server-card.json", _card),
    Route("/.well-known/mcp/server-cards.json", _cards),
]
