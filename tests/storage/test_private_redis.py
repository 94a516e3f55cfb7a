import json
import subprocess

import pytest

from apostil.storage.errors import StorageError
from apostil.storage.location import Location
from apostil.storage.store import FORMAT_KEY, open_store
from tests.deployment import APOSTIL, Deployment, eventually, kill


def test_commands_that_race_share_one_redis_and_leave_none():
    with Deployment() as deployment:
        command = [APOSTIL, "keys", "create", "racing", "--json"]
        racing = [
            subprocess.Popen(command, env=deployment.environment, stdout=subprocess.PIPE) for _ in range(5)
        ]
        made = {json.loads(process.communicate()[0])["id"] for process in racing}
        assert {key["id"] for key in deployment.cli("keys", "list")} == made
        assert deployment.private_redis() == []


def test_redis_and_the_parsers_do_not_outlive_a_killed_server():
    with Deployment() as deployment:
        server = deployment.serve("--workers", "1")
        family = server.children(recursive=True)
        kill(server)
        assert eventually(lambda: all(not p.is_running() or p.status() == "zombie" for p in family))


async def test_a_killed_redis_comes_back_with_every_write():
    with Deployment() as deployment:
        async with deployment.organisation() as org:
            key = await org.key("comment")
            kill(*deployment.private_redis())
            assert (await org.store.keys.identify(key["key"])).key.id == key["id"]


async def test_a_data_folder_may_lie_deeper_than_a_socket_path_allows(tmp_path):
    async with open_store(Location(tmp_path / ("é #?" * 40) / "data")) as store:
        assert await store.redis.ping()


async def test_newer_data_is_refused_untouched(tmp_path):
    async with open_store(Location(tmp_path)) as store:
        await store.redis.set(FORMAT_KEY, 2)
        with pytest.raises(StorageError, match="format version 2"):
            async with open_store(Location(tmp_path)):
                pass
        assert await store.redis.keys() == [FORMAT_KEY]
    (tmp_path / "format").write_text("2\n")
    with pytest.raises(StorageError, match=r"data folder .* format version 2"):
        async with open_store(Location(tmp_path)):
            pass
