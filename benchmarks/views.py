"""What a page of each view costs over MCP, in status calls, for small and for very large documents.

python -m benchmarks.views [FILE…]
"""

import asyncio
import statistics
import sys
import time
from pathlib import Path

from tests.pipelines.formats.samples import LARGE
from tests.support.deployment import Deployment

# The small ones are about the largest whose indexes are not stored.
SIZES = [("docx", 450), ("docx", 30_000), ("pdf", 1000), ("pptx", 1000), ("xlsx", 2300), ("xlsx", 1_000_000)]
ROUNDS = 15


async def requests(agent, job_id):
    """Returns a call of each view. Places and words are taken from the middle of the document."""
    outline = (await agent.result(job_id, view="outline"))["outline"] or [{"location": "b1"}]
    place = outline[len(outline) // 2]["location"]
    if "!" in place:
        last = int(place.rpartition(":")[2].lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        place = f"{place.partition('!')[0]}!A{last // 2}:H{last // 2 + 40}"
    text = (await agent.result(job_id, view="text", at=place))["text"]
    words = [word for word in text.split() if word.isalpha()]
    return {
        "text": {"view": "text"},
        "text at": {"view": "text", "at": place},
        "outline": {"view": "outline"},
        "phrase": {"view": "search", "query": " ".join(words[-2:])},
        "5 words": {"view": "search", "query": " ".join(list(dict.fromkeys(words))[-5:][::-1])},
        "changes": {"view": "changes"},
        "comments": {"view": "comments"},
        "formulas": {"view": "formulas"},
    }


async def seconds(call):
    start = time.perf_counter()
    await call
    return time.perf_counter() - start


async def main():
    files = [(Path(name).name, Path(name).read_bytes()) for name in sys.argv[1:]]
    files = files or [(f"{size:,}.{kind}", LARGE[kind](size, 1)) for kind, size in SIZES]
    with Deployment() as deployment:
        deployment.serve("--workers", 1)
        async with deployment.organisation() as org, org.agent() as agent:
            for name, data in files:
                job_id = await agent.submit(name, data)
                asked = await requests(agent, job_id)
                times = {label: [] for label in ("status", *asked)}
                for _ in range(ROUNDS):
                    times["status"].append(await seconds(agent.status(job_id)))
                    for label, arguments in asked.items():
                        times[label].append(
                            await seconds(agent.call("get_job_result", job_id=job_id, **arguments))
                        )
                status = statistics.median(times.pop("status"))
                ratios = ", ".join(
                    f"{label} {statistics.median(own) / status:.1f}" for label, own in times.items()
                )
                first = max(own[0] for own in times.values()) / status
                print(f"{name}: status {status * 1000:.1f} ms; {ratios}; slowest first call {first:.1f}")


if __name__ == "__main__":
    asyncio.run(main())
