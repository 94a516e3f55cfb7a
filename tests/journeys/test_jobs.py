"""The four job tools, on both kinds of file store."""

import base64
import hashlib
import json
import subprocess
from urllib.parse import unquote

import anyio
import pytest

from tests.pipelines.formats.samples import stating
from tests.support.deployment import Deployment, Refused
from tests.support.samples import comments, word
from tests.support.stand_ins.web import Web

NOTE = {"quote": "best endeavours", "comment": "House style."}
DOCUMENT = word()


@pytest.fixture(scope="module", params=["disk", "s3"])
def deployment(request, server):
    if request.param == "disk":
        yield server
        return
    with Deployment(fetch_allow="127.0.0.1/32", **request.getfixturevalue("garage").bucket()) as on_s3:
        on_s3.serve("--workers", "1")
        yield on_s3


@pytest.fixture
async def org(deployment):
    async with deployment.organisation() as organisation:
        yield organisation


def refused(code, words=""):
    return pytest.raises(Refused, match=rf"^\[{code}\] .*{words}")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_document_comes_back_with_its_comment(org, mode):
    async with org.agent(mode=mode) as agent:
        listed = [tool.name for tool in (await agent.client.list_tools()).tools]
        result, copy = await agent.process("Supply.DOCX", DOCUMENT, annotations=[NOTE])
    assert listed == ["submit_document", "get_job_status", "get_job_result", "cancel_job"]
    assert comments(copy) == ["House style."]
    assert result["sha256"] == hashlib.sha256(copy).hexdigest()
    assert result["filename"] == "Supply.annotated.docx"
    (annotation,) = result["annotations"]
    assert annotation.items() >= (NOTE | {"block": "b2", "placed": True, "rule": "caller"}).items()


async def test_a_workbook_with_macros_comes_back_as_one_whatever_its_name(org):
    macros = stating("xlsx", "application/vnd.ms-excel.sheet.macroEnabled.main+xml")
    async with org.agent() as agent:
        result, _ = await agent.process("download", macros)
        served = await agent.http.get(result["download_url"])
    assert result["filename"] == "download.annotated.xlsm"
    assert served.headers["Content-Type"] == "application/vnd.ms-excel.sheet.macroEnabled.12"


async def test_the_text_of_a_result_is_its_structured_content(agent):
    result = await agent.client.call_tool(
        "get_job_status", {"job_id": await agent.submit("a.docx", DOCUMENT)}
    )
    assert json.loads(result.content[0].text) == result.structured_content


async def test_base64_may_have_line_breaks_and_a_prefix(agent):
    content = "data:application/octet-stream;base64," + base64.encodebytes(DOCUMENT).decode()
    job = await agent.call("submit_document", filename="a.docx", content_base64=content)
    assert await agent.download((await agent.result(job["job_id"]))["download_url"]) == DOCUMENT


@pytest.mark.parametrize("name", ["Vertrag für 'Müller' [1] $(x).docx", "-a.docx"])
async def test_the_upload_command_starts_the_job_and_the_download_keeps_the_name(agent, tmp_path, name):
    (tmp_path / name).write_bytes(DOCUMENT)
    job = await agent.call("submit_document", filename=name, annotations=[NOTE])
    assert job["status"] == "awaiting_upload"
    with refused("not_ready", "upload command"):
        await agent.call("get_job_result", job_id=job["job_id"])
    (upload,) = job["uploads"]
    subprocess.run(upload["command"], shell=True, cwd=tmp_path, check=True, capture_output=True)
    response = await agent.http.get((await agent.result(job["job_id"]))["download_url"])
    assert comments(response.content) == ["House style."]
    disposition = response.headers["content-disposition"]
    assert disposition.startswith("attachment;")
    assert unquote(disposition.rpartition("UTF-8''")[2]) == name.replace(".docx", ".annotated.docx")
    assert (await agent.http.put(upload["url"], content=DOCUMENT)).status_code == 404


