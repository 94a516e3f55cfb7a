import asyncio
import subprocess
import sys
import threading
from contextlib import aclosing

import pytest

from apostil.pipelines.errors import ModelFailed
from apostil.pipelines.llm import Message, Model, TokenUsage, ValidatedAnswer, transport
from tests.support.stand_ins.model import KEY, PROVIDERS, Reply, StandIn, failing

SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer"}},
    "required": ["n"],
    "additionalProperties": False,
}
each_provider = pytest.mark.parametrize("provider", PROVIDERS)


def using(model, call):
    async def once():
        async with aclosing(model):
            return await call

    return asyncio.run(once())


def answer(model, tokens=None):
    return using(
        model, model.answer("Be brief.", [Message("user", "Secret clause")], tokens or TokenUsage())
    ).text


def structured(model, tokens=None):
    async def judge(value):
        return ValidatedAnswer(value, [] if isinstance(value.get("n"), int) else ["n is not a number"])

    return using(
        model, model.structured("Count.", Message("user", "Text"), SCHEMA, judge, tokens or TokenUsage())
    )


@pytest.mark.parametrize("spec", ["", "gpt", "openai:", "other:name"])
def test_a_model_needs_a_provider_and_a_name(spec):
    with pytest.raises(ValueError, match="anthropic:NAME"):
        Model(spec, None, None)


def test_a_bad_address_or_key_is_refused_without_being_repeated():
    with pytest.raises(ValueError, match="http://"):
        Model("openai:m", "127.0.0.1:8080", None)
    with pytest.raises(ValueError, match="key") as refusal:
        Model("openai:m", "http://127.0.0.1:8080", "sk-“secret”")
    assert "secret" not in str(refusal.value)


@each_provider
def test_a_conversation_is_sent_and_its_tokens_are_counted(provider):
    tokens, turns = (
        TokenUsage(),
        [Message("user", "One"), Message("assistant", "Two"), Message("user", "Three")],
    )
    with StandIn("<think>Hmm.</think> Four") as server:
        model = Model(f"{provider}:name:8b", server.url("openai"), KEY)
        assert using(model, model.answer("Count on.", turns, tokens)).text == "Four"
    (request,) = server.requests
    assert (request.body["model"], request.system) == ("name:8b", "Count on.")
    assert request.turns == ["One", "Two", "Three"]
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert request.headers.get("x-api-key") == (KEY if provider == "anthropic" else None)
    assert tokens == TokenUsage(100, 10)


@each_provider
def test_nothing_from_the_environment_is_sent(provider, monkeypatch):
    for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"{provider.upper()}_{name}", "stray")
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "X-Token: stray\nAuthorization: stray")
    with StandIn("Yes") as server, StandIn("No") as other:
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", other.url(provider))
        assert answer(Model(f"{provider}:m", server.url(provider), None)) == "Yes"
    assert "stray" not in str(server.requests[0].headers)
    assert "authorization" not in server.requests[0].headers


@each_provider
def test_a_redirect_is_not_followed(provider):
    with StandIn("No") as other:
        moved = Reply(status=307, headers={"Location": f"{other.url('openai')}/chat/completions"})
        with StandIn(moved) as server, pytest.raises(ModelFailed, match="APOSTIL_MODEL_BASE_URL"):
            answer(server.model(provider))
    assert not other.requests


@each_provider
def test_rate_limits_outages_and_broken_responses_are_outlasted(provider):
    troubles = [failing(429), failing(529), Reply(hang_up=True), Reply(body=b"<html>"), Reply(body=b"{}")]
    with StandIn(*troubles[2:], *troubles[:2], "At last") as server:
        assert answer(server.model(provider)) == "At last"


@each_provider
@pytest.mark.parametrize(
    ("status", "remedy", "calls"),
    [
        (401, "API_KEY", 1),
        (404, "BASE_URL", 1),
        (400, "balance", 1),
        (429, "rate limit", 7),
        (500, "later", 7),
    ],
)
def test_a_failure_has_a_remedy_and_repeats_nothing(provider, status, remedy, calls):
    with StandIn(failing(status, f"{KEY} Secret clause")) as server:
        with pytest.raises(ModelFailed, match=remedy) as failure:
            answer(server.model(provider))
        assert len(server.requests) == calls
    assert KEY not in str(failure.value)
    assert "Secret" not in str(failure.value)
    assert failure.value.__suppress_context__


@each_provider
def test_an_endpoint_that_hangs_up_or_speaks_another_api_is_named(provider, monkeypatch):
    monkeypatch.setattr(transport, "RETRIES", 0)
    for reply, cause in (
        (Reply(hang_up=True), "could not be reached"),
        (Reply(body=b"[]"), "API does"),
        ("", "empty"),
    ):
        with StandIn(reply) as server, pytest.raises(ModelFailed, match=cause):
            answer(server.model(provider))


@each_provider
@pytest.mark.parametrize(
    "reply",
    [
        Reply({"n": 1}, tool_call=True),
        Reply({"n": 1}, tool_call=False),
        '```json\n{"n": 1}\n```',
        'For [b3] I found:\n```\n{"n": 1}\n```\nAnything {else}?',
        '<think>{"n": 2}?</think>Here it is: {"n": 1}.',
    ],
)
def test_json_is_taken_from_a_tool_call_or_from_text(provider, reply):
    with StandIn(reply) as server:
        assert structured(server.model(provider)) == ValidatedAnswer({"n": 1}, [])
    (request,) = server.requests
    assert request.schema == SCHEMA
    assert not request.body.get("stream")


@each_provider
def test_a_faulty_answer_goes_back_with_its_faults(provider):
    tokens = TokenUsage()
    with StandIn('{"n": NaN}', {"n": "one"}, {"n": 1}) as server:
        assert structured(server.model(provider), tokens).value == {"n": 1}
    assert "not JSON" in server.requests[1].turns[2]
    assert "one" in server.requests[2].turns[1]
    assert "n is not a number" in server.requests[2].turns[2]
    assert tokens == TokenUsage(300, 30)


@each_provider
def test_cancelling_drops_the_connection(provider):
    async def cancel(model):
        call = asyncio.create_task(model.answer("", [Message("user", "Wait")], TokenUsage()))
        await asyncio.to_thread(server.wait_for, 1)
        call.cancel()
        return await asyncio.to_thread(server.requests[0].dropped.wait, 60)

    with StandIn(Reply("Never", until=threading.Event())) as server:
        model = server.model(provider)
        assert using(model, cancel(model))


def test_the_server_imports_no_sdk_and_no_parser():
    program = (
        "import sys; from apostil.pipelines.runners import Model, document, extraction;"
        "Model('openai:m', 'http://127.0.0.1:1', None); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    heavy = {"anthropic", "openai", "docx", "openpyxl", "pptx", "odf", "pypdf", "pypdfium2", "numpy", "PIL"}
    assert not heavy & set(loaded.split())
