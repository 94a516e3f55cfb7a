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

from apostil.pipelines.limits import BATCH_DOCUMENTS
from benchmarks import stock, tasks
from tests.support.deployment import Deployment
from tests.support.rpc_client import inline

OFFICE = ("docx", "xlsx", "pptx", "pdf")
NOTE = [{"block": "b1", "comment": "Read."}]  # so that every copy of a batch is written
PEERS = {
    "adeu": ("adeu>=3", ("docx",)),
    "markitdown": ("markitdown[docx,xlsx,pptx,pdf]", OFFICE),
    "anydoc": ("firecrawl-anydoc", OFFICE),
}


def one_of_each(found):
    return list({task.kind: task for task in reversed(found)}.values())


async def apostil_seconds(found):
    """Times each task, from its submission to the download of its copy and text; and then all as batches."""
    seconds = {}
    with Deployment() as deployment:
        deployment.serve()
        async with deployment.organisation() as org, org.agent() as agent:

            async def timed(**arguments):
                start = time.perf_counter()
                job = await agent.call("submit_document", wait_seconds=45, **arguments)
                result = job.get("result") or await agent.result(job["job_id"])
                for link in result.keys() & {"download_url", "text_url"}:
                    await agent.download(result[link])
                return time.perf_counter() - start

            for task in [*one_of_each(found), *found]:
                seconds[task.name] = await timed(**inline(task.name, task.data), annotations=task.notes)
            documents = [inline(task.name, task.data) for task in found]
            batches = [
                documents[start : start + BATCH_DOCUMENTS] for start in range(0, len(found), BATCH_DOCUMENTS)
            ]
            return seconds, sum([await timed(documents=batch, annotations=NOTE) for batch in batches])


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
    ours, as_a_batch = asyncio.run(apostil_seconds(found))
    others = {"stock": stock_seconds(found)} | {
        name: peer_seconds(name, found) for name in PEERS if options.peers
    }
    groups = {task.kind: [t for t in found if t.kind == task.kind] for task in found} | {"all": found}
    print(f"{'':6}{'files':>6}{'seconds':>9}" + "".join(f"{name:>12}" for name in others))
    for kind, group in groups.items():
        ratios = "".join(f"{ratio(group, ours, theirs):>12}" for theirs in others.values())
        print(f"{kind:6}{len(group):6}{sum(ours[task.name] for task in group):9.2f}{ratios}")
    print(f"{'batch':6}{len(found):6}{as_a_batch:9.2f}{sum(others['stock'].values()) / as_a_batch:11.1f}x")


if __name__ == "__main__":
    main()
