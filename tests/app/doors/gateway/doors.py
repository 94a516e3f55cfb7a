"""The gateway's three doors behind one interface, so that a test can ask the same of each."""

import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
from mcp import Client
from mcp.client.stdio import StdioServerParameters, stdio_client

from tests.support.deployment import APOSTIL, Agent, Refused, connect

UPSTREAM = {
    "command": sys.executable,
    "args": [str(Path(__file__).parents[3] / "support/stand_ins/upstream.py")],
}
STATUSES = {
    "invalid_arguments": 400,
    "forbidden": 403,
    "unknown_tool": 404,
    "not_found": 404,
    "rate_limited": 429,
    "budget_exhausted": 429,
    "upstream_unavailable": 502,
}


class Plain:
    """The JSON door. Its refusals are raised as an `Agent` raises them, once their status is checked."""

    def __init__(self, http):
        self.http = http

    async def call(self, tool, /, **arguments):
        answer = await self.http.post(f"/tool/{tool}", json=arguments)
        if answer.is_success:
            return answer.json()
        error = answer.json()["error"]
        assert answer.status_code == STATUSES[error["code"]]
        raise Refused(f"[{error['code']}] {error['message']}")


@asynccontextmanager
async def plain(url, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with httpx.AsyncClient(
        base_url=url, headers=headers, trust_env=False, verify=False, timeout=60
    ) as http:
        yield Plain(http)


@asynccontextmanager
async def stdio(deployment, *arguments, **options):
    command = StdioServerParameters(command=APOSTIL, args=["stdio", *arguments], env=deployment.environment)
    with (deployment.folder / "stderr").open("a") as log:
        async with (
            httpx.AsyncClient(trust_env=False, verify=False) as http,
            Client(stdio_client(command, log), **options) as client,
        ):
            yield Agent(client, http)


def through(door, deployment, key=None, org="default"):
    if door == "json":
        return plain(deployment.url, key)
    if door == "stdio":
        return stdio(deployment, "--org", org)
    return connect(f"{deployment.url}/gateway/mcp", key, "legacy" if door == "legacy" else "auto")


async def refusal(door, tool, /, **arguments):
    """The code with which the call is refused, or None."""
    try:
        await door.call(tool, **arguments)
    except Refused as refused:
        return str(refused)[1:].partition("]")[0]


async def ids(door):
    return [tool["id"] for tool in (await door.call("meta.tools"))["tools"]]


def mount(deployment, **servers):
    file = deployment.folder / "servers.json"
    file.write_text(json.dumps({"mcpServers": servers}))
    deployment.settings["gateway_servers"] = str(file)
