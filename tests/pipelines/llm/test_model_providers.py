"""Where the providers differ: schemas, caches, addresses, and the ways in which they say no."""

import json
import re
import threading
import time

import jsonschema_rs
import pytest

from apostil.pipelines.errors import ModelFailed
from apostil.pipelines.llm import Message, Model, TokenUsage, TooLong, ValidatedAnswer
from tests.pipelines.llm.test_model import SCHEMA, answer, each_provider, structured, using
from tests.pipelines.model_jobs import Job, word
from tests.support.stand_ins.model import KEY, Reply, StandIn, extracted, failing, finding, findings

SECTIONS = 12
LONG = word(
    *(part for n in range(SECTIONS) for part in (f"# Part {n}", "Sound words. " * 400, f"A typo{n}x."))
)
PLAYBOOK = {"playbook.txt": b"Cap all liability at the fees. " * 1000}
STRING = {"type": "string"}


def record(**properties):
    return {"type": "object", "properties": properties}


def is_strict(request):
    body = request.body
    return "output_config" in body or body.get("response_format", {}).get("json_schema", {}).get(
        "strict", False
    )


def ask_in_turn(model, *schemas, shared=None):
    """Returns each answer, or its failure."""

    async def accept(value):
        return ValidatedAnswer(value)

    async def ask():
        question, results = Message("user", "Text", **({"shared": shared} if shared else {})), []
        for schema in schemas:
            try:
                results.append(
                    (await model.structured("Count.", question, schema, accept, TokenUsage())).value
                )
            except ModelFailed as failure:
                results.append(failure)
        return results

    return using(model, ask())


@each_provider
@pytest.mark.parametrize(("pipeline", "reply"), [("proofread", findings()), ("invoice", extracted(None))])
def test_a_shipped_pipeline_sends_each_piece_once_with_a_strict_schema(provider, pipeline, reply):
    with StandIn(reply) as server:
        Job(pipeline, word("Invoice 7")).finish(server.model(provider))
    (request,) = server.requests
    assert (is_strict(request), server.refused) == (True, [])
    assert request.body.get("max_tokens", 20_000) == 20_000


@each_provider
@pytest.mark.parametrize(
    ("field", "value", "strict"),
    [
        ({"type": "string", "enum": ["a", "b"], "description": "A kind"}, "b", True),
        ({"enum": ["a", 1, True]}, 1, True),
        ({"const": "a"}, "a", True),
        ({"type": "string", "format": "iri", "minLength": 1, "pattern": "a"}, "a:b", True),
        ({"oneOf": [STRING, record(a=STRING)]}, {"a": "b"}, True),
        ({"$ref": "#/$defs/party", "description": "The buyer"}, {"name": "a"}, True),
        ({"allOf": [{"$ref": "#/$defs/party"}]}, {"name": "a"}, True),
        ({"type": "array", "items": record(a=STRING), "maxItems": 3}, [{"a": "b"}], True),
        ({}, {"a": [1]}, False),
        ({"type": "object"}, {"a": "b"}, False),
        (record(a=STRING) | {"additionalProperties": STRING}, {"a": "b", "c": "d"}, False),
        ({"type": "array"}, ["a", 1], False),
        ({"type": "array", "prefixItems": [STRING, {"type": "number"}]}, ["a", 1], False),
        ({"allOf": [record(a=STRING), record(b=STRING)]}, {"a": "b", "b": "c"}, False),
        ({"enum": [[1], [2]]}, [2], False),
    ],
)
def test_a_users_schema_is_sent_in_a_form_that_is_taken_and_loses_no_value(provider, field, value, strict):
    schema = record(field=field) | {"$defs": {"party": record(name=STRING)}}
    with StandIn(extracted({"field": value})) as server:
        report = Job({"kind": "extraction", "schema": schema}, word("a b c d 1 2")).finish(
            server.model(provider)
        )
    (request,) = server.requests
    assert (is_strict(request), server.refused, report["extraction"]) == (strict, [], {"field": value})
    for given in (value, None):
        assert jsonschema_rs.is_valid(request.schema, extracted({"field": given}))


