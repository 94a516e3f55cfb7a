"""Many documents as one job."""

import hashlib
import io
import json
import subprocess
import zipfile
from pathlib import Path
from unittest.mock import ANY

import openpyxl
import pytest

from tests.app.doors.gateway.doors import stdio
from tests.pipelines.formats.docx import build
from tests.support.deployment import Deployment, Refused
from tests.support.rpc_client import inline
from tests.support.samples import SMALL, comments
from tests.support.stand_ins.web import Web

NOTE = [{"quote": "best endeavours", "comment": "Why?"}]


def word(*paragraphs):
    return build.word("".join(map(build.p, paragraphs)))


async def batch(agent, documents, **arguments):
    return await agent.call("submit_document", documents=documents, wait_seconds=45, **arguments)


async def sheets(agent, result):
    book = openpyxl.load_workbook(io.BytesIO(await agent.download(result["table_url"])))
    rows = {sheet.title: list(sheet.values) for sheet in book}
    return {
        name: [dict(zip(titles, row, strict=True)) for row in rest] for name, (titles, *rest) in rows.items()
    }


async def copies(agent, result):
    data = await agent.download(result["download_url"])
    assert hashlib.sha256(data).hexdigest() == result["sha256"]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def shell(command, folder):
    return subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env={"HOME": str(folder), "PATH": "/usr/bin:/bin"},
        capture_output=True,
        text=True,
    )


async def test_documents_come_every_way_and_each_bad_one_fails_alone_and_costs_nothing(org, agent):
    earlier = await agent.submit("earlier.docx", SMALL)
    await org.set(credits=20)
    with Web({"/web.docx": (200, {}, SMALL)}) as web:
        good = [
            inline("a.docx", SMALL),
            inline("A.docx", SMALL),
            {"url": f"{web.url}/web.docx"},
            {"source_job_id": earlier},
        ]
        bad = [
            inline("cut.docx", SMALL[:200]),
            inline("notes.txt", b"Plain text."),
            {"filename": "short.docx", "content_base64": "UEsDB"},
            inline("other.docx", SMALL) | {"sha256": "0" * 64},
            {"url": f"{web.url}/gone.docx"},
            {"url": "ftp://127.0.0.1/a.docx"},
        ]
        job = await batch(agent, good + bad, annotations=NOTE, idempotency_key="k")
        assert (await batch(agent, good + bad, annotations=NOTE, idempotency_key="k"))["job_id"] == job[
            "job_id"
        ]
    result = job["result"]
    assert result["summary"] == "10 documents: 4 succeeded, 6 failed. 4 findings in 4 documents."
    codes = [one.get("error", {}).get("code") for one in result["documents"]]
    assert codes == [None] * 4 + ["unreadable"] * 4 + ["fetch_failed", "url_refused"]
    assert {name: comments(copy) for name, copy in (await copies(agent, result)).items()} == {
        f"{name}.docx": ["Why?"]
        for name in ("a.annotated", "A.annotated-2", "web.annotated", "earlier.annotated")
    }
    table = await sheets(agent, result)
    assert [(row["File"], row["Quote"], row["Comment"]) for row in table["Findings"]] == [
        (name, "best endeavours", "Why?") for name in ("a.docx", "A.docx", "web.docx", "earlier.docx")
    ]
    assert [row["Status"] for row in table["Documents"]] == [one["status"] for one in result["documents"]]
    assert (await agent.result(result["documents"][1]["job_id"]))["filename"] == "A.annotated.docx"
    assert (await org.show())["credits"] == 16
    assert [one.id for one in await org.store.history.newest(org.name, {}, None, 50)] == [
        job["job_id"],
        earlier,
    ]


async def test_a_batch_of_only_bad_files_succeeds_with_no_zip(agent):
    result = (await batch(agent, [inline("a.txt", b"Words.")]))["result"]
    assert (result["summary"], "download_url" in result) == ("1 document: 1 failed.", False)
    assert (await sheets(agent, result))["Findings"] == []


@pytest.mark.parametrize(
    ("limit", "code"), [("credits", "credits_exhausted"), ("jobs_per_day", "quota_exceeded")]
)
async def test_a_batch_is_charged_whole_or_not_at_all(org, agent, limit, code):
    await org.set(**{limit: 2})
    with pytest.raises(Refused, match=rf"^\[{code}\]"):
        await batch(agent, [inline("a.docx", SMALL)] * 3)
    assert (await batch(agent, [inline("a.docx", SMALL)] * 2))["status"] == "succeeded"
    with pytest.raises(Refused, match=rf"^\[{code}\]"):
        await agent.submit("a.docx", SMALL)


