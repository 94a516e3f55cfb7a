"""Collects all of the process's garbage when that is cheap or needed, and not when Python would."""

import asyncio
import gc
import sys

import psutil

_EVERY = 2  # seconds
_FEW_TASKS = 200  # an open request has about ten
_MORE_OBJECTS, _MORE_MEMORY = 1.05, 1.5
_YOUNG = 700, 10  # Python's own thresholds, which a command raises while it starts
_NEVER = 2**30


async def collect_on_growth() -> None:
    """Runs a full collection whenever the process has grown enough, until it is cancelled.

    A full collection stalls every caller while it walks all that lives: half a second with 1,000 open polls.
    Python starts one whenever enough objects have grown old, which in a steady stream of polls is every few
    seconds, and finds next to nothing. So a busy process waits until its memory has grown by half.
    """
    process, thresholds = psutil.Process(), gc.get_threshold()
    gc.set_threshold(*_YOUNG, _NEVER)

    def sizes() -> tuple[int, int]:
        return sys.getallocatedblocks(), process.memory_info().rss

    try:
        fewest, least = sizes()
        while True:
            await asyncio.sleep(_EVERY)
            objects, memory = sizes()
            fewest, least = min(fewest, objects), min(least, memory)
            cheap = objects > fewest * _MORE_OBJECTS and len(asyncio.all_tasks()) < _FEW_TASKS
            if cheap or memory > least * _MORE_MEMORY:
                gc.collect()
                fewest, least = sizes()
    finally:
        gc.set_threshold(*thresholds)
