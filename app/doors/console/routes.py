"""The addresses of the console."""

from starlette.routing import BaseRoute

from apostil.app.doors.console import (
    apps,
    compare_and_clean,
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
    work = (try_it, compare_and_clean, jobs, pipelines, connect, library, drop)
    screens = (*work, keys, organisation, people, apps, sign_in)
    return [rendering.static_route, *(route for module in screens for route in module.routes)]
