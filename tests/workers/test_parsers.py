"""Real parser processes: who gets one, and what one may use."""

import asyncio

import psutil
import pytest

from apostil.pipelines import limits
from apostil.pipelines.document import unreported
from apostil.pipelines.errors import TooLarge
from apostil.workers import shares
from apostil.workers.parsers.parser import ParserCall, ParserDied
from apostil.workers.parsers.pool import Parsers
from apostil.workers.shares import Ticket
from tests.support.deployment import eventually, kill
from tests.support.needs import program
from tests.support.old_files import slow_rtf
from tests.workers import work

FOREVER = 1000


@pytest.fixture
async def parsers(fork_server):
    async with Parsers(fork_server, 1) as pool:
        pool.tasks = []
        yield pool
        for task in pool.tasks:
            task.cancel()
        await asyncio.gather(*pool.tasks, return_exceptions=True)


def start(parsers, who, function, *args, size=0):
    call = ParserCall(function, args, {}, size, unreported)
    parsers.tasks.append(asyncio.create_task(parsers.run(Ticket(*who.split()), call)))
    return parsers.tasks[-1]


async def test_long_documents_hold_up_their_own_key_and_nobody_else(parsers):
    for who in ("a 1", "a 1", "b 1"):
        start(parsers, who, work.sleep, FOREVER)
    own = start(parsers, "a 1", work.pid)
    await asyncio.wait_for(asyncio.gather(*(start(parsers, who, work.pid) for who in ("a 2", "c 1"))), 20)
    assert not own.done()


async def test_an_organisation_cannot_take_the_extra_parsers_with_many_keys(parsers):
    for key in range(30):
        start(parsers, f"a {key}", work.sleep, FOREVER)
    await asyncio.sleep(0.6)
    parser = psutil.Process(await asyncio.wait_for(start(parsers, "b 1", work.pid), 20))
    assert len(parser.parent().children()) <= 4


async def test_organisations_take_turns_at_a_parser(parsers):
    ended = []
    for who in ["a 1"] * 20 + ["a 2", "b 1"]:
        start(parsers, who, work.pid).add_done_callback(lambda _, who=who: ended.append(who))
    await asyncio.gather(*parsers.tasks)
    assert {"a 2", "b 1"} <= set(ended[:5])


async def test_a_call_that_is_cancelled_while_it_waits_or_works_frees_its_place(parsers):
    parser = psutil.Process(await start(parsers, "a 1", work.pid))
    working, waiting = (start(parsers, "a 1", work.sleep, FOREVER) for _ in range(2))
    await asyncio.sleep(0.05)
    waiting.cancel()
    working.cancel()
    assert await start(parsers, "a 1", work.pid) != parser.pid
    assert parsers.spare == 1
    eventually(lambda: not parser.is_running())


@pytest.mark.parametrize("call", [(work.spin, FOREVER), (work.spin_in_a_fork,)], ids=["itself", "its fork"])
async def test_processor_time_is_limited(parsers, monkeypatch, call):
    monkeypatch.setattr(limits, "_SECONDS", 0.2)
    with pytest.raises(TooLarge, match="seconds of processor time, the limit for a file of its size"):
        await start(parsers, "a 1", *call)
    await start(parsers, "a 1", work.sleep, 0.7)  # waiting is not work


async def test_a_larger_file_and_a_scan_get_more_time(parsers, monkeypatch):
    monkeypatch.setattr(limits, "_SECONDS", 0.1)
    await start(parsers, "a 1", work.spin, 0.7, size=100_000)
    await start(parsers, "a 1", work.spin, 0.7, 1)


async def test_memory_is_limited_by_the_size_of_the_file(parsers, monkeypatch):
    monkeypatch.setattr(limits, "_MEMORY_BYTES", 150 << 20)
    with pytest.raises(TooLarge, match="GB of memory, the limit"):
        await start(parsers, "a 1", work.hoard, 200)
    await start(parsers, "a 1", work.hoard, 200, size=100_000)


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("_SECONDS", 0.2, "processor time"), ("MAX_MEMORY_BYTES", 60 << 20, "memory")],
)
async def test_libreoffice_counts_towards_the_limits(parsers, monkeypatch, tmp_path, limit, value, words):
    program("soffice")
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(TooLarge, match=f"{words}, the limit"):
        await start(parsers, "a 1", work.convert, slow_rtf(), tmp_path, size=0)
    eventually(
        lambda: (
            not any((one.info["cwd"] or "").startswith(str(tmp_path)) for one in psutil.process_iter(["cwd"]))
        ),
        3,
    )


async def test_a_killed_fork_server_is_started_again(parsers):
    parser = psutil.Process(await start(parsers, "a 1", work.pid))
    working = start(parsers, "a 1", work.sleep, FOREVER)
    await asyncio.sleep(0.05)
    kill(parser.parent())
    kill(parser)  # which only Linux does by itself
    with pytest.raises(ParserDied):
        await working
    assert await start(parsers, "a 1", work.pid)


def test_a_full_worker_passes_over_those_who_have_their_share():
    def passed_over(**jobs):
        return shares.at_their_share_of_jobs([Ticket(*who) for who, n in jobs.items() for _ in range(n)])

    assert passed_over(ax=199) == set()
    assert passed_over(ax=200) == passed_over(ax=200, bx=99) == passed_over(ax=200, ay=99) == {("a", "x")}
    assert passed_over(ax=150, ay=50, bx=50) == {("a", "x"), ("a", "y")}
    assert ("a",) in shares.at_their_share_of_jobs([Ticket("a", str(key)) for key in range(200)])
