"""A server from its start to its stop."""

import gc
import importlib
import socket
from collections.abc import Callable

from starlette.applications import Starlette

from apostil.app.access import callers
from apostil.app.operations.admin import client_setup, keys, users
from apostil.app.runtime import logs, server
from apostil.app.runtime.background import background, stop_signal
from apostil.app.services import Services, open_services
from apostil.app.settings import Settings
from apostil.pipelines.definition import shipped
from apostil.storage.accounts.organisations import DEFAULT


async def serve(
    settings: Settings,
    host: str,
    port: int,
    parsers: int,
    create_app: Callable[[Services, socket.socket], Starlette],
) -> None:
    """Serves the application that `create_app` returns, and runs jobs, until a signal says to stop."""
    logs.configure(settings.log_level)
    stop = stop_signal()
    with server.listen(host, port) as listener:
        async with open_services(settings) as services:
            app = create_app(services, listener)
            async with background(services, parsers):
                await _welcome(services, settings.public_url or server.own_url(listener))
                # Or the first search would hold up all callers while numpy loads.
                importlib.import_module("apostil.pipelines.views.search")
                gc.freeze()  # or a full collection walks every imported module, and stalls all callers
                async with server.serving(services, listener, app):
                    await stop.wait()


async def _welcome(services: Services, base_url: str) -> None:
    """Prints the server's address and, at the first start, a key and a link.

    They are secrets, so they go to standard output and not to the log.
    """
    store = services.store
    lines = [f"Apostil is at {base_url}"]
    if await store.note_server(base_url):
        operator = await callers.operator(store, DEFAULT)
        key = await keys.create(store, operator, "first key", [callers.MCP_SCOPE], list(shipped()))
        line = client_setup.setup("claude-code", base_url, "review", key.key).text
        lines += ["Add it to Claude Code with this line. Its key is shown only now:", f"  {line}"]
        if link := await users.first_manager_link(store, base_url):
            lines += ["Create the console's first manager at this one-time link:", f"  {link}"]
    print("\n" + "\n\n".join(lines) + "\n", flush=True)
