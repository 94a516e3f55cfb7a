"""An idempotency key stands for one submission."""

import asyncio
import base64

import pytest

from apostil.app.operations.jobs import idempotency
from apostil.app.operations.jobs.submission import LocalSubmission
from tests.support.deployment import Refused
from tests.support.samples import word

DOCUMENT = word()
NOTES = [{"quote": "goods", "comment": "Which?"}]
OTHERS = {
    "file": {"data": word("Another")},
    "name": {"filename": "b.docx"},
    "comment": {"annotations": [{"quote": "goods", "comment": "Whose?"}]},
    "replacement": {"annotations": [NOTES[0] | {"replacement": ""}]},
    "instructions": {"instructions": "Be kind."},
    "supporting": {"supporting_documents": [{"filename": "playbook.docx"}]},
}


@pytest.mark.parametrize("change", OTHERS.values(), ids=OTHERS)
async def test_a_key_that_comes_with_other_arguments_is_refused(agent, change):
    first = {"filename": "a.docx", "data": DOCUMENT, "annotations": NOTES, "idempotency_key": "k"}
    job_id = await agent.submit(**first)
    with pytest.raises(Refused, match=rf"^\[invalid_arguments\] idempotency_key: was used for {job_id}"):
        await agent.submit(**first | change)
    assert await agent.submit(**first) == job_id


async def test_the_same_file_written_another_way_is_a_repeat(agent):
    job_id = await agent.submit("a.docx", DOCUMENT, idempotency_key="k")
    wrapped = "data:;base64," + base64.encodebytes(DOCUMENT).decode()
    again = {"content_base64": wrapped, "annotations": [], "url": None, "idempotency_key": "k"}
    assert (await agent.call("submit_document", filename="a.docx", **again))["job_id"] == job_id


async def test_of_different_files_sent_at_once_with_one_key_only_one_is_accepted(agent):
    sending = [agent.submit("a.docx", word(f"Draft {n}"), idempotency_key="k") for n in range(6)]
    outcomes = await asyncio.gather(*sending, return_exceptions=True)
    assert sum(isinstance(outcome, Refused) for outcome in outcomes) == 5


def test_a_path_counts_by_what_the_file_now_holds(tmp_path):
    given, seen = LocalSubmission(path=str(tmp_path / "a.docx")), []
    for content in (b"one", b"two", b"one"):
        (tmp_path / "a.docx").write_bytes(content)
        seen.append(idempotency.fingerprint(given))
    assert seen[0] == seen[2] != seen[1]