async def test_one_command_uploads_all_files_whatever_their_names(agent, tmp_path):
    names = [
        "a.docx",
        "x, {y} [1]/it's a,b {c} [2] #?%41 $HOME é.docx",
        "-",
        "one/same.docx",
        "two/same.docx",
        "b\\c.docx",
    ]
    names += [f"{tmp_path}/full.docx", "~/home.docx"]
    for number, name in enumerate(names):
        (path := tmp_path / name.removeprefix("~/")).parent.mkdir(exist_ok=True)
        path.write_bytes(word(f"Document {number}."))
    job = await batch(agent, [{"filename": name} for name in names])
    assert (job["status"], [upload["filename"] for upload in job["uploads"]]) == ("awaiting_upload", names)
    assert job["uploads"][0].keys() == {"filename", "url", "command", "page_url"}
    done = shell(job["upload_command"], tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    for number, one in enumerate((await agent.result(job["job_id"]))["documents"]):
        assert f"Document {number}." in (await agent.result(one["job_id"], view="text"))["text"]


async def test_documents_run_as_they_arrive_and_the_status_names_those_still_awaited(org, agent):
    await org.set(credits=5)
    job = await batch(agent, [{"filename": "a.docx"}, {"filename": "b.docx"}])
    address = job["upload_command"].split()[-1]
    assert (await agent.http.put(f"{address[:-2]}x/a.docx", content=SMALL)).status_code == 404
    assert (await agent.http.put(f"{address}c.docx", content=SMALL)).status_code == 404
    first = (await agent.http.put(job["uploads"][0]["url"], content=SMALL)).json()["job_id"]
    assert (await agent.ended(first))["status"] == "succeeded"
    assert (await agent.http.put(f"{address}a.docx", content=SMALL)).status_code == 404
    status = await agent.status(job["job_id"])
    assert (status["status"], status["uploads"]) == ("awaiting_upload", job["uploads"][1:])
    await org.store.redis.zadd("apostil:uploads", {job["uploads"][1]["url"].split("/")[-2]: 0})
    result = await agent.call("get_job_result", job_id=job["job_id"], wait_seconds=45)
    assert [one.get("error", {}).get("code") for one in result["documents"]] == [None, "upload_expired"]
    assert (await org.show())["credits"] == 4


async def test_the_largest_batch_is_answered_within_a_result_and_cancelled_as_one(org, agent):
    await org.set(credits=500)
    names = [f"/home/me/contracts/Supplier agreement {number}.docx" for number in range(500)]
    job = await batch(agent, [{"filename": name} for name in names])
    assert len(json.dumps(job, separators=(",", ":"))) <= 30_000
    assert all(Path(name).name in job["upload_command"] for name in names)
    assert (job["files_awaited"], "get_job_status gives the rest" in job["note"]) == (500, True)
    assert (await agent.call("cancel_job", job_id=job["job_id"]))["status"] == "cancelled"
    assert (await org.show())["credits"] == 500
    assert (await agent.http.put(job["uploads"][0]["url"], content=SMALL)).status_code == 404
    with pytest.raises(Refused, match=r"^\[invalid_arguments\] documents"):
        await batch(agent, [{"filename": "a.docx"}] * 501)


async def test_a_long_list_of_documents_comes_in_pages(agent):
    job = await batch(agent, [inline(f"{number}.txt", b"Words.") for number in range(200)])
    pages = [job["result"]]
    while cursor := pages[-1].get("next_cursor"):
        pages.append(await agent.result(job["job_id"], cursor=cursor))
    assert len(pages) > 1
    assert [one["filename"] for page in pages for one in page["documents"]] == [
        f"{n}.txt" for n in range(200)
    ]


@pytest.mark.parametrize("way", ["inline", "url", "upload"])
async def test_an_earlier_version_is_shared_by_all_and_fetched_once(agent, way):
    old, documents = (
        word("Pay in 30 days."),
        [inline(f"{n}.docx", word(f"Pay in {n} days.")) for n in (45, 60)],
    )
    with Web({"/old.docx": (200, {}, old)}) as web:
        ways = {
            "inline": inline("old.docx", old),
            "url": {"url": f"{web.url}/old.docx"},
            "upload": {"filename": "old.docx"},
        }
        job = await batch(agent, documents, compare_with=ways[way])
        for upload in job.get("uploads", ()):
            await agent.http.put(upload["url"], content=old)
        result = await agent.result(job["job_id"])
        assert len(web.requests) == (way == "url")
    rows = (await sheets(agent, result))["Differences"]
    assert [(row["File"], row["Old"], row["New"]) for row in rows] == [
        ("45.docx", "30", "45"),
        ("60.docx", "30", "60"),
    ]
    assert list(await copies(agent, result)) == ["45.compared.docx", "60.compared.docx"]


async def test_a_batch_whose_shared_file_never_comes_fails_and_costs_nothing(org, agent):
    await org.set(credits=5)
    with Web({}) as web:
        job = await batch(agent, [inline("a.docx", SMALL)] * 2, compare_with={"url": f"{web.url}/gone.docx"})
    assert (job["status"], job["error"]["code"], (await org.show())["credits"]) == (
        "failed",
        "fetch_failed",
        5,
    )


async def test_search_gives_each_documents_phrase_before_any_looser_match(agent):
    documents = {
        "a.docx": word("The law is an ass.", "A governing body makes law."),
        "b.docx": word("Governing law: France.", "See governing law above."),
        "bad.docx": SMALL[:200],
        "c.docx": word("The governing law is that of Wales."),
    }
    job_id = (await batch(agent, [inline(*pair) for pair in documents.items()]))["job_id"]
    found = await agent.result(job_id, view="search", query="governing law")
    assert [(hit["filename"], hit["block"]) for hit in found["search"]] == [
        ("b.docx", "b1"), ("c.docx", "b1"), ("b.docx", "b2"), ("a.docx", "b2"), ("a.docx", "b1")
    ]  # fmt: skip
    assert "bad.docx" in found["warnings"][0]
    assert "Wales" in (await agent.result(found["search"][1]["job_id"], view="text", at="b1"))["text"]
    for wrong in ({"view": "text"}, {"view": "image"}, {"view": "search", "query": "law", "at": "b1"}):
        with pytest.raises(Refused, match=r"^\[invalid_arguments\] view: a batch"):
            await agent.result(job_id, **wrong)
    with pytest.raises(Refused, match=r"^\[invalid_arguments\].*is a batch"):
        await agent.call("submit_document", source_job_id=job_id, from_copy=True)


async def test_search_comes_in_pages(agent):
    job_id = (await batch(agent, [inline(f"{n}.docx", word(*["An otter."] * 25)) for n in range(2)]))[
        "job_id"
    ]
    first = await agent.result(job_id, view="search", query="otter")
    last = await agent.result(job_id, view="search", query="otter", cursor=first["next_cursor"])
    assert len({(hit["job_id"], hit["block"]) for hit in first["search"] + last["search"]}) == 50
    assert "next_cursor" not in last


async def test_extractions_get_a_row_each_and_each_value_its_evidence(org):
    schema = {"type": "object", "properties": {"number": {"type": "string"}, "total": {"type": "number"}}}
    await org.apply(
        id="bills",
        kind="extraction",
        schema=schema,
        patterns={"number": r"No\. (\S+)", "total": r"Total (\S+)"},
    )
    async with org.agent("bills") as agent:
        documents = [
            inline("a.docx", word("No. 00123", "Total 1,200.50")),
            inline("b.docx", word("No. =1+1")),
        ]
        result = (await batch(agent, documents))["result"]
        table = await sheets(agent, result)
    assert ("download_url" in result, result["documents"][0]["summary"]) == (
        False,
        "2 values, 2 with a source. Valid.",
    )
    assert table["Extractions"] == [
        {"File": "a.docx", "Valid": True, "Warning count": 0, "number": "00123", "total": 1200.5},
        {"File": "b.docx", "Valid": True, "Warning count": ANY, "number": "=1+1", "total": None},
    ]
    assert [(row["Field"], row["Value"], row["Location"]) for row in table["Evidence"]][:2] == [
        ("/number", "00123", "paragraph 1"),
        ("/total", 1200.5, "paragraph 2"),
    ]
    assert "1,200.50" in table["Evidence"][1]["Quote"]


async def test_over_stdio_a_folder_is_a_batch_whose_copies_are_not_taken_again(tmp_path):
    for name in ("a.docx", "sub/b.DOCX", "~$a.docx", ".hidden/c.docx", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(SMALL)
    with Deployment() as deployment:
        async with stdio(deployment, "comment") as agent:
            for _ in range(2):
                result = (await batch(agent, [{"path": str(tmp_path)}, {"path": f"{tmp_path}/gone.docx"}]))[
                    "result"
                ]
                saved = [one.get("output_path") for one in result["documents"]]
                assert saved == [f"{tmp_path}/a.annotated.docx", f"{tmp_path}/sub/b.annotated.docx", None]
            assert Path(result["table_path"]).parent == tmp_path
            assert openpyxl.load_workbook(result["table_path"]).sheetnames == ["Findings", "Documents"]
            with pytest.raises(Refused, match=r"^\[invalid_arguments\] path: .* is a folder"):
                await agent.call("submit_document", path=str(tmp_path))
            (empty := tmp_path / "empty").mkdir()
            with pytest.raises(Refused, match=r"^\[invalid_arguments\] documents: there is no document"):
                await batch(agent, [{"path": str(empty)}])
