"""What a page image costs over MCP, and a conversion beside LibreOffice's own command.

python -m benchmarks.page_images
"""

import asyncio
import resource
import statistics
import tempfile
import time
from pathlib import Path

from apostil.pipelines.formats import old_formats
from tests.pipelines.formats.samples import LARGE
from tests.support.deployment import Deployment
from tests.support.needs import libreoffice
from tests.support.old_files import old_file

SIZES = [("pdf", 100), ("docx", 50), ("docx", 1500), ("pptx", 50), ("xlsx", 10_000)]


def processor_seconds(work):
    """Returns the median time that the processes started by `work` take."""
    times = []
    for _ in range(5):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        work()
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return statistics.median(times)


def conversion():
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "short.doc")).write_bytes(data := old_file("doc"))
        ours = processor_seconds(lambda: old_formats.convert(data, None))
        stock = processor_seconds(lambda: libreoffice(path, "docx"))
    print(f"A short .doc: {ours:.2f} s; `soffice --convert-to` with a new profile: {stock:.2f} s")


async def images():
    with Deployment() as deployment:
        deployment.serve("--workers", "1")
        async with deployment.organisation() as org, org.agent() as agent:
            for kind, size in SIZES:
                await agent.result(job_id := await agent.submit(f"a.{kind}", LARGE[kind](size, 1)))
                times = []
                for at in ("page 1", "page 2", "page 2"):
                    start = time.perf_counter()
                    shown = await agent.call("get_job_result", job_id=job_id, view="image", at=at)
                    times.append(time.perf_counter() - start)
                first, second, again = (f"{1000 * seconds:,.0f} ms" for seconds in times)
                print(f"{kind}, {shown['image']['pages']} pages: first {first}, next {second}, again {again}")


if __name__ == "__main__":
    conversion()
    asyncio.run(images())
