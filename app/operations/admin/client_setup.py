"""How each MCP client is told about an endpoint."""

import json
import shlex
from base64 import b64encode
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

CLIENTS = {
    "claude-code": "Claude Code",
    "vscode": "VS Code",
    "cursor": "Cursor",
    "claude-desktop": "Claude Desktop",
}
PIPELINES = "/api/mcp/pipelines"


class ClientSetup(NamedTuple):
    """What a user gives one MCP client so that it connects."""

    where: str  # what to do with the text
    text: str
    configuration: dict[str, Any]  # as the client's own file has it
    install_link: str | None = None


def endpoint(base_url: str, pipeline_id: str) -> str:
    return f"{base_url}{PIPELINES}/{pipeline_id}"


def setup(client: str, base_url: str, pipeline_id: str, key: str) -> ClientSetup:
    """Returns the configuration with which one of `CLIENTS` reaches the pipeline."""
    name, url, bearer = f"apostil-{pipeline_id}", endpoint(base_url, pipeline_id), f"Bearer {key}"
    remote = {"url": url, "headers": {"Authorization": bearer}}
    typed = {"type": "http", **remote}
    if client == "claude-code":
        line = f'claude mcp add --transport http {name} {shlex.quote(url)} --header "Authorization: {bearer}"'
        return ClientSetup("Run this in a terminal.", line, {"mcpServers": {name: typed}})
    if client == "vscode":
        link = f"vscode:mcp/install?{quote(json.dumps({'name': name, **typed}), safe='')}"
        return _file("Add this to .vscode/mcp.json.", {"servers": {name: typed}}, link)
    if client == "cursor":
        query = urlencode({"name": name, "config": b64encode(json.dumps(remote).encode())})
        link = f"cursor://anysphere.cursor-deeplink/mcp/install?{query}"
        return _file("Add this to ~/.cursor/mcp.json.", {"mcpServers": {name: remote}}, link)
    # Claude Desktop's file takes only commands, and on Windows it breaks an argument that has a space.
    arguments = ["-y", "mcp-remote", url, "--header", "Authorization:${APOSTIL_AUTHORIZATION}"]
    arguments += ["--allow-http"] if url.startswith("http:") else []
    bridge = {"command": "npx", "args": arguments, "env": {"APOSTIL_AUTHORIZATION": bearer}}
    return _file("Add this to claude_desktop_config.json. It needs Node.js.", {"mcpServers": {name: bridge}})


def _file(where: str, configuration: dict[str, Any], install_link: str | None = None) -> ClientSetup:
    return ClientSetup(where, json.dumps(configuration, indent=2), configuration, install_link)
