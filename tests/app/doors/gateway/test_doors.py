import base64
import json

import pytest

from apostil.app.operations.admin import keys
from tests.app.doors.gateway.doors import ids, plain, refusal, through
from tests.support import libraries, samples
from tests.support.deployment import Deployment

OPEN = [
    "docs.list_docs",
    "docs.query_docs_filesystem",
    "docs.read_doc",
    "docs.search_docs",
    "meta.schemas",
    "meta.tools",
]
JOB_TOOLS = ["cancel_job", "get_job_result", "get_job_status", "submit_document"]
HTTP = ["mcp", "json"]


@pytest.fixture(scope="module")
def server():
    with Deployment(gateway_burst=1000) as deployment:
        deployment.serve("--workers", 1)
        yield deployment


def pages(owner):
    return {
        f"{owner}-public.md": libraries.page("# Public", public="true"),
        f"{owner}-private.md": "# Private",
        f"{owner}-grouped.md": libraries.page("# Grouped", groups="[legal]"),
    }


async def paths(door):
    return [page["path"] for page in (await door.call("docs.list_docs"))["documents"]]


@pytest.mark.parametrize("name", HTTP)
async def test_without_a_key_there_are_only_meta_and_the_public_pages(server, name, tmp_path):
    async with server.organisation("default") as default:
        await libraries.sync(default, tmp_path, pages("default"))
    async with through(name, server) as door:
        assert await ids(door) == OPEN
        assert await paths(door) == ["default-public.md"]
        assert await refusal(door, "docs.read_doc", path="default-private.md") == "not_found"
        assert await refusal(door, "docs.ask", message="Hello") == "forbidden"
        assert await refusal(door, "review_submit_document") == "forbidden"
        assert await refusal(door, "meta.schemas", names=["review.cancel_job"]) == "forbidden"


@pytest.mark.parametrize("name", ["mcp", "legacy", "json", "stdio"])
async def test_every_door_has_the_same_tools_and_refusals(server, org, name, tmp_path):
    await org.apply(id="review2")  # sorts after review as an id, and before it as a name
    await org.apply(id="hidden", exposed=False)
    await libraries.sync(org, tmp_path, pages("ours"))
    async with server.organisation() as other:
        await other.apply(id="theirs")
    with_jobs = ["comment", "invoice", "proofread", "review", "review2"]
    key = await org.key(*with_jobs, "docs", "hidden", "theirs")
    expected = sorted([*OPEN, "docs.ask", *(f"{id_}.{tool}" for id_ in with_jobs for tool in JOB_TOOLS)])

    async with through(name, server, key["key"], org.name) as door:
        brief = (await door.call("meta_tools"))["tools"]
        assert [tool["id"] for tool in brief] == expected
        assert all(tool.keys() == {"id", "domain", "summary", "weight"} for tool in brief)
        assert all(tool["id"].startswith(f"{tool['domain']}.") and tool["summary"] for tool in brief)
        assert all(t["weight"] == (1 if "job" in t["id"] or t["domain"] == "meta" else 2) for t in brief)

        names = [id_.replace(".", "_") for id_ in expected]
        if name == "json":
            listed = {t["id"]: t["inputSchema"] for t in (await door.http.get("/tools")).json()["tools"]}
            assert list(listed) == expected
        else:
            listed = {tool.name: tool.input_schema for tool in (await door.client.list_tools()).tools}
            assert list(listed) == sorted(names)
        schemas = (await door.call("meta.schemas", names=names))["schemas"]
        assert list(schemas) == expected
        for id_, schema in schemas.items():
            assert json.dumps(schema) == json.dumps(listed.get(id_) or listed[id_.replace(".", "_")])
        assert ("path" in schemas["review.submit_document"]["properties"]) == (name == "stdio")

        assert await paths(door) == ["ours-private.md", "ours-public.md"]
        assert (await door.call("docs_ask", message="private"))["sources"][0]["path"] == "ours-private.md"
        for tool, arguments, code in [
            ("nothing", {}, "unknown_tool"),
            ("meta.nothing", {}, "unknown_tool"),
            ("review.ask", {}, "unknown_tool"),
            ("hidden.ask", {}, "unknown_tool"),
            ("theirs.cancel_job", {"job_id": "x"}, "unknown_tool"),
            ("hidden.cancel_job", {"job_id": "x"}, "forbidden"),
            ("meta.schemas", {"names": ["meta.tools", "no.such"]}, "unknown_tool"),
            ("meta.tools", {"extra": 1}, "invalid_arguments"),
            ("review.cancel_job", {}, "invalid_arguments"),
            ("review.cancel_job", {"job_id": "x"}, "not_found"),
        ]:
            assert await refusal(door, tool, **arguments) == code, tool


