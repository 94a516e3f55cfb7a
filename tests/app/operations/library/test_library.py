import asyncio
import hashlib
import io
import json
from dataclasses import replace

import docx
import httpx
import openpyxl
import pytest
from mcp.shared.exceptions import MCPError
from msgspec import to_builtins

from apostil.app.access.library import LibraryReader
from apostil.app.errors import Refusal
from apostil.app.operations.library import tools
from apostil.app.operations.paging import MAX_RESULT_BYTES
from apostil.storage.accounts.limits import HourlyLimits
from apostil.storage.library import Snapshots
from apostil.storage.redis.connection import now_ms
from tests.support.deployment import Deployment, Organisation, Refused, connect, free_port
from tests.support.libraries import page, real_embedder, sync, write

LONG = "".join(f'Line {number} says "größer".\n' for number in range(4_000))
OPEN = {
    "guide/keys.md": "# Keys\n\n## Revoking\n\nA revoked key stops at once.\n",
    "guide/my page.md": page(
        "Install it.", title="Install", language="en", version="1", url="https://a.test/i"
    ),
    "de.md": page("Installieren.", language="de"),
    "long.txt": LONG,
}
CLOSED = {
    "merger/plan.md": page("# Merger\nA revoked key and the merger.", groups="[legal]", version="merger"),
    "merger/SKILL.md": page("The merger.", public="false"),
}
HEADERS = {"Accept": "application/json, text/event-stream"}


@pytest.fixture(scope="module")
def server():
    with Deployment() as deployment:
        deployment.cli("library", "sync", write(deployment.folder / "docs", OPEN | CLOSED), "--public")
        deployment.serve("--workers", 0)
        yield deployment


@pytest.fixture
async def anyone(server):
    async with connect(f"{server.url}/mcp") as agent:
        yield agent


def post(url, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return httpx.post(f"{url}/mcp", json=message, headers=HEADERS, trust_env=False)


async def use(org, tool, reader=None, **arguments):
    call = tools.LibraryCall(org.services, reader or LibraryReader(org.name, signed_in=True), "")
    operation = (await tools.operations(call))[tool]
    return to_builtins(await operation(call, operation.parse(arguments)))


async def paths(org, reader=None):
    return [entry["path"] for entry in (await use(org, "list_docs", reader))["documents"]]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_list_search_read_and_query(server, mode):
    async with connect(f"{server.url}/mcp", mode=mode) as agent:
        listed = await agent.call("list_docs", prefix="/guide", limit=1)
        found = await agent.call("search_docs", query="revoke keys")
        read = await agent.call("read_doc", path="/guide/keys#revoking")
        queried = await agent.call("query_docs_filesystem", command="rg -il revoked /")
        (install,) = (await agent.call("search_docs", query="install", language="en"))["hits"]
    assert listed == {
        "status": "ok",
        "documents": [{"path": "guide/keys.md", "title": "Keys"}],
        "truncated": True,
    }
    assert found["hits"] == [
        {
            "path": "guide/keys.md",
            "section": "Revoking",
            "score": 1,
            "excerpt": "A revoked key stops at once.",
            "title": "Keys",
        }
    ]
    assert "keyword alone" in found["notice"]
    data = OPEN["guide/keys.md"].encode()
    assert (read["content"], read["metadata"]["size_bytes"]) == (data.decode(), len(data))
    assert read["metadata"]["content_hash"] == f"sha256:{hashlib.sha256(data).hexdigest()}"
    assert queried == {"stdout": "/guide/keys.md\n", "stderr": "", "exit_code": 0}
    assert install["url"] == "https://a.test/i"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("list_docs", {"limit": 501}),
        ("list_docs", {"cursor": "1"}),
        ("search_docs", {"query": " "}),
        ("search_docs", {"query": "key", "k": 21}),
        ("search_docs", {"query": "key", "language": "fr"}),
        ("search_docs", {"query": "key", "version": "1"}),
    ],
)
async def test_other_arguments_are_refused(anyone, tool, arguments):
    with pytest.raises(Refused, match=r"^\[invalid_arguments\]"):
        await anyone.call(tool, **arguments)


async def test_a_long_page_comes_in_parts_that_add_up(anyone):
    parts = [await anyone.call("read_doc", path="long.txt")]
    while "next_path" in parts[-1]:
        parts.append(await anyone.call("read_doc", path=parts[-1]["next_path"]))
    assert "".join(part["content"] for part in parts) == LONG
    assert max(len(json.dumps(part, ensure_ascii=False).encode()) for part in parts) < MAX_RESULT_BYTES


