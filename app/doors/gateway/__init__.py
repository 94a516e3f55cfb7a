"""One list of all that a caller may use: the library, pipelines and other MCP servers."""

from mcp.server.transport_security import TransportSecuritySettings
from starlette.routing import BaseRoute, Route

from apostil.app.doors.gateway import mounts
from apostil.app.doors.gateway import routes as doors
from apostil.app.services import Services


def routes(services: Services, security: TransportSecuritySettings) -> list[BaseRoute]:
    mounted = mounts.configured(services.settings)
    plain = doors.JsonDoor(mounted, security)
    return [
        Route("/gateway/mcp", doors.McpDoor(mounted, security)),
        Route("/tools", plain.tools),
        Route("/tool/{id:path}", plain.call, methods=["POST"]),
    ]
