import json
import threading
from datetime import UTC, datetime

import pytest

from apostil.app.operations.library import chat
from apostil.app.operations.paging import MAX_RESULT_BYTES
from apostil.storage.redis.connection import PREFIX
from tests.support.deployment import Deployment, Refused, connect
from tests.support.libraries import page, sync
from tests.support.stand_ins.model import INPUT_TOKENS, Reply, StandIn, failing

PAGES = {
    "keys.md": "# Keys\nA key lasts until it is revoked.",
    "links.md": "# Links\nA link lasts one hour.",
    "merger.md": page("# Merger\nThe merger key lasts for ever.", groups="legal"),
}


@pytest.fixture(scope="module")
def stand_in():
    with StandIn("An answer.") as running:
        yield running


@pytest.fixture
def model(stand_in):
    stand_in.scripts, stand_in.requests = ["An answer."], []
    return stand_in


@pytest.fixture(scope="module")
def server(stand_in):
    settings = {
        name.removeprefix("APOSTIL_").lower(): value for name, value in stand_in.environment().items()
    }
    with Deployment(**settings) as deployment:
        deployment.serve("--workers", 0)
        yield deployment


async def usage(org):
    (row,) = await org.store.usage.rows(org.name, [datetime.now(UTC).date()])
    return row


async def test_a_follow_up_is_retrieved_and_answered_in_the_light_of_the_history(org, model, tmp_path):
    await sync(org, tmp_path, PAGES)
    model.scripts = ["They download a file.", "Unlike keys [2], see `a[1]` and [9]."]
    async with org.agent("docs") as agent:
        assert [tool.name for tool in (await agent.client.list_tools()).tools] == ["ask"]
        first = await agent.call("ask", message="What are links?")
        second = await agent.call(
            "ask", message="How long does it last?", conversation_id=first["conversation_id"]
        )
    assert first["sources"] == [{"path": "links.md", "section": "Links"}]
    assert model.requests[1].turns == ["What are links?", "They download a file.", "How long does it last?"]
    assert "[1] links.md, Links\nA link lasts one hour." in model.requests[1].system
    assert "merger" not in model.requests[1].system.lower()
    assert (second["answer"], second["sources"]) == (
        "Unlike keys [1], see `a[1]` and [9].",
        [{"path": "keys.md", "section": "Keys"}],
    )
    row = await usage(org)
    assert (row.calls, row.failures, row.input_tokens) == (2, 0, 2 * INPUT_TOKENS)


async def test_a_conversation_belongs_to_one_key_and_pipeline_and_refusals_are_free(server, org, model):
    await org.apply(id="helper", kind="chat", instructions="Be brief.")
    await org.set(credits=2)
    key, other = (await org.key("helper", "docs"))["key"], (await org.key("helper"))["key"]

    async def ask(pipeline, secret, **arguments):
        async with connect(server.endpoint(pipeline), secret) as agent:
            result = await agent.client.call_tool("ask", {"message": "Hello"} | arguments)
        return result.content[0].text.split()[0] if result.is_error else result.structured_content

    first = await ask("helper", key)
    again = {"conversation_id": first["conversation_id"]}
    assert (model.requests[0].system, first["sources"]) == ("Be brief.", [])
    assert await ask("helper", other, **again) == await ask("docs", key, **again) == "[not_found]"
    assert await ask("helper", key, message=" ") == "[invalid_arguments]"
    assert await ask("helper", key, **again) == first
    assert await ask("helper", key) == "[credits_exhausted]"


async def test_a_question_that_the_model_never_answers_is_free(org, model):
    model.scripts = [failing(401, "bad key")]
    await org.set(credits=1)
    async with org.agent("docs") as agent:
        assert (await agent.client.call_tool("ask", {"message": "What are links?"})).is_error
    assert (await org.show())["credits"] == 1


async def test_history_is_trimmed_until_it_fits(org, model):
    model.scripts = [
        lambda request: failing(400, "context length exceeded") if len(request.turns) > 3 else "Yes."
    ]
    async with org.agent("docs") as agent:
        conversation = None
        for number in range(4):
            conversation = (await agent.call("ask", message=f"Q{number}", conversation_id=conversation))[
                "conversation_id"
            ]
    assert model.requests[-1].turns == ["Q2", "Yes.", "Q3"]


async def test_a_failure_is_counted_and_a_long_answer_is_cut(org, model):
    model.scripts = [failing(401), "Word. " * 20_000]
    async with org.agent("docs") as agent:
        with pytest.raises(Refused, match=r"^\[unavailable\].*API key"):
            await agent.call("ask", message="Hello")
        result = await agent.call("ask", message="Hello")
    assert (len(json.dumps(result)) < MAX_RESULT_BYTES, "was cut" in result["answer"]) == (True, True)
    assert (await usage(org)).failures == 1


async def test_an_answer_that_the_model_cut_off_or_refused_does_not_pass_as_whole(org, model):
    model.scripts = [
        Reply("You may not", truncated=True),
        "…sublet.",
        Reply("You may", ending="content_filter"),
    ]
    async with org.agent("docs") as agent:
        first = await agent.call("ask", message="May I sublet?")
        rest = await agent.call("ask", message="Go on.", conversation_id=first["conversation_id"])
        with pytest.raises(Refused, match="content filter"):
            await agent.call("ask", message="And may I paint?")
    assert first["answer"].startswith("You may not\n\n[The answer was cut here")
    assert model.requests[1].turns[1] == first["answer"]
    assert rest["answer"] == "…sublet."


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_slow_answer_sends_progress(org, model, mode):
    heard = threading.Event()
    model.scripts = [Reply("At last.", until=heard)]

    async def hear(*_):
        heard.set()

    async with org.agent("docs", mode) as agent:
        result = await agent.client.call_tool("ask", {"message": "Hello"}, progress_callback=hear)
    assert result.structured_content["answer"] == "At last."


async def test_a_retention_that_is_shortened_later_deletes_conversations(org, model):
    async with org.agent("docs") as agent:
        conversation = (await agent.call("ask", message="Hello"))["conversation_id"]
        await chat.expire_conversations(org.store)
        await agent.call("ask", message="Still there?", conversation_id=conversation)
        await org.store.organisations.change(org.name, {"retention_days": 0})
        await chat.expire_conversations(org.store)
        with pytest.raises(Refused, match="not_found"):
            await agent.call("ask", message="And now?", conversation_id=conversation)
    assert await org.store.redis.keys(f"{PREFIX}conversation*:{org.name}*") == []


async def test_without_a_model_docs_quotes_and_other_pipelines_refuse_for_free(tmp_path):
    with Deployment() as deployment:
        deployment.serve("--workers", 0)
        async with deployment.organisation() as org, org.agent("docs") as docs:
            assert (await docs.call("ask", message="How long does a link last?"))["sources"] == []
            await sync(org, tmp_path, PAGES)
            result = await docs.call("ask", message="How long does a link last?")
            await org.apply(id="helper", kind="chat", instructions="Be brief.")
            async with org.agent("helper") as helper:
                with pytest.raises(Refused, match=r"^\[model_not_configured\]"):
                    await helper.call("ask", message="Hello")
            assert (await usage(org)).calls == 2
    assert result["answer"].startswith("No language model is configured")
    assert "[1] links.md, Links\nA link lasts one hour." in result["answer"]
    assert [source["path"] for source in result["sources"]] == ["links.md", "keys.md"]
