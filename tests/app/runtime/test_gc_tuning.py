import asyncio
import gc
import weakref

import psutil

from apostil.app.runtime.gc_tuning import collect_on_growth


class Cycle:
    def __init__(self):
        self.itself = self


async def test_old_garbage_goes_when_memory_grows_and_not_when_objects_merely_age():
    collecting = asyncio.create_task(collect_on_growth())
    await asyncio.sleep(0)
    cycle = Cycle()
    gc.collect()
    gone = weakref.ref(cycle)
    del cycle
    for _ in range(20):
        assert [[] for _ in range(50_000)]
    assert gone()
    gone().load = b"x" * psutil.Process().memory_info().rss
    while gone():
        await asyncio.sleep(0.05)
    collecting.cancel()
