"""Garage, a real S3 server that checks signatures and expiry, on loopback."""

import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil

from tests.support.deployment import S3_ENVIRONMENT, eventually, free_port, kill
from tests.support.needs import program

_CONFIGURATION = """
metadata_dir = "{folder}/meta"
data_dir = "{folder}/data"
db_engine = "sqlite"
replication_factor = 1
rpc_bind_addr = "127.0.0.1:{rpc_port}"
rpc_public_addr = "127.0.0.1:{rpc_port}"
rpc_secret = "{secret}"
[s3_api]
s3_region = "garage"
api_bind_addr = "127.0.0.1:{port}"
"""


class Garage:
    def __enter__(self):
        self.program = program("garage")
        self.folder, port = Path(tempfile.mkdtemp(prefix="garage-")), free_port()
        self.url = f"http://127.0.0.1:{port}"
        configuration = _CONFIGURATION.format(
            folder=self.folder, port=port, rpc_port=free_port(), secret=secrets.token_hex(32)
        )
        (self.folder / "garage.toml").write_text(configuration)
        self.start()
        node = self._garage("node", "id", "-q").stdout.partition("@")[0]
        self._garage("layout", "assign", "-z", "here", "-c", "10G", node).check_returncode()
        self._garage("layout", "apply", "--version", "1").check_returncode()
        key = S3_ENVIRONMENT["AWS_ACCESS_KEY_ID"], S3_ENVIRONMENT["AWS_SECRET_ACCESS_KEY"]
        self._garage("key", "import", "--yes", *key).check_returncode()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        quiet = subprocess.DEVNULL
        command = [self.program, "-c", self.folder / "garage.toml", "server"]
        self.process = psutil.Popen(command, stdout=quiet, stderr=quiet)
        eventually(lambda: self._garage("status").returncode == 0)

    def stop(self):
        kill(self.process)

    def bucket(self):
        """The settings for a new, empty bucket."""
        name = f"bucket-{secrets.token_hex(4)}"
        self._garage("bucket", "create", name).check_returncode()
        key = S3_ENVIRONMENT["AWS_ACCESS_KEY_ID"]
        self._garage("bucket", "allow", "--read", "--write", name, "--key", key).check_returncode()
        return {"s3_bucket": name, "s3_endpoint_url": self.url}

    def _garage(self, *arguments):
        command = [self.program, "-c", self.folder / "garage.toml", *arguments]
        return subprocess.run(command, capture_output=True, text=True)
