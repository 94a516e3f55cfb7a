import pytest

from tests.app.doors.console.people import member


@pytest.fixture
async def manager(org):
    async with member(org, "manager") as person:
        yield person


@pytest.fixture
async def editor(org):
    async with member(org, "editor") as person:
        yield person