def test_a_schema_that_is_too_complex_is_refused_once_and_other_schemas_stay_strict():
    names = list("abcdefghijklmnopq")
    wide = record(**{name: {"type": ["string", "null"]} for name in names}) | {"required": names}
    with StandIn({"n": 1}) as server:
        assert ask_in_turn(server.model("anthropic"), wide, SCHEMA, wide) == [{"n": 1}] * 3
    assert len(server.refused) == 1
    assert [(r.schema, is_strict(r)) for r in server.requests] == [
        (wide, False),
        (SCHEMA, True),
        (wide, False),
    ]


@pytest.mark.parametrize(
    ("name", "refuses", "message", "refusals", "strict"),
    [
        ("anthropic:m", is_strict, "output_config: Extra inputs are not permitted", 1, False),
        ("openai:m", is_strict, "strict is not supported", 1, False),
        ("anthropic:m", lambda r: r.schema, "No.", 2, False),
        ("openai:m", lambda r: r.schema, "This response_format type is unavailable now", 2, False),
        ("anthropic:m", lambda r: r.cached_prefix, "cache_control: Extra inputs are not permitted", 1, True),
        ("anthropic:m", lambda r: r.cached_prefix, "No.", 3, True),
        ("openai:gpt-5.1", lambda r: r.cached_prefix, "prompt_cache_breakpoint is not supported", 1, True),
        ("anthropic:m", lambda r: r.body["max_tokens"] > 8192, "max_tokens: 20000 > 8192", 1, True),
        (
            "anthropic:m",
            lambda r: r.body["max_tokens"] > 6000,
            "'max_tokens' is too large. This model's maximum context length is 8192 tokens",
            2,
            True,
        ),
    ],
)
def test_what_an_endpoint_refuses_is_given_up_once(name, refuses, message, refusals, strict):
    with StandIn(lambda request: failing(400, message) if refuses(request) else {"n": 1}) as server:
        model = Model(name, server.url("openai"), KEY)
        assert ask_in_turn(model, SCHEMA, SCHEMA, SCHEMA, shared="Rule. " * 2000) == [{"n": 1}] * 3
    assert len(server.requests) == refusals + 3
    assert is_strict(server.requests[-1]) == strict


@each_provider
def test_a_failure_with_another_cause_is_not_remembered(provider):
    with StandIn(*[failing(400, "Your credit balance is too low.")] * 3, {"n": 1}) as server:
        failure, value = ask_in_turn(server.model(provider), SCHEMA, SCHEMA)
    assert ("balance" in str(failure), value, is_strict(server.requests[-1])) == (True, {"n": 1}, True)


def test_a_server_that_ignores_the_schema_is_made_to_call_a_tool():
    with StandIn(
        lambda r: {"n": 1} if "tool_choice" in r.body else "One.", rules=lambda body: None
    ) as server:
        assert ask_in_turn(server.model("anthropic"), SCHEMA, SCHEMA) == [{"n": 1}] * 2
    assert len(server.requests) == 3


def test_a_refusal_is_forgotten_in_time(monkeypatch):
    monkeypatch.setattr("apostil.pipelines.llm.endpoint._REMEMBERED_FOR", 0)
    with StandIn(failing(400, "json_validate_failed"), {"n": 1}) as server:
        ask_in_turn(server.model(), SCHEMA, SCHEMA)
    assert list(map(is_strict, server.requests)) == [True, False, True]


class Cache:
    """A script with a provider's cache: what a request marks can be read once it has been answered."""

    def __init__(self):
        self.prefixes, self.misses = set(), []

    def __call__(self, request):
        if request.cached_prefix not in self.prefixes:
            self.misses.append(request)
            time.sleep(0.2)
            self.prefixes |= {request.cached_prefix} - {None}
        return findings()


