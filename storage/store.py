"""All that is stored, opened together."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import redis.exceptions
from redis.asyncio import Redis

from apostil.storage import connection, queue
from apostil.storage.audit import Audit
from apostil.storage.blobs import Blobs
from apostil.storage.blobs.disk import DiskBlobs
from apostil.storage.credentials import Credentials
from apostil.storage.errors import StorageError, disk_trouble
from apostil.storage.events import Events
from apostil.storage.history import History
from apostil.storage.jobs import Jobs
from apostil.storage.keys import Keys
from apostil.storage.limits import HourlyLimits
from apostil.storage.location import Location
from apostil.storage.organisations import Organisations, Pipelines
from apostil.storage.private_redis import PrivateRedis
from apostil.storage.usage import Usage
from apostil.storage.users import Users

Result = TypeVar("Result")
FORMAT_VERSION = 1
FORMAT_KEY = f"{connection.PREFIX}format"
_SERVER_KEY = f"{connection.PREFIX}server"


class Store:
    def __init__(self, location: Location, client: Redis) -> None:
        self.location, self.redis = location, client
        self.scratch_dir = location.data_dir / "scratch"
        self.scratch_dir.mkdir(mode=0o700, exist_ok=True)
        self.events = Events(client)
        self.jobs = Jobs(client, self.events, queue.CALL)
        self.queue = queue.Queue(client)
        self.history = History(client)
        self.organisations = Organisations(client)
        self.pipelines = Pipelines(client)
        self.keys = Keys(client)
        self.users = Users(client)
        self.credentials = Credentials(client)
        self.usage = Usage(client, location.prices)
        self.hourly = HourlyLimits(client)
        self.audit = Audit(client)

    @cached_property
    def blobs(self) -> Blobs:
        """Made on first use, since most commands touch no file and boto3 is slow to load."""
        where = self.location
        if not where.s3_bucket:
            return DiskBlobs(where.data_dir / "files", self.scratch_dir, where.data_dir / "secret")
        from apostil.storage.blobs.s3 import S3Blobs

        return S3Blobs(where.s3_bucket, where.s3_endpoint_url, where.s3_public_url)

    async def reading(self, read: Callable[[], Result]) -> Result:
        """Runs a function that reads a few small files: a local disk is quicker than a thread, S3 is not."""
        return read() if isinstance(self.blobs, DiskBlobs) else await asyncio.to_thread(read)

    async def note_server(self, url: str) -> bool:
        """Keeps the address for commands that print links. True for the first server ever to start."""
        return await self.redis.set(_SERVER_KEY, url, get=True) is None

    async def server_url(self) -> str | None:
        url: str | None = await self.redis.get(_SERVER_KEY)
        return url

    @asynccontextmanager
    async def scratch(self) -> AsyncIterator[Path]:
        """An empty folder on the disk of the data folder."""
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
    _prepare_folder(location.data_dir)
    async with AsyncExitStack() as stack:
        if location.redis_url:
            client = connection.connect(location.redis_url)
        else:
            client = stack.enter_context(PrivateRedis(location.data_dir / "redis")).connect()
        stack.push_async_callback(client.aclose)
        try:
            if (stored := await client.get(FORMAT_KEY)) is None:
                await client.set(FORMAT_KEY, FORMAT_VERSION, nx=True)
        except redis.exceptions.RedisError as error:
            raise StorageError(
                f"Redis cannot be used ({error}). Start it, or correct APOSTIL_REDIS_URL."
            ) from None
        check_format(stored or FORMAT_VERSION, "The data in Redis")
        yield Store(location, client)


def check_format(version: str | int, what: str) -> None:
    if str(version).strip() != str(FORMAT_VERSION):
        raise StorageError(
            f"{what} has format version {str(version).strip()}, but this Apostil reads {FORMAT_VERSION}. "
            "Nothing was changed. Upgrade Apostil."
        )


def _prepare_folder(folder: Path) -> None:
    stamp = folder / "format"
    try:
        if stamp.exists():
            check_format(stamp.read_text() or FORMAT_VERSION, f"The data folder {folder}")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
        if not stamp.exists():
            stamp.touch(0o600)
            stamp.write_text(f"{FORMAT_VERSION}\n")
    except OSError as error:
        raise StorageError(
            f"The data folder {folder} cannot be used ({error.strerror}). Correct APOSTIL_DATA_DIR."
        ) from None
