from mcp.server.transport_security import TransportSecuritySettings
from starlette.routing import BaseRoute


def routes(security: TransportSecuritySettings) -> list[BaseRoute]:
    return []
