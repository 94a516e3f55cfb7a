"""`apostil connect`."""

import json
import shlex

import pytest

from tests.support.deployment import connect


async def test_connect_creates_a_key_that_works_with_its_configuration(server, org):
    done = server.run("connect", "cursor", "review", "--org", org.name, "--json")
    assert "Created the key" in done.stderr
    remote = json.loads(done.stdout)["mcpServers"]["apostil-review"]
    async with connect(remote["url"], remote["headers"]["Authorization"].split()[1]) as agent:
        assert len((await agent.client.list_tools()).tools) == 4


async def test_connect_uses_a_given_key_and_warns_of_what_will_not_work(server, org):
    await org.apply(id="hidden", exposed=False)
    key = (await org.key("review"))["key"]
    good = server.run("connect", "claude-code", "review", "--org", org.name, "--key", key)
    assert shlex.split(good.stdout)[-3:] == [
        server.endpoint("review"),
        "--header",
        f"Authorization: Bearer {key}",
    ]
    assert good.stderr == "Run this in a terminal.\n"
    bad = server.run("connect", "vscode", "hidden", "--org", org.name, "--key", key)
    assert "not exposed" in bad.stderr
    assert "not assigned" in bad.stderr
    assert len(await org.store.keys.all(org.name)) == 1


@pytest.mark.parametrize(
    ("client", "pipeline", "code"),
    [("other", "review", "invalid_arguments"), ("cursor", "other", "not_found")],
)
async def test_connect_creates_no_key_when_it_refuses(server, org, client, pipeline, code):
    done = server.run("connect", client, pipeline, "--org", org.name, "--json")
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, code)
    assert not await org.store.keys.all(org.name)
