"""The product as its users run it: real commands on a data folder of their own, and the official client."""

import base64
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx
import httpx2
import psutil
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from msgspec import to_builtins

from apostil.app.access.callers import operator
from apostil.app.operations.admin import keys, organisations, pipelines
from apostil.app.operations.operation import parse
from apostil.app.services import open_services
from apostil.app.settings import Settings
from apostil.pipelines.definition import from_data

APOSTIL = str(Path(sys.executable).with_name("apostil"))
# The stand-ins take these, and boto3 must look nowhere else for credentials.
S3_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "GK" + "0123456789abcdef01234567",
    "AWS_SECRET_ACCESS_KEY": "0123456789abcdef" * 4,
    "AWS_DEFAULT_REGION": "garage",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).status_code == 200


def kill(process):
    """SIGKILL for one process that a test started, with no chance to tidy up."""
    with suppress(psutil.NoSuchProcess):
        process.kill()
        psutil.wait_procs([process], timeout=5)


def parsers_of(process):
    """The parser processes of a server or worker, which are the children of its fork server."""
    with suppress(psutil.NoSuchProcess):
        servers = [child for child in process.children() if "parsers.process" in " ".join(child.cmdline())]
        return [parser for server in servers for parser in server.children()]
    return []


class Refused(Exception):
    """A tool result with `isError`; the text starts with the code."""


class Agent:
    """One MCP connection, used as an agent uses it."""

    def __init__(self, client, http):
        self.client = client
        self.http = http  # has no key, since links must work without one

    async def call(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        if result.is_error:
            raise Refused(result.content[0].text)
        return result.structured_content

    async def submit(self, filename, data, **arguments):
        content = base64.b64encode(data).decode()
        return (await self.call("submit_document", filename=filename, content_base64=content, **arguments))[
            "job_id"
        ]

    async def status(self, job_id, wait=0):
        return await self.call("get_job_status", job_id=job_id, wait_seconds=wait)

    async def ended(self, job_id):
        while (status := await self.status(job_id, 45))["status"] in {"queued", "running"}:
            pass
        return status

    async def result(self, job_id, **arguments):
        status = await self.ended(job_id)
        assert status["status"] == "succeeded", status
        return await self.call("get_job_result", job_id=job_id, **arguments)

    async def download(self, url):
        return (await self.http.get(url)).raise_for_status().content

    async def process(self, filename, data, **arguments):
        """The result and the annotated copy."""
        result = await self.result(await self.submit(filename, data, **arguments))
        return result, await self.download(result["download_url"])


@asynccontextmanager
async def connect(url, key=None, mode="auto"):
    """`mode` is "auto" for the latest revision of the protocol, "legacy" for those with a handshake."""
    options = {"timeout": 120, "trust_env": False, "limits": httpx2.Limits(max_connections=None)}
    options["verify"] = False  # all is plain HTTP, and loading certificates is the slowest part of connecting
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with (
        httpx2.AsyncClient(headers=headers, **options) as keyed,
        httpx2.AsyncClient(**options) as bare,
        Client(streamable_http_client(url, http_client=keyed), mode=mode) as client,
    ):
        yield Agent(client, bare)


class Organisation:
    """Set up through the operations in this process, which is quicker than through the command line.

    Results are plain data, as `--json` prints them.
    """

    def __init__(self, deployment, services, caller):
        self.deployment, self.services, self.caller = deployment, services, caller
        self.name, self.store = caller.org.name, services.store

    async def key(self, *pipeline_ids, scopes=("mcp",)):
        return to_builtins(await keys.create(self.store, self.caller, "test", scopes, pipeline_ids))

    async def apply(self, **definition):
        await pipelines.apply(self.store, self.caller, [from_data({"exposed": True} | definition)])

    async def set(self, **changes):
        await organisations.change(self.store, self.caller, parse(organisations.SettingChanges, changes))
        self.caller = await operator(self.store, self.name)

    async def show(self):
        return to_builtins(await organisations.show(self.store, self.caller))

    @asynccontextmanager
    async def agent(self, pipeline="comment", mode="auto"):
        key = await self.key(pipeline)
        async with connect(self.deployment.endpoint(pipeline), key["key"], mode) as agent:
            yield agent


class Deployment:
    """An empty data folder and the commands started on it. Keywords are `APOSTIL_` settings."""

    def __init__(self, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="apostil-")).resolve()
        self.settings = {"data_dir": str(self.folder / "data"), "embedding_model": "none"} | settings
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        for process in psutil.wait_procs(self.processes, timeout=20)[1]:
            kill(process)
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def environment(self):
        outside = {
            name: value for name, value in os.environ.items() if not name.startswith(("APOSTIL_", "AWS_"))
        }
        return (
            outside
            | S3_ENVIRONMENT
            | {f"APOSTIL_{name.upper()}": str(v) for name, v in self.settings.items()}
        )

    @property
    def printed(self):
        return (self.folder / "stdout").read_text()

    @property
    def log(self):
        return (self.folder / "stderr").read_text()

    def start(self, *arguments):
        with (self.folder / "stdout").open("a") as out, (self.folder / "stderr").open("a") as err:
            command = [APOSTIL, *map(str, arguments)]
            self.processes.append(
                psutil.Popen(command, env=self.environment, stdout=out, stderr=err, cwd=self.folder)
            )
        return self.processes[-1]

    def serve(self, *flags, port=None):
        port = port or self.port
        process = self.start("serve", "--port", port, *flags)
        eventually(lambda: process.poll() is not None or answers(f"http://127.0.0.1:{port}/healthz"), 120)
        assert process.poll() is None, self.log
        return process

    def run(self, *arguments):
        command = [APOSTIL, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, cwd=self.folder)

    def cli(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def endpoint(self, pipeline):
        return f"{self.url}/api/mcp/pipelines/{pipeline}"

    def private_redis(self):
        """The Redis processes that work in this data folder."""
        everyone = psutil.process_iter(["cwd", "name"])
        here = [p for p in everyone if Path(p.info["cwd"] or "/").is_relative_to(self.folder)]
        return [process for process in here if process.info["name"].startswith(("redis-", "valkey-"))]

    @asynccontextmanager
    async def organisation(self, name=None):
        """A new organisation, or the one that is named."""
        os.environ.update(S3_ENVIRONMENT)
        async with open_services(
            Settings(_env_prefix="NOT_FROM_THE_ENVIRONMENT_", **self.settings)
        ) as services:
            name = name or (await organisations.create(services.store, f"org-{secrets.token_hex(4)}")).name
            yield Organisation(self, services, await operator(services.store, name))
