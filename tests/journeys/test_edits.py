"""`edits`, `author`, `track` and `from_copy`, as a caller sends them."""

import pytest

from apostil.pipelines import read
from tests.support.deployment import Refused
from tests.support.samples import word

DOCUMENT = word()
REPLACEMENT = {"quote": "best", "replacement": "reasonable", "comment": "House style."}


async def test_a_job_names_its_author_and_the_next_goes_on_from_its_copy(agent):
    first = await agent.submit("a.docx", DOCUMENT, annotations=[REPLACEMENT], author=" Buyer's\ncounsel ")
    await agent.ended(first)
    note = {"quote": "reasonable endeavours", "comment": "Agreed."}
    for from_copy, said in [(True, ["Buyer's counsel", "Apostil"]), (False, ["Apostil"])]:
        job = await agent.call(
            "submit_document", source_job_id=first, from_copy=from_copy, annotations=[note]
        )
        result = await agent.result(job["job_id"])
        copy = read(await agent.download(result["download_url"]))
        assert (result["filename"], result["annotations"][0]["placed"]) == ("a.annotated.docx", from_copy)
        assert sorted(comment.author for comment in copy.comments) == sorted(said)


async def test_a_job_without_a_copy_says_why(agent):
    waiting = (await agent.call("submit_document", filename="a.docx"))["job_id"]
    with pytest.raises(Refused, match=r"^\[not_ready\] That job has no copy yet"):
        await agent.call("submit_document", source_job_id=waiting, from_copy=True)
    await agent.call("cancel_job", job_id=waiting)
    with pytest.raises(Refused, match=r"^\[not_found\] That job made no copy: its status is cancelled"):
        await agent.call("submit_document", source_job_id=waiting, from_copy=True)


@pytest.mark.parametrize(
    ("arguments", "mistake"),
    [
        ({"edits": [{"action": "insert", "text": "A"}]}, "edits.0: insert needs `after` or `before`"),
        ({"edits": [{"action": "insert", "after": "b1", "text": " "}]}, "edits.0.text: must not be blank"),
        (
            {"edits": [{"action": "insert", "after": "b1", "text": "A", "cells": []}]},
            "`text` or `cells`; give one",
        ),
        ({"edits": [{"action": "delete", "id": "c1"}]}, "delete takes no `id`, only `block`, `through`"),
        ({"edits": [{"action": "accept", "all": False}]}, "accept needs `id`, `author` or `all: true`"),
        ({"edits": [{"action": "reject", "all": True, "comment": "No."}]}, "so reject needs its `id`"),
        ({"edits": [{"action": "reply", "id": "c1"}]}, "reply needs `comment`"),
        ({"edits": [{"action": "move"}]}, "edits.0.action: .*'insert'"),
        ({"annotations": [{"comment": "Where?"}]}, "annotations.0: give a quote, or a block"),
        ({"author": " "}, "author: must not be blank"),
        ({"from_copy": True}, "from_copy needs source_job_id"),
    ],
)
async def test_a_wrong_edit_is_refused_at_once(agent, arguments, mistake):
    with pytest.raises(Refused, match=rf"^\[invalid_arguments\] .*{mistake}"):
        await agent.submit("a.docx", DOCUMENT, **arguments)


async def test_the_outcomes_of_many_edits_come_in_order_and_in_pages(agent):
    edits = [{"action": "accept", "id": f"r{number}"} for number in range(1, 501)]
    job = await agent.submit("a.docx", DOCUMENT, edits=edits, annotations=[REPLACEMENT])
    pages = [await agent.result(job)]
    while cursor := pages[-1].get("next_cursor"):
        pages.append(await agent.result(job, cursor=cursor))
    assert len(pages) > 1
    assert pages[0]["summary"] == "500 edits: 500 not found. 1 finding (1 info): 1 tracked."
    assert [edit["reason"].split("“")[1].split("”")[0] for page in pages for edit in page["edits"]] == [
        edit["id"] for edit in edits
    ]
    assert [one["quote"] for page in pages for one in page["annotations"]] == ["best"]
