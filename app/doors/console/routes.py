"""The addresses of the console."""

from starlette.routing import BaseRoute, Route

from apostil.app.doors.console import (
    connect,
    jobs,
    keys,
    library,
    organisation,
    people,
    pipelines,
    rendering,
    sign_in,
    try_it,
)


def console_routes() -> list[BaseRoute]:
    screens = (try_it, jobs, pipelines, connect, keys, library, organisation, people, sign_in)
    static = Route(f"{rendering.STATIC}/{{version}}/{{name}}", rendering.static_file)
    return [static, *(route for module in screens for route in module.routes)]
