"""The web console: the door for people."""

from starlette.routing import BaseRoute, Route

from apostil.app.console import rendering


def routes() -> list[BaseRoute]:
    return [Route(f"{rendering.STATIC}/{{version}}/{{name}}", rendering.static_file)]