async def test_resources_and_the_prompt(anyone):
    uris = [resource.uri for resource in (await anyone.client.list_resources()).resources]
    texts = [(await anyone.client.read_resource(uri)).contents[0].text for uri in uris]
    assert uris[2:] == ["file://docs/guide/my%20page.md", "file://docs/long.txt", "file://docs/skill.md"]
    assert texts[:-1] == [OPEN[path] for path in sorted(OPEN)]
    assert "`guide/keys.md`: Keys" in texts[-1]
    assert (
        "limits"
        in (await anyone.client.get_prompt("doc_intro", {"subject": "limits"})).messages[0].content.text
    )
    with pytest.raises(MCPError, match="needs a subject"):
        await anyone.client.get_prompt("doc_intro")


async def test_nothing_tells_an_anonymous_reader_of_private_pages(server, anyone):
    seen = [
        await anyone.client.list_tools(),
        await anyone.client.list_resources(),
        await anyone.client.read_resource("file://docs/skill.md"),
        await anyone.call("list_docs"),
        await anyone.call("search_docs", query="merger revoked"),
        await anyone.call("query_docs_filesystem", command="tree /; rg . /*/*; find /; echo /*"),
        post(
            server.url,
            "completion/complete",
            ref={"type": "ref/prompt", "name": "doc_intro"},
            argument={"name": "subject", "value": ""},
        ).text,
        (await anyone.http.get(f"{server.url}/.well-known/mcp/server-cards.json")).text,
    ]
    assert "merger" not in str(seen).lower()

    async def errors(path):
        with pytest.raises(Refused, match="not_found") as refused:
            await anyone.call("read_doc", path=path)
        with pytest.raises(MCPError) as failed:
            await anyone.client.read_resource(f"file://docs/{path}")
        queried = await anyone.call("query_docs_filesystem", command=f"cat {path}")
        return f"{refused.value} {failed.value} {queried}".replace(path, "")

    assert await errors("merger/plan.md") == await errors("no/such.md")


async def test_each_reader_sees_their_own_pages(org, tmp_path):
    files = {"all.md": page("", public="true"), "staff.md": "", "legal.md": page("", groups="[legal, board]")}
    await sync(org, tmp_path, files)
    assert await paths(org, LibraryReader(org.name, False)) == ["all.md"]
    assert await paths(org, LibraryReader(org.name, True, ("sales",))) == ["all.md", "staff.md"]
    assert await paths(org, LibraryReader(org.name, True, ("board",))) == sorted(files)
    assert await paths(org, LibraryReader(org.name, True, sees_all=True)) == sorted(files)


def test_discovery_and_unknown_methods(server):
    def get(path):
        return httpx.get(f"{server.url}/.well-known/{path}", trust_env=False).json()

    public, authenticated = (f"{server.url}{path}" for path in ("/mcp", "/authed/mcp"))
    servers = [
        {"name": "public", "url": public, "transport": "http", "authentication": "none"},
        {"name": "authenticated", "url": authenticated, "transport": "http", "authentication": "oauth2"},
    ]
    assert (
        get("mcp")
        == get("mcp.json")
        == {"version": "1.0.0", "transport": "http", "url": public, "servers": servers}
    )
    card = get("mcp/server-card.json")
    assert (card["url"], len(card["tools"]), card) == (public, 4, get("mcp/server-cards.json")["servers"][0])
    assert '"code":-32601' in post(server.url, "no/such").text


async def test_documents_become_pages_without_their_comments_and_hidden_parts(server, org, tmp_path):
    policy, book, files = docx.Document(), openpyxl.Workbook(), {}
    policy.add_heading("Leave policy")
    policy.add_comment(policy.add_paragraph("Staff have thirty days.").runs, "Confidential remark")
    book.active["A1"], hidden = "Mileage rate", book.create_sheet("Confidential")
    hidden["A1"], hidden.sheet_state = "Confidential", "hidden"
    for name, document in (("leave.docx", policy), ("rates.xlsx", book)):
        document.save(files.setdefault(name, io.BytesIO()))
    write(tmp_path, {name: file.getvalue() for name, file in files.items()} | {"broken.pdf": b"%PDF-1.7 cut"})
    done = server.run("library", "sync", tmp_path, "--org", org.name)
    assert (done.returncode, "broken.pdf is not in the library" in done.stderr) == (0, True)
    assert (await use(org, "search_docs", query="thirty days"))["hits"][0]["title"] == "Leave policy"
    text = (await use(org, "query_docs_filesystem", command="cat /*"))["stdout"]
    assert ("Mileage rate" in text, "Confidential" in text) == (True, False)


