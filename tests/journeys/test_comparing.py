"""`compare_with`, the differences view and `apostil compare`, as callers use them."""

import base64

import pytest

from apostil.pipelines import read
from tests.pipelines.formats.docx import build
from tests.pipelines.formats.pdf.build import Sheet, pdf, show
from tests.support.deployment import Refused
from tests.support.stand_ins.web import Web

OLD = build.word(build.p("The Buyer pays within 30 days.") + build.p("We will not charge for support."))
NEW = build.word(
    build.p("The Buyer pays within ", build.deleted("30"), build.inserted("60"), " days.")
    + build.p("We may charge for support.")
)
EXPECTED = [("replaced", "30", "60", "b1", True), ("replaced", "will not", "may", "b2", False)]


def inline(data, filename="old.docx"):
    return {"filename": filename, "content_base64": base64.b64encode(data).decode()}


async def differences(agent, job, **arguments):
    listed = (await agent.result(job, view="differences", **arguments))["differences"]
    return [(one["kind"], one["old"], one["new"], one["block"], one["tracked"]) for one in listed]


async def test_the_earlier_version_comes_in_any_way(agent):
    first = await agent.submit("old.docx", OLD)
    with Web({"/old.docx": (200, {}, OLD)}) as web:
        for earlier in (inline(OLD), {"job_id": first}, {"url": f"{web.url}/old.docx"}):
            assert (
                await differences(agent, await agent.submit("new.docx", NEW, compare_with=earlier))
                == EXPECTED
            )
    job = await agent.call("submit_document", filename="new.docx", compare_with={"filename": "old.docx"})
    assert [upload["filename"] for upload in job["uploads"]] == ["new.docx", "old.docx"]
    for upload, data in zip(job["uploads"], (NEW, OLD), strict=True):
        await agent.http.put(upload["url"], content=data)
    assert await differences(agent, job["job_id"], at="b2") == EXPECTED[1:]
    result = await agent.result(job["job_id"])
    assert result["filename"] == "new.compared.docx"
    assert result["summary"].startswith(
        "1 difference in content is not tracked in the newer file: paragraph 2: “will not” → “may”."
    )


async def test_a_change_of_ours_that_was_quietly_undone_is_named(agent):
    ours = {"quote": "30 days", "replacement": "14 days"}
    sent = await agent.submit("sent.docx", OLD, annotations=[ours], author="Legal")
    await agent.ended(sent)
    job = await agent.submit("returned.docx", OLD, compare_with={"job_id": sent, "from_copy": True})
    (found,) = (await agent.result(job, view="differences"))["differences"]
    assert (found["old"], found["new"], found["tracked"]) == ("14", "30", False)
    assert found["note"] == "It undoes a pending change by Legal."


async def test_the_callers_annotations_are_written_and_the_pipelines_only_listed(org):
    signed = pdf(Sheet(show("The Buyer pays within 30 days.\nWe will not charge for the the support.")))
    note = {"quote": "support", "comment": "Define it."}
    async with org.agent("review") as agent:
        result, copy = await agent.process("signed.pdf", signed, compare_with=inline(OLD), annotations=[note])
    assert [one["outcome"] for one in result["annotations"]] == ["commented", "refused"]
    assert sorted(comment.text for comment in read(copy).comments)[0] == "Define it."
    assert [comment.text.split(":")[0] for comment in read(copy).comments if "“" in comment.text] == [
        "Inserted"
    ]


async def test_many_differences_come_in_pages(agent):
    old, new = (
        build.word("".join(build.p(f"Item {n} costs {n + more} euros.") for n in range(600)))
        for more in (0, 7)
    )
    job = await agent.submit("new.docx", new, compare_with=inline(old))
    pages = [await agent.result(job, view="differences")]
    while cursor := pages[-1].get("next_cursor"):
        pages.append(await agent.result(job, view="differences", cursor=cursor))
    assert len(pages) > 1
    assert [one["old"] for page in pages for one in page["differences"]] == [str(n) for n in range(600)]


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        ({"compare_with": {}}, r"\[invalid_arguments\] .*give one of job_id, url, and filename"),
        (
            {"compare_with": {"job_id": "a", "url": "https://example.com"}},
            r"\[invalid_arguments\] .*give one",
        ),
        ({"compare_with": {"filename": "a", "from_copy": True}}, r"\[invalid_arguments\] .*needs job_id"),
        ({"compare_with": {"path": "/old.docx"}}, r"\[invalid_arguments\] .*compare_with.path"),
        ({"compare_with": {"job_id": "job_none"}}, r"\[not_found\]"),
        ({"compare_with": inline(b"\0\1\2 no document")}, r"\[unsupported_format\] compare_with: "),
        (
            {"compare_with": inline(OLD), "clean": {}},
            r"\[invalid_arguments\] .*compare_with or clean, not both",
        ),
    ],
)
async def test_a_wrong_earlier_version_is_refused_at_once(agent, arguments, refusal):
    with pytest.raises(Refused, match=refusal):
        await agent.submit("new.docx", NEW, **arguments)


async def test_a_failure_says_which_file_it_is_about(agent):
    status = await agent.ended(await agent.submit("new.docx", NEW, compare_with=inline(OLD[:-200])))
    assert status["error"]["code"] == "unreadable"
    assert status["error"]["message"].startswith("The earlier version, old.docx, cannot be compared.")
    with pytest.raises(Refused, match=r"\[invalid_arguments\] .*compared nothing"):
        await agent.result(await agent.submit("new.docx", NEW), view="differences")


def test_the_command_lists_the_differences_and_writes_the_copy(server, tmp_path):
    (old := tmp_path / "old.docx").write_bytes(OLD)
    (new := tmp_path / "new.docx").write_bytes(NEW)
    (result,) = server.cli("compare", old, new, "-o", tmp_path / "out")
    assert [(one["old"], one["tracked"]) for one in result["differences"]] == [
        ("30", True),
        ("will not", False),
    ]
    assert result["output_path"] == str(tmp_path / "out" / "new.compared.docx")
    assert "Not tracked." in server.run("compare", old, new).stdout
