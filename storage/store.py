"""All that is stored, opened together."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import redis.exceptions
from redis.asyncio import Redis

from apostil.storage import data_folder, migration
from apostil.storage.accounts.audit import Audit
from apostil.storage.accounts.credentials import Credentials
from apostil.storage.accounts.keys import Keys
from apostil.storage.accounts.limits import HourlyLimits
from apostil.storage.accounts.oauth import Clients, Grants
from apostil.storage.accounts.organisations import Organisations, Pipelines
from apostil.storage.accounts.usage import Usage
from apostil.storage.accounts.users import Users
from apostil.storage.blobs import Blobs
from apostil.storage.blobs.disk import DiskBlobs
from apostil.storage.errors import StorageError, disk_trouble
from apostil.storage.jobs import queue
from apostil.storage.jobs.events import Events
from apostil.storage.jobs.history import History
from apostil.storage.jobs.records import Jobs
from apostil.storage.jobs.renderings import Renderings
from apostil.storage.location import Location
from apostil.storage.redis import connection, erasure
from apostil.storage.redis.private import PrivateRedis

Result = TypeVar("Result")
SCRATCH_NAME = re.compile("[0-9a-f]{24}|tmp[a-z0-9_]{8}")  # of all that we put into the scratch folder
_REDIS_FOLDER = "redis"
_SERVER_KEY = f"{connection.PREFIX}server"


class Store:
    """The records in Redis and the files, of one installation."""

    def __init__(self, location: Location, client: Redis) -> None:
        self.location, self.redis = location, client
        self.scratch_dir = location.data_dir / "scratch"
        self.scratch_dir.mkdir(mode=0o700, exist_ok=True)
        self.events = Events(client)
        self.jobs = Jobs(client, self.events, queue.CALL)
        self.queue = queue.Queue(client)
        self.renderings = Renderings(client, self.events, queue.CALL)
        self.history = History(client)
        self.organisations = Organisations(client)
        self.pipelines = Pipelines(client)
        self.keys = Keys(client)
        self.users = Users(client)
        self.credentials = Credentials(client)
        self.clients = Clients(client)
        self.grants = Grants(client)
        self.usage = Usage(client, location.prices)
        self.hourly = HourlyLimits(client)
        self.audit = Audit(client)

    @cached_property
    def blobs(self) -> Blobs:
        """The file store. It is made on first use, since most commands need none and boto3 loads slowly."""
        where = self.location
        if not where.s3_bucket:
            return DiskBlobs(where.data_dir / "files", self.scratch_dir, where.data_dir / "secret")
        from apostil.storage.blobs.s3 import S3Blobs

        return S3Blobs(where.s3_bucket, where.s3_endpoint_url, where.s3_public_url)

    async def reading(self, read: Callable[[], Result]) -> Result:
        """Runs a function that reads a few small files: a local disk is quicker than a thread, S3 is not."""
        return read() if isinstance(self.blobs, DiskBlobs) else await asyncio.to_thread(read)

    async def note_server(self, url: str) -> bool:
        """Keeps the address for commands that print links. Returns whether this is the first server ever."""
        return await self.redis.set(_SERVER_KEY, url, get=True) is None

    async def server_url(self) -> str | None:
        url: str | None = await self.redis.get(_SERVER_KEY)
        return url

    async def erase_deleted(self, *, at_once: bool = False) -> None:
        """Takes deleted records off the private Redis's disk. A shared Redis's disk is its operator's."""
        if not self.location.redis_url:
            await erasure.erase(self.redis, self.location.data_dir / _REDIS_FOLDER, at_once=at_once)

    @asynccontextmanager
    async def scratch(self) -> AsyncIterator[Path]:
        """Gives an empty folder on the disk of the data folder, and removes it afterwards."""
        try:
            folder = Path(tempfile.mkdtemp(dir=self.scratch_dir))
        except OSError as error:
            raise disk_trouble(error) from error
        try:
            yield folder
        finally:
            asyncio.get_running_loop().run_in_executor(None, shutil.rmtree, folder, True)


@asynccontextmanager
async def open_store(location: Location) -> AsyncIterator[Store]:
    """Opens the store, and first migrates what an older Apostil left in it."""
    folder_version = data_folder.prepare(location.data_dir)
    async with AsyncExitStack() as stack:
        if location.redis_url:
            client = connection.connect(location.redis_url)
        else:
            client = stack.enter_context(PrivateRedis(location.data_dir / _REDIS_FOLDER)).connect()
        stack.push_async_callback(client.aclose)
        store = Store(location, client)
        try:
            outdated = await migration.is_due(client)
        except redis.exceptions.RedisError as error:
            raise StorageError(
                f"Redis cannot be used ({error}). Start it, or correct APOSTIL_REDIS_URL."
            ) from None
        if folder_version < migration.FORMAT_VERSION:
            data_folder.stamp_as_current(location.data_dir)
        if outdated:
            await migration.migrate(client, store.blobs)
        yield store
        with suppress(*connection.OUTAGES):  # Redis may stop now, and not start again for weeks
            await store.erase_deleted(at_once=True)
