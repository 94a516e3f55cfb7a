"""One list of all that a caller may use: the library, pipelines and other MCP servers."""

from mcp.server.transport_security import TransportSecuritySettings
from starlette.routing import BaseRoute, Route

from apostil.app import settings
from apostil.app.gateway import doors, mounts


def routes(security: TransportSecuritySettings) -> list[BaseRoute]:
    mounted = mounts.configured(settings.load())
    plain = doors.JsonDoor(mounted, security)
    return [
        Route("/gateway/mcp", doors.McpDoor(mounted, security)),
        Route("/tools", plain.tools),
        Route("/tool/{id:path}", plain.call, methods=["POST"]),
    ]
