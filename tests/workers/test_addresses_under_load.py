import asyncio
import socket
import threading

from apostil.workers.fetch.addresses import resolve
from apostil.workers.shares import MAX_JOBS


async def test_names_that_resolve_slowly_hold_up_no_other(monkeypatch):
    ended = threading.Event()

    def stub_resolver(host, *_, **__):
        if host == "slow.test":
            ended.wait(30)
        return [(0, 0, 0, "", ("127.0.0.1", 0))]

    monkeypatch.setattr(socket, "getaddrinfo", stub_resolver)
    slow = asyncio.gather(*(resolve("slow.test") for _ in range(MAX_JOBS)))
    await asyncio.sleep(0)
    try:
        assert await asyncio.wait_for(resolve("quick.test"), 10) == ["127.0.0.1"]
    finally:
        ended.set()
        await slow
