"""Collects all of the process's garbage when its memory has grown, and not when Python would."""

import asyncio
import gc

import psutil

_GROWTH = 1.5
_NEVER = 2**30


async def collect_on_growth() -> None:
    """Runs until cancelled.

    A full collection stalls every caller while it walks all that lives: half a second with 1,000 open polls.
    Python starts one whenever enough objects have grown old, which in a steady stream of polls is every few
    seconds, and finds next to nothing.
    """
    process, thresholds = psutil.Process(), gc.get_threshold()
    gc.set_threshold(*thresholds[:2], _NEVER)
    try:
        least = process.memory_info().rss
        while True:
            await asyncio.sleep(1)
            least = min(least, now := process.memory_info().rss)
            if now > least * _GROWTH:
                gc.collect()
                least = process.memory_info().rss
    finally:
        gc.set_threshold(*thresholds)
