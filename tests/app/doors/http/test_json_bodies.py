import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.requests import Request

from apostil.app.doors.http.inline_files import InlineFiles
from apostil.app.doors.http.json_bodies import ValueCounter, limited
from apostil.app.errors import Refusal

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

        await limited(Request({"type": "http", "headers": [], "state": {"org": org}}), receive, 10**6)()
        order.append((org, values))

    order = []
    await asyncio.gather(read("a", 90_000), read("a", 3000), read("a", 10), read("b", 3000))
    assert order[-1] == ("a", 3000)


FILE = st.lists(st.sampled_from(["UEsDBBQABg", "/", "\n", "\\", "é", "😀", "="])).map("".join)
NAME = st.sampled_from(["content_base64", 'x"content_base64', "content_base64x"])


@given(
    st.lists(st.dictionaries(NAME, FILE | st.none()) | st.just('"content_base64": "a')),
    st.integers(1, 90),
    st.booleans(),
)
def test_files_that_are_set_aside_come_back_the_same_however_the_body_is_cut(value, step, escaped):
    body, files = json.dumps(value, ensure_ascii=escaped).encode(), InlineFiles()
    starts = range(0, len(body), step)
    parsed = json.loads(b"".join(files.feed(body[n : n + step], last=n == starts[-1]) for n in starts))
    assert files.restored(parsed) == value
    assert not any("UEsD" in (one.get("content_base64") or "") for one in parsed if isinstance(one, dict))


async def test_a_body_of_unstated_length_is_limited_with_its_files():
    async def receive():
        return {"type": "http.request", "body": next(pieces), "more_body": True}

    pieces = iter([b'{"content_base64": "', *[b"A" * 2**20] * 3])
    read = limited(Request({"type": "http", "headers": []}), receive, 3 * 2**20)
    assert len(b"".join([(await read())["body"] for _ in range(3)])) < 100
    with pytest.raises(Refusal, match="too_large"):
        await read()
