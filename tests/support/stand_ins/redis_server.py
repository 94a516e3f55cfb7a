"""A Redis or Valkey of a test's own, as an operator would run one beside Apostil."""

import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress

import psutil

from tests.support.deployment import eventually, free_port, kill
from tests.support.needs import program

DURABLE = "--appendonly yes --appendfsync always"


@contextmanager
def redis_server(flags=DURABLE, name="redis-server", port=None):
    """Yields its URL and its process."""
    port = port or free_port()

    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with tempfile.TemporaryDirectory() as folder:
        command = [program(name), "--bind", "127.0.0.1", "--port", str(port), "--dir", folder, *flags.split()]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        try:
            eventually(listening)
            yield f"redis://127.0.0.1:{port}", process
        finally:
            kill(process)
