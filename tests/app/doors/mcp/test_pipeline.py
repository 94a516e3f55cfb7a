"""What a pipeline's endpoint decides before it reads a request, and what it tells a model."""

import json
import re
import socket

import httpx
import pytest

from apostil.app.operations.admin import keys
from tests.support.deployment import Refused, connect
from tests.support.samples import word

REVISIONS = ["2025-03-26", "2025-06-18", "2025-11-25"]


def status_before_the_body(server, pipeline, key):
    """Announces a body and sends none."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as line:
        authorization = f"Authorization: Bearer {key}\r\n" if key else ""
        head = f"POST /api/mcp/pipelines/{pipeline} HTTP/1.1\r\nHost: 127.0.0.1\r\n{authorization}"
        line.sendall(f"{head}Content-Type: application/json\r\nContent-Length: 50000000\r\n\r\n".encode())
        return int(line.recv(100).split()[1])


async def test_keys_and_pipelines_are_checked_before_the_body_is_read(server, org):
    await org.apply(id="inactive", active=False)
    await org.apply(id="internal", exposed=False)
    key = await org.key("comment", "inactive", "internal", "unknown")
    unscoped = await org.key("comment", scopes=())
    assert [status_before_the_body(server, "comment", secret) for secret in (None, "apo_guess")] == [401, 401]
    assert status_before_the_body(server, "comment", unscoped["key"]) == 403
    for pipeline in ("review", "inactive", "internal", "unknown"):
        assert status_before_the_body(server, pipeline, key["key"]) == 403
    await org.set(allow_ips=["203.0.113.0/24", "2001:db8::/32"])
    assert status_before_the_body(server, "comment", key["key"]) == 403
    await keys.revoke(org.store, org.caller, key["id"])
    assert status_before_the_body(server, "comment", key["key"]) == 401


async def initialize(server, org, revision="2025-11-25", **headers):
    headers |= {"Authorization": f"Bearer {(await org.key('comment'))['key']}"}
    parameters = {
        "protocolVersion": revision,
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": parameters}
    headers["Accept"] = "application/json, text/event-stream"
    return httpx.post(server.endpoint("comment"), json=request, headers=headers, trust_env=False)


@pytest.mark.parametrize("revision", REVISIONS)
async def test_each_earlier_revision_is_spoken(server, org, revision):
    assert f'"protocolVersion":"{revision}"' in (await initialize(server, org, revision)).text


async def test_another_sites_page_cannot_reach_a_server_on_loopback(server, org):
    assert (await initialize(server, org, Host="rebound.example")).status_code == 421
    assert (await initialize(server, org, Origin="https://other.example")).status_code == 403


async def test_a_forwarded_address_counts_only_from_a_trusted_proxy(server, org):
    await org.set(allow_ips=["203.0.113.0/24"])
    assert (await initialize(server, org, **{"X-Forwarded-For": "203.0.113.5"})).status_code == 403


async def test_a_job_belongs_to_one_key_and_one_pipeline(server, org):
    key = (await org.key("comment", "review"))["key"]
    async with connect(server.endpoint("comment"), key) as owner:
        job_id = await owner.submit("a.docx", word())
        async with org.agent() as other_key, connect(server.endpoint("review"), key) as other_pipeline:
            for stranger in (other_key, other_pipeline):
                for tool in ("get_job_status", "get_job_result", "cancel_job"):
                    with pytest.raises(Refused, match=r"^\[not_found\]"):
                        await stranger.call(tool, job_id=job_id)
                with pytest.raises(Refused, match=r"^\[not_found\]"):
                    await stranger.call("submit_document", source_job_id=job_id)
        assert (await owner.ended(job_id))["status"] == "succeeded"


async def test_tools_fit_what_clients_take_and_name_both_routes(org):
    await org.apply(id="wordy", description="Short.", tool_description="é" * 3000)
    async with org.agent("wordy") as agent:
        tools = (await agent.client.list_tools()).tools
    for tool in tools:
        assert re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool.name)
        assert len(tool.description.encode()) <= 2048
        assert not tool.input_schema.keys() & {"oneOf", "anyOf", "allOf"}
        assert not re.search(r"oneOf|\$ref|\"null\"", json.dumps(tool.input_schema))
    assert tools[0].description.startswith("ééé")
    assert all(words in tools[0].description for words in ("`command`", "`page_url`", "source_job_id"))
    listing = json.dumps(
        [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools], ensure_ascii=False
    )
    assert len(listing.encode()) < 3_500 * 3  # a token of this JSON has more than three bytes


async def test_a_pipeline_that_needs_a_model_is_refused_free(org):
    await org.set(credits=1)
    async with org.agent("proofread") as agent:
        with pytest.raises(Refused, match=r"^\[model_not_configured\] .*APOSTIL_MODEL"):
            await agent.submit("a.docx", word())
    assert (await org.show())["credits"] == 1


async def test_only_cancelling_is_marked_as_destructive(agent):
    tools = (await agent.client.list_tools()).tools
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["cancel_job"]
