"""The Claude Code plugin: its server starts as it says, and each example of its skill works."""

import io
import json
import re
from importlib.metadata import version
from pathlib import Path

import docx
import yaml

from tests.app.doors.gateway.doors import stdio
from tests.pipelines.formats.pdf.build import Sheet, pdf, show
from tests.support.deployment import Deployment
from tests.support.samples import word

ROOT = Path(__file__).parents[2]
[LISTED] = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
PLUGIN = ROOT / LISTED["source"]
SKILL = (PLUGIN / "skills/documents/SKILL.md").read_text()
CLAUSES = ("1. The fee is $100.", "2. Pay within thirty days.", "3. Liability is capped at the fee.")


def test_the_manifests_agree_with_the_package():
    manifest = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())
    assert (manifest["name"], manifest["version"]) == (LISTED["name"], version("apostil"))
    assert set(yaml.safe_load(SKILL.split("---")[1])) == {"name", "description"}


async def test_the_skills_examples_work_in_one_call_each(tmp_path):
    [server] = json.loads((PLUGIN / ".mcp.json").read_text())["mcpServers"].values()
    examples = re.findall(r"```json\n(.*?)```", SKILL, re.S)
    for name in ("contract.docx", "agreed.docx"):
        (tmp_path / name).write_bytes(word(*CLAUSES))
    signed = [
        show(text.replace("is capped", "is not capped"), y=700 - 30 * n) for n, text in enumerate(CLAUSES)
    ]
    (tmp_path / "signed.pdf").write_bytes(pdf(Sheet("".join(signed))))

    assert (server["command"], server["args"][0]) == ("apostil", "stdio")
    with Deployment() as deployment:
        async with stdio(deployment, *server["args"][1:]) as agent:

            async def submit(example, job_id=""):
                arguments = json.loads(example.replace("/path/to", str(tmp_path)).replace("JOB", job_id))
                receipt = await agent.call("submit_document", **arguments)
                return receipt["job_id"], receipt["result"]

            assert len((await agent.client.list_tools()).tools) == 4
            reading, reviewing, answering, comparing, cleaning = examples
            job_id, _ = await submit(reading)
            _, result = await submit(reviewing, job_id)
            assert [annotation["outcome"] for annotation in result["annotations"]] == ["tracked"]

            theirs = [
                {"quote": "$100", "replacement": "$120", "comment": "Indexed."},
                {"quote": "capped", "replacement": "limited"},
            ]
            sent = {"source_job_id": job_id, "author": "Supplier", "annotations": theirs, "wait_seconds": 45}
            _, result = await submit(json.dumps(sent))
            job_id, _ = await submit(json.dumps({"path": result["output_path"], "wait_seconds": 45}))
            _, result = await submit(answering, job_id)
            assert [edit["outcome"] for edit in result["edits"]] == [
                "changed",
                "changed",
                "commented",
                "tracked",
            ]

            job_id, _ = await submit(comparing)
            differences = (await agent.result(job_id, view="differences"))["differences"]
            assert [(found["new"].strip(), found["tracked"]) for found in differences] == [("not", False)]
            _, result = await submit(cleaning)
    assert docx.Document(io.BytesIO(Path(result["output_path"]).read_bytes())).core_properties.author == ""
