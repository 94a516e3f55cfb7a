"""Reaching a Redis over TLS."""

import subprocess

import pytest
import redis.exceptions
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from apostil.storage.redis.connection import connect
from tests.support.deployment import free_port
from tests.support.needs import program
from tests.support.stand_ins.redis_server import redis_server


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """The port of a Redis whose certificate names localhost alone, and that certificate."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    command = [program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    flags = f"--tls-port {port} --tls-cert-file {certificate} --tls-key-file {key} --tls-auth-clients no"
    with redis_server(flags):
        yield port, certificate


async def ping(url):
    async with connect(url) as client:
        client.connection_pool.connection_kwargs["retry"] = Retry(NoBackoff(), 0)
        return await client.ping()


async def test_a_trusted_certificate_for_another_name_is_refused(tls):
    port, certificate = tls
    assert await ping(f"rediss://localhost:{port}?ssl_ca_certs={certificate}")
    with pytest.raises(redis.exceptions.ConnectionError, match="not valid for"):
        await ping(f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}")


async def test_the_address_can_turn_the_check_off(tls):
    port, certificate = tls
    assert await ping(f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}&ssl_check_hostname=false")
    assert await ping(f"rediss://127.0.0.1:{port}?ssl_cert_reqs=none")
