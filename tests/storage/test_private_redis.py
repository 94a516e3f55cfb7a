import asyncio
import json
import subprocess

from apostil.storage.accounts.usage import Account
from apostil.storage.conversations import Conversations, Turn
from apostil.storage.location import Location
from apostil.storage.redis.connection import now_ms
from apostil.storage.store import open_store
from apostil.workers import sweeper
from tests.storage.stored import ended
from tests.support.deployment import APOSTIL, Deployment, eventually, kill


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


def on_disk(folder, words):
    return any(words.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())


async def test_what_passes_its_retention_leaves_the_disk_while_the_server_runs(tmp_path):
    async with open_store(Location(tmp_path)) as store:
        await store.organisations.create("default", {})
        await ended(store, seconds_ago=10**7, filename="Project Heron.docx")
        await ended(store, filename="Project Stork.docx")
        (tmp_path / "redis/temp-rewriteaof-bg-1.aof").write_text("Project Heron")
        sweeping = asyncio.create_task(sweeper.sweep(store))
        while await store.history.count("default", "cancelled") > 1:
            await asyncio.sleep(0.02)
        async with asyncio.timeout(30):
            while (await store.redis.hmget("apostil:erasure:counts", "erased")) == [None]:
                await asyncio.sleep(0.05)
        sweeping.cancel()
        assert not on_disk(tmp_path, "Heron")
        assert on_disk(tmp_path, "Stork")


async def test_what_was_deleted_leaves_the_disk_before_redis_stops(tmp_path):
    async with open_store(Location(tmp_path)) as store:
        conversations = Conversations(store.redis)
        await conversations.add(Account("a", "key", "docs", "mcp"), "conv", Turn("My diagnosis?", "Gout."))
        assert on_disk(tmp_path, "diagnosis")
        await conversations.forget("a", now_ms())
    assert not on_disk(tmp_path, "diagnosis")


def test_a_removed_pipeline_leaves_the_disk():
    with Deployment() as deployment:
        (deployment.folder / "p.yaml").write_text("id: p\ndescription: Project Heron")
        deployment.cli("pipelines", "apply", "p.yaml")
        deployment.cli("pipelines", "remove", "p")
        assert not on_disk(deployment.folder / "data", "Heron")
