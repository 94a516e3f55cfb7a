"""How a job's processor time and memory grow with its document and its annotations.

python -m benchmarks.scaling [FORMAT…]
"""

import gc
import multiprocessing
import resource
import sys
import time

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document import markdown
from apostil.pipelines.finding import Finding
from benchmarks.tasks import task
from tests.pipelines.formats.samples import LARGE

SIZES = {
    "docx": 30_000,
    "xlsx": 1_000_000,
    "pptx": 1000,
    "pdf": 1000,
    "odt": 30_000,
    "ods": 200_000,
    "odp": 1000,
}


def job(data, notes):
    """Returns the least time of three runs, and the peak memory. It collects garbage as a parser does."""
    gc.set_threshold(500_000)
    findings, seconds = [Finding(**note) for note in notes], []
    for _ in range(3):
        start = time.process_time()
        document = formats.read(data)
        markdown.render(document)
        annotate(document, findings, "Benchmark")
        seconds.append(time.process_time() - start)
        del document
        gc.collect()
    return min(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    print("format     size  seconds  peak MB  10x the size  10x the annotations")
    # Forked from a small server: a process started by this one would inherit its peak memory.
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        for kind in sys.argv[1:] or SIZES:
            small, large = (LARGE[kind](size, 1) for size in (SIZES[kind] // 10, SIZES[kind]))
            cases = [(small, 12), (large, 12), (small, 500), (small, 5000)]
            (tenth, _), (whole, memory), (few, _), (many, _) = (
                pool.apply(job, (data, task("", data, 1, quotes).notes)) for data, quotes in cases
            )
            growth = f"{whole / tenth:13.1f}x{many / few:20.1f}x"
            print(f"{kind:6}{SIZES[kind]:9,}{whole:9.2f}{memory:9.0f}{growth}")


if __name__ == "__main__":
    main()
