"""One call for a job, findings that are omitted, and a caller in a model's place."""

import base64
import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.app.errors import Refusal
from apostil.app.operations.jobs import intake
from tests.app.doors.gateway.doors import through
from tests.support.deployment import Refused, connect
from tests.support.rpc_client import inline
from tests.support.samples import comments, heavy_docx, word
from tests.support.stand_ins.web import Web

RULES = [
    {"match": {"pattern": "best endeavours", "comment": "House style.", "name": "style"}},
    {"check": "all"},
]
CONTRACT = word("Use best endeavours.", "The the price is fixed.", "Pay with best endeavours.")
INVOICE = word("Invoice number: 2024-117", "Seller: Heron Ltd", "Total due: 1,200.50 EUR")


async def submit(agent, data=None, **arguments):
    document = inline("a.docx", data) if data else {}
    return await agent.call("submit_document", wait_seconds=45, **document, **arguments)


async def test_a_job_that_ends_in_time_is_one_call(agent):
    job = await submit(agent, word(), annotations=[{"quote": "best endeavours", "comment": "Why?"}])
    assert (job["status"], job["result"]["annotations"][0]["id"]) == ("succeeded", "a1")
    assert comments(await agent.download(job["result"]["download_url"])) == ["Why?"]
    assert job["result"].keys() == (await agent.result(job["job_id"])).keys()


async def test_a_job_that_fails_in_time_says_why(agent):
    job = await submit(agent, word()[:200])
    assert (job["status"], job["error"]["code"], "result" in job) == ("failed", "unreadable", False)


async def test_an_upload_is_two_calls_and_is_not_waited_for(agent):
    job = await submit(agent, filename="a.docx")
    assert job["status"] == "awaiting_upload"
    with pytest.raises(Refused, match=r"^\[not_ready\].*upload"):
        await agent.call("get_job_result", job_id=job["job_id"], wait_seconds=0.05)
    await agent.http.put(job["uploads"][0]["url"], content=word())
    assert (await agent.call("get_job_result", job_id=job["job_id"], wait_seconds=45))["download_url"]


async def test_a_repeat_gives_the_first_jobs_result_however_long_it_waits(agent):
    first = await agent.submit("a.docx", CONTRACT, idempotency_key="k")
    again = await submit(agent, CONTRACT, idempotency_key="k")
    assert (again["job_id"], again["result"]["filename"]) == (first, "a.annotated.docx")


async def test_findings_are_omitted_by_id_by_rule_or_all_at_once(org):
    await org.apply(id="house", steps=RULES)
    async with org.agent("house") as agent:
        first = await submit(agent, CONTRACT)
        style, doubled, last = first["result"]["annotations"]

        async def without(*omit):
            result = (await submit(agent, source_job_id=first["job_id"], omit=omit))["result"]
            assert len(comments(await agent.download(result["download_url"]))) == len(result["annotations"])
            return result

        assert (await without(style["id"]))["annotations"] == [doubled, last]
        assert (await without("style"))["annotations"] == [doubled]
        assert (await without(doubled["rule"], last["id"]))["annotations"] == [style]
        assert (await without("all"))["summary"].startswith("Nothing was checked: every step was omitted")
        assert (await without("style", doubled["id"]))["summary"].startswith("No findings but those omitted")
        assert "f00000000" in (await without("f00000000"))["warnings"][0]
        with pytest.raises(Refused, match=r"^\[invalid_arguments\] omit: 'styel'"):
            await without("styel")


async def test_a_pipeline_whose_model_step_is_omitted_needs_no_model(org):
    async with org.agent("proofread") as agent:
        with pytest.raises(Refused, match=r"^\[model_not_configured\]"):
            await submit(agent, word())
        assert (await submit(agent, word(), omit=["all"]))["status"] == "succeeded"


async def test_another_pipelines_job_is_said_to_be_that(server, org):
    key = (await org.key("comment", "review"))["key"]
    async with (
        connect(server.endpoint("comment"), key) as one,
        connect(server.endpoint("review"), key) as other,
    ):
        job_id = await one.submit("a.docx", word())
        with pytest.raises(Refused, match=r"^\[not_found\] That job belongs to the pipeline comment"):
            await submit(other, source_job_id=job_id)
    async with org.agent("review") as stranger:
        with pytest.raises(Refused, match=r"^\[not_found\] There is no such job"):
            await submit(stranger, source_job_id=job_id)


