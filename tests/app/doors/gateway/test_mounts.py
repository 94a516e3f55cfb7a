import asyncio
import json
import re
import socket
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp.client.subscriptions import ToolsListChanged

from apostil.app.doors.gateway import server_file
from apostil.app.doors.gateway.tools import mcp_name
from apostil.app.errors import Refusal
from tests.app.doors.gateway.doors import UPSTREAM, ids, mount, plain, refusal, stdio, through
from tests.support.deployment import Deployment, eventually, free_port, kill

PORTS = {name: free_port() for name in ("web", "events", "late")}


@contextmanager
def listening(port, transport="streamable-http"):
    def accepts():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    command = [UPSTREAM["command"], *UPSTREAM["args"], transport, str(port)]
    process = psutil.Popen(command, env={}, stderr=subprocess.DEVNULL)
    try:
        eventually(accepts)
        yield
    finally:
        kill(process)


async def answering(door, domain):
    async with asyncio.timeout(120):
        while code := await refusal(door, f"{domain}.add", a=1):
            assert code == "upstream_unavailable"


def ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def server():
    with (
        Deployment(gateway_burst=1000, model_api_key="our-secret") as deployment,
        listening(PORTS["web"]),
    ):
        mount(
            deployment,
            my_tools=UPSTREAM | {"env": {"THEIRS": "yes"}},
            web={"url": f"http://127.0.0.1:{PORTS['web']}/mcp", "headers": {"X-Token": "theirs"}},
            hasty={"url": f"http://127.0.0.1:{PORTS['web']}/mcp", "timeout_seconds": 1},
            late={"type": "http", "url": f"http://127.0.0.1:{PORTS['late']}/mcp"},
            events={"type": "sse", "url": f"http://127.0.0.1:{PORTS['events']}/sse"},
            missing={"command": str(deployment.folder / "no-such-program")},
            silent={"command": "sleep", "args": [300], "timeout_seconds": 0.2},
        )
        deployment.serve("--workers", 0)
        yield deployment


@pytest.fixture
async def key(org):
    return (await org.key())["key"]


@pytest.fixture
async def door(server, key):
    async with plain(server.url, key) as door:
        for domain in ("my_tools", "web"):
            await answering(door, domain)
        yield door


@pytest.mark.parametrize("name", ["mcp", "legacy", "json", "stdio"])
async def test_mounted_tools_are_the_same_at_every_door(server, org, key, name):
    async with through(name, server, key, org.name) as door:
        for domain in ("my_tools", "web"):
            await answering(door, domain)
            assert await door.call(f"{domain}_add", a=2, b=3) == {"result": 5}
            assert await refusal(door, f"{domain}.add", a="two") == "invalid_arguments"
            assert await refusal(door, f"{domain}.nothing") == "unknown_tool"
        for domain in ("missing", "silent"):
            assert await refusal(door, f"{domain}.add", a=1) == "upstream_unavailable"
        brief = {"id": "web.add", "domain": "web", "summary": "Adds two numbers.", "weight": 2}
        assert brief in (await door.call("meta.tools"))["tools"]
        if name != "json":
            listed = {tool.name: tool.input_schema for tool in (await door.client.list_tools()).tools}
            schemas = (await door.call("meta.schemas", names=["web.add"]))["schemas"]
            assert json.dumps(schemas["web.add"]) == json.dumps(listed["web_add"])
            for tool in ("files.read", "files_read", "long" * 20):
                assert mcp_name(f"web.{tool}") in listed
                assert (await door.client.call_tool(mcp_name(f"web.{tool}"))).content[0].text == tool


async def test_mounted_tools_need_a_key(server, door):
    async with plain(server.url) as anyone:
        assert {id_.partition(".")[0] for id_ in await ids(anyone)} == {"docs", "meta"}
        assert await refusal(anyone, "web.add", a=1) == "forbidden"


async def test_the_json_door_gives_the_content_of_a_result_with_no_structure(door):
    said = await door.call("web.shout", text="a")
    assert said == {"content": [{"type": "text", "text": "A"}], "isError": False}
    failed = await door.call("web.fail")
    assert failed["isError"]
    assert "It went wrong." in failed["content"][0]["text"]


async def test_no_secret_reaches_a_mounted_server_and_no_text_our_log(server, door, key):
    process, web = await door.call("my_tools.surroundings"), await door.call("web.surroundings")
    assert (process["environment"]["THEIRS"], web["headers"]["x-token"]) == ("yes", "theirs")
    assert not re.search(f"APOSTIL_|AWS_|our-secret|{key}", json.dumps([process, web]))
    await door.call("my_tools.shout", text="confidential words")
    assert not re.search(f"confidential|{key}|Traceback", server.log)