@pytest.mark.parametrize("name", ["anthropic:m", "openai:anthropic/claude-opus-5-5", "openai:gpt-5.6"])
@pytest.mark.parametrize("long", ["playbook", "instructions"])
def test_a_long_playbook_is_paid_for_once_by_all_pieces_and_jobs(name, long):
    rules = PLAYBOOK["playbook.txt"].decode()
    given = {"supporting": PLAYBOOK} if long == "playbook" else {"instructions": rules[:9000]}
    with StandIn(cache := Cache()) as server:
        for document in (LONG, word("Another contract.")):
            Job("proofread", document, **given).finish(Model(name, server.url("openai"), KEY))
    assert (len(server.requests) > 5, len(cache.misses)) == (True, 1)
    assert server.requests[0].cached_prefix.count("liability") >= 290
    assert "Sound words" not in server.requests[0].cached_prefix


def test_nothing_is_marked_that_is_short_or_for_a_server_that_needs_no_mark():
    with StandIn(findings()) as server:
        Job("proofread", LONG, {"a.txt": b"Short."}).finish(server.model("anthropic"))
        assert not any(request.cached_prefix for request in server.requests)
        Job("proofread", word("Text."), PLAYBOOK).finish(server.model("openai"))
    assert all(isinstance(message["content"], str) for message in server.requests[-1].body["messages"])


def test_a_slow_first_piece_does_not_hold_up_the_others_for_long(monkeypatch):
    monkeypatch.setattr("apostil.pipelines.steps.model_query._CACHE_WAIT", 0.05)
    other_came = threading.Event()

    def script(request):
        if "typo0x" in request.section("passage"):
            return Reply(findings(), until=other_came)
        other_came.set()
        return findings()

    with StandIn(script) as server:
        assert Job("proofread", LONG, PLAYBOOK).finish(server.model("anthropic"))["warnings"] == []


@each_provider
@pytest.mark.parametrize(
    "reply",
    [
        Reply({"n": 1}, truncated=True),
        failing(413),
        failing(429, "Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 40000."),
        failing(500, "Context size has been exceeded."),
        *(
            failing(400, message)
            for message in (
                "prompt is too long: 213462 tokens > 200000 maximum",
                "exceeds the available context size",
                "The decoder prompt (length 5951) is longer than the maximum model length of 4096.",
                "Input prompt (5000 tokens) is too long and exceeds limit of 4096",
                "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
                "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
                "Please reduce the length of the messages or completion.",
                "Input is too long for requested model.",
            )
        ),
    ],
)
def test_what_does_not_fit_is_told_from_other_failures(provider, reply):
    with StandIn(reply) as server, pytest.raises(TooLong):
        structured(server.model(provider))
    assert all(map(is_strict, server.requests))


def test_a_rate_limit_that_speaks_of_tokens_is_no_overflow():
    with (
        StandIn(failing(429, "Too many tokens, please wait.")) as server,
        pytest.raises(ModelFailed, match="rate"),
    ):
        structured(server.model())


