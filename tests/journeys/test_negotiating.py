"""The manual's page on negotiating, played through as it is written."""

import json
import re
from pathlib import Path

from apostil.pipelines import EditRequest as Edit
from apostil.pipelines import Finding, annotate, read
from tests.pipelines.formats.docx import build

PAGE = (Path(__file__).parents[2] / "docs/negotiating.md").read_text()
DRAFT, RETURNED, AGREED = (one.splitlines() for one in re.findall(r"```text\n(.*?)```", PAGE, re.S))
CALLS = [json.loads(one) for one in re.findall(r"```json\n(.*?)```", PAGE, re.S)]


def supplier_answers(data):
    kept = annotate(
        read(data), author="Supplier", edits=[Edit("accept", id=one) for one in ("r1", "r3", "r7")]
    )
    edits = [
        Edit("reply", id="c1", comment="Would 30 days do?"),
        Edit("insert", after="2.2", text="Late sums bear interest at 12%."),
    ]
    return annotate(
        read(kept.data), [Finding("", "30 days", replacement="40 days")], "Supplier", edits=edits
    ).data


async def call(agent, arguments, source):
    """Returns the job and its copy, which has all that was asked."""
    job = (await agent.call("submit_document", **arguments | {"source_job_id": source}))["job_id"]
    result = await agent.result(job)
    outcomes = {one["outcome"] for one in (*result.get("edits", ()), *result["annotations"])}
    assert outcomes <= {"tracked", "changed", "commented"}
    return job, await agent.download(result["download_url"])


async def test_three_rounds_end_in_the_agreed_text(agent):
    clauses = (line.split(" ", 1) for line in DRAFT)
    paragraphs = (build.item(text, int(not number.endswith("."))) for number, text in clauses)
    draft = build.word(*paragraphs, numbering=build.clauses() + build.instance())
    _, sent = await call(agent, CALLS[0], await agent.submit("supply.docx", draft))

    returned = await agent.submit("supply.docx", supplier_answers(sent))
    changes, comments = [(await agent.result(returned, view=view))[view] for view in ("changes", "comments")]
    for change in changes:
        change["words"] = " → ".join(filter(None, (change["old"], change["new"].strip())))
    listed = ["{id} {kind} by {author}, {location}: {words}".format(**one) for one in changes]
    assert listed + ["{id} by {author}, {location}: {text}".format(**one) for one in comments] == RETURNED
    answered, copy = await call(agent, CALLS[1], returned)
    assert {one.author for one in read(copy).revisions} == {"Buyer", "Supplier"}

    final = read((await call(agent, CALLS[2], answered))[1])
    assert [f"{block.label} {block.text}" for block in final.blocks] == AGREED
    assert (final.revisions, final.comments) == ((), ())