async def test_a_job_starts_with_its_last_upload(agent):
    job = await agent.call(
        "submit_document", filename="a.docx", supporting_documents=[{"filename": "guide.md"}]
    )
    first, second = (upload["url"] for upload in job["uploads"])
    assert (await agent.http.put(second, content=b"# Guide")).json()["status"] == "awaiting_upload"
    assert (await agent.http.put(second, content=b"again")).status_code == 404
    assert (await agent.http.put(first[:-4] + "0000", content=DOCUMENT)).status_code == 404
    assert (await agent.http.put(first, content=DOCUMENT)).json()["status"] == "queued"
    assert (await agent.ended(job["job_id"]))["status"] == "succeeded"


async def test_an_upload_with_the_wrong_checksum_can_be_sent_again(agent):
    job = await agent.call("submit_document", filename="a.docx", sha256=hashlib.sha256(DOCUMENT).hexdigest())
    url = job["uploads"][0]["url"]
    assert (await agent.http.put(url, content=DOCUMENT[:-1])).json()["error"]["code"] == "invalid_arguments"
    assert (await agent.http.put(url, content=DOCUMENT)).status_code == 200


async def test_links_are_new_each_time_and_expire(org, agent):
    job_id = await agent.submit("a.docx", DOCUMENT)
    first, second = [(await agent.result(job_id))["download_url"] for _ in range(2)]
    assert first != second
    assert (await agent.http.get(first.replace("a.annotated", "b.annotated"))).status_code == 403
    await org.set(link_ttl=1)
    brief = (await agent.result(job_id))["download_url"]
    waiting = await agent.call("submit_document", filename="a.docx")
    assert (await agent.status(waiting["job_id"], 20))["error"]["code"] == "upload_expired"
    await anyio.sleep(1.5)
    assert (await agent.http.get(brief)).status_code in {400, 403}
    assert await agent.download(first) == DOCUMENT


async def test_an_agent_reads_the_text_then_comments_on_the_same_document(agent):
    paragraphs = [f"Paragraph {n} says “café” 日本語." for n in range(2500)]
    job_id = await agent.submit("long.docx", word(*paragraphs))
    pages = [await agent.result(job_id, view="text")]
    while "next_cursor" in pages[-1]:
        pages.append(await agent.result(job_id, view="text", cursor=pages[-1]["next_cursor"]))
    text = "".join(page["text"] for page in pages)
    assert len(pages) > 2
    assert text.encode() == await agent.download(pages[0]["text_url"])
    assert "[b1201] Paragraph 1200 says" in text
    note = {"quote": '"café"', "comment": "Here.", "block": "b1201"}
    again = await agent.call("submit_document", source_job_id=job_id, annotations=[note])
    result = await agent.result(again["job_id"])
    assert (result["filename"], result["annotations"][0]["block"]) == ("long.annotated.docx", "b1201")


async def test_many_annotations_come_in_pages(agent):
    notes = [{"quote": f"item {n}.", "comment": f"Comment {n} " * 20} for n in range(400)]
    job_id = await agent.submit("a.docx", word(*(note["quote"] for note in notes)), annotations=notes)
    pages = [await agent.result(job_id)]
    while "next_cursor" in pages[-1]:
        pages.append(await agent.result(job_id, cursor=pages[-1]["next_cursor"]))
    assert [a["comment"] for page in pages for a in page["annotations"]] == [
        note["comment"] for note in notes
    ]
    assert max(len(json.dumps(page)) for page in pages) < 32_000
    with refused("invalid_arguments", "cursor"):
        await agent.result(job_id, view="text", cursor=pages[0]["next_cursor"])


async def test_a_quote_that_is_not_there_is_reported_and_still_written(agent):
    result, copy = await agent.process(
        "a.docx", DOCUMENT, annotations=[{"quote": "nowhere", "comment": "Lost?"}]
    )
    assert result["annotations"][0]["placed"] is False
    assert "not in the document" in result["warnings"][0]
    assert "Lost?" in comments(copy)[0]


