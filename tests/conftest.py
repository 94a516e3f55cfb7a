import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.deployment import Deployment
from tests.support.stand_ins.garage import Garage

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI every program is installed, so a skip there is a test that silently stopped running."""
    report = yield
    if report.skipped and os.environ.get("APOSTIL_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which CI does not allow: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def server():
    """One server for all tests that need no settings of their own. Each keeps to its own organisation."""
    with Deployment(fetch_allow="127.0.0.1/32") as deployment:
        deployment.serve()
        yield deployment


@pytest.fixture
async def org(server):
    async with server.organisation() as organisation:
        yield organisation


@pytest.fixture
async def agent(org):
    async with org.agent() as connected:
        yield connected


@pytest.fixture(scope="session")
def garage():
    with Garage() as s3:
        yield s3