async def test_a_caller_extracts_from_the_text_of_a_job_that_lacked_a_model(org):
    await org.set(credits=5)
    async with org.agent("invoice") as agent:
        job = await submit(agent, INVOICE)
        assert (job["status"], job["error"]["code"]) == ("failed", "model_not_configured")
        read = await agent.call("get_job_result", job_id=job["job_id"], view="text")
        assert "Heron Ltd" in read["text"]
        data = dict.fromkeys(read["schema"]["required"]) | {"invoice_number": "2024-117", "lines": []}
        data |= {"seller": "Otter Ltd", "buyer": "Heron", "grand_total": "1200.50", "date": "soon"}
        quotes = {
            "/grand_total": "Total due: 1,200.50",
            "/seller": "Seller: Otter Ltd",
            "/buyer": {"quote": "Ltd"},
        }
        result = (await submit(agent, source_job_id=job["job_id"], extraction=data, sources=quotes))["result"]
    assert result["sources"].keys() == {"/invoice_number", "/grand_total"}
    assert result["sources"]["/grand_total"] == {"quote": "Total due: 1,200.50", "location": "paragraph 3"}
    assert (result["valid"], [error["path"] for error in result["errors"]]) == (False, ["/date"])
    assert all(path in " ".join(result["warnings"]) for path in ("/seller", "/buyer"))
    assert (await org.show())["credits"] == 4


async def test_any_schema_can_be_filled_by_the_caller_and_patterns_still_win(org):
    text = {"type": "string"}
    schema = {"type": "object", "properties": {"number": text, "path": text}}
    await org.apply(id="bare", kind="extraction", schema=schema)
    await org.apply(id="numbered", kind="extraction", schema=schema, patterns={"number": r"number: (\S+)"})
    data = {"number": "117", "path": "Heron Ltd"}
    async with org.agent("bare") as agent:
        job = await submit(agent, INVOICE)
        assert (await agent.call("get_job_result", job_id=job["job_id"], view="text"))["schema"] == schema
        done = await submit(agent, source_job_id=job["job_id"], extraction=data, idempotency_key="k")
        assert done["result"]["extraction"] == data
    async with org.agent("numbered") as agent:
        result = (await submit(agent, INVOICE, extraction=data))["result"]
    assert result["extraction"] == data | {"number": "2024-117"}
    assert "not by you: number" in result["warnings"][0]


@pytest.mark.parametrize(
    ("pipeline", "name", "value"), [("comment", "extraction", {"a": 1}), ("invoice", "omit", ["all"])]
)
async def test_an_argument_for_the_other_kind_is_unlisted_and_refused(org, pipeline, name, value):
    async with org.agent(pipeline) as agent:
        assert name not in (await agent.client.list_tools()).tools[0].input_schema["properties"]
        with pytest.raises(Refused, match=rf"^\[invalid_arguments\] {name}: "):
            await submit(agent, word(), **{name: value})


async def test_a_file_attached_in_chatgpt_is_a_url_and_a_name(agent):
    assert (await agent.client.list_tools()).tools[0].meta == {"openai/fileParams": ["file"]}
    with Web({f"/{n}": (200, {}, word()) for n in range(2)}) as web:
        attached = {"file_id": "file_1", "file_name": "Lease.docx", "unknown": 1}
        first, again = [
            await submit(agent, file=attached | {"download_url": f"{web.url}/{n}"}, idempotency_key="k")
            for n in range(2)
        ]
    assert (first["result"]["filename"], again["job_id"]) == ("Lease.annotated.docx", first["job_id"])


@pytest.mark.parametrize("name", ["mcp", "legacy", "json"])
async def test_a_large_file_with_line_breaks_arrives_whole_through_every_door(server, org, name):
    data = heavy_docx(2)
    file = {"filename": "a.docx", "content_base64": base64.encodebytes(data).decode()}
    async with through(name, server, (await org.key("comment"))["key"]) as door:
        job = await door.call("comment.submit_document", sha256=hashlib.sha256(data).hexdigest(), **file)
    assert job["status"] == "queued"


@given(st.text("QUJD=\n ", max_size=30), st.integers(1, 12))
def test_base64_is_decoded_in_pieces_as_it_would_be_whole(text, size):
    def decoded(at_once):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(intake, "_DECODED_AT_ONCE", at_once)
            try:
                return intake.content_of(intake.GivenFile("", content_base64=text))
            except Refusal:
                return None

    assert decoded(size) == decoded(100)
