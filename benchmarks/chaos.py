"""Runs mixed jobs through the processes of compose.yaml while they are killed, and checks every job.

    python -m benchmarks.chaos --seed 1 --jobs 2000

The seed fixes the jobs, the faults, and after how many jobs each fault comes. See docs/reliability.md.
"""

import argparse
import asyncio
import sys
import time

from tests.support.chaos import run

MAX_TAKEOVER_SECONDS = 15  # seconds within which a dead worker's job should be running again


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--faults", type=int, default=30)
    given, started = parser.parse_args(), time.monotonic()
    report = asyncio.run(run(given.seed, given.jobs, given.faults))
    slowest = max(report.takeovers, default=0)
    print(
        f"Seed {given.seed}: {given.jobs:,} jobs, {time.monotonic() - started:.0f} s, {dict(report.statuses)}"
    )
    print(f"Batches among them: {report.batches:,}")
    print(f"Killed: {dict(report.faults)}. Calls repeated by clients: {report.retries:,}")
    print(f"Jobs taken over from a dead worker: {len(report.takeovers)}")
    print(f"Slowest takeover: {slowest:.1f} s (target: at most {MAX_TAKEOVER_SECONDS})")
    print(f"Wrong: {len(report.wrong)} (target: 0)", *report.wrong[:20], sep="\n")
    sys.exit(bool(report.wrong) or slowest > MAX_TAKEOVER_SECONDS)


if __name__ == "__main__":
    main()
