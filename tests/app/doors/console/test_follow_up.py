import pytest

from apostil.app.doors.console.follow_up import RULES_THAT_ACCEPT_WORDS
from apostil.app.operations.admin import pipelines
from tests.app.doors.console import furniture
from tests.app.doors.console.people import SCRIPTED
from tests.pipelines.steps.typed import quotes
from tests.support import samples

SLIPS = {
    "spelling": ["We recieve the goods."],
    "consistency": ["Write by e-mail, or by email."],
    "abbreviations": ["We recieve the SLA by post."],
    "name-drift": ["Heronsgate Limited shall pay."] * 6 + ["It is Heronsgale Limited that pays."],
    "undefined-terms": [
        "“Goods” means the bolts. “Price” means the sum. “Site” means the yard.",
        "The Goods go to the Site for the Price.",
        *["The buyer shall pay on the Delivery Date."] * 3,
    ],
    "defined-terms": ["“Goods” means the bolts.", "“Price” means the sum.", "The Goods are sold."],
}


async def kept_copy(person, path, dismissed):
    page = await person.post(path, "keep", SCRIPTED, dismissed=dismissed)
    made = await person.ended(page.response.raise_for_status().json()["job_id"])
    return (await person.http.get(f"{made}/download")).content


async def test_a_manager_keeps_some_of_an_assistants_findings_and_all_its_edits(org, manager):
    await org.apply(id="style", exposed=True, steps=[{"match": furniture.HOUSE_STYLE}, {"check": "spelling"}])
    document = samples.word("Use best endeavours.", "We recieve it.", "It is late.")
    async with org.agent("style") as agent:
        job = await agent.submit(
            "Terms.docx",
            document,
            annotations=[{"quote": "late", "comment": "How late?"}, {"block": "b1", "comment": "Why?"}],
            edits=[{"action": "insert", "after": "b3", "text": "Time is short.", "comment": "New."}],
        )
    path = await manager.ended(job)
    await org.apply(id="style", steps=[{"match": {"pattern": "late", "comment": "Nobody has seen this."}}])
    await org.set(credits=1)
    for _ in range(2):
        comments = samples.comments(await kept_copy(manager, path, "1 4"))
        assert sorted(comment.split()[0] for comment in comments) == ["House", "New.", "Why?"]
    refused = await manager.post(path, "keep", SCRIPTED, dismissed="1")
    assert refused.response.json()["error"]["code"] == "credits_exhausted"
    assert (await manager.post(path, "keep", SCRIPTED, dismissed="5")).status == 400


async def test_accepting_a_word_keeps_what_a_colleague_has_saved(org, editor):
    await org.apply(id="style", steps=[{"check": "spelling"}])
    path = await editor.process("style", "Terms.docx", samples.word("We recieve it."))
    await org.apply(id="style", steps=[{"check": "all"}], accept_words=["Heron"])
    for _ in range(2):
        assert (await editor.post(path, "accept", SCRIPTED, finding="1")).status == 204
    pipeline = await pipelines.show(org.store, org.caller, "style")
    assert (pipeline.accept_words, pipeline.steps[0].check) == (["Heron", "recieve"], "all")


@pytest.mark.parametrize("rule", sorted(RULES_THAT_ACCEPT_WORDS))
def test_a_word_is_offered_only_where_accepting_it_ends_the_finding(rule):
    found = quotes(rule, *SLIPS[rule])
    assert found
    assert quotes(rule, *SLIPS[rule], accept_words=found) == []
