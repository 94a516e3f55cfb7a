"""Checks an installation from this machine, and says how to mend what is wrong."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args

import httpx
import msgspec
import redis.exceptions

from apostil.app.settings import Settings, model_of
from apostil.pipelines import libreoffice, ocr
from apostil.pipelines.errors import NeedsOcr, PipelineError
from apostil.pipelines.libreoffice import sandbox
from apostil.pipelines.llm import Message, TokenUsage
from apostil.storage import backup, installation
from apostil.storage.blobs import Blobs, Download
from apostil.storage.errors import MissingFile, StorageError
from apostil.storage.jobs import presence, records
from apostil.storage.redis import connection
from apostil.storage.redis.connection import OUTAGES
from apostil.storage.store import Store, open_store

_MIN_REDIS_VERSION = (6, 2)
_LITTLE_SPACE, _NO_SPACE = 1024**3, 64 * 1024**2
_TIMEOUT_SECONDS = 30  # seconds for one check
_PROBE = b"A file with which `apostil doctor` tries the file store."


class Diagnosis(msgspec.Struct):
    """The outcome of one check.

    A `warning` is a risk, a `fault` stops or loses work, and what is `skipped` was not tried.
    """

    status: Literal["ok", "skipped", "warning", "fault"]
    detail: str
    remedy: str = ""


_NEEDS_REDIS = Diagnosis("skipped", "This cannot be checked without Redis.")


async def examine(settings: Settings) -> dict[str, Diagnosis]:
    """Runs every check, and returns the outcomes by the name of what was checked."""
    found = {"disk": await asyncio.to_thread(_disk, settings.data_dir)}
    async with AsyncExitStack() as stack:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                store = await stack.enter_async_context(open_store(settings.location))
        except OUTAGES as error:
            found["redis"] = _fault(error)
            found["storage"] = await _guarded(_bucket_alone(settings)) if settings.s3_bucket else _NEEDS_REDIS
            found |= dict.fromkeys(("links", "workers"), _NEEDS_REDIS)
        else:
            found["redis"] = await _guarded(_redis(store))
            found["storage"] = await _guarded(_storage(store))
            found["links"] = (
                Diagnosis("skipped", "This cannot be checked without the file store.")
                if found["storage"].status == "fault"
                else await _guarded(_links(store, settings))
            )
            found["workers"] = await _guarded(_workers(store))
    found |= {"model": await _model(settings), "ocr": await asyncio.to_thread(_ocr)}
    return found | {"libreoffice": await asyncio.to_thread(_libreoffice)}


async def _guarded(check: Awaitable[Diagnosis]) -> Diagnosis:
    """Runs a check, and turns an outage or a timeout into its fault."""
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            return await check
    except OUTAGES as error:
        return _fault(error)


def _fault(error: Exception) -> Diagnosis:
    if isinstance(error, StorageError | PipelineError | ValueError):  # ours, which end with their remedy
        cause, stop, remedy = str(error).rpartition(". ")
        return Diagnosis("fault", f"{cause}.", remedy) if stop else Diagnosis("fault", str(error))
    cause = str(error) or f"No answer came in {_TIMEOUT_SECONDS} seconds."
    return Diagnosis("fault", cause, "Check that the service is running, and read its log.")


def _disk(folder: Path) -> Diagnosis:
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        remedy = "Run Apostil as its owner, or correct APOSTIL_DATA_DIR."
        return Diagnosis("fault", f"The data folder {folder} cannot be written to.", remedy)
    free = shutil.disk_usage(nearest).free
    detail = f"The disk of {folder} has {free >> 20:,} MB free."
    if free >= _LITTLE_SPACE:
        return Diagnosis("ok", detail)
    remedy = "Free some space, or shorten `apostil orgs set NAME --retention-days`."
    return Diagnosis("fault" if free < _NO_SPACE else "warning", detail, remedy)


async def _redis(store: Store) -> Diagnosis:
    info = await store.redis.info()
    version = str(info["redis_version"])
    name = f"Valkey {info['valkey_version']}" if "valkey_version" in info else f"Redis {version}"
    if tuple(map(int, version.split(".")[:2])) < _MIN_REDIS_VERSION:
        return Diagnosis("fault", f"{name} is too old.", "Use Redis 6.2 or later, or Valkey.")
    if info.get("role", "master") != "master" or info.get("cluster_enabled"):
        return Diagnosis(
            "fault", f"{name} is a replica or a cluster.", "Point APOSTIL_REDIS_URL at one primary."
        )
    if await store.redis.exists(backup.IMPORTING):
        return Diagnosis(
            "fault", "An import has not finished.", "Wait for it, or run it again with --replace."
        )
    syncing = None
    with suppress(redis.exceptions.ResponseError):  # managed services forbid CONFIG
        syncing = (await store.redis.config_get("appendfsync")).get("appendfsync")
    found = _memory(name, info, managed=syncing is None), _persistence(name, info, syncing)
    return min(filter(None, found), key=lambda diagnosis: diagnosis.status != "fault")


def _memory(name: str, info: dict[str, Any], *, managed: bool) -> Diagnosis | None:
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        detail = f"{name} deletes records when its memory is full ({policy})."
        where = "the service's settings" if managed else "its configuration"
        return Diagnosis("fault", detail, f"Set `maxmemory-policy noeviction` in {where}.")
    if info.get("used_memory", 0) > 0.9 * info.get("maxmemory", 0) > 0:
        remedy = "Move to a larger instance." if managed else "Raise its `maxmemory`."
        return Diagnosis("warning", f"{name} has used nine tenths of its memory.", remedy)
    return None


def _persistence(name: str, info: dict[str, Any], syncing: str | None) -> Diagnosis:
    """Checks that Redis keeps its writes. `syncing` is `appendfsync`, or None where a service hides it."""
    if not info.get("aof_enabled"):
        if syncing is None:
            return _managed_without_append_only_file(name, info)
        remedy = "Set `appendonly yes` and `appendfsync always` in its configuration."
        return Diagnosis("fault", f"{name} keeps no append-only file, so a restart loses jobs.", remedy)
    if "err" in {info.get("aof_last_write_status"), info.get("aof_last_bgrewrite_status")}:
        return Diagnosis("fault", f"{name} cannot write its append-only file.", "Free space on its disk.")
    if syncing == "always":
        return Diagnosis("ok", f"{name} puts every write on disk and evicts nothing.")
    return Diagnosis(
        "warning",
        f"{name} may lose its last writes in a power cut (appendfsync is {syncing or 'hidden'}).",
        "Set `appendfsync always` in its configuration."
        if syncing
        else "If the service offers to save every write, choose that.",
    )


def _managed_without_append_only_file(name: str, info: dict[str, Any]) -> Diagnosis:
    """Checks the replicas of a service, such as ElastiCache, that keeps data by replication alone."""
    if info.get("connected_slaves"):
        return Diagnosis(
            "warning",
            f"{name} has a replica and no append-only file, so a failover may lose its last writes.",
            "Keep automatic failover on, and back up with `apostil export`.",
        )
    remedy = "Turn on the service's persistence or, if it has none, add a replica with automatic failover."
    if "aof_enabled" not in info or "connected_slaves" not in info:
        return Diagnosis("warning", f"{name} does not say whether its data outlives a restart.", remedy)
    return Diagnosis(
        "fault", f"{name} has no append-only file and no replica, so a restart loses jobs.", remedy
    )


@asynccontextmanager
async def _probe(blobs: Blobs) -> AsyncIterator[str]:
    """Writes a file for as long as the context lasts. The sweeper removes one that is left behind."""
    folder = records.folder(connection.new_id("probe"))
    await asyncio.to_thread(blobs.put, {f"{folder}probe": _PROBE})
    try:
        yield f"{folder}probe"
    finally:
        await asyncio.to_thread(blobs.delete, folder)


async def _round_trip(store: Store) -> Diagnosis:
    where = f"the bucket {store.location.s3_bucket}" if store.location.s3_bucket else "the data folder"
    async with _probe(store.blobs) as name:
        with suppress(MissingFile):
            if await asyncio.to_thread(store.blobs.read, name) == _PROBE:
                return Diagnosis("ok", f"A file was written to {where}, read and deleted.")
    return Diagnosis("fault", f"A file did not come back from {where}.", "Check what else writes to it.")


async def _bucket_alone(settings: Settings) -> Diagnosis:
    with tempfile.TemporaryDirectory() as folder:
        unused = connection.connect("redis://")
        return await _round_trip(Store(replace(settings.location, data_dir=Path(folder)), unused))


async def _storage(store: Store) -> Diagnosis:
    if (diagnosis := await _round_trip(store)).status == "ok" and await installation.mark(store):
        return Diagnosis(
            "warning",
            "Another installation, or one whose Redis was lost, has used this file store. "
            "Files that belong to no job are therefore not deleted.",
            "Give each its own bucket. If the other is gone for good, run `apostil claim-files`.",
        )
    return diagnosis


async def _links(store: Store, settings: Settings) -> Diagnosis:
    base_url = settings.public_url or await store.server_url() or ""
    if not (base_url or settings.s3_bucket):
        return Diagnosis("skipped", "No server has been started yet.")
    async with _probe(store.blobs) as name, httpx.AsyncClient(timeout=10) as client:
        link = httpx.URL(store.blobs.link(Download(name, "probe.txt", "text/plain"), 60, base_url))
        origin = f"{link.scheme}://{link.netloc.decode()}"
        setting = "APOSTIL_S3_PUBLIC_URL" if settings.s3_bucket else "APOSTIL_PUBLIC_URL"
        try:
            response = await client.get(link)
        except httpx.HTTPError as error:
            return Diagnosis(
                "fault" if settings.s3_bucket or settings.public_url else "warning",
                f"Download links lead to {origin}, which does not answer ({type(error).__name__}).",
                f"Start the server, or set {setting} to the address that clients use.",
            )
    if response.content == _PROBE:
        return Diagnosis("ok", f"A download link to {origin} works from this machine.")
    return Diagnosis(
        "fault",
        f"A download link to {origin} got HTTP {response.status_code} and not its file.",
        f"Check {setting}, this machine's clock, and that a proxy passes the path and Host on unchanged.",
    )


async def _workers(store: Store) -> Diagnosis:
    workers, waiting = await presence.live_workers(store.redis), await store.queue.length()
    if workers:
        parsers = sum(worker.parsers for worker in workers)
        return Diagnosis(
            "ok", f"Workers: {len(workers)}. Parsers: {parsers}. Jobs queued or running: {waiting}."
        )
    detail = f"No worker is running. Jobs waiting: {waiting}."
    return Diagnosis("fault" if waiting else "warning", detail, "Start `apostil serve` or `apostil worker`.")


async def _model(settings: Settings) -> Diagnosis:
    try:
        if (model := model_of(settings)) is None:
            remedy = "For review steps and extraction, set APOSTIL_MODEL."
            return Diagnosis("skipped", "No language model is configured.", remedy)
        async with aclosing(model), asyncio.timeout(2 * _TIMEOUT_SECONDS):
            await model.answer("Answer in one word.", [Message("user", "Say yes.")], TokenUsage())
    except (PipelineError, ValueError) as error:
        return _fault(error)
    except TimeoutError:
        detail = f"{settings.model} did not answer in {2 * _TIMEOUT_SECONDS} seconds."
        return Diagnosis("fault", detail, "Check APOSTIL_MODEL_BASE_URL and that the model is running.")
    return Diagnosis("ok", f"{settings.model} answers.")


def _ocr() -> Diagnosis:
    try:
        ocr.prepare(0)
    except NeedsOcr:
        remedy = "Install it with `pip install rapidocr onnxruntime` wherever a worker runs."
        return Diagnosis("warning", "OCR is not installed, so scans fail as needs_ocr.", remedy)
    return Diagnosis("ok", "The OCR engine loads.")


def _libreoffice() -> Diagnosis:
    try:
        for component in get_args(libreoffice.Component):
            libreoffice.check(component)
    except PipelineError as error:
        cause, _, remedy = str(error).partition(". ")
        lost = "so .doc, .xls, .ppt and .rtf files and pictures of Office files may be refused"
        return Diagnosis("warning", f"{cause}, {lost}.", remedy)
    if sandbox.is_waived():
        detail = "LibreOffice runs with no sandbox, so a document can make it read this machine's files."
        return Diagnosis("warning", detail, f"Unset {sandbox.WAIVER}.")
    return Diagnosis("ok", "LibreOffice converts texts, workbooks and slides in its sandbox.")
