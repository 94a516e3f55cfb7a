"""Each feature through each door, on a small and a large input: the median of five, in milliseconds.

python -m benchmarks.doors
"""

import asyncio
import base64
import statistics
import time
from contextlib import AsyncExitStack
from functools import partial

import httpx

from benchmarks.library import write_pages
from benchmarks.tasks import SIZES
from tests.app.doors.console.people import SCRIPTED, member
from tests.app.doors.gateway.doors import plain, stdio
from tests.pipelines.formats.samples import LARGE
from tests.pipelines.steps.extract.test_invoice import VERSIONS, embedded, pdf
from tests.support.deployment import Deployment, connect
from tests.support.stand_ins.model import StandIn, findings

DOORS = ("HTTP", "stdio", "JSON", "CLI", "console")
QUESTION = "Who approves the backup budget?"
UNLIMITED = dict.fromkeys(("gateway_rate", "gateway_burst", "gateway_budget"), 10**7)


async def median(action):
    times = []
    for _ in range(6):
        start = time.perf_counter()
        await action()
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times[1:]) * 1000:,.0f}"


async def row(feature, actions):
    cells = [await median(actions[door]) if door in actions else "" for door in DOORS]
    print(f"| {feature} | {' | '.join(cells)} |", flush=True)


async def job(door, prefix, http, path):
    """Runs a job from the file to its result and copy. Over stdio the file is named, elsewhere it is sent."""
    sent = (
        {"filename": path.name, "content_base64": base64.b64encode(path.read_bytes()).decode()}
        if http
        else {}
    )
    receipt = await door.call(f"{prefix}submit_document", **(sent or {"path": str(path)}))
    await door.call(f"{prefix}get_job_status", job_id=receipt["job_id"], wait_seconds=45)
    result = await door.call(f"{prefix}get_job_result", job_id=receipt["job_id"])
    if http and "download_url" in result:
        (await http.get(result["download_url"])).raise_for_status()


async def job_in_console(person, pipeline, path):
    assert (await person.open(await person.process(pipeline, path.name, path.read_bytes()))).status == 200


def documents(folder):
    reviewed = [("review", kind, size) for kind in SIZES for size in SIZES[kind][::2]]
    for pipeline, kind, size in [*reviewed, ("proofread", "docx", 40), ("proofread", "docx", 3000)]:
        (path := folder / f"{size}.{kind}").write_bytes(LARGE[kind](size, 1))
        yield pipeline, path
    name = next(iter(VERSIONS))
    (path := folder / "factur-x.pdf").write_bytes(pdf({name: embedded(name)}))
    yield "invoice", path


async def measure(deployment):
    async with deployment.organisation("default") as org, AsyncExitStack() as stack:
        enter = stack.enter_async_context
        key = (await org.key("review", "proofread", "invoice", "docs"))["key"]
        local, json_door = await enter(stdio(deployment)), await enter(plain(deployment.url, key))
        person, http = await enter(member(org, "manager")), await enter(httpx.AsyncClient(trust_env=False))
        command = partial(asyncio.to_thread, deployment.cli)
        for pipeline, path in documents(deployment.folder):
            async with connect(deployment.endpoint(pipeline), key) as agent:
                actions = {
                    "HTTP": partial(job, agent, "", http, path),
                    "stdio": partial(job, local, f"{pipeline}_", None, path),
                    "JSON": partial(job, json_door, f"{pipeline}.", http, path),
                    "CLI": partial(command, "run", pipeline, path, "-o", "out"),
                    "console": partial(job_in_console, person, pipeline, path),
                }
                await row(f"`{pipeline}`, {path.name}", actions)
        library, chat = (
            await enter(connect(f"{deployment.url}/mcp")),
            await enter(connect(deployment.endpoint("docs"), key)),
        )
        for count in (20, 5000):
            write_pages(pages := deployment.folder / f"pages-{count}", count, 3)
            await row(
                f"Sync, {count:,} pages unchanged",
                {"CLI": partial(command, "library", "sync", pages, "--public")},
            )
            for tool, agent, arguments, in_console in (
                ("search_docs", library, {"query": QUESTION}, partial(person.open, f"/library?q={QUESTION}")),
                ("query_docs_filesystem", library, {"command": "grep -rl 'audit budget' / | wc -l"}, None),
                (
                    "ask",
                    chat,
                    {"message": QUESTION},
                    partial(person.post, "/", "ask", SCRIPTED, pipeline="docs", message=QUESTION),
                ),
            ):
                actions = {
                    "HTTP": partial(agent.call, tool, **arguments),
                    "stdio": partial(local.call, f"docs_{tool}", **arguments),
                    "JSON": partial(json_door.call, f"docs.{tool}", **arguments),
                }
                await row(
                    f"`{tool}`, {count:,} pages", actions | ({"console": in_console} if in_console else {})
                )
        await row(
            "Listing keys",
            {"CLI": partial(command, "keys", "list"), "console": partial(person.open, "/keys")},
        )


def main():
    print(f"| Feature | {' | '.join(DOORS)} |\n|---|{'--:|' * len(DOORS)}")
    with StandIn(lambda request: findings() if request.schema else "The auditor.") as provider:
        model = {
            name.removeprefix("APOSTIL_").lower(): value for name, value in provider.environment().items()
        }
        with Deployment(**model, **UNLIMITED) as deployment:
            deployment.serve()
            asyncio.run(measure(deployment))


if __name__ == "__main__":
    main()
