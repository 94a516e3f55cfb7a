"""The views over MCP, as an agent uses them."""

import json

import pytest

from tests.pipelines.formats.docx import build
from tests.pipelines.formats.samples import RICH
from tests.support.deployment import Refused
from tests.support.samples import word


def long_contract():
    body = [
        build.item(f"Subject {n}" if not level else f"Words on subject {n}. {'And more. ' * 40}", level)
        for n in range(1, 400)
        for level in (0, 1)
    ]
    body[41:41] = [build.item("Escrow. The agent holds the deposits.", 1), build.item("until closing", 2)]
    return build.word(*body, numbering=build.clauses() + build.instance())


async def test_an_agent_finds_one_clause_in_two_small_calls_and_comments_on_it(agent):
    job_id = await agent.submit("long.docx", long_contract())
    found = await agent.result(job_id, view="search", query="deposit")
    [hit] = found["search"]
    clause = await agent.result(job_id, view="text", at=hit["location"])
    assert clause == {
        "text": "  [b42] 21.1 Escrow. The agent holds the deposits.\n\n    [b43] (a) until closing\n"
    }
    assert len(json.dumps([found, clause])) < 300
    annotations = [{"quote": "closing", "comment": "When?", "block": at} for at in ("Section 21.1", "21.9")]
    again = await agent.call("submit_document", source_job_id=job_id, annotations=annotations)
    placed, lost = (await agent.result(again["job_id"]))["annotations"]
    assert (placed["location"], lost["outcome"]) == ("clause 21.1(a)", "not_found")
    assert "no place “21.9”. The nearest is clause 21: b41-b44" in lost["reason"]


async def test_a_list_comes_whole_in_pages(agent):
    job_id, entries, cursor = await agent.submit("long.docx", long_contract()), [], {}
    while cursor is not None:
        page = await agent.result(job_id, view="outline", **cursor)
        entries += page["outline"]
        cursor = {"cursor": page["next_cursor"]} if "next_cursor" in page else None
    assert len({entry["block"] for entry in entries}) == len(entries) == 799


@pytest.mark.parametrize("kind", RICH)
async def test_every_view_answers_under_its_name_and_its_places_can_be_read(agent, kind):
    job_id = await agent.submit(f"a.{kind}", RICH[kind]())
    for view in ("outline", "search", "changes", "comments", "formulas"):
        result = await agent.result(
            job_id, view=view, **({"query": "total agreement review"} if view == "search" else {})
        )
        assert set(result) - {"warnings"} == {view}
        assert result[view] or view not in {"outline", "comments"}
        for entry in result[view]:
            text = (await agent.result(job_id, view="text", at=entry.get("range") or entry["location"]))[
                "text"
            ]
            assert view == "comments" or not entry.get("block") or f"[{entry['block']}] " in text, (
                entry,
                text,
            )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"view": "search"}, "query together"),
        ({"view": "text", "query": "x"}, "query together"),
        ({"at": "b1"}, "at needs a view"),
        ({"view": "text", "at": "page 9"}, "at: This file does not record pages"),
        ({"view": "outline", "cursor": "text-1"}, "cursor: give the next_cursor"),
    ],
)
async def test_wrong_arguments_are_refused_with_their_remedy(agent, arguments, words):
    with pytest.raises(Refused, match=rf"^\[invalid_arguments\] .*{words}"):
        await agent.result(await agent.submit("a.docx", word()), **arguments)
