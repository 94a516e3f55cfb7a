"""A light MCP client: plain JSON-RPC on a connection of its own, which outlives a server's death."""

import json
from base64 import b64encode

import httpx

from tests.support.deployment import Refused

_HEADERS = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}


class RpcClient(httpx.AsyncClient):
    """Calls tools at one endpoint. A refusal raises `Refused`, and a broken answer `httpx.HTTPError`."""

    def __init__(self, endpoint, key):
        super().__init__(timeout=120, trust_env=False, verify=False)
        self.endpoint, self.keyed = endpoint, _HEADERS | {"Authorization": f"Bearer {key}"}

    async def call(self, tool, /, **arguments):
        response = await self.post(self.endpoint, json=message(tool, **arguments), headers=self.keyed)
        lines = response.raise_for_status().text.split("\n")
        answers = [line.removeprefix("data: ") for line in lines if line.startswith(("data: {", "{"))]
        if not answers:
            raise httpx.ReadError("the stream ended without an answer")
        result = json.loads(answers[-1])["result"]
        if result.get("isError"):
            raise Refused(result["content"][0]["text"])
        return result["structuredContent"]

    async def submit(self, filename, data, **arguments):
        return (await self.call("submit_document", **inline(filename, data), **arguments))["job_id"]

    async def ended(self, job_id):
        while True:
            status = await self.call("get_job_status", job_id=job_id, wait_seconds=45)
            if status["status"] in {"succeeded", "failed", "cancelled"}:
                return status

    async def download(self, url):
        return (await self.get(url)).raise_for_status().content


def message(tool, /, **arguments):
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }


def inline(filename, data):
    return {"filename": filename, "content_base64": b64encode(data).decode()}
