import asyncio
import json

from hypothesis import given
from hypothesis import strategies as st
from starlette.requests import Request

from apostil.app.doors.http.json_bodies import ValueCounter, limited

TEXT = st.text('\\",[{é\n', max_size=8)
JSON = st.recursive(TEXT | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner))


def members(value):
    """An empty object or array counts as having one."""
    if not isinstance(value, list | dict):
        return 0
    return max(len(value), 1) + sum(map(members, value.values() if isinstance(value, dict) else value))


@given(JSON, st.integers(1, 9))
def test_values_are_counted_however_the_body_is_cut_and_whatever_its_strings_hold(value, step):
    body, counter = json.dumps(value).encode(), ValueCounter()
    for start in range(0, len(body), step):
        counter.feed(body[start : start + step])
    assert counter.values == members(value)


async def test_an_organisations_dense_bodies_wait_for_each_other_and_for_nobody_else():
    async def read(org, values):
        async def receive():
            return {"type": "http.request", "body": json.dumps([0] * values).encode()}

        await limited(Request({"type": "http", "state": {"org": org}}), receive)()
        order.append((org, values))

    order = []
    await asyncio.gather(read("a", 90_000), read("a", 3000), read("a", 10), read("b", 3000))
    assert order[-1] == ("a", 3000)
