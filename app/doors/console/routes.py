"""The addresses of the console."""

from starlette.routing import BaseRoute

from apostil.app.doors.console import (
    apps,
    connect,
    drop,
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
    screens = (try_it, jobs, pipelines, connect, keys, library, organisation, people, apps, sign_in, drop)
    return [rendering.static_route, *(route for module in screens for route in module.routes)]
