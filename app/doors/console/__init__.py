"""The web console: the door for people."""

from starlette.routing import BaseRoute, Route


def routes() -> list[BaseRoute]:
    """Imports the pages only now, since OAuth needs no more of this package than `rendering`."""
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

    groups = (try_it, jobs, pipelines, connect, keys, library, organisation, people, sign_in)
    static = Route(f"{rendering.STATIC}/{{version}}/{{name}}", rendering.static_file)
    return [static, *(route for group in groups for route in group.routes)]
