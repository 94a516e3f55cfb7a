"""HTML pages, under a policy that lets them load nothing but this server's own static files."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from pathlib import PurePosixPath

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from apostil.app.doors.console import plain_words, template_filters
from apostil.app.errors import Refusal

STATIC = "/static"
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "strict-origin",  # never the path, which may hold an invitation's token
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def page(template: str, status: int = 200, form_targets: Sequence[str] = (), **values: object) -> Response:
    """Renders a template. `form_targets` are other origins or schemes to which its forms may lead."""
    html = _templates().get_template(template).render(**values)
    policy = " ".join((_POLICY, *form_targets))
    return HTMLResponse(html.encode(errors="replace"), status, _HEADERS | {"Content-Security-Policy": policy})


def picture(data: bytes, media_type: str) -> Response:
    return Response(data, 200, _HEADERS, media_type)


def refusal_page(request: Request, refusal: Refusal) -> Response:
    """Returns a refusal as a page, for an address that is no screen of the console."""
    return page("refused.html", refusal.status, request=request, refusal=refusal)


async def _static_file(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _static_files():
        return Response(status_code=404)
    current = request.path_params["version"] == _static_version()
    headers = _HEADERS | ({"Cache-Control": "public, max-age=31536000, immutable"} if current else {})
    return Response(_static_files()[name], 200, headers, _MEDIA_TYPES[PurePosixPath(name).suffix])


static_route = Route(f"{STATIC}/{{version}}/{{name}}", _static_file)


@cache
def _static_files() -> Mapping[str, bytes]:
    folder = resources.files("apostil.app.doors.console") / "static"
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@cache
def _static_version() -> str:
    return hashlib.sha256(b"".join(data for _, data in sorted(_static_files().items()))).hexdigest()[:12]


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("apostil.app.doors.console"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["static"] = f"{STATIC}/{_static_version()}"
    templates.filters |= template_filters.FILTERS | {"plain": plain_words.plain}
    return templates
