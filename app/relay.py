from starlette.routing import BaseRoute

from apostil.app.services import Services


def routes(services: Services) -> list[BaseRoute]:
    return []
