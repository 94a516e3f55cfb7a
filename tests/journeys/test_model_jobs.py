"""Jobs with model steps, through the server, against a scripted provider."""

import base64
import io
import threading

import anyio
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.pipelines.formats.pdf.build import printed
from tests.support.deployment import Deployment, Refused, eventually
from tests.support.old_files import WORDS, old_file
from tests.support.samples import comments, pictured, word
from tests.support.stand_ins.model import KEY, Reply, StandIn, extracted, finding, findings
from tests.support.stand_ins.web import Web

FOUND = findings(finding("best endeavours", "Too onerous."))


@pytest.fixture(scope="module")
def provider():
    with StandIn(FOUND) as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def deployment(provider):
    settings = {
        name.removeprefix("APOSTIL_").lower(): value for name, value in provider.environment().items()
    }
    with Deployment(**settings, fetch_allow="127.0.0.1/32", price_input=3, price_output=15) as started:
        started.serve("--workers", "1")
        yield started
        assert KEY not in started.log


@pytest.fixture
async def org(deployment, provider):
    provider.scripts, provider.requests = [FOUND], []
    async with deployment.organisation() as organisation:
        yield organisation


async def test_instructions_and_supporting_documents_reach_the_model_by_every_route(org, provider):
    with Web({"/earlier.docx": (200, {}, word("The earlier version said otter."))}) as web:
        supporting = [
            {"filename": "style.md", "content_base64": base64.b64encode(b"Prefer the word heron.").decode()},
            {"url": f"{web.url}/earlier.docx"},
            {"filename": "playbook.txt"},
        ]
        async with org.agent("proofread") as agent:
            job = await agent.call(
                "submit_document",
                filename="a.docx",
                content_base64=base64.b64encode(word()).decode(),
                instructions="Act for the badger.",
                supporting_documents=supporting,
            )
            await agent.http.put(job["uploads"][0]["url"], content=b"Never accept a lynx.")
            copy = await agent.download((await agent.result(job["job_id"]))["download_url"])
    assert "Too onerous." in comments(copy)
    assert all(animal in str(provider.requests[0].body) for animal in ("otter", "heron", "badger", "lynx"))
    recorded, usage = await org.store.jobs.get(job["job_id"]), (await org.show())["usage"]
    assert (recorded.input_tokens, recorded.output_tokens) == (100, 10)
    assert usage["cost"] == (100 * 3 + 10 * 15) / 1e6


async def test_a_supporting_document_may_be_in_an_old_format(org, provider):
    playbook = {"filename": "playbook", "content_base64": base64.b64encode(old_file("doc")).decode()}
    async with org.agent("proofread") as agent:
        result, _ = await agent.process("a.docx", word("Other words."), supporting_documents=[playbook])
    assert WORDS in str(provider.requests[0].body)
    assert any("Supporting document playbook: LibreOffice converted" in one for one in result["warnings"])


@pytest.mark.parametrize("kind", ["xls", "tiff"])
async def test_the_image_of_an_extraction_is_of_its_document(org, provider, kind):
    scan = io.BytesIO()
    printed("Total 12").save(scan, "TIFF", save_all=True, append_images=[printed("Paid", size=(300, 200))])
    provider.scripts = [extracted({})]
    await org.apply(id="totals", kind="extraction", schema={"type": "object"})
    async with org.agent("totals") as agent:
        await agent.result(
            job_id := await agent.submit("a", old_file(kind) if kind == "xls" else scan.getvalue())
        )
        shown, picture = await pictured(agent, job_id, "b1" if kind == "xls" else "page 2")
    if kind == "xls":
        assert shown["location"].startswith("Costs!A1:")
    else:
        assert (shown["pages"], picture.size) == (2, (300, 200))


async def test_fifty_jobs_wait_on_the_model_together_and_hold_no_parser(org, provider):
    answer, document = threading.Event(), word()
    provider.scripts = [Reply(FOUND, until=answer)]
    async with org.agent("proofread") as agent, org.agent("comment") as other:
        waiting = [await agent.submit("a.docx", document) for _ in range(50)]
        await anyio.to_thread.run_sync(provider.wait_for, 50)
        assert (await other.process("a.docx", document))[1] == document
        status = await agent.status(waiting[0])
        assert (status["status"], 0 < status["progress"] < 1) == ("running", True)
        answer.set()
        assert {(await agent.ended(job_id))["status"] for job_id in waiting} == {"succeeded"}


async def test_cancel_stops_the_call_in_flight(org, provider):
    provider.scripts = [Reply(FOUND, until=threading.Event())]
    async with org.agent("proofread") as agent:
        job_id = await agent.submit("a.docx", word())
        await anyio.to_thread.run_sync(provider.wait_for, 1)
        assert (await agent.call("cancel_job", job_id=job_id))["status"] == "cancelled"
    assert eventually(provider.requests[0].dropped.is_set)


async def test_a_photographed_receipt_gives_json_with_its_evidence_and_no_link(org, provider):
    picture, buffer = Image.new("RGB", (700, 200), "white"), io.BytesIO()
    ImageDraw.Draw(picture).text((40, 70), "Total due 1,234.50", "black", ImageFont.load_default(48))
    picture.save(buffer, "JPEG")
    provider.scripts = [extracted({"total": "1234.50"}, {"/total": "1,234.50"})]
    schema = {"type": "object", "properties": {"total": {"type": "string"}}}
    await org.apply(id="receipt", kind="extraction", schema=schema)
    async with org.agent("receipt") as agent, org.agent("comment") as commenting:
        result = await agent.result(await agent.submit("receipt.jpg", buffer.getvalue()))
        with pytest.raises(Refused, match=r"^\[unsupported_format\] .*picture"):
            await commenting.submit("receipt.jpg", buffer.getvalue())
    assert set(result) == {"extraction", "valid", "errors", "sources", "warnings"}
    assert (result["extraction"], result["valid"]) == ({"total": "1234.50"}, True)
    assert "1,234.50" in result["sources"]["/total"]["quote"]


async def test_findings_are_omitted_without_asking_the_model_again(org, provider):
    provider.scripts = [findings(finding("best endeavours", "Too onerous."), finding("Supplier", "Who?"))]
    async with org.agent("proofread") as agent:
        job_id = await agent.submit("a.docx", word())
        found, asked = (await agent.result(job_id))["annotations"], len(provider.requests)
        assert len(found) == 2
        for omit, left in ([found[0]["id"]], found[1:]), (["all"], []), ([found[1]["id"]], found[:1]):
            job = await agent.call("submit_document", source_job_id=job_id, omit=omit, wait_seconds=45)
            job_id = job["job_id"]
            assert job["result"]["annotations"] == left
        assert len(provider.requests) == asked
        await agent.call("submit_document", source_job_id=job_id, wait_seconds=45)
        assert len(provider.requests) > asked