async def test_a_slow_call_ends_and_holds_up_no_other(server, door, key):
    hanging = asyncio.Event()

    async def progressed(*_):
        hanging.set()

    async with through("mcp", server, key) as mcp:
        slow = asyncio.create_task(mcp.client.call_tool("web_hang", progress_callback=progressed))
        await hanging.wait()
        assert await door.call("web.add", a=1) == {"result": 2}
        assert await refusal(door, "hasty.hang") == "upstream_unavailable"
        assert not slow.done()
        slow.cancel()


async def test_a_process_that_dies_is_started_again(door):
    child = (await door.call("my_tools.start_child"))["result"]
    assert await refusal(door, "my_tools.die") == "upstream_unavailable"
    assert "my_tools.add" in await ids(door)
    await answering(door, "my_tools")
    assert ended(child)


@pytest.mark.parametrize(("domain", "transport"), [("late", "streamable-http"), ("events", "sse")])
async def test_a_server_is_found_when_it_comes_up_and_again_after_it_was_down(door, domain, transport):
    for _ in range(2):
        assert await refusal(door, f"{domain}.add", a=1) == "upstream_unavailable"
        with listening(PORTS[domain], transport):
            await answering(door, domain)
            assert f"{domain}.add" in await ids(door)


@pytest.mark.parametrize("stop", ["terminate", "kill"])
async def test_mounted_processes_end_with_the_server(stop):
    with Deployment() as deployment:
        mount(deployment, deaf={"command": "sh", "args": ["-c", "sleep 300 & wait"]})
        process = deployment.serve("--workers", 0)
        eventually(lambda: "sleep" in [child.name() for child in process.children(recursive=True)])
        children = process.children(recursive=True)
        getattr(process, stop)()
        eventually(lambda: all(ended(child.pid) for child in children))


async def test_stdio_clients_are_told_of_a_server_that_was_slow_to_start():
    changed = asyncio.Event()

    async def heard(message):
        if message.method == "notifications/tools/list_changed":
            changed.set()

    with Deployment() as deployment:
        mount(deployment, late={"url": f"http://127.0.0.1:{(port := free_port())}/mcp"})
        async with (
            stdio(deployment, mode="legacy", message_handler=heard) as legacy,
            stdio(deployment) as latest,
            latest.client.listen(tools_list_changed=True) as changes,
        ):
            for door in (legacy, latest):
                assert door.client.server_capabilities.tools.list_changed
                assert "late.add" not in await ids(door)
            with listening(port):
                for door in (legacy, latest):
                    await answering(door, "late")
                await asyncio.wait_for(changed.wait(), 60)
                assert isinstance(await asyncio.wait_for(anext(changes), 60), ToolsListChanged)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot be read"),
        ('{"mcpServers": {},}', "line 1 column"),
        ('{"a": {"command": "x"}}', "mcpServers: is required"),
        ('{"mcpServers": {"a": {}}}', "mcpServers.a: give either a command or a url"),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "mcpServers.a.args"),
        ('{"mcpServers": {"a": {"command": "x", "type": "http"}}}', "needs a url"),
        ('{"mcpServers": {"a": {"url": "ftp://127.0.0.1/secret"}}}', "mcpServers.a.url"),
        ('{"mcpServers": {"docs": {"command": "x"}}}', "'docs' is taken"),
        ('{"mcpServers": {"a b": {"command": "x"}, "a.b": {"command": "x"}}}', "'a.b' is taken"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, message):
    if text:
        (tmp_path / "servers.json").write_text(text)
    with pytest.raises(Refusal, match=message) as raised:
        server_file.read(tmp_path / "servers.json")
    assert "secret" not in raised.value.message


def test_a_mistake_in_the_file_stops_the_start():
    with Deployment() as deployment:
        mount(deployment, a={})
        done = deployment.run("serve", "--port", 0)
        assert (done.returncode, done.stdout) == (1, "")
        assert "APOSTIL_GATEWAY_SERVERS" in done.stderr


def test_a_file_is_taken_as_clients_save_it(tmp_path):
    named = {"Web Search": {"command": "x", "env": {"PORT": 1}, "autoApprove": []}}
    named["off"] = {"command": "x", "disabled": True}
    (tmp_path / "mcp.json").write_text(json.dumps({"servers": named, "inputs": []}), "utf-8-sig")
    assert {name: s.env for name, s in server_file.read(tmp_path / "mcp.json").items()} == {
        "Web-Search": {"PORT": "1"}
    }


@given(st.lists(st.text("a._/é ", min_size=1, max_size=80), unique=True))
def test_names_suit_every_client_and_stay_apart(tools):
    names = {mcp_name(f"server.{tool}") for tool in tools}
    assert len(names) == len(tools)
    assert all(re.fullmatch("[a-zA-Z0-9_-]{1,64}", name) for name in names)
