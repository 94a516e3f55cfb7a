"""The region that links are signed for. Signing makes no request, so nothing here reaches AWS."""

import os

import httpx
import pytest

from apostil.storage.blobs import Download
from apostil.storage.blobs.s3 import S3Blobs
from tests.support.deployment import S3_ENVIRONMENT

DOWNLOAD = Download("a", "a.txt", "text/plain")


@pytest.fixture
def environment(monkeypatch):
    def set_regions(**regions):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        given = S3_ENVIRONMENT | {"AWS_CONFIG_FILE": os.devnull}
        del given["AWS_DEFAULT_REGION"]
        for name, value in (given | regions).items():
            monkeypatch.setenv(name, value)

    return set_regions


@pytest.mark.parametrize(
    "regions",
    [
        {"AWS_REGION": "eu-central-2"},
        {"AWS_DEFAULT_REGION": "eu-central-2", "AWS_REGION": ""},
        {"AWS_REGION": "eu-central-2", "AWS_DEFAULT_REGION": "us-west-2"},
    ],
)
@pytest.mark.parametrize(
    ("bucket", "address"),
    [
        ("files", "https://files.s3.eu-central-2.amazonaws.com/a?"),
        ("our.files", "https://s3.eu-central-2.amazonaws.com/our.files/a?"),
    ],
)
def test_a_link_is_signed_for_the_region_and_leads_to_its_host(environment, regions, bucket, address):
    environment(**regions)
    link = S3Blobs(bucket, None, None).link(DOWNLOAD, 60, "")
    assert link.startswith(address)
    assert "/eu-central-2/s3/" in httpx.URL(link).params["X-Amz-Credential"]


@pytest.mark.parametrize("regions", [{}, {"AWS_REGION": "garage"}, {"AWS_REGION": "us-west-2"}])
def test_a_link_works_whatever_region_was_given(environment, garage, regions):
    environment(**regions)
    blobs = S3Blobs(garage.bucket()["s3_bucket"], garage.url, None)
    blobs.put({"a": b"content"})
    assert httpx.get(blobs.link(DOWNLOAD, 60, ""), trust_env=False).content == b"content"
