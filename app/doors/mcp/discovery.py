"""The documents under `/.well-known` by which a client finds the library's two addresses."""

from importlib.metadata import version

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from apostil.app.access.library import LibraryReader
from apostil.app.doors.http import address_of, base_url_of, services_of
from apostil.app.doors.mcp.serving import mcp_tool
from apostil.app.operations.library import tools
from apostil.app.operations.operation import Json
from apostil.storage.accounts.organisations import DEFAULT

PUBLIC = "/mcp"
ANONYMOUS = LibraryReader(DEFAULT, signed_in=False)
_SERVERS = (("public", PUBLIC, "none"), ("authenticated", "/authed/mcp", "oauth2"))
_VERSION = "1.0.0"  # of these documents
_RELEASE = version("apostil")


async def _directory(request: Request) -> Response:
    servers = _servers(request)
    return _open({"version": _VERSION, "transport": "http", "url": servers[0]["url"], "servers": servers})


async def _card(request: Request) -> Response:
    return _open((await _described(request))[0])


async def _cards(request: Request) -> Response:
    return _open({"version": _VERSION, "servers": await _described(request)})


def _servers(request: Request) -> list[Json]:
    return [
        {
            "name": name,
            "url": base_url_of(request) + path,
            "transport": "http",
            "authentication": authentication,
        }
        for name, path, authentication in _SERVERS
    ]


async def _described(request: Request) -> list[Json]:
    """Returns the server cards. Anyone can read them, so both give the tools of an anonymous reader."""
    operations = await tools.operations(
        tools.LibraryCall(services_of(request), ANONYMOUS, address_of(request))
    )
    shared = {
        "version": _RELEASE,
        "description": "Lists, searches and reads the documentation.",
        "serverInfo": {"name": "apostil", "version": _RELEASE},
        "capabilities": {"tools": {}, "resources": {}, "prompts": {}},
        "tools": [
            mcp_tool(each).model_dump(by_alias=True, exclude_none=True) for each in operations.values()
        ],
    }
    return [
        server | shared | {"remotes": [{"type": "streamable-http", "url": server["url"]}]}
        for server in _servers(request)
    ]


def _open(document: Json) -> Response:
    """Returns the document as a response that a page on any site may read."""
    return JSONResponse(document, headers={"Access-Control-Allow-Origin": "*"})


routes = [
    Route("/.well-known/mcp", _directory),
    Route("/.well-known/mcp.json", _directory),
    Route("/.well-known/mcp/server-card.json", _card),
    Route("/.well-known/mcp/server-cards.json", _cards),
]
