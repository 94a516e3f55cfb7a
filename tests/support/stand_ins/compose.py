"""compose.yaml without an engine: each container is a plain process with a loopback address of its own.

Commands, settings and health checks are those that `docker compose config` prints. Only addresses and paths
are translated, and a name server of a few lines stands in for the engine's.
"""

import json
import os
import re
import secrets
import shutil
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import psutil
import pytest

from tests.support.deployment import APOSTIL, eventually, kill
from tests.support.needs import program

ROOT = Path(__file__).parents[3]
_SETTINGS_FILES = {
    "garage": ("garage.toml", "garage.sh"),
    "caddy": ("Caddyfile",),
}  # under /etc in a container


def check_out(folder):
    shutil.copy(ROOT / "compose.yaml", folder)
    shutil.copytree(ROOT / "deploy", folder / "deploy")


def configuration(folder):
    command = [program("docker-compose"), "--profile", "cli", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": folder}, capture_output=True, text=True)


class Container:
    def __init__(self, stack, name, address):
        self.stack, self.name, self.address = stack, name, address
        self.service = stack.services[name]
        self.folder = stack.folder / f"{name}-{address}"
        self.folder.mkdir()
        self.process = None
        self.overrides = {}

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def environment(self):
        given = {name: self.translated(value) for name, value in self.service["environment"].items()}
        return {"PATH": self.stack.path, "HOME": str(self.folder)} | given | self.overrides

    def translated(self, text):
        """Every process connects from 127.0.0.1, so that is where the servers see the proxy."""
        if text == self.stack.proxy.address:
            return "127.0.0.1"
        text = text.replace("$$", "$").replace("0.0.0.0", self.address)
        text = re.sub(r"\b(redis|s3)(?=:\d)", lambda name: self.stack.named(name[1])[0].address, text)
        text = re.sub(r"(?<![\w/])/(etc|tmp)\b", lambda path: f"{self.folder}{path[0]}", text)
        text = text.replace("versions ipv4", f"versions ipv4\nresolvers {self.stack.name_server}")
        for volume in self.service["volumes"]:
            if volume["type"] == "volume":
                (kept := self.stack.folder / volume["source"]).mkdir(exist_ok=True)
                text = re.sub(rf"(?<![\w/]){volume['target']}\b", str(kept), text)
        return text

    def from_inside(self, text):
        return self.translated(text.replace("127.0.0.1", self.address))

    def start(self):
        for owner, names in _SETTINGS_FILES.items():
            (etc := self.folder / "etc" / owner).mkdir(parents=True, exist_ok=True)
            for name in names:
                (etc / name).write_text(self.from_inside((ROOT / "deploy" / name).read_text()))
        with (self.folder / "log").open("a") as log:
            entry_point = [APOSTIL] if self.service.get("image") == "apostil" else []
            command = [*entry_point, *map(self.translated, self.service["command"])]
            self.process = psutil.Popen(
                command, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )

    def healthy(self):
        kind, *words = map(self.from_inside, self.service["healthcheck"]["test"])
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
        return subprocess.run(command, env=self.environment, capture_output=True).returncode == 0

    def wait(self):
        eventually(lambda: self.process.poll() is not None or self.healthy(), 120)
        assert self.process.poll() is None, self.log

    def kill(self):
        if self.process and self.process.poll() is None:
            for process in [self.process, *self.process.children(recursive=True)]:
                kill(process)


class Stack:
    """Keywords are further lines of `.env`."""

    def __init__(self, **variables):
        if sys.platform != "linux":
            pytest.skip("only Linux has many loopback addresses")
        programs = [APOSTIL, *map(program, ("garage", "caddy", "redis-server", "wget"))]
        self.path = os.pathsep.join([*(str(Path(found).parent) for found in programs), os.defpath])
        self.folder = Path(tempfile.mkdtemp(prefix="compose-")).resolve()
        self.network = f"127.{1 + secrets.randbelow(250)}.{secrets.randbelow(250)}"
        self.url = f"http://{self.network}.2:8700"
        check_out(self.folder)
        subprocess.run([self.folder / "deploy/make-env.sh"], check=True, capture_output=True)
        variables = {"NETWORK_PREFIX": self.network, "APOSTIL_PUBLIC_URL": self.url} | variables
        with (self.folder / ".env").open("a") as file:
            file.writelines(f"{name}={value}\n" for name, value in variables.items())
        self.services = json.loads(configuration(self.folder).stdout)["services"]
        self.proxy = Container(self, "proxy", self.services["proxy"]["networks"]["default"]["ipv4_address"])
        names = [
            name
            for name in ("redis", "s3", "server", "worker", "cli")
            for _ in range(self.services[name].get("deploy", {}).get("replicas", 1))
        ]
        others = (Container(self, name, f"{self.network}.{n}") for n, name in enumerate(names, 128))
        self.containers = [self.proxy, *others]
        self._names = _name_server([server.address for server in self.named("server")])
        self.name_server = "{}:{}".format(*self._names.server_address)

    def __enter__(self):
        threading.Thread(target=self._names.serve_forever, args=[0.05], daemon=True).start()
        try:
            for stage in (self.named("redis", "s3"), self.named("server", "worker"), [self.proxy]):
                for container in stage:
                    container.start()
                for container in stage:
                    container.wait()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for container in reversed(self.containers):
            container.kill()
        self._names.shutdown()
        self._names.server_close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def named(self, *names):
        return [container for container in self.containers if container.name in names]

    @property
    def redis_url(self):
        return self.named("cli")[0].environment["APOSTIL_REDIS_URL"]

    def cli(self, *arguments):
        (cli,) = self.named("cli")
        command = [APOSTIL, *map(str, arguments), "--json"]
        done = subprocess.run(command, env=cli.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def key(self, *pipelines, org="default"):
        flags = [word for pipeline in pipelines for word in ("--pipeline", pipeline)]
        return self.cli("keys", "create", "test", "--scope", "mcp", "--org", org, *flags)["key"]

    def endpoint(self, pipeline):
        return f"{self.url}/api/mcp/pipelines/{pipeline}"


def _name_server(addresses):
    """Answers every question with these addresses."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, line = self.request
            question = query[12 : query.index(0, 12) + 5]
            header = query[:2] + bytes.fromhex(f"8180 0001 {len(addresses):04x} 0000 0000")
            record = bytes.fromhex("c00c 0001 0001 00000001 0004")
            answers = b"".join(record + socket.inet_aton(address) for address in addresses)
            line.sendto(header + question + answers, self.client_address)

    return socketserver.UDPServer(("127.0.0.1", 0), Handler)
