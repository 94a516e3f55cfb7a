"""`export`, `import` and `doctor`, through the real commands."""

import json
from contextlib import ExitStack

import anyio
import httpx
import pytest
from redis import Redis

from tests.support.deployment import Deployment, connect, eventually, free_port, kill
from tests.support.samples import comments, word
from tests.support.stand_ins.model import StandIn, failing
from tests.support.stand_ins.redis_server import DURABLE, redis_server

DOCUMENT = word()
NEW_KEY = ("keys", "create", "k", "--scope", "mcp", "--pipeline", "comment")


def note(comment):
    return [{"quote": "best endeavours", "comment": comment}]


async def test_a_backup_of_a_busy_server_moves_to_valkey_and_s3_and_back(garage, tmp_path):
    file, submitted = tmp_path / "backup", {}

    async def keep_submitting(agent):
        while True:
            comment = f"Note {len(submitted)}."
            submitted[await agent.submit("a.docx", DOCUMENT, annotations=note(comment))] = comment
            await anyio.sleep(0.1)

    async def check(deployment, jobs):
        async with deployment.organisation("default") as org:
            restored = await org.store.history.newest("default", {}, None, 10_000)
            assert 10_000 - (await org.show())["credits"] == len(restored) == jobs
        async with connect(deployment.endpoint("comment"), key) as agent:
            for job in restored:
                copy = await agent.download((await agent.result(job.id))["download_url"])
                assert comments(copy) == [submitted[job.id]]

    with Deployment() as first:
        first.serve("--workers", "0")
        key = first.cli(*NEW_KEY)["key"]
        first.cli("orgs", "set", "default", "--credits", "10000")
        worker = first.start("worker", "--workers", "1")
        async with connect(first.endpoint("comment"), key) as agent:
            submitted[done := await agent.submit("a.docx", DOCUMENT, annotations=note("Done."))] = "Done."
            await agent.ended(done)
            kill(worker)
            async with anyio.create_task_group() as group:
                group.start_soon(keep_submitting, agent)
                jobs = (await anyio.to_thread.run_sync(first.cli, "export", file))["jobs"]
                await anyio.sleep(0.3)
                group.cancel_scope.cancel()
    assert jobs > 1
    with (
        redis_server(name="valkey-server") as (url, _),
        Deployment(redis_url=url, **garage.bucket()) as second,
    ):
        second.serve("--workers", "1")
        assert second.cli("import", file)["jobs"] == jobs
        await check(second, jobs)
        second.cli("export", file)
    with Deployment() as third:
        third.cli("import", file)
        third.serve("--workers", "0")
        await check(third, jobs)
        assert "apo_" not in third.printed


def test_one_key_is_data_that_an_import_would_lose(tmp_path):
    with Deployment() as deployment:
        deployment.cli("export", tmp_path / "empty")
        deployment.cli(*NEW_KEY)
        refused = deployment.run("import", tmp_path / "empty", "--json")
        assert refused.returncode == 1
        assert "--replace" in json.loads(refused.stdout)["error"]["message"]
        assert len(deployment.cli("keys", "list")) == 1
        deployment.cli("import", tmp_path / "empty", "--replace")
        assert deployment.cli("keys", "list") == []


@pytest.mark.parametrize(
    ("command", "name"), [("export", "."), ("export", "no/folder"), ("import", "nothing")]
)
def test_a_wrong_path_is_named(server, command, name):
    refused = server.run(command, name)
    assert refused.returncode == 1
    assert refused.stderr.startswith("apostil: [invalid_arguments] ")


def diagnosis(deployment):
    done = deployment.run("doctor", "--json")
    report = json.loads(done.stdout)
    assert done.returncode == (not report["ok"])
    assert all(
        check["remedy"] for check in report["checks"].values() if check["status"] in {"fault", "warning"}
    )
    return {name: " ".join(check.values()) for name, check in report["checks"].items()}, report["ok"]


def test_doctor_passes_a_running_server(server):
    checks, ok = diagnosis(server)
    assert ok
    assert all(
        checks[name].startswith("ok")
        for name in ("redis", "storage", "links", "workers", "ocr", "libreoffice")
    )


def test_doctor_checks_the_rest_when_redis_is_down(garage):
    with StandIn("Yes.") as model:
        settings = {"model": "openai:stand-in", "model_base_url": model.url("openai"), **garage.bucket()}
        with Deployment(redis_url=f"redis://:hush@127.0.0.1:{free_port()}", **settings) as deployment:
            checks, ok = diagnosis(deployment)
    assert not ok
    assert checks["redis"].startswith("fault")
    assert "APOSTIL_REDIS_URL" in checks["redis"]
    assert "hush" not in checks["redis"]
    assert checks["storage"].startswith("ok")
    assert checks["model"].startswith("ok")


def test_doctor_names_a_wrong_public_address_and_a_refused_model_key(garage):
    with StandIn(failing(401)) as model:
        settings = {"model": "openai:stand-in", "model_base_url": model.url("openai"), **garage.bucket()}
        with Deployment(s3_public_url=f"http://127.0.0.1:{free_port()}", **settings) as deployment:
            checks, ok = diagnosis(deployment)
    assert not ok
    assert "APOSTIL_S3_PUBLIC_URL" in checks["links"]
    assert "APOSTIL_MODEL_API_KEY" in checks["model"]


@pytest.mark.parametrize(
    ("flags", "status", "remedy"),
    [
        ("", "fault", "appendonly yes"),
        (f"{DURABLE} --maxmemory-policy allkeys-lru", "fault", "noeviction"),
        ("--appendonly yes", "warning", "appendfsync always"),
    ],
)
def test_doctor_finds_a_redis_that_can_lose_jobs(garage, flags, status, remedy):
    missing = garage.bucket() | {"s3_bucket": "no-such-bucket"}
    with redis_server(flags) as (url, _), Deployment(redis_url=url, **missing) as deployment:
        checks, _ = diagnosis(deployment)
    assert checks["redis"].startswith(status)
    assert remedy in checks["redis"]
    assert "NoSuchBucket" in checks["storage"]


@pytest.mark.parametrize(
    ("flags", "replicas", "status", "remedy"),
    [
        ("", 0, "fault", "add a replica"),
        ("", 1, "warning", "apostil export"),
        ("--maxmemory-policy volatile-lru", 1, "fault", "noeviction` in the service's settings"),
        ("--appendonly yes", 0, "warning", "save every write"),
    ],
)
def test_doctor_gives_a_remedy_that_a_managed_redis_allows(flags, replicas, status, remedy):
    with ExitStack() as stack:
        url, _ = stack.enter_context(redis_server(f"--rename-command CONFIG hidden {flags}"))
        for _ in range(replicas):
            stack.enter_context(redis_server(f"--replicaof 127.0.0.1 {httpx.URL(url).port}"))
        client = stack.enter_context(Redis.from_url(url))
        eventually(lambda: client.info()["connected_slaves"] == replicas)
        checks, _ = diagnosis(stack.enter_context(Deployment(redis_url=url)))
    assert checks["redis"].startswith(status)
    assert remedy in checks["redis"]
    assert "Set `append" not in checks["redis"]
