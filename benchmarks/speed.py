"""Apostil over MCP beside the stock libraries and other tools, which run in process.

python -m benchmarks.speed [FOLDER] [--peers] [--seed N]
"""

import argparse
import asyncio
import json
import logging
import os
import subprocess
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path

from benchmarks import stock, tasks
from tests.support.deployment import Deployment

OFFICE = ("docx", "xlsx", "pptx", "pdf")
PEERS = {
    "adeu": ("adeu>=3", ("docx",)),
    "markitdown": ("markitdown[docx,xlsx,pptx,pdf]", OFFICE),
    "anydoc": ("firecrawl-anydoc", OFFICE),
}


def one_of_each(found):
    return list({task.kind: task for task in reversed(found)}.values())


async def apostil_seconds(found):
    """Times each task: submitting, waiting, reading the result, and downloading the copy and its text."""
    seconds = {}
    with Deployment() as deployment:
        deployment.serve()
        async with deployment.organisation() as org, org.agent() as agent:
            for task in [*one_of_each(found), *found]:
                start = time.perf_counter()
                result, _ = await agent.process(task.name, task.data, annotations=task.notes)
                await agent.download(result["text_url"])
                seconds[task.name] = time.perf_counter() - start
    return seconds


def stock_seconds(found):
    seconds = {}
    for task in [*one_of_each(found), *found]:
        with suppress(Exception):  # a file that the library cannot open is left out of its ratio
            start = time.perf_counter()
            stock.run(task)
            seconds[task.name] = time.perf_counter() - start
    return seconds


def peer_seconds(name, found):
    requirement, kinds = PEERS[name]
    with tempfile.TemporaryDirectory() as folder:
        taken = [task for task in found if task.kind in kinds]
        for task in taken:
            Path(folder, task.name).write_bytes(task.data)
        Path(folder, "notes.json").write_text(json.dumps({task.name: task.notes for task in taken}))
        uv = ["uv", "run", "--quiet", "--no-project", "--isolated", "--with", requirement]
        python = ["--python", os.environ.get("PEER_PYTHON", ">=3.12"), "python", "-P"]
        subprocess.run(
            [*uv, *python, Path(__file__).with_name("peer.py"), name, folder],
            env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
            check=True,
            capture_output=True,
        )
        return json.loads(Path(folder, "seconds.json").read_text())


def ratio(found, ours, theirs):
    names = [task.name for task in found if task.name in theirs]
    return f"{sum(theirs[n] for n in names) / sum(ours[n] for n in names):.1f}x" if names else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="real documents; default: generated ones")
    parser.add_argument(
        "--peers", action="store_true", help="also adeu, markitdown and anydoc, fetched by uv"
    )
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    logging.disable(logging.ERROR)
    warnings.simplefilter("ignore")
    found = (
        tasks.from_folder(options.folder, options.seed) if options.folder else tasks.generated(options.seed)
    )
    ours = asyncio.run(apostil_seconds(found))
    others = {"stock": stock_seconds(found)} | {
        name: peer_seconds(name, found) for name in PEERS if options.peers
    }
    groups = {task.kind: [t for t in found if t.kind == task.kind] for task in found} | {"all": found}
    print(f"{'':6}{'files':>6}{'seconds':>9}" + "".join(f"{name:>12}" for name in others))
    for kind, group in groups.items():
        ratios = "".join(f"{ratio(group, ours, theirs):>12}" for theirs in others.values())
        print(f"{kind:6}{len(group):6}{sum(ours[task.name] for task in group):9.2f}{ratios}")


if __name__ == "__main__":
    main()
