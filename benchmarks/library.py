"""Measures the library's speed and its search, through the real command and a real server.

python -m benchmarks.library scale [PAGES [SECTIONS]]
python -m benchmarks.library retrieval FOLDER

FOLDER holds docs.jsonl ({id, title, text}) and queries.jsonl ({text, relevant: [id]}).
APOSTIL_EMBEDDING_MODEL chooses the model. With APOSTIL_DATA_DIR, a second run reuses the first one's vectors.
"""

import asyncio
import json
import math
import os
import random
import resource
import sys
import time
from pathlib import Path
from statistics import mean, median, quantiles

import httpx

from apostil.app.settings import Settings
from tests.support.deployment import Deployment, connect

WORDS = """account address agent approval archive audit backup balance billing branch budget cache calendar
certificate claim client cluster comment contract credit currency customer database deadline delivery deposit
device discount document domain employee encryption estimate expense export filter firewall folder forecast
gateway holiday import incident index insurance invoice key ledger licence limit meeting message migration
network notice order password payment payroll permission policy printer privacy project purchase queue receipt
refund region release report request retention review role salary schedule search server session shipment
signature storage supplier support tax template ticket token training transfer travel upgrade upload user
vendor version warranty webhook workflow""".split()  # noqa: SIM905
VERBS = ("changes", "needs", "replaces", "protects", "records", "delays", "approves", "removes")


def sentence(chance):
    first, second, third = chance.sample(WORDS, 3)
    return f"The {first} {chance.choice(VERBS)} each {second} in the {third}."


def write_pages(folder, count, sections):
    chance = random.Random(1)
    for number in range(count):
        path = folder / f"part-{number % 100}" / f"page-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        parts = (
            f"{'##' if index else '#'} {' '.join(chance.sample(WORDS, 2)).capitalize()} {number}\n\n"
            + " ".join(sentence(chance) for _ in range(6))
            for index in range(sections)
        )
        path.write_text("\n\n".join(parts) + "\n")


def timed_sync(deployment, folder):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.perf_counter(), cpu()
    done = deployment.cli("library", "sync", folder, "--public")
    wall, used = time.perf_counter() - started, cpu() - used
    print(
        f"sync: {wall:.2f} s, {used:.2f} s of CPU; {done['embedded']:,} embedded; search is {done['search']}"
    )
    return wall, used


async def milliseconds(http, method, **params):
    """Times one request over bare HTTP, since a client library's own cost would flatter every ratio."""
    started = time.perf_counter()
    response = await http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    assert '"result"' in response.text, response.text
    assert '"isError":true' not in response.text, response.text
    return (time.perf_counter() - started) * 1000


def spread(times):
    return f"median {median(times):.1f} ms, 95% under {quantiles(times, n=20)[-1]:.1f} ms"


async def latencies(url):
    chance = random.Random(2)
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
    async with httpx.AsyncClient(base_url=url, headers=headers, trust_env=False, timeout=120) as http:

        def search():
            return milliseconds(http, "tools/call", name="search_docs", arguments={"query": sentence(chance)})

        def query():
            arguments = {"command": "rg -c 'refund|invoice' / | sort -t: -k2 -nr | head"}
            return milliseconds(http, "tools/call", name="query_docs_filesystem", arguments=arguments)

        async def keep(calling):
            while True:
                await calling()

        print(f"first search, which loads the library and the model: {await search():.0f} ms")
        pairs = [(await milliseconds(http, "tools/list"), await search()) for _ in range(300)]
        listings, searches = zip(*pairs, strict=True)
        print(f"tools/list: {spread(listings)}\nsearch: {spread(searches)}")
        print(f"search takes {median(searches) / median(listings):.1f} times as long as tools/list")
        print(f"rg over all pages: {spread([await query() for _ in range(10)])}")
        for name, calling in (("search", search), ("run rg", query)):
            others = [asyncio.create_task(keep(calling)) for _ in range(4)]
            busy = [await milliseconds(http, "tools/list") for _ in range(100)]
            print(f"tools/list while four callers {name} without pause: {spread(busy)}")
            for other in others:
                other.cancel()


def scale(deployment, count="10000", sections="3"):
    folder = deployment.folder / "pages"
    write_pages(folder, int(count), int(sections))
    first = timed_sync(deployment, folder)
    with (folder / "part-0" / "page-0.md").open("a") as page:
        page.write(f"\nThis line was added at {time.time()}.\n")
    wall, used = (after / before for after, before in zip(timed_sync(deployment, folder), first, strict=True))
    print(f"after one edit: {wall:.2%} of the first sync's time, {used:.2%} of its CPU")
    asyncio.run(latencies(deployment.url))


def ndcg(ranked, relevant):
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    found = sum(gain for gain, name in zip(gains, ranked, strict=False) if name in relevant)
    return found / sum(gains[: len(relevant)])


def retrieval(deployment, source):
    documents, queries = (
        [json.loads(line) for line in Path(source, name).read_text().splitlines()]
        for name in ("docs.jsonl", "queries.jsonl")
    )
    (folder := deployment.folder / "pages").mkdir()
    for document in documents:
        (folder / f"{document['id']}.md").write_text(f"# {document['title']}\n\n{document['text']}\n")
    timed_sync(deployment, folder)

    async def scores():
        async with connect(f"{deployment.url}/mcp") as agent:
            results = [await agent.call("search_docs", query=query["text"], k=10) for query in queries]
        ranked = [dict.fromkeys(Path(hit["path"]).stem for hit in result["hits"]) for result in results]
        return [ndcg(names, set(query["relevant"])) for names, query in zip(ranked, queries, strict=True)]

    print(
        f"nDCG@10 over {len(queries)} queries and {len(documents):,} pages: {mean(asyncio.run(scores())):.3f}"
    )


if __name__ == "__main__":
    chosen = {"embedding_model": Settings().embedding_model, "data_dir": os.environ.get("APOSTIL_DATA_DIR")}
    limits = {"library_requests_per_hour": 10**6, "library_searches_per_hour": 10**6}
    with Deployment(**limits, **{name: value for name, value in chosen.items() if value}) as deployment:
        deployment.serve("--workers", 0)
        {"scale": scale, "retrieval": retrieval}[sys.argv[1]](deployment, *sys.argv[2:])
