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
        ({"view": "annotations", "at": "b1"}, "at needs another view"),
        ({"view": "text", "at": "page 9"}, "at: This file does not record pages"),
        ({"view": "outline", "cursor": "text-1"}, "cursor: give the next_cursor"),
    ],
)
async def test_wrong_arguments_are_refused_with_their_remedy(agent, arguments, words):
    with pytest.raises(Refused, match=rf"^\[invalid_arguments\] .*{words}"):
        await agent.result(await agent.submit("a.docx", word()), **arguments)


async def test_a_query_or_a_place_alone_chooses_its_view(agent):
    job_id = await agent.submit(
        "a.docx", build.word(build.item("Pay in May."), numbering=build.clauses() + build.instance())
    )
    assert [hit["block"] for hit in (await agent.result(job_id, query="may"))["search"]] == ["b1"]
    assert await agent.result(job_id, at="b1") == await agent.result(job_id, view="text", at="b1")


async def test_a_view_of_a_job_with_changes_says_how_to_read_them(agent):
    first = await agent.submit(
        "a.docx", build.word(build.item("Pay in May."), numbering=build.clauses() + build.instance())
    )
    assert await agent.result(first, view="changes") == {"changes": []}
    annotations = [{"quote": "May", "replacement": "June"}]
    second = (await agent.call("submit_document", source_job_id=first, annotations=annotations))["job_id"]
    for view in ("text", "changes", "comments"):
        assert "`from_copy`" in (await agent.result(second, view=view))["warnings"][0]
    third = (await agent.call("submit_document", source_job_id=second, from_copy=True))["job_id"]
    assert [change["new"] for change in (await agent.result(third, view="changes"))["changes"]] == ["June"]
    for changes in ("accept", "reject"):
        clean = await agent.call("submit_document", source_job_id=third, clean={"changes": changes})
        assert (await agent.result(clean["job_id"]))["summary"].startswith(f"1 tracked change {changes}ed.")


async def test_a_slip_in_a_rule_is_refused_with_the_right_name(agent):
    with pytest.raises(Refused, match="the nearest rule is 'placeholders'"):
        await agent.call("submit_document", filename="a.docx", omit=["placeholder"])
