"""Every door that speaks HTTP, on one port."""

import socket

from starlette.applications import Starlette
from starlette.routing import BaseRoute

from apostil.app.doors.console.rendering import refusal_page
from apostil.app.doors.console.routes import console_routes
from apostil.app.doors.gateway.routes import gateway_routes
from apostil.app.doors.http import files, hosts, monitoring, relay
from apostil.app.doors.http.application import create_application
from apostil.app.doors.mcp import library, pipeline
from apostil.app.doors.oauth.routes import oauth_routes
from apostil.app.services import Services


def all_doors(services: Services, listener: socket.socket, *, with_relay: bool) -> Starlette:
    """Returns the application of `apostil serve`."""
    security = hosts.security_settings(services.settings.public_url, listener)
    routes: list[BaseRoute] = [  # tried in order, so those of a job come first
        *pipeline.routes(security),
        *files.routes,
        *monitoring.routes,
        *library.routes(security),
        *oauth_routes(security),
        *gateway_routes(services, security),
        *(relay.routes(services) if with_relay else ()),
        *console_routes(),
    ]
    return create_application(services, listener, routes, refusal_page)