async def test_a_sync_takes_effect_at_once_and_never_empties_by_mistake(org, tmp_path):
    await sync(org, tmp_path, {"a.md": "A", "b.md": "B", "c.md": "C"})
    assert await paths(org) == ["a.md", "b.md", "c.md"]
    (tmp_path / "c.md").unlink()
    done = await sync(org, tmp_path, {"b.md": "Edited", "d.md": "D"})
    assert [done[count] for count in ("added", "changed", "unchanged", "removed")] == [1, 1, 1, 1]
    (tmp_path / "empty").mkdir()
    for folder in ("mistyped", "empty"):
        with pytest.raises(Refusal, match=folder):
            await sync(org, tmp_path / folder, {})
    assert await paths(org) == ["a.md", "b.md", "d.md"]
    await sync(org, tmp_path / "empty", {}, allow_empty=True)
    assert (await paths(org), await use(org, "search_docs", query="a")) == ([], {"status": "ok", "hits": []})


async def test_syncs_at_once_leave_one_whole_library_and_one_file(org, tmp_path):
    folders = [{f"{name}-{number}.md": name for number in range(5)} for name in "abcd"]
    syncing = asyncio.gather(*(sync(org, tmp_path / str(n), files) for n, files in enumerate(folders)))
    while not syncing.done():
        assert await paths(org) in [[], *map(list, folders)]
    await syncing
    snapshots = Snapshots(org.store)
    await snapshots.remove_spare(now_ms())
    assert [name for name, _ in org.store.blobs.listing(f"library/{org.name}/")] == [
        await snapshots.current(org.name)
    ]
    assert await paths(org) in map(list, folders)


async def test_a_cancelled_sync_stops_at_the_next_file_and_changes_nothing(org, tmp_path):
    reported = []

    def interrupt(stage, done, total):
        reported.append(done)
        syncing.cancel()

    syncing = asyncio.create_task(sync(org, tmp_path, {"a.md": "A", "b.md": "B"}, report=interrupt))
    with pytest.raises(asyncio.CancelledError):
        await syncing
    assert (reported, await paths(org)) == ([1], [])


async def test_a_sync_mends_a_library_whose_file_is_lost(org, tmp_path):
    await sync(org, tmp_path, {"a.md": "A"})
    org.store.blobs.delete(f"library/{org.name}/")
    with pytest.raises(Refusal, match="library sync"):
        await paths(org)
    await sync(org, tmp_path, {})
    assert await paths(org) == ["a.md"]


async def test_queries_are_embedded_by_the_model_of_the_sync_and_not_of_the_server(org, tmp_path):
    real_embedder()
    syncing = _with(org, embedding_model=real_embedder().model_id.name)
    done = await sync(
        syncing, tmp_path, {"refunds.md": "We return your payment.", "keys.md": "Revoke a key."}
    )
    found = await use(org, "search_docs", query="getting money back")
    assert (done["search"], found["hits"][0]["path"], "notice" in found) == ("hybrid", "refunds.md", False)


async def test_a_model_that_cannot_be_loaded_is_named(org, tmp_path):
    pytest.importorskip("onnxruntime")
    syncing = _with(org, embedding_model=str(tmp_path))
    done = await sync(syncing, tmp_path, {"a.md": "A"})
    assert (done["search"], str(tmp_path) in done["notice"]) == ("keyword", True)


def _with(org, **settings):
    services = replace(org.services, settings=org.services.settings.model_copy(update=settings))
    return Organisation(org.deployment, services, org.caller)


def test_hourly_limits_hold_across_servers():
    limits = {"library_requests_per_hour": 7, "library_searches_per_hour": 2, "library_queries_per_hour": 1}
    with Deployment(**limits) as deployment:
        ports = [deployment.port, free_port()]
        for port in ports:
            deployment.serve("--workers", 0, port=port)
        search = {"name": "search_docs", "arguments": {"query": "key"}}
        query = {"name": "query_docs_filesystem", "arguments": {"command": "ls"}}
        calls = [search] * 3 + [query] * 2 + [{"name": "list_docs"}] * 3
        answers = [
            post(f"http://127.0.0.1:{ports[n % 2]}", "tools/call", **call) for n, call in enumerate(calls)
        ]
    assert [answer.status_code for answer in answers] == [200, 200, 429, 200, 429, 200, 200, 429]
    assert all('"isError":true' not in answer.text for answer in answers)
    assert 3_000 < int(answers[2].headers["Retry-After"]) <= 3_600


async def test_processes_together_admit_exactly_the_limit(org):
    processes = [HourlyLimits(org.store.redis) for _ in range(3)]
    waits = await asyncio.gather(*(processes[n % 3].take(org.name, 503) for n in range(1_800)))
    assert waits.count(0) == 503
