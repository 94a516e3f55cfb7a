"""`apostil stdio`."""

import base64
import json
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.app.doors.gateway.doors import refusal, stdio
from tests.pipelines.formats.pdf.build import rich_pdf
from tests.support import samples
from tests.support.deployment import APOSTIL, Deployment

FINDING = [{"quote": "best endeavours", "comment": "House style."}]


@pytest.fixture
def alone():
    """A data folder on which no server runs."""
    with Deployment() as deployment:
        yield deployment


async def test_a_file_goes_in_by_path_and_its_copy_lands_beside_it(alone, tmp_path):
    (original := tmp_path / "Supply agreement.docx").write_bytes(samples.word())
    async with stdio(alone) as agent:
        job = await agent.call("comment_submit_document", path=str(original), annotations=FINDING)
        await agent.call("comment_get_job_status", job_id=job["job_id"], wait_seconds=45)
        result = await agent.call("comment_get_job_result", job_id=job["job_id"])
        copy = Path(result["output_path"])
        assert copy == tmp_path / "Supply agreement.annotated.docx"
        assert "House style." in samples.comments(copy.read_bytes())[0]
        assert await agent.download(result["download_url"]) == copy.read_bytes()


async def test_two_files_are_compared_by_path(alone, tmp_path):
    (old := tmp_path / "v1.docx").write_bytes(samples.word("Pay within 30 days."))
    (new := tmp_path / "v2.docx").write_bytes(samples.word("Pay within 60 days."))
    async with stdio(alone, "comment") as agent:
        job = await agent.call("submit_document", path=str(new), compare_with={"path": str(old)})
        result = await agent.result(job["job_id"])
    assert "“30” → “60”" in result["summary"]
    assert Path(result["output_path"]) == tmp_path / "v2.compared.docx"


async def test_a_page_is_shown_with_no_server(alone):
    async with stdio(alone, "comment") as agent:
        job_id = await agent.submit("terms.pdf", rich_pdf())
        await agent.result(job_id)
        result = await agent.client.call_tool("get_job_result", {"job_id": job_id, "view": "image"})
        linked = await agent.download(result.structured_content["image_url"])
        assert base64.b64decode(result.content[0].data) == linked


async def test_one_pipeline_has_its_own_tools_and_working_links(alone):
    async with stdio(alone, "comment", mode="legacy") as agent:
        names = {tool.name for tool in (await agent.client.list_tools()).tools}
        assert names == {"submit_document", "get_job_status", "get_job_result", "cancel_job"}
        job = await agent.call("submit_document", filename="a.docx", annotations=FINDING)
        (await agent.http.put(job["uploads"][0]["url"], content=samples.word())).raise_for_status()
        assert b"best endeavours" in await agent.download((await agent.result(job["job_id"]))["text_url"])
        async with alone.organisation("default") as org:
            await org.apply(id="comment", active=False)
        assert await refusal(agent, "submit_document", filename="a.docx") == "forbidden"


@pytest.mark.parametrize("ending", ["input", "signal"])
def test_it_prints_only_the_protocol_and_leaves_nothing_running(alone, ending):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with psutil.Popen([APOSTIL, "stdio"], env=alone.environment, text=True, **pipes) as process:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["id"] == 1
        assert alone.private_redis()
        children = process.children(recursive=True)
        process.stdin.close() if ending == "input" else process.terminate()
        assert (process.wait(60), process.stdout.read(), process.stderr.read()) == (0, "", "")
    assert not psutil.wait_procs(children, timeout=20)[1]
    assert not alone.private_redis()


@pytest.mark.parametrize("arguments", [["nothing"], ["--org", "nothing"]])
def test_what_does_not_exist_is_an_error_at_the_start(server, arguments):
    done = server.run("stdio", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("apostil: [")
    assert "'nothing'" in done.stderr
