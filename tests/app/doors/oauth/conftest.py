import pytest

from tests.app.doors.oauth.apps import registered, user
from tests.support.deployment import Deployment
from tests.support.libraries import page, sync

PAGES = {
    "open.md": page("For everyone.", public="true"),
    "staff.md": "For the staff.",
    "merger.md": page("For Legal.", groups="[legal]"),
}


@pytest.fixture(scope="module")
def server():
    """Behind a proxy, so that a test can come from any address."""
    with Deployment(trusted_proxies="127.0.0.1") as deployment:
        deployment.serve("--workers", 0)
        yield deployment


@pytest.fixture
async def library(org, tmp_path):
    await sync(org, tmp_path, PAGES)


@pytest.fixture
async def app(server):
    async with registered(server) as client:
        yield client


@pytest.fixture
async def email(org):
    return await user(org, groups=["legal"])
