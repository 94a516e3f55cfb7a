"""`clean` in a job and on the command line, and what a review says of a file that needs it."""

import json

from apostil.pipelines import read, render
from tests.pipelines.cleaning.planted import PLANTED, words_in
from tests.support.deployment import Deployment


async def test_a_job_cleans_after_its_edits(agent):
    replacement = {"quote": "1,200", "replacement": "1,300"}
    result, copy = await agent.process(
        "a.docx", PLANTED["docx"](), annotations=[replacement], clean={"changes": "accept"}
    )
    assert (result["filename"], result["remaining"], words_in(copy)) == ("a.clean.docx", [], set())
    assert {"kind": "tracked change", "count": 2} in result["removed"]
    assert "The price is 1,300 euros." in render(read(copy))
    assert not any("pending" in warning for warning in result["warnings"])


async def test_pending_changes_fail_a_job_that_does_not_settle_them(agent):
    status = await agent.ended(await agent.submit("a.odt", PLANTED["odt"](), clean={}))
    assert (status["status"], status["error"]["code"]) == ("failed", "changes_pending")


async def test_a_review_says_what_is_left_to_clean_and_writes_no_comment_on_it(org):
    async with org.agent("review") as agent:
        for kind, build in PLANTED.items():
            result, copy = await agent.process(f"a.{kind}", build())
            assert any("still has" in one and "personal metadata" in one for one in result["warnings"]), kind
            assert not any("metadata" in comment.text for comment in read(copy).comments)
            cleaned, copy = await agent.process(f"a.{kind}", copy, clean={"changes": "accept"})
            assert (read(copy).comments, words_in(copy)) == ((), set())
            result, _ = await agent.process(cleaned["filename"], copy)
            assert not any("still has" in one for one in result["warnings"])


def test_the_command_cleans_each_file_that_it_can():
    with Deployment() as deployment:
        for kind in ("docx", "pdf"):
            (deployment.folder / f"a.{kind}").write_bytes(PLANTED[kind]())
        run = deployment.run("clean", "a.docx", "a.pdf", "--hidden", "keep", "--json")
        refused, done = json.loads(run.stdout)
        assert (run.returncode, refused["error"]["code"]) == (1, "changes_pending")
        assert {"kind": "hidden text", "location": "page 1"} in done["remaining"]
        assert [path.name for path in deployment.folder.glob("*.clean.*")] == ["a.clean.pdf"]
        assert {word[:6] for word in words_in((deployment.folder / "a.clean.pdf").read_bytes())} == {"quagga"}
