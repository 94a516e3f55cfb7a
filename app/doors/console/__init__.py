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
        signing_in,
        trying,
    )

    groups = (trying, jobs, pipelines, connect, keys, library, organisation, people, signing_in)
    static = Route(f"{rendering.STATIC}/{{version}}/{{name}}", rendering.static_file)
    return [static, *(route for group in groups for route in group.routes)]