def cutting(context, kept, tokens_in_a_word=1):
    """A script that, like Ollama, reads only the last `kept` tokens of a prompt that is over its context."""

    def script(request):
        words = re.findall(r"\w+|[^\w\s]+", request.system + "".join(request.turns))
        if (count := len(words) * tokens_in_a_word) > context:
            count, words = kept, words[-kept // tokens_in_a_word :]
        return Reply(
            findings(*(finding(w) for w in words if re.fullmatch(r"typo\d+x", w))), input_tokens=count
        )

    return script


@pytest.mark.parametrize("script", [cutting(2000, 1000), cutting(4096, 2050, 2), cutting(4096, 4096, 2)])
def test_a_piece_that_a_server_silently_cuts_is_asked_again_in_halves(script):
    document = word(*(f"A typo{n}x. " + "Sound words. " * 20 for n in range(40)))
    with StandIn(script) as server:
        report = Job("proofread", document).finish(server.model())
    assert (len(report["annotations"]), report["warnings"]) == (40, [])


def test_a_playbook_that_a_server_silently_cuts_fails_the_job():
    with StandIn(cutting(4096, 2050)) as server, pytest.raises(ModelFailed, match="read only 2,050 tokens"):
        Job("proofread", word("A typo1x."), PLAYBOOK).finish(server.model())


@pytest.mark.parametrize("counts", [[0], [1], [3000], [4096, 4103]])
def test_a_missing_plausible_or_by_chance_round_count_is_no_cut(counts):
    with StandIn(*(Reply({"n": n}, input_tokens=n) for n in counts)) as server:
        assert ask_in_turn(server.model(), SCHEMA, shared="word " * 3000) == [{"n": counts[0]}]
    assert len(server.requests) == len(counts)


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("anthropic", Reply('{"n": 1}', ending="refusal")),
        ("openai", Reply(refusal="I cannot help with that.")),
        ("openai", Reply('{"n": 1}', ending="content_filter")),
        ("openai", Reply(body=b'{"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}')),
        ("openai", Reply(status=400, body=json.dumps({"error": {"code": "content_filter"}}).encode())),
        ("anthropic", failing(400, "Output blocked by content filtering policy")),
    ],
)
@pytest.mark.parametrize("call", [answer, structured])
def test_a_refusal_or_a_filter_is_named_and_not_asked_again(provider, reply, call):
    with StandIn(reply) as server, pytest.raises(ModelFailed, match=r"refused to answer.*content filter"):
        call(server.model(provider))
    assert len(server.requests) == 1


def test_a_piece_that_is_refused_is_named_with_that_cause():
    with StandIn(
        lambda r: Reply(refusal="No.") if "typo5x" in r.section("passage") else findings()
    ) as server:
        (warning,) = Job("proofread", LONG).finish(server.model())["warnings"]
    assert re.match(r"Not reviewed .* refused to answer", warning)


@pytest.mark.parametrize(
    ("provider", "ending"), [("anthropic", "schema_enforcement_failed"), ("openai", "error")]
)
def test_an_answer_that_broke_off_is_discarded(provider, ending):
    with StandIn(Reply("You may", ending=ending), "You may not.") as server:
        assert answer(server.model(provider)) == "You may not."
    with StandIn(Reply("You may", ending=ending)) as server, pytest.raises(ModelFailed, match="breaking off"):
        answer(server.model(provider))


@each_provider
@pytest.mark.parametrize("text", ["", "<think>Let me see"])
def test_an_answer_that_ran_out_while_thinking_is_no_answer(provider, text):
    with StandIn(Reply(text, truncated=True)) as server, pytest.raises(TooLong):
        answer(server.model(provider))
    assert len(server.requests) == 1


AZURE = "/openai/deployments/mine/chat/completions?api-version=2024-10-21"


@pytest.mark.parametrize(
    ("provider", "given", "asked"),
    [
        ("openai", AZURE, AZURE),
        ("openai", "/openai/deployments/mine/?api-version=2024-10-21", AZURE),
        ("openai", "?api-version=2024-10-21", AZURE),
        ("openai", "/openai/responses?api-version=2024-10-21", AZURE),
        ("openai", "/openai/v1?api-version=preview", "/openai/v1/chat/completions?api-version=preview"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("openai", "/v1?team=a%26b", "/v1/chat/completions?team=a%26b"),
        ("anthropic", "/v1/messages?team=a", "/v1/messages?team=a"),
    ],
)
def test_an_address_is_taken_as_people_paste_it(provider, given, asked):
    with StandIn("Yes") as server:
        assert answer(Model(f"{provider}:mine", server.url("anthropic") + given, KEY)) == "Yes"
    (request,) = server.requests
    assert (request.path, request.headers.get("api-key")) == (asked, KEY if "api-version" in given else None)