async def test_a_repeat_with_the_same_idempotency_key_is_the_first_job_and_free(org, agent):
    await org.set(credits=2)
    ids = set()

    async def submit():
        ids.add(await agent.submit("a.docx", DOCUMENT, idempotency_key="once"))

    async with anyio.create_task_group() as group:
        for _ in range(6):
            group.start_soon(submit)
    first, again = [
        await agent.call("submit_document", filename="a.docx", idempotency_key="up") for _ in range(2)
    ]
    assert len(ids) == 1
    assert first == again
    assert (await org.show())["credits"] == 0


async def test_a_url_is_fetched_and_kept_for_the_next_job(agent):
    headers = {"Content-Disposition": "attachment; filename=\"e.docx\"; filename*=UTF-8''%C3%A9.docx"}
    with Web({"/start": (302, {"Location": "/file"}, b""), "/file": (200, headers, DOCUMENT)}) as web:
        job = await agent.call("submit_document", url=f"{web.url}/start", annotations=[NOTE])
        assert (await agent.result(job["job_id"]))["filename"] == "é.annotated.docx"
        dead = await agent.call("submit_document", url=f"{web.url}/gone")
        assert (await agent.ended(dead["job_id"]))["error"]["code"] == "fetch_failed"
    again = await agent.call("submit_document", source_job_id=job["job_id"])
    assert await agent.download((await agent.result(again["job_id"]))["download_url"]) == DOCUMENT


ENCODED = base64.b64encode(DOCUMENT).decode()


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ({}, "invalid_arguments", "give filename"),
        ({"filename": "a.docx", "content_base64": ENCODED[:1001]}, "invalid_arguments", "cut short"),
        (
            {"filename": "a.docx", "content_base64": ENCODED[:999] + "…"},
            "invalid_arguments",
            "not valid base64",
        ),
        ({"filename": "a.docx", "content_base64": ""}, "invalid_arguments", "empty"),
        (
            {"filename": "a.docx", "content_base64": ENCODED, "sha256": "0" * 64},
            "invalid_arguments",
            "sha256",
        ),
        ({"filename": "a", "content_base64": ENCODED, "source_job_id": "x"}, "invalid_arguments", "one way"),
        (
            {"filename": "a.docx", "annotations": [{"quote": "x"}]},
            "invalid_arguments",
            "give a comment, a replacement or both",
        ),
        ({"path": "/a.docx"}, "invalid_arguments", "path: is not a known field"),
        (
            {"filename": "a.docx", "content_base64": "cGxhaW4gdGV4dA=="},
            "unsupported_format",
            "no known format",
        ),
        ({"filename": "a.doc", "content_base64": "0M8R4KGxGuE="}, "unsupported_format", "old Office format"),
        ({"url": "file:///a.docx"}, "url_refused", "http"),
        ({"source_job_id": "job_0"}, "not_found", "no such job"),
    ],
)
async def test_bad_input_is_refused_free_with_its_cause(org, agent, arguments, code, words):
    with refused(code, words):
        await agent.call("submit_document", **arguments)
    assert (await org.show())["usage"]["calls"] == 0


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (DOCUMENT[:3000], "unreadable"),
        (b"%PDF-1.7\nnothing more", "unreadable"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password_protected"),
    ],
    ids=["cut short", "damaged", "locked"],
)
async def test_a_file_that_cannot_be_read_fails_its_job_alone(agent, data, code):
    job_id = await agent.submit("a.docx", data)
    assert (await agent.ended(job_id))["error"]["code"] == code
    with refused("not_ready", code):
        await agent.call("get_job_result", job_id=job_id)
    assert (await agent.call("cancel_job", job_id=job_id))["status"] == "failed"
    assert (await agent.process("a.docx", DOCUMENT))[1] == DOCUMENT


async def test_a_pipeline_of_ones_own(org):
    match = {"pattern": "best endeavours", "comment": "House style.", "replacement": "reasonable endeavours"}
    await org.apply(id="house", author="Legal", json_annotations=False, steps=[{"match": match}])
    async with org.agent("house") as agent:
        result, copy = await agent.process("a.docx", DOCUMENT)
    assert "annotations" not in result
    assert comments(copy) == ["House style."]
