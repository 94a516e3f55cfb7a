"""compose.yaml: what it says, and its commands run as plain processes."""

import json
import stat
import subprocess
import time

import anyio
import httpx
import pytest

from tests.support.deployment import connect, eventually
from tests.support.samples import comments, word
from tests.support.stand_ins.compose import ROOT, Stack, check_out, configuration

NOTE = {"quote": "best endeavours", "comment": "Too strong."}
TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.fixture
def folder(tmp_path):
    check_out(tmp_path)
    return tmp_path


def make_env(folder):
    subprocess.run([folder / "deploy/make-env.sh"], check=True, capture_output=True)
    return (folder / ".env").read_text()


def test_nothing_starts_without_secrets_and_they_are_made_once(folder, tmp_path_factory):
    refused = configuration(folder)
    assert refused.returncode != 0
    assert "deploy/make-env.sh" in refused.stderr
    assert (first := make_env(folder)) == make_env(folder)
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
    check_out(other := tmp_path_factory.mktemp("other"))
    assert all(line.startswith("#") for line in {*first.split("\n")} & {*make_env(other).split("\n")} if line)


def test_one_port_is_published_and_no_container_is_root(folder):
    make_env(folder)
    checked = configuration(folder)
    assert checked.stderr == ""
    services = json.loads(checked.stdout)["services"]
    published = [
        (name, p["host_ip"], p["published"]) for name, s in services.items() for p in s.get("ports", ())
    ]
    assert published == [("proxy", "127.0.0.1", "8700")]
    proxy = services["proxy"]["networks"]["default"]["ipv4_address"]
    assert services["server"]["environment"]["APOSTIL_TRUSTED_PROXIES"] == proxy
    stages = {stage.split()[2]: stage for stage in (ROOT / "Dockerfile").read_text().split("\nFROM ")[1:]}
    for name, service in services.items():
        built = stages.get(service.get("build", {}).get("target") or service["image"], "")
        assert service.get("user") in {"redis", "65534:65534"} or "\nUSER 10001" in built, name
        assert service["read_only"]
        assert "healthcheck" in service or name == "cli"


@pytest.fixture(scope="module")
def stack():
    with Stack(PARSERS=1, APOSTIL_METRICS_TOKEN="scraper") as started:
        yield started


@pytest.fixture(scope="module")
def key(stack):
    return stack.key("comment")


async def test_jobs_pass_through_every_server_and_worker(stack, key):
    async def process(agent):
        result, copy = await agent.process("a.docx", document, annotations=[NOTE])
        assert result["download_url"].startswith(f"{stack.url}/apostil-files/")
        assert comments(copy) == [NOTE["comment"]]

    document = word()
    async with connect(stack.endpoint("comment"), key) as agent:
        for server in stack.named("server"):
            server.kill()
            async with anyio.create_task_group() as group:
                for _ in range(10):
                    group.start_soon(process, agent)
            server.start()
            server.wait()
    assert all("job ended" in worker.log for worker in stack.named("worker"))


async def test_the_proxy_lets_the_largest_request_and_the_longest_poll_through(stack, key):
    async with connect(stack.endpoint("comment"), key) as agent:
        waiting = await agent.call("submit_document", filename="a.docx")
        async with anyio.create_task_group() as group:
            group.start_soon(anyio.to_thread.run_sync, send_150_megabytes, stack, key)
            started = time.monotonic()
            assert (await agent.status(waiting["job_id"], 45))["status"] == "awaiting_upload"
            assert time.monotonic() - started >= 45
        (await agent.http.put(waiting["uploads"][0]["url"], content=word())).raise_for_status()
        assert (await agent.ended(waiting["job_id"]))["status"] == "succeeded"


async def test_a_refusal_gets_through_the_proxy_before_the_body_is_sent(stack, key):
    async with connect(stack.endpoint("comment"), key) as agent:
        (upload,) = (await agent.call("submit_document", filename="a.docx"))["uploads"]
    with (stack.folder / "a.docx").open("wb") as file:
        file.truncate(101 * 1024**2)
    command = upload["command"] + " --expect100-timeout 30 --write-out '%{size_upload}'"
    sent = subprocess.run(command, shell=True, cwd=stack.folder, capture_output=True, text=True)
    assert (sent.returncode, "413" in sent.stderr, sent.stdout) == (22, True, "0")


def send_150_megabytes(stack, key):
    assert post(stack, key, json.dumps(TOOLS).encode().ljust(150 * 1024**2)).status_code == 200


def post(stack, key, body, source="127.0.0.1", **headers):
    headers |= {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    headers["Accept"] = "application/json, text/event-stream"
    with httpx.Client(
        transport=httpx.HTTPTransport(local_address=source, verify=False), timeout=120
    ) as client:
        return client.post(stack.endpoint("comment"), content=body, headers=headers)


def test_the_firewall_sees_the_client_and_not_the_proxy(stack):
    inside, outside = f"{stack.network}.50", f"{stack.network}.51"
    stack.cli("orgs", "create", "walled")
    stack.cli("orgs", "set", "walled", "--allow-ip", inside)
    key, body = stack.key("comment", org="walled"), json.dumps(TOOLS)
    assert post(stack, key, body, inside).status_code == 200
    assert post(stack, key, body, outside, **{"X-Forwarded-For": inside}).status_code == 403


def test_doctor_finds_nothing_wrong_and_the_servers_give_the_same_figures(stack):
    checks = stack.cli("doctor")["checks"]
    assert [checks[name]["status"] for name in ("redis", "storage", "links", "workers")] == ["ok"] * 4

    def figures(server):
        scraped = httpx.get(
            f"http://{server.address}:8700/metrics", headers={"Authorization": "Bearer scraper"}
        )
        return [line for line in scraped.text.splitlines() if line.startswith("apostil_")]

    first, second = map(figures, stack.named("server"))
    assert first == second
    assert "apostil_workers 2.0" in first


async def test_all_comes_back_after_redis_and_s3_are_killed_and_no_log_has_a_link(stack, key):
    async with connect(stack.endpoint("comment"), key) as agent:
        job_id = await agent.submit("a.docx", word(), annotations=[NOTE])
        link = (await agent.result(job_id))["download_url"]
        assert (await agent.http.get(link[:-1] + "x")).status_code in {400, 403}
        assert (await agent.http.get(link.partition("?")[0])).status_code == 403
        stores = stack.named("s3", "redis")
        for container in stores:
            container.kill()
        assert (await agent.http.get(link)).status_code == 502
        for container in stores:
            container.start()
        eventually(lambda: all(container.healthy() for container in stores))
        assert comments(await agent.download((await agent.result(job_id))["download_url"])) == [
            NOTE["comment"]
        ]
    for container in stack.named("proxy", "server", "worker", "s3"):
        assert link.rpartition("=")[2][:-1] not in container.log, container.name
