"""Faults of the machine: killed processes, a restart of Redis, a full disk."""

import re
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import anyio
import httpx
import psutil
import pytest

from tests.support import chaos
from tests.support.deployment import APOSTIL, Deployment, Refused, answers, connect, eventually, kill
from tests.support.needs import program
from tests.support.rpc_client import RpcClient
from tests.support.samples import heavy_docx, word
from tests.support.stand_ins.model import INPUT_TOKENS, Reply, StandIn, findings
from tests.support.stand_ins.redis_server import DURABLE, redis_server


async def test_every_job_ends_once_while_each_kind_of_process_is_killed():
    report = await chaos.run(seed=1, jobs=75, fault_count=len(chaos.FAULTS))
    assert report.wrong == []
    assert set(report.faults) == set(chaos.FAULTS)
    assert report.statuses.total() == 75


async def test_work_that_ends_while_redis_is_down_is_not_done_again(tmp_path):
    answer, flags = threading.Event(), f"{DURABLE} --dir {tmp_path}"
    with StandIn(Reply(findings(), until=answer)) as model, redis_server(flags) as (url, redis):
        settings = {"model": "openai:stand-in", "model_base_url": model.url("openai")}
        with Deployment(redis_url=url, **settings) as deployment:
            deployment.serve("--workers", "1")
            async with deployment.organisation() as org, org.agent("proofread") as agent:
                job_id = await agent.submit("a.docx", word())
                model.wait_for(1)
                kill(redis)
                answer.set()
                eventually(lambda: list(deployment.folder.glob("data/files/jobs/*/1-*")))
                await anyio.sleep(0.3)
                with redis_server(flags, port=int(url.rpartition(":")[2])):
                    assert (await agent.ended(job_id))["status"] == "succeeded"
                    job = await org.store.jobs.get(job_id)
    assert (job.attempt, job.input_tokens, len(model.requests)) == (1, INPUT_TOKENS, 1)


@pytest.fixture
def small_disk():
    """A server whose data folder is a 48 MB disk in a mount namespace of its own, and a way to that disk."""
    private = [program("unshare"), "--user", "--map-root-user", "--mount"]
    with Deployment() as deployment:
        mount = ["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", data := deployment.settings["data_dir"]]
        Path(data).mkdir()
        if subprocess.run([*private, *mount], capture_output=True).returncode:
            pytest.skip("this system lets no user mount a tmpfs of their own")
        script = f'{" ".join(mount)} && exec "$0" serve --workers 1 --port {deployment.port}'
        with (deployment.folder / "stdout").open("w") as out:
            server = psutil.Popen(
                [*private, "sh", "-c", script, APOSTIL], env=deployment.environment, stdout=out
            )
        deployment.processes.append(server)
        eventually(lambda: answers(f"{deployment.url}/healthz"), 120)
        yield deployment, Path(f"/proc/{server.pid}/root{data}")


@pytest.mark.parametrize("filled_by", ["documents", "another program"])
async def test_a_full_disk_refuses_new_jobs_and_loses_none(small_disk, filled_by):
    deployment, disk = small_disk
    (disk / "ballast").write_bytes(bytes(10 * 1024**2))
    document, accepted = heavy_docx(1), []
    async with connect(deployment.endpoint("comment"), first_key(deployment)) as agent:
        upload = await agent.call("submit_document", filename="a.docx")
        with pytest.raises(Refused, match=r"^\[unavailable\].*disk"):  # noqa: PT012
            for n in range(40):
                accepted.append(await agent.submit("a.docx", document))
                if filled_by == "another program" and n == 1:
                    fill(disk / "filler")
        assert (await agent.http.put(upload["uploads"][0]["url"], content=document)).status_code == 503
        await anyio.sleep(1)
        for name in ("ballast", "filler"):
            (disk / name).unlink(missing_ok=True)
        (await agent.http.put(upload["uploads"][0]["url"], content=document)).raise_for_status()
        for job_id in [*accepted, upload["job_id"]]:
            assert await agent.download((await agent.result(job_id))["download_url"]) == document


async def test_a_redis_that_a_full_disk_has_stopped_comes_back_with_what_it_confirmed(small_disk):
    deployment, disk = small_disk
    async with connect(deployment.endpoint("comment"), first_key(deployment)) as agent:
        jobs = [(await agent.call("submit_document", filename="a.docx"))["job_id"] for _ in range(20)]
    async with RpcClient(deployment.endpoint("comment"), first_key(deployment)) as line:
        confirmed = []
        for job_id in jobs:
            fill(disk / "filler")
            with suppress(Refused, httpx.HTTPStatusError):
                confirmed.append((await line.call("cancel_job", job_id=job_id))["job_id"])
        assert len(confirmed) < len(jobs)
        (disk / "filler").unlink()
        statuses = {job_id: (await line.call("get_job_status", job_id=job_id))["status"] for job_id in jobs}
    assert all(statuses[job_id] == "cancelled" for job_id in confirmed)
    assert set(statuses.values()) <= {"cancelled", "awaiting_upload"}


def first_key(deployment):
    return re.search(r"apo_[\w-]+", deployment.printed)[0]


def fill(path):
    with path.open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(4096))
