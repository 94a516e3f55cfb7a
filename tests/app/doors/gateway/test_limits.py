import asyncio
import math
from collections import Counter
from dataclasses import replace

import pytest

from apostil.storage.accounts.rates import Allowance, Rates
from apostil.storage.redis.connection import Script, new_id
from tests.app.doors.gateway.doors import plain, refusal, stdio, through
from tests.support.deployment import Deployment, free_port


@pytest.fixture(scope="module")
def server():
    """Two servers, with a rate so low that no unit comes back during a test."""
    with Deployment(gateway_rate=1, gateway_burst=9) as deployment:
        deployment.serve("--workers", 0)
        deployment.serve("--workers", 0, port=(port := free_port()))
        deployment.second_url = f"http://127.0.0.1:{port}"
        yield deployment


@pytest.fixture
def allowance():
    return Allowance(new_id("client"), rate=1, burst=4, budget=10, idle=3600)


async def pass_minutes(org, allowance, minutes):
    await org.store.redis.hincrby(f"apostil:rate:{allowance.client}", "at", -60_000 * minutes)


async def test_all_doors_and_servers_count_together(server, org):
    key = (await org.key())["key"]
    async with through("mcp", server, key) as mcp, plain(server.second_url, key) as second:
        codes = await asyncio.gather(*(refusal(door, "meta.tools") for door in [mcp, second] * 15))
        assert Counter(codes) == {None: 9, "rate_limited": 21}
        assert 0 < int((await second.http.post("/tool/meta.tools")).headers["Retry-After"]) <= 60
        assert (await second.http.get("/tools")).status_code == 200
    async with plain(server.url, (await org.key())["key"]) as another_key, plain(server.url) as anyone:
        assert await refusal(another_key, "meta.tools") is None
        assert [await refusal(anyone, "docs.list_docs") for _ in range(5)] == [*[None] * 4, "rate_limited"]
        assert await refusal(anyone, "meta.tools") is None


async def test_a_refusal_costs_nothing(server, org):
    async with plain(server.url, (await org.key("review"))["key"]) as door:
        for _ in range(6):
            assert await refusal(door, "no.such") == "unknown_tool"
            assert await refusal(door, "comment.cancel_job", job_id="x") == "forbidden"
            assert await refusal(door, "docs.read_doc") == "invalid_arguments"
            assert await refusal(door, "docs.read_doc", path="missing.md") == "not_found"
            assert await refusal(door, "review.cancel_job", job_id="x") == "not_found"
        assert [await refusal(door, "meta.tools") for _ in range(10)] == [*[None] * 9, "rate_limited"]


async def test_over_stdio_the_budget_lasts_as_long_as_the_process():
    with Deployment(gateway_budget=3) as deployment:
        for _ in range(2):
            async with stdio(deployment) as door:
                codes = [await refusal(door, tool) for tool in ["docs_list_docs"] * 2 + ["meta_tools"] * 2]
                assert codes == [None, "budget_exhausted", None, "budget_exhausted"]
        async with deployment.organisation() as org:
            assert not await org.store.redis.keys("apostil:rate:*")


async def test_the_rate_recovers_up_to_the_burst_and_the_budget_does_not(org, allowance):
    rates = Rates(org.store.redis)
    assert await rates.take(allowance, 4) == 0
    assert 60 < await rates.take(allowance, 2) <= 120
    await pass_minutes(org, allowance, 50)
    assert await rates.take(allowance, 4) == 0
    assert await rates.take(allowance, 1) > 0
    await pass_minutes(org, allowance, 50)
    assert await rates.take(allowance, 3) == math.inf
    await rates.give_back(allowance, 1)
    assert await rates.take(allowance, 3) == 0


async def test_a_session_ends_only_when_its_client_is_idle(org, allowance):
    rates, record = Rates(org.store.redis), f"apostil:rate:{allowance.client}"
    allowance = replace(allowance, budget=1)
    await rates.take(allowance, 1)
    assert 3000 < await org.store.redis.ttl(record) <= 3600
    await org.store.redis.expire(record, 600)
    assert await rates.take(allowance, 1) == math.inf
    assert await org.store.redis.ttl(record) > 3000
    await org.store.redis.expire(record, 0)
    assert await rates.take(allowance, 1) == 0


async def test_a_call_heavier_than_the_burst_is_still_possible(org, allowance):
    rates, allowance = Rates(org.store.redis), replace(allowance, burst=1)
    assert await rates.take(allowance, 2) == 0
    assert 60 < await rates.take(allowance, 2) <= 120


async def test_a_command_that_is_sent_twice_counts_once(org, allowance):
    for _ in range(2):
        await Script(org.store.redis, "rate")(**vars(allowance), weight=2, receipt=allowance.client)
    assert await Rates(org.store.redis).take(allowance, 2) == 0


@pytest.mark.parametrize(("settings", "last"), [({}, None), ({"gateway_budget": 30}, "rate_limited")])
async def test_over_stdio_the_pipelines_weigh_nothing_unless_a_setting_is_given(settings, last):
    with Deployment(**settings) as deployment:
        async with stdio(deployment) as door:
            codes = [await refusal(door, "comment_submit_document", filename="a.docx") for _ in range(14)]
    assert last in codes
    assert set(codes) <= {None, last}