async def test_a_job_is_the_keys_at_every_door_and_counts_under_its_channel(server, org):
    key = (await org.key("comment"))["key"]
    async with through("json", server, key) as json_door, through("mcp", server, key) as mcp:
        job = await json_door.call(
            "comment.submit_document",
            filename="a.docx",
            content_base64=base64.b64encode(samples.word()).decode(),
            annotations=[{"quote": "best endeavours", "comment": "House style."}],
        )
        await mcp.call("comment_get_job_status", job_id=job["job_id"], wait_seconds=45)
        result = await json_door.call("comment.get_job_result", job_id=job["job_id"])
        assert "House style." in samples.comments(await mcp.download(result["download_url"]))[0]
        assert await refusal(mcp, "review_cancel_job", job_id=job["job_id"]) == "forbidden"
    assert (await org.store.jobs.get(job["job_id"])).channel == "json"


@pytest.mark.parametrize("request_line", ["GET /tools", "POST /tool/meta.tools", "POST /gateway/mcp"])
async def test_a_key_that_is_not_good_is_never_taken_as_no_key(server, org, request_line):
    revoked, unscoped, fenced = await org.key(), await org.key(scopes=()), await org.key()
    await keys.revoke(org.store, org.caller, revoked["id"])
    async with plain(server.url) as door:

        async def status(authorization):
            headers = {"Authorization": authorization}
            return (await door.http.request(*request_line.split(), headers=headers, json={})).status_code

        for bad in ("Bearer apo_unknown", f"Bearer {revoked['key']}", "Bearer", "Basic abc", ""):
            assert await status(bad) == 401
        assert await status(f"Bearer {unscoped['key']}") == 403
        await org.set(allow_ips=["192.0.2.0/24"])
        assert await status(f"Bearer {fenced['key']}") == 403


@pytest.mark.parametrize(
    "header", [{"Origin": "https://site.example"}, {"Origin": "null"}, {"Host": "a.example"}]
)
async def test_a_foreign_page_cannot_use_the_json_door(server, header):
    async with plain(server.url) as door:
        for answer in (
            await door.http.get("/tools", headers=header),
            await door.http.post("/tool/meta.tools", headers=header),
        ):
            assert (answer.status_code, answer.json()["error"]["code"]) == (403, "forbidden")
        assert (await door.http.get("/tools", headers={"Origin": server.url})).status_code == 200


async def test_the_body_is_a_json_object_or_nothing(server):
    async with plain(server.url) as door:
        assert (await door.http.post("/tool/meta.tools")).status_code == 200
        for body in (b"{", b"[]", b"0", b'{"a": "\xff"}', b'{"a":' * 5000):
            answer = await door.http.post("/tool/meta.tools", content=body)
            assert (answer.status_code, answer.json()["error"]["code"]) == (400, "invalid_arguments")


async def test_only_a_key_may_send_a_large_body(server, org):
    body = b"{" + b" " * 300_000 + b"}"

    async def chunks():
        yield body

    async with plain(server.url) as anyone, plain(server.url, (await org.key())["key"]) as keyed:
        for path in ("/tool/meta.tools", "/gateway/mcp"):
            assert (await anyone.http.post(path, content=body)).status_code == 413
            assert (await anyone.http.post(path, content=chunks())).status_code == 413
            assert (await keyed.http.post(path, content=body)).status_code != 413


async def test_the_relay_is_off_without_its_flag(server):
    async with plain(server.url) as door:
        assert (await door.http.get("/relay/models")).status_code == 404
        assert (await door.http.post("/relay/chat/completions")).status_code == 404
